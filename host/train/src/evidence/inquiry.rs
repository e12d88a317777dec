//! The rollouts that would tell more about harm.

use std::collections::BTreeSet;

use super::{
    Evidence,
    cell::{Effect, SPOILT},
    harm::TOUCHES,
    information,
};
use crate::history::EditId;

/// A cell with less blame to share than this is not looked into.
const SUSPICIOUS: f64 = 0.15;

/// A rollout that could tell which edit, if any, breaks a cell.
pub struct Inquiry {
    pub cell: usize,
    pub without: BTreeSet<EditId>,
    pub bits: f64,
}

impl Evidence<'_> {
    /// For each suspicious cell: the draft as it is, and the draft without half of the suspects.
    pub fn inquiries(&self) -> Vec<Inquiry> {
        let mut inquiries = Vec::new();
        for (cell, blames) in self.blames.iter().enumerate() {
            let mut suspects: Vec<_> =
                blames.iter().copied().filter(|(edit, _)| self.drafted[*edit]).collect();
            let total: f64 = suspects.iter().map(|(_, blame)| blame).sum();
            if total < SUSPICIOUS {
                continue;
            }
            suspects.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut half = BTreeSet::new();
            let mut blamed = 0.0;
            for (edit, blame) in &suspects {
                if half.is_empty() || blamed + blame / 2.0 < total / 2.0 {
                    half.insert(*edit);
                    blamed += blame;
                }
            }
            let view = self.view(cell, None, false);
            let innocent = view.fit(|_| Effect::Nothing).pass_rate(Effect::Nothing);
            let unspoilt = view.fit(self.spoilt_by(suspects[0].0)).pass_rate(Effect::Nothing);
            let outcomes = |blamed_out: f64| {
                [
                    (1.0 - total, innocent),
                    (blamed_out, unspoilt),
                    (total - blamed_out, unspoilt * SPOILT),
                ]
            };
            inquiries.push(Inquiry {
                cell,
                without: BTreeSet::new(),
                bits: information(&outcomes(0.0)),
            });
            inquiries.push(Inquiry { cell, without: half, bits: information(&outcomes(blamed)) });
        }
        inquiries
    }

    /// By task: what it would tell to see whether the drafted edits that it has not met break it.
    pub fn unmet(&self) -> impl Fn(usize) -> f64 {
        let bits = |edit: EditId| {
            let harm = self.harm[edit];
            (edit, information(&[(1.0 - harm, 0.97), (harm, 0.97 - TOUCHES * (1.0 - SPOILT))]))
        };
        let drafted: Vec<_> = self.draft.edits().into_iter().map(bits).collect();
        move |task| {
            let observations = &self.table.tasks[task].observations;
            let met = |edit| observations.iter().any(|seen| self.table.in_force(*seen, edit));
            drafted.iter().filter(|(edit, _)| !met(*edit)).map(|(_, bits)| bits).sum()
        }
    }
}
