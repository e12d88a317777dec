//! The posterior, as equally likely samples. Each sample says which checks every edit mends or breaks.

use std::{array::from_fn, collections::BTreeSet};

use index_vec::{IndexVec, index_vec};

use super::{
    chain::{Chain, Direction},
    noise::{Expected, MAX_MENDS},
    shape::Shape,
    table::{CellIndex, Table},
};
use crate::history::EditId;

pub const SAMPLES: usize = 32;
pub type PerSample = [f32; SAMPLES];
/// One bit for each sample.
pub type SampleSet = u32;

/// An edit, and the samples in which it acts on a cell.
#[derive(Clone, Copy)]
pub struct Link {
    pub edit: EditId,
    pub direction: Direction,
    pub samples: SampleSet,
}

impl Link {
    pub fn chance(&self) -> f32 {
        self.samples.count_ones() as f32 / SAMPLES as f32
    }
}

/// Whether each edit is in force.
#[derive(Clone, PartialEq)]
pub struct InForce(pub IndexVec<EditId, bool>);

impl InForce {
    pub fn edits(&self) -> BTreeSet<EditId> {
        self.0.indices().filter(|edit| self.0[*edit]).collect()
    }
}

pub struct Belief {
    /// In the order of their edits.
    pub links: IndexVec<CellIndex, Vec<Link>>,
    /// By edit: the cells that it has a link to.
    pub cells: IndexVec<EditId, Vec<CellIndex>>,
    /// By edit: the samples in which it mends only a task that it was written from.
    memorised: IndexVec<EditId, SampleSet>,
    /// By sample and number of mends.
    expected: IndexVec<CellIndex, Vec<Expected>>,
    /// For checks, and for graded scores.
    left_by_break: [PerSample; 2],
    is_graded: IndexVec<CellIndex, bool>,
    /// The chance that a repeat only copies the last result.
    pub repeats: f32,
    /// The variance of a graded score on one task.
    pub graded_variance: f32,
    taken: usize,
}

impl Belief {
    pub fn new(table: &Table) -> Self {
        let (cells, edits) = (table.cells.len(), table.presence.len());
        Self {
            links: index_vec![Vec::new(); cells],
            cells: index_vec![Vec::new(); edits],
            memorised: index_vec![0; edits],
            expected: (0..cells).map(|_| Vec::with_capacity(SAMPLES)).collect(),
            left_by_break: [[1.0; _]; 2],
            is_graded: table.cells.iter().map(|cell| cell.is_graded()).collect(),
            repeats: 0.0,
            graded_variance: 0.0,
            taken: 0,
        }
    }

    /// Adds a chain's current state as a sample.
    pub fn take(&mut self, chain: &mut Chain, table: &Table) {
        let sample = 1 << self.taken;
        for (edit, effects) in chain.effects.iter_enumerated() {
            if matches!(effects[Direction::Mends as usize].shape, Shape::Memorised(_)) {
                self.memorised[edit] |= sample;
            }
            for (direction, effect) in
                [Direction::Mends, Direction::Breaks].into_iter().zip(effects)
            {
                for &cell in &effect.cells {
                    let links = &mut self.links[cell];
                    match links
                        .binary_search_by_key(&(edit, direction), |it| (it.edit, it.direction))
                    {
                        Ok(place) => links[place].samples |= sample,
                        Err(place) => {
                            if links.iter().all(|link| link.edit != edit) {
                                self.cells[edit].push(cell);
                            }
                            links.insert(place, Link { edit, direction, samples: sample });
                        }
                    }
                }
            }
        }
        for &cell in table.groups.iter().flatten() {
            self.expected[cell].push(chain.expected(cell, table));
        }
        for (left, noise) in self.left_by_break.iter_mut().zip(&chain.noise) {
            left[self.taken] = noise.left_by_break();
        }
        let commoner =
            usize::from(2 * self.is_graded.iter().filter(|it| **it).count() > self.is_graded.len());
        self.repeats += chain.noise[commoner].repeats() / SAMPLES as f32;
        self.graded_variance += chain.noise[1].spread().powi(2) / SAMPLES as f32;
        self.taken += 1;
    }

