//! Limits the calls in flight. When the server refuses calls, fewer are sent at once, and the limit
//! rises again as calls succeed. Each rise takes half as many answers as the one before.

use std::{sync::Mutex, time::Duration};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

/// A slot that has had an answer is closed after this many refusals in a row, since fewer may be
/// random errors that a lower limit would not prevent. A new slot is closed by its first refusal.
const MAX_REFUSALS: u8 = 3;
/// How many answers it takes to reopen the first slot after an error.
const ANSWERS_AFTER_ERROR: usize = 4;
/// It takes more after a rate limit, which one more slot will probably hit again; at most this many.
const MAX_ANSWERS_AFTER_RATE_LIMIT: usize = 32;

pub struct Throttle {
    jobs: usize,
    permits: Semaphore,
    window: Mutex<Window>,
}

struct Window {
    /// How many more refusals each free slot may have.
    free: Vec<u8>,
    open: usize,
    /// How many answers it takes to reopen the next slot, and how many have come so far.
    answers_needed: usize,
    answers: usize,
    /// Whether a slot has been reopened since the last was closed.
    has_widened: bool,
    paused_until: Instant,
    /// A second pause needs an answer first, or else an outage would take hours to detect.
    may_pause: bool,
}

/// The right to have a call in flight.
pub struct Slot<'a> {
    throttle: &'a Throttle,
    /// `None` once the slot is closed.
    permit: Option<SemaphorePermit<'a>>,
    refusals_left: u8,
}

impl Throttle {
    pub fn new(jobs: usize) -> Self {
        let window = Window {
            free: vec![1; jobs],
            open: jobs,
            answers_needed: 0,
            answers: 0,
            has_widened: true,
            paused_until: Instant::now(),
            may_pause: true,
        };
        Self { jobs, permits: Semaphore::new(jobs), window: window.into() }
    }

    /// Slots go out in the order in which they were asked for.
    pub async fn slot(&self) -> Slot<'_> {
        let permit = self.permits.acquire().await.expect("the semaphore is never closed");
        let refusals_left = self.window.lock().unwrap().free.pop().expect("each permit has a slot");
        Slot { throttle: self, permit: Some(permit), refusals_left }
    }

    /// How much longer the server has asked all calls to wait.
    pub fn pause(&self) -> Duration {
        self.window.lock().unwrap().paused_until.duration_since(Instant::now())
    }
}

impl Slot<'_> {
    /// `retry_after` marks a rate limit.
    pub fn refused(mut self, retry_after: Option<Duration>) {
        self.refusals_left = self.refusals_left.saturating_sub(1);
        if self.refusals_left > 0 {
            return;
        }
        let mut window = self.throttle.window.lock().unwrap();
        // If no slot has just been reopened, the limit is not on concurrency, so all calls wait.
        if let Some(wait) = retry_after.filter(|_| !window.has_widened && window.may_pause) {
            (window.paused_until, window.may_pause) = (Instant::now() + wait, false);
        }
        window.answers_needed = match retry_after {
            Some(_) => (ANSWERS_AFTER_ERROR * window.open).min(MAX_ANSWERS_AFTER_RATE_LIMIT),
            None => ANSWERS_AFTER_ERROR,
        };
        (window.answers, window.has_widened) = (0, false);
        if let Some(permit) = self.permit.take_if(|_| window.open > 1) {
            window.open -= 1;
            permit.forget();
        }
    }

    pub fn answered(mut self) {
        self.refusals_left = MAX_REFUSALS;
        let mut window = self.throttle.window.lock().unwrap();
        if Instant::now() < window.paused_until {
            return;
        }
        window.may_pause = true;
        window.answers += 1;
        if window.open < self.throttle.jobs && window.answers >= window.answers_needed {
            (window.answers, window.has_widened) = (0, true);
            window.answers_needed /= 2;
            window.open += 1;
            window.free.push(1);
            self.throttle.permits.add_permits(1);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if self.permit.is_some() {
            self.throttle.window.lock().unwrap().free.push(self.refusals_left);
        }
    }
}
