//! Noticing a scorer that fails by itself. `resume` cannot mend that, since a run keeps its suite.

use std::sync::Arc;

use async_trait::async_trait;
use skillwhet_core::{
    Digest, Rollout, Score, Task,
    plugin::{PluginFault, Scorer, ScorerGrants},
};
use skillwhet_sandbox::Scorers;

use crate::{Host, RunEvent};

pub struct Watched(pub Scorers, pub Host);

#[async_trait]
impl Scorer for Watched {
    fn identity(&self, task: &Task) -> Digest {
        self.0.identity(task)
    }

    async fn score(
        &self,
        task: &Arc<Task>,
        rollout: &Arc<Rollout>,
        grants: Arc<dyn ScorerGrants>,
    ) -> Result<Score, PluginFault> {
        self.0.score(task, rollout, grants).await.inspect_err(|fault| {
            // A judge or a command may do better on another day.
            if self.0.capabilities(task).is_empty() {
                self.1.emit(RunEvent::ScorerFailed(fault));
            }
        })
    }
}
