//! Limits the calls in flight to `--jobs`, and to fewer while the server pushes back: each refused
//! call retires its slot, and answered calls win the slots back, faster as long as none is refused.

use std::{sync::Mutex, time::Duration};

use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::Instant,
};

/// The answers that win back the first slot after an error, which may have been chance.
const AFTER_AN_ERROR: usize = 4;
/// The most that it takes after a rate limit, which one more slot will probably meet again.
const AFTER_A_LIMIT: usize = 32;

pub struct Throttle {
    jobs: usize,
    slots: Semaphore,
    window: Mutex<Window>,
}

struct Window {
    retired: usize,
    /// The answers that the next slot costs, and those that have come towards it.
    price: usize,
    answers: usize,
    /// Whether a slot has been won back since the last refusal.
    has_widened: bool,
    paused_until: Instant,
}

pub type Slot<'a> = SemaphorePermit<'a>;

impl Throttle {
    pub fn new(jobs: usize) -> Self {
        let paused_until = Instant::now();
        let window = Window { retired: 0, price: 0, answers: 0, has_widened: true, paused_until };
        Self { jobs, slots: Semaphore::new(jobs), window: window.into() }
    }

    /// Slots go out in the order in which they were asked for.
    pub async fn slot(&self) -> Slot<'_> {
        self.slots.acquire().await.expect("the semaphore is never closed")
    }

    /// How much longer the server has asked all calls to wait.
    pub fn pause(&self) -> Duration {
        self.window.lock().unwrap().paused_until.duration_since(Instant::now())
    }

    /// `retry_after` marks a rate limit. A call that meets one on the last slot gets the slot
    /// back, or others would keep taking the turn that it has waited for.
    pub fn refused<'a>(&self, slot: Slot<'a>, retry_after: Option<Duration>) -> Option<Slot<'a>> {
        let mut window = self.window.lock().unwrap();
        // Where one slot too many does not explain it, every other call would be refused too.
        if let (Some(wait), false) = (retry_after, window.has_widened) {
            window.paused_until = window.paused_until.max(Instant::now() + wait);
        }
        let open = self.jobs - window.retired;
        window.price = match retry_after {
            Some(_) => (AFTER_AN_ERROR * open).min(AFTER_A_LIMIT),
            None => AFTER_AN_ERROR,
        };
        (window.answers, window.has_widened) = (0, false);
        if open == 1 {
            return retry_after.map(|_| slot);
        }
        window.retired += 1;
        slot.forget();
        None
    }

    pub fn answered(&self) {
        let mut window = self.window.lock().unwrap();
        if window.retired == 0 || Instant::now() < window.paused_until {
            return;
        }
        window.answers += 1;
        if window.answers >= window.price {
            (window.answers, window.has_widened) = (0, true);
            window.price /= 2;
            window.retired -= 1;
            self.slots.add_permits(1);
        }
    }
}
