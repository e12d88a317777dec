//! Files that are not plugins of this host.

use skillwhet_core::File;
use skillwhet_sandbox::{Plugin, PluginKind, PluginLimits, Plugins};

use crate::support::*;

fn problem_with(wasm: Vec<u8>) -> String {
    plugins([("mine", wasm)]).err().expect("the plugin is refused").problem
}

fn exporting(names: &[&str]) -> Vec<u8> {
    let exports = names.iter().map(|name| format!("(export {name:?} (instance $empty))"));
    wat::parse_str(format!("(component (instance $empty) {})", String::from_iter(exports))).unwrap()
}

#[test]
fn a_kind_is_read_from_the_exports() {
    let names = ["unruly", "banana-lint", "banana-validator"];
    let plugins = plugins(names.map(|name| (name, built(name)))).unwrap();
    for (kind, name) in
        [PluginKind::Scorer, PluginKind::LintRule, PluginKind::Validator].into_iter().zip(names)
    {
        assert_eq!(Vec::from_iter(plugins.of_kind(kind).map(Plugin::name)), [name]);
    }
}

#[test]
fn anything_else_is_refused_with_a_remedy() {
    let scorer = |version| format!("skillwhet:plugin/scorer-api@{version}");
    let importing = |name| lint_rule_with(&format!("(import {name:?} (instance))"));
    for (wasm, expected) in [
        (b"\x7fELF".into(), "is not a WebAssembly component"),
        (Vec::new(), "is not a WebAssembly component"),
        (built("asker")[..1000].into(), "is damaged"),
        (wat::parse_str("(module)").unwrap(), "is a core WebAssembly module"),
        (exporting(&["wasi:cli/run@0.2.0"]), "another world (it exports [wasi:cli/run@0.2.0])"),
        (exporting(&[&scorer("1.99.0")]), "upgrade skillwhet"),
        (exporting(&[&scorer("0.9.0")]), "build it again"),
        (exporting(&[&scorer("1.0.0"), "skillwhet:plugin/lint-rule-api@1.0.0"]), "two kinds"),
        (importing("wasi:http/types@0.2.0"), "imports `wasi:http/types@0.2.0`"),
        (importing("wasi:cli/stdout@0.3.0"), "imports `wasi:cli/stdout@0.3.0`"),
    ] {
        assert_has(&problem_with(wasm), expected);
    }
}

#[tokio::test]
async fn a_function_that_the_world_lacks_is_refused() {
    let import = r#"(import "skillwhet:plugin/files@1.0.0" (instance (export "erase" (func))))"#;
    let refused = lint_rules(&sandbox(PluginLimits::default()), lint_rule_with(import)).await;
    let problem = refused.err().unwrap().problem;
    assert_has(&problem, "does not fit the lint rule world");
    assert_has(&problem, "erase");
}

#[test]
fn a_suite_cannot_take_a_built_in_name() {
    let with = |name: &str| {
        let suite = [(name.into(), File::new(built("asker")))];
        Plugins::new(skillwhet_plugins::SCORERS, &suite.into()).err().map(|fault| fault.problem)
    };
    assert_eq!(with("mine"), None);
    for name in ["exact", "all"] {
        assert_has(&with(name).unwrap(), "has the name of a built-in");
    }
}
