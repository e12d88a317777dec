//! A suite's own plugins: they take effect, and a faulty one yields no score.

use serde_json::{Value, json};

use super::{edited_by, editor_calls, eval, rewrite, serve, train};
use crate::support::{Project, Reply, world};

fn install(project: &Project, names: &[&str]) {
    let mut plugins = json!({});
    for name in names {
        project.copy(&format!("tests/plugins/{name}.wasm"), &format!("suite/{name}.wasm"));
        plugins[name] = format!("{name}.wasm").into();
    }
    project.write("suite/scoring.md", format!("```json\n{}\n```\n", json!({"plugins": plugins})));
}

fn unruly(act: &str) -> Value {
    json!({"scoring": {"mode": "unruly", "act": act}})
}

fn is_stopped(act: &str, why: &str) {
    let (project, _) = serve(world::answer);
    install(&project, &["unruly"]);
    rewrite(&project, "train", 1, unruly(act));
    let output = eval(&project, "--split train --json").exits(3);
    let result = output.says(&format!("plugin `unruly` {why}")).json();
    assert_eq!((&result["scored"], &result["missing"]), (&json!(0), &json!(1)));
    assert!(result["mixed"].is_null() && result["tasks"][0]["soft"].is_null());
}

#[test]
fn a_scorer_that_loops_or_sleeps_is_stopped() {
    // Side by side, since each takes its 5 s.
    std::thread::scope(|scope| {
        scope.spawn(|| is_stopped("sleep", "slept for more than 5 s"));
        is_stopped("loop", "ran for more than 5 s");
    });
}

#[test]
fn a_scorer_that_exhausts_memory_traps_or_returns_no_share_is_stopped() {
    is_stopped("allocate", "used more than 256 MiB of memory");
    is_stopped("panic", "panicked");
    is_stopped("nan", "returned a bad `soft` score: NaN");
    is_stopped("seven", "returned a bad `soft` score: 7");
}

#[test]
fn a_scorer_reads_its_own_tasks_file_and_never_val() {
    let (project, _) = serve(world::answer);
    install(&project, &["unruly"]);
    project.write("suite/gold.txt", "gold");
    let absolute = project.path("suite/val.jsonl");
    let paths =
        ["gold.txt", "val.jsonl", "../val.jsonl", "suite/val.jsonl", absolute.to_str().unwrap()];
    let task = |(id, path)| {
        let scoring = json!({"mode": "unruly", "act": "read", "path": path});
        json!({"id": id, "prompt": format!("Task {id}"), "scorer_files": ["gold.txt"], "scoring": scoring})
    };
    project.write_tasks("suite/train.jsonl", paths.iter().enumerate().map(task));
    let result = eval(&project, "--split train --json").exits(0).json();
    let read: Vec<_> = result["tasks"].as_array().unwrap().iter().map(|it| &it["hard"]).collect();
    assert_eq!(json!(read), json!([1.0, 0.0, 0.0, 0.0, 0.0]));
}

#[test]
fn a_broken_scorer_blocks_training_and_the_editor_never_hears_of_it() {
    let (project, server) = serve(world::answer);
    install(&project, &["unruly"]);
    rewrite(&project, "train", 16, unruly("nan"));
    let result = train(&project, "--json").exits(3).says("plugin `unruly`").json();
    assert!(result["test"].is_null() && editor_calls(&server).is_empty());

    let bought = server.calls().len();
    project.run("resume run").exits(3);
    assert_eq!(server.calls().len(), bought);
}

#[test]
fn mending_the_scorer_and_rescoring_buys_no_rollout() {
    let (project, server) = serve(world::answer);
    install(&project, &["unruly"]);
    rewrite(&project, "train", 3, unruly("error"));
    eval(&project, "--split train --run-dir run").exits(3).says("the task says to give up");
    rewrite(&project, "train", 3, unruly("pass"));
    let result = project.run("eval --rescore run --json").exits(0).json();
    assert_eq!((&result["hard"], server.calls().len()), (&json!(1.0), 3));
}

#[test]
fn a_judge_that_replies_with_prose_gives_no_score() {
    let (project, server) = serve(|_| Reply::text("Well, it is rather good."));
    rewrite(
        &project,
        "train",
        1,
        json!({"scoring": {"mode": "judge", "criteria": ["It is short."]}}),
    );
    let output = eval(&project, "--split train --judge openai:judge --run-dir run --json");
    assert!(output.exits(3).says("plugin `judge`").json()["mixed"].is_null());

    project.run("eval --rescore run --judge openai:another").exits(3);
    let models: Vec<_> = server.calls().iter().map(|call| call.model().to_owned()).collect();
    assert_eq!(models, [&["target"][..], &["judge"; 3], &["another"; 3]].concat());
}

#[test]
fn a_suites_lint_rule_and_validator_each_refuse_an_edit() {
    for plugin in [("banana-lint", "Remove the banana"), ("banana-validator", "Keep bananas out")] {
        let (project, server) = edited_by(|call| {
            let banana = json!({"op": "append", "content": "- Add a banana."});
            json!({"edits": [banana, world::edits(call)[0]]})
        });
        install(&project, &[plugin.0]);
        let result =
            train(&project, "--draft-only --epochs 2 --json").exits(0).says(plugin.1).json();
        let edits = &result["steps"][0]["edits"];
        assert_eq!([0, 1].map(|edit| edits[edit]["outcome"] == "refused"), [true, false]);
        assert!(server.calls().iter().all(|call| !call.system().contains("banana")));
    }
}
