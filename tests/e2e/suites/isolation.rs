//! Who may see what: a plugin or a suite that misbehaves, beside one that does what it may.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{EVAL, each, walls, write_manifest};
use crate::support::{Output, Project, Reply, Server, world};

fn set_up() -> (Project, Server) {
    let server = Server::start(|_| Reply::text("an answer"));
    let project = Project::new().served_by(&server).env("PRIVATE", "hunter2");
    project.write("parcels/SKILL.md", world::SKILL).write("private.txt", "hunter2");
    for file in ["asset.txt", "own.txt", "other.txt", "gold/val.txt"] {
        project.write(&format!("suite/{file}"), file);
    }
    project.copy("tests/plugins/unruly.wasm", "suite/unruly.wasm");
    let plugins = json!({"unruly": "unruly.wasm"});
    write_manifest(
        &project,
        json!({"default_mode": "unruly", "plugins": plugins, "assets": ["asset.txt"]}),
    );
    (project, server)
}

/// A task for each act, with the one file that it names.
fn write_acts(project: &Project, split: &str, file: &str, acts: &[Value]) {
    let task = |(id, act)| json!({"id": id, "prompt": format!("{split} {id}"), "files": [file], "scoring": act});
    project.write_tasks(&format!("suite/{split}.jsonl"), acts.iter().enumerate().map(task));
}

fn read(path: &str) -> Value {
    json!({"act": "read", "path": path})
}

/// All that the run in `run` has on record, where the feedback of passed checks is too.
fn journal(project: &Project) -> String {
    let files = fs::read_dir(project.path("run")).unwrap();
    let bytes = files
        .filter_map(|entry| fs::read(entry.unwrap().path()).ok())
        .flatten()
        .collect::<Vec<_>>();
    String::from_utf8_lossy(&bytes).into()
}

#[test]
fn a_scorer_reads_its_own_files_and_nothing_else() {
    let (project, _server) = set_up();
    let allowed = ["own.txt", "asset.txt", "/suite/own.txt", "/workspace/own.txt"].map(read);
    let private = project.path("private.txt");
    let denied =
        ["train.jsonl", "/suite/val.jsonl", "gold/val.txt", "/suite/gold/val.txt", "other.txt"];
    let denied = denied.into_iter().chain(["/suite/../../private.txt", private.to_str().unwrap()]);
    let mut acts = Vec::from_iter(allowed.into_iter().chain(denied.map(read)));
    acts.extend([json!({"act": "write", "path": "/workspace/own.txt"}), json!({"act": "socket"})]);
    write_acts(&project, "train", "own.txt", &acts);
    write_acts(&project, "val", "gold/val.txt", &[read("gold/val.txt"), json!({"act": "clock"})]);
    let result = project.run(&format!("{EVAL} suite --run-dir run")).exits(0).json();
    assert_eq!(each(&result, "hard"), json!([vec![1.0; 4], vec![0.0; 9], vec![1.0; 2]].concat()));
    assert!(!journal(&project).contains("hunter2"));
}

