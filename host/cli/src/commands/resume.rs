use std::path::PathBuf;

use anyhow::Result;
use skillwhet_lib::Run;

use crate::{
    exit::Exit,
    flags::{CapFlags, ModelFlags},
    output::{Terminal, conclude},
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
    let run = Run::resume(&terminal.host()?, &args.run, args.caps.apply(args.models.into())?)?;
    conclude(run.carry_out().await?, terminal)
}
