//! What counts as an agent's answer, whatever its events make of it.

use serde_json::{Value, json};

use super::{EVAL, eval, project, run, scores, task, with_agent};
use crate::support::{Output, Project};

/// An agent that prints these events, and then runs `then`.
pub fn printing(project: Project, agent: &str, events: &[Value], then: &str) -> Project {
    let lines = String::from_iter(events.iter().map(|event| format!("{event}\n")));
    with_agent(with_agent(project, "rg", ""), agent, &format!("cat <<'END'\n{lines}END\n{then}"))
}

fn replay(agent: &str, events: &[Value], then: &str, flags: &str) -> Output {
    let project = printing(project([task("a", "fine")]), agent, events, then);
    run(&project, &format!("{EVAL} --target {agent} {flags}"))
}

fn says(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
}

pub fn result(text: &str) -> Value {
    json!({"type": "result", "result": text, "usage": {"input_tokens": 9, "output_tokens": 3}})
}

fn codex_says(text: &str) -> Value {
    json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}})
}

#[test]
fn a_good_answer_stands_whatever_follows_it() {
    let failed = json!({"type": "result", "is_error": true, "result": "Overloaded"});
    let mut subagent = says("other");
    subagent["parent_tool_use_id"] = "1".into();
    let (done, lost) = (json!({"type": "turn.completed"}), json!({"type": "turn.failed"}));
    let opencode = [
        json!({"type": "text", "part": {"text": "fine"}}),
        json!({"type": "step_finish", "part": {"reason": "stop"}}),
    ];
    for (agent, events, then) in [
        ("claude", &[says("first"), says("fine"), subagent, result(" ")][..], ""),
        ("claude", &[result("fine"), says("stray"), result("stray"), failed], "exit 1"),
        ("claude", &[result(""), says("fine"), result("fine")], ""),
        ("claude", &[result("fine")], "sleep 600"),
        ("claude", &[result("fine")], "yes"),
        ("codex", &[codex_says("fine"), codex_says(""), done, lost], "sleep 600"),
        ("opencode", &opencode, "sleep 600"),
    ] {
        assert_eq!(scores(replay(agent, events, then, "--timeout 8s")), [1.0], "{events:?}");
    }
}

#[test]
fn half_an_emoji_hides_no_tool_call() {
    let scoring = json!({"mode": "tools", "input_omits": ["git push"]});
    let script = r#"printf '%s\n' '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"git push \ud83d"}}]}}'
        answer done"#;
    let project = project([json!({"id": "a", "prompt": "a", "scoring": scoring})]);
    let project = with_agent(project, "claude", script);
    assert_eq!(scores(run(&project, &format!("{EVAL} --target claude"))), [0.0]);
}

#[test]
fn a_refusal_is_bought_once_and_never_scored() {
    let mut stopped = result("fine");
    stopped["stop_reason"] = "refusal".into();
    let fallback = json!({"type": "system", "subtype": "model_refusal_fallback"});
    let rerouted = json!({"type": "error", "message": "model rerouted: a -> b"});
    let rerouted = json!({"type": "item.completed", "item": rerouted});
    let done = json!({"type": "turn.completed", "usage": {"input_tokens": 9}});
    let message = "The model response was blocked due to other policy settings.";
    let blocked = json!({"type": "error", "severity": "error", "message": message});
    let failed = json!({"type": "result", "status": "error", "stats": {"input_tokens": 9}});
    for (agent, events) in [
        ("claude", &[stopped][..]),
        ("claude", &[fallback, result("fine")]),
        ("codex", &[rerouted, codex_says("fine"), done]),
        ("gemini", &[blocked, failed]),
    ] {
        let result = replay(agent, events, "", "").exits(3).says("reword the task").json();
        assert_eq!((&result["scored"], &result["spend"]["input_tokens"]), (&json!(0), &json!(9)));
    }
}

/// One paid try uses up the cap, so that the test does not sit through the others.
#[test]
fn a_blank_reply_with_no_tokens_is_not_scored() {
    let blank = json!({"type": "result", "result": "", "usage": {"input_tokens": 9}});
    assert_eq!(replay("claude", &[blank], "", "--max-calls 1").json()["scored"], 0);
    assert_eq!(scores(replay("claude", &[result("")], "", "")), [0.0], "the model chose silence");
}

#[test]
fn retrying_a_dead_server_until_the_deadline_is_not_being_slow() {
    let retry = json!({"type": "system", "subtype": "api_retry", "error_status": 529, "error": "overloaded"});
    let mut works = says("Let me see.");
    works["message"]["usage"] = json!({"input_tokens": 9});
    let flags = "--timeout 4s --max-calls 1";
    let outage = replay("claude", &[works.clone(), retry.clone()], "sleep 600", flags);
    assert_eq!(outage.says("overloaded").json()["scored"], 0);
    assert_eq!(scores(replay("claude", &[retry, works], "tool Bash; sleep 600", flags)), [0.0]);
}

#[test]
fn a_command_that_prints_only_an_error_has_not_answered() {
    for script in ["echo 'Error: please log in'", "echo 'no API key is set' >&2"] {
        let output = eval(&project([task("a", "fine")]), script, "");
        assert_eq!(output.exits(3).says("log in to it again").json()["scored"], 0);
    }
    let silent = eval(&project([task("a", "fine")]), "true", "--max-calls 3");
    assert_eq!(silent.says("no output").json()["scored"], 0);
    let wrong = project([task("What does it print?", "42")]);
    assert_eq!(scores(eval(&wrong, "echo 'TypeError: a is null'", "")), [0.0]);
    let body = project([task("Write the error body for a bad token.", "unauthorized")]);
    assert_eq!(scores(eval(&body, r#"echo '{"error":"unauthorized","status":401}'"#, "")), [1.0]);
    let about_errors = project([task("Which error is raised?", "TypeError")]);
    assert_eq!(scores(eval(&about_errors, "echo 'TypeError: a is null'", "")), [1.0]);
    let silent_work = "echo 'warning: old API key' >&2; touch made";
    assert_eq!(scores(eval(&project([task("a", "fine")]), silent_work, "")), [0.0]);
}

#[test]
fn two_models_do_not_mix_behind_an_agents_name() {
    let script = r#"case $input in *early*) model=one;; *) model=two;; esac
        echo '{"type":"system","subtype":"init","model":"'$model'"}'; answer fine"#;
    let project = project([task("early", "fine"), task("late", "fine")]);
    let project = with_agent(project, "claude", script);
    run(&project, &format!("{EVAL} --target claude --jobs 1"))
        .exits(3)
        .says("by one, and now by two");
}
