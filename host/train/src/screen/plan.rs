//! Chooses a round's train rollouts: those that will tell the most about the edits in doubt.
//!
//! The unit of worth is a *lesson*: all the doubt about whether one edit acts on one check.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use skillwhet_core::Digest;

use super::{
    Screen,
    belief::{ACCOUNTS, InForce, each, mean},
    choice::Choice,
    table::{CellIndex, TaskIndex},
};
use crate::history::{EditId, History};

/// A rollout that is worth less than this is not bought.
const WORTHWHILE: f32 = 0.025;
/// The worth of a first look at a task, for each check that a task has on average.
const FIRST_LOOK: f32 = 0.06;
/// The worth of a fresh receipt of a sure failure.
const FRESH_RECEIPT: f32 = 0.3;
/// The worth of trying the kept edits on a task that has not met them all.
const BREADTH: f32 = 0.03;
/// A lesson counts this many times on a failure that the edit was written from, since an edit
/// that does nothing there most likely does nothing at all.
const ON_A_SOURCE: f32 = 5.0;
/// The least that it matters to learn more of an edit that is on trial, and of one that is kept.
const LEAST_DOUBT: [f32; 2] = [0.3, 0.05];
/// The most edits that are tried in and out of one rollout.
const SWITCHES: usize = 5;
/// A task that gets no score this often is set aside.
const MISSES: u32 = 2;

/// One train rollout to buy.
pub struct Trial {
    pub task: TaskIndex,
    pub edits: Arc<BTreeSet<EditId>>,
    pub repeat: u32,
}

/// A rollout that could be bought.
struct Offer {
    task: TaskIndex,
    edits: InForce,
    /// By edit: the lessons that its result would bring.
    lessons: BTreeMap<EditId, f32>,
    /// What it is worth apart from those.
    bonus: f32,
}

