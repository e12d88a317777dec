//! Buying one answer: a slot, a reservation, a deadline, and retries.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::future::select;
use skillwhet_core::{
    Digest,
    model::{CallError, Role},
};
use tokio::{
    sync::{Notify, OwnedMutexGuard},
    time,
};

use crate::{
    Stop,
    budget::{Budget, Reservation},
    throttle::Throttle,
    tries::{Tries, doubled},
};

/// How often to try a quota that does not say when it resets.
const QUOTA_POLL: Duration = Duration::from_secs(600);
/// Errors in a row that mean an outage, so that the rest of a large batch is not tried in vain.
const OUTAGE: usize = 8;

pub enum Bought<'a, T> {
    Answer(T, Reservation<'a>),
    TimedOut(Reservation<'a>),
    Error(String),
}

pub struct Calls {
    pub budget: Budget,
    throttle: Throttle,
    pub timeout: Duration,
    wait_for_quota: bool,
    notify: Box<dyn Fn(&str) + Send + Sync>,
    /// Once set, calls in flight finish and no other starts.
    stopped: OnceLock<Stop>,
    /// Wakes the calls that are waiting to try again.
    stopping: Notify,
    answering: Notify,
    errors_in_a_row: AtomicUsize,
    claims: Mutex<HashMap<Digest, Weak<tokio::sync::Mutex<()>>>>,
}

impl Calls {
    pub fn new(
        budget: Budget,
        jobs: usize,
        timeout: Duration,
        wait_for_quota: bool,
        notify: Box<dyn Fn(&str) + Send + Sync>,
    ) -> Self {
        Self {
            budget,
            throttle: Throttle::new(jobs),
            timeout,
            wait_for_quota,
            notify,
            stopped: OnceLock::new(),
            stopping: Notify::new(),
            answering: Notify::new(),
            errors_in_a_row: AtomicUsize::new(0),
            claims: Mutex::default(),
        }
    }

    /// Held from looking for a result until it is journalled, so that twins buy it once.
    pub async fn claim(&self, key: Digest) -> OwnedMutexGuard<()> {
        let claim = {
            let mut claims = self.claims.lock().unwrap();
            if claims.len() == claims.capacity() {
                claims.retain(|_, claim| claim.strong_count() > 0);
            }
            let claim = claims.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            claims.insert(key, Arc::downgrade(&claim));
            claim
        };
        claim.lock_owned().await
    }

    pub fn stop(&self, stop: impl Into<Stop>) -> Stop {
        let stop = self.stopped.get_or_init(|| stop.into()).clone();
        self.stopping.notify_waiters();
        stop
    }

    /// A stop, or the cap on time, cuts it short.
    async fn sleep(&self, wait: Duration) {
        let stopping = self.stopping.notified();
        if self.stopped.get().is_none() && !wait.is_zero() {
            _ = time::timeout(wait.min(self.budget.time_left()), stopping).await;
        }
    }

    async fn back_off(&self, key: Digest, pause: Duration, retry_after: Option<Duration>) {
        // Each call waits a little longer than the next, so that they do not return together.
        let pause = pause.mul_f64(1.0 + (key.seed() % 256) as f64 / 1024.0);
        let least = retry_after.map_or(pause, |wait| wait.max(doubled(0)));
        self.sleep(least).await;
        // An answer shows that a rate limit has lifted. Asleep, this call would lose to newer ones.
        let rest = self.sleep(pause.saturating_sub(least));
        select(pin!(rest), pin!(self.answering.notified())).await;
    }

    fn waits(&self, resets_in: Option<Duration>) -> bool {
        self.wait_for_quota && resets_in.unwrap_or(QUOTA_POLL) < self.budget.time_left()
    }

    pub async fn buy<T, F>(
        &self,
        role: Role,
        key: Digest,
        call: impl Fn() -> F,
    ) -> Result<Bought<'_, T>, Stop>
    where
        F: Future<Output = Result<T, CallError>>,
    {
        let (mut tries, mut waits) = (Tries::default(), 0);
        loop {
            let slot = self.throttle.slot().await;
            self.sleep(self.throttle.pause()).await;
            let reservation = self.budget.reserve(role).await?;
            self.stopped.get().cloned().map_or(Ok(()), Err)?;
            let (message, retry_after) = match time::timeout(self.timeout, call()).await {
                Err(_) => return Ok(Bought::TimedOut(reservation)),
                Ok(Ok(answer)) => {
                    slot.answered();
                    self.answering.notify_waiters();
                    self.errors_in_a_row.store(0, Relaxed);
                    return Ok(Bought::Answer(answer, reservation));
                }
                Ok(Err(CallError::Passing { message, retry_after })) => (message, retry_after),
                Ok(Err(CallError::Unservable(message))) => return Ok(Bought::Error(message)),
                Ok(Err(CallError::Settings(message))) => {
                    return Err(self.stop(Stop::Settings(message)));
                }
                Ok(Err(CallError::Quota { message, resets_in })) if self.waits(resets_in) => {
                    drop((reservation, slot));
                    (self.notify)(&format!("waiting for the quota: {message}"));
                    // A reset that is past, and still refuses, is asked about less and less often.
                    let least = doubled(waits).min(QUOTA_POLL);
                    self.sleep(resets_in.unwrap_or(QUOTA_POLL).max(least)).await;
                    waits += 1;
                    continue;
                }
                Ok(Err(CallError::Login(message) | CallError::Quota { message, .. })) => {
                    return Err(self.stop(Stop::Blocked(message)));
                }
            };
            drop(reservation);
            // A call that is refused again and again may be at fault, and must not slow the others.
            if tries.are_few() {
                slot.refused(retry_after)
            } else {
                drop(slot)
            }

            let Some(pause) = tries.next_pause(retry_after, self.budget.spend().calls()) else {
                if self.errors_in_a_row.fetch_add(1, Relaxed) + 1 >= OUTAGE {
                    return Err(self.stop(Stop::Blocked(message)));
                }
                return Ok(Bought::Error(message));
            };
            (self.notify)(&format!("trying again: {message}"));
            self.back_off(key, pause, retry_after).await;
        }
    }
}
