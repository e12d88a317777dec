//! `ablate`: what each part of a skill is worth, and a shorter skill if asked.

use anyhow::Result;
use clap::value_parser;
use skillwhet_core::Metric;
use skillwhet_lib::{Run, plan::AblateWork};
use skillwhet_train::analysis::{Granularity, default_risk};

use crate::{
    exit::Exit,
    flags::{self, InputFlags, MeasureFlags, SelectionFlags},
    output::{Terminal, conclude},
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
    selection: SelectionFlags,
    #[command(flatten)]
    measure: MeasureFlags,
}

fn grain(text: &str) -> Result<Granularity, &'static str> {
    serde_json::from_value(text.to_lowercase().trim_end_matches('s').into())
        .map_err(|_| "write line or section")
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let Args { by, passes, metric, risk, .. } = args;
    let (selection, shorten) = (args.selection.into(), args.shorten.then_some(args.margin));
    let work = AblateWork { by, selection, passes, metric, risk, shorten };
    let run =
        Run::ablate(&terminal.host()?, args.inputs.read().await?, args.measure.options()?, work)?;
    conclude(run.carry_out().await?, terminal)
}