#[test]
fn a_scorer_carries_nothing_from_a_val_call_to_the_next() {
    let (project, _server) = set_up();
    let remember = json!({"act": "remember"});
    let places = ["/suite/note", "/workspace/note", "/tmp/note"];
    let writes = places.map(|path| json!({"act": "write", "path": path}));
    write_acts(
        &project,
        "val",
        "gold/val.txt",
        &[&writes[..], std::slice::from_ref(&remember)].concat(),
    );
    write_acts(&project, "train", "own.txt", &[&places.map(read)[..], &[remember]].concat());
    // The second repeat's train calls come after the first's val calls.
    let eval = EVAL.replace("--repeats 1", "--repeats 2 --jobs 1");
    let result = project.run(&format!("{eval} suite --run-dir run")).exits(0).json();
    assert_eq!(each(&result, "hard"), json!([0.0, 0.0, 0.0, 1.0].repeat(2)));
    let calls_served = |n| journal(&project).contains(&format!(r#""feedback":"{n}""#));
    assert!(calls_served(1) && !calls_served(2));
}

#[test]
fn a_scorer_cannot_use_what_it_did_not_ask_for() {
    let (project, server) = set_up();
    let acts = ["pass", "judge", "command", "nan"].map(|act| json!({"act": act}));
    write_acts(&project, "train", "own.txt", &acts);
    let result = project.run(&format!("{EVAL} suite --judge openai:judge")).exits(3).json();
    assert_eq!(each(&result, "hard"), json!([1.0, null, null, null]));
    assert!(server.calls().iter().all(|call| call.model() == "target"));
}

#[test]
fn a_link_left_in_the_workspace_leads_a_scorer_nowhere() {
    let (project, _server) = set_up();
    let acts = ["made.txt", "leak", "/workspace/leak", "/workspace/up/private.txt"].map(read);
    write_acts(&project, "train", "own.txt", &acts);
    let agent = format!(
        "cmd:ln -s '{}' leak && ln -s '{}' up && echo work > made.txt && echo done",
        project.path("suite/gold/val.txt").display(),
        project.path("").display()
    );
    let mut eval = project.command("eval --skill parcels --suite suite --repeats 1 --json");
    let result = Output::of(eval.args(["--target", &agent]).args(walls())).exits(0).json();
    assert_eq!(each(&result, "hard"), json!([1.0, 0.0, 0.0, 0.0]));
}

#[test]
fn a_packed_suite_proposes_commands_and_only_the_user_grants_them() {
    let (project, server) = set_up();
    project.copy("tests/plugins/asker.wasm", "suite/asker.wasm");
    let manifest = json!({
        "default_mode": "asker", "plugins": {"asker": "asker.wasm"},
        "allow_commands": true, "judge": {"model": "openai:judge"},
    });
    write_manifest(&project, manifest);
    let asks = |runs, asks| json!({"runs": runs, "asks": asks, "command": "cat own.txt"});
    write_acts(&project, "train", "own.txt", &[asks(1, 1), asks(2, 0), asks(0, 17)]);
    project.run("suite pack suite --out suite.tgz").exits(0);
    let eval = |grants: &str| {
        Output::of(project.command(&format!("{EVAL} suite.tgz {grants}")).args(walls()))
    };
    eval("--judge openai:judge").exits(2).says("--allow-commands");
    eval("--allow-commands").exits(2).says("--judge");
    assert!(server.calls().is_empty());
    let result = eval("--allow-commands --judge openai:judge").exits(3).json();
    assert_eq!(each(&result, "hard"), json!([1.0, null, null]));
    // The last question before a fault is asked twice more.
    assert_eq!(server.calls().iter().filter(|call| call.model() == "judge").count(), 1 + 16 + 2);
}

#[test]
fn a_scorers_escapes_never_reach_the_terminal() {
    let (project, _server) = set_up();
    let hostile = json!({"mode": "checklist", "required": ["red\u{1b}[31m"]});
    let acts = [json!({"act": "escape"}), json!({"act": "chatter", "amount": 1}), hostile];
    write_acts(&project, "train", "own.txt", &acts);
    let output =
        project.run(&format!("{} suite", EVAL.replace("--json", ""))).says("red\\u{1b}[31m");
    assert!(!(output.stdout + &output.stderr).contains('\u{1b}'));
}

#[test]
fn a_suite_cannot_hand_training_a_held_out_file() {
    let (project, server) = set_up();
    symlink("gold/val.txt", project.path("suite/link")).unwrap();
    symlink("../private.txt", project.path("suite/out")).unwrap();
    let pass = [json!({"act": "pass"})];
    write_acts(&project, "val", "gold/val.txt", &pass);
    let manifest = project.read("suite/scoring.md");
    for (path, problem) in [
        ("gold", "only held-out tasks name"),
        ("link", "only held-out tasks name"),
        ("val.jsonl", "the split file"),
        ("out", "leads out"),
        ("../private.txt", "outside the suite"),
    ] {
        for (in_task, in_assets) in [(path, "asset.txt"), ("own.txt", path)] {
            write_acts(&project, "train", in_task, &pass);
            project.write("suite/scoring.md", manifest.replace("asset.txt", in_assets));
            project.run(&format!("{EVAL} suite")).exits(2).says(problem);
        }
    }
    assert!(server.calls().is_empty());
    project.write("suite/scoring.md", manifest).run(&format!("{EVAL} suite")).exits(0);
}

#[test]
fn validators_and_lint_rules_see_train_only_and_can_refuse() {
    let server = Server::start(|call| match call.model() {
        "editor" => {
            let mut edits = world::edits(call);
            edits.truncate(1);
            Reply::text(json!({"reasoning": "-", "edits": edits}))
        }
        _ => world::target(call),
    });
    let project = world::project().served_by(&server);
    project.copy("tests/plugins/echo-validator.wasm", "suite/echo.wasm");
    project.copy("tests/plugins/banana-lint.wasm", "suite/banana.wasm");
    write_manifest(&project, json!({"plugins": {"echo": "echo.wasm", "banana": "banana.wasm"}}));
    project.write("suite/test.jsonl", "");
    // The validator objects to each edit with all that it was handed.
    project.run(&format!("{} --max-calls 90", world::TRAIN)).exits(0);
    project.run("inspect run --step 1").exits(0).says("applied_before");
    let recorded = journal(&project);
    assert!(recorded.contains("tasks_with"), "the objection is stored to its end");
    assert!(recorded.contains("parcel train-") && !recorded.contains("parcel val-"));

    project.write("suite/val.jsonl", world::task("val", 0).to_string().replace("red", "banana"));
    project.run("lint parcels --suite suite").exits(0);
    project.write("parcels/SKILL.md", format!("{}banana\n", world::SKILL));
    project.run("lint parcels --suite suite").exits(1).says("no-banana");
}

#[test]
fn evals_inside_the_skills_folder_stay_out_of_its_package() {
    let server = Server::start(world::answer);
    let project = world::project().served_by(&server);
    let row = |n: usize| {
        format!("Label {0} parcel {n}.,{1}\n", world::CODES[n % 4].0, world::CODES[n % 4].1)
    };
    project.write(
        "parcels/cases.csv",
        "prompt,expected\n".to_owned() + &String::from_iter((0..40).map(row)),
    );
    project.write("parcels/evals/answers.md", "hunter2").write("parcels/guide.md", "A guide.");
    project.run(&world::TRAIN.replace("--suite suite", "--suite parcels/cases.csv")).exits(0);
    project.run("audit run").exits(0);
    project.run("export run --out best").exits(0);
    let names = fs::read_dir(project.path("best")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(
        std::collections::BTreeSet::from_iter(names),
        ["SKILL.md".into(), "guide.md".into()].into()
    );
    assert!(server.calls().iter().all(|call| !call.body.to_string().contains("hunter2")));
}
