//! Letting scorers tell an agent's work from the files that it started with.

use std::sync::Arc;

use async_trait::async_trait;
use skillwhet_core::{
    Digest, Rollout, Score, Task,
    plugin::{Grants, PluginFault, Scorer},
};

/// The modes that compare the workspace with the task's files.
const COMPARING: [&str; 2] = ["files", "judge"];

/// Adds the starting workspace to the files of such a task. Only the scorer sees the addition,
/// so a command does not have the starter files laid over the agent's work.
pub struct WithStarter<S>(pub S);

#[async_trait]
impl<S: Scorer> Scorer for WithStarter<S> {
    fn identity(&self, task: &Task) -> Digest {
        self.0.identity(task)
    }

    async fn score(
        &self,
        task: &Arc<Task>,
        rollout: &Arc<Rollout>,
        grants: Arc<dyn Grants>,
    ) -> Result<Score, PluginFault> {
        if !task.scoring.modes().iter().any(|mode| COMPARING.contains(mode)) {
            return self.0.score(task, rollout, grants).await;
        }
        let scorer_files = task.workspace.with(&task.scorer_files);
        self.0.score(&Arc::new(Task { scorer_files, ..Task::clone(task) }), rollout, grants).await
    }
}
