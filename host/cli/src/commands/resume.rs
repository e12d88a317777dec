use std::path::PathBuf;

use anyhow::Result;

use super::{ablate, compare, eval, train};
use crate::{
    exit::Exit,
    flags::{CapFlags, ModelFlags},
    output::Terminal,
    run::{Job, Session},
};

#[derive(clap::Args)]
#[command(after_help = "A cap or a model that you leave out stays as the run had it.")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    caps: CapFlags,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let session = Session::resume(&args.run, args.models.into(), &args.caps)?;
    match session.plan.job.clone() {
        Job::Train(job) => train::carry_out(session, job, terminal).await,
        Job::Compare(job) => compare::carry_out(session, job, terminal).await,
        Job::Ablate(job) => ablate::carry_out(session, job, terminal).await,
        Job::Eval(job) => eval::carry_out(session, job, terminal).await,
    }
}
