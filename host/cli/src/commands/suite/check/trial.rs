//! Rolls the skill out, to find the tasks that tell nothing and those that tell it unsteadily.

use anyhow::Result;
use skillwhet_core::{Split, text::count};
use skillwhet_runner::Stop;

use super::findings::{Findings, Kind, Level::*};
use crate::{
    commands::EvalJob,
    flags::{Inputs, MeasureFlags},
    output::Terminal,
    run::{Job, Open, Session, record_result},
};

const FLAKY: Kind = (
    Warning,
    "flaky",
    "the same skill both solves and fails a task; see whether its check is too narrow",
);
const EASY: Kind =
    (Warning, "always-passes", "a task is always solved, so it can show harm but no gain");
const UNSCORED: Kind = (Problem, "unscored", "a task got no score");

/// The run is an eval of train and val, so that `resume`, `status` and `report` work on it.
/// Returns false after a dry run.
pub async fn roll_out(
    mut inputs: Inputs,
    flags: MeasureFlags,
    repeats: u32,
    findings: &mut Findings,
    terminal: &Terminal,
) -> Result<bool> {
    // The findings hold these already.
    inputs.suite.notices.clear();
    let mut session = Session::measuring(inputs, flags, Job::Eval(EvalJob::new(repeats)))?;
    let tasks = Vec::from_iter(session.suite.tasks().filter(|it| it.split != Split::Test).cloned());
    let rollouts = tasks.len() as u64 * u64::from(repeats);
    let work = format!("Trying {}: {}.", count(tasks.len(), "task"), count(rollouts, "rollout"));
    let Some(Open { run, runner, .. }) = session.open(&tasks, &work, terminal).await? else {
        return Ok(false);
    };
    let scoring = runner.evaluate(&session.skill, &tasks, repeats, session.suite.mixed_weight);
    let (evaluation, stop) = terminal.follow(&runner, rollouts, scoring).await;
    record_result(&run, &evaluation)?;
    match stop {
        Some(stop @ Stop::CapReached(_)) => findings.add(Warning, "unfinished", stop.to_string()),
        Some(stop) => return Err(stop.into()),
        None => {}
    }
    for (task, result) in tasks.iter().zip(evaluation.tasks) {
        let (solved, scored) = (result.solved, result.rollouts.len());
        let detail = Some(format!("solved {solved} of {scored}"));
        match solved {
            _ if scored == 0 && result.problem.is_some() => {
                findings.add_task(UNSCORED, task, result.problem);
            }
            0 => {}
            _ if solved < scored => findings.add_task(FLAKY, task, detail),
            _ if scored > 1 => findings.add_task(EASY, task, detail),
            _ => {}
        }
    }
    let simulated = if session.plan.models.is_simulated() { "simulated " } else { "" };
    let note = format!("the {simulated}rollouts are kept as an eval in {}", run.path().display());
    findings.add(Note, "run", format!("{note}; spent: {}", runner.spend()));
    Ok(true)
}
