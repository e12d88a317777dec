//! One step of editing: the editor is shown failed rollouts, and its edits are checked and applied.

mod activity;
mod briefing;
mod proposer;
mod receipts;
pub mod reply;
mod request;
mod review;

use std::sync::Arc;

use skillwhet_core::{plugin::TrainText, text::clip};
use skillwhet_runner::{Sides, Stop};

pub use self::{
    briefing::Briefing,
    proposer::{ModelProposer, Proposals, Proposer},
    receipts::Failures,
};
use self::{reply::EditorReply, review::Review};
use crate::{
    Training,
    history::{EditResult, History, ObservationId, ProposedEdit, Step},
    screen::Table,
};

/// Edits past this many in one reply are not looked at.
const MAX_EDITS: usize = 50;
const REASONING_BYTES: usize = 8000;

pub struct Editor<'a> {
    training: &'a Training,
    train_text: Arc<TrainText>,
}

impl<'a> Editor<'a> {
    pub fn new(training: &'a Training) -> Self {
        Self { training, train_text: Arc::new(TrainText::new(&training.suite.train)) }
    }

    /// Shows the proposer the observations `shown`, and applies its edits to the working draft.
    pub async fn step(
        &self,
        history: &History,
        table: &Table,
        shown: Vec<ObservationId>,
    ) -> Result<Step, Stop> {
        let Training { runner, suite, proposer, .. } = self.training;
        let briefing = self.training.brief(history, table, &shown).await?;
        let Proposals { chats, reply } = proposer.propose(&briefing).await?;

        let Briefing { step: number, draft, failures, success, .. } = briefing;
        let receipts = failures.into_iter().chain(success).map(|it| it.receipt).collect();
        let mut review = Review::new(self, history, receipts)
            .await
            .map_err(|fault| Stop::Blocked(fault.to_string()))?;
        let (reply, problem) = match reply {
            Ok(reply) => (reply, None),
            Err(problem) => (EditorReply::default(), Some(problem)),
        };
        let mut edits = Vec::new();
        for edit in reply.edits.into_iter().take(MAX_EDITS) {
            edits.push(match edit {
                Ok(edit) => {
                    let cited = |observation: &ObservationId| {
                        edit.fixes.contains(&history.observations[*observation].task)
                    };
                    let fixes = shown.iter().copied().filter(cited).collect();
                    ProposedEdit {
                        summary: edit.to_string(),
                        fixes,
                        result: review.apply(edit).await,
                    }
                }
                Err(bad) => ProposedEdit {
                    summary: bad.summary,
                    fixes: Vec::new(),
                    result: EditResult::Refused(bad.problem),
                },
            });
        }
        let drafts = Sides { before: draft, after: review.skill() };
        for skill in [&drafts.before, &drafts.after] {
            runner.journal().record_tree(skill.files())?;
        }
        Ok(Step {
            number,
            chats,
            drafts: drafts.map(|skill| skill.digest()),
            receipts: shown,
            epochs: history.observations.len() / suite.train.len(),
            reasoning: clip(&reply.reasoning, REASONING_BYTES).into(),
            notes: reply.notes.map(|notes| clip(&notes, request::NOTES_BYTES).into()),
            problem,
            edits,
        })
    }
}
