//! `eval --jobs 256` against servers that are slow, or that push back.

use std::{
    sync::{Arc, Mutex},
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    header,
    meter::{measure, size, time},
    row,
    support::{Reply, Server},
    world::{SKILL, World},
};

const JOBS: usize = 256;

/// What a server will take.
#[derive(Clone, Copy)]
enum Limit {
    None,
    AtOnce(usize),
    /// It says when the next second begins.
    PerSecond(usize),
    /// It refuses one call in this many, whatever the load.
    ByChance(u32),
}

#[derive(Default)]
struct Ledger {
    in_flight: usize,
    /// The second of the last call, and the calls taken in it.
    second: (u64, usize),
    refused: usize,
    /// The seconds of all answered calls together.
    busy: f64,
}

impl Ledger {
    fn admit(&mut self, limit: Limit, now: Duration, luck: f64) -> Result<(), Reply> {
        if self.second.0 != now.as_secs() {
            self.second = (now.as_secs(), 0);
        }
        let refusal = Reply::error(429, "Rate limit reached.");
        let refusal = match limit {
            Limit::AtOnce(most) if self.in_flight >= most => refusal,
            Limit::ByChance(one_in) if luck * f64::from(one_in) < 1.0 => refusal,
            Limit::PerSecond(most) if self.second.1 >= most => {
                refusal.header("retry-after-ms", &(1000 - now.subsec_millis()).to_string())
            }
            _ => {
                self.in_flight += 1;
                self.second.1 += 1;
                return Ok(());
            }
        };
        self.refused += 1;
        Err(refusal)
    }
}

/// Each answer takes from half of `latency` to one and a half times it.
fn cells(world: World, tasks: usize, latency: f64, limit: Limit) -> [String; 6] {
    let (ledger, started) = (Arc::new(Mutex::new(Ledger::default())), Instant::now());
    let shared = ledger.clone();
    let server = Server::start(move |call| {
        if let Err(refusal) =
            shared.lock().unwrap().admit(limit, started.elapsed(), world.chance(call.number))
        {
            return refusal;
        }
        let wait = latency * (0.5 + world.chance(call.user()));
        sleep(Duration::from_secs_f64(wait));
        let mut ledger = shared.lock().unwrap();
        ledger.in_flight -= 1;
        ledger.busy += wait;
        world.answer(call)
    });
    let project = world.project(tasks, &server);
    let words = format!("eval {SKILL} --split all --repeats 1 --jobs {JOBS} --json");
    let (cost, output) = measure(&project.command(&words));
    let scored = output.json()["scored"].as_u64().unwrap() as usize;
    let Ledger { busy, refused, .. } = *ledger.lock().unwrap();
    let used = match limit {
        Limit::None | Limit::ByChance(_) => busy / JOBS as f64,
        Limit::AtOnce(most) => busy / most as f64,
        // The first second's calls wait for nothing.
        Limit::PerSecond(most) => (scored as f64 / most as f64) - 1.0,
    };
    [
        format!("{scored} of {tasks}"),
        time(cost.wall),
        format!("{:.0}%", 100.0 * used / cost.wall),
        format!("{refused}"),
        time(cost.cpu),
        size(cost.memory),
    ]
}

fn table(world: World, servers: &[(&str, usize, f64, Limit)]) {
    header(&["Server", "Scored", "Time", "Capacity used", "429s", "CPU", "Memory"]);
    for &(name, tasks, latency, limit) in servers {
        row(&[&[name.into()], &cells(world, tasks, latency, limit)[..]].concat());
    }
}

pub fn slots(world: World) {
    table(world, &[("1 s a call", 10_000, 1.0, Limit::None)]);
}

pub fn rate_limits(world: World) {
    table(
        world,
        &[
            ("0.2 s a call, 32 at once", 4000, 0.2, Limit::AtOnce(32)),
            ("0.2 s a call, 200 a second", 4000, 0.2, Limit::PerSecond(200)),
            ("0.02 s a call, 10 a second", 300, 0.02, Limit::PerSecond(10)),
            ("1 s a call, one in five refused by chance", 5000, 1.0, Limit::ByChance(5)),
        ],
    );
}
