use serde_json::{Value, json};

use super::{walls, write_manifest};
use crate::support::{Output, Reply, Server, world};

/// The ids of the tasks in the finding of this kind.
fn found(result: &Value, kind: &str) -> Option<Value> {
    let finding = result["findings"].as_array()?.iter().find(|finding| finding["kind"] == kind)?;
    Some(finding["tasks"].as_array()?.iter().map(|task| task["id"].clone()).collect())
}

#[test]
fn a_sound_suite_passes_and_says_what_it_can_prove() {
    let project = world::project();
    project
        .run("suite check suite")
        .exits(0)
        .says("val has 12 tasks")
        .says("at least 4 get better");
    let power = &project.run("suite check suite --json").json()["power"];
    assert!(power["likely_gain"].as_f64().unwrap() > power["least_gain"].as_f64().unwrap());
}

#[test]
fn a_large_val_is_not_said_to_prove_no_gain_at_all() {
    let project = world::project();
    project.write_tasks("suite/val.jsonl", (0..900).map(|number| world::task("val", number)));
    project.run("suite check suite").says("(under 1 point of tasks solved)");
}

#[test]
fn each_fault_is_found_with_its_task() {
    let project = world::project();
    let task =
        |id: &str, prompt: &str, scoring| json!({"id": id, "prompt": prompt, "scoring": scoring});
    let needs = |text: &str| json!({"mode": "checklist", "required": [text]});
    let long = "Work out the postage for a large parcel that goes from Leeds to Lisbon by road";
    let mut wrong = task("reference", "Add 2 and 2", json!({"mode": "number", "expected": 5}));
    wrong["reference"] = "It is 4".into();
    let train = [
        task("blank", "Anything", json!({"mode": "unruly", "act": "pass"})),
        task("echo", "Answer YES or NO", needs("YES")),
        task("regex", "Match", json!({"mode": "exact", "expected": "("})),
        task("judged", "Write", json!({"mode": "judge", "criteria": ["It rhymes"]})),
        task("long", long, needs("£")),
        wrong,
    ];
    let val = [
        task("same", "add 2 and  2.", needs("4")),
        task("near", &format!("{long} now"), needs("£")),
    ];
    project.write_tasks("suite/train.jsonl", train).write_tasks("suite/val.jsonl", val);
    project.copy("tests/plugins/unruly.wasm", "suite/unruly.wasm");
    write_manifest(
        &project,
        json!({"plugins": {"unruly": "unruly.wasm"}, "smoke_tools": ["no-such-tool"]}),
    );
    let result = project.run("suite check suite --json").exits(1).json();
    for (kind, tasks) in [
        ("passes-blank", json!(["blank"])),
        ("passes-echo", json!(["echo"])),
        ("fails-reference", json!(["reference"])),
        ("invalid-task", json!(["regex"])),
        ("missing-judge", json!(["judged"])),
        ("overlap", json!(["same"])),
        ("near-duplicate", json!(["near"])),
        ("missing-tool", json!([])),
        ("small-val", json!([])),
    ] {
        assert_eq!(found(&result, kind), Some(tasks), "{kind} in {result:#}");
    }
    let granted = project.run("suite check suite --judge openai:judge --json").json();
    assert_eq!(found(&granted, "missing-judge"), None);
}

#[test]
fn only_a_typed_target_is_rolled_out() {
    let server = Server::start(|call| Reply::text(if call.number % 2 == 0 { "A B" } else { "A" }));
    let project = world::project().served_by(&server);
    project.write("set.csv", "prompt,expected\none,A\ntwo,B\nthree,C\n");
    project
        .write("skillwhet.toml", "skill = 'parcels'\nsuite = 'set.csv'\ntarget = 'openai:target'");
    project.run("suite check").exits(0);
    assert!(server.calls().is_empty());
    let result = project.run("suite check --target openai:target --jobs 1 --run-dir run --json");
    let result = result.exits(0).json();
    assert_eq!(found(&result, "always-passes"), Some(json!(["1"])), "{result:#}");
    assert_eq!(found(&result, "flaky"), Some(json!(["2"])));
    assert_eq!(project.run("status run --json").exits(0).json()["scored"], 9);
}

#[test]
fn a_preflight_is_tried_only_under_a_grant() {
    let project = world::project();
    let check = |flags: &str| {
        Output::of(project.command(&format!("suite check suite {flags}")).args(walls()))
    };
    write_manifest(&project, json!({"preflight": "exit 7"}));
    check("").exits(1).says("pass --allow-commands");
    check("--allow-commands").exits(1).says("exit code 7");
    write_manifest(&project, json!({"preflight": "true"}));
    check("--allow-commands").exits(0);
}
