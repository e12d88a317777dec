//! The files that a project has in each language.

use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use skillwhet_core::{File, Tree};
use skillwhet_sdk_sources::{Files, JAVASCRIPT, PYTHON, RUST, embed};
use skillwhet_toolchain::sdk::{self, embedded};

use crate::build;

pub const CASES: &str = "cases.jsonl";

const TEMPLATES: Files = embed!(
    "templates",
    [
        "c/edit-validator.c",
        "c/lint-rule.c",
        "c/scorer.c",
        "cases/edit-validator.jsonl",
        "cases/lint-rule.jsonl",
        "cases/scorer.jsonl",
        "js/edit-validator.js",
        "js/jsconfig.json",
        "js/lint-rule.js",
        "js/scorer.js",
        "python/edit-validator.py",
        "python/lint-rule.py",
        "python/scorer.py",
        "rust/edit-validator.rs",
        "rust/lint-rule.rs",
        "rust/project.toml",
        "rust/scorer.rs",
        "rust/sdk.toml",
        "rust/wit.rs",
        "rust/wit.toml",
    ]
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Rust,
    Python,
    Js,
    C,
}

/// A world of the WIT package: one for each kind of plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum World {
    Scorer,
    LintRule,
    EditValidator,
}

impl FromStr for Language {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match &*name.to_lowercase() {
            "rust" | "rs" => Ok(Self::Rust),
            "python" | "py" => Ok(Self::Python),
            "js" | "javascript" => Ok(Self::Js),
            "c" => Ok(Self::C),
            _ => Err("write rust, python, js or c"),
        }
    }
}

impl FromStr for World {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match &*name.to_lowercase().replace(['_', ' '], "-") {
            "scorer" => Ok(Self::Scorer),
            "lint-rule" | "lint" => Ok(Self::LintRule),
            "edit-validator" | "validator" => Ok(Self::EditValidator),
            _ => Err("write scorer, lint-rule or edit-validator"),
        }
    }
}

impl World {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scorer => "scorer",
            Self::LintRule => "lint-rule",
            Self::EditValidator => "edit-validator",
        }
    }

    /// The name as C spells it.
    pub(crate) fn identifier(self) -> String {
        self.name().replace('-', "_")
    }
}

impl Language {
    /// The file that holds the plugin's own code.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "plugin.py",
            Self::Js => "plugin.js",
            Self::C => "plugin.c",
        }
    }

    /// A working plugin with its cases, for the author to change.
    pub(crate) fn starter(self, world: World) -> Tree {
        let world = world.name();
        let (source, settings) = match self {
            Self::Rust => (format!("rust/{world}.rs"), Some(("Cargo.toml", "rust/project.toml"))),
            Self::Python => (format!("python/{world}.py"), None),
            Self::Js => (format!("js/{world}.js"), Some(("jsconfig.json", "js/jsconfig.json"))),
            Self::C => (format!("c/{world}.c"), None),
        };
        let cases = format!("cases/{world}.jsonl");
        let files = [(self.source(), &*source), (CASES, &cases)].into_iter().chain(settings);
        files.map(|(path, name)| (path, template(name))).collect()
    }

    /// The [`sdk::FOLDER`] of a project.
    pub(crate) fn sdk(self, world: World) -> Result<Tree> {
        let tree = match self {
            Self::Rust => embedded("skillwhet/sdk/src/", RUST).with(&Tree::from_iter([
                ("skillwhet/sdk/Cargo.toml", template("rust/sdk.toml")),
                ("skillwhet/wit/Cargo.toml", template("rust/wit.toml")),
                ("skillwhet/wit/src/lib.rs", template("rust/wit.rs")),
            ])),
            Self::Python => embedded("skillwhet/", PYTHON),
            Self::Js => embedded("skillwhet/", JAVASCRIPT).with(&build::js::bindings(world)),
            Self::C => build::c::bindings(world)?,
        };
        Ok(sdk::with_common_files(tree))
    }
}

fn template(name: &str) -> File {
    File::new(TEMPLATES.iter().find(|(path, _)| *path == name).expect("it is embedded").1)
}
