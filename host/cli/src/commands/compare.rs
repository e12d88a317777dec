//! `compare`: two skills on the same tasks and seeds, and a verdict.

use anyhow::Result;
use skillwhet_core::Metric;
use skillwhet_lib::{Run, plan::CompareWork};
use skillwhet_train::analysis::default_risk;

use crate::{
    exit::Exit,
    flags::{self, InputFlags, MeasureFlags, SelectionFlags},
    output::{Terminal, conclude},
};

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet compare --against <OTHER> --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// The other skill: a path, a git revision of this one, the run folder of an eval, or `none`
    #[arg(long, value_name = "OTHER")]
    against: String,
    /// How many times to roll out each task on each side
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = flags::repeats())]
    repeats: u32,
    /// The score to compare: `hard`, `soft` or `mixed`
    #[arg(long, value_parser = flags::metric, default_value = "mixed")]
    metric: Metric,
    /// The chance of calling one of two equal skills better or worse
    #[arg(long, value_name = "X", value_parser = flags::risk, default_value_t = default_risk())]
    risk: f64,
    /// Exit with 1 not only on `worse`, but also if the score on these tasks fell or one of them broke
    #[arg(long)]
    fail_on_regression: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    measure: MeasureFlags,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let Args { against, repeats, metric, risk, fail_on_regression, .. } = args;
    let selection = args.selection.into();
    let work = CompareWork {
        against,
        selection,
        repeats,
        metric,
        risk,
        fail_on_regression,
        ..CompareWork::default()
    };
    let run =
        Run::compare(&terminal.host()?, args.inputs.read().await?, args.measure.options()?, work)?;
    conclude(run.carry_out().await?, terminal)
}
