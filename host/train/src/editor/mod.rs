//! One step: receipts in, checked edits out.

mod receipts;
pub mod reply;
mod request;
mod review;

use std::sync::Arc;

pub use receipts::choose as choose_receipts;
use skillwhet_core::{
    Digest, Ending, Receipt,
    model::{Request, Role},
    plugin::TrainText,
    text::clip,
};
use skillwhet_runner::{Sides, Stop};

use self::{reply::EditorReply, review::Review};
use crate::{
    Training,
    evidence::Evidence,
    history::{Application, ProposedEdit, Step},
    leak::HeldOutText,
};

/// How often the editor is asked before a step is given up.
const ASKS: usize = 2;
/// Edits past this many in one reply are not looked at.
const MOST_EDITS: usize = 50;
const REASONING_BYTES: usize = 8000;

pub struct Editor<'a> {
    training: &'a Training,
    held_out: HeldOutText,
    train_text: Arc<TrainText>,
}

impl<'a> Editor<'a> {
    pub fn new(training: &'a Training) -> Self {
        let suite = &training.suite;
        Self {
            training,
            held_out: HeldOutText::new(suite),
            train_text: Arc::new(TrainText::new(&suite.train)),
        }
    }

    /// Shows the editor the observations `shown`, and applies its edits to the working draft.
    pub async fn step(&self, evidence: &Evidence<'_>, shown: Vec<usize>) -> Result<Step, Stop> {
        let Training { runner, suite, settings, .. } = self.training;
        let (history, mut receipts) = (evidence.history, Vec::new());
        for &observation in &shown {
            let task = &suite.train[evidence.table.task_of(observation)];
            let (rollout, outcome) =
                runner.recall(history.observations[observation].rollout, task).await?;
            let receipt = |scored: &skillwhet_runner::Scored| {
                Receipt::new(task, &rollout, &scored.score, settings.editor.receipt_bytes)
            };
            receipts.extend(outcome.scored().map(receipt));
        }
        let draft = evidence.draft.skill();
        let epochs = history.observations.len() / suite.train.len();
        // A prompt of the user's own may know nothing of notes or of merging.
        let epoch_end = settings.editor.prompt.is_none()
            && history.steps.last().is_some_and(|last| last.epochs < epochs);
        let user = request::user(self.training, history, &draft, &receipts, epoch_end);
        let number = history.steps.len() + 1;
        let (chats, reply) = self.ask(number, user).await?;

        let mut review = Review::new(self, evidence, receipts)
            .await
            .map_err(|fault| Stop::Blocked(fault.to_string()))?;
        let (reply, problem) = match reply {
            Ok(reply) => (reply, None),
            Err(problem) => (EditorReply::default(), Some(problem)),
        };
        let mut edits = Vec::new();
        for edit in reply.edits.into_iter().take(MOST_EDITS) {
            edits.push(match edit {
                Ok(edit) => {
                    let cited = |observation: &usize| {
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
                    result: Application::Refused(bad.problem),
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
            epochs,
            reasoning: clip(&reply.reasoning, REASONING_BYTES).into(),
            notes: reply.notes.map(|notes| clip(&notes, request::NOTES_BYTES).into()),
            problem,
            edits,
        })
    }

    /// Every request to the editor goes through here.
    async fn ask(
        &self,
        step: usize,
        user: String,
    ) -> Result<(Vec<Digest>, Result<EditorReply, String>), Stop> {
        let Training { runner, editor, settings, watcher, .. } = self.training;
        let (mut chats, mut problem) = (Vec::new(), String::new());
        for ask in 0..ASKS {
            let again = format!(
                "\nYour last reply could not be used: {problem}. Send one whole JSON object, and keep it short."
            );
            let mut request = Request {
                system: request::system(&settings.editor),
                user: if ask == 0 { user.clone() } else { user.clone() + &again },
                seed: Digest::of_json(&(runner.seed(), step, ask)).seed(),
            };
            for text in [&mut request.system, &mut request.user] {
                if let Some(task) = self.held_out.mask(text) {
                    watcher.warn(&format!(
                        "text of {} task `{}` was kept from the editor",
                        task.split, task.id
                    ));
                }
            }
            let unanswered =
                |problem| Stop::Blocked(format!("the editor did not answer: {problem}"));
            let (chat, reply) =
                runner.chat(Role::Editor, &**editor, request).await?.map_err(unanswered)?;
            chats.push(chat);
            problem = match (reply::parse(&reply.text), reply.ending) {
                (Ok(reply), _) => return Ok((chats, Ok(reply))),
                (Err(problem), Ending::Answered) => problem,
                (Err(_), Ending::TimedOut) => "it took longer than --timeout".into(),
                (Err(_), Ending::CutOff) => {
                    "it was cut off by the token limit (--editor-param max_tokens=N)".into()
                }
            };
        }
        Ok((chats, Err(problem)))
    }
}
