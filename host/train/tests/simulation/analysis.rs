//! `compare` and `ablate` against known truth.

use std::sync::Arc;

use skillwhet_core::{Metric, Share, Skill, Task, stats::mean};
use skillwhet_runner::{Pairing, Sides};
use skillwhet_train::{
    Scale,
    analysis::{Ablator, Contrast, ContrastVerdict, CutCriteria, Granularity},
};

use crate::{
    bench::{Bench, block_on},
    world::Family,
};

const HARD: Scale = Scale { metric: Metric::Hard, mixed_weight: Share::HALF };
const BAR: CutCriteria = CutCriteria { margin: 0.05, risk: 0.05, passes: 1 };
const FAMILY: Family = Family { train: 30, val: 30, conventions: 4, clutter: 0.0, ..Family::USUAL };

fn tasks(bench: &Bench) -> Vec<Arc<Task>> {
    bench.suite.tasks().cloned().collect()
}

fn contrast(bench: &Bench, before: Skill, after: Skill) -> Contrast {
    let draws =
        (0..2).flat_map(|repeat| tasks(bench).into_iter().take(30).map(move |task| (task, repeat)));
    let pairs = block_on(bench.runner(u64::MAX).pair(&Sides { before, after }, draws.collect()));
    Contrast::of(&Pairing(pairs.unwrap()), HARD, 0.05).unwrap()
}

#[test]
fn an_equal_pair_is_seldom_told_apart_and_its_interval_covers_zero() {
    let (mut told_apart, mut covered) = (0, 0);
    for seed in 0..200 {
        let bench = Bench::new(FAMILY, seed);
        let Contrast { verdict, overall, .. } =
            contrast(&bench, bench.world.skill_with(&[0], 1), bench.world.skill_with(&[0], 2));
        told_apart += usize::from(verdict != ContrastVerdict::Inconclusive);
        covered += usize::from((overall.gain.low..=overall.gain.high).contains(&0.0));
    }
    assert!(
        told_apart <= 10 && covered >= 190,
        "of 200: {told_apart} told apart, {covered} covered"
    );
}

#[test]
fn a_real_difference_is_found_both_ways_and_covered() {
    let (mut found, mut covered) = (0, 0);
    for seed in 0..60 {
        let bench = Bench::new(FAMILY, seed);
        let (poor, good) = (bench.world.skill_with(&[], 0), bench.world.skill_with(&[0, 1, 2], 0));
        let truth = bench.world.truth(&good) - bench.world.truth(&poor);
        let (up, down) =
            (contrast(&bench, poor.clone(), good.clone()), contrast(&bench, good, poor));
        found += usize::from(
            (up.verdict, down.verdict) == (ContrastVerdict::Better, ContrastVerdict::Worse),
        );
        covered += usize::from((up.overall.gain.low..=up.overall.gain.high).contains(&truth));
    }
    assert!(found >= 57 && covered >= 55, "of 60: {found} found, {covered} covered");
}

#[test]
fn ablation_intervals_cover_each_lines_effect() {
    let (mut lines, mut covered, mut found) = (0, 0, 0);
    for seed in 0..40 {
        let bench = Bench::new(FAMILY, seed);
        let (runner, skill) = (bench.runner(u64::MAX), bench.world.skill_with(&[0, 1], 8));
        let parts = Granularity::Line.parts(&skill);
        let ablator = Ablator { runner: &runner, skill: &skill, scale: HARD, passes: 1 };
        let ablation =
            block_on(ablator.measure(parts.clone(), &tasks(&bench), usize::MAX)).unwrap();
        assert_eq!(runner.spend().calls(), 5 * 60);

        // A line's effect while each other line is out a fifth of the time. Lines 1 and 2 matter.
        let truth = |out: &[usize]| {
            let text = out
                .iter()
                .fold(skill.text().to_owned(), |text, part| text.replace(&parts[*part].text, ""));
            bench.world.truth(&Skill::from_text("house", &text))
        };
        let effect = |line, other| {
            mean(
                [
                    [truth(&[]) - truth(&[line]); 4].as_slice(),
                    &[truth(&[other]) - truth(&[line, other])],
                ]
                .concat(),
            )
        };
        for (line, part) in ablation.parts.iter().enumerate() {
            let truth = if matches!(line, 1 | 2) { effect(line, 3 - line) } else { 0.0 };
            lines += 1;
            covered += usize::from((part.effect.low..=part.effect.high).contains(&truth));
        }
        found += usize::from(ablation.parts[1].effect.low > 0.0);
    }
    assert!(
        covered * 100 >= lines * 94 && found >= 28,
        "{covered} of {lines} covered; the best line found in {found} of 40"
    );
}

#[test]
fn a_shorter_skill_is_called_no_worse_only_if_it_is() {
    let (mut shortened, mut wrongly) = (0, 0);
    for seed in 0..40 {
        let bench = Bench::new(Family { luck: [1.0, 0.0], ..FAMILY }, seed);
        let (runner, skill, tasks) =
            (bench.runner(u64::MAX), bench.world.skill_with(&[0, 1], 8), tasks(&bench));
        let ablator = Ablator { runner: &runner, skill: &skill, scale: HARD, passes: 1 };
        let ablation =
            block_on(ablator.measure(Granularity::Line.parts(&skill), &tasks[..30], usize::MAX))
                .unwrap();
        let shorter = block_on(ablator.shorten(&ablation.parts, &tasks, BAR)).unwrap();
        if let Some(shorter) = shorter.filter(|shorter| shorter.no_worse) {
            shortened += 1;
            wrongly += usize::from(shorter.removed.iter().any(|line| matches!(line, 1 | 2)));
        }
    }
    assert!(shortened >= 25 && wrongly <= 2, "of 40: {shortened} shortened, {wrongly} wrongly");
}
