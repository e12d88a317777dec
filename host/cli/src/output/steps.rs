//! A training run step by step, as it happens and as a table.

use std::{collections::HashMap, fmt};

use skillwhet_core::text::{count, one_line};
use skillwhet_lib::summary::StepRow;
use skillwhet_train::history::{
    EditId, EditResult, Event, Gate, History, Nomination, ScreenVerdict, Step,
};

use super::{Draw, Terminal};

impl Draw for StepRow {
    fn draw(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.edits.is_empty() {
            let why =
                self.problem.as_ref().map_or("the editor proposed nothing".into(), |problem| {
                    format!("the reply was unusable: {problem}")
                });
            return writeln!(f, "{:>4}  {:8}  {why}", self.step, "-");
        }
        self.edits.iter().try_for_each(|row| {
            writeln!(f, "{:>4}  {:8}  {}", self.step, row.outcome, one_line(&row.edit, 100))
        })
    }
}

pub fn gate_line(gate: &Gate) -> String {
    format!(
        "gate {}: {}. Val {}; {}",
        gate.number, gate.result.verdict, gate.result.val, gate.result.reason
    )
}

/// What was last said of each edit, since a candidate's edits are all screened again.
pub type Told = HashMap<EditId, &'static str>;

/// Tells the user of each decision as it is made.
pub fn tell(terminal: &Terminal, told: &mut Told, history: &History, events: &[Event]) {
    for event in events {
        match event {
            Event::Proposed(step) => tell_step(terminal, step),
            Event::Screened { edit, screening } => {
                let outcome =
                    if screening.verdict == ScreenVerdict::Kept { "kept" } else { "dropped" };
                let summary = &history.edits[*edit].summary;
                if told.insert(*edit, outcome) != Some(outcome) {
                    terminal.note(&format!("  {outcome}: {summary}\n    {screening}"));
                }
            }
            Event::Gated(gate) => terminal.note(&gate_line(gate)),
            Event::Missed { task, problem } => {
                terminal.warn(&format!("train task `{task}` got no score: {problem}"))
            }
            Event::Observed(seen) => super::evaluation::advice(seen.ending)
                .into_iter()
                .for_each(|advice| terminal.warn(advice)),
            Event::Nominated(Nomination { edits, allowance: Some(_), .. }) => terminal
                .note(&format!("trying a candidate with {} on val", count(edits.len(), "edit"))),
            Event::Started { .. } | Event::Nominated(_) | Event::Finished(_) => {}
        }
    }
}

fn tell_step(terminal: &Terminal, step: &Step) {
    let (edits, receipts) =
        (count(step.edits.len(), "edit"), count(step.receipts.len(), "receipt"));
    terminal.note(&match &step.problem {
        Some(problem) => {
            format!("step {}: the editor's reply was unusable: {problem}", step.number)
        }
        None => format!("step {}: {edits} from {receipts}", step.number),
    });
    for edit in &step.edits {
        if let EditResult::Refused(why) = &edit.result {
            terminal.note(&format!("  refused: {}\n    {}", edit.summary, one_line(why, 300)));
        }
    }
}
