use super::{EVAL, project, run, scores, task, with_claude};
use crate::support::Project;

const LOGIN: &str = "../home/.claude/.credentials.json";
const TELLS: &str =
    "answer \"<$ANTHROPIC_API_KEY$ANTHROPIC_BASE_URL$(cat ~/.claude/.credentials.json)>\"";

fn with_key(expected: &str) -> Project {
    with_claude(project([task("a", expected)]), TELLS).env("ANTHROPIC_API_KEY", "sk-dummy")
}

#[test]
fn a_key_in_the_environment_does_not_override_a_subscription() {
    let eval = format!("{EVAL} --target claude");
    let project = with_key("<plan>").env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9");
    project.write(LOGIN, "plan");
    let output = run(&project, &eval).says("billed to the login in").says("KEY is withheld");
    assert_eq!(scores(output), [1.0]);

    let project = with_key("<sk-dummy>");
    project.write(LOGIN, "plan");
    let output = run(&project, &format!("{eval} --target-key-var ANTHROPIC_API_KEY"));
    assert_eq!(scores(output.says("billed to the key in ANTHROPIC_API_KEY")), [1.0]);

    let output = run(&with_key("<sk-dummy>"), &eval);
    assert_eq!(scores(output.says("billed to the key in ANTHROPIC_API_KEY")), [1.0]);
}

#[test]
fn jobs_cannot_race_past_a_cap_on_cost() {
    let project = with_claude(project((0..16).map(|n| task(&format!("t{n}"), "a"))), "answer a");
    let output = run(&project, &format!("{EVAL} --target claude --jobs 16 --max-cost 1.1"));
    assert_eq!(output.exits(0).says("$1.1, 16 at a time").json()["scored"], 4);
}

#[test]
fn doctor_makes_one_call_and_names_who_pays() {
    let project = with_key("");
    project.write_tasks("suite/train.jsonl", [task("a", "a")]).write(LOGIN, "plan");
    let report = run(&project, "doctor --target claude --suite suite --json").exits(0).json();
    let [target] = &report["models"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(target["answer"], "<plan>");
    assert!(target["billed_to"].as_str().unwrap().starts_with("the login in"));
    assert!(!project.path(".skillwhet").exists());

    let project = with_claude(project, "echo 'Not logged in' >&2; exit 1");
    run(&project, "doctor --target claude --dry-run").exits(0);
    run(&project, "doctor --target claude").exits(3).says("Not logged in");
}
