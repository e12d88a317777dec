//! What a run keeps: its journal and its checkpoints.

use crate::{
    Digest, Rollout, Score, Skill, Split, Tree,
    model::{Reply, Request, Role, Spend, Usage},
};

/// Reading or writing failed. The message names the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StorageError(pub String);

pub type Result<T> = std::result::Result<T, StorageError>;

/// Which attempt a rollout was.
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

/// Every answered call, score and decision of a run. Each write is whole or absent, and
/// outlives a kill once it has returned.
pub trait Journal: Send + Sync {
    fn rollout(&self, key: Digest) -> Result<Option<Rollout>>;
    fn record_rollout(&self, key: Digest, attempt: &Attempt, rollout: &Rollout) -> Result<()>;
    /// No rollout of the skill is of this repeat, or of a later one.
    fn repeats(&self, _skill: Digest) -> Result<u32> {
        Ok(u32::MAX)
    }

    fn chat(&self, key: Digest) -> Result<Option<Chat>>;
    fn record_chat(&self, key: Digest, chat: &Chat) -> Result<()>;

    /// Notes a call that was paid for, or may have been, and brought no result.
    fn record_loss(&self, role: Role, usage: Usage) -> Result<()>;

    /// The name that first answered for a model's identity, which is `name` if none has yet.
    fn first_served(&self, identity: Digest, name: &str) -> Result<String>;

    /// `scorer` digests everything but the rollout that the score depends on.
    fn score(&self, rollout: Digest, scorer: Digest) -> Result<Option<Score>>;
    fn record_score(&self, rollout: Digest, scorer: Digest, score: &Score) -> Result<()>;

    /// Finds a tree by [`Tree::digest`].
    fn tree(&self, digest: Digest) -> Result<Option<Tree>>;
    fn record_tree(&self, tree: &Tree) -> Result<()>;

    /// The JSON documents given to `record_decision`, in order.
    fn decisions(&self) -> Result<Vec<String>>;
    fn record_decision(&self, json: &str) -> Result<()>;

    /// The sum of every recorded rollout, chat and loss.
    fn spend(&self) -> Result<Spend>;
}

/// A run's history in version control. Commits are named by their ids in hex.
pub trait Checkpoints: Send + Sync {
    /// Commits `skill` on no branch, and keeps the commit from being
    /// collected. With no parent this is the run's starting point.
    fn commit(&self, skill: &Skill, parent: Option<&str>, message: &str) -> Result<String>;

    fn has(&self, commit: &str) -> Result<bool>;

    /// Points the run's branch and its `best` tag at a commit. Doing so twice changes nothing.
    fn advance(&self, commit: &str) -> Result<()>;
}
