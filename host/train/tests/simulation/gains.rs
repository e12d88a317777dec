//! Where edits can help, runs find them and leave little junk.

use skillwhet_core::{Digest, Rollout, Split, stats::mean};
use skillwhet_train::history::ScreenVerdict;

use crate::{
    bench::Bench,
    world::{Family, Naming},
};

/// The mean true score of the best skill, and its mean count of junk rules.
fn outcome(family: Family, calls: u64, seeds: u64) -> (f64, f64) {
    let run = |seed| {
        let bench = Bench::new(family, seed);
        let history = bench.train(calls);
        assert!(history.spend.calls() <= calls && history.spend.editor_calls <= calls / 10);
        let best = bench.best(&history);
        (bench.world.truth(&best), bench.world.junk(&best) as f64)
    };
    let runs: Vec<_> = (0..seeds).map(run).collect();
    (mean(runs.iter().map(|run| run.0)), mean(runs.iter().map(|run| run.1)))
}

#[test]
fn with_named_checks() {
    let (score, junk) = outcome(Family::USUAL, 266, 12);
    assert!(score > 0.6 && junk < 1.5, "from 0.16 to {score}, with {junk} junk");
}

#[test]
fn with_one_check_for_everything() {
    let (score, junk) = outcome(
        Family { train: 40, val: 40, conventions: 6, naming: Naming::Whole, ..Family::USUAL },
        500,
        8,
    );
    assert!(score > 0.45 && junk < 3.0, "from 0.15 to {score}, with {junk} junk");
}

#[test]
fn with_checks_that_no_two_tasks_share() {
    let (score, junk) = outcome(Family { naming: Naming::Own, ..Family::USUAL }, 266, 8);
    assert!(score > 0.5 && junk < 2.0, "from 0.16 to {score}, with {junk} junk");
}

#[test]
fn at_temperature_zero_and_on_pure_coin_flips() {
    for luck in [[0.5, 0.5], [0.0, 0.0]] {
        let (score, junk) = outcome(Family { luck, ..Family::USUAL }, 266, 8);
        assert!(score > 0.6 && junk < 2.0, "{luck:?}: from 0.16 to {score}, with {junk} junk");
    }
}

#[test]
fn near_the_ceiling() {
    let (score, _) = outcome(
        Family { train: 60, val: 40, ceiling: 0.97, unaided: 0.8, ..Family::USUAL },
        600,
        8,
    );
    assert!(score > 0.7, "from 0.64 to {score}");
}

#[test]
fn a_rule_that_breaks_a_check_everywhere_is_dropped() {
    for seed in 0..6 {
        let mut bench =
            Bench::new(Family { rules: [1.0, 0.0, 0.0, 0.0, 0.0], ..Family::USUAL }, seed);
        bench.intercept(|skill, _, rollout| {
            let polite =
                if skill.text().contains("rule 0.") { "polite: failed" } else { "polite: ok" };
            Ok(Rollout { answer: rollout.answer + polite, ..rollout })
        });
        let best = bench.best(&bench.train(266));
        assert!(!best.text().contains("rule 0.") && bench.world.truth(&best) > 0.5, "seed {seed}");
    }
}

#[test]
fn a_gain_on_a_few_of_many_val_tasks_is_proven() {
    for seed in 0..6 {
        let sure = Family {
            val: 120,
            ceiling: 1.0,
            unaided: 0.0,
            clutter: -0.02,
            conventions: 1,
            rules: [1.0, 0.0, 0.0, 0.0, 0.0],
            ..Family::USUAL
        };
        let mut bench = Bench::new(sure, seed);
        bench.intercept(|_, task, rollout| {
            let is_easy = task.split == Split::Val && !task.id.ends_with('0');
            Ok(if is_easy { Rollout { answer: "work: ok".into(), ..rollout } } else { rollout })
        });
        assert!(bench.train(1200).last_accepted().is_some(), "seed {seed}");
    }
}

#[test]
fn thousands_of_checks_that_always_fail_condemn_no_edit() {
    // On three tasks in four they are rare checks, and on all they are pooled as a broad one.
    for quarters in [3, 4] {
        let sound = [1.0, 0.0, 0.0, 0.0, 0.0];
        let family = Family { train: 400, ceiling: 1.0, rules: sound, ..Family::USUAL };
        let mut bench = Bench::new(Family { conventions: 1, clutter: 0.0, ..family }, 0);
        bench.intercept(move |_, task, rollout| {
            let has_own = Digest::of(&task.id).seed() % 4 < quarters;
            let own = (0..10).filter(|_| has_own).map(|check| {
                format!(
                    "own {check} of {}: wrong
",
                    task.id
                )
            });
            let shared =
                rollout.answer.lines().filter(|line| line.starts_with("convention") || !has_own);
            let answer = shared
                .map(|line| {
                    format!(
                        "{line}
"
                    )
                })
                .chain(own)
                .collect();
            Ok(Rollout { answer, ..rollout })
        });
        (bench.settings.epochs, bench.settings.gate.repeats) = (Some(1), 12);
        let history = bench.train(4000);
        let condemned =
            history.edits.iter().filter(|edit| edit.verdict() == Some(ScreenVerdict::Harmful));
        assert_eq!(condemned.count(), 0, "{quarters} quarters");
        assert!(history.last_accepted().is_some(), "{quarters} quarters");
    }
}
