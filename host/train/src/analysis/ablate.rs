//! Which parts of a skill pull their weight?
//!
//! Each task is rolled out a few times, and each part is left out of one of those rollouts, chosen
//! at random. So every rollout bears on every part, and the cost does not grow with their number.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillwhet_core::{
    Digest, Metric, Skill, Task,
    stats::{Estimate, chance_of_gain, mean_if_any},
};
use skillwhet_runner::{Job, Pairing, Runner, Sides, Stop, Tally};

use super::parts::{Part, without};
use crate::{Comparison, Scale, comparison::Draws};

/// The chance of passing a shorter skill that loses the margin on every task. A loss on a few
/// tasks alone can escape more often, which is why the interval is always shown.
const RISK: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ablation {
    pub metric: Metric,
    /// A cluster counts as one.
    pub tasks: usize,
    pub rollouts: Tally,
    pub parts: Vec<Effect>,
    pub shorter: Option<Shortening>,
}

/// What a part adds to the score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    #[serde(flatten)]
    pub part: Part,
    pub effect: Estimate,
}

/// The skill without the parts that seemed idle, against the whole skill, on other tasks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shortening {
    /// Indices of parts.
    pub removed: Vec<usize>,
    /// The journal's tree for the shorter skill.
    pub skill: Digest,
    /// Whether it passed the gate's test with the margin added to its scores.
    pub no_worse: bool,
    pub margin: f64,
    pub comparison: Comparison,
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
                    Job {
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
            Effect { part, effect: Estimate::of_gains(&by_task.collect::<Vec<_>>()) }
        };
        let parts = parts.into_iter().enumerate().map(effect).collect();
        Ok(Ablation { metric: self.scale.metric, tasks: measured, rollouts, parts, shorter: None })
    }

    /// The most rollouts that `shorten` takes for each task.
    pub fn rollouts_to_shorten(passes: usize) -> usize {
        2 * 2 * passes
    }

    /// Tries a bold cut and then a cautious one, on tasks that had no say in the effects.
    pub async fn shorten(
        &self,
        parts: &[Effect],
        tasks: &[Arc<Task>],
        margin: f64,
    ) -> Result<Option<Shortening>, Stop> {
        let idle = |slack: f64| {
            let is_idle = |Estimate { mean, high, .. }: Estimate| mean <= slack * (high - mean);
            (0..parts.len()).filter(|part| is_idle(parts[*part].effect)).collect::<Vec<_>>()
        };
        let mut cuts = vec![idle(0.5), idle(0.0)];
        cuts.dedup();
        cuts.retain(|cut| !cut.is_empty());
        let risk = RISK / cuts.len() as f64;

        let mut last = None;
        for (turn, removed) in (1..).zip(cuts) {
            let skills = Sides {
                before: self.skill.clone(),
                after: without(self.skill, removed.iter().map(|part| &parts[*part].part)),
            };
            let draws = Draws::new(tasks, self.runner.seed(), 10 * turn);
            let pairing = Pairing(
                self.runner.pair(&skills, draws.get(0..draws.units() * self.passes)).await?,
            );
            let spared: Vec<f64> =
                self.scale.least_gains(&pairing)?.iter().map(|gain| gain + margin).collect();
            self.runner.journal().record_tree(skills.after.files())?;
            let no_worse = chance_of_gain(&spared) <= risk;
            last = Some(Shortening {
                removed,
                skill: skills.after.digest(),
                no_worse,
                margin,
                comparison: self.scale.compare(&pairing),
            });
            if no_worse {
                break;
            }
        }
        Ok(last)
    }
}
