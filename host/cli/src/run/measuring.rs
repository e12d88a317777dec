//! Runs that measure a skill as it stands, and train nothing.

use anyhow::Result;

use super::{Job, Session};
use crate::flags::{Inputs, MeasureFlags};

impl Session {
    /// Its work is known beforehand, so it has no cap on calls unless the flags give one.
    pub fn measuring(inputs: Inputs, flags: MeasureFlags, job: Job) -> Result<Self> {
        Self::new(inputs, &(&flags).into(), flags.spend, job, u64::MAX)
    }
}
