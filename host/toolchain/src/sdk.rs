//! The folder of SDK files that is written into a project before each build.

use skillwhet_core::{File, Tree};
use skillwhet_sdk_sources::Files;

pub const FOLDER: &str = "skillwhet";
pub const WIT: &str = "skillwhet/plugin.wit";

/// Embedded files as a tree, with `prefix` before each path.
pub fn embedded(prefix: &str, files: Files) -> Tree {
    files.iter().map(|(path, text)| (format!("{prefix}{path}"), File::new(text))).collect()
}

/// Adds the files that every language's SDK has.
pub fn with_common_files(mut sdk: Tree) -> Tree {
    sdk.insert(WIT, File::new(skillwhet_wit::SOURCE));
    let ignore = "# `skillwhet plugin build` writes this folder again.\n*\n";
    sdk.insert(format!("{FOLDER}/.gitignore"), File::new(ignore));
    sdk
}
