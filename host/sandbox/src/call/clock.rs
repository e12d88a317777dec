//! Clocks that stand still, so that a plugin gives one answer however often it is asked.

use std::time::{Duration, SystemTime};

use wasmtime_wasi::{HostMonotonicClock, HostWallClock};

/// The time that every call sees.
#[derive(Clone, Debug)]
pub struct Clock {
    pub now: SystemTime,
    /// The value of `TZ`: a zone's name, or a POSIX rule.
    pub zone: String,
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: SystemTime::now(), zone: "UTC".into() }
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        self.now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl HostMonotonicClock for Clock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
