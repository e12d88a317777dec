//! Stored rollouts under the suite's present scoring.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, ensure};
use skillwhet_core::{Digest, Task, text::count};
use skillwhet_runner::Evaluation;

use super::{EvalJob, Selection, conclude};
use crate::{
    exit::Exit,
    flags::InputFlags,
    output::Terminal,
    run::{Job, Open, Session, last_result, record_result, stored_rollouts},
};

pub async fn run(
    mut session: Session,
    inputs: &InputFlags,
    job: EvalJob,
    terminal: &Terminal,
) -> Result<Exit> {
    let run = session.stored().expect("the run was resumed");
    let stored = stored_rollouts(run, &session.plan, &session.suite)?;
    let eval = if let Job::Eval(eval) = &session.plan.job { Some(eval.clone()) } else { None };
    let earlier: Option<Evaluation> = if eval.is_some() { last_result(run)? } else { None };
    // In an eval that ran to its end, a repeat without a rollout is missing, and not pending.
    let finished = earlier.is_some_and(|earlier| earlier.pending == 0);
    use_present_suite(&mut session, inputs, terminal).await?;

    let then = eval.as_ref().map_or_else(Selection::every_task, |eval| eval.selection.clone());
    let selection = job.selection.clone().or(&then);
    let mut tasks = selection.tasks(&session.suite)?;
    let was_rolled_out = |task: &Arc<Task>| stored.contains_key(&task.input_digest());
    ensure!(
        tasks.iter().any(was_rolled_out),
        "the run has no rollout with the prompt and files of any of these tasks; \
         give the run's own --suite, or start a new eval"
    );
    // An eval meant to roll out every task. Other commands chose some.
    tasks.retain(|task| eval.is_some() || was_rolled_out(task));
    let repeats = |task: &Arc<Task>| -> Vec<Option<Digest>> {
        let none = BTreeMap::new();
        let keys = stored.get(&task.input_digest()).unwrap_or(&none);
        match &eval {
            Some(eval) if finished || keys.is_empty() => {
                (0..eval.repeats).map(|repeat| keys.get(&repeat).copied()).collect()
            }
            _ => keys.values().copied().map(Some).collect(),
        }
    };
    let rollouts: Vec<_> = tasks.iter().map(repeats).collect();

    let work = format!(
        "Scoring {} of {} again; no rollout is bought, so edits to the skill do not count.",
        count(rollouts.iter().flatten().flatten().count(), "stored rollout"),
        session.skill.folder_name()
    );
    session.only_scores();
    let Some(Open { run, runner, .. }) = session.open(&tasks, &work, terminal).await? else {
        return Ok(Exit::Done);
    };
    let scoring = runner.rescore(&tasks, &rollouts, session.suite.mixed_weight);
    let (mut evaluation, stop) = terminal.follow(&runner, u64::MAX, scoring).await;
    if rollouts.iter().any(|repeats| repeats.len() != rollouts[0].len()) {
        // Each repeat's mean would be over other tasks, so they cannot be compared.
        (evaluation.repeats, evaluation.spread) = (Vec::new(), None);
    }
    if let Job::Train(_) = session.plan.job {
        terminal.note("note: train and val chose this skill, so only test scores it fairly");
    }
    // Only a whole new result may take the place of the old one in `status` and `report`.
    if finished && selection == then && stop.is_none() {
        record_result(&run, &evaluation)?;
    }
    conclude(&run, &session, evaluation, stop, &job, "rescore it with a higher one", terminal)
}

/// The suite that the user typed, or else the one where the run found it, or else the default.
async fn use_present_suite(
    session: &mut Session,
    inputs: &InputFlags,
    terminal: &Terminal,
) -> Result<()> {
    let original =
        Some(&*session.plan.suite_path).filter(|path| session.access.own && path.exists());
    match inputs.suite.typed().or(original).or_else(|| inputs.default_suite_of(&session.skill)) {
        Some(path) => {
            let (suite, _) = inputs.suite.read_at(path).await?;
            session.set_suite(session.plan.job.split(suite))
        }
        None => {
            terminal
                .warn("this scores with the run's own copy of the suite; name yours with --suite");
            Ok(())
        }
    }
}
