//! `eval`: buys rollouts and scores them, scores stored ones again, or shows them.

mod junit;
mod rescore;
mod selection;
mod show;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use selection::Selection;
use serde::{Deserialize, Serialize};
use skillwhet_core::{storage::Journal, text::count};
use skillwhet_runner::{Evaluation, Stop};
use skillwhet_store::RunFolder;

use crate::{
    exit::Exit,
    flags::{self, InputFlags, MeasureFlags, RoleFlags},
    output::{Resume, Terminal, evaluation::EvalSummary},
    run::{Job, Open, Plan, Roles, Session, record_result},
};

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet eval --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]\n       \
    skillwhet eval --rescore <RUN> [OPTIONS]\n       \
    skillwhet eval --show <RUN> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// How many times to roll out each task
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = flags::repeats())]
    repeats: u32,
    /// Exit with 1 if the mixed score is below this, from 0 to 1
    #[arg(long, value_name = "X", value_parser = flags::share)]
    min_score: Option<f64>,
    /// Also write the result as JUnit XML, one test case for each task
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Score this run's stored rollouts again with the suite as it is now, and buy none
    #[arg(long, value_name = "RUN")]
    rescore: Option<PathBuf>,
    /// Print this run's stored answers, and score nothing
    #[arg(long, value_name = "RUN", conflicts_with_all = ["rescore", "junit", "min_score"])]
    show: Option<PathBuf>,
    /// With --show: write the answers, tool calls and output files into this new folder
    #[arg(long, value_name = "DIR", requires = "show")]
    out: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: MeasureFlags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EvalJob {
    #[serde(flatten)]
    pub selection: Selection,
    pub repeats: u32,
    min_score: Option<f64>,
    /// Not stored: a run folder can arrive with a download, and may name no file to write.
    #[serde(skip)]
    junit: Option<PathBuf>,
}

impl EvalJob {
    /// An eval of train and val.
    pub fn new(repeats: u32) -> Self {
        Self { selection: Selection::default(), repeats, min_score: None, junit: None }
    }
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let Args { selection, repeats, min_score, junit, .. } = args;
    if let Some(run) = &args.show {
        return show::run(run, selection, args.out.as_deref(), terminal);
    }
    junit.as_deref().map(junit::check_path).transpose()?;
    let job = EvalJob { selection, repeats, min_score, junit };
    if let Some(run) = &args.rescore {
        let roles = Roles { target: RoleFlags::default(), ..(&args.measure).into() };
        let session = Session::resume(run, roles, &args.measure.spend.caps)?;
        return rescore::run(session, &args.inputs, job, terminal).await;
    }
    let session =
        Session::measuring(args.inputs.read().await?, args.measure, Job::Eval(job.clone()))?;
    carry_out(session, job, terminal).await
}

pub async fn carry_out(mut session: Session, job: EvalJob, terminal: &Terminal) -> Result<Exit> {
    session.save()?;
    let tasks = job.selection.tasks(&session.suite)?;
    let rollouts = tasks.len() as u64 * u64::from(job.repeats);
    let (name, each) = (session.skill.folder_name(), count(job.repeats, "repeat"));
    let work = format!(
        "Scoring {name} on {}, {each} each: {}.",
        count(tasks.len(), "task"),
        count(rollouts, "rollout")
    );
    let Some(Open { run, runner, .. }) = session.open(&tasks, &work, terminal).await? else {
        return Ok(Exit::Done);
    };
    let scoring = runner.evaluate(&session.skill, &tasks, job.repeats, session.suite.mixed_weight);
    let (evaluation, stop) = terminal.follow(&runner, rollouts, scoring).await;
    record_result(&run, &evaluation)?;
    let resume = Resume::new(run.path(), &session.plan, &session.access);
    let remedy = format!("to go on: {}", resume.with_more(rollouts));
    let missing = Some(evaluation.tally.missing).filter(|missing| *missing > 0 && stop.is_none());
    let is_broken =
        evaluation.tally.problem.as_ref().is_some_and(|it| terminal.is_scorers_fault(it));
    let exit = conclude(&run, &session, evaluation, stop, &job, &remedy, terminal)?;
    if let Some(missing) = missing {
        let has_room = runner.rollouts_left(&runner.spend()) >= missing as u64;
        let resume = match (is_broken, has_room) {
            (true, _) => resume.after_mending,
            (_, true) => resume.to_string(),
            (_, false) => resume.with_more(0),
        };
        let missing = count(missing, "rollout");
        terminal.note(&format!("To try the {missing} without a score again: {resume}"));
    }
    Ok(exit)
}

pub fn summary(run: &RunFolder, plan: &Plan, evaluation: Evaluation) -> Result<EvalSummary> {
    let (simulated, spend) = (plan.models.is_simulated(), run.journal().spend()?.into());
    Ok(EvalSummary { evaluation, simulated, spend, run: run.path().into() })
}

/// `remedy` is for a cap that was reached.
fn conclude(
    run: &RunFolder,
    session: &Session,
    evaluation: Evaluation,
    stop: Option<Stop>,
    job: &EvalJob,
    remedy: &str,
    terminal: &Terminal,
) -> Result<Exit> {
    let summary = summary(run, &session.plan, evaluation)?;
    terminal.result(&summary, &summary);
    let write = |path: &Path| junit::write(path, session.skill.folder_name(), &summary, run);
    job.junit.as_deref().map(write).transpose()?;
    let score = summary.evaluation.means.mixed;
    match stop {
        // With no score, a spent budget must not pass for a met minimum.
        Some(stop @ Stop::CapReached(_)) if score.is_some() || job.min_score.is_none() => {
            terminal.warn(&format!("{stop}; {remedy}"));
        }
        Some(stop) => return Err(stop.into()),
        None => {}
    }
    let Some(least) = job.min_score else { return Ok(Exit::Done) };
    let meets = |score: Option<f64>| score.is_some_and(|score| score >= least - 1e-9);
    if !meets(score) {
        terminal.note(&format!("The score is below the minimum of {least}."));
        return Ok(Exit::CheckFailed);
    }
    // The rollouts that are missing may be the very ones that were bad.
    let Evaluation { floor, tally, .. } = &summary.evaluation;
    if !meets(*floor) {
        return Err(Stop::Blocked(format!(
            "the minimum of {least} is not shown to be met: with {} missing, the score may be as low as {:.3}; mend the cause above",
            count(tally.missing, "rollout"),
            floor.unwrap_or_default()
        ))
        .into());
    }
    Ok(Exit::Done)
}
