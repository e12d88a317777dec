use serde_json::Map;

use super::*;

fn with_plugins(names: impl Iterator<Item = String>, scoring: Value) -> Project {
    let project = project([task_with(0, "scoring", scoring)]);
    let plugins = Map::from_iter(names.map(|name| (name, "a.wasm".into())));
    project.write("suite/scoring.md", json!({"plugins": plugins}).to_string());
    project.copy("tests/plugins/unruly.wasm", "suite/a.wasm");
    project
}

fn unruly(act: &str) -> Project {
    with_plugins(["unruly".into()].into_iter(), json!({"mode": "unruly", "act": act}))
}

fn eval(project: &Project) -> Output {
    run(project, &format!("{EVAL} --target sim"))
}

#[test]
fn a_huge_plugin() {
    let project = unruly("pass");
    write_sparse(&project, "suite/a.wasm", TIB);
    eval(&project).exits(2).says("`plugins` names \"a.wasm\"").says("over the limit of 64 MiB");
}

#[test]
fn too_many_plugins() {
    let project = with_plugins((0..10_000).map(|n| n.to_string()), json!({"mode": "0"}));
    eval(&project).exits(2).says("scoring.md:1: there are over 100 plugins, which is the limit");
}

#[test]
fn too_many_checks() {
    let scoring = json!({"mode": "checklist", "forbidden": Vec::from_iter(0..100_000)});
    let project = project([task_with(0, "scoring", scoring)]);
    eval(&project).exits(2).says("train.jsonl:1: ").says("over 10000 strings, which is the limit");
}

#[test]
fn a_call_that_takes_too_much() {
    for (act, limit) in [
        ("allocate", "used more than 256 MiB of memory"),
        ("recurse", "used more than 1 MiB of stack"),
        ("flood", "sent the host more than 16 MiB"),
        ("checks", "returned more than 10000 checks"),
        ("handles", "handles"),
    ] {
        eval(&unruly(act)).exits(3).says("plugin `unruly` ").says(limit);
    }
}

#[test]
#[ignore = "takes seconds to reach"]
fn a_call_that_never_ends() {
    for act in ["loop", "sleep"] {
        eval(&unruly(act)).exits(3).says("plugin `unruly` ").says("more than 5 s");
    }
}
