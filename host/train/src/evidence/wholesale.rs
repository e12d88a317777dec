//! Edits that may have spoilt a narrow check on nearly every task. Cell by cell, that would pass
//! for a check which often fails anyway.

use skillwhet_runner::Sides;

use super::{Evidence, cell::SPOILT, harm::Suspect};
use crate::history::{EditId, Fate};

/// The chance that a harmful edit does so.
const WHOLESALE: f64 = 0.2;

/// How one check fares over its cells, each counting once, without and with an edit.
#[derive(Clone, Default)]
struct Record {
    cells_without: f64,
    passes_without: f64,
    passes_with: f64,
    failures_with: f64,
}

impl Record {
    fn add(&mut self, rates: Sides<Option<f64>>) {
        if let Some(rate) = rates.before {
            self.cells_without += 1.0;
            self.passes_without += rate;
        }
        // A task that fails without the edit too says nothing against it.
        if let Some(rate) = rates.after.filter(|_| rates.before.is_none_or(|rate| rate > 0.5)) {
            self.passes_with += rate;
            self.failures_with += 1.0 - rate;
        }
    }

    /// How much likelier the results are if the edit spoils the check.
    fn ratio(&self) -> f64 {
        let usual = ((self.passes_without + 0.5) / (self.cells_without + 1.0)).min(0.95);
        let per_failure = ((1.0 - SPOILT * usual) / (1.0 - usual)).ln();
        (self.passes_with * SPOILT.ln() + self.failures_with * per_failure).min(200.0).exp()
    }
}

impl Evidence<'_> {
    pub(super) fn wholesale_suspects(&self, check: usize) -> Vec<Suspect> {
        let Evidence { table, history, .. } = self;
        let column = &table.checks[check];
        let failing = |cell: &&usize| table.cells[**cell].has_failed();
        if column.broad || column.cells.iter().filter(failing).count() < 3 {
            return Vec::new();
        }
        let mut records = vec![Record::default(); history.edits.len()];
        for &cell in &column.cells {
            let rate = table.cells[cell].pass_rate();
            let (presences, mut records) = (table.presences(cell), records.iter_mut());
            // Neighbouring edits were mostly in force together.
            for alike in presences.chunk_by(PartialEq::eq) {
                let rates = Sides { before: rate(!alike[0]), after: rate(alike[0]) };
                records.by_ref().take(alike.len()).for_each(|record| record.add(rates));
            }
        }
        let touches = WHOLESALE / table.checks.len() as f64;
        let suspect = |edit: EditId| Suspect::new(edit, touches, records[edit].ratio());
        let is_suspect = |edit: &EditId| {
            history.edits[*edit].fate() != Some(Fate::Useless) && self.aim(*edit) != Some(check)
        };
        (0..history.edits.len()).filter(is_suspect).map(suspect).collect()
    }
}
