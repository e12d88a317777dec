//! The end of a run: its scores on the test split, and the reason that it ended.

use std::{cmp::Reverse, collections::HashMap};

use skillwhet_core::Skill;
use skillwhet_runner::{Pairing, Sides, Stop};

use crate::{
    Training,
    comparison::Draws,
    history::{Event, Finish, FinishReason, History},
};

impl Training {
    pub(crate) async fn finish(
        &self,
        history: &mut History,
        reason: FinishReason,
    ) -> Result<(), Stop> {
        let journal = self.runner.journal();
        let (best, draft) = (history.incumbent(journal)?, history.draft(journal)?);
        let already_tested = history.test.as_ref().map_or(0, |test| test.by_task.len());
        let is_wanted = !self.settings.draft_only
            && (reason != FinishReason::Budget || !history.steps.is_empty());
        let left = if is_wanted { self.rollouts_left(history) } else { 0 };
        // The seed skill's rollouts serve both tests.
        let tests_draft = draft != best && history.last_accepted().is_none();
        let tasks = if tests_draft {
            already_tested.min(left).max((already_tested + left) / 2)
        } else {
            already_tested + left / 2
        };

        let test = match self.test(history, best, tasks).await? {
            Some(pairing) if !pairing.tally().is_enough() => return Err(pairing.tally().blocked()),
            pairing => pairing.map(|it| self.scale().compare(&it)).or(history.test.clone()),
        };
        let draft_test = match self
            .test(history, draft, if tests_draft { tasks } else { 0 })
            .await?
        {
            Some(pairing) if !pairing.tally().is_enough() => {
                self.watcher
                    .warn(&format!("the draft has no test figure: {}", pairing.tally().blocked()));
                None
            }
            pairing => pairing.map(|it| self.scale().compare(&it)),
        };
        let finish = Finish { reason: self.refined(reason, history), test, draft_test };
        self.record(history, vec![Event::Finished(finish)], |_| Vec::new())
    }

    /// The seed skill against another, on at most this many test tasks.
    async fn test(
        &self,
        history: &History,
        after: Skill,
        tasks: usize,
    ) -> Result<Option<Pairing>, Stop> {
        // Keyed to the best skill, so that an extension which accepts nothing reuses its test.
        let turn = history.last_accepted().map_or(0, |gate| gate.number);
        let draws =
            Draws::new(self.suite.test.iter().map(|task| &**task), self.runner.seed(), turn);
        let skills = Sides { before: history.seed.clone(), after };
        match self.runner.pair(&skills, draws.get(0..draws.units().min(tasks))).await {
            Ok(pairs) => Ok((!pairs.is_empty()).then_some(Pairing(pairs))),
            Err(Stop::CapReached(_)) => Ok(None),
            Err(stop) => Err(stop),
        }
    }

    /// Tells a run that solved train from one that got stuck, which needs the final draft.
    fn refined(&self, reason: FinishReason, history: &History) -> FinishReason {
        let last = history.gates.last().map(|gate| &gate.result);
        let val_differs = last.is_some_and(|it| it.unfamiliar_failures * 4 >= it.val.tasks.max(1));
        match reason {
            FinishReason::Stuck | FinishReason::NoEdits if self.solves_train(history) => {
                if val_differs {
                    FinishReason::ValDiffers
                } else {
                    FinishReason::NothingLeft
                }
            }
            reason => reason,
        }
    }

    /// Whether each train task was solved in its last rollout under the edits nearest the draft's.
    fn solves_train(&self, history: &History) -> bool {
        let draft = history.kept_edits();
        let mut nearest = HashMap::new();
        for (order, seen) in history.observations.iter().enumerate() {
            let rank = (
                Reverse(draft.symmetric_difference(&seen.edits).count()),
                order,
                seen.is_flawless(),
            );
            nearest.entry(&seen.task).and_modify(|best| *best = rank.max(*best)).or_insert(rank);
        }
        nearest.len() == self.suite.train.len()
            && nearest.into_values().all(|(.., is_solved)| is_solved)
    }
}
