//! At most a tenth of whole runs accept a candidate that helps no task.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use skillwhet_core::{Rollout, Split, Suite, Task, model::CallError};
use skillwhet_runner::Stop;
use skillwhet_train::history::{Gate, History, Verdict};

use crate::{
    bench::Bench,
    world::{Family, World},
};

/// Passes every train task under any edit, so that each run has candidates for its gates.
fn flatter(bench: &mut Bench) {
    bench.intercept(|skill, task, rollout| {
        let rules = skill.text().matches("Keep rule").count();
        let is_flattered =
            task.split == Split::Train && task.id[5..].parse::<usize>().unwrap() < 2 * rules;
        let answer =
            rollout.answer.lines().map(|line| format!("{}: ok\n", line.split(':').next().unwrap()));
        Ok(if is_flattered { Rollout { answer: answer.collect(), ..rollout } } else { rollout })
    });
}

fn false_accepts(bench: &Bench, history: &History) -> usize {
    let is_false = |gate: &&Gate| {
        let skills = gate.skills.map(|tree| history.skill(&*bench.journal, *tree).unwrap());
        gate.result.verdict == Verdict::Accepted
            && !bench.world.helps(&skills.before, &skills.after)
    };
    history.gates.iter().filter(is_false).count()
}

fn lost_stakes(history: &History) -> f64 {
    let lost = history.gates.iter().filter(|gate| gate.result.verdict != Verdict::Accepted);
    lost.map(|gate| gate.result.stake).sum()
}

#[test]
fn it_holds_over_checkpoints_and_extensions() {
    let (mut broken, mut gates) = (0, 0);
    for seed in 0..60 {
        let mut bench =
            Bench::new(Family { train: 12, val: 10, conventions: 4, ..Family::BARREN }, seed);
        bench.settings.gate.checkpoint_after = 20;
        flatter(&mut bench);
        let history = [120, 240, 400].map(|calls| bench.train(calls)).into_iter().last().unwrap();
        assert!(lost_stakes(&history) < 0.1);
        broken += false_accepts(&bench, &history).min(1);
        gates += history.gates.len();
    }
    assert!(gates > 60 && broken <= 6, "{broken} of 60 runs, over {gates} gates");
}

#[test]
fn it_holds_after_a_true_gain() {
    let family = Family {
        train: 12,
        conventions: 2,
        clutter: 0.0,
        rules: [1.0, 0.0, 0.0, 0.0, 0.0],
        helpful_rules: 1,
        ..Family::USUAL
    };
    let (mut broken, mut gated_again) = (0, 0);
    for seed in 0..40 {
        let mut bench = Bench::new(family, seed);
        let first = bench.train(100);
        flatter(&mut bench);
        let history = bench.train(400);
        broken += false_accepts(&bench, &history).min(1);
        gated_again +=
            usize::from(first.last_accepted().is_some() && history.gates.len() > first.gates.len());
    }
    assert!(
        gated_again > 4 && broken <= 4,
        "{broken} of 40 runs; {gated_again} were gated again after a gain"
    );
}

#[test]
fn a_long_run_gates_as_it_goes_and_recovers_from_a_rejection() {
    static SPOILS_VAL: AtomicBool = AtomicBool::new(true);
    let mut bench = Bench::new(Family { train: 60, val: 40, ..Family::USUAL }, 1);
    bench.settings.gate.checkpoint_after = 60;
    // Val fails under every candidate until train is heard from again.
    let met_val = AtomicBool::new(false);
    bench.intercept(move |skill, task, rollout| {
        if task.split == Split::Train && met_val.load(Relaxed) {
            SPOILS_VAL.store(false, Relaxed);
        }
        met_val.fetch_or(task.split == Split::Val, Relaxed);
        let spoilt =
            task.split == Split::Val && SPOILS_VAL.load(Relaxed) && *skill != World::skill();
        Ok(if spoilt { Rollout { answer: "work: failed".into(), ..rollout } } else { rollout })
    });
    let history = bench.train(1200);
    let verdicts: Vec<_> = history.gates.iter().map(|gate| gate.result.verdict).collect();
    assert_eq!(verdicts[..2], [Verdict::Rejected, Verdict::Accepted]);
    assert!(history.gates[0].edits.is_disjoint(&history.accepted_edits()));
    assert!(bench.world.truth(&bench.best(&history)) > 0.55);
    assert!(
        bench
            .world
            .requests
            .lock()
            .unwrap()
            .iter()
            .any(|request| request.contains("was not accepted"))
    );
}

#[test]
fn a_gain_is_not_accepted_at_the_cost_of_another_group() {
    let verdict = |harmed: bool| {
        let mut bench = Bench::new(Family::USUAL, 2);
        let grouped = |task: Task| Task {
            group: matches!(&*task.id, "val0" | "val1").then(|| "safety".into()),
            ..task
        };
        bench.suite = Suite::new(bench.world.tasks().into_iter().map(grouped));
        bench.intercept(move |skill, task, rollout| {
            let fails = harmed && task.id == "val0" && *skill != World::skill();
            let answer = if fails { "work: failed" } else { "work: ok" }.into();
            Ok(if task.group.is_some() { Rollout { answer, ..rollout } } else { rollout })
        });
        bench.train(266).gates.pop().unwrap().result
    };
    assert_eq!(verdict(false).verdict, Verdict::Accepted);
    let result = verdict(true);
    assert_eq!((result.verdict, &*result.reason), (Verdict::Rejected, "group `safety` got worse"));
}

#[test]
fn a_cluster_counts_once() {
    let mut bench = Bench::new(Family::USUAL, 3);
    let clustered = |task: Task| Task {
        cluster: (task.split == Split::Val)
            .then(|| (task.id[3..].parse::<u8>().unwrap() % 4).to_string()),
        ..task
    };
    bench.suite = Suite::new(bench.world.tasks().into_iter().map(clustered));
    let result = bench.train(266).gates.pop().unwrap().result;
    assert!(result.val.tasks == 4 && result.p >= 1.0 / 16.0);
}

#[test]
fn missing_scores_never_favour_the_candidate() {
    let mut bench = Bench::new(Family::USUAL, 4);
    bench.intercept(|skill, task, rollout| {
        match task.split == Split::Val && *skill == World::skill() {
            true => Err(CallError::Unservable("filtered".into())),
            false => Ok(rollout),
        }
    });
    assert!(matches!(bench.try_train(266), Err(Stop::Blocked(_))));
}

#[test]
fn a_few_tasks_that_cannot_be_served_do_not_block_the_gate() {
    for seed in 0..8 {
        let mut bench = Bench::new(Family { val: 60, ..Family::USUAL }, seed);
        bench.intercept(|_, task, rollout| {
            match matches!(&*task.id, "val1" | "val2" | "val3" | "val4") {
                true => Err(CallError::Unservable("too long".into())),
                false => Ok(rollout),
            }
        });
        assert!(!bench.train(600).gates.is_empty());
    }
}
