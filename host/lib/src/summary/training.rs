//! Where a training run stands: what changed, how sure that is, and what it cost.

use std::path::PathBuf;

use serde::Serialize;
use skillwhet_store::branch_holds;
use skillwhet_train::history::{Comparison, FinishReason, Gate, Observation};

use super::{SpendTotals, State, StepRow, nearby};
use crate::{Adoption, Result, Resumption, StoredRun, Version, plan::TrainWork};

/// A training run, finished or not.
#[derive(Serialize)]
pub struct TrainingSummary {
    /// The run's folder.
    pub run: PathBuf,
    /// Whether it has ended.
    pub state: State,
    /// Why editing ended.
    pub reason: Option<FinishReason>,
    /// Whether the target was simulated.
    pub simulated: bool,
    /// Where the skill came from.
    pub skill: PathBuf,
    /// The repository that holds the run's commits.
    pub repository: PathBuf,
    /// The run's branch.
    pub branch: String,
    /// The commit of the best skill.
    pub commit: Option<String>,
    /// The edits in the best skill.
    pub accepted: Vec<String>,
    /// From the best skill to the draft; empty if they are the same.
    pub unproven_diff: String,
    /// The seed skill against the best.
    pub test: Option<Comparison>,
    /// The seed skill against the unproven draft.
    pub draft_test: Option<Comparison>,
    /// Each candidate's trial on val.
    pub gates: Vec<Gate>,
    /// Each request to the editor.
    pub steps: Vec<StepRow>,
    /// What it has cost.
    pub spend: SpendTotals,
    /// Whether the branch holds the commit of the best skill.
    #[serde(skip)]
    pub is_on_branch: bool,
    /// Whether the run has no gate.
    #[serde(skip)]
    pub draft_only: bool,
    /// How to train on, if a higher cap could lead to a first accepted edit.
    #[serde(skip)]
    pub resumption: Option<Resumption>,
    /// Whether the best skill, or else the draft, can be exported to where the skill came from.
    #[serde(skip)]
    pub adoption: Adoption,
    /// How many rollouts of train were scored, if there were some and none failed.
    #[serde(skip)]
    pub all_passed: Option<usize>,
}

impl TrainingSummary {
    pub(super) fn read(run: &StoredRun, work: &TrainWork) -> Result<Self> {
        let (plan, journal, history) = (&run.plan, &**run.folder().journal(), run.history()?);
        let unproven_diff = history.incumbent(journal)?.diff(&history.draft(journal)?);
        let seen = &history.observations;
        let none_failed = seen.iter().all(Observation::is_flawless);
        let all_passed = (none_failed && !seen.is_empty()).then_some(seen.len());
        let reason = history.finish.as_ref().map(|finish| finish.reason);
        let is_draft = history.accepted_edits().is_empty();
        let could_gain = is_draft
            && reason == Some(FinishReason::Budget)
            && all_passed.is_none()
            && run.suite().is_ok_and(|suite| !work.settings.is_risk_spent(&suite, &history));
        Ok(Self {
            all_passed,
            resumption: could_gain.then(|| run.resumption()).transpose()?,
            adoption: run.adoption(if is_draft { Version::Draft } else { Version::Best }),
            run: run.folder().path().into(),
            state: match (&history.finish, run.is_running()) {
                (Some(_), _) => State::Finished,
                (None, true) => State::Running,
                (None, false) => State::Stopped,
            },
            reason,
            simulated: plan.models.is_simulated(),
            skill: nearby(&plan.skill_path),
            repository: nearby(&work.repository),
            branch: work.branch.clone(),
            commit: history.tip.clone(),
            is_on_branch: (history.tip.as_deref())
                .is_some_and(|tip| branch_holds(&work.repository, &work.branch, tip)),
            accepted: history
                .accepted_edits()
                .iter()
                .map(|edit| history.edits[*edit].summary.clone())
                .collect(),
            unproven_diff,
            test: history.finish.as_ref().and_then(|finish| finish.test.clone()),
            draft_test: history.finish.as_ref().and_then(|finish| finish.draft_test.clone()),
            steps: history.steps.iter().map(|step| StepRow::new(&history, step)).collect(),
            gates: history.gates,
            spend: run.spent()?,
            draft_only: work.settings.draft_only,
        })
    }
}
