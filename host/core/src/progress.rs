//! What is known of a call while it runs. The runner can still read it if the call fails or times out.

use std::{
    pin::pin,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::timeout;

use crate::model::Usage;

#[derive(Default)]
pub struct Progress {
    /// How long the call may take.
    pub timeout: Duration,
    state: Mutex<ProgressState>,
}

#[derive(Clone, Default)]
pub struct ProgressState {
    /// What the call has used. It is charged if the call brings no result.
    pub usage: Usage,
    /// Whether the server had begun a successful reply, which it bills even if that breaks off.
    pub was_served: bool,
    /// The model that answered, as the server or the agent names it.
    pub model: Option<String>,
    /// How often the model has been heard from. A call that is still heard from as its deadline
    /// nears is slow, where a silent one may have a dead server.
    pub steps: u64,
    /// Whether the agent is waiting for a tool of its own, and so not for its server.
    pub runs_tool: bool,
}

impl Progress {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, ProgressState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `None` if the work is not done in time. The time is slept in short parts, and a process that is
/// suspended oversleeps only one of them, so that a suspend is not held against the work.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, parts) = (pin!(work), (limit.as_millis() / 20).clamp(2, 50) as u32);
    for _ in 0..parts {
        if let Ok(done) = timeout(limit / parts, &mut work).await {
            return Some(done);
        }
    }
    None
}