struct Planner<'a> {
    screen: &'a Screen,
    history: &'a History,
    draft: InForce,
    kept: BTreeSet<EditId>,
    /// By edit: how much it matters to learn more of it, from 0 to 1.
    doubts: Vec<f32>,
    first_look: f32,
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
        let mut tasks: Vec<_> = rows.indices().filter(|task| misses(*task) < MISSES).collect();
        tasks.sort_by_cached_key(|task| Digest::of_json(&(seed, &rows[*task].id)));
        // Tasks that have never run are all alike, so a round's worth of them is enough to weigh.
        let (seen, unseen): (Vec<_>, Vec<_>) =
            tasks.into_iter().partition(|task| rows[*task].runs > 0);
        let tasks = seen.into_iter().chain(unseen.into_iter().take(width));
        let mut offers: Vec<_> = tasks.map(|task| planner.best_offer(task, wanted(task))).collect();

        let mut trials = Vec::new();
        // The offers are ranked afresh a few times, and not after each choice, which would be slow.
        while trials.len() < width {
            offers.sort_by_cached_key(|offer| (-1e6 * planner.worth(offer)) as i64);
            let worthwhile = offers.partition_point(|offer| planner.worth(offer) >= WORTHWHILE);
            if worthwhile == 0 {
                break;
            }
            let count = width.div_ceil(16).min(worthwhile).min(width - trials.len());
            for Offer { task, edits, lessons, .. } in offers.drain(..count) {
                // A question that one rollout of the round answers is worth less to the next.
                lessons
                    .into_iter()
                    .for_each(|(edit, lesson)| planner.doubts[edit] /= 1.0 + 3.0 * lesson);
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
                true => doubt.max(LEAST_DOUBT[usize::from(!applied.is_on_trial())]),
                false => doubt,
            }
        };
        Self {
            screen,
            history,
            draft: screen.belief.in_force(&history.working_edits()),
            kept: history.kept_edits(),
            doubts: (0..history.edits.len()).map(doubt).collect(),
            first_look: FIRST_LOOK
                * (table.cells_in_use() as f32 / table.tasks_seen() as f32).max(1.0),
        }
    }

    fn worth(&self, offer: &Offer) -> f32 {
        let lessons = offer.lessons.iter().map(|(edit, lesson)| self.doubts[*edit] * lesson);
        offer.bonus + lessons.sum::<f32>()
    }

    /// Starts from the working draft, and switches edits in or out while that tells more.
    fn best_offer(&self, task: TaskIndex, wanted: f32) -> Offer {
        let Screen { table, belief, .. } = self.screen;
        let row = &table.tasks[task];
        if row.runs == 0 {
            let edits = self.draft.clone();
            return Offer { task, edits, lessons: BTreeMap::new(), bonus: self.first_look };
        }
        let mut stakes: BTreeMap<EditId, f32> = BTreeMap::new();
        for link in row.cells.iter().flat_map(|cell| &belief.links[*cell]) {
            *stakes.entry(link.edit).or_default() +=
                self.doubts[link.edit] * link.chance() * (1.0 - link.chance());
        }
        let mut stakes: Vec<_> =
            stakes.into_iter().filter(|(_, stake)| *stake > 2.0 * WORTHWHILE).collect();
        stakes.sort_by(|a, b| b.1.total_cmp(&a.1));

        let better = |a: Offer, b: Offer| if self.worth(&b) > self.worth(&a) { b } else { a };
        let switch = |best: Offer, (edit, _)| {
            let other = self.offer(task, self.switched(&best.edits, edit), 0.0);
            better(best, other)
        };
        let telling = stakes
            .into_iter()
            .take(SWITCHES)
            .fold(self.offer(task, self.draft.clone(), 0.0), switch);
        // Only the working draft itself can bring a receipt.
        if wanted > 0.0 {
            better(self.offer(task, self.draft.clone(), wanted), telling)
        } else {
            telling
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

    fn offer(&self, task: TaskIndex, edits: InForce, wanted: f32) -> Offer {
        let (row, set) = (&self.screen.table.tasks[task], edits.edits());
        let freshness = match row.rollouts.iter().filter(|(_, old)| **old == set).count() {
            1.. if self.history.repeats.prove_determinism() => 0.0,
            repeats => (1.0 - self.screen.belief.repeats).powi(repeats as i32),
        };
        let mut lessons = BTreeMap::new();
        for (edit, lesson) in row.cells.iter().flat_map(|cell| self.lessons(*cell, &edits)) {
            *lessons.entry(edit).or_default() += freshness * lesson;
        }
        let has_all = |edits: &BTreeSet<EditId>| self.kept.is_subset(edits);
        let is_broader = has_all(&set) && !row.rollouts.iter().any(|(_, old)| has_all(old));
        let bonus = BREADTH * f32::from(is_broader) + FRESH_RECEIPT * freshness * wanted;
        Offer { task, edits, lessons, bonus }
    }

    /// A cell's result is worth as much as it would move the chance of each of its links.
    fn lessons(&self, cell: CellIndex, edits: &InForce) -> impl Iterator<Item = (EditId, f32)> {
        let Screen { table, belief, sources, .. } = self.screen;
        let expected = belief.expected(cell, edits);
        let average = mean(&expected);
        let variance = match table.cells[cell].is_graded() {
            true => belief.graded_variance + mean(&expected.map(|it| (it - average).powi(2))),
            // So few accounts overstate a surprise, which the extra term makes up for.
            false => average * (1.0 - average) + 0.1,
        };
        let links = belief.links[cell].iter().filter(|link| self.doubts[link.edit] > 0.0);
        links.map(move |link| {
            let covariance =
                each(link.accounts).map(|i| expected[i] - average).sum::<f32>() / ACCOUNTS as f32;
            let is_source = sources.of_edit(link.edit).any(|source| source.cell == cell);
            let weight = if is_source { ON_A_SOURCE } else { 1.0 };
            (link.edit, weight * 4.0 * covariance.powi(2) / variance)
        })
    }
}
