//! `ablate`: what each part of a skill is worth, and a shorter skill if asked.

use anyhow::{Result, ensure};
use clap::value_parser;
use serde::{Deserialize, Serialize};
use skillwhet_core::{Metric, Split, model::Spend, text::count};
use skillwhet_runner::{Stop, units};
use skillwhet_train::{
    Scale,
    analysis::{Ablator, CutCriteria, Granularity, default_risk},
};

use super::eval::Selection;
use crate::{
    exit::Exit,
    flags::{self, InputFlags, MeasureFlags},
    output::{Terminal, ablation::AblationSummary, unfinished::Unfinished},
    run::{Job, Open, Session, record_result},
};

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet ablate --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// What to take out: `line` or `section`
    #[arg(long, value_name = "PART", value_parser = grain, default_value = "line")]
    by: Granularity,
    /// How many sets of five rollouts to make of each task; more narrow the intervals
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=100))]
    passes: u32,
    /// The score to measure: `hard`, `soft` or `mixed`
    #[arg(long, value_parser = flags::metric, default_value = "mixed")]
    metric: Metric,
    /// Then try the skill without its idle parts on every task; `export` writes it
    #[arg(long)]
    shorten: bool,
    /// With --shorten: the loss that the shorter skill must be shown to stay under
    #[arg(long, value_name = "X", value_parser = flags::share, default_value_t = 0.05)]
    margin: f64,
    /// With --shorten: the chance of passing a shorter skill that loses more than the margin
    #[arg(long, value_name = "X", value_parser = flags::risk, default_value_t = default_risk())]
    risk: f64,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: MeasureFlags,
}

fn grain(text: &str) -> Result<Granularity, &'static str> {
    serde_json::from_value(text.to_lowercase().trim_end_matches('s').into())
        .map_err(|_| "write line or section")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AblateJob {
    by: Granularity,
    selection: Selection,
    passes: u32,
    metric: Metric,
    /// The margin, if a shorter skill is wanted.
    pub shorten: Option<f64>,
    #[serde(default = "default_risk")]
    risk: f64,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let Args { by, selection, passes, metric, risk, .. } = args;
    let job = AblateJob {
        by,
        selection,
        passes,
        metric,
        risk,
        shorten: args.shorten.then_some(args.margin),
    };
    let session =
        Session::measuring(args.inputs.read().await?, args.measure, Job::Ablate(job.clone()))?;
    carry_out(session, job, terminal).await
}

pub async fn carry_out(mut session: Session, job: AblateJob, terminal: &Terminal) -> Result<Exit> {
    session.save()?;
    let parts = job.by.parts(&session.skill);
    ensure!(
        !parts.is_empty(),
        "the skill has no text outside its frontmatter and protected blocks to take out"
    );
    let tasks = job.selection.tasks(&session.suite)?;
    let passes = job.passes as usize;
    let bar = job.shorten.map(|margin| CutCriteria { margin, risk: job.risk, passes });
    let needed = bar.map_or(0, CutCriteria::fewest_tasks);
    ensure!(
        units(&tasks).len() >= needed,
        "--shorten needs at least {needed} tasks for its verdict; add some, raise --risk, or drop --shorten"
    );
    // Val has no say in a cut, so that it can show what the other tasks do not.
    let mut measured = tasks.clone();
    if bar.is_some() && tasks.iter().any(|task| task.split != Split::Val) {
        measured.retain(|task| task.split != Split::Val);
    }

    let to_measure = units(&measured).len() * passes * Ablator::VARIANTS;
    let to_prove = bar.map_or(0, |bar| bar.rollouts(tasks.len()));
    let (cap, least) = (session.plan.caps.calls, to_prove + to_measure.min(4 * Ablator::VARIANTS));
    ensure!(
        cap >= least as u64,
        "{} cannot measure anything; pass --max-calls {least} or more",
        count(cap, "call")
    );
    if cap < (to_measure + to_prove) as u64 {
        terminal.warn("--max-calls leaves some tasks out, which widens the intervals");
    }
    let work = format!(
        "Ablating {} of {} on {}: {} {}.",
        count(parts.len(), "part"),
        session.skill.folder_name(),
        count(tasks.len(), "task"),
        if bar.is_some() { "about" } else { "at most" },
        count(to_measure + to_prove, "rollout")
    );
    let Some(Open { run, runner, .. }) = session.open(&tasks, &work, terminal).await? else {
        return Ok(Exit::Done);
    };
    let scale = Scale { metric: job.metric, mixed_weight: session.suite.mixed_weight };
    let ablator = Ablator { runner: &runner, skill: &session.skill, scale, passes };
    let ablate = async {
        // Counted from nothing spent, so that a resumed run makes the same plan.
        let allowed = runner.rollouts_left(&Spend::default()).min(u32::MAX.into()) as usize;
        let mut ablation =
            ablator.measure(parts, &measured, allowed.saturating_sub(to_prove)).await?;
        if let Some(bar) = bar {
            ablation.shorter = ablator.shorten(&ablation.parts, &tasks, bar).await?;
        }
        Ok::<_, Stop>(ablation)
    };
    let ablation = terminal.follow(&runner, (to_measure + to_prove) as u64, ablate).await;
    if let Err(stop @ Stop::CapReached(_)) = &ablation {
        let summary = Unfinished::new(stop, &run, &session.plan)?;
        terminal.result(&summary, &summary);
        return Ok(Exit::Done);
    }
    let ablation = ablation?;
    record_result(&run, &ablation)?;
    let summary = AblationSummary::new(&run, &session.plan, &job, ablation)?;
    terminal.result(&summary, &summary);
    Ok(Exit::Done)
}
