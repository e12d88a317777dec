//! The first-party components by name, embedded so that users need no wasm target.
//! `cargo run -p skillwhet-rebuild` writes them from their sources.

macro_rules! components {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../wasm/", $name, ".wasm")))),*]
    };
}

/// A scorer's name is its `mode`.
pub const SCORERS: &[(&str, &[u8])] = components![
    "checklist",
    "command",
    "exact",
    "files",
    "json",
    "judge",
    "number",
    "tools",
    "trigger"
];
pub const LINT_RULES: &[(&str, &[u8])] = components!["lint"];
pub const VALIDATORS: &[(&str, &[u8])] = components!["validators"];

/// The name of each rule in [`LINT_RULES`], with its entry in the manual.
pub const LINT_MANUAL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lint_manual.rs"));
