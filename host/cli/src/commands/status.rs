use std::{fmt::Display, path::PathBuf, time::Duration};

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use skillwhet_core::storage::Journal;
use skillwhet_store::RunFolder;

use super::eval;
use crate::{
    exit::Exit,
    output::{
        Spent, Terminal, ablation::AblationSummary, comparison::CompareSummary,
        training::TrainingSummary,
    },
    run::{Job, Plan, last_result},
};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Follow the run until it stops
    #[arg(long)]
    watch: bool,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let run = RunFolder::open(&args.run)?;
    let mut shown = None;
    while args.watch && run.is_held() {
        let spend = run.journal().spend()?;
        if shown.replace(spend) != Some(spend) {
            terminal.note(&format!("so far: {spend}"));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    let plan: Plan = run.settings()?;
    match &plan.job {
        Job::Train(job) => {
            let summary = TrainingSummary::read(&run, &plan, job, run.is_held())?;
            terminal.result(&summary, summary.with_table());
        }
        Job::Eval(_) => show(&run, "eval", terminal, |result| eval::summary(&run, &plan, result))?,
        Job::Compare(job) => {
            show(&run, "run", terminal, |result| CompareSummary::new(&run, &plan, job, result))?
        }
        Job::Ablate(job) => {
            show(&run, "run", terminal, |result| AblationSummary::new(&run, &plan, job, result))?
        }
    }
    Ok(Exit::Done)
}

/// Shows the result of a run that has just one, or says that it has none yet.
fn show<R: Serialize + DeserializeOwned, S: Serialize + Display>(
    run: &RunFolder,
    noun: &str,
    terminal: &Terminal,
    summary: impl Fn(R) -> Result<S>,
) -> Result<()> {
    match last_result(run)?.map(summary).transpose()? {
        Some(summary) => terminal.result(&summary, &summary),
        None => {
            let (state, spend) =
                (if run.is_held() { "running" } else { "stopped" }, run.journal().spend()?);
            let document = json!({"run": run.path(), "state": state, "spend": Spent::from(spend)});
            terminal.result(
                &document,
                format!("The {noun} is {state}, with no result yet.\nSpent: {spend}."),
            );
        }
    }
    Ok(())
}
