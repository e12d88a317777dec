//! Updates the model's parameters that all edits share.

use std::array::from_fn;

use rand::RngExt;

use super::{Chain, Effect, FLAT_PRIOR};
use crate::screen::{
    noise::{PerCeiling, total},
    priors::PRIORS,
    shape::Shape,
    sources::Sources,
    table::{CellIndex, Table},
};

impl Chain {
    /// The prior is hierarchical: each group's ceilings shrink towards those of all groups, which
    /// shrink towards a flat prior.
    pub(super) fn learn_ceilings(&mut self, table: &Table) {
        let blend = |counts: &PerCeiling, prior: &PerCeiling| -> PerCeiling {
            let all = total(counts) + PRIORS.weight_in_checks;
            from_fn(|i| (counts[i] + PRIORS.weight_in_checks * prior[i]) / all)
        };
        let mut all_counts: PerCeiling = [0.0; _];
        // Graded scores keep the flat prior. Ceilings that were fitted to them would pass their
        // noise off as differences between tasks, and every later change as an edit's effect.
        let groups = table.groups.iter_enumerated();
        for (group, cells) in groups.filter(|(_, cells)| !table.cells[cells[0]].is_graded()) {
            let mut counts: PerCeiling = [0.0; _];
            for &cell in cells {
                let odds = self.odds(cell, &self.influences[cell], table);
                let share = 1.0 / total(&odds);
                counts = from_fn(|i| counts[i] + odds[i] * share);
            }
            self.ceilings[group] = blend(&counts, &self.usual_ceilings);
            all_counts = from_fn(|i| all_counts[i] + counts[i]);
        }
        self.usual_ceilings = blend(&all_counts, &FLAT_PRIOR);
    }

    /// A Metropolis step on one parameter of one kind of noise. It leaves those cells' `likelihoods` up to date.
    pub(super) fn learn_noise(&mut self, table: &Table, is_graded: bool, turn: usize) {
        let kind = usize::from(is_graded);
        let groups = table.groups.iter();
        let groups = groups.filter(|cells| table.cells[cells[0]].is_graded() == is_graded);
        let cells: Vec<CellIndex> = groups.flatten().copied().collect();
        if cells.is_empty() {
            return;
        }
        let fit = |chain: &Self| -> Vec<f32> {
            cells
                .iter()
                .map(|cell| chain.likelihood(*cell, &chain.influences[*cell], table))
                .collect()
        };
        let step =
            (self.rng.random::<f32>() - self.rng.random::<f32>()) * self.rng.random_range(0.2..2.0);
        let other = self.noise[kind].nudged(turn, step);
        let mut likelihoods = fit(self);
        let old = std::mem::replace(&mut self.noise[kind], other);
        let others = fit(self);
        let gain: f32 = others.iter().zip(&likelihoods).map(|(new, old)| (new / old).ln()).sum();
        if self.rng.random::<f32>().ln() < gain + self.noise[kind].log_prior() - old.log_prior() {
            likelihoods = others;
        } else {
            self.noise[kind] = old;
        }
        cells.iter().zip(likelihoods).for_each(|(cell, it)| self.likelihoods[*cell] = it);
    }

    /// How often edits that work have mended their sources, beyond what their reach would give.
    pub(super) fn learn_trust(&mut self, table: &Table, sources: &Sources) {
        let weight = PRIORS.weight_in_edits / 2.0;
        let mut counts = [PRIORS.shown, PRIORS.cited].map(|prior| (prior * weight, weight));
        for (edit, [Effect { shape, cells }, _]) in self.effects.iter_enumerated() {
            for source in sources.of_edit(edit).filter(|_| !matches!(shape, Shape::Memorised(_))) {
                let (share, reach) =
                    (shape.share(source, table), shape.reach(table.cells[source.cell].group));
                let (mended, chances) = &mut counts[source.mention as usize];
                let by_trust = self.trust[source.mention as usize] * share;
                if share > 0.0 && cells.contains(&source.cell) {
                    *mended += by_trust / (reach + (1.0 - reach) * by_trust);
                }
                *chances += share;
            }
        }
        self.trust = counts.map(|(mended, chances)| (mended / chances).min(0.99));
    }
}
