//! Does an edit do harm? A check that fails with some edits and passes without them is laid at
//! their door, and each takes a share of the blame by how well it explains the results.

use std::collections::{BTreeMap, BTreeSet};

use skillwhet_core::stats::{mean, mean_if_any};

use super::{
    Evidence,
    cell::{Effect, SPOILT},
};
use crate::history::{Application, EditId, Fate};

/// The odds that an edit does harm, before any rollout.
const HARMFUL: f64 = 0.25;
/// The share of tasks that a harmful edit touches.
pub const TOUCHES: f64 = 0.18;
/// The chance that it spoils some check on nearly every task instead.
const WHOLESALE: f64 = 0.2;
/// When the editor deletes an edit of its own: the factor on those odds, and the chance that the
/// edit touches a task that the editor cited.
const DISPUTED: f64 = 15.0;
const DISPUTED_TOUCHES: f64 = 0.9;
/// Edits share the blame through each other, so their odds are worked out more than once.
const SWEEPS: usize = 3;

/// An edit that was in force for some of a cell's results.
struct Suspect {
    edit: EditId,
    /// The chance that it touches the cell, if it is harmful.
    touches: f64,
    /// How much likelier the results are if it does.
    ratio: f64,
    /// This cell's factor in the edit's odds.
    factor: f64,
}

fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Brings one cell's factors in its suspects' odds up to date, and returns their shares of blame.
fn share_blame(suspects: &mut [Suspect], log_odds: &mut [f64]) -> Vec<(EditId, f64)> {
    let weight = |s: &Suspect| chance(log_odds[s.edit] - s.factor.ln()) * s.touches;
    let weights: Vec<f64> = suspects.iter().map(weight).collect();
    let before = 1.0 + weights.iter().sum::<f64>();
    let after = 1.0 + suspects.iter().zip(&weights).map(|(s, w)| w * s.ratio).sum::<f64>();
    let blame = |(s, weight): (&mut Suspect, f64)| {
        let others = (after - weight * s.ratio).max(1.0) / (before - weight);
        let factor = 1.0 - s.touches + s.touches * s.ratio / others;
        log_odds[s.edit] += (factor / s.factor).ln();
        s.factor = factor;
        (s.edit, weight * s.ratio / after)
    };
    suspects.iter_mut().zip(weights).map(blame).filter(|(_, blame)| *blame > 0.01).collect()
}

