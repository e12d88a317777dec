//! Which checks one effect of an edit reaches.

use std::array::from_fn;

use index_vec::{IndexVec, index_vec};
use rand::{Rng, RngExt};

use super::{
    priors::PRIORS,
    sources::{Mention, SourceFailure},
    table::{CellIndex, GroupIndex, Table, TaskIndex},
};

/// The shares of checks that an effect may reach.
const REACHES: PerReach = [0.01, 0.03, 0.1, 0.3, 0.6, 0.95];
type PerReach = [f32; 6];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Idle,
    /// It reaches one task that the edit was written from, and would reach no new one.
    Memorised(TaskIndex),
    /// It reaches a share of all checks. The number is an index of [`REACHES`].
    Anywhere(usize),
    /// It reaches a share of one group.
    Aimed(GroupIndex, usize),
}

/// A number for each shape, whatever its task, group or reach.
pub type PerShape = [f32; 4];

/// The prior odds of each shape for an effect that is there with this `chance`.
pub fn prior(chance: f32, memorised: f32) -> PerShape {
    let general = chance * (1.0 - memorised);
    [1.0 - chance, chance * memorised, general * (1.0 - PRIORS.aimed), general * PRIORS.aimed]
}

/// The prior chance of each reach, among checks of which a task has this many on average.
fn reaches(checks_per_task: f32) -> PerReach {
    let odds = REACHES
        .map(|reach| (-(reach * checks_per_task / PRIORS.reach).ln().powi(2) / 3.0).exp() + 1e-9);
    odds.map(|it| it / odds.iter().sum::<f32>())
}

/// The prior chance of each reach: among all checks, and within each group.
#[derive(Clone, Default)]
pub struct Reaches {
    anywhere: PerReach,
    aimed: IndexVec<GroupIndex, PerReach>,
}

impl Reaches {
    pub fn of(table: &Table) -> Self {
        let tasks = table.tasks_seen().max(1) as f32;
        let sizes = table.groups.iter().map(|cells| cells.len() as f32 / tasks);
        Self { anywhere: reaches(sizes.clone().sum()), aimed: sizes.map(reaches).collect() }
    }
}

impl Shape {
    /// Its index in a [`PerShape`].
    pub fn kind(self) -> usize {
        match self {
            Shape::Idle => 0,
            Shape::Memorised(_) => 1,
            Shape::Anywhere(_) => 2,
            Shape::Aimed(..) => 3,
        }
    }

    /// The chance that it reaches a check of this group, unless that is one of its sources.
    pub fn reach(self, group: GroupIndex) -> f32 {
        match self {
            Shape::Idle | Shape::Memorised(_) => 0.0,
            Shape::Anywhere(reach) => REACHES[reach],
            Shape::Aimed(aim, reach) if aim == group => REACHES[reach],
            Shape::Aimed(..) => PRIORS.spill,
        }
    }

    /// The part of a source's receipt that falls to it, if this effect mends the receipt.
    pub fn share(self, source: &SourceFailure, table: &Table) -> f32 {
        let cell = &table.cells[source.cell];
        match self {
            _ if source.mention == Mention::PassedOver => 0.0,
            Shape::Memorised(task) if task == cell.task => source.share,
            Shape::Anywhere(_) => source.share,
            Shape::Aimed(aim, _) if aim == cell.group => source.share_of_group,
            _ => 0.0,
        }
    }
}

/// The distribution of one effect, given the results and all the other effects.
pub struct Conditional<'a> {
    pub table: &'a Table,
    pub reaches: &'a Reaches,
    /// How many times likelier each cell's results are if the effect reaches it.
    pub ratios: &'a IndexVec<CellIndex, f32>,
    /// The cells whose ratio may differ from 1.
    pub tested: &'a [CellIndex],
    pub sources: &'a [SourceFailure],
    /// The chance that an effect mends a receipt which was only shown, and one which was cited.
    pub trust: [f32; 2],
    /// The odds of each shape, from the run's other edits.
    pub odds: PerShape,
}

