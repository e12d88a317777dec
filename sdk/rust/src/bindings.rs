//! The generated bindings. Public only because the export macros expand in the plugin's crate.

#![allow(unsafe_code)]

pub mod scorer {
    skillwhet_wit::bindings!(wit_bindgen::generate, {
        world: "scorer",
        pub_export_macro: true,
        additional_derives: [PartialEq],
    });
}

pub mod lint_rule {
    skillwhet_wit::bindings!(wit_bindgen::generate, {
        world: "lint-rule",
        pub_export_macro: true,
        additional_derives: [PartialEq],
        with: {
            "skillwhet:plugin/diagnostics@1.1.0": crate::bindings::diagnostics,
            "skillwhet:plugin/files@1.1.0": crate::bindings::files,
        },
    });
}

pub mod edit_validator {
    skillwhet_wit::bindings!(wit_bindgen::generate, {
        world: "edit-validator",
        pub_export_macro: true,
        additional_derives: [PartialEq],
        with: {
            "skillwhet:plugin/diagnostics@1.1.0": crate::bindings::diagnostics,
            "skillwhet:plugin/files@1.1.0": crate::bindings::files,
            "skillwhet:plugin/scoring@1.1.0": crate::bindings::scoring,
            "skillwhet:plugin/skills@1.1.0": crate::bindings::skills,
        },
    });
}

pub(crate) use edit_validator::skillwhet::plugin::editing;
pub(crate) use lint_rule::skillwhet::plugin::{linting, skills};
pub(crate) use scorer::skillwhet::plugin::{diagnostics, files, scoring};

/// Exports one world on wasm32. Elsewhere it only checks the type, which also counts as a use.
#[doc(hidden)]
#[macro_export]
macro_rules! export_world {
    ($world:ident, $interface:ident, $plugin:ty) => {
        const _: () = {
            type __Plugin = $plugin;
            const fn implements<T: $crate::$interface>() {}
            implements::<__Plugin>();
            #[cfg(target_arch = "wasm32")]
    $crate::bindings::$world::export!(__Plugin with_types_in $crate::bindings::$world);
        };
    };
}
