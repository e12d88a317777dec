//! How a check's results come about, given its faults and the edits that act on it.
//!
//! A check has a *ceiling*, which is its rate once every edit that can mend it is in force. Below
//! that it has *faults*, one for each such edit or fewer where edits do the same job. Each fault
//! that is not mended, and each edit that breaks the check, leaves only a share of the rate.

use std::array::from_fn;

use super::{
    priors::PRIORS,
    table::{Cell, SCORE_LEVELS, WINDOW},
};

/// A number for each ceiling that a check may have.
pub type PerCeiling = [f32; 16];
const CEILINGS: PerCeiling =
    [0.002, 0.02, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.86, 0.91, 0.95, 0.98, 0.995];

/// More edits than these on one check change nothing further.
pub const MAX_MENDS: usize = 7;
const MAX_BREAKS: usize = 2;
/// The faults of one check are all mild or all severe.
const SEVERITIES: usize = 2;
/// The share of graded scores that may land anywhere.
const OUTLIER_RATE: f32 = 0.03;
/// Smaller floats are slow to multiply.
const NEGLIGIBLE: f32 = 1e-30;

/// A cell's expected result after each number of mends.
pub type Expected = [f32; MAX_MENDS + 1];

/// The edits that act on one cell.
#[derive(Clone, Copy, Default)]
pub struct Influence {
    /// How many would mend it, in force or not.
    pub menders: u16,
    /// How many of those were in force in each rollout, and how many that break it.
    pub mends: [u8; WINDOW],
    pub breaks: [u8; WINDOW],
}

/// What a run learns about its checks, or about its graded scores.
#[derive(Clone, Copy)]
struct Parameters {
    /// The share of a rate that one fault leaves, by severity.
    left_by_fault: [f32; SEVERITIES],
    left_by_break: f32,
    /// The chance that a further mender of a check does a job that another already does.
    overlap: f32,
    repeats: f32,
    spread: f32,
}

impl Parameters {
    fn prior(is_graded: bool) -> Self {
        let left = if is_graded { PRIORS.left_of_a_grade } else { PRIORS.left_by_fault };
        Self {
            left_by_fault: [left, left * left],
            left_by_break: left,
            overlap: PRIORS.overlap,
            repeats: PRIORS.repeats,
            spread: PRIORS.spread,
        }
    }

    /// The last is for graded scores alone.
    fn each(&mut self) -> [&mut f32; 6] {
        let Self { left_by_fault: [mild, severe], left_by_break, overlap, repeats, spread } = self;
        [mild, severe, left_by_break, overlap, repeats, spread]
    }
}

#[derive(Clone)]
pub struct Noise {
    is_graded: bool,
    parameters: Parameters,
    ceilings: PerCeiling,
    /// The chance of each number of faults, by number of menders.
    faults: [[f32; MAX_MENDS + 1]; MAX_MENDS + 1],
    /// The chance of each level, by severity, faults left and breaks.
    chances: Vec<PerCeiling>,
}

impl Noise {
    pub fn new(is_graded: bool) -> Self {
        Self::with(is_graded, Parameters::prior(is_graded))
    }

    fn with(is_graded: bool, parameters: Parameters) -> Self {
        let ceilings = if is_graded { from_fn(|step| (step + 1) as f32 / 16.0) } else { CEILINGS };
        let mut faults = [[0.0; _]; _];
        (faults[0][0], faults[1][1]) = (1.0, 1.0);
        for menders in 2..=MAX_MENDS {
            let fewer: [f32; MAX_MENDS + 1] = faults[menders - 1];
            let one_less = |n: usize| n.checked_sub(1).map_or(0.0, |n| fewer[n]);
            faults[menders] = from_fn(|n| {
                parameters.overlap * fewer[n] + (1.0 - parameters.overlap) * one_less(n)
            });
        }
        let mut chances = Vec::new();
        for left_by_fault in parameters.left_by_fault {
            for (faults, breaks) in
                (0..=MAX_MENDS).flat_map(|n| (0..=MAX_BREAKS).map(move |m| (n, m)))
            {
                let left = left_by_fault.powi(faults as i32)
                    * parameters.left_by_break.powi(breaks as i32);
                let rates = ceilings.map(|ceiling| ceiling * left);
                match is_graded {
                    true => chances.extend(bell_curves(rates, parameters.spread)),
                    false => chances.extend([rates.map(|rate| 1.0 - rate), rates]),
                }
            }
        }
        Self { is_graded, parameters, ceilings, faults, chances }
    }

    /// A copy with one parameter moved by `step`, in log odds. Any `turn` picks a parameter.
    pub fn nudged(&self, turn: usize, step: f32) -> Self {
        let mut parameters = self.parameters;
        let parameter = &mut *parameters.each()[turn % if self.is_graded { 6 } else { 5 }];
        *parameter = 1.0 / (1.0 + (-log_odds(*parameter) - step).exp());
        Self::with(self.is_graded, parameters)
    }

