//! `train`: improves a skill by small edits.

mod settings;

use anyhow::Result;
use skillwhet_lib::Run;

use self::settings::{EditingFlags, GateFlags};
use crate::{
    exit::Exit,
    flags::{InputFlags, ModelFlags, SpendFlags},
    output::{Terminal, conclude},
};

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet train --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// Names the branch, `train/SKILL/TAG` [default: the time]
    #[arg(long)]
    tag: Option<String>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    spend: SpendFlags,
    #[command(flatten)]
    editing: EditingFlags,
    #[command(flatten)]
    gate: GateFlags,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let inputs = args.inputs.read().await?;
    let settings = settings::from_flags(args.editing, args.gate)?;
    let options = args.spend.apply(args.models.into())?;
    let run = Run::train(&terminal.host()?, inputs, options, settings, args.tag)?;
    conclude(run.carry_out().await?, terminal)
}
