use serde_json::{Value, json};

use super::{eval, has_no_walls, project, scores, task};

fn graded_by(id: &str, command: &str) -> Value {
    json!({"id": id, "prompt": id, "scoring": {"mode": "command", "command": command}})
}

#[test]
fn tests_are_restored_but_the_agents_work_is_kept() {
    let coding = |script: &str| {
        let mut task = graded_by(script, "sh tests/check.sh");
        task["files"] = json!(["code.txt"]);
        task["scorer_files"] = json!(["tests"]);
        task
    };
    let scripts = ["echo fixed > code.txt", "echo true > tests/check.sh", "rm -r tests; :> tests"];
    let project = project(scripts.map(coding));
    project.write("suite/scoring.md", "```json\n{\"workspace\": \"start\"}\n```\n");
    project.write("suite/code.txt", "broken");
    for test in ["suite/start/tests/check.sh", "suite/tests/check.sh"] {
        project.write(test, "grep fixed code.txt");
    }
    eval(&project, "sh; echo done", "").exits(2).says("--allow-commands");
    assert_eq!(scores(eval(&project, "sh; echo done", "--allow-commands")), [1.0, 0.0, 0.0]);
}

#[test]
fn a_command_gets_the_answer_and_no_key_and_a_hang_fails_the_answer() {
    let project = project([
        graded_by("sees", "grep sees $TASK_OUTPUT && test -z \"$OPENAI_API_KEY\""),
        graded_by("hangs", "echo '{\"score\": 1}'; sleep 60"),
        graded_by("floods", "head -c 5000000 /dev/zero | tr '\\0' x"),
    ]);
    let project = project.env("OPENAI_API_KEY", "sk-dummy");
    let flags = "--allow-commands --command-timeout 2s";
    assert_eq!(scores(eval(&project, "cat", flags)), [1.0, 0.0, 1.0]);
}

#[test]
fn a_broken_set_up_is_found_before_any_call() {
    let attempt = |manifest: Value, flags: &str| {
        let project = project([task("a", "a")]);
        project.write("suite/scoring.md", format!("```json\n{manifest}\n```\n"));
        let output = eval(&project, "cat", flags);
        assert_eq!(project.path("run").exists(), output.code == Some(0));
        output
    };
    attempt(json!({"smoke_tools": ["no-such-tool"]}), "").exits(2).says("no-such-tool");
    attempt(json!({"preflight": "true"}), "").exits(2).says("--allow-commands");
    attempt(json!({"preflight": "echo no $0 here; false"}), "--allow-commands")
        .exits(2)
        .says("command.sh here");
    attempt(json!({"preflight": "true", "smoke_tools": ["sh"]}), "--allow-commands").exits(0);
}

#[test]
fn a_tool_that_is_out_of_sight_is_named_with_its_grant() {
    if has_no_walls() {
        return;
    }
    let project = super::with_claude(project([task("a", "result")]), "answer yes");
    project.write("suite/scoring.md", "```json\n{\"smoke_tools\": [\"claude\"]}\n```\n");
    eval(&project, "true; claude", "").exits(2).says("--allow-read");
    assert_eq!(scores(eval(&project, "true; claude", "--allow-read ../home/programs")), [1.0]);
}

#[test]
fn a_program_that_the_agent_did_not_write_fails_the_answer() {
    let tasks = ["none", "plain", "whole"].map(|id| graded_by(id, "./solve.sh"));
    let script = "case $(cat) in
        plain) echo true > solve.sh;;
        whole) echo true > solve.sh; chmod +x solve.sh;; esac; echo done";
    assert_eq!(scores(eval(&project(tasks), script, "--allow-commands")), [0.0, 0.0, 1.0]);
    let tool = project([graded_by("tool", ".venv/bin/pytest")]);
    eval(&tool, "cat", "--allow-commands").exits(3).says("could not start");
}

#[test]
fn a_rescore_runs_a_command_again_when_its_grants_or_time_limit_changed() {
    let project = project([
        graded_by("variable", "test \"$MODE\" = on"),
        graded_by("mount", "test -f data.txt"),
        graded_by("slow", "sleep 1"),
    ]);
    project.write("../data.txt", "");
    let first = eval(&project, "cat", "--allow-commands --command-timeout 300ms");
    assert_eq!(scores(first), [0.0, 0.0, 0.0]);
    let rescore = |flags: &str| scores(project.run(&format!("eval --rescore run --json {flags}")));
    assert_eq!(rescore("--command-timeout 1m"), [0.0, 0.0, 1.0]);
    assert_eq!(rescore("--mount ../data.txt"), [0.0, 1.0, 1.0]);
    assert_eq!(rescore("--env MODE=on"), [1.0, 1.0, 1.0]);
    assert_eq!(rescore("--env MODE=off"), [0.0, 1.0, 1.0]);
}
