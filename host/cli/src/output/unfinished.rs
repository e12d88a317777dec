//! A comparison or an ablation that a cap ended before it had a result.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use skillwhet_core::storage::Journal;
use skillwhet_runner::Stop;
use skillwhet_store::RunFolder;

use super::{Resume, Spent};
use crate::run::Plan;

#[derive(Serialize)]
pub struct Unfinished {
    /// Always `null`, for a script that looks here.
    verdict: (),
    stopped: String,
    spend: Spent,
    run: PathBuf,
    #[serde(skip)]
    resume: Resume,
}

impl Unfinished {
    pub fn new(stop: &Stop, run: &RunFolder, plan: &Plan) -> Result<Self> {
        Ok(Self {
            verdict: (),
            stopped: stop.to_string(),
            spend: run.journal().spend()?.into(),
            run: run.path().into(),
            resume: Resume::of(run, plan)?,
        })
    }
}

impl fmt::Display for Unfinished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "There is no verdict: {}, with rollouts still to run.", self.stopped)?;
        writeln!(f, "Spent: {}.", self.spend.spend)?;
        writeln!(f, "Nothing is lost. To go on: {}", self.resume.with_more(0))
    }
}
