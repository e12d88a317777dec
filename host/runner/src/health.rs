//! What is known of a model's server, to tell a request that fails from a server that is down,
//! and a slow skill from a server that hung.

use std::sync::Mutex;

/// For how many answers a skill counts as slow, once a call has timed out twice.
const SLOW_FOR: u64 = 200;

/// The place of a call among all that were sent to the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallNumber(u64);

#[derive(Default)]
pub struct Health {
    record: Mutex<HealthState>,
    /// Held while the server is probed, so that one probe serves every call that waits for it.
    pub probing: tokio::sync::Mutex<()>,
    /// Held while a call that timed out is asked again, since the result decides for the others.
    pub asking_again: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct HealthState {
    last_sent: CallNumber,
    /// The latest to be sent of the calls that were answered.
    last_answered: CallNumber,
    answers: u64,
    /// Until `answers` reaches this, a timeout is the skill's own.
    slow_until: u64,
}

impl Health {
    pub fn send(&self) -> CallNumber {
        let mut record = self.record.lock().unwrap();
        record.last_sent.0 += 1;
        record.last_sent
    }

    pub fn last_sent(&self) -> CallNumber {
        self.record.lock().unwrap().last_sent
    }

    pub fn answer(&self, call: CallNumber) {
        let mut record = self.record.lock().unwrap();
        record.last_answered = record.last_answered.max(call);
        record.answers += 1;
    }

    pub fn answers(&self) -> u64 {
        self.record.lock().unwrap().answers
    }

    pub fn has_answered_after(&self, call: CallNumber) -> bool {
        self.record.lock().unwrap().last_answered > call
    }

    /// Whether timeouts have been shown to be the skill's, so that asking again would flatter it.
    pub fn is_slow(&self) -> bool {
        let record = self.record.lock().unwrap();
        record.answers < record.slow_until
    }

    pub fn mark_slow(&self) {
        let mut record = self.record.lock().unwrap();
        record.slow_until = record.answers + SLOW_FOR;
    }
}