impl Conditional<'_> {
    /// Draws a shape, and then the cells that it reaches.
    pub fn draw(&self, rng: &mut impl Rng) -> (Shape, Vec<CellIndex>) {
        let shape = pick(self.weigh(), rng);
        let mut reached = Vec::new();
        let mut try_cell = |cell: CellIndex, chance: f32| {
            let for_it = chance * self.ratios[cell];
            if rng.random::<f32>() * (for_it + 1.0 - chance) < for_it {
                reached.push(cell);
            }
        };
        self.sources.iter().for_each(|source| try_cell(source.cell, self.chance(shape, source)));
        for (group, cells) in self.table.groups.iter_enumerated() {
            let is_source = |cell| self.sources.binary_search_by_key(cell, |it| it.cell).is_ok();
            let reach = shape.reach(group);
            if reach > 0.0 {
                cells
                    .iter()
                    .filter(|cell| !is_source(*cell))
                    .for_each(|cell| try_cell(*cell, reach));
            }
        }
        (shape, reached)
    }

    /// The chance that an effect of this shape reaches a source.
    fn chance(&self, shape: Shape, source: &SourceFailure) -> f32 {
        let reach = shape.reach(self.table.cells[source.cell].group);
        // The editor overlooks a receipt about twice as often as it cites one wrongly.
        if source.mention == Mention::PassedOver {
            return reach * 2.0 * (1.0 - PRIORS.cited);
        }
        let is_memorised = matches!(shape, Shape::Memorised(_));
        let trust = if is_memorised { 1.0 } else { self.trust[source.mention as usize] };
        reach + (1.0 - reach) * trust * shape.share(source, self.table)
    }

    /// Each shape with the log of its odds, summed over all the sets of cells that it may reach.
    fn weigh(&self) -> Vec<(Shape, f32)> {
        let Table { cells, groups, .. } = self.table;
        let mixed = |chance: f32, cell: CellIndex| 1.0 - chance + chance * self.ratios[cell];
        let mut fits: IndexVec<GroupIndex, _> = index_vec![Fit::NONE; groups.len()];
        self.tested.iter().for_each(|cell| fits[cells[*cell].group].add(self.ratios[*cell]));
        let fits: IndexVec<GroupIndex, _> = fits.into_iter().map(Fit::logs).collect();
        let spilt: f32 = fits.iter().map(|(_, spilt)| spilt).sum();

        // An effect is likeliest to be aimed where its sources agree; with none, at a large group.
        let mut aims: IndexVec<GroupIndex, f32> = groups.iter().map(|it| it.len() as f32).collect();
        let named = self.sources.iter().filter(|source| source.mention != Mention::PassedOver);
        if named.clone().next().is_some() {
            aims.iter_mut().for_each(|aim| *aim = 0.0);
            named.clone().for_each(|it| aims[cells[it.cell].group] += it.share);
            aims.iter_mut().for_each(|aim| *aim *= *aim);
        }
        let all_aims: f32 = aims.iter().sum();
        let mut tasks: Vec<_> = named.map(|it| cells[it.cell].task).collect();
        tasks.sort_unstable();
        tasks.dedup();

        let mut shapes = vec![(Shape::Idle, 1.0, 0.0)];
        let each_task = 1.0 / tasks.len() as f32;
        shapes.extend(tasks.iter().map(|task| (Shape::Memorised(*task), each_task, 0.0)));
        for reach in 0..REACHES.len() {
            shapes.push((
                Shape::Anywhere(reach),
                self.reaches.anywhere[reach],
                fits.iter().map(|fit| fit.0[reach]).sum(),
            ));
            shapes.extend(aims.iter_enumerated().filter(|(_, aim)| **aim > 0.0).map(
                |(group, aim)| {
                    let (within, not_spilt) = fits[group];
                    (
                        Shape::Aimed(group, reach),
                        aim / all_aims * self.reaches.aimed[group][reach],
                        within[reach] + spilt - not_spilt,
                    )
                },
            ));
        }
        let with_sources = |(shape, part, fit): (Shape, f32, f32)| {
            let lift = |source: &SourceFailure| {
                let usual = shape.reach(cells[source.cell].group);
                mixed(self.chance(shape, source), source.cell) / mixed(usual, source.cell)
            };
            let lift: f64 = self.sources.iter().map(lift).map(f64::from).product();
            (
                shape,
                fit + (f64::from(self.odds[shape.kind()] * part) * lift).min(f64::MAX).ln() as f32,
            )
        };
        shapes.into_iter().map(with_sources).collect()
    }
}

/// The likelihood of one group's results at each reach, and at the spill. It is a product, which
/// moves into its logarithm before it can overflow.
#[derive(Clone, Copy)]
struct Fit {
    products: [f64; REACHES.len() + 1],
    logs: [f32; REACHES.len() + 1],
    factors: u32,
}

impl Fit {
    const NONE: Fit = Fit { products: [1.0; _], logs: [0.0; _], factors: 0 };

    fn add(&mut self, ratio: f32) {
        for (product, reach) in self.products.iter_mut().zip(REACHES.iter().chain([&PRIORS.spill]))
        {
            *product *= f64::from(1.0 + reach * (ratio - 1.0));
        }
        self.factors += 1;
        if self.factors == 24 {
            self.settle();
        }
    }

    fn settle(&mut self) {
        if self.factors > 0 {
            *self =
                Fit { logs: from_fn(|i| self.logs[i] + self.products[i].ln() as f32), ..Fit::NONE };
        }
    }

    fn logs(mut self) -> (PerReach, f32) {
        self.settle();
        (from_fn(|reach| self.logs[reach]), self.logs[REACHES.len()])
    }
}

fn pick(mut shapes: Vec<(Shape, f32)>, rng: &mut impl Rng) -> Shape {
    let best = shapes.iter().map(|(_, log)| *log).fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for (_, odds) in &mut shapes {
        total += (*odds - best).exp();
        *odds = total;
    }
    let drawn = total * rng.random::<f32>();
    shapes.iter().find(|(_, sum)| drawn < *sum).map_or(Shape::Idle, |(shape, _)| *shape)
}
