use std::{path::Path, sync::Arc};

use skillwhet_core::{Skill, Task};
use skillwhet_runner::{Pair, RolloutJob, Runner, Sides, Stop};

use crate::{Error, Result, StoredRun, error::invalid, plan::Plan, stored::StoredRollouts};

/// An earlier eval, whose rollouts are never bought again.
pub struct Baseline {
    run: StoredRun,
    rollouts: StoredRollouts,
}

impl Baseline {
    pub fn open(path: &Path, now: &Plan, tasks: &[Arc<Task>]) -> Result<Self> {
        let run = StoredRun::open(path)?;
        let model = |plan: &Plan| {
            plan.models.target.as_ref().map(|target| (target.model.clone(), target.params.clone()))
        };
        if model(&run.plan) != model(now) {
            return Err(invalid!(
                "{}: this eval had another target or other parameters, so a difference would not be the skill's; give the same ones",
                path.display()
            ));
        }
        let rollouts = run.rollouts(&run.suite()?)?;
        if let Some(task) = tasks.iter().find(|task| !rollouts.contains_key(&task.input_digest())) {
            return Err(Error::NotInBaseline { run: path.into(), task: task.id.clone() });
        }
        Ok(Self { run, rollouts })
    }

    pub async fn pair(
        &self,
        runner: &Runner,
        skill: &Skill,
        draws: Vec<(Arc<Task>, u32)>,
    ) -> Result<Vec<Pair>, Stop> {
        // With the same skill, a change of model is what is being compared.
        if self.run.folder().seed()? != *skill {
            for (identity, name) in self.run.folder().journal().served()? {
                runner.journal().first_served(identity, &name)?;
            }
        }
        let stored = |(task, repeat): (Arc<Task>, u32)| {
            Some((*self.rollouts[&task.input_digest()].get(&repeat)?, task, repeat))
        };
        let draws: Vec<_> = draws.into_iter().filter_map(stored).collect();
        let job = |(_, task, repeat): &(_, Arc<Task>, u32)| RolloutJob {
            skill: skill.clone(),
            task: task.clone(),
            repeat: *repeat,
        };
        let outcomes = runner.run_all(draws.iter().map(job).collect()).await?;
        let mut pairs = Vec::new();
        for ((key, task, _), after) in draws.into_iter().zip(outcomes) {
            let before = runner.score_from(&**self.run.folder().journal(), key, &task).await?;
            pairs.push(Pair { task, outcomes: Sides { before, after } });
        }
        Ok(pairs)
    }
}
