use std::{sync::Arc, time::Duration};

use futures::{StreamExt, stream};
use skillwhet_core::{
    Digest, Ending, Progress, Rollout, Score, Skill, Task,
    model::{Model, Reply, Request, Role, Spend, ends_at_trigger},
    plugin::{Commands, Scorer},
    storage::{Attempt, Chat, Journal, StorageError},
};

use crate::{
    Caps, Outcome, Scored, Stop, blame::CallResult, budget::Budget, calls::Calls,
    grants::RolloutGrants,
};

/// A runner's models, journal and limits.
pub struct RunnerConfig {
    /// `None` for a runner that only scores stored rollouts again.
    pub target: Option<Arc<dyn Model>>,
    pub judge: Option<Arc<dyn Model>>,
    pub commands: Option<Arc<dyn Commands>>,
    pub scorer: Arc<dyn Scorer>,
    pub journal: Arc<dyn Journal>,
    pub caps: Caps,
    pub jobs: usize,
    /// The deadline of one call.
    pub timeout: Duration,
    /// Whether to sleep through a spent quota, for as long as the cap on time allows.
    pub wait_for_quota: bool,
    /// Whether one name may be answered by different models, as behind a router.
    pub mixes_models: bool,
    pub seed: u64,
    /// Is told of delays that the user should know about.
    pub notify: Box<dyn Fn(&str) + Send + Sync>,
}

/// One rollout to get. The same repeat of a task has the same sampling seed under every skill.
#[derive(Clone, Debug)]
pub struct RolloutJob {
    pub skill: Skill,
    pub task: Arc<Task>,
    pub repeat: u32,
}

/// A reply of the editor or the judge.
#[derive(Debug)]
pub struct ChatReply {
    /// The chat's key in the journal.
    pub key: Digest,
    pub reply: Reply,
    /// Whether the call was made just now, and not found in the journal.
    pub is_new: bool,
}

/// Clones share one budget and one set of slots.
#[derive(Clone)]
pub struct Runner {
    pub(crate) target: Option<Arc<dyn Model>>,
    pub(crate) judge: Option<Arc<dyn Model>>,
    pub(crate) commands: Option<Arc<dyn Commands>>,
    scorer: Arc<dyn Scorer>,
    journal: Arc<dyn Journal>,
    calls: Arc<Calls>,
    jobs: usize,
    seed: u64,
}

impl Runner {
    pub fn new(parts: RunnerConfig) -> Result<Self, StorageError> {
        let budget = Budget::new(parts.caps, parts.journal.spend()?);
        Ok(Self {
            target: parts.target.clone(),
            judge: parts.judge.clone(),
            commands: parts.commands.clone(),
            scorer: parts.scorer.clone(),
            journal: parts.journal.clone(),
            jobs: parts.jobs,
            seed: parts.seed,
            calls: Arc::new(Calls::new(budget, parts)),
        })
    }

