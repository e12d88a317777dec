//! What is known of a model's server, to tell a request that fails from a server that is down,
//! and a slow skill from a server that hung.

use std::sync::Mutex;

/// How many timeouts in a row are put down to the server, and asked again.
const MOST_DOUBTS: f64 = 2.0;
/// How many answers earn one more. A skill that times out more often than this is slow, and
/// asking again would flatter it.
const ANSWERS_FOR_A_DOUBT: f64 = 50.0;

/// The place of a call among all that were sent to the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sent(u64);

#[derive(Default)]
pub struct Health {
    record: Mutex<Record>,
    /// Held while the server is probed, so that one probe serves every call that waits for it.
    pub probing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Record {
    last_sent: Sent,
    /// The latest to be sent of the calls that were answered.
    last_answered: Sent,
    answers: u64,
    doubts_used: f64,
    /// The calls up to this one went to a server that had stalled.
    stalled: Sent,
    /// Whether it has yet to answer a later one.
    is_stalled: bool,
}

impl Health {
    pub fn send(&self) -> Sent {
        let mut record = self.record.lock().unwrap();
        record.last_sent.0 += 1;
        record.last_sent
    }

    pub fn last_sent(&self) -> Sent {
        self.record.lock().unwrap().last_sent
    }

    pub fn answer(&self, call: Sent) {
        let mut record = self.record.lock().unwrap();
        record.last_answered = record.last_answered.max(call);
        if record.is_stalled && call > record.stalled {
            (record.stalled, record.is_stalled) = (call, false);
        }
        record.answers += 1;
        record.doubts_used = (record.doubts_used - 1.0 / ANSWERS_FOR_A_DOUBT).max(0.0);
    }

    pub fn answers(&self) -> u64 {
        self.record.lock().unwrap().answers
    }

    pub fn has_answered_after(&self, call: Sent) -> bool {
        self.record.lock().unwrap().last_answered > call
    }

    /// Whether a call that timed out in silence should be asked again. One that already was
    /// shows that timeouts are the skill's own.
    pub fn excuses(&self, call: Sent, was_excused: bool) -> bool {
        let mut record = self.record.lock().unwrap();
        if was_excused {
            record.doubts_used = MOST_DOUBTS;
            return false;
        }
        if record.is_stalled || call <= record.stalled {
            return true;
        }
        if record.doubts_used + 1.0 > MOST_DOUBTS {
            return false;
        }
        record.doubts_used += 1.0;
        if record.last_answered < call {
            (record.stalled, record.is_stalled) = (record.last_sent, true);
        }
        true
    }
}
