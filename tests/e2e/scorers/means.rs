//! Checks that a model over HTTP can meet, and those that it cannot.

use serde_json::{Value, json};

use crate::support::{Output, Project, Reply, Server, world};

/// A dry run of one task, whose scoring is deep within an `all`.
fn try_check(check: Value, scorer_files: &[&str]) -> Output {
    let server = Server::start(|_| Reply::text("Done."));
    let project = Project::new().served_by(&server);
    let scoring = json!({"mode": "all", "checks": [{"mode": "all", "checks": [check]}]});
    let task = json!({"id": "t", "prompt": "Tidy up.", "should_trigger": true,
        "scorer_files": scorer_files, "scoring": scoring});
    project.write("parcels/SKILL.md", world::SKILL).write_tasks("suite/train.jsonl", [task]);
    project.write("suite/on_files.sh", "grep done notes.md");
    for grader in ["suite/on_answer.sh", "tools/grade"] {
        project.write(grader, "grep Done $TASK_OUTPUT");
    }
    project.run(&format!("{} --allow-commands --mount tools --dry-run", world::EVAL))
}

#[test]
fn of_tool_calls_only_the_loading_of_a_skill_can_be_checked() {
    for (field, value, code) in [
        ("used", json!("Bash"), 2),
        ("not_used", json!(["Skill", "WebFetch"]), 2),
        ("input_contains", json!("pytest"), 2),
        ("input_omits", json!(["rm -rf"]), 2),
        ("max_commands", json!(3), 2),
        ("used", json!("Skill"), 0),
        ("input_contains", json!("parcels"), 0),
        ("max_calls", json!(1), 0),
    ] {
        let output = try_check(json!({"mode": "tools", field: value}), &[]).exits(code);
        assert_eq!(output.stderr.contains("a model over HTTP"), code == 2, "{field}");
    }
}

#[test]
fn a_command_on_files_must_also_read_the_answer() {
    for (command, files, code) in [
        ("sh on_files.sh", &["on_files.sh"][..], 2),
        ("python3 -m unittest", &[], 2),
        ("test -f Makefile", &[], 2),
        ("grep -q done out/notes.md", &["on_answer.sh"], 2),
        ("sh on_answer.sh", &["on_answer.sh"], 0),
        ("sh tools/grade", &[], 0),
        ("cmp on_files.sh $TASK_OUTPUT", &["on_files.sh"], 0),
    ] {
        let output = try_check(json!({"mode": "command", "command": command}), files).exits(code);
        assert_eq!(output.stderr.contains("a model over HTTP"), code == 2, "{command}");
    }
}
