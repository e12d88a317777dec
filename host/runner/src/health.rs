//! What is known of a model's server, to tell a request that fails from a server that is down,
//! and a slow skill from a server that hung.

use std::sync::Mutex;

/// How many timeouts in a row are put down to the server, and asked again.
const MAX_EXCUSED_TIMEOUTS: f64 = 2.0;
/// One more timeout is excused for every so many answers. A skill that times out more often is
/// slow, and asking again would overstate its score.
const ANSWERS_PER_EXCUSED_TIMEOUT: f64 = 50.0;

/// The place of a call among all that were sent to the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallNumber(u64);

#[derive(Default)]
pub struct Health {
    record: Mutex<HealthState>,
    /// Held while the server is probed, so that one probe serves every call that waits for it.
    pub probing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct HealthState {
    last_sent: CallNumber,
    /// The latest to be sent of the calls that were answered.
    last_answered: CallNumber,
    answers: u64,
    excused_timeouts: f64,
    /// The calls up to this one went to a server that had stalled.
    stalled: CallNumber,
    /// Whether it has yet to answer a later one.
    is_stalled: bool,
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
        if record.is_stalled && call > record.stalled {
            (record.stalled, record.is_stalled) = (call, false);
        }
        record.answers += 1;
        record.excused_timeouts =
            (record.excused_timeouts - 1.0 / ANSWERS_PER_EXCUSED_TIMEOUT).max(0.0);
    }

    pub fn answers(&self) -> u64 {
        self.record.lock().unwrap().answers
    }

    pub fn has_answered_after(&self, call: CallNumber) -> bool {
        self.record.lock().unwrap().last_answered > call
    }

    /// Whether a call that timed out in silence should be asked again. A call that times out
    /// a second time shows that the skill is slow, so no more timeouts are excused.
    pub fn excuses(&self, call: CallNumber, was_excused: bool) -> bool {
        let mut record = self.record.lock().unwrap();
        if was_excused {
            record.excused_timeouts = MAX_EXCUSED_TIMEOUTS;
            return false;
        }
        if record.is_stalled || call <= record.stalled {
            return true;
        }
        if record.excused_timeouts + 1.0 > MAX_EXCUSED_TIMEOUTS {
            return false;
        }
        record.excused_timeouts += 1.0;
        if record.last_answered < call {
            (record.stalled, record.is_stalled) = (record.last_sent, true);
        }
        true
    }
}
