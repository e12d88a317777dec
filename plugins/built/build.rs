//! Gathers the lint manual from the doc comment of each rule. `lint-rules` is a link to their
//! sources, since a path into another crate does not survive packaging.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lint-rules");
    let index = fs::read_to_string("lint-rules/mod.rs")?;
    let mut entries = Vec::new();
    for module in index.lines().filter_map(|line| line.trim().strip_suffix("::check,")) {
        let source = fs::read_to_string(format!("lint-rules/{module}.rs"))?;
        let comment = source.lines().map_while(|line| line.strip_prefix("//!"));
        let lines = Vec::from_iter(comment.map(|line| line.strip_prefix(' ').unwrap_or(line)));
        assert!(!lines.is_empty(), "the lint rule `{module}` needs a doc comment");
        entries.push((module.replace('_', "-"), lines.join("\n")));
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("lint_manual.rs"), format!("&{entries:?}"))
}
