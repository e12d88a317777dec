//! Where a training run stands: what changed, how sure that is, what it cost, and what to do next.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use skillwhet_core::{storage::Journal, text::count};
use skillwhet_store::RunFolder;
use skillwhet_train::history::{
    Comparison, FinishReason, Gate, History, Observation, Verdict, name_tasks,
};

use super::{
    Resume, Spent, label, nearby, shell_word,
    steps::{StepRow, gate_line},
};
use crate::{
    commands::{TrainJob, obstacle_to_adoption},
    run::Plan,
};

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
    reason: Option<FinishReason>,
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
    /// How to train on, if a higher cap could lead to a first accepted edit.
    #[serde(skip)]
    resume: Option<Resume>,
    /// What has become of the skill's folder, if the result cannot be exported to it.
    #[serde(skip)]
    obstacle: Option<&'static str>,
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
        let all_passed = (none_failed && !seen.is_empty()).then_some(seen.len());
        let reason = history.finish.as_ref().map(|finish| finish.reason);
        let is_draft = history.accepted_edits().is_empty();
        let could_gain = is_draft
            && reason == Some(FinishReason::Budget)
            && all_passed.is_none()
            && plan
                .read_suite(run)
                .is_ok_and(|suite| !job.settings.is_risk_spent(&suite, &history));
        Ok(Self {
            all_passed,
            resume: could_gain.then(|| Resume::of(run, plan)).transpose()?,
            obstacle: obstacle_to_adoption(run, plan, is_draft),
            run: run.path().into(),
            state: match (&history.finish, running) {
                (Some(_), _) => State::Finished,
                (None, true) => State::Running,
                (None, false) => State::Stopped,
            },
            reason,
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
            .filter(|gate| gate.result.verdict != Verdict::Accepted && !self.accepted.is_empty());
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
            (Some(Gate { result, .. }), _) => {
                format!("The last gate's verdict was {}: {}.", result.verdict, result.reason)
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

    /// How to export the result: into the skill's folder, or else to `name` in the run's.
    fn export(&self, f: &mut fmt::Formatter, aim: &str, flag: &str, name: &str) -> fmt::Result {
        let (aim, out) = match self.obstacle {
            None => (aim.into(), self.skill.clone()),
            Some(obstacle) => {
                writeln!(f, "The skill at {} {obstacle}.", self.skill.display())?;
                (format!("get a copy of the run's {name}"), self.run.join(name))
            }
        };
        writeln!(
            f,
            "To {aim}: skillwhet export {}{flag} --out {}",
            shell_word(&self.run),
            shell_word(&out)
        )
    }

    fn figures(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let label = label(self.simulated);
        let accepted: Vec<_> =
            self.gates.iter().filter(|gate| gate.result.verdict == Verdict::Accepted).collect();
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
                    .try_for_each(|gate| writeln!(f, "Val{label}: {}.", gate.result.val))?;
                writeln!(
                    f,
                    "There is no test figure, and val chose this skill, so the val figure is optimistic."
                )?;
            }
        }
        if let Some(draft) = &self.draft_test {
            writeln!(f, "Test of the unproven draft{label}: {draft}.")?;
        }
        let last_val = self.gates.last().map(|gate| ("val", &gate.result.val));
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
        if !self.accepted.is_empty() {
            writeln!(f, "Committed to {} in {}", self.branch, self.repository.display())?;
            self.export(f, "adopt it", "", "best")?;
        } else if !self.unproven_diff.is_empty() {
            self.export(f, "take the unproven draft", " --draft", "draft")?;
        }
        self.resume
            .iter()
            .try_for_each(|it| writeln!(f, "To train on: {}", it.with_more(LEAST_CALLS)))
    }
}
