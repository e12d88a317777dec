//! A model whose answer depends on the request alone, behind a server that fails.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::json;
use skillwhet_core::Digest;

use super::{
    Fired,
    schedule::{Dice, Schedule, TIMEOUT},
};
use crate::support::{Call, Delivery, Reply, Server, world};

/// A request that fails every time while others are answered is missing, by design.
const FAULTS_PER_REQUEST: usize = 2;

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Quota,
    /// Of this model, until the user comes back.
    Outage(&'static str),
    /// Longer than a call's tries take.
    OutageFor(Duration),
    /// Until the user comes back.
    Hang,
    HangOnce,
}

pub struct Model {
    pub server: Server,
    ledger: Arc<Mutex<Ledger>>,
}

#[derive(Default)]
struct Ledger {
    /// By sitting.
    calls: HashMap<usize, usize>,
    refusals: HashMap<usize, (usize, Refusal)>,
    /// By sitting.
    down_since: HashMap<usize, Instant>,
    fired: Fired,
    /// By request.
    faults: HashMap<Digest, usize>,
    answered: BTreeMap<Digest, Vec<usize>>,
}

impl Model {
    pub fn steady() -> Self {
        Self::start(Fired::default(), |_| None)
    }

    /// Fails now and then, and for one longer spell.
    pub fn flaky(&Schedule { seed, loses_calls, .. }: &Schedule, fired: &Fired) -> Self {
        let (spell, fired) = (Dice::new(&(seed, "spell")).below(50) as usize, fired.clone());
        Self::start(fired.clone(), move |call| {
            let dice = Dice::new(&(seed, call.number));
            ((spell..spell + 4).contains(&call.number) || dice.one_in(30)).then(|| {
                let (name, delivery) = fault(call, &dice, loses_calls);
                fired.add(name);
                delivery
            })
        })
    }

    fn start(
        fired: Fired,
        fault: impl Fn(&Call) -> Option<Delivery> + Send + Sync + 'static,
    ) -> Self {
        let ledger = Arc::new(Mutex::new(Ledger { fired, ..Ledger::default() }));
        let shared = ledger.clone();
        let server = Server::unreliable(move |call| {
            let delivery = shared.lock().unwrap().serve(call, &fault);
            // So that calls overtake each other.
            sleep(Duration::from_micros(Dice::new(&call.number).below(2000)));
            delivery.unwrap_or_else(|| {
                sleep(10 * TIMEOUT);
                Delivery::Cut(Reply::text(""), 0)
            })
        });
        Self { server, ledger }
    }

    /// A killed process's last calls can arrive late, so each sitting has a key of its own.
    pub fn key(sitting: usize) -> String {
        format!("sk-sitting-{sitting}")
    }

    pub fn calls(&self, sitting: usize) -> usize {
        self.ledger.lock().unwrap().calls.get(&sitting).copied().unwrap_or(0)
    }

    pub fn refuse(&self, sitting: usize, from_call: usize, refusal: Refusal) {
        self.ledger.lock().unwrap().refusals.insert(sitting, (from_call, refusal));
    }

    /// For each request, the sittings that were sent its whole answer, in order.
    pub fn answered(&self) -> BTreeMap<Digest, Vec<usize>> {
        let mut answered = self.ledger.lock().unwrap().answered.clone();
        answered.values_mut().for_each(|sittings| sittings.sort());
        answered
    }
}

impl Ledger {
    /// `None` is for a call that hangs.
    fn serve(
        &mut self,
        call: &Call,
        fault: impl Fn(&Call) -> Option<Delivery>,
    ) -> Option<Delivery> {
        let key = call.head.split_once("sk-sitting-").unwrap().1.lines().next().unwrap();
        let (sitting, request) = (key.parse().unwrap(), Digest::of_json(&call.body));
        let calls = self.calls.entry(sitting).or_default();
        *calls += 1;
        let error = |status, message| Some(Delivery::Whole(Reply::error(status, message)));
        match self.refusals.get(&sitting).filter(|(from, _)| *calls >= *from).map(|it| it.1) {
            Some(Refusal::Quota) => return error(429, "You exceeded your current quota"),
            Some(Refusal::Outage(model)) if call.model() == model => return error(503, "Down"),
            Some(Refusal::OutageFor(length)) => {
                if self.down_since.entry(sitting).or_insert_with(Instant::now).elapsed() < length {
                    return error(503, "Down");
                }
                self.fired.add("outage that ends");
                self.refusals.remove(&sitting);
            }
            Some(Refusal::Hang) => return None,
            Some(Refusal::HangOnce) => {
                self.fired.add("hang of one call");
                self.refusals.remove(&sitting);
                return None;
            }
            _ => {}
        }
        // Only a probe of the server has no system prompt and the seed 0.
        if call.system().is_empty() && call.body["seed"] == 0 {
            return Some(Delivery::Whole(Reply::text("OK")));
        }
        let faults = self.faults.entry(request).or_default();
        if let Some(delivery) = (*faults < FAULTS_PER_REQUEST).then(|| fault(call)).flatten() {
            *faults += 1;
            return Some(delivery);
        }
        self.answered.entry(request).or_default().push(sitting);
        Some(Delivery::Whole(answer(call)))
    }
}

fn fault(call: &Call, dice: &Dice, loses_calls: bool) -> (&'static str, Delivery) {
    let error = |status| Reply::error(status, "Try again soon");
    match dice.below(7) {
        0 => ("429 with Retry-After", Delivery::Whole(error(429).header("retry-after", "1"))),
        1 => ("429 without Retry-After", Delivery::Whole(error(429))),
        2 => ("500", Delivery::Whole(error(500))),
        3 => ("503", Delivery::Whole(error(503))),
        4 => ("connection dropped before the reply", Delivery::Cut(answer(call), 0)),
        5 => {
            let choices = json!([{"message": {"content": ""}, "finish_reason": "stop"}]);
            ("blank reply", Delivery::Whole(Reply::json(200, json!({"choices": choices}))))
        }
        _ => {
            // A reply that breaks off after its head is billed.
            let sent = 1 + dice.below(if loses_calls { 99 } else { 4 }) as usize;
            ("connection dropped within the reply", Delivery::Cut(answer(call), sent))
        }
    }
}

/// The world's, with enough noise that runs differ in their steps, gates and verdicts.
fn answer(call: &Call) -> Reply {
    let dice = Dice::new(&call.body);
    if call.model() != "editor" {
        let guess = || Reply::text(dice.pick(&world::CODES).1);
        return if dice.one_in(8) { guess() } else { world::target(call) };
    }
    if dice.one_in(8) {
        return Reply::text(r#"{"reasoning": "Codes are"#);
    }
    let mut edits = world::edits(call);
    edits.truncate(1 + dice.below(3) as usize);
    if dice.one_in(3) {
        let content = format!("- Stack at most {} high.", dice.below(100));
        edits.push(json!({"op": "append", "content": content}));
    }
    Reply::text(json!({"reasoning": "Codes are missing.", "edits": edits}))
}
