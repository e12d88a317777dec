use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use jiff::{fmt::strtime::BrokenDownTime, tz::Offset};
use serde::{Deserialize, Serialize};
use skillwhet_core::{Digest, Suite};
use skillwhet_runner::Caps;
use skillwhet_sandbox::Clock;
use skillwhet_store::RunFolder;

use super::Cast;
use crate::{
    commands::{AblateJob, CompareJob, EvalJob, TrainJob},
    flags::{CapFlags, MAX_JOBS},
};

/// A run's settings, as `run.json` stores them. They hold no key, endpoint or grant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The time that the run began, and a random part that nobody else can guess.
    pub id: String,
    /// The user's, when the run began. Without one, it is UTC.
    pub time_zone: Option<String>,
    pub skill_path: PathBuf,
    pub suite_path: PathBuf,
    /// Where the rivals and the other side of a comparison lie, with any evals of their own.
    #[serde(default)]
    pub other_skills: Vec<PathBuf>,
    /// Of the files that the suite was read from.
    pub suite: Digest,
    pub models: Cast,
    pub seed: u64,
    pub caps: Caps,
    pub jobs: usize,
    pub timeout: Duration,
    pub job: Job,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Job {
    Train(TrainJob),
    Eval(EvalJob),
    Compare(CompareJob),
    Ablate(AblateJob),
}

impl Plan {
    /// How the id starts, in UTC.
    pub const TIME_FORMAT: &str = "%Y%m%d-%H%M%S";

    /// Plugins see the time at which the run began, so that all of its answers are graded alike.
    pub fn clock(&self) -> Result<Clock> {
        let now = BrokenDownTime::parse_prefix(Self::TIME_FORMAT, &self.id)
            .and_then(|(time, _)| Offset::UTC.to_timestamp(time.to_datetime()?))
            .and_then(|began| began.try_into())
            .context("the `id` in run.json does not start with a time; restore the file")?;
        Ok(Clock { now, zone: self.time_zone.clone().unwrap_or("UTC".into()) })
    }

    /// The start of the id, which names the run's folder and its branch by default.
    pub fn name(&self) -> String {
        self.id.chars().take("20270102-150405-abcd".len()).collect()
    }

    pub fn set_caps(&mut self, flags: &CapFlags) {
        self.caps.calls = flags.max_calls.unwrap_or(self.caps.calls);
        self.caps.cost = flags.max_cost.or(self.caps.cost);
        self.caps.time = flags.max_time.or(self.caps.time);
        self.jobs = flags.jobs.map_or(self.jobs.clamp(1, MAX_JOBS.into()), usize::from);
        self.timeout = flags.timeout.unwrap_or(self.timeout);
    }

    /// The run's own copy of its suite, split as the run split it.
    pub fn read_suite(&self, run: &RunFolder) -> Result<Suite> {
        let folder = run.suite_folder();
        let suite = skillwhet_suites::read_stored(&folder)?;
        ensure!(
            suite.source.digest() == self.suite,
            "{}: this copy of the suite has changed since the run began; restore it, or start a new run",
            folder.display()
        );
        Ok(self.job.split(suite))
    }
}

impl Job {
    pub fn split(&self, suite: Suite) -> Suite {
        let holds_out = match self {
            Job::Train(job) => !job.settings.draft_only,
            Job::Ablate(job) => job.shorten.is_some(),
            Job::Eval(_) | Job::Compare(_) => false,
        };
        if holds_out { skillwhet_suites::split_for_training(suite) } else { suite }
    }
}
