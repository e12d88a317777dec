//! The check of `--fail-on-regression` on small judged suites, against known truth.

use std::sync::Arc;

use skillwhet_core::{Digest, Ending, Metric, Score, Scoring, Share, Split, Task};
use skillwhet_runner::{Outcome, Pair, Pairing, Scored, Sides};
use skillwhet_train::{Scale, analysis::Contrast};

const MIXED: Scale = Scale { metric: Metric::Mixed, mixed_weight: Share::HALF };
const RUNS: u32 = 1000;

#[derive(Clone, Copy, Debug)]
struct Suite {
    tasks: u32,
    repeats: u32,
    criteria: u32,
}

impl Suite {
    /// `is_met` is asked about a task, a draw that is never asked about again, and the side.
    fn regresses(self, mut is_met: impl FnMut(u32, u32, bool) -> bool) -> bool {
        let mut pairs = Vec::new();
        for number in 0..self.tasks {
            let scoring = Scoring::Mode { mode: "judge".into(), fields: Default::default() };
            let task = Arc::new(Task::new(Split::Train, &number.to_string(), "", scoring));
            for _ in 0..self.repeats {
                let first = pairs.len() as u32 * self.criteria;
                let [before, after] = [false, true].map(|is_new| {
                    let draws = first..first + self.criteria;
                    self.outcome(draws.filter(|draw| is_met(number, *draw, is_new)).count())
                });
                pairs.push(Pair { task: task.clone(), outcomes: Sides { before, after } });
            }
        }
        Contrast::of(&Pairing(pairs), MIXED, 0.05).unwrap().has_regression()
    }

    fn outcome(self, met: usize) -> Outcome {
        let soft = Share::try_from(met as f64 / f64::from(self.criteria)).unwrap();
        let score = Score { hard: soft == Share::ONE, soft, checks: Vec::new() };
        let rollout = Digest::of_json(&met);
        Outcome::Scored(Scored { rollout, ending: Ending::Answered, skill_loaded: None, score })
    }

    /// The share of runs that find a regression, if each criterion is met by these chances.
    fn rate(self, before: f64, after: f64) -> f64 {
        let found = (0..RUNS).filter(|run| {
            self.regresses(|_, draw, is_new| {
                let luck = Digest::of_json(&(run, draw, is_new)).seed() as f64 / u64::MAX as f64;
                luck < if is_new { after } else { before }
            })
        });
        let rate = found.count() as f64 / f64::from(RUNS);
        println!("{self:?}, {before} to {after}: {rate}");
        rate
    }
}

#[test]
fn equal_skills_raise_no_more_alarms_than_the_manual_says() {
    for tasks in [3, 5, 7] {
        let judged = Suite { tasks, repeats: 3, criteria: 4 };
        assert!([0.2, 0.5, 0.7].into_iter().all(|chance| judged.rate(chance, chance) <= 0.06));
        // The worst case is a task that passes half the time. So few runs can be off by 0.02.
        let worst = 0.025 + f64::from(tasks) / 64.0 + 0.02;
        assert!(judged.rate(0.84, 0.84) <= worst);
        assert!(Suite { criteria: 2, ..judged }.rate(0.6, 0.6) <= worst);
        assert!(Suite { criteria: 1, ..judged }.rate(0.5, 0.5) <= worst);
        assert!(Suite { repeats: 5, ..judged }.rate(0.84, 0.84) <= 0.04);
    }
}

#[test]
fn a_noisy_collapse_is_caught() {
    for (tasks, least) in [(3, 0.9), (5, 0.98), (7, 0.99)] {
        let judged = Suite { tasks, repeats: 3, criteria: 4 };
        assert!(judged.rate(0.7, 0.2) >= least);
        assert!(judged.rate(0.5, 0.0) >= 0.999);
    }
}

#[test]
fn a_collapse_is_caught_with_too_few_rollouts_for_any_test() {
    let suite = Suite { tasks: 3, repeats: 1, criteria: 3 };
    assert!(suite.regresses(|task, draw, is_new| !is_new && task > 0 && draw % 3 == 0));
    assert!(!suite.regresses(|task, draw, is_new| !is_new && task == 0 && draw % 3 == 0));
}

#[test]
fn one_graded_task_that_collapses_is_caught_among_steady_ones() {
    let suite = Suite { tasks: 5, repeats: 3, criteria: 4 };
    let falls_to = |met| {
        suite.regresses(|task, draw, is_new| draw % 4 < if is_new && task == 0 { met } else { 3 })
    };
    assert_eq!([1, 2, 3].map(falls_to), [true, false, false]);
}
