use std::sync::Arc;

use serde_json::{Value, json};
use skillwhet_core::{Scoring, plugin::Scorer};
use skillwhet_sandbox::{Capability, PluginLimits};

use crate::support::*;

/// The feedback or the problem, and what reached the grants.
async fn ask(scoring: Scoring, outage: bool) -> (Result<Vec<String>, String>, Vec<String>) {
    let scorers = scorers(PluginLimits { judge_calls: 2, ..PluginLimits::default() }).await;
    let grants = Arc::new(FakeGrants { outage, ..FakeGrants::default() });
    let result = match scorers.score(&task_with(scoring), &rollout(), grants.clone()).await {
        Ok(score) => Ok(score.checks.into_iter().map(|check| check.feedback).collect()),
        Err(fault) => Err(fault.problem),
    };
    (result, grants.requests.lock().unwrap().clone())
}

fn asker(mut object: Value) -> Scoring {
    object["mode"] = "asker".into();
    scoring(object)
}

#[tokio::test]
async fn a_listed_capability_reaches_the_grants() {
    let (result, requests) =
        ask(asker(json!({"command": "make", "runs": 1, "asks": 2})), false).await;
    assert_eq!(result.unwrap(), ["3 out err", "yes", "yes"]);
    assert_eq!(requests, ["make", "hello", "hello"]);
}

#[tokio::test]
async fn an_unlisted_capability_does_not() {
    for act in ["judge", "command"] {
        let (result, requests) = ask(scoring(json!({"act": act})), false).await;
        assert_eq!(result, Err(format!("used `{act}`, which its `capabilities` do not list")));
        assert!(requests.is_empty());
    }
}

#[tokio::test]
async fn only_the_command_in_hand_runs() {
    let entry = |command, runs| (1.0, asker(json!({"command": command, "runs": runs})));
    let inner = Scoring::All(vec![entry("b", 0), entry("c", 1)]);
    let (_, requests) = ask(Scoring::All(vec![entry("a", 1), (1.0, inner)]), false).await;
    assert_eq!(requests, ["a", "c"]);

    let lacking = Scoring::All(vec![entry("a", 0), (1.0, asker(json!({"runs": 1})))]);
    let (result, requests) = ask(lacking, false).await;
    assert_has(&result.unwrap_err(), "a `command` that the task's scoring lacks");
    assert!(requests.is_empty());
}

#[tokio::test]
async fn use_is_capped() {
    let (result, requests) = ask(asker(json!({"command": "make", "runs": 2})), false).await;
    assert_eq!(
        (result, requests.len()),
        (Err("asked to run the command more than once".into()), 1)
    );
    let (result, requests) = ask(asker(json!({"asks": 3})), false).await;
    assert_has(&result.unwrap_err(), "asked the judge more than 2 times");
    assert_eq!(requests.len(), 2);
}

#[tokio::test]
async fn an_outage_is_never_a_score() {
    let (result, _) = ask(asker(json!({"command": "make", "runs": 1})), true).await;
    assert_eq!(result, Err("could not run the command: the server is down".into()));
    let (result, _) = ask(asker(json!({"asks": 1})), true).await;
    assert_eq!(result, Err("could not ask the judge: the server is down".into()));
}

#[tokio::test]
async fn a_task_asks_for_what_its_scorers_list() {
    let scorers = scorers(PluginLimits::default()).await;
    let both = Scoring::All(vec![(1.0, scoring(json!({}))), (1.0, asker(json!({})))]);
    assert_eq!(
        scorers.capabilities(&task_with(both)),
        [Capability::Command, Capability::Judge].into()
    );
    assert!(scorers.capabilities(&task(json!({}))).is_empty());
}
