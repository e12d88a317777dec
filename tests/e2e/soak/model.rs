//! A model whose answer depends on the request alone, behind a server that fails.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    thread::sleep,
    time::Duration,
};

use serde_json::json;
use skillwhet_core::Digest;

use super::{Fired, schedule::Dice};
use crate::support::{Call, Delivery, Reply, Server, world};

/// Fewer than the tries that a call gets: one that uses them all up is missing, by design.
const FAULTS_PER_REQUEST: usize = 2;

/// A fault that lasts until the user comes back.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Quota,
    /// Of the editor alone, since a rollout that uses up its tries may count as missing instead.
    Outage,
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
    /// By request.
    faults: HashMap<Digest, usize>,
    answered: BTreeMap<Digest, Vec<usize>>,
}

impl Model {
    pub fn steady() -> Self {
        Self::start(|_| None)
    }

    /// Fails now and then, and for one longer spell.
    pub fn flaky(seed: u64, fired: &Fired) -> Self {
        let (spell, fired) = (Dice::new(&(seed, "spell")).below(50) as usize, fired.clone());
        Self::start(move |call| {
            let dice = Dice::new(&(seed, call.number));
            ((spell..spell + 4).contains(&call.number) || dice.one_in(30)).then(|| {
                let (name, delivery) = fault(call, &dice);
                fired.add(name);
                delivery
            })
        })
    }

    fn start(fault: impl Fn(&Call) -> Option<Delivery> + Send + Sync + 'static) -> Self {
        let ledger = Arc::<Mutex<Ledger>>::default();
        let shared = ledger.clone();
        let server = Server::unreliable(move |call| {
            let delivery = shared.lock().unwrap().serve(call, &fault);
            // So that calls overtake each other.
            sleep(Duration::from_micros(Dice::new(&call.number).below(2000)));
            delivery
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
    fn serve(&mut self, call: &Call, fault: impl Fn(&Call) -> Option<Delivery>) -> Delivery {
        let key = call.head.split_once("sk-sitting-").unwrap().1.lines().next().unwrap();
        let (sitting, request) = (key.parse().unwrap(), Digest::of_json(&call.body));
        let calls = self.calls.entry(sitting).or_default();
        *calls += 1;
        let error = |status, message| Delivery::Whole(Reply::error(status, message));
        match self.refusals.get(&sitting).filter(|(from, _)| *calls >= *from) {
            Some((_, Refusal::Quota)) => return error(429, "You exceeded your current quota"),
            Some((_, Refusal::Outage)) if call.model() == "editor" => return error(503, "Down"),
            _ => {}
        }
        let faults = self.faults.entry(request).or_default();
        if let Some(delivery) = (*faults < FAULTS_PER_REQUEST).then(|| fault(call)).flatten() {
            *faults += 1;
            return delivery;
        }
        self.answered.entry(request).or_default().push(sitting);
        Delivery::Whole(answer(call))
    }
}

fn fault(call: &Call, dice: &Dice) -> (&'static str, Delivery) {
    let error = |status| Reply::error(status, "Try again soon");
    match dice.below(6) {
        0 => ("429 with Retry-After", Delivery::Whole(error(429).header("retry-after", "1"))),
        1 => ("429 without Retry-After", Delivery::Whole(error(429))),
        2 => ("500", Delivery::Whole(error(500))),
        3 => ("503", Delivery::Whole(error(503))),
        4 => ("connection dropped before the reply", Delivery::Cut(answer(call), 0)),
        _ => {
            let sent = 1 + dice.below(99) as usize;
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