    pub fn journal(&self) -> &dyn Journal {
        &*self.journal
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn caps(&self) -> Caps {
        self.calls.budget.caps
    }

    pub fn spend(&self) -> Spend {
        self.calls.budget.spend()
    }

    /// About how many scored rollouts the caps leave after `spend`, the judge's calls included.
    pub fn rollouts_left(&self, spend: &Spend) -> u64 {
        let per_rollout = 1.0 + spend.judge_calls as f64 / spend.target_calls.max(1) as f64;
        (self.calls.budget.calls_left(spend) as f64 / per_rollout) as u64
    }

    /// Starts the jobs in order, and returns their outcomes in order.
    pub async fn run_all(&self, jobs: Vec<RolloutJob>) -> Result<Vec<Outcome>, Stop> {
        self.each(jobs.into_iter().map(|job| self.run(job))).await.into_iter().collect()
    }

    /// Waits for every piece of work, even after a stop, so that no answer is lost.
    pub(crate) async fn each<T>(
        &self,
        work: impl Iterator<Item = impl Future<Output = T>>,
    ) -> Vec<T> {
        let started = work.enumerate().map(async |(index, work)| (index, work.await));
        // Twice the slots, so that scoring and pauses between tries leave none idle.
        let mut results: Vec<_> =
            stream::iter(started).buffer_unordered(2 * self.jobs).collect().await;
        results.sort_unstable_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub(crate) async fn run(&self, job: RolloutJob) -> Result<Outcome, Stop> {
        let target = self.target.as_deref().expect("a runner with no target only rescores");
        let RolloutJob { skill, task, repeat } = &job;
        let draw = Digest::of_json(&(self.seed, &task.prompt, task.workspace.digest(), repeat));
        // A rollout that stopped early cannot serve a task that needs the whole answer.
        let key =
            Digest::of_json(&(target.identity(), skill.digest(), draw, ends_at_trigger(task)));
        let _claim = self.calls.claim(key).await;
        // A timeout is stored under its deadline, so that a run with a longer one tries again.
        let timeout_key = Digest::of_json(&(key, self.calls.timeout));
        for key in [key, timeout_key] {
            if let Some(rollout) = self.journal.rollout(key)? {
                return self.conclude(&job, key, rollout).await;
            }
        }
        let call = |progress: Arc<Progress>| async move {
            target.roll_out(skill, task, draw.seed(), &progress).await
        };
        let result = self.calls.call(Role::Target, target, key, call).await?;
        let (key, rollout, reservation) = match result {
            CallResult::Answer(rollout, reservation) => (key, rollout, Some(reservation)),
            CallResult::TimedOut(usage) => (
                timeout_key,
                Rollout { ending: Ending::TimedOut, usage, ..Rollout::default() },
                None,
            ),
            CallResult::Error(problem) => return Ok(Outcome::Error(problem)),
        };
        let attempt = Attempt {
            skill: skill.digest(),
            split: task.split,
            task: task.id.clone(),
            repeat: *repeat,
        };
        self.journal
            .record_rollout(key, &attempt, &rollout)
            .map_err(|error| self.calls.stop(error))?;
        if let Some(reservation) = reservation {
            reservation.settle(rollout.usage);
        }
        self.conclude(&job, key, rollout).await
    }

    /// The outcome of a rollout that the journal holds, and the rollout itself.
    pub async fn recall(&self, key: Digest, task: &Arc<Task>) -> Result<(Rollout, Outcome), Stop> {
        let lost =
            || StorageError(format!("the journal has lost rollout {key:.12}; start a new run"));
        let rollout = self.journal.rollout(key)?.ok_or_else(lost)?;
        Ok((rollout.clone(), self.score(key, task, rollout).await?))
    }

    /// Scores a rollout, which may be from another run's journal.
    pub async fn score(
        &self,
        key: Digest,
        task: &Arc<Task>,
        rollout: Rollout,
    ) -> Result<Outcome, Stop> {
        let (ending, skill_loaded) = (rollout.ending, rollout.trace.skill_loaded);
        let scored =
            |score| Ok(Outcome::Scored(Scored { rollout: key, ending, skill_loaded, score }));
        match ending {
            Ending::TimedOut => {
                return scored(Score::failure(
                    "finishes in time",
                    "No answer came before the deadline.",
                ));
            }
            Ending::CutOff => {
                return scored(Score::failure(
                    "finishes its answer",
                    "The token limit cut the answer off.",
                ));
            }
            Ending::Answered => {}
        }
        let scorer = self.scorer_key(task);
        if let Some(score) = self.journal.score(key, scorer)? {
            return scored(score);
        }
        let rollout = Arc::new(rollout);
        let grants = Arc::new(RolloutGrants::new(self.clone(), key, task.clone(), rollout.clone()));
        let result = loop {
            let result = self.scorer.score(task, &rollout, grants.clone()).await;
            grants.stopped().map_or(Ok(()), Err)?;
            if let Some(problem) = grants.unanswered() {
                return Ok(Outcome::Unscored(problem));
            }
            if result.is_ok() || !grants.discard_last_reply() {
                break result;
            }
        };
        match result {
            Ok(score) => {
                self.journal
                    .record_score(key, scorer, &score)
                    .map_err(|error| self.calls.stop(error))?;
                scored(score)
            }
            Err(fault) => Ok(Outcome::Unscored(fault.to_string())),
        }
    }

    /// Digests all that a score depends on, the rollout aside.
    pub(crate) fn scorer_key(&self, task: &Task) -> Digest {
        let judge = self.judge.as_ref().map(|judge| judge.identity());
        let scorer = (
            self.scorer.identity(task),
            &task.scoring,
            &task.fields,
            task.scorer_files.digest(),
            judge,
        );
        match &self.commands {
            Some(commands) => Digest::of_json(&(scorer, commands.identity())),
            None => Digest::of_json(&scorer),
        }
    }

    /// Asks the editor or the judge. The inner error is for a request that went unanswered.
    pub async fn chat(
        &self,
        role: Role,
        model: &dyn Model,
        request: Request,
    ) -> Result<Result<ChatReply, String>, Stop> {
        let key = Digest::of_json(&(model.identity(), role, &request));
        let _claim = self.calls.claim(key).await;
        if let Some(chat) = self.journal.chat(key)? {
            return Ok(Ok(ChatReply { key, reply: chat.reply, is_new: false }));
        }
        let asked = &request;
        let call = |progress: Arc<Progress>| async move { model.chat(asked, &progress).await };
        let (reply, reservation) = match self.calls.call(role, model, key, call).await? {
            CallResult::Answer(reply, reservation) => (reply, reservation),
            CallResult::TimedOut(_) => unreachable!("only a rollout's timeout is a result"),
            CallResult::Error(problem) => return Ok(Err(problem)),
        };
        let chat = Chat { role, request, reply };
        self.journal.record_chat(key, &chat).map_err(|error| self.calls.stop(error))?;
        reservation.settle(chat.reply.usage);
        Ok(Ok(ChatReply { key, reply: chat.reply, is_new: true }))
    }
}
