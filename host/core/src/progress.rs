//! What a call has shown of itself so far. It outlives a call that fails or is ended.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::model::Usage;

#[derive(Default)]
pub struct Progress {
    /// How long the call may take.
    pub timeout: Duration,
    signs: Mutex<Signs>,
}

#[derive(Clone, Default)]
pub struct Signs {
    /// What the call has used. It is charged if the call brings no result.
    pub usage: Usage,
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
        Self { timeout, signs: Mutex::default() }
    }

    pub fn signs(&self) -> MutexGuard<'_, Signs> {
        self.signs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Cuts a time limit into short sleeps. A process that is suspended oversleeps only one of them,
/// so that the time for which it could not run is not held against the work that it waits for.
pub fn ticks(limit: Duration) -> impl Iterator<Item = Duration> {
    let count = (limit.as_millis() / 20).clamp(2, 50) as u32;
    std::iter::repeat_n(limit / count, count as usize)
}
