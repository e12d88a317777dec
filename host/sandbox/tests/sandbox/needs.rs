//! What version 1.1.0 of the interface added.

use std::sync::Arc;

use serde_json::json;
use skillwhet_core::{
    File, Scoring, Task,
    plugin::{Need, Scorer},
};
use skillwhet_sandbox::PluginLimits;

use crate::support::*;

#[tokio::test]
async fn each_part_of_a_task_declares_its_own_needs() {
    let parts = [json!(["workspace", "Bash"]), json!([]), json!(["trace", "trace"])];
    let parts = parts.map(|needs| (1.0, scoring(json!({"act": "pass", "needs": needs}))));
    let task = task_with(Scoring::All(parts.into()));
    assert_eq!(
        scorers(PluginLimits::default()).await.validate(&task).await.unwrap(),
        [vec![Need::Workspace, Need::Tool("Bash".into())], vec![], vec![Need::Trace]]
    );
}

#[tokio::test]
async fn needs_that_make_no_sense_are_refused() {
    let scorers = scorers(PluginLimits::default()).await;
    for (needs, amount, expected) in [
        (json!(["trigger"]), 1, "must have `should_trigger`"),
        (json!(["trigger", "workspace"]), 1, "and more besides"),
        (json!(["command"]), 1, "a `command` that the task's scoring lacks"),
        (json!(["Bash"]), 1_000_000, "declared more needs"),
    ] {
        let task = task(json!({"act": "pass", "needs": needs, "amount": amount}));
        assert_has(&scorers.validate(&task).await.unwrap_err().problem, expected);
    }
}

#[tokio::test]
async fn any_scorer_reads_the_workspace_as_the_agent_found_it() {
    let mut task = Task::clone(&task(json!({"act": "read_start", "path": "out.txt"})));
    task.workspace.insert("out.txt", File::new("given"));
    let scorers = scorers(PluginLimits::default()).await;
    let score = scorers.score(&task.into(), &rollout(), Arc::new(FakeGrants::default())).await;
    assert_eq!(score.unwrap().checks[0].feedback, "given");
}
