//! What a run keeps: its journal and its checkpoints.

use std::fmt::Display;

use crate::{
    Digest, Rollout, Score, Skill, Split, Tree,
    edit::Edit,
    model::{Reply, Request, Role, Spend, Usage},
};

/// Reading or writing failed. The message names the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StorageError(pub String);

impl StorageError {
    pub fn damaged_journal(problem: impl Display) -> Self {
        Self(format!(
            "the run's journal is damaged ({problem}); restore the run folder or start a new run"
        ))
    }
}

pub type Result<T> = std::result::Result<T, StorageError>;

/// The skill, task and repeat that a rollout was made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub skill: Digest,
    pub split: Split,
    pub task: String,
    pub repeat: u32,
}

/// A call to the editor or the judge.
#[derive(Clone, Debug, PartialEq)]
pub struct Chat {
    pub role: Role,
    pub request: Request,
    pub reply: Reply,
}

/// One request to the editor in a stored run, for trying a plugin on what it proposed.
#[derive(Clone, Debug)]
pub struct StoredStep {
    /// Counts from 1.
    pub number: usize,
    /// The journal's trees for the draft without and with the step's edits.
    pub draft_before: Digest,
    pub draft_after: Digest,
    /// The task id, rollout key and score of each rollout that the editor was shown.
    pub shown: Vec<(String, Digest, Score)>,
    /// Every readable edit in the editor's reply, including those that were refused.
    pub edits: Vec<Edit>,
}

/// Every answered call and score of a run. Each write is whole or absent, and
/// outlives a kill once it has returned.
pub trait Journal: Send + Sync {
    fn rollout(&self, key: Digest) -> Result<Option<Rollout>>;
    fn record_rollout(&self, key: Digest, attempt: &Attempt, rollout: &Rollout) -> Result<()>;
    /// An upper bound on how many repeats of the skill's rollouts are recorded.
    fn repeats(&self, _skill: Digest) -> Result<u32> {
        Ok(u32::MAX)
    }

    fn chat(&self, key: Digest) -> Result<Option<Chat>>;
    fn record_chat(&self, key: Digest, chat: &Chat) -> Result<()>;

    /// Notes a call that was paid for, or may have been, and brought no result.
    fn record_loss(&self, role: Role, usage: Usage) -> Result<()>;

    /// The model name that the server first reported for `identity`. The first call records `name`.
    fn first_served(&self, identity: Digest, name: &str) -> Result<String>;

    /// `scorer` digests everything but the rollout that the score depends on.
    fn score(&self, rollout: Digest, scorer: Digest) -> Result<Option<Score>>;
    fn record_score(&self, rollout: Digest, scorer: Digest, score: &Score) -> Result<()>;

    /// Finds a tree by [`Tree::digest`].
    fn tree(&self, digest: Digest) -> Result<Option<Tree>>;
    fn record_tree(&self, tree: &Tree) -> Result<()>;

    /// A version of `seed` whose files were recorded as `tree`.
    fn skill(&self, seed: &Skill, tree: Digest) -> Result<Skill> {
        let missing = || StorageError::damaged_journal(format!("skill {tree:.12} is missing"));
        Skill::new(seed.folder_name(), self.tree(tree)?.ok_or_else(missing)?)
            .map_err(StorageError::damaged_journal)
    }

    /// The sum of every recorded rollout, chat and loss.
    fn spend(&self) -> Result<Spend>;
}

/// What a run has decided, in order. Each kind of run has its own type `D`: training records its
/// rounds, and the others their result. Writes are as durable as the [`Journal`]'s.
pub trait DecisionLog<D>: Send + Sync {
    fn decisions(&self) -> Result<Decisions<'_, D>>;
    fn record_decision(&self, decision: &D) -> Result<()>;
}

/// Each decision is decoded only when it is reached, so a long run's need not all fit in memory.
pub type Decisions<'a, D> = Box<dyn DoubleEndedIterator<Item = serde_json::Result<D>> + 'a>;

/// A run's history in version control. Commits are named by their ids in hex.
pub trait Checkpoints: Send + Sync {
    /// Commits `skill` on no branch, and keeps the commit from being
    /// collected. With no parent this is the run's starting point.
    fn commit(&self, skill: &Skill, parent: Option<&str>, message: &str) -> Result<String>;

    fn has(&self, commit: &str) -> Result<bool>;

    /// Points the run's branch and its `best` tag at a commit. Doing so twice changes nothing.
    fn advance(&self, commit: &str) -> Result<()>;
}
