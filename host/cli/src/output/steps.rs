//! A training run step by step: as it happens, as a table, and as `results.tsv`.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
};

use serde::Serialize;
use skillwhet_core::text::{count, one_line};
use skillwhet_store::HeldRun;
use skillwhet_train::{
    Watcher,
    history::{
        EditId, EditResult, Event, Gate, History, Nomination, ProposedEdit, ScreenVerdict, Step,
    },
};

use super::Terminal;

/// What became of one edit.
#[derive(Serialize)]
pub struct EditRow {
    pub edit: String,
    pub outcome: String,
    pub evidence: String,
}

impl EditRow {
    pub fn new(history: &History, edit: &ProposedEdit) -> Self {
        let (outcome, evidence) = match &edit.result {
            EditResult::Refused(why) => ("refused".into(), one_line(why, 300)),
            EditResult::Disputes(_) => {
                ("noted".into(), "the edit that it takes back was put under suspicion".into())
            }
            EditResult::Applied(patch) => {
                let screening = history.edits[patch.id].screening.as_ref();
                (
                    history.status(patch.id).to_string(),
                    screening.map(ToString::to_string).unwrap_or_default(),
                )
            }
        };
        Self { edit: edit.summary.clone(), outcome, evidence }
    }
}

#[derive(Serialize)]
pub struct StepRow {
    pub step: usize,
    pub receipts: usize,
    pub problem: Option<String>,
    pub edits: Vec<EditRow>,
}

impl StepRow {
    pub fn new(history: &History, step: &Step) -> Self {
        let edits = step.edits.iter().map(|edit| EditRow::new(history, edit)).collect();
        Self {
            step: step.number,
            receipts: step.receipts.len(),
            problem: step.problem.clone(),
            edits,
        }
    }
}

impl fmt::Display for StepRow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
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

pub fn results_tsv(history: &History) -> String {
    // A spreadsheet would run a cell that starts like a formula, and join cells at a quote.
    let cell = |text: &str| {
        let line = one_line(text, 1000);
        if line.starts_with(['=', '+', '-', '@', '"']) { format!("'{line}") } else { line }
    };
    let mut rows = vec![["step", "kind", "outcome", "what", "evidence"].map(String::from)];
    for step in &history.steps {
        let edits = StepRow::new(history, step).edits.into_iter();
        rows.extend(edits.map(|row| {
            [step.number.to_string(), "edit".into(), row.outcome, row.edit, row.evidence]
        }));
        rows.extend(history.gates.iter().filter(|gate| gate.after_step == step.number).map(
            |Gate { result, commit, .. }| {
                let evidence = format!("{}; {}", result.val, result.reason);
                [
                    step.number.to_string(),
                    "gate".into(),
                    result.verdict.to_string(),
                    commit.clone(),
                    evidence,
                ]
            },
        ));
    }
    let tests = history
        .finish
        .iter()
        .flat_map(|it| [("best", &it.test), ("unproven draft", &it.draft_test)]);
    rows.extend(tests.filter_map(|(skill, test)| {
        let what = format!("the seed skill against the {skill}");
        Some([String::new(), "test".into(), String::new(), what, test.as_ref()?.to_string()])
    }));
    rows.iter().map(|row| row.each_ref().map(|text| cell(text)).join("\t") + "\n").collect()
}

/// Tells the user of each decision as it is made, and keeps `results.tsv` up to date.
pub struct Reporter {
    pub terminal: Terminal,
    pub run: Arc<HeldRun>,
    /// What was last said of each edit, since a candidate's edits are all screened again.
    pub told: Mutex<HashMap<EditId, &'static str>>,
}

impl Watcher for Reporter {
    fn recorded(&self, history: &History, events: &[Event]) {
        for event in events {
            match event {
                Event::Proposed(step) => self.step(step),
                Event::Screened { edit, screening } => {
                    let outcome =
                        if screening.verdict == ScreenVerdict::Kept { "kept" } else { "dropped" };
                    let summary = &history.edits[*edit].summary;
                    if self.told.lock().unwrap().insert(*edit, outcome) != Some(outcome) {
                        self.terminal.note(&format!("  {outcome}: {summary}\n    {screening}"));
                    }
                }
                Event::Gated(gate) => self.terminal.note(&gate_line(gate)),
                Event::Missed { task, problem } => {
                    self.warn(&format!("train task `{task}` got no score: {problem}"))
                }
                Event::Observed(seen) => super::evaluation::advice(seen.ending)
                    .into_iter()
                    .for_each(|advice| self.warn(advice)),
                Event::Nominated(Nomination { edits, allowance: Some(_), .. }) => {
                    self.terminal.note(&format!(
                        "trying a candidate with {} on val",
                        count(edits.len(), "edit")
                    ))
                }
                Event::Started { .. } | Event::Nominated(_) | Event::Finished(_) => {}
            }
        }
        if events.iter().any(|event| !matches!(event, Event::Observed(_)))
            && let Err(error) = self.run.write_file("results.tsv", results_tsv(history).as_bytes())
        {
            self.warn(&error.to_string());
        }
    }

    fn warn(&self, message: &str) {
        self.terminal.warn(message);
    }
}

impl Reporter {
    fn step(&self, step: &Step) {
        let (edits, receipts) =
            (count(step.edits.len(), "edit"), count(step.receipts.len(), "receipt"));
        self.terminal.note(&match &step.problem {
            Some(problem) => {
                format!("step {}: the editor's reply was unusable: {problem}", step.number)
            }
            None => format!("step {}: {edits} from {receipts}", step.number),
        });
        for edit in &step.edits {
            if let EditResult::Refused(why) = &edit.result {
                self.terminal.note(&format!(
                    "  refused: {}\n    {}",
                    edit.summary,
                    one_line(why, 300)
                ));
            }
        }
    }
}
