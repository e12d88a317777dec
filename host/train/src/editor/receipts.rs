//! Which failures the editor is shown.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    history::{EditResult, History, ObservationId, ProposedEdit},
    screen::{CellIndex, Screen, TaskIndex},
};

/// How many of a task's latest rollouts may serve as its receipt.
const RECENT_ROLLOUTS: usize = 3;
/// A check that is expected to fail less often than this is treated as noise.
const MIN_FAILURE_RATE: f32 = 0.4;
/// A graded score's shortfall counts this many times, since it is seldom near the whole score.
const GRADED_WEIGHT: f32 = 3.0;
/// A failure is out of date if an edit that its rollout lacked has this chance of mending it.
const STALE_PROBABILITY: f32 = 0.12;
/// A failure's worth is multiplied by this each time that the editor is shown it.
const DECAY_PER_SHOWING: f32 = 0.6;
/// A failure whose worth has fallen below this is not shown again.
const MIN_WORTH: f32 = 0.12;
/// A receipt's worth is multiplied by this for each of its failures that is not worth an edit. So
/// is a check's, for each receipt of that check which is already in the request.
const DISCOUNT: f32 = 0.85;

/// What the working draft still gets wrong, and is worth showing.
pub struct Failures<'a> {
    screen: &'a Screen,
    history: &'a History,
    /// For each cell that is worth an edit: how much.
    worths: HashMap<CellIndex, f32>,
    receipts: Vec<ReceiptOption>,
}

struct ReceiptOption {
    task: TaskIndex,
    observation: ObservationId,
    /// The failures that are worth an edit.
    open: Vec<CellIndex>,
    /// How many others it has.
    others: usize,
}

impl<'a> Failures<'a> {
    pub fn new(screen: &'a Screen, history: &'a History) -> Self {
        let Screen { table, belief, .. } = screen;
        let draft = belief.in_force(&history.working_edits());
        let shortfall = |&cell: &CellIndex| {
            let weight = if table.cells[cell].is_graded() { GRADED_WEIGHT } else { 1.0 };
            (cell, (weight * belief.shortfall(cell, &draft)).min(1.0))
        };
        let shortfalls = table.groups.iter().flatten().map(shortfall);
        let mut worths: HashMap<_, _> =
            shortfalls.filter(|(_, it)| *it > MIN_FAILURE_RATE).collect();
        for step in history.steps.iter().filter(|step| step.problem.is_none()) {
            for &receipt in step.receipts.iter().filter(|it| !was_refused(&step.edits, **it)) {
                for cell in table.failures(table.task_of(&history.observations[receipt]), receipt) {
                    worths.entry(cell).and_modify(|worth| *worth *= DECAY_PER_SHOWING);
                }
            }
        }
        worths.retain(|_, worth| *worth >= MIN_WORTH);

        let mut receipts = Vec::new();
        for (task, row) in table.tasks.iter_enumerated() {
            for &(observation, ref edits) in row.rollouts.iter().rev().take(RECENT_ROLLOUTS) {
                let then = belief.in_force(&**edits);
                let (open, others): (Vec<_>, Vec<_>) =
                    table.failures(task, observation).into_iter().partition(|cell| {
                        worths.contains_key(cell)
                            && belief.may_be_mended(*cell, &then, &draft) < STALE_PROBABILITY
                    });
                if !open.is_empty() {
                    receipts.push(ReceiptOption { task, observation, open, others: others.len() });
                }
            }
        }
        Self { screen, history, worths, receipts }
    }

    /// By task: what a receipt from the working draft would be worth, if there is none as good.
    pub fn wanted(&self) -> impl Fn(TaskIndex) -> f32 {
        let shown: BTreeSet<_> = self.receipts.iter().flat_map(|receipt| &receipt.open).collect();
        move |task| {
            let cells =
                self.screen.table.tasks[task].cells.iter().filter(|cell| !shown.contains(cell));
            cells.filter_map(|cell| self.worths.get(cell)).copied().fold(0.0, f32::max)
        }
    }

    /// At most `most` observations, of the few `checks` with the most to gain; or none, if the
    /// editor would have nothing new to go on.
    pub fn choose(&self, most: usize, checks: usize) -> Vec<ObservationId> {
        let group = |cell: &CellIndex| self.screen.table.cells[*cell].group;
        let mut totals = BTreeMap::new();
        for cell in self.receipts.iter().flat_map(|receipt| &receipt.open).collect::<BTreeSet<_>>()
        {
            *totals.entry(group(cell)).or_insert(0.0) += self.worths[cell];
        }
        let mut totals: Vec<(_, f32)> = totals.into_iter().collect();
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut totals: BTreeMap<_, _> = totals.into_iter().take(checks).collect();

        let (mut chosen, mut left) = (Vec::new(), Vec::from_iter(&self.receipts));
        while chosen.len() < most {
            let worth = |receipt: &ReceiptOption| {
                let each = receipt
                    .open
                    .iter()
                    .filter_map(|it| Some(self.worths[it] * totals.get(&group(it))?));
                each.fold(0.0, f32::max) * DISCOUNT.powi(receipt.others.min(16) as i32)
            };
            let best =
                left.iter().rev().map(|it| (worth(it), *it)).max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, best)) = best.filter(|(worth, _)| *worth > 0.0) else { break };
            chosen.push(best.observation);
            left.retain(|other| other.task != best.task);
            for group in best.open.iter().map(group).collect::<BTreeSet<_>>() {
                totals.entry(group).and_modify(|total| *total *= DISCOUNT);
            }
        }
        if chosen.iter().any(|receipt| self.is_news(*receipt)) { chosen } else { Vec::new() }
    }

    /// Whether the editor has yet to see a receipt, or to hear what became of its edits for it.
    fn is_news(&self, receipt: ObservationId) -> bool {
        let History { steps, edits, .. } = self.history;
        let is_settled = |edit: &ProposedEdit| match &edit.result {
            EditResult::Refused(_) => true,
            EditResult::Applied(patch) => !edits[patch.id].is_on_trial(),
            EditResult::Disputes(_) => false,
        };
        let last = steps.iter().rfind(|step| step.receipts.contains(&receipt));
        last.is_none_or(|step| step.problem.is_some() || step.edits.iter().any(is_settled))
    }
}

/// Whether there were edits for a receipt and all were refused, so that nothing was tried on it.
fn was_refused(edits: &[ProposedEdit], receipt: ObservationId) -> bool {
    let answers =
        edits.iter().filter(|edit| edit.fixes.is_empty() || edit.fixes.contains(&receipt));
    answers.map(|edit| matches!(edit.result, EditResult::Refused(_))).min() == Some(true)
}
