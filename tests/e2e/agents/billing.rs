use serde_json::json;

use super::{
    EVAL,
    answers::{printing, result},
    project, run, scores, task, with_claude,
};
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

#[test]
fn paid_overage_stops_a_run_unless_it_is_allowed() {
    let limit = json!({"status": "rejected", "resetsAt": 4_000_000_000u64, "isUsingOverage": true});
    let events = [json!({"type": "rate_limit_event", "rate_limit_info": limit}), result("fine")];
    let project = printing(project([task("a", "fine"), task("b", "fine")]), "claude", &events, "");
    run(&project, &format!("{EVAL} --target claude")).exits(3).says("--allow-overage");
    assert_eq!(scores(run(&project, "resume run --allow-overage --json")), [1.0; 2]);
}

#[test]
fn cached_and_thinking_tokens_have_their_own_prices() {
    let claude = json!({"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 50});
    let codex = json!({"input_tokens": 1100, "cached_input_tokens": 1000, "output_tokens": 50, "reasoning_output_tokens": 30});
    let gemini =
        json!({"input_tokens": 1100, "cached": 1000, "output_tokens": 20, "total_tokens": 1150});
    let opencode = json!({"input": 100, "cache": {"read": 1000}, "output": 20, "reasoning": 30});
    for (agent, event) in [
        ("claude", json!({"type": "result", "usage": claude})),
        ("codex", json!({"type": "turn.completed", "usage": codex})),
        ("gemini", json!({"type": "result", "status": "success", "stats": gemini})),
        ("opencode", json!({"type": "step_finish", "part": {"tokens": opencode}})),
    ] {
        let project = printing(project([task("a", "a")]), agent, &[event], "");
        let eval = format!("{EVAL} --target {agent} --target-price 10000,40000");
        let spend = run(&project, &eval).exits(0).json()["spend"].take();
        assert_eq!(
            (&spend["output_tokens"], &spend["known_cost"]),
            (&json!(50), &json!(4.0)),
            "{agent}"
        );
    }
}

#[test]
fn a_failed_run_counts_towards_the_cap_on_cost() {
    let failed =
        json!({"type": "result", "is_error": true, "result": "Overloaded", "total_cost_usd": 0.5});
    let project = printing(project([task("a", "a")]), "claude", &[failed], "");
    let result = run(&project, &format!("{EVAL} --target claude --max-cost 1.2")).json();
    assert_eq!((&result["scored"], &result["spend"]["known_cost"]), (&json!(0), &json!(1.0)));
}
