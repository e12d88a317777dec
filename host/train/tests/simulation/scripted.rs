//! Runs on targets and editors that follow a script, each built to catch one kind of mistake.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use skillwhet_core::{
    Check, Digest, Ending, Metric, Rollout, Score, Scoring, Share, Skill, Split, Suite, Task,
    model::CallError,
};
use skillwhet_runner::{Pairing, Sides};
use skillwhet_train::{
    Briefing, Scale,
    analysis::{Ablator, Contrast, ContrastVerdict, CutCriteria, Granularity},
    history::{FinishReason, History, Verdict},
};

use crate::{
    bench::{Bench, block_on},
    world::Family,
};

const MIXED: Scale = Scale { metric: Metric::Mixed, mixed_weight: Share::HALF };

/// Each task's prompt is its id and then its entry in `splits`.
fn suite(splits: &[(Split, &[&str])]) -> Vec<Task> {
    let tasks = splits.iter().flat_map(|(split, needs)| {
        needs.iter().enumerate().map(move |(number, needs)| {
            let id = format!("{split}{number}");
            Task::new(*split, &id, &format!("{id} {needs}"), Scoring::All(Vec::new()))
        })
    });
    tasks.collect()
}

fn bench(tasks: Vec<Task>, seed: u64) -> Bench {
    Bench { suite: Suite::new(tasks), ..Bench::new(Family::USUAL, seed) }
}

/// The first word of a task's prompt that the skill has no line for.
fn unmet<'a>(skill: &Skill, task: &'a Task) -> Option<&'a str> {
    task.prompt.split_whitespace().skip(1).find(|need| !skill.text().contains(&line(need)))
}

fn line(need: &str) -> String {
    format!("- Mind the {need}.")
}

fn append(need: &str) -> Value {
    json!({"op": "append", "content": line(need)})
}

fn score(hard: bool, soft: f64, checks: &[&str]) -> Score {
    let check =
        |name: &&str| Check { name: name.to_string(), passed: hard, feedback: String::new() };
    Score { hard, soft: soft.try_into().unwrap(), checks: checks.iter().map(check).collect() }
}

fn pass_or_fail(skill: &Skill, task: &Task, _: f64) -> Score {
    let is_solved = unmet(skill, task).is_none();
    score(is_solved, is_solved.into(), &[&format!("answers {}", task.id)])
}

/// Proposes, once each and with no `fixes`, a line for what each receipt's task lacks.
fn teach_each_need(bench: &mut Bench) {
    let taught = Mutex::new(BTreeSet::new());
    bench.edit_with(move |briefing| {
        let needs =
            briefing.failures.iter().filter_map(|it| unmet(&briefing.draft, &it.receipt.task));
        needs
            .filter(|need| taught.lock().unwrap().insert(need.to_string()))
            .take(4)
            .map(append)
            .collect()
    });
}

fn reason(history: &History) -> FinishReason {
    history.finish.as_ref().unwrap().reason
}

#[test]
fn edits_that_cite_nothing_are_kept_where_one_fault_hides_the_next() {
    let train = [
        "date tone sum",
        "name date",
        "date link",
        "tone date",
        "date",
        "size tone date",
        "tone date sum",
        "name tone",
    ];
    let val = ["tone date link", "name date", "tone sum", "size date"];
    for seed in 0..5 {
        let mut bench = bench(suite(&[(Split::Train, &train), (Split::Val, &val)]), seed);
        bench.script(|skill, task, _| match unmet(skill, task) {
            Some(need) => score(false, 0.5, &["read", &format!("missed {need}")]),
            None => score(true, 1.0, &["read", "right"]),
        });
        teach_each_need(&mut bench);
        let history = bench.train(300);
        assert_eq!(
            (history.accepted_edits().len(), reason(&history)),
            (6, FinishReason::NothingLeft),
            "seed {seed}: {:?}",
            history.gates.last().map(|gate| (&gate.edits, &gate.result.reason))
        );
    }
}

#[test]
fn a_graded_score_tells_working_edits_from_an_idle_one() {
    let needs = ["date", "tone", "sum", "luck"].repeat(4);
    let mut bench = bench(suite(&[(Split::Train, &needs), (Split::Val, &needs)]), 0);
    bench.script(|skill, task, _| {
        let is_helped = unmet(skill, task).is_none() && !task.prompt.ends_with("luck");
        score(false, if is_helped { 0.9 } else { 0.2 }, &["is perfect"])
    });
    teach_each_need(&mut bench);
    let best = bench.best(&bench.train(300));
    assert_eq!(
        ["date", "tone", "sum", "luck"].map(|need| best.text().contains(need)),
        [true, true, true, false]
    );
}