    /// Each parameter is expected within about a factor of three of its prior odds.
    pub fn log_prior(&self) -> f32 {
        let (mut parameters, mut priors) = (self.parameters, Parameters::prior(self.is_graded));
        let pairs = parameters.each().into_iter().zip(priors.each());
        pairs
            .map(|(parameter, prior)| -(log_odds(*parameter) - log_odds(*prior)).powi(2) / 3.0)
            .sum()
    }

    pub fn left_by_break(&self) -> f32 {
        self.parameters.left_by_break
    }

    /// The chance that the same task and text bring back the same result, other than by luck.
    pub fn repeats(&self) -> f32 {
        self.parameters.repeats
    }

    pub fn spread(&self) -> f32 {
        self.parameters.spread
    }

    /// The chance of a cell's results under each ceiling, times that ceiling's `prior`.
    pub fn odds(&self, cell: &Cell, influence: &Influence, prior: &PerCeiling) -> PerCeiling {
        let mut all = [0.0; _];
        self.each_case(cell, influence, prior, |_, _, odds| all = from_fn(|i| all[i] + odds[i]));
        all
    }

    /// Draws the cell's faults by how well they fit its results. `uniform` is random, from 0 to 1.
    pub fn expected(
        &self,
        cell: &Cell,
        influence: &Influence,
        prior: &PerCeiling,
        uniform: f32,
    ) -> Expected {
        let mut to_pass = uniform * total(&self.odds(cell, influence, prior));
        let mut expected = Expected::default();
        self.each_case(cell, influence, prior, |left_by_fault, faults, odds| {
            if to_pass >= 0.0 {
                let ceiling = total(&from_fn(|i| odds[i] * self.ceilings[i])) / total(odds);
                expected = from_fn(|mends| {
                    ceiling * left_by_fault.powi(faults.saturating_sub(mends) as i32)
                });
            }
            to_pass -= total(odds);
        });
        expected
    }

    /// Shows `visit` each severity and number of faults, with its odds under each ceiling.
    fn each_case(
        &self,
        cell: &Cell,
        influence: &Influence,
        prior: &PerCeiling,
        mut visit: impl FnMut(f32, usize, &PerCeiling),
    ) {
        let levels = if self.is_graded { usize::from(SCORE_LEVELS) + 1 } else { 2 };
        // The same for every sample, and chosen so that a long product stays within a float.
        let scale = if self.is_graded { 10.0 } else { 2.0 };
        let menders = usize::from(influence.menders).min(MAX_MENDS);
        let severities = if menders == 0 { 1 } else { SEVERITIES };
        for (severity, faults) in
            (0..severities).flat_map(|it| (menders.min(1)..=menders).map(move |n| (it, n)))
        {
            let chance = self.faults[menders][faults] / severities as f32;
            let mut odds = prior.map(|prior| prior * chance);
            for result in &cell.results {
                let left = faults.saturating_sub(influence.mends[result.rollout].into());
                let breaks = usize::from(influence.breaks[result.rollout]).min(MAX_BREAKS);
                let case = (severity * (MAX_MENDS + 1) + left) * (MAX_BREAKS + 1) + breaks;
                let chances =
                    &self.chances[case * levels + usize::from(result.level).min(levels - 1)];
                let repeats =
                    if result.repeats_last.is_some() { self.parameters.repeats } else { 0.0 };
                let copied = if result.repeats_last == Some(true) { scale * repeats } else { 0.0 };
                let fresh = scale * (1.0 - repeats);
                odds = from_fn(|i| odds[i] * (copied + fresh * chances[i]) + NEGLIGIBLE);
            }
            visit(self.parameters.left_by_fault[severity], faults, &odds);
        }
    }
}

/// Adds in four lanes, which the compiler can do at once.
pub fn total(odds: &PerCeiling) -> f32 {
    let lanes: [f32; 4] = from_fn(|i| (odds[i] + odds[i + 4]) + (odds[i + 8] + odds[i + 12]));
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
}

fn log_odds(chance: f32) -> f32 {
    (chance / (1.0 - chance)).ln()
}

/// The chance of each level of a graded score, around each of `means`.
fn bell_curves(means: PerCeiling, spread: f32) -> impl Iterator<Item = PerCeiling> {
    let heights = (0..=SCORE_LEVELS).map(|level| {
        let score = f32::from(level) / f32::from(SCORE_LEVELS);
        // Student's t with 7 degrees of freedom, which is quick to work out.
        means.map(|mean| (1.0 + ((score - mean) / spread).powi(2) / 7.0).powi(-4))
    });
    let heights: Vec<PerCeiling> = heights.collect();
    let totals: PerCeiling = from_fn(|mean| heights.iter().map(|heights| heights[mean]).sum());
    let anywhere = OUTLIER_RATE / heights.len() as f32;
    (heights.into_iter()).map(move |heights| {
        from_fn(|mean| anywhere + (1.0 - OUTLIER_RATE) * heights[mean] / totals[mean])
    })
}
