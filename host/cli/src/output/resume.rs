//! The command that takes a run on.

use std::{fmt, path::Path};

use anyhow::Result;
use skillwhet_core::model::Role;
use skillwhet_runner::Caps;
use skillwhet_store::RunFolder;

use super::shell_word;
use crate::run::{Access, Job, Plan};

pub struct Resume {
    command: String,
    caps: Caps,
    /// What to do instead, if a scorer of the suite is at fault.
    pub after_mending: String,
}

impl Resume {
    /// It asks again for what is never stored, since that may be a key.
    pub fn new(run: &Path, plan: &Plan, access: &Access) -> Self {
        let mut command = format!("skillwhet resume {}", shell_word(run));
        command.extend(access.grants.unstored().map(|name| format!(" --env {name}=<its value>")));
        for role in Role::ALL {
            let endpoint = access.endpoints.get(role);
            if endpoint.pinned && endpoint.url != endpoint.shown_url() {
                command += &format!(" --{role}-url <its URL>");
            }
        }
        let after_mending = match plan.job {
            Job::Eval(_) => {
                format!("mend the suite, then: skillwhet eval --rescore {}", shell_word(run))
            }
            _ => "mend the suite, and start a new run; this one keeps the suite that it began with"
                .into(),
        };
        Self { command, caps: plan.caps, after_mending }
    }

    pub fn of(run: &RunFolder, plan: &Plan) -> Result<Self> {
        Ok(Self::new(run.path(), plan, &Access::remembered(plan, &run.seed()?)))
    }

    /// With twice each of the run's caps, and at least `least_calls`.
    pub fn with_more(&self, least_calls: u64) -> String {
        let Caps { calls, cost, time } = self.caps;
        let words = [
            Some(self.command.clone()),
            (calls < u64::MAX)
                .then(|| format!("--max-calls {}", calls.saturating_mul(2).max(least_calls))),
            cost.map(|cost| format!("--max-cost {}", 2.0 * cost)),
            time.map(|time| format!("--max-time {}", time.as_secs().saturating_mul(2).max(1))),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    }
}

impl fmt::Display for Resume {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.command)
    }
}
