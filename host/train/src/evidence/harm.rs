//! Does an edit do harm? A check that fails with some edits and passes without them is laid at
//! their door, and each takes a share of the blame by how well it explains the results.

use std::collections::BTreeSet;

use super::{
    Evidence,
    cell::{Effect, SPOILT},
    table::Results,
};
use crate::history::{Application, EditId};

/// The odds that an edit does harm, before any rollout.
const HARMFUL: f64 = 0.25;
/// The share of tasks that a harmful edit touches.
pub const TOUCHES: f64 = 0.18;
/// When the editor deletes an edit of its own: the factor on those odds, and the chance that the
/// edit touches a task that the editor cited.
const DISPUTED: f64 = 15.0;
const DISPUTED_TOUCHES: f64 = 0.9;
/// Edits share the blame through each other, so their odds are worked out more than once.
const SWEEPS: usize = 3;

/// An edit that was in force for some of a cell's results.
pub struct Suspect {
    edit: EditId,
    /// The chance that it touches the cell, if it is harmful.
    touches: f64,
    /// How much likelier the results are if it does.
    ratio: f64,
    /// This cell's factor in the edit's odds.
    factor: f64,
}

impl Suspect {
    pub fn new(edit: EditId, touches: f64, ratio: f64) -> Self {
        Self { edit, touches, ratio, factor: 1.0 }
    }
}

/// Brings one cell's factors in its suspects' odds up to date, and returns their shares of blame.
fn share_blame(suspects: &mut [Suspect], odds: &mut [f64]) -> Vec<(EditId, f64)> {
    let weight = |s: &Suspect| odds[s.edit] / (odds[s.edit] + s.factor) * s.touches;
    let weights: Vec<f64> = suspects.iter().map(weight).collect();
    let before = 1.0 + weights.iter().sum::<f64>();
    let after = 1.0 + suspects.iter().zip(&weights).map(|(s, w)| w * s.ratio).sum::<f64>();
    let blame = |(s, weight): (&mut Suspect, f64)| {
        let others = (after - weight * s.ratio).max(1.0) / (before - weight);
        let factor = 1.0 - s.touches + s.touches * s.ratio / others;
        // The bounds keep the product of thousands of cells within a float.
        odds[s.edit] = (odds[s.edit] * (factor / s.factor)).clamp(1e-300, 1e300);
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
        let (mut blames, mut open) = (Vec::new(), Vec::new());
        for (case, mut suspects) in cells.chain(checks).enumerate() {
            blames.push(share_blame(&mut suspects, &mut odds));
            // One sweep settles a cell that never failed: there is no blame to share.
            if suspects.iter().any(|suspect| suspect.ratio >= 1.0) {
                suspects.shrink_to_fit();
                open.push((case, suspects));
            }
        }
        for _ in 1..SWEEPS {
            for (case, suspects) in &mut open {
                blames[*case] = share_blame(suspects, &mut odds);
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
        self.harm = odds.into_iter().map(|odds| odds / (odds + 1.0)).collect();
    }

    fn suspects(&self, cell: usize, disputed: &BTreeSet<(EditId, usize)>) -> Vec<Suspect> {
        let found = &self.table.cells[cell];
        let touches = TOUCHES / self.table.tasks[found.task].cells.len() as f64;
        let view = found.has_failed().then(|| self.view(cell, None, false));
        let same = view.as_ref().map_or(1.0, |view| view.fit(|_| Effect::Nothing).likelihood());
        let mut presences = self.table.presences(cell);
        // Failing at what it was aimed at makes an edit useless, not harmful.
        for &(edit, _) in &self.aimed_at[found.check] {
            if self.aims_at(edit, cell) && !disputed.contains(&(edit, cell)) {
                presences[edit] = 0;
            }
        }
        // Most edits were in force for the same results as some other.
        let mut ratios: Vec<(Results, f64)> = Vec::new();
        let mut suspects = Vec::with_capacity(presences.len());
        for (edit, presence) in presences.into_iter().enumerate().filter(|(_, bits)| *bits != 0) {
            let known = ratios.iter().rfind(|(other, _)| *other == presence);
            let ratio = known.map(|(_, ratio)| *ratio).unwrap_or_else(|| {
                let ratio = match &view {
                    Some(view) => view.fit(self.spoilt_by(edit)).likelihood() / same,
                    None => SPOILT.powi(presence.count_ones() as i32),
                };
                ratios.push((presence, ratio));
                ratio
            });
            let touches = if disputed.contains(&(edit, cell)) { DISPUTED_TOUCHES } else { touches };
            suspects.push(Suspect::new(edit, touches, ratio));
        }
        suspects
    }

    /// Supposes that an edit spoilt each observation for which it was in force.
    pub(super) fn spoilt_by(&self, edit: EditId) -> impl Fn(usize) -> Effect {
        move |seen| if self.table.in_force(seen, edit) { Effect::Spoilt } else { Effect::Nothing }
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
