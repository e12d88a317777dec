//! What a seed decides: the command, where its commits go, and the blows that will stop it.

use std::{cell::Cell, time::Duration};

use serde::Serialize;
use skillwhet_core::Digest;

use super::{
    disk::{Room, Volume},
    model::Refusal,
};
use crate::support::world;

/// Numbers that depend on nothing but what the dice were made from.
pub struct Dice(Cell<Digest>);

impl Dice {
    pub fn new(from: &impl Serialize) -> Self {
        Self(Digest::of_json(from).into())
    }

    pub fn below(&self, limit: u64) -> u64 {
        self.0.replace(Digest::of_json(&self.0.get())).seed() % limit
    }

    pub fn one_in(&self, chances: u64) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// The deadline in runs that meet hangs and suspends.
pub const TIMEOUT: Duration = Duration::from_secs(4);

pub struct Schedule {
    pub seed: u64,
    pub job: &'static str,
    pub jobs: usize,
    pub command: String,
    /// Otherwise the commits go to the run folder.
    pub in_repository: bool,
    /// Whether it meets faults that use up calls. Its cap is then too high to shape the run.
    pub loses_calls: bool,
}

/// What is to end one sitting, which is one process of the binary.
#[derive(Clone, Copy, Debug)]
pub enum Blow {
    Kill(Moment, Duration),
    Fill(Moment, Volume, Room),
    /// Stops the process for longer than a call may take.
    Suspend(Moment),
    /// From this call of the sitting on.
    Refuse(usize, Refusal),
}

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Start,
    Appears(&'static str),
    /// When the sitting has made this many calls.
    Calls(usize),
    /// At the first write of a git object after this many calls.
    Commit(usize),
}

impl Schedule {
    pub fn new(seed: u64) -> Self {
        let dice = Dice::new(&seed);
        let job = match seed % 10 {
            3 => "eval",
            7 => "compare",
            _ => "train",
        };
        // None among the first seeds, since such faults take many seconds.
        let loses_calls = seed % 3 == 1 && seed > 3;
        let words = match job {
            "train" if loses_calls => format!(
                "{} --max-calls 1000 --epochs {} --checkpoint-after {}",
                world::TRAIN,
                dice.pick(&[4, 8]),
                dice.pick(&[20, 300])
            ),
            "train" => format!(
                "{} --max-calls {} --checkpoint-after {}",
                world::TRAIN,
                dice.pick(&[120, 200, 300]),
                dice.pick(&[20, 40, 300])
            ),
            "eval" => format!("{} --repeats 2 --run-dir run", world::EVAL),
            _ => world::EVAL.replace("eval", "compare --against none --repeats 1 --run-dir run"),
        };
        let jobs = dice.pick(&[1, 2, 4, 8]);
        let timeout = if loses_calls { TIMEOUT.as_secs() } else { 600 };
        let command = format!("{words} --seed {seed} --jobs {jobs} --timeout {timeout}");
        Self { seed, job, jobs, command, in_repository: !dice.one_in(3), loses_calls }
    }

    /// For a run of this many calls. The first blow falls before the first call.
    pub fn blows(&self, calls: usize) -> Vec<Blow> {
        let dice = Dice::new(&(self.seed, "blows"));
        let micros = |most| Duration::from_micros(dice.below(most));
        let calls = || 1 + dice.below(calls as u64 / 4) as usize;
        let files = ["run", "run/suite", "run/journal.sqlite", "run/run.json"];
        let fill = |moment, most_pages| match dice.below(4) {
            0 if self.in_repository => Blow::Fill(moment, Volume::Git, Room::Pages(dice.below(6))),
            0 | 1 => Blow::Fill(moment, Volume::Both, Room::Files(dice.below(12))),
            _ => Blow::Fill(moment, Volume::Both, Room::Pages(dice.below(most_pages))),
        };
        let first = match dice.below(6) {
            0 => Blow::Kill(Moment::Start, micros(100_000)),
            1 | 2 => Blow::Kill(Moment::Appears(dice.pick(&files)), micros(500)),
            3 if self.job == "train" => Blow::Kill(Moment::Commit(0), micros(3000)),
            _ => fill(Moment::Start, 60),
        };
        let later = |_| match dice.below(12) {
            0 | 1 => Blow::Kill(Moment::Start, micros(200_000)),
            2 | 3 if self.job == "train" => Blow::Kill(Moment::Commit(1), micros(3000)),
            4 => fill(Moment::Start, 10),
            5..=7 => fill(Moment::Calls(calls()), 10),
            8 => Blow::Refuse(calls(), Refusal::Quota),
            _ => Blow::Kill(Moment::Calls(calls()), micros(3000)),
        };
        let mut blows: Vec<_> = [first].into_iter().chain((0..4).map(later)).collect();
        // Each of these comes twice, since a resume that finds no run yet makes no call.
        // Few, and none among the first seeds, since it takes the retries many seconds to give up.
        let outage = Refusal::Outage(["editor", "target"][self.seed as usize / 4 % 2]);
        if self.seed % 4 == 1 && self.seed > 3 {
            blows.splice(1..1, [Blow::Refuse(1 + dice.below(10) as usize, outage); 2]);
        }
        if self.loses_calls {
            // In turn, so that a hundred seeds have enough of each.
            let blow = match self.seed / 3 % 4 {
                0 => Blow::Suspend(Moment::Calls(calls())),
                1 => Blow::Refuse(calls(), Refusal::Hang),
                2 => Blow::Refuse(calls(), Refusal::HangOnce),
                _ => Blow::Refuse(
                    calls(),
                    Refusal::OutageFor(Duration::from_secs(9 + dice.below(8))),
                ),
            };
            blows.splice(1..1, [blow; 2]);
        }
        blows
    }
}
