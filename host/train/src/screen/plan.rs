//! Chooses a round's train rollouts: those that will tell the most about the edits in doubt.
//!
//! A rollout is valued by its information. One unit removes all doubt about whether one edit acts
//! on one check.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use index_vec::IndexVec;
use skillwhet_core::Digest;

use super::{
    Screen,
    belief::{InForce, SAMPLES, each, mean},
    choice::Choice,
    table::{CellIndex, TaskIndex},
};
use crate::history::{EditId, History};

/// A rollout that is worth less than this is not made.
const MIN_TRIAL_VALUE: f32 = 0.025;
/// The worth of a first look at a task, for each check that a task has on average.
const FIRST_ROLLOUT_VALUE: f32 = 0.06;
/// The worth of a fresh receipt of a sure failure.
const FRESH_RECEIPT_VALUE: f32 = 0.3;
/// The worth of trying the kept edits on a task that has not met them all.
const COVERAGE_VALUE: f32 = 0.03;
/// Information counts this many times on a failure that the edit was written from, since an edit
/// that does nothing there most likely does nothing at all.
const SOURCE_WEIGHT: f32 = 5.0;
/// The least that it matters to learn more of an edit that is on trial, and of one that is kept.
const MIN_DOUBT: [f32; 2] = [0.3, 0.05];
/// The most edits that are tried in and out of one rollout.
const MAX_SWITCHED_EDITS: usize = 5;
/// A task that gets no score this often is set aside.
const MAX_MISSES: u32 = 2;

/// One train rollout to make.
pub struct Trial {
    pub task: TaskIndex,
    pub edits: Arc<BTreeSet<EditId>>,
    pub repeat: u32,
}

/// A rollout that could be made.
#[derive(Clone)]
struct TrialOption {
    task: TaskIndex,
    edits: InForce,
    /// By edit: the information that its result would bring.
    information: BTreeMap<EditId, f32>,
    /// What it is worth apart from that.
    bonus: f32,
    /// The chance that its result is new, and no copy of an earlier one under the same edits.
    freshness: f32,
}

struct Planner<'a> {
    screen: &'a Screen,
    history: &'a History,
    draft: InForce,
    kept: BTreeSet<EditId>,
    /// By edit: how much it matters to learn more of it, from 0 to 1.
    doubts: IndexVec<EditId, f32>,
    first_rollout_value: f32,
}

impl Screen {
    /// At most `width` trials, each on another task. `wanted` says, from 0 to 1, how much the editor
    /// would gain from seeing a task under the working draft.
    pub fn plan(
        &self,
        history: &History,
        width: usize,
        seed: u64,
        wanted: impl Fn(TaskIndex) -> f32,
    ) -> Vec<Trial> {
        let (rows, mut planner) = (&self.table.tasks, Planner::new(self, history));
        let misses = |task: TaskIndex| history.misses.get(&rows[task].id).copied().unwrap_or(0);
        let mut tasks: Vec<_> = rows.indices().filter(|task| misses(*task) < MAX_MISSES).collect();
        tasks.sort_by_cached_key(|task| Digest::of_json(&(seed, &rows[*task].id)));
        // Tasks that have never run are all alike, so a round's worth of them is enough to weigh.
        let (seen, unseen): (Vec<_>, Vec<_>) =
            tasks.into_iter().partition(|task| rows[*task].runs > 0);
        let tasks = seen.into_iter().chain(unseen.into_iter().take(width));
        let mut options: Vec<_> =
            tasks.map(|task| planner.best_option(task, wanted(task))).collect();

        let mut trials = Vec::new();
        // The options are ranked afresh a few times, and not after each choice, which would be slow.
        while trials.len() < width {
            options.sort_by_cached_key(|option| (-1e6 * planner.worth(option)) as i64);
            let worthwhile =
                options.partition_point(|option| planner.worth(option) >= MIN_TRIAL_VALUE);
            if worthwhile == 0 {
                break;
            }
            let count = width.div_ceil(16).min(worthwhile).min(width - trials.len());
            for TrialOption { task, edits, information, .. } in options.drain(..count) {
                // A question that one rollout of the round answers is worth less to the next.
                information
                    .into_iter()
                    .for_each(|(edit, amount)| planner.doubts[edit] /= 1.0 + 3.0 * amount);
                trials.push(Trial {
                    task,
                    edits: Arc::new(edits.edits()),
                    repeat: rows[task].runs + misses(task),
                });
            }
        }
        trials
    }
}

impl<'a> Planner<'a> {
    fn new(screen: &'a Screen, history: &'a History) -> Self {
        let (mut choice, table) = (Choice::for_editing(screen, history), &screen.table);
        let doubt = |edit: EditId| {
            let (applied, pays) = (&history.edits[edit], choice.pays(edit));
            let doubt = 4.0 * pays * (1.0 - pays);
            match applied.is_live() {
                _ if applied.rejected => 0.0,
                true => doubt.max(MIN_DOUBT[usize::from(!applied.is_on_trial())]),
                false => doubt,
            }
        };
        Self {
            screen,
            history,
            draft: screen.belief.in_force(&history.working_edits()),
            kept: history.kept_edits(),
            doubts: history.edits.indices().map(doubt).collect(),
            first_rollout_value: FIRST_ROLLOUT_VALUE
                * (table.cells_in_use() as f32 / table.tasks_seen() as f32).max(1.0),
        }
    }

