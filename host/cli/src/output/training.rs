//! Where a training run stands: what changed, how sure that is, what it cost, and what to do next.

use std::fmt;

use skillwhet_core::text::count;
use skillwhet_lib::summary::{State, TrainingSummary};
use skillwhet_train::history::{Gate, Verdict, name_tasks};

use super::{Draw, export::Export, label, resume, steps::gate_line};

/// Fewer calls are seldom enough to prove anything.
const LEAST_CALLS: u64 = 100;

impl Draw for TrainingSummary {
    fn draw(&self, f: &mut fmt::Formatter) -> fmt::Result {
        changes(self, f)?;
        figures(self, f)?;
        let export = Export { run: &self.run, skill: &self.skill, adoption: self.adoption };
        if !self.accepted.is_empty() {
            if self.is_on_branch {
                writeln!(f, "Committed to {} in {}", self.branch, self.repository.display())?;
            }
            export.draw(f, "adopt it", "", "best")?;
        } else if !self.unproven_diff.is_empty() {
            export.draw(f, "take the unproven draft", " --draft", "draft")?;
        }
        self.resumption
            .iter()
            .try_for_each(|it| writeln!(f, "To train on: {}", resume::with_more(it, LEAST_CALLS)))
    }
}

/// Every step and gate.
pub fn table(summary: &TrainingSummary) -> String {
    let mut table = String::from("step  outcome   edit\n");
    for step in &summary.steps {
        table += &step.drawn().to_string();
        table.extend(
            summary
                .gates
                .iter()
                .filter(|gate| gate.after_step == step.step)
                .map(|gate| gate_line(gate) + "\n"),
        );
    }
    table
}

fn changes(summary: &TrainingSummary, f: &mut fmt::Formatter) -> fmt::Result {
    if !summary.unproven_diff.is_empty() && summary.state == State::Finished {
        writeln!(f, "Unproven draft:\n{}", summary.unproven_diff)?;
    }
    let failed = summary
        .gates
        .last()
        .filter(|gate| gate.result.verdict != Verdict::Accepted && !summary.accepted.is_empty());
    failed.iter().try_for_each(|gate| writeln!(f, "{}", gate_line(gate)))?;
    match (summary.state, summary.reason) {
        (_, Some(reason)) => writeln!(f, "Finished: {reason}."),
        (State::Running, _) => writeln!(f, "Running."),
        _ => writeln!(f, "Stopped before the end."),
    }?;
    if !summary.accepted.is_empty() {
        writeln!(f, "Accepted {}:", count(summary.accepted.len(), "edit"))?;
        return summary.accepted.iter().try_for_each(|edit| writeln!(f, "  {edit}"));
    }
    let why = match (summary.gates.last(), summary.all_passed) {
        (Some(Gate { result, .. }), _) => {
            format!("The last gate's verdict was {}: {}.", result.verdict, result.reason)
        }
        (_, Some(passed)) if summary.state == State::Finished => format!(
            "Nothing failed in {} on train, so the editor had nothing to fix; add tasks that the skill gets wrong.",
            count(passed, "rollout")
        ),
        _ if summary.draft_only => "With --draft-only there is no gate.".into(),
        _ if summary.state != State::Finished => "No gate has been held yet.".into(),
        _ if summary.steps.is_empty() => "The editor was never asked.".into(),
        _ if summary.unproven_diff.is_empty() => "No edit was shown to help on train.".into(),
        _ => "No calls were left for a gate.".into(),
    };
    writeln!(f, "Nothing is accepted. {why}")
}

fn figures(summary: &TrainingSummary, f: &mut fmt::Formatter) -> fmt::Result {
    let label = label(summary.simulated);
    let accepted: Vec<_> =
        summary.gates.iter().filter(|gate| gate.result.verdict == Verdict::Accepted).collect();
    match &summary.test {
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
            accepted.iter().try_for_each(|gate| writeln!(f, "Val{label}: {}.", gate.result.val))?;
            writeln!(
                f,
                "There is no test figure, and val chose this skill, so the val figure is optimistic."
            )?;
        }
    }
    if let Some(draft) = &summary.draft_test {
        writeln!(f, "Test of the unproven draft{label}: {draft}.")?;
    }
    let last_val = summary.gates.last().map(|gate| ("val", &gate.result.val));
    let test = summary.draft_test.as_ref().or(summary.test.as_ref());
    let (whose, val) = match summary.accepted.is_empty() {
        true if summary.unproven_diff.is_empty() => ("The candidate", last_val),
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
    writeln!(f, "Spent: {}.", summary.spend.spend)
}
