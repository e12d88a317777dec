//! How often, and how soon, a call that failed is tried again.

use std::time::Duration;

/// Failures that make a call an error.
const MOST: u32 = 6;
/// The same under a rate limit, which often counts by the minute.
const MOST_UNDER_A_LIMIT: u32 = 14;
/// The same for failures that are paid for.
const MOST_PAID: u32 = 3;
/// With those that do not count, or tasks that are always refused would fill the queue.
const MOST_IN_ALL: u32 = 100;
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
        self.made < MOST
    }

    /// Whether it has been refused all along while other calls were answered.
    pub fn are_singled_out(&self) -> bool {
        self.made >= MOST_IN_ALL && self.failures < MOST
    }

    /// Notes that a try was paid for. False if no more should be.
    pub fn may_pay_again(&mut self) -> bool {
        self.paid += 1;
        self.paid < MOST_PAID
    }

    /// Notes a failed try. `None` if it was the last.
    pub fn next_pause(&mut self, retry_after: Option<Duration>, answered: u64) -> Option<Duration> {
        // A rate limit that lets other calls through is no failure of this one.
        let is_excused = retry_after.is_some() && answered > self.answered;
        let pause = doubled(self.made).min(LONGEST_PAUSE).max(retry_after.unwrap_or_default());
        self.made += 1;
        self.failures = if is_excused { 0 } else { self.failures + 1 };
        self.answered = answered;
        let most = if retry_after.is_some() { MOST_UNDER_A_LIMIT } else { MOST };
        (self.failures < most && self.made < MOST_IN_ALL).then_some(pause)
    }
}

/// The pause after this many earlier ones.
pub fn doubled(times: u32) -> Duration {
    FIRST_PAUSE * (1 << times.min(16))
}
