//! Seeded runs that meet kills, suspends, a failing server and a full disk, and must each end as the same
//! run does when nothing disturbs it.

mod disk;
mod model;
mod outcome;
mod schedule;
mod user;

use std::{
    collections::BTreeMap,
    ops::Range,
    panic::catch_unwind,
    sync::{Arc, Mutex},
    thread,
};

use self::{model::Model, outcome::Outcome, schedule::Schedule, user::User};

/// Most of a run's time goes to the pauses between its tries.
const RUNS_AT_ONCE: usize = 12;

/// How often each kind of fault has really struck.
#[derive(Clone, Default)]
struct Fired(Arc<Mutex<BTreeMap<String, usize>>>);

impl Fired {
    fn add(&self, fault: impl ToString) {
        *self.0.lock().unwrap().entry(fault.to_string()).or_default() += 1;
    }

    #[track_caller]
    fn assert_at_least(&self, least: usize, kinds: &[&str]) {
        let fired = self.0.lock().unwrap();
        for kind in kinds {
            let alike = fired.iter().filter(|(fault, _)| fault.starts_with(kind));
            assert!(alike.map(|(_, n)| n).sum::<usize>() >= least, "too few `{kind}`: {fired:#?}");
        }
    }
}

#[test]
fn a_few_disturbed_runs_end_as_calm_ones_do() {
    if disk::passes_in_a_namespace("soak::a_few_disturbed_runs_end_as_calm_ones_do") {
        return;
    }
    let fired = soak(0..4);
    fired.assert_at_least(1, &["kill", "429", "50", "connection dropped"]);
    if disk::can_mount() {
        fired.assert_at_least(1, &["full disk"]);
    }
}

/// `SOAK_SEEDS=100..300` picks other seeds.
#[test]
#[ignore = "takes minutes, and needs a mount namespace"]
fn a_hundred_disturbed_runs_end_as_calm_ones_do() {
    if disk::passes_in_a_namespace("soak::a_hundred_disturbed_runs_end_as_calm_ones_do") {
        return;
    }
    assert!(disk::can_mount(), "this user cannot make a mount namespace");
    if let Ok(seeds) = std::env::var("SOAK_SEEDS") {
        let (first, end) = seeds.split_once("..").unwrap();
        soak(first.parse().unwrap()..end.parse().unwrap());
        return;
    }
    let kinds = [
        "kill at start-up",
        "kill at the start of a resume",
        "kill while the run folder is made",
        "kill among calls",
        "kill at a commit",
        "429 with Retry-After",
        "429 without Retry-After",
        "429 for a spent quota",
        "500",
        "503",
        "outage of the editor",
        "outage of the target",
        "outage that ends",
        "hang of one call",
        "hang of the server",
        "suspend",
        "blank reply",
        "connection dropped before",
        "connection dropped within",
        "full disk in the journal",
        "full disk in git",
    ];
    soak(0..100).assert_at_least(3, &kinds);
}

fn soak(seeds: Range<u64>) -> Fired {
    let (seeds, failed, fired) = (Mutex::new(seeds), Mutex::new(Vec::new()), Fired::default());
    let next = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..RUNS_AT_ONCE {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    if catch_unwind(|| check(seed, &fired)).is_err() {
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    fired.0.lock().unwrap().iter().for_each(|(fault, times)| println!("{times:>5} {fault}"));
    assert_eq!(*failed.lock().unwrap(), [0; 0], "these seeds failed");
    fired
}

fn check(seed: u64, fired: &Fired) {
    let schedule = Schedule::new(seed);
    let (calm_model, model) = (Model::steady(), Model::flaky(&schedule, fired));
    let mut calm = User::new(&schedule, &calm_model, fired);
    let expected = Outcome::of(&calm.finish([]), &calm);
    let requests = calm_model.answered();

    let mut user = User::new(&schedule, &model, fired);
    let outcome = Outcome::of(&user.finish(schedule.blows(requests.len())), &user);

    outcome.assert_is(&expected, &user);
    let answered = model.answered();
    assert!(answered.keys().eq(requests.keys()), "other calls were made\n{user}");
    // Each answer but a request's last was lost by the sitting that bought it.
    let mut lost = BTreeMap::new();
    for sitting in answered.values().flat_map(|sittings| sittings.iter().rev().skip(1)) {
        *lost.entry(*sitting).or_insert(0) += 1;
        fired.add("(calls bought again)");
    }
    for (sitting, lost) in lost {
        let in_flight = if user.sittings[sitting].was_cut_off { schedule.jobs } else { 0 };
        assert!(lost <= in_flight, "sitting {sitting} lost {lost} answers\n{user}");
    }
    fired.add(format!("(runs of {})", schedule.job));
}
