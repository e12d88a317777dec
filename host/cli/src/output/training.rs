//! Where a training run stands: what changed, how sure that is, what it cost, and what to do next.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use skillwhet_core::{storage::Journal, text::count};
use skillwhet_runner::Caps;
use skillwhet_store::RunFolder;
use skillwhet_train::history::{
    Comparison, Gate, History, Observation, Reason, Verdict, name_tasks,
};

use super::{
    Spent, label, nearby, resume_with_more, shell_word,
    steps::{StepRow, gate_line},
};
use crate::{commands::TrainJob, run::Plan};

/// Fewer calls are seldom enough to prove anything.
const LEAST_CALLS: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Stopped,
    Finished,
}

#[derive(Serialize)]
pub struct TrainingSummary {
    run: PathBuf,
    pub state: State,
    /// Why editing ended.
    reason: Option<Reason>,
    simulated: bool,
    skill: PathBuf,
    repository: PathBuf,
    branch: String,
    commit: Option<String>,
    /// The edits in the best skill.
    accepted: Vec<String>,
    /// From the best skill to the draft; empty if they are the same.
    unproven_diff: String,
    /// The seed skill against the best.
    test: Option<Comparison>,
    /// The seed skill against the unproven draft.
    draft_test: Option<Comparison>,
    gates: Vec<Gate>,
    steps: Vec<StepRow>,
    spend: Spent,
    #[serde(skip)]
    job: TrainJob,
    #[serde(skip)]
    caps: Caps,
    /// How many rollouts of train were scored, if there were some and none failed.
    #[serde(skip)]
    all_passed: Option<usize>,
}

impl TrainingSummary {
    pub fn read(run: &RunFolder, plan: &Plan, job: &TrainJob, running: bool) -> Result<Self> {
        let journal = &**run.journal();
        let history = History::read(journal, run.seed()?)?;
        let unproven_diff = history.incumbent(journal)?.diff(&history.draft(journal)?);
        let seen = &history.observations;
        let none_failed = seen.iter().all(Observation::is_flawless);
        Ok(Self {
            all_passed: (none_failed && !seen.is_empty()).then_some(seen.len()),
            run: run.path().into(),
            state: match (&history.finish, running) {
                (Some(_), _) => State::Finished,
                (None, true) => State::Running,
                (None, false) => State::Stopped,
            },
            reason: history.finish.as_ref().map(|finish| finish.reason),
            simulated: plan.models.is_simulated(),
            skill: nearby(&plan.skill_path),
            repository: nearby(&job.repository),
            branch: job.branch.clone(),
            commit: history.tip.clone(),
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
            spend: journal.spend()?.into(),
            job: job.clone(),
            caps: plan.caps,
        })
    }

    /// Every step and gate, then the summary.
    pub fn with_table(&self) -> String {
        let mut table = String::from("step  outcome   edit\n");
        for step in &self.steps {
            table += &step.to_string();
            table.extend(
                self.gates
                    .iter()
                    .filter(|gate| gate.after_step == step.step)
                    .map(|gate| gate_line(gate) + "\n"),
            );
        }
        format!("{table}\n{self}")
    }

    fn changes(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.unproven_diff.is_empty() && self.state == State::Finished {
            writeln!(f, "Unproven draft:\n{}", self.unproven_diff)?;
        }
        let failed = self
            .gates
            .last()
            .filter(|gate| gate.ruling.verdict != Verdict::Accepted && !self.accepted.is_empty());
        failed.iter().try_for_each(|gate| writeln!(f, "{}", gate_line(gate)))?;
        match (self.state, self.reason) {
            (_, Some(reason)) => writeln!(f, "Finished: {reason}."),
            (State::Running, _) => writeln!(f, "Running."),
            _ => writeln!(f, "Stopped before the end."),
        }?;
        if !self.accepted.is_empty() {
            writeln!(f, "Accepted {}:", count(self.accepted.len(), "edit"))?;
            return self.accepted.iter().try_for_each(|edit| writeln!(f, "  {edit}"));
        }
        let why = match (self.gates.last(), self.all_passed) {
            (Some(Gate { ruling, .. }), _) => {
                format!("The last gate's verdict was {}: {}.", ruling.verdict, ruling.reason)
            }
            (_, Some(passed)) if self.state == State::Finished => format!(
                "Nothing failed in {} on train, so the editor had nothing to fix; add tasks that the skill gets wrong.",
                count(passed, "rollout")
            ),
            _ if self.job.settings.draft_only => "With --draft-only there is no gate.".into(),
            _ if self.state != State::Finished => "No gate has been held yet.".into(),
            _ if self.steps.is_empty() => "The editor was never asked.".into(),
            _ if self.unproven_diff.is_empty() => "No edit was shown to help on train.".into(),
            _ => "No calls were left for a gate.".into(),
        };
        writeln!(f, "Nothing is accepted. {why}")
    }

    fn figures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let label = label(self.simulated);
        let accepted: Vec<_> =
            self.gates.iter().filter(|gate| gate.ruling.verdict == Verdict::Accepted).collect();
        match &self.test {
            Some(test) if accepted.is_empty() => {
                writeln!(
                    f,
                    "Test{label}: the unchanged skill scores {:.2} on {}.",
                    test.scores.before,
                    count(test.tasks, "task")
                )?;
            }
            Some(test) => {
                let solved = test.solved.map(|share| 100.0 * share);
                writeln!(
                    f,
                    "Test{label}: {test}; solved {:.0}% -> {:.0}%.",
                    solved.before, solved.after
                )?;
            }
            None if accepted.is_empty() => {}
            None => {
                accepted
                    .iter()
                    .try_for_each(|gate| writeln!(f, "Val{label}: {}.", gate.ruling.val))?;
                writeln!(
                    f,
                    "There is no test figure, and val chose this skill, so the val figure is optimistic."
                )?;
            }
        }
        if let Some(draft) = &self.draft_test {
            writeln!(f, "Test of the unproven draft{label}: {draft}.")?;
        }
        let last_val = self.gates.last().map(|gate| ("val", &gate.ruling.val));
        let test = self.draft_test.as_ref().or(self.test.as_ref());
        let (whose, val) = match self.accepted.is_empty() {
            true if self.unproven_diff.is_empty() => ("The candidate", last_val),
            true => ("The draft", last_val),
            false => ("The new skill", None),
        };
        for (split, comparison) in val.into_iter().chain(test.map(|test| ("test", test))) {
            let worse = comparison.worse();
            if !worse.is_empty() {
                writeln!(f, "{whose} scored lower on {split} {}.", name_tasks(&worse))?;
            }
        }
        test.iter().try_for_each(|test| super::comparison::remarks(f, test))?;
        writeln!(f, "Spent: {}.", self.spend.spend)
    }
}

impl fmt::Display for TrainingSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.changes(f)?;
        self.figures(f)?;
        let (run, skill) = (shell_word(&self.run), shell_word(&self.skill));
        if !self.accepted.is_empty() {
            writeln!(f, "Committed to {} in {}", self.branch, self.repository.display())?;
            writeln!(f, "To adopt it: skillwhet export {run} --out {skill}")?;
        } else if !self.unproven_diff.is_empty() {
            writeln!(
                f,
                "To take the unproven draft: skillwhet export {run} --draft --out {skill}"
            )?;
        }
        if self.accepted.is_empty()
            && self.reason == Some(Reason::Budget)
            && self.all_passed.is_none()
        {
            writeln!(f, "To train on: {}", resume_with_more(&self.run, self.caps, LEAST_CALLS))?;
        }
        Ok(())
    }
}
