//! `test` and `inspect`, on the committed test plugins.

use serde_json::json;

use crate::support::{Project, Reply, Server, world};

fn with_plugin(name: &str) -> Project {
    let project = Project::new();
    project.copy(&format!("tests/plugins/{name}.wasm"), &format!("{name}.wasm"));
    project
}

#[test]
fn inspect_shows_the_kind_the_interface_and_the_capabilities() {
    let facts = with_plugin("asker").run("plugin inspect asker.wasm --json").exits(0).json();
    assert_eq!(facts["kind"], "scorer");
    assert_eq!(facts["interface"], "skillwhet:plugin@1.1.0");
    assert_eq!(facts["capabilities"], json!(["command", "judge"]));
    let project = with_plugin("banana-lint");
    project.run("plugin inspect banana-lint.wasm").exits(0).says("lint-rule").says("none");
    project
        .write("text.wasm", "text")
        .run("plugin inspect text.wasm")
        .exits(2)
        .says("not a WebAssembly");
}

#[test]
fn each_unmet_expectation_fails_its_case() {
    let project = with_plugin("unruly");
    let case = |act, expect| json!({"scoring": {"act": act}, "answer": "a", "expect": expect});
    project.write_tasks(
        "cases.jsonl",
        [
            case("fail", json!({"hard": false, "soft": 0, "failed": ["acts"], "says": "to fail"})),
            case("error", json!({"error": "give up"})),
            case("fail", json!({"hard": true})),
            case("fail", json!({"soft": 0.5})),
            case("fail", json!({"failed": []})),
            case("fail", json!({"says": "other"})),
            case("fail", json!({"error": "give up"})),
            case("panic", json!({})),
        ],
    );
    let output = project.run("plugin test unruly.wasm").exits(1).says("2 passed, 6 failed");
    output.says("FAIL  line 3").says("expected hard to be true").says("the task says to panic");
}

#[test]
fn cases_are_read_as_people_save_them_and_slips_are_placed() {
    let project = with_plugin("banana-lint");
    let test =
        |cases: &str| project.write("cases.jsonl", cases).run("plugin test banana-lint.wasm");
    test("\u{feff}{\"skill\": \"a\"}\r\n\r\n{\r\n  \"skill\": \"banana\"\r\n}\r\n")
        .exits(0)
        .says("line 3: 1 finding");
    test("{\"skill\": \"a\"}\n\n{\"skil\": \"a\"}")
        .exits(2)
        .says("cases.jsonl:3: unknown field `skil`");
    test(r#"{"skill": "a", "expect": {"faild": []}}"#).exits(2).says("unknown field `faild`");
    test(r#"{"skill": "a", "files": {"../up": ""}}"#).exits(2).says("not a path within");
    test("\n").exits(2).says("has no case");
}

#[test]
fn a_run_gives_cases_to_each_kind() {
    let project = with_plugin("banana-lint");
    project.copy("tests/plugins/banana-validator.wasm", "validator.wasm");
    project
        .copy("plugins/built/wasm/checklist.wasm", "mine.wasm")
        .copy("examples/triage", "triage");
    project.run("train --skill triage --suite triage/evals --target sim --run-dir run").exits(0);
    let test = |words: &str| project.run(&format!("plugin test --run run {words}"));
    test("banana-lint.wasm").exits(0).says("the seed skill").says("the draft of step 1");
    test("validator.wasm").exits(0).says("step 1, add");

    let scorer = r#"mine.wasm --scoring {"required":["nowhere"]}"#;
    let train = test(scorer).exits(0).says("ok    train ").says("hard false");
    assert!(!train.stdout.contains("ok    val ") && !train.stdout.contains("hard true"));
    test(&format!("{scorer} --held-out")).exits(0).says("ok    val ");
}

#[test]
fn a_stored_reply_is_read_as_the_run_read_it() {
    let server = Server::start(|call| match call.model() {
        "editor" => Reply::text(json!({"edits": [
            {"op": "shuffle"},
            {"op": "append", "content": "- Add a banana.", "fixes": 7},
        ]})),
        _ => world::target(call),
    });
    let project = world::project().served_by(&server);
    project.copy("tests/plugins/banana-validator.wasm", "validator.wasm");
    project.run(&format!("{} --max-calls 80", world::TRAIN)).exits(0);
    project.run("plugin test --run run validator.wasm").exits(0).says("1 objection");
}
