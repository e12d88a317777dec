//! What commands keep in a run's journal, and find there later.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use anyhow::{Context, Result, bail};
use serde::{Serialize, de::DeserializeOwned};
use skillwhet_core::{
    Digest, Skill, Suite,
    storage::{DecisionLog, Journal},
};
use skillwhet_runner::Stop;
use skillwhet_store::RunFolder;
use skillwhet_train::history::History;

use super::{Job, Plan};

/// Rollout keys by repeat, under the [`input_digest`](skillwhet_core::Task::input_digest) of
/// their task. So a renamed task finds its rollouts, and one whose prompt or files changed does not.
pub type StoredRollouts = HashMap<Digest, BTreeMap<u32, Digest>>;

/// The rollouts of the run's skill (its best, after training). `suite` is the run's own copy.
pub fn stored_rollouts(run: &RunFolder, plan: &Plan, suite: &Suite) -> Result<StoredRollouts> {
    let journal = &**run.journal();
    let skill = match plan.job {
        Job::Train(_) => History::read(journal, run.seed()?)?.incumbent(journal)?,
        _ => run.seed()?,
    };
    let inputs: HashMap<_, _> =
        suite.tasks().map(|task| ((task.split, &task.id), task.input_digest())).collect();
    let mut stored = StoredRollouts::new();
    for (key, attempt) in journal.attempts()?.iter().filter(|(_, it)| it.skill == skill.digest()) {
        if let Some(input) = inputs.get(&(attempt.split, &attempt.task)) {
            stored.entry(*input).or_default().insert(attempt.repeat, *key);
        }
    }
    Ok(stored)
}

/// Opens a training run for reading.
pub fn training_run(path: &Path) -> Result<(RunFolder, Plan, History)> {
    let run = RunFolder::open(path)?;
    let plan: Plan = run.settings()?;
    let Job::Train(_) = plan.job else {
        bail!(
            "{}: this run did not train a skill; give the run folder of a `train`",
            path.display()
        );
    };
    let history = History::read(&**run.journal(), run.seed()?)?;
    Ok((run, plan, history))
}

/// Journals the result of a run that is no training run.
pub fn record_result<T: Serialize + DeserializeOwned>(run: &RunFolder, result: &T) -> Result<()> {
    Ok(run.journal().record_decision(result).map_err(Stop::from)?)
}

/// The latest result of a run that is no training run, if it has come to one.
pub fn last_result<T: Serialize + DeserializeOwned>(run: &RunFolder) -> Result<Option<T>> {
    let result = run.journal().decisions()?.next_back();
    result.transpose().with_context(|| {
        format!(
            "{}: the run's result is damaged; `resume` works it out again",
            run.path().display()
        )
    })
}

/// A skill that a run's settings or result name.
pub fn stored_skill(run: &RunFolder, tree: Digest) -> Result<Skill> {
    let lost = || {
        format!(
            "{}: the run was stopped before it had stored its skills; start it again",
            run.path().display()
        )
    };
    Ok(Skill::new(run.seed()?.folder_name(), run.journal().tree(tree)?.with_context(lost)?)?)
}
