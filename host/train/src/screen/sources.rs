//! The failures that each edit was written from, which is where its effect most likely lies.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::{IndexVec, index_vec};

use super::table::{CellIndex, Table};
use crate::history::{EditId, EditResult, History, ObservationId, ProposedEdit, Step};

/// Whether the editor named a receipt as one that an edit fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// Nothing that sets it apart from the others in its request.
    Shown,
    Cited,
    /// It cited others, and not this one.
    PassedOver,
}

/// One failed check in a receipt.
#[derive(Clone, Copy, Debug)]
pub struct SourceFailure {
    pub cell: CellIndex,
    pub mention: Mention,
    /// One over the number of failures in the receipt.
    pub share: f32,
    /// One over the number of those that are in this cell's group.
    pub share_of_group: f32,
}

/// By edit: what it was meant to mend, and what the editor has since blamed on it.
#[derive(Default)]
pub struct Sources {
    pub meant: IndexVec<EditId, Vec<SourceFailure>>,
    pub blamed: IndexVec<EditId, Vec<SourceFailure>>,
}

impl Sources {
    /// The failures that an edit was written from.
    pub fn of_edit(&self, edit: EditId) -> impl Iterator<Item = &SourceFailure> {
        self.meant[edit].iter().filter(|source| source.mention != Mention::PassedOver)
    }

    pub fn of(steps: &[Step], history: &History, table: &Table) -> Self {
        let edits = table.presence.len();
        let mut meant: IndexVec<EditId, BTreeMap<CellIndex, SourceFailure>> =
            index_vec![BTreeMap::new(); edits];
        let mut blamed = meant.clone();
        for step in steps {
            for edit in &step.edits {
                let sources =
                    || of_edit(edit, step, history, table).into_iter().map(|it| (it.cell, it));
                match &edit.result {
                    EditResult::Applied(patch) => {
                        // A rewrite is meant to do its parents' work too.
                        let parents = patch.rewrites.iter().flat_map(|old| meant[*old].clone());
                        let (passed_over, named): (Vec<_>, Vec<_>) = parents
                            .chain(sources())
                            .partition(|(_, it)| it.mention == Mention::PassedOver);
                        meant[patch.id] = passed_over.into_iter().chain(named).collect();
                    }
                    EditResult::Disputes(edits) => {
                        edits.iter().for_each(|edit| {
                            blamed[*edit].extend(
                                sources().filter(|(_, it)| it.mention != Mention::PassedOver),
                            )
                        });
                    }
                    EditResult::Refused(_) => {}
                }
            }
        }
        let lists = |maps: IndexVec<EditId, BTreeMap<_, SourceFailure>>| {
            maps.into_iter().map(|map| map.into_values().collect()).collect()
        };
        Self { meant: lists(meant), blamed: lists(blamed) }
    }
}

fn of_edit(
    edit: &ProposedEdit,
    step: &Step,
    history: &History,
    table: &Table,
) -> Vec<SourceFailure> {
    // A list that every edit of a reply has says nothing about any one of them.
    let lists: BTreeSet<_> = step.edits.iter().map(|edit| &edit.fixes).collect();
    let is_cited = !edit.fixes.is_empty() && (lists.len() > 1 || step.edits.len() == 1);
    let mention = |receipt| match () {
        _ if !edit.fixes.is_empty() && !edit.fixes.contains(&receipt) => Mention::PassedOver,
        _ if is_cited || edit.fixes.len() == 1 || step.receipts.len() == 1 => Mention::Cited,
        _ => Mention::Shown,
    };
    let of_receipt = |&receipt: &ObservationId| {
        let failures = table.failures(table.task_of(&history.observations[receipt]), receipt);
        let group = |cell: &CellIndex| table.cells[*cell].group;
        let source = |cell: &CellIndex| SourceFailure {
            cell: *cell,
            mention: mention(receipt),
            share: 1.0 / failures.len() as f32,
            share_of_group: 1.0
                / failures.iter().filter(|it| group(it) == group(cell)).count() as f32,
        };
        failures.iter().map(source).collect::<Vec<_>>()
    };
    step.receipts.iter().flat_map(of_receipt).collect()
}
