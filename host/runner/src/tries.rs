//! How often, and how soon, a call that failed is tried again.

use std::time::Duration;

/// A call is an error after this many failed tries in a row.
const MAX_FAILURES: u32 = 6;
/// More are allowed under a rate limit, which often lasts a minute.
const MAX_RATE_LIMITED_FAILURES: u32 = 14;
/// Fewer are allowed if the failed tries cost money.
const MAX_PAID_FAILURES: u32 = 3;
/// This limit also counts excused tries, or calls that are always refused would fill the queue.
const MAX_TRIES: u32 = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Tries {
    made: u32,
    failures: u32,
    paid: u32,
    /// How many calls the server had answered at the last try.
    answered: u64,
}

impl Tries {
    pub fn are_few(&self) -> bool {
        self.made < MAX_FAILURES
    }

    /// Whether it has been refused all along while other calls were answered.
    pub fn are_singled_out(&self) -> bool {
        self.made >= MAX_TRIES && self.failures < MAX_FAILURES
    }

    /// Notes that a try was paid for. False if no more should be.
    pub fn may_pay_again(&mut self) -> bool {
        self.paid += 1;
        self.paid < MAX_PAID_FAILURES
    }

    /// Notes a failed try. `None` if it was the last.
    pub fn next_pause(&mut self, retry_after: Option<Duration>, answered: u64) -> Option<Duration> {
        // A rate limit that lets other calls through is no failure of this one.
        let is_excused = retry_after.is_some() && answered > self.answered;
        let pause = backoff(self.made).min(LONGEST_PAUSE).max(retry_after.unwrap_or_default());
        self.made += 1;
        self.failures = if is_excused { 0 } else { self.failures + 1 };
        self.answered = answered;
        let most = if retry_after.is_some() { MAX_RATE_LIMITED_FAILURES } else { MAX_FAILURES };
        (self.failures < most && self.made < MAX_TRIES).then_some(pause)
    }
}

/// The pause after this many earlier ones.
pub fn backoff(times: u32) -> Duration {
    FIRST_PAUSE * (1 << times.min(16))
}
