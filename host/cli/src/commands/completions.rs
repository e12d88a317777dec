use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::{Cli, exit::Exit, output::Terminal};

#[derive(clap::Args)]
#[command(after_help = "To load it in bash: `source <(skillwhet completions bash)`")]
pub struct Args {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub async fn run(Args { shell }: Args, terminal: &Terminal) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "skillwhet", &mut script);
    let script = String::from_utf8(script)?;
    terminal.result(&json!({"shell": shell.to_string(), "script": script}), &script);
    Ok(Exit::Done)
}