impl Evidence<'_> {
    pub(super) fn weigh_harm(&mut self) {
        let mut odds = vec![HARMFUL; self.history.edits.len()];
        let mut disputed = BTreeSet::new();
        for proposed in self.history.steps.iter().flat_map(|step| &step.edits) {
            let Application::Disputes(edits) = &proposed.result else { continue };
            for &edit in edits {
                odds[edit] *= DISPUTED;
                let failures =
                    proposed.fixes.iter().flat_map(|receipt| self.table.failures(*receipt));
                disputed.extend(failures.map(|cell| (edit, cell)));
            }
        }
        let cells = (0..self.table.cells.len()).map(|cell| self.suspects(cell, &disputed));
        let checks = (0..self.table.checks.len()).map(|check| self.wholesale_suspects(check));
        let mut log_odds: Vec<f64> = odds.into_iter().map(f64::ln).collect();
        let (mut blames, mut open) = (Vec::new(), Vec::new());
        for (case, mut suspects) in cells.chain(checks).enumerate() {
            blames.push(share_blame(&mut suspects, &mut log_odds));
            // One sweep settles a cell that never failed: there is no blame to share.
            if suspects.iter().any(|suspect| suspect.ratio >= 1.0) {
                open.push((case, suspects));
            }
        }
        for _ in 1..SWEEPS {
            for (case, suspects) in &mut open {
                blames[*case] = share_blame(suspects, &mut log_odds);
            }
        }
        let wholesale = blames.split_off(self.table.cells.len());
        for (column, culprits) in self.table.checks.iter().zip(wholesale) {
            for (&(edit, blame), &cell) in
                culprits.iter().flat_map(|culprit| std::iter::repeat(culprit).zip(&column.cells))
            {
                let mut results = self.table.cells[cell].results.iter();
                if blame > 0.5
                    && results.any(|(seen, passed)| !passed && self.table.in_force(*seen, edit))
                {
                    blames[cell] = vec![(edit, blame)];
                }
            }
        }
        self.blames = blames;
        self.harm = log_odds.into_iter().map(chance).collect();
    }

    fn suspects(&self, cell: usize, disputed: &BTreeSet<(EditId, usize)>) -> Vec<Suspect> {
        let found = &self.table.cells[cell];
        let touches = TOUCHES / self.table.tasks[found.task].cells.len() as f64;
        let view =
            found.results.iter().any(|(_, passed)| !passed).then(|| self.view(cell, None, false));
        let same = view.as_ref().map_or(1.0, |view| view.fit(|_| Effect::Nothing).likelihood());
        // Most edits were in force for the same results as some other.
        let mut ratios = BTreeMap::new();
        let suspect = |edit: EditId| {
            let presence = Some(self.table.presence(cell, edit)).filter(|bits| *bits != 0)?;
            let is_disputed = disputed.contains(&(edit, cell));
            // Failing at what it was aimed at makes an edit useless, not harmful.
            if !is_disputed && self.aims_at(edit, cell) {
                return None;
            }
            let effect = |seen| {
                if self.table.in_force(seen, edit) { Effect::Spoilt } else { Effect::Nothing }
            };
            let ratio = match &view {
                Some(view) => {
                    *ratios.entry(presence).or_insert_with(|| view.fit(effect).likelihood() / same)
                }
                None => SPOILT.powi(presence.count_ones() as i32),
            };
            Some(Suspect {
                edit,
                touches: if is_disputed { DISPUTED_TOUCHES } else { touches },
                ratio,
                factor: 1.0,
            })
        };
        (0..self.history.edits.len()).filter_map(suspect).collect()
    }

    /// The edits that may have spoilt a narrow check on nearly every task. Cell by cell, that
    /// would pass for a check which often fails anyway.
    fn wholesale_suspects(&self, check: usize) -> Vec<Suspect> {
        let Evidence { table, history, .. } = self;
        let column = &table.checks[check];
        let failing = |cell: &&usize| table.cells[**cell].results.iter().any(|(_, passed)| !passed);
        if column.broad || column.cells.iter().filter(failing).count() < 3 {
            return Vec::new();
        }
        let suspect = |edit: EditId| {
            let rate = |cell: usize, with: bool| {
                let results = table.cells[cell]
                    .results
                    .iter()
                    .filter(|(seen, _)| table.in_force(*seen, edit) == with);
                mean_if_any(results.map(|(_, passed)| f64::from(*passed)))
            };
            let without: Vec<_> = column.cells.iter().map(|cell| rate(*cell, false)).collect();
            let usual = mean(without.iter().flatten().copied().chain([0.5])).min(0.95);
            // A task that fails without the edit too says nothing against it.
            let sound = (column.cells.iter().zip(without))
                .filter_map(|(cell, rate)| rate.is_none_or(|rate| rate > 0.5).then_some(cell));
            let if_failed = ((1.0 - SPOILT * usual) / (1.0 - usual)).ln();
            let evidence = |passes: f64| passes * SPOILT.ln() + (1.0 - passes) * if_failed;
            let evidence: f64 = sound.filter_map(|cell| rate(*cell, true)).map(evidence).sum();
            Suspect {
                edit,
                touches: WHOLESALE / table.checks.len() as f64,
                ratio: evidence.min(200.0).exp(),
                factor: 1.0,
            }
        };
        let is_suspect = |edit: &EditId| {
            history.edits[*edit].fate() != Some(Fate::Useless) && self.aim(*edit) != Some(check)
        };
        (0..history.edits.len()).filter(is_suspect).map(suspect).collect()
    }

    /// The chance that an edit does harm.
    pub fn harms(&self, edit: EditId) -> f64 {
        self.harm[edit]
    }

    /// The cells that an edit may have broken, with the chance of each.
    pub fn blame_on(&self, edit: EditId) -> impl Iterator<Item = (usize, f64)> {
        let blame = move |(cell, blames): (usize, &Vec<(EditId, f64)>)| {
            blames.iter().find(|(blamed, _)| *blamed == edit).map(|(_, blame)| (cell, *blame))
        };
        self.blames.iter().enumerate().filter_map(blame)
    }
}
