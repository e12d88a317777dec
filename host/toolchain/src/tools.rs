use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use skillwhet_core::text::clip;
use tokio::process::Command;

/// What a build needs from the user's side.
#[derive(Clone)]
pub struct Tools {
    /// The user's own cache folder.
    pub cache: Option<PathBuf>,
    /// Is told of slow steps as they begin, and of a compiler's warnings.
    pub notify: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Tools {
    /// Runs a tool for its stdout. `install` completes "install it with".
    pub async fn run(&self, command: &mut Command, install: &str) -> Result<String> {
        let program = Path::new(command.as_std().get_program()).file_name().unwrap_or_default();
        let program = program.display().to_string();
        // Several tools are written in Rust, and their own backtrace would bury the author's error.
        command.env("RUST_BACKTRACE", "0").stdin(Stdio::null()).kill_on_drop(true);
        let output = match command.output().await {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("`{program}` is not on PATH; install it with {install}")
            }
            output => output.with_context(|| format!("`{program}` cannot be run"))?,
        };
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        let said = |text: &str| clip(text.trim(), 16 << 10).into_owned();
        let reason = if stderr.trim().is_empty() { &stdout } else { &stderr };
        ensure!(output.status.success(), "`{program}` failed:\n{}", said(reason));
        if !stderr.trim().is_empty() {
            (self.notify)(&said(&stderr));
        }
        Ok(stdout.into())
    }
}
