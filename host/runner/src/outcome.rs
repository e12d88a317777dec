use serde::{Deserialize, Serialize};
use skillwhet_core::{Digest, Ending, Score, storage::StorageError};

/// What came of one rollout. An error or a missing score is never counted as a score of 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Scored(Scored),
    /// The target did not answer, even when asked again.
    Error(String),
    /// The target answered, and the scorer failed.
    Unscored(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// The rollout's key in the journal.
    pub rollout: Digest,
    pub ending: Ending,
    pub skill_loaded: Option<bool>,
    pub score: Score,
}

impl Outcome {
    pub fn scored(&self) -> Option<&Scored> {
        match self {
            Outcome::Scored(scored) => Some(scored),
            Outcome::Error(_) | Outcome::Unscored(_) => None,
        }
    }

    /// Why there is no score.
    pub fn problem(&self) -> Option<&str> {
        match self {
            Outcome::Scored(_) => None,
            Outcome::Error(problem) | Outcome::Unscored(problem) => Some(problem),
        }
    }
}

/// Why no more calls can be made. The rollouts that were not made stay pending.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the cap on {0} is reached")]
    CapReached(&'static str),
    /// A login, a quota, an outage or a broken scorer; the run can go on once it is mended.
    #[error("{0}")]
    Blocked(String),
    /// A setting that no call can succeed with.
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Storage(#[from] StorageError),
}

/// Counts rollouts by how they ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub scored: usize,
    pub missing: usize,
    /// Among the scored, at 0.
    pub timed_out: usize,
    /// Among the scored, at 0.
    pub cut_off: usize,
    /// Why the first missing score is missing.
    pub problem: Option<String>,
}

impl Tally {
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut tally = Self::default();
        for outcome in outcomes {
            if let Some(scored) = outcome.scored() {
                tally.scored += 1;
                tally.timed_out += usize::from(scored.ending == Ending::TimedOut);
                tally.cut_off += usize::from(scored.ending == Ending::CutOff);
            } else {
                tally.missing += 1;
                tally.problem = tally.problem.or_else(|| outcome.problem().map(String::from));
            }
        }
        tally
    }

    /// With more than a tenth missing, the rest give no verdict and no headline.
    pub fn is_enough(&self) -> bool {
        self.missing * 10 <= self.scored + self.missing
    }

    pub fn blocked(&self) -> Stop {
        let (missing, all) = (self.missing, self.scored + self.missing);
        let problem = self.problem.as_deref().unwrap_or_default();
        Stop::Blocked(format!("{missing} of {all} rollouts have no score: {problem}"))
    }
}
