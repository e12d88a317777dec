//! What the screen believes: a number of accounts of the run, each as likely as the others.

use std::{array::from_fn, collections::BTreeSet};

use index_vec::{IndexVec, index_vec};

use super::{
    chain::{Chain, Direction},
    noise::{Expected, MOST_MENDS},
    shape::Shape,
    table::{CellIndex, Table},
};
use crate::history::EditId;

pub const ACCOUNTS: usize = 32;
pub type PerAccount = [f32; ACCOUNTS];
/// One bit for each account.
pub type Accounts = u32;

/// That an edit acts on a cell, according to some accounts.
#[derive(Clone, Copy)]
pub struct Link {
    pub edit: EditId,
    pub direction: Direction,
    pub accounts: Accounts,
}

impl Link {
    pub fn chance(&self) -> f32 {
        self.accounts.count_ones() as f32 / ACCOUNTS as f32
    }
}

/// Whether each edit is in force.
#[derive(Clone, PartialEq)]
pub struct InForce(pub Vec<bool>);

impl InForce {
    pub fn edits(&self) -> BTreeSet<EditId> {
        (0..self.0.len()).filter(|edit| self.0[*edit]).collect()
    }
}

pub struct Belief {
    /// In the order of their edits.
    pub links: IndexVec<CellIndex, Vec<Link>>,
    /// By edit: the cells that it has a link to.
    pub cells: Vec<Vec<CellIndex>>,
    /// By edit: the accounts in which it mends only a task that it was written from.
    memorised: Vec<Accounts>,
    /// By account and number of mends.
    expected: IndexVec<CellIndex, Vec<Expected>>,
    /// For checks, and for graded scores.
    left_by_break: [PerAccount; 2],
    is_graded: IndexVec<CellIndex, bool>,
    /// The chance that a repeat only echoes the last result.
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
            cells: vec![Vec::new(); edits],
            memorised: vec![0; edits],
            expected: (0..cells).map(|_| Vec::with_capacity(ACCOUNTS)).collect(),
            left_by_break: [[1.0; _]; 2],
            is_graded: table.cells.iter().map(|cell| cell.is_graded()).collect(),
            repeats: 0.0,
            graded_variance: 0.0,
            taken: 0,
        }
    }

    /// Takes a chain's account as it stands.
    pub fn take(&mut self, chain: &mut Chain, table: &Table) {
        let account = 1 << self.taken;
        for (edit, effects) in chain.effects.iter().enumerate() {
            if matches!(effects[Direction::Mends as usize].shape, Shape::Memorised(_)) {
                self.memorised[edit] |= account;
            }
            for (direction, effect) in
                [Direction::Mends, Direction::Breaks].into_iter().zip(effects)
            {
                for &cell in &effect.cells {
                    let links = &mut self.links[cell];
                    match links
                        .binary_search_by_key(&(edit, direction), |it| (it.edit, it.direction))
                    {
                        Ok(place) => links[place].accounts |= account,
                        Err(place) => {
                            if links.iter().all(|link| link.edit != edit) {
                                self.cells[edit].push(cell);
                            }
                            links.insert(place, Link { edit, direction, accounts: account });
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
        self.repeats += chain.noise[commoner].repeats() / ACCOUNTS as f32;
        self.graded_variance += chain.noise[1].spread().powi(2) / ACCOUNTS as f32;
        self.taken += 1;
    }

    pub fn in_force<'a>(&self, edits: impl IntoIterator<Item = &'a EditId>) -> InForce {
        let mut flags = vec![false; self.cells.len()];
        edits.into_iter().for_each(|edit| flags[*edit] = true);
        InForce(flags)
    }

    /// A cell's expected result under some edits.
    pub fn expected(&self, cell: CellIndex, edits: &InForce) -> PerAccount {
        let mut counts = Counts::default();
        for link in self.links[cell].iter().filter(|link| edits.0[link.edit]) {
            each(link.accounts).for_each(|account| counts[link.direction as usize][account] += 1);
        }
        from_fn(|account| self.expected_in(account, cell, &counts))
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
        let accounts =
            self.links[cell].iter().filter(does_good).fold(0, |all, it| all | it.accounts);
        accounts.count_ones() as f32 / ACCOUNTS as f32
    }

    fn expected_in(&self, account: usize, cell: CellIndex, [mends, breaks]: &Counts) -> f32 {
        let left_by_break = self.left_by_break[usize::from(self.is_graded[cell])][account];
        let unbroken = self.expected[cell][account][usize::from(mends[account]).min(MOST_MENDS)];
        (0..breaks[account]).fold(unbroken, |result, _| result * left_by_break)
    }
}

/// By direction and account: how many of the edits in force act on a cell.
type Counts = [[u16; ACCOUNTS]; 2];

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
    pub fn switch(&mut self, edit: EditId) -> [PerAccount; 2] {
        let Self { belief, edits, counts } = self;
        edits.0[edit] ^= true;
        let mut changes = [[0.0; ACCOUNTS]; 2];
        for &cell in &belief.cells[edit] {
            let links = &belief.links[cell];
            let links = &links[links.partition_point(|link| link.edit < edit)..];
            for link in links.iter().take_while(|link| link.edit == edit) {
                let memorised =
                    if link.direction == Direction::Mends { belief.memorised[edit] } else { 0 };
                for account in each(link.accounts & !memorised) {
                    let before = belief.expected_in(account, cell, &counts[cell]);
                    let count = &mut counts[cell][link.direction as usize][account];
                    *count = if edits.0[edit] { *count + 1 } else { *count - 1 };
                    let after = belief.expected_in(account, cell, &counts[cell]);
                    changes[link.direction as usize][account] += (after - before).abs();
                }
            }
        }
        changes
    }

    /// What [`Forecast::switch`] would return.
    pub fn gain_and_loss(&mut self, edit: EditId) -> [PerAccount; 2] {
        self.switch(edit);
        self.switch(edit)
    }
}

pub fn each(accounts: Accounts) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(accounts), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

pub fn mean(values: &PerAccount) -> f32 {
    values.iter().sum::<f32>() / ACCOUNTS as f32
}

/// The share of the accounts for which something holds.
pub fn chance(holds: impl Fn(usize) -> bool) -> f32 {
    (0..ACCOUNTS).filter(|account| holds(*account)).count() as f32 / ACCOUNTS as f32
}
