//! Rolls out two skills on the same tasks and seeds, interleaved so that drift affects both alike.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use skillwhet_core::{Digest, Skill, Task, stats::mean, storage::Journal};

use crate::{Outcome, RolloutJob, Runner, Scored, Stop, Tally};

/// Something for each of the two skills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub before: T,
    pub after: T,
}

impl<T> Sides<T> {
    pub fn map<U>(&self, f: impl Fn(&T) -> U) -> Sides<U> {
        Sides { before: f(&self.before), after: f(&self.after) }
    }
}

impl Sides<f64> {
    pub fn gain(&self) -> f64 {
        self.after - self.before
    }

    pub fn mean(all: &[Self]) -> Self {
        Sides {
            before: mean(all.iter().map(|s| s.before)),
            after: mean(all.iter().map(|s| s.after)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pair {
    pub task: Arc<Task>,
    pub outcomes: Sides<Outcome>,
}

/// The pairs of rollouts so far.
#[derive(Clone, Debug, Default)]
pub struct Pairing(pub Vec<Pair>);

impl Pairing {
    pub fn tally(&self) -> Tally {
        Tally::of(self.0.iter().flat_map(|pair| [&pair.outcomes.before, &pair.outcomes.after]))
    }

    /// The pairs by unit and task. A unit is a cluster, or a task that is in none.
    pub fn units(&self) -> Vec<Vec<Vec<&Pair>>> {
        let mut units: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for pair in &self.0 {
            let task = (pair.task.split, &pair.task.id);
            let unit = pair.task.cluster.as_ref().ok_or(task);
            units.entry(unit).or_default().entry(task).or_default().push(pair);
        }
        units.into_values().map(|tasks| tasks.into_values().collect()).collect()
    }

    /// One value for each unit: repeats are averaged within a task, then tasks within a cluster.
    /// Pairs for which `value` has none are left out.
    pub fn by_unit(&self, value: impl Fn(&Pair) -> Option<Sides<f64>>) -> Vec<Sides<f64>> {
        let mean = |all: Vec<Sides<f64>>| (!all.is_empty()).then(|| Sides::mean(&all));
        let of_task = |pairs: Vec<&Pair>| mean(pairs.into_iter().filter_map(&value).collect());
        let of_unit = |tasks: Vec<_>| mean(tasks.into_iter().filter_map(of_task).collect());
        self.units().into_iter().filter_map(of_unit).collect()
    }
}

impl Runner {
    /// The outcome of a rollout in another run's journal. It keeps the score that it has there,
    /// unless the task's scoring has changed since.
    pub async fn score_from(
        &self,
        other: &dyn Journal,
        key: Digest,
        task: &Arc<Task>,
    ) -> Result<Outcome, Stop> {
        let Some(rollout) = other.rollout(key)? else {
            return Ok(Outcome::Error("the stored eval has lost this rollout".into()));
        };
        // This run may have another answer to the same request, under the same key.
        let apart = Digest::of_json(&("stored", key));
        let scorer = self.scorer_key(task);
        if let Some(score) = other.score(key, scorer)? {
            let (ending, skill_loaded) = (rollout.ending, rollout.trace.skill_loaded);
            return Ok(Outcome::Scored(Scored { rollout: apart, ending, skill_loaded, score }));
        }
        self.score(apart, task, rollout).await
    }

    /// Rolls out each (task, repeat) under both skills.
    pub async fn pair(
        &self,
        skills: &Sides<Skill>,
        draws: Vec<(Arc<Task>, u32)>,
    ) -> Result<Vec<Pair>, Stop> {
        // The sides take turns to go first.
        let swapped = |index: usize| index % 2 == 1;
        let jobs = draws.iter().enumerate().flat_map(|(index, (task, repeat))| {
            let mut sides = [&skills.before, &skills.after];
            sides.rotate_left(swapped(index).into());
            sides.map(|skill| RolloutJob {
                skill: skill.clone(),
                task: task.clone(),
                repeat: *repeat,
            })
        });
        let outcomes = self.run_all(jobs.collect()).await?;
        let pair = |index: usize, task: &Arc<Task>, both: &[Outcome]| {
            let first = usize::from(swapped(index));
            Pair {
                task: task.clone(),
                outcomes: Sides { before: both[first].clone(), after: both[1 - first].clone() },
            }
        };
        let both = draws.iter().zip(outcomes.chunks(2)).enumerate();
        Ok(both.map(|(index, ((task, _), both))| pair(index, task, both)).collect())
    }
}
