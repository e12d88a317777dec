//! What the commands print.

use serde_json::json;

use super::{is_editor, serve, train};
use crate::support::{Reply, world};

const ESCAPES: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r\u{202e}";

#[test]
fn terminal_escapes_in_replies_feedback_ids_and_errors_stay_text() {
    let (project, _) = serve(|call| match call.number {
        0 => Reply::error(503, ESCAPES),
        _ if is_editor(call) => {
            let mut edits = world::edits(call);
            edits.extend([json!({"op": "delete", "target": ESCAPES}), json!({"op": ESCAPES})]);
            Reply::text(json!({"reasoning": ESCAPES, "notes": ESCAPES, "edits": edits}))
        }
        _ if call.system() == world::SKILL => Reply::text(ESCAPES),
        _ => world::target(call),
    });
    let task = |number| {
        let mut task = world::task("train", number);
        task["id"] = format!("={ESCAPES}{number}").into();
        if number == 0 {
            task["scoring"]["required"] = json!([ESCAPES, "ALPHA"]);
        }
        task
    };
    project.write_tasks("suite/train.jsonl", (0..8).map(task));

    let mut shown = String::new();
    let eval = format!("{} --repeats 1 --split train", world::EVAL);
    for command in [world::TRAIN, "status run", "inspect run --step 1 --request", &eval] {
        let output = project.run(command).exits(0).says("\\u{1b}");
        shown += &(output.stdout + &output.stderr);
    }
    shown += &project.read("run/results.tsv");
    assert_eq!(shown.find(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), None);
}

#[test]
fn each_command_prints_one_json_document() {
    let (project, _) = serve(world::answer);
    assert_eq!(train(&project, "--dry-run --json").exits(0).json()["dry_run"], true);
    let trained = train(&project, "--json").exits(0).json();
    assert!(trained["spend"]["cost"].is_null());
    for command in ["status run", "status run --watch", "resume run"] {
        assert_eq!(project.run(&format!("{command} --json")).exits(0).json(), trained);
    }
    for (command, key) in [
        ("inspect run --step 1", "diff"),
        ("export run --out best", "proven"),
        ("audit run", "leaks"),
        ("eval --rescore run", "mixed"),
    ] {
        assert!(!project.run(&format!("{command} --json")).exits(0).json()[key].is_null());
    }
    assert!(project.run("lint parcels --json").exits(0).json().is_object());
    project.run("inspect run --step 99").exits(2).says("there is no step 99");
    project.run("status suite").exits(2).says("not a run folder");
}

#[test]
fn a_run_in_which_nothing_failed_says_so_and_asks_for_no_more_calls() {
    let (project, _) = serve(|_| Reply::text("yes"));
    let task = |n| json!({"id": n, "prompt": format!("Say {n}"), "scoring": {"required": ["yes"]}});
    project.write_tasks("suite/train.jsonl", (0..400).map(task));
    let output = train(&project, "").exits(0).says("budget for editing").says("Nothing failed in ");
    assert!(!output.stdout.contains("--max-calls"), "{}", output.stdout);
}
