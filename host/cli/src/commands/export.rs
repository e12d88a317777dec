use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use skillwhet_lib::{Exported, StoredRun, Version};

use crate::{exit::Exit, output::Terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Where to write: a .md path gets SKILL.md alone, and a folder the whole package
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Write the latest draft instead, which is not proven
    #[arg(long)]
    draft: bool,
    /// Write over files that were changed outside the run
    #[arg(long)]
    force: bool,
}

pub fn run(Args { run, out, draft, force }: Args, terminal: &Terminal) -> Result<Exit> {
    let wanted = if draft { Version::Draft } else { Version::Best };
    let Exported { version, differences } = StoredRun::open(run)?.export(wanted, &out, force)?;
    for difference in &differences {
        terminal.warn(&format!("this is not the whole package that was scored: {difference}"));
    }
    let what = match version {
        Version::Seed => "the seed skill, since the run has nothing better,",
        Version::Best => "the best proven skill",
        Version::Draft => "the unproven draft",
    };
    let proven = version == Version::Best && differences.is_empty();
    let document = json!({"out": out, "proven": proven, "changed": version != Version::Seed});
    terminal.result(&document, format!("Wrote {what} to {}", out.display()));
    Ok(Exit::Done)
}