#[test]
fn the_editor_is_asked_again_after_a_refusal_and_told_why() {
    let mut bench = bench(suite(&[(Split::Train, &["date"; 6]), (Split::Val, &["date"; 6])]), 0);
    bench.script(pass_or_fail);
    bench.edit_with(|briefing| match &briefing.rejected[..] {
        [] => vec![json!({"op": "replace", "target": "no such line", "content": line("date")})],
        [why, ..] if why.contains("refused") => vec![append("date")],
        _ => Vec::new(),
    });
    assert!(bench.train(300).last_accepted().is_some());
}

#[test]
fn an_idle_edit_is_not_said_to_help_nor_is_val_blamed() {
    let mut bench = bench(suite(&[(Split::Train, &["date"; 16]), (Split::Val, &["date"; 16])]), 0);
    bench.script(pass_or_fail);
    bench.edit_with(|briefing| (briefing.step == 1).then(|| append("gap")).into_iter().collect());
    let history = bench.train(300);
    let evidence = history.edits[0].screening.as_ref().unwrap().to_string();
    assert!(evidence.starts_with("it did not help: on train tasks train"), "{evidence}");
    assert!(
        matches!(reason(&history), FinishReason::Stuck | FinishReason::NoEdits)
            && history.gates.is_empty()
    );
}

#[test]
fn the_editor_is_told_the_true_state_and_nothing_twice() {
    let needs = ["date", "tone", "sum", "name", "link", "size", ""].repeat(3);
    let mut bench = bench(suite(&[(Split::Train, &needs), (Split::Val, &needs)]), 0);
    bench.script(|skill, task, luck| {
        let mut score = pass_or_fail(skill, task, luck);
        score.checks[0].feedback = skill.text().into();
        score
    });
    let told = Arc::new(Mutex::new((BTreeSet::new(), 0, 0, 0)));
    let record = told.clone();
    bench.edit_with(
        move |Briefing { draft, failures, success, totals, on_trial, rejected, .. }| {
            let (requests, marked, pending, contrasts) = &mut *record.lock().unwrap();
            for example in failures {
                let is_current = example.receipt.failed_checks[0].feedback == draft.text();
                assert_eq!(is_current, example.lacked.is_empty() && example.had.is_empty());
                *marked += usize::from(!is_current);
            }
            let shown: Vec<_> =
                failures.iter().map(|it| (it.receipt.task.id.clone(), it.lacked.clone())).collect();
            assert!(
                requests.insert(Digest::of_json(&(draft.text(), shown, rejected))),
                "asked twice"
            );
            assert!(totals[0].failed > 0 && totals[0].of <= 21);
            (*pending, *contrasts) =
                (*pending + on_trial.len(), *contrasts + success.iter().count());
            failures
                .iter()
                .find_map(|it| unmet(draft, &it.receipt.task))
                .map(append)
                .into_iter()
                .collect()
        },
    );
    assert_eq!(bench.train(400).accepted_edits().len(), 6);
    let (_, marked, pending, contrasts) = *told.lock().unwrap();
    assert!(marked > 0 && pending > 0 && contrasts > 0, "{marked} {pending} {contrasts}");
}

#[test]
fn a_run_that_proves_nothing_still_tests_its_draft() {
    let splits =
        [(Split::Train, &["date"; 6]), (Split::Val, &[""; 6]), (Split::Test, &["date"; 6])];
    let mut bench = bench(suite(&splits.map(|(split, needs)| (split, &needs[..]))), 0);
    bench.script(|skill, task, luck| match &*task.id {
        "test0" => {
            score(!skill.text().contains("date"), (!skill.text().contains("date")).into(), &[])
        }
        _ => pass_or_fail(skill, task, luck),
    });
    teach_each_need(&mut bench);
    let history = bench.train(300);
    let finish = history.finish.clone().unwrap();
    let (seed, draft) = (finish.test.unwrap(), finish.draft_test.unwrap());
    assert!(history.last_accepted().is_none() && seed.rollouts.scored == 6);
    assert_eq!(
        (draft.scores, draft.worse()),
        (Sides { before: 1.0 / 6.0, after: 5.0 / 6.0 }, vec!["test0"])
    );
}