    fn worth(&self, option: &TrialOption) -> f32 {
        let information =
            option.information.iter().map(|(edit, amount)| self.doubts[*edit] * amount);
        option.bonus + information.sum::<f32>()
    }

    /// Starts from the working draft, and switches edits in or out while that tells more.
    fn best_option(&self, task: TaskIndex, wanted: f32) -> TrialOption {
        let Screen { table, belief, .. } = self.screen;
        let row = &table.tasks[task];
        if row.runs == 0 {
            let edits = self.draft.clone();
            return TrialOption {
                task,
                edits,
                information: BTreeMap::new(),
                bonus: self.first_rollout_value,
                freshness: 1.0,
            };
        }
        let mut stakes: BTreeMap<EditId, f32> = BTreeMap::new();
        for link in row.cells.iter().flat_map(|cell| &belief.links[*cell]) {
            *stakes.entry(link.edit).or_default() +=
                self.doubts[link.edit] * link.chance() * (1.0 - link.chance());
        }
        let mut stakes: Vec<_> =
            stakes.into_iter().filter(|(_, stake)| *stake > 2.0 * MIN_TRIAL_VALUE).collect();
        stakes.sort_by(|a, b| b.1.total_cmp(&a.1));

        let better =
            |a: TrialOption, b: TrialOption| if self.worth(&b) > self.worth(&a) { b } else { a };
        let switch = |best: TrialOption, (edit, _)| {
            let other = self.option(task, self.switched(&best.edits, edit));
            better(best, other)
        };
        let draft = self.option(task, self.draft.clone());
        let most_informative =
            stakes.into_iter().take(MAX_SWITCHED_EDITS).fold(draft.clone(), switch);
        // Only the working draft itself can bring a receipt.
        if wanted > 0.0 {
            let bonus = draft.bonus + FRESH_RECEIPT_VALUE * draft.freshness * wanted;
            better(TrialOption { bonus, ..draft }, most_informative)
        } else {
            most_informative
        }
    }

    /// An edit that comes in takes the place of its rivals, and one that goes out gives it back.
    fn switched(&self, edits: &InForce, edit: EditId) -> InForce {
        let (mut edits, history) = (edits.clone(), self.history);
        edits.0[edit] ^= true;
        for rival in history.rivals(edit) {
            edits.0[rival] =
                self.kept.contains(&rival) && !history.rivals(rival).any(|it| edits.0[it]);
        }
        edits
    }

    fn option(&self, task: TaskIndex, edits: InForce) -> TrialOption {
        let (row, set) = (&self.screen.table.tasks[task], edits.edits());
        let freshness = match row.rollouts.iter().filter(|(_, old)| **old == set).count() {
            1.. if self.history.determinism.is_proven() => 0.0,
            repeats => (1.0 - self.screen.belief.repeats).powi(repeats as i32),
        };
        let mut information = BTreeMap::new();
        for (edit, amount) in row.cells.iter().flat_map(|cell| self.information(*cell, &edits)) {
            *information.entry(edit).or_default() += freshness * amount;
        }
        let has_all = |edits: &BTreeSet<EditId>| self.kept.is_subset(edits);
        let is_broader = has_all(&set) && !row.rollouts.iter().any(|(_, old)| has_all(old));
        let bonus = COVERAGE_VALUE * f32::from(is_broader);
        TrialOption { task, edits, information, bonus, freshness }
    }

    /// A cell's result is worth as much as it would move the chance of each of its links.
    fn information(&self, cell: CellIndex, edits: &InForce) -> impl Iterator<Item = (EditId, f32)> {
        let Screen { table, belief, sources, .. } = self.screen;
        let expected = belief.expected(cell, edits);
        let average = mean(&expected);
        let variance = match table.cells[cell].is_graded() {
            true => belief.graded_variance + mean(&expected.map(|it| (it - average).powi(2))),
            // So few samples overstate a surprise, which the extra term makes up for.
            false => average * (1.0 - average) + 0.1,
        };
        let links = belief.links[cell].iter().filter(|link| self.doubts[link.edit] > 0.0);
        links.map(move |link| {
            let covariance =
                each(link.samples).map(|i| expected[i] - average).sum::<f32>() / SAMPLES as f32;
            let is_source = sources.of_edit(link.edit).any(|source| source.cell == cell);
            let weight = if is_source { SOURCE_WEIGHT } else { 1.0 };
            (link.edit, weight * 4.0 * covariance.powi(2) / variance)
        })
    }
}
