//! Tries each task's scorer on answers whose right score is known.

use std::sync::Arc;

use async_trait::async_trait;
use skillwhet_core::{
    Rollout, Task,
    plugin::{CommandRun, Need, Scorer, ScorerGrants},
};
use skillwhet_sandbox::Scorers;

use super::findings::{Findings, Kind, Level::*};

const BLANK: Kind = (Problem, "passes-blank", "a blank answer passes; require something of it");
const ECHO: Kind = (
    Problem,
    "passes-echo",
    "the prompt itself passes as an answer; require something that is not in the prompt",
);
const REFERENCE: Kind =
    (Problem, "fails-reference", "the `reference` answer fails; correct it or the scoring");
const FAULT: Kind = (
    Warning,
    "scorer-fault",
    "the scorer gives no score for some answers; make it score a wrong answer low instead",
);
const UNTRIED: Kind =
    (Note, "untried", "scorers that need a judge, a command or an agent's trace were not tried");

pub async fn probe(scorers: &Scorers, task: &Arc<Task>, needs: &[Need], findings: &mut Findings) {
    if !scorers.capabilities(task).is_empty() || needs.iter().any(|need| *need != Need::Workspace) {
        findings.entry(UNTRIED);
        return;
    }
    // A reference is text, and makes no file.
    let reference = reference(task).filter(|_| !needs.contains(&Need::Workspace));
    let probes = [
        Some((BLANK, "a blank", String::new(), false)),
        Some((ECHO, "the prompt", task.prompt.clone(), false)),
        reference.map(|text| (REFERENCE, "the reference", text, true)),
    ];
    for (kind, name, answer, should_pass) in probes.into_iter().flatten() {
        let rollout = Rollout { answer, workspace: task.workspace.clone(), ..Rollout::default() };
        match scorers.score(task, &Arc::new(rollout), Arc::new(Nothing)).await {
            Ok(score) if score.hard == should_pass => {}
            Ok(_) => return findings.add_task(kind, task, None),
            Err(fault) => findings.add_task(FAULT, task, Some(format!("given {name}, {fault}"))),
        }
    }
}

fn reference(task: &Task) -> Option<String> {
    let written = task.fields.get("reference").filter(|value| !value.is_null())?;
    let Some(text) = written.as_str() else { return Some(written.to_string()) };
    let file = task.scorer_files.get(text).and_then(|file| file.text());
    Some(file.unwrap_or(text).into())
}

struct Nothing;

#[async_trait]
impl ScorerGrants for Nothing {
    async fn run_command(&self, _: &str) -> Result<CommandRun, String> {
        Err("`suite check` runs no command".into())
    }

    async fn ask_judge(&self, _: &str) -> Result<String, String> {
        Err("`suite check` asks no judge".into())
    }
}
