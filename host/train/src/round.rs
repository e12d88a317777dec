//! One round on train: what to roll out, and whether to ask the editor.

use skillwhet_core::{Check, Score};
use skillwhet_runner::{Caps, Job, Outcome, Stop, Tally};

use crate::{
    Budget, Training,
    editor::choose_receipts,
    ending::is_fruitless,
    evidence::{Evidence, NEW},
    history::{AppliedEdit, EditId, Event, History, Observation},
    plan::{self, Trial},
};

pub struct Round<'a> {
    training: &'a Training,
    evidence: &'a Evidence<'a>,
    budget: Budget,
    /// The calls that editing may still use.
    pub left: usize,
}

impl<'a> Round<'a> {
    pub fn new(training: &'a Training, evidence: &'a Evidence) -> Self {
        let left = training.left(evidence.history);
        let budget = training.budget(evidence.history, left);
        Self { training, evidence, budget, left: budget.for_editing(left) }
    }

    pub fn trials(&self, with_editor: bool) -> Vec<Trial> {
        let (Training { suite, runner, .. }, history) = (self.training, self.evidence.history);
        let ids: Vec<&str> = suite.train.iter().map(|task| task.id.as_str()).collect();
        // Until a call has been priced or timed, a cap on cost or time says nothing of the budget.
        let Caps { cost, time, .. } = runner.caps();
        let is_blind = history.spend.calls() == 0 && (cost.is_some() || time.is_some());
        let width =
            if is_blind { Budget::NARROWEST_ROUND } else { self.budget.round(runner.jobs()) };
        let width = width
            .min(self.training.left_in_epochs(history).div_ceil(2))
            .min(self.left.saturating_sub(with_editor.into()));
        plan::trials(self.evidence, &ids, width, runner.seed())
    }

    /// What to show the editor, if it is to be asked in this round.
    pub fn receipts(&self) -> Option<Vec<usize>> {
        let Self { training, evidence, budget, left } = *self;
        let (history, settings) = (evidence.history, &training.settings.editor);
        let width = budget.round(training.runner.jobs());
        let undecided = |edit: &EditId| {
            history.is_on_trial_within(*edit, NEW - 1) && evidence.helps(*edit) < 0.7
        };
        let has_room = match settings.limits.max_edits {
            1 => {
                !history.edits.iter().any(AppliedEdit::is_on_trial) || self.trials(true).is_empty()
            }
            _ => history.live_edits().filter(undecided).count() < width,
        };
        // An edit is of no use without the rollouts to try it.
        let in_time =
            left > (3 * width / 2).min(budget.total / 8) && training.left_in_epochs(history) > 0;
        let ask = has_room
            && in_time
            && (history.spend.editor_calls as usize) < budget.editor
            && !is_fruitless(history);
        ask.then(|| choose_receipts(evidence, settings)).filter(|receipts| !receipts.is_empty())
    }
}

impl Training {
    pub(crate) async fn roll_out(
        &self,
        history: &History,
        trials: Vec<Trial>,
    ) -> Result<Vec<Event>, Stop> {
        let task = |trial: &Trial| &self.suite.train[trial.task];
        let job = |trial: &Trial| Job {
            skill: history.with_edits(&trial.edits),
            task: (**task(trial)).clone(),
            repeat: trial.repeat,
        };
        let outcomes = self.runner.run_all(trials.iter().map(job).collect()).await?;

        // One bad task is set aside in time. When most of a round goes missing, something is broken.
        let fresh = trials
            .iter()
            .zip(&outcomes)
            .filter(|(trial, _)| !history.misses.contains_key(&task(trial).id));
        let tally = Tally::of(fresh.map(|(_, outcome)| outcome));
        if tally.missing > tally.scored && (tally.missing > 1 || history.observations.is_empty()) {
            return Err(tally.blocked());
        }
        if history.observations.is_empty() && tally.timed_out == tally.scored && tally.scored > 1 {
            return Err(Stop::Blocked("no rollout has been answered in time; check the target, and resume with a longer --timeout".into()));
        }
        let event = |(trial, outcome): (Trial, Outcome)| {
            let task = task(&trial).id.clone();
            match outcome {
                Outcome::Scored(scored) => {
                    let checks = scored
                        .score
                        .checks
                        .into_iter()
                        .map(|check| Check { feedback: String::new(), ..check });
                    let score = Score { checks: checks.collect(), ..scored.score };
                    Event::Observed(Observation {
                        task,
                        rollout: scored.rollout,
                        edits: trial.edits,
                        ending: scored.ending,
                        skill_loaded: scored.skill_loaded,
                        score,
                    })
                }
                Outcome::Error(problem) | Outcome::Unscored(problem) => {
                    Event::Missed { task, problem }
                }
            }
        };
        Ok(trials.into_iter().zip(outcomes).map(event).collect())
    }
}