    pub fn in_force<'a>(&self, edits: impl IntoIterator<Item = &'a EditId>) -> InForce {
        let mut flags = index_vec![false; self.cells.len()];
        edits.into_iter().for_each(|edit| flags[*edit] = true);
        InForce(flags)
    }

    /// A cell's expected result under some edits.
    pub fn expected(&self, cell: CellIndex, edits: &InForce) -> PerSample {
        let mut counts = Counts::default();
        for link in self.links[cell].iter().filter(|link| edits.0[link.edit]) {
            each(link.samples).for_each(|sample| counts[link.direction as usize][sample] += 1);
        }
        from_fn(|sample| self.expected_in(sample, cell, &counts))
    }

    /// How far a cell is expected to fall short of a full result under some edits.
    pub fn shortfall(&self, cell: CellIndex, edits: &InForce) -> f32 {
        1.0 - mean(&self.expected(cell, edits))
    }

    /// The chance that a change from the edits `then` to those `now` does a cell some good.
    pub fn may_be_mended(&self, cell: CellIndex, then: &InForce, now: &InForce) -> f32 {
        let does_good = |link: &&Link| match link.direction {
            Direction::Mends => now.0[link.edit] && !then.0[link.edit],
            Direction::Breaks => then.0[link.edit] && !now.0[link.edit],
        };
        let samples = self.links[cell].iter().filter(does_good).fold(0, |all, it| all | it.samples);
        samples.count_ones() as f32 / SAMPLES as f32
    }

    fn expected_in(&self, sample: usize, cell: CellIndex, [mends, breaks]: &Counts) -> f32 {
        let left_by_break = self.left_by_break[usize::from(self.is_graded[cell])][sample];
        let unbroken = self.expected[cell][sample][usize::from(mends[sample]).min(MAX_MENDS)];
        (0..breaks[sample]).fold(unbroken, |result, _| result * left_by_break)
    }
}

/// By direction and sample: how many of the edits in force act on a cell.
type Counts = [[u16; SAMPLES]; 2];

/// A set of edits whose worth on new tasks can be had quickly as edits come and go. Memorised
/// mends are left out of it, since they would do nothing for a new task.
pub struct Forecast<'a> {
    pub belief: &'a Belief,
    edits: InForce,
    counts: IndexVec<CellIndex, Counts>,
}

impl<'a> Forecast<'a> {
    /// Starts with no edit.
    pub fn new(belief: &'a Belief) -> Self {
        Self {
            belief,
            edits: belief.in_force([]),
            counts: index_vec![Counts::default(); belief.links.len()],
        }
    }

    pub fn edits(&self) -> &InForce {
        &self.edits
    }

    /// Puts an edit in or takes it out. Returns what it adds to the other edits, summed over the
    /// cells, and what it takes away.
    pub fn switch(&mut self, edit: EditId) -> [PerSample; 2] {
        let Self { belief, edits, counts } = self;
        edits.0[edit] ^= true;
        let mut changes = [[0.0; SAMPLES]; 2];
        for &cell in &belief.cells[edit] {
            let links = &belief.links[cell];
            let links = &links[links.partition_point(|link| link.edit < edit)..];
            for link in links.iter().take_while(|link| link.edit == edit) {
                let memorised =
                    if link.direction == Direction::Mends { belief.memorised[edit] } else { 0 };
                for sample in each(link.samples & !memorised) {
                    let before = belief.expected_in(sample, cell, &counts[cell]);
                    let count = &mut counts[cell][link.direction as usize][sample];
                    *count = if edits.0[edit] { *count + 1 } else { *count - 1 };
                    let after = belief.expected_in(sample, cell, &counts[cell]);
                    changes[link.direction as usize][sample] += (after - before).abs();
                }
            }
        }
        changes
    }

    /// What [`Forecast::switch`] would return.
    pub fn gain_and_loss(&mut self, edit: EditId) -> [PerSample; 2] {
        self.switch(edit);
        self.switch(edit)
    }
}

pub fn each(samples: SampleSet) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(samples), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

pub fn mean(values: &PerSample) -> f32 {
    values.iter().sum::<f32>() / SAMPLES as f32
}

/// The share of the samples for which something holds.
pub fn chance(holds: impl Fn(usize) -> bool) -> f32 {
    (0..SAMPLES).filter(|sample| holds(*sample)).count() as f32 / SAMPLES as f32
}
