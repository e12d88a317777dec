//! Limits the calls in flight to `--jobs`, and to fewer while the server pushes back. A slot that
//! keeps being refused is retired, and answers win slots back, faster as long as none is lost.

use std::{sync::Mutex, time::Duration};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

/// The refusals in a row that retire a slot which has had an answer. Fewer may be chance, which
/// fewer calls would not mend. A new slot is retired by one.
const STRIKES: u8 = 3;
/// The answers that win back the first slot after an error.
const AFTER_AN_ERROR: usize = 4;
/// The most that it takes after a rate limit, which one more slot will probably meet again.
const AFTER_A_LIMIT: usize = 32;

pub struct Throttle {
    jobs: usize,
    permits: Semaphore,
    window: Mutex<Window>,
}

struct Window {
    /// The strikes that each free slot has left.
    free: Vec<u8>,
    open: usize,
    /// The answers that the next slot costs, and those that have come towards it.
    price: usize,
    answers: usize,
    /// Whether a slot has been won back since the last was lost.
    has_widened: bool,
    paused_until: Instant,
    /// Not twice without an answer between, or an outage would take hours to show.
    may_pause: bool,
}

/// The right to have a call in flight.
pub struct Slot<'a> {
    throttle: &'a Throttle,
    /// `None` once it is retired.
    permit: Option<SemaphorePermit<'a>>,
    strikes: u8,
}

impl Throttle {
    pub fn new(jobs: usize) -> Self {
        let window = Window {
            free: vec![1; jobs],
            open: jobs,
            price: 0,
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
        let strikes = self.window.lock().unwrap().free.pop().expect("each permit has a slot");
        Slot { throttle: self, permit: Some(permit), strikes }
    }

    /// How much longer the server has asked all calls to wait.
    pub fn pause(&self) -> Duration {
        self.window.lock().unwrap().paused_until.duration_since(Instant::now())
    }
}

impl Slot<'_> {
    /// `retry_after` marks a rate limit.
    pub fn refused(mut self, retry_after: Option<Duration>) {
        self.strikes = self.strikes.saturating_sub(1);
        if self.strikes > 0 {
            return;
        }
        let mut window = self.throttle.window.lock().unwrap();
        // Where one slot too many does not explain it, every other call would be refused too.
        if let Some(wait) = retry_after.filter(|_| !window.has_widened && window.may_pause) {
            (window.paused_until, window.may_pause) = (Instant::now() + wait, false);
        }
        window.price = match retry_after {
            Some(_) => (AFTER_AN_ERROR * window.open).min(AFTER_A_LIMIT),
            None => AFTER_AN_ERROR,
        };
        (window.answers, window.has_widened) = (0, false);
        if let Some(permit) = self.permit.take_if(|_| window.open > 1) {
            window.open -= 1;
            permit.forget();
        }
    }

    pub fn answered(mut self) {
        self.strikes = STRIKES;
        let mut window = self.throttle.window.lock().unwrap();
        if Instant::now() < window.paused_until {
            return;
        }
        window.may_pause = true;
        window.answers += 1;
        if window.open < self.throttle.jobs && window.answers >= window.price {
            (window.answers, window.has_widened) = (0, true);
            window.price /= 2;
            window.open += 1;
            window.free.push(1);
            self.throttle.permits.add_permits(1);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if self.permit.is_some() {
            self.throttle.window.lock().unwrap().free.push(self.strikes);
        }
    }
}
