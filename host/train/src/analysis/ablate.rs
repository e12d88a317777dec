//! Measures what each part of a skill adds to its score.
//!
//! Each task is rolled out a few times, and each part is left out of one of those rollouts, chosen
//! at random. So every rollout bears on every part, and the cost does not grow with their number.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillwhet_core::{
    Digest, Metric, Skill, Task,
    stats::{Estimate, mean_if_any},
};
use skillwhet_runner::{RolloutJob, Runner, Stop, Tally};

use super::{
    Shortening,
    parts::{Part, without},
};
use crate::{Scale, comparison::Draws};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ablation {
    pub metric: Metric,
    /// A cluster counts as one.
    pub tasks: usize,
    pub rollouts: Tally,
    pub parts: Vec<PartEffect>,
    pub shorter: Option<Shortening>,
}

/// What a part adds to the score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartEffect {
    #[serde(flatten)]
    pub part: Part,
    pub effect: Estimate,
}

pub struct Ablator<'a> {
    pub runner: &'a Runner,
    pub skill: &'a Skill,
    pub scale: Scale,
    /// How often each task's set of rollouts is made.
    pub passes: usize,
}

impl Ablator<'_> {
    /// The rollouts in one set. More would measure each part against a fuller skill, at more cost.
    pub const VARIANTS: usize = 5;

    /// Takes as many of the tasks as `rollouts` allows.
    pub async fn measure(
        &self,
        parts: Vec<Part>,
        tasks: &[Arc<Task>],
        rollouts: usize,
    ) -> Result<Ablation, Stop> {
        let tasks = Draws::new(tasks, self.runner.seed(), 0);
        let draws = tasks.get(0..(tasks.units() * self.passes).min(rollouts / Self::VARIANTS));
        let left_out_of = |draw: usize, part: usize| {
            (Digest::of_json(&(self.runner.seed(), draw, part)).seed() % Self::VARIANTS as u64)
                as usize
        };
        let mut outcomes = Vec::new();
        // In batches, since each job holds a skill of its own.
        let batch = 16 * self.runner.jobs();
        for (first, draws) in (0..).step_by(batch).zip(draws.chunks(batch)) {
            let mut jobs = Vec::new();
            for (draw, (task, pass)) in (first..).zip(draws) {
                jobs.extend((0..Self::VARIANTS).map(|variant| {
                    RolloutJob {
                        skill: without(
                            self.skill,
                            (0..parts.len())
                                .filter(|part| left_out_of(draw, *part) == variant)
                                .map(|part| &parts[part]),
                        ),
                        task: task.clone(),
                        repeat: pass * Self::VARIANTS as u32 + variant as u32,
                    }
                }));
            }
            outcomes.extend(self.runner.run_all(jobs).await?);
        }
        let rollouts = Tally::of(&outcomes);
        if !rollouts.is_enough() {
            return Err(rollouts.blocked());
        }

        let sets: Vec<Vec<_>> = outcomes
            .chunks(Self::VARIANTS)
            .map(|set| set.iter().map(|it| self.scale.value(it)).collect())
            .collect();
        let gain = |draw: usize, part: usize| {
            let mut with = sets[draw].clone();
            let without = with.swap_remove(left_out_of(draw, part))?;
            Some(mean_if_any(with.into_iter().flatten())? - without)
        };
        let measured = tasks.units().min(sets.len());
        let effect = |(index, part): (usize, Part)| {
            let by_task = (0..measured).filter_map(|task| {
                let draws = (task..sets.len()).step_by(tasks.units());
                mean_if_any(draws.filter_map(|draw| gain(draw, index)))
            });
            PartEffect { part, effect: Estimate::of_gains(&by_task.collect::<Vec<_>>()) }
        };
        let parts = parts.into_iter().enumerate().map(effect).collect();
        Ok(Ablation { metric: self.scale.metric, tasks: measured, rollouts, parts, shorter: None })
    }
}
