//! What each kind of target can show a scorer, and what that costs.

use std::sync::Arc;

use serde_json::{Map, Value};
use skillwhet_core::{
    Scoring, Setting, Skill, Task,
    model::{TRIGGER, ends_at_trigger},
    text::count,
};
use skillwhet_models::{ModelSpec, Offer};

use super::{Run, textual};
use crate::{Result, error::invalid};

/// Refuses a task whose rollouts would be paid for, but could have no true score.
pub fn check(target: &ModelSpec, run: &Run, tasks: &[Arc<Task>]) -> Result<()> {
    let Run { offer, skill, permissions, .. } = run;
    let skills = Vec::from_iter(offer.rivals.iter().chain([skill]).map(Skill::name));
    let mut graders = textual::Graders::new(&permissions.grants.mounts);
    for task in tasks {
        for (mode, fields) in parts(&task.scoring) {
            let command = fields.get("command").and_then(Value::as_str).unwrap_or_default();
            let problem = match (target, mode) {
                (ModelSpec::Command(_), TRIGGER) => &format!(
                    "triggering, which a cmd: agent cannot show; use another target, or leave triggering out with {}",
                    Setting::ForceSkill
                ),
                (ModelSpec::Command(_), "tools") => {
                    "tool calls, which a cmd: agent cannot show; use an agent such as claude, or take the `tools` check out"
                }
                (ModelSpec::Http { .. }, "tools")
                    if !(chooses(offer, task) && textual::is_about_loading(fields, &skills)) =>
                {
                    "tool calls, and a model over HTTP has no tools to work with; use an agent such as claude, or take the check on tools or commands out"
                }
                (ModelSpec::Http { .. }, "files") => {
                    "files, which a model over HTTP cannot write; use an agent such as claude, or take the `files` check out"
                }
                (ModelSpec::Http { .. }, "command") if graders.see_only_files(command, task) => {
                    "files with a command, and a model over HTTP cannot write any; use an agent such as claude, or have the command read the answer from $TASK_OUTPUT"
                }
                _ => continue,
            };
            return Err(invalid!("{}: task `{}` scores {problem}", task.place, task.id));
        }
    }
    Ok(())
}

/// Each mode with its fields, however deep in an `all`.
fn parts(scoring: &Scoring) -> Vec<(&str, &Map<String, Value>)> {
    match scoring {
        Scoring::Mode { mode, fields } => vec![(mode, fields)],
        Scoring::All(all) => all.iter().flat_map(|(_, part)| parts(part)).collect(),
    }
}

/// Refuses to measure the triggering of a skill that tells the agent never to choose it.
pub fn check_loading(target: &ModelSpec, skill: &Skill, tasks: &[Arc<Task>]) -> Result<()> {
    let ModelSpec::Agent { cli, .. } = target else { return Ok(()) };
    let wants_load = |task: &&Arc<Task>| {
        task.should_trigger != Some(false) && task.scoring.modes().contains(&TRIGGER)
    };
    for task in tasks.iter().filter(wants_load) {
        if let Some(setting) = cli.never_loads(skill, task) {
            return Err(invalid!(
                "{}: task `{}` scores triggering, but {setting} keeps {} from choosing the skill; remove that setting, or leave triggering out with {}",
                task.place,
                task.id,
                cli.name,
                Setting::ForceSkill
            ));
        }
    }
    Ok(())
}

/// What the user should know about how the target triggers.
pub fn caveat(target: &ModelSpec, offer: &Offer, tasks: &[Arc<Task>]) -> Option<String> {
    match target {
        ModelSpec::Sim | ModelSpec::Own(_) => None,
        _ if offer.force => None,
        ModelSpec::Agent { cli, .. } => cli.caveat.map(String::from),
        ModelSpec::Command(_) => {
            Some("a cmd: agent cannot show whether it loaded the skill".into())
        }
        ModelSpec::Http { .. } => {
            let both = tasks.iter().filter(|task| chooses(offer, task) && !ends_at_trigger(task));
            let both = Some(both.count()).filter(|both| *both > 0)?;
            Some(format!(
                "on {} with `should_trigger` and a check of the answer, a rollout that loads a skill takes two calls",
                count(both, "task")
            ))
        }
    }
}

/// Whether a model over HTTP gets the tool that loads a skill.
fn chooses(offer: &Offer, task: &Task) -> bool {
    task.should_trigger.is_some() && !offer.force
}