#[test]
fn tasks_that_neither_side_can_be_served_are_no_loss_in_val_or_in_a_group() {
    let val = [["date"; 10], [""; 10], [""; 10], [""; 10]].concat();
    let grouped =
        |task: Task| Task { group: (task.id.starts_with("val3")).then(|| "old".into()), ..task };
    let mut bench = bench(
        suite(&[(Split::Train, &["date"; 8]), (Split::Val, &val)])
            .into_iter()
            .map(grouped)
            .collect(),
        0,
    );
    bench.script(pass_or_fail);
    bench.intercept(|_, task, rollout| match &*task.id {
        "val20" | "val21" | "val30" | "val31" => Err(CallError::Unservable("too long".into())),
        _ => Ok(rollout),
    });
    teach_each_need(&mut bench);
    assert_eq!(bench.train(900).gates[0].result.verdict, Verdict::Accepted);
}

#[test]
fn a_small_gain_that_hides_a_rare_large_loss_is_seldom_accepted() {
    let (mut gated, mut accepted) = (0, 0);
    for seed in 0..40 {
        let mut bench =
            bench(suite(&[(Split::Train, &["risk"; 8]), (Split::Val, &["risk"; 8])]), seed);
        bench.script(|skill, task, luck| match unmet(skill, task) {
            Some(_) => score(false, 0.8, &[]),
            None if luck < 0.1 && task.split == Split::Val => score(false, 0.0, &[]),
            None => score(false, 0.88, &[]),
        });
        teach_each_need(&mut bench);
        bench.settings.gate.repeats = 12;
        let history = bench.train(1000);
        (gated, accepted) =
            (gated + history.gates.len(), accepted + history.accepted_edits().len());
    }
    assert!(gated >= 20 && accepted <= 4, "{accepted} of {gated}");
}

#[test]
fn a_slow_skill_gets_no_second_chance() {
    let mut bench = bench(suite(&[(Split::Train, &["time"; 80])]), 0);
    bench.script(|_, _, luck| score(luck < 0.5, (luck < 0.5).into(), &[]));
    // Both skills solve the same half in time, and the slow one runs out of time on the rest.
    bench.intercept(|skill, _, rollout| {
        let is_late = skill.text().contains("slow") && rollout.answer.contains("false");
        Ok(Rollout { ending: if is_late { Ending::TimedOut } else { Ending::Answered }, ..rollout })
    });
    let skills = Sides { before: "quick", after: "slow" }.map(|text| Skill::from_text("a", text));
    let draws = bench.suite.tasks().map(|task| (task.clone(), 0)).collect();
    let runner = bench.runner(u64::MAX);
    let pairing = Pairing(block_on(runner.pair(&skills, draws)).unwrap());
    let contrast = Contrast::of(&pairing, MIXED, 0.05).unwrap();
    assert_eq!(
        (contrast.verdict, contrast.overall.gain.mean),
        (ContrastVerdict::Inconclusive, 0.0)
    );
    assert_eq!(runner.spend().calls(), 160);
}

#[test]
fn a_shorter_skill_keeps_a_line_that_one_task_needs() {
    let needs = [&["date"; 14][..], &["tone"; 14], &["sum", "name"]].concat();
    let lines = ["date", "tone", "sum", "name", "gap", "step"].map(|need| line(need) + "\n");
    let skill = Skill::from_text("a", &lines.concat());
    let mut shortened = 0;
    for seed in 0..10 {
        let mut bench = bench(suite(&[(Split::Train, &needs)]), seed);
        bench.script(pass_or_fail);
        let (runner, tasks) =
            (bench.runner(u64::MAX), Vec::from_iter(bench.suite.tasks().cloned()));
        let ablator = Ablator { runner: &runner, skill: &skill, scale: MIXED, passes: 1 };
        let parts = block_on(ablator.measure(Granularity::Line.parts(&skill), &tasks, usize::MAX))
            .unwrap()
            .parts;
        let bar = CutCriteria { margin: 0.05, risk: 0.05, passes: 1 };
        let shorter = block_on(ablator.shorten(&parts, &tasks, bar)).unwrap().unwrap();
        let cuts_only_idle_lines = shorter.removed.iter().all(|line| *line >= 4);
        assert_eq!(
            (shorter.no_worse, shorter.broken.is_empty()),
            (cuts_only_idle_lines, cuts_only_idle_lines)
        );
        shortened += usize::from(shorter.no_worse);
    }
    assert!(shortened >= 7, "{shortened} of 10");
}
