//! What the train results say about each edit: the chance that it helps, and that it does harm.
//! Every rollout counts for every edit, whatever it was bought for.

mod aim;
mod cell;
mod harm;
mod help;
mod inquiry;
mod table;
mod wholesale;

use skillwhet_core::{TrainTask, stats::mean};

pub use self::table::{Table, results};
use self::{aim::Aim, cell::Effect, help::Help};
use crate::{
    draft::Draft,
    history::{EditId, Fate, History},
};

/// Help and harm explain each other's results, so both are weighed more than once.
const PASSES: usize = 2;
/// The rounds for which an edit counts as new.
pub const NEW: usize = 3;
/// The rounds for which a dropped edit is still weighed, in case it turns out to be missed.
const MISSED: usize = 6;
/// The chance that an edit outside the draft was at work in its day: if it was found useless,
/// and otherwise.
const AT_WORK: (f64, f64) = (0.2, 0.8);
/// On up to this many cells, assumed pass rates count in full.
const FEW_CELLS: f64 = 60.0;

pub struct Evidence<'a> {
    pub history: &'a History,
    pub table: Table,
    /// What is rolled out and shown to the editor: every live edit that need not wait, and the
    /// older of two rivals.
    pub draft: Draft<'a>,
    /// By edit: whether it is in the draft.
    pub drafted: Vec<bool>,
    pub waiting: Vec<EditId>,
    /// By check: its usual pass rate; under the draft if it is broad, and unaided if it is narrow.
    rates: Vec<f64>,
    /// By edit: one belief for each guess at its aim.
    help: Vec<Vec<Help>>,
    /// By check: the edits that may be aimed at it, each with the index of that guess.
    aimed_at: Vec<Vec<(EditId, usize)>>,
    /// By edit.
    harm: Vec<f64>,
    /// By cell: the edits that may have broken it, with the chance of each.
    blames: Vec<Vec<(EditId, f64)>>,
}

impl<'a> Evidence<'a> {
    pub fn weigh(history: &'a History, train: &[TrainTask]) -> Self {
        let table = Table::new(history, train);
        let prior = |aim: Aim| Help::prior(aim.clone(), table.checks[aim.check].broad);
        let aims = history.edits.iter().map(|edit| aim::aims(edit, history, &table));
        let help: Vec<Vec<Help>> = aims.map(|aims| aims.into_iter().map(prior).collect()).collect();
        let mut aimed_at = vec![Vec::new(); table.checks.len()];
        for (edit, helps) in help.iter().enumerate() {
            for (index, help) in helps.iter().enumerate() {
                aimed_at[help.aim.check].push((edit, index));
            }
        }
        // Two new edits for one narrow check could not be told apart, so the younger waits.
        let waits = |edit: &EditId| {
            let narrow = help[*edit]
                .iter()
                .map(|help| help.aim.check)
                .filter(|check| !table.checks[*check].broad);
            let mut alike = narrow.flat_map(|check| &aimed_at[check]).map(|(other, _)| *other);
            history.is_on_trial_within(*edit, NEW)
                && alike.any(|other| other < *edit && history.is_on_trial_within(other, NEW))
        };
        let (waiting, ready): (Vec<_>, Vec<_>) = history.live_edits().partition(waits);
        let draft = Draft::new(&history.seed, ready.iter().map(|edit| &history.edits[*edit].patch));
        let drafted = draft.edits();
        let guess = first_guess(&table);
        let mut evidence = Self {
            history,
            draft,
            drafted: (0..help.len()).map(|edit| drafted.contains(&edit)).collect(),
            waiting,
            rates: Vec::new(),
            help,
            aimed_at,
            harm: Vec::new(),
            blames: vec![Vec::new(); table.cells.len()],
            table,
        };
        for _ in 0..PASSES {
            let checks = 0..evidence.table.checks.len();
            evidence.rates = checks.map(|check| evidence.usual_rate(check, guess)).collect();
            for (edit, applied) in history.edits.iter().enumerate() {
                if applied.is_live()
                    || applied.fate() == Some(Fate::Harmful)
                    || evidence.may_be_missed(edit)
                {
                    evidence.weigh_help(edit);
                }
            }
            evidence.weigh_harm();
        }
        evidence
    }

    /// Whether an edit was dropped lately, and not for harm.
    pub fn may_be_missed(&self, edit: EditId) -> bool {
        let applied = &self.history.edits[edit];
        matches!(applied.fate(), Some(Fate::Useless | Fate::Rewritten))
            && !applied.rejected
            && self.history.rounds <= applied.round + MISSED
    }

    /// Each task counts once, however often it was rolled out, or failing tasks would count more.
    fn usual_rate(&self, check: usize, guess: f64) -> f64 {
        let column = &self.table.checks[check];
        let (mut passes, mut tasks) = (guess, 1.0);
        for &cell in &column.cells {
            let (mut passed, mut total) = (0.0, 0.0);
            let lifts: Vec<_> = self.lifts(cell).collect();
            for &(observation, result) in &self.table.cells[cell].results {
                let had = |edit: &EditId| self.table.in_force(observation, *edit);
                let skews = |edit: &EditId| {
                    if column.broad { self.drafted[*edit] && !had(edit) } else { had(edit) }
                };
                let harms = self.blames[cell].iter().filter(|(edit, _)| had(edit));
                let skewed = lifts.iter().filter(|(edit, _)| skews(edit)).chain(harms);
                let weight = skewed.map(|(_, chance)| 1.0 - chance).product::<f64>().powi(2);
                passed += weight * f64::from(result);
                total += weight;
            }
            passes += passed / total.max(1.0);
            tasks += total.min(1.0);
        }
        passes / tasks
    }

    /// The edits that may be aimed at a cell, with the chance that each lifts it. Beliefs are about
    /// what an edit adds to the draft, so they do not serve for one outside it.
    fn lifts(&self, cell: usize) -> impl Iterator<Item = (EditId, f64)> {
        self.aimed_at[self.table.cells[cell].check].iter().map(move |&(edit, aim)| {
            let help = &self.help[edit][aim];
            let at_work = if self.history.edits[edit].fate() == Some(Fate::Useless) {
                AT_WORK.0
            } else {
                AT_WORK.1
            };
            (
                edit,
                if self.drafted[edit] {
                    help.lift(cell)
                } else {
                    at_work * help.aim.weight * help.reach_of(cell)
                },
            )
        })
    }

    /// Whether an edit may well be meant for this cell.
    pub fn aims_at(&self, edit: EditId, cell: usize) -> bool {
        let aims = |help: &Help| !self.table.is_broad(cell) || help.aim.sources.contains(&cell);
        self.help[edit]
            .iter()
            .any(|help| help.aim.check == self.table.cells[cell].check && aims(help))
    }

    /// The cells that an edit may have been written from.
    pub fn sources(&self, edit: EditId) -> impl Iterator<Item = usize> {
        self.help[edit].iter().flat_map(|help| help.aim.sources.iter().copied())
    }

    /// Whether an edit that is still on trial was written from this cell.
    pub fn is_being_worked_on(&self, cell: usize) -> bool {
        let mut aimed = self.aimed_at[self.table.cells[cell].check].iter();
        aimed.any(|&(edit, aim)| {
            self.history.edits[edit].is_on_trial()
                && self.help[edit][aim].aim.sources.contains(&cell)
        })
    }

    /// The check that an edit is most likely aimed at.
    pub fn aim(&self, edit: EditId) -> Option<usize> {
        self.help[edit]
            .iter()
            .max_by(|a, b| a.general.total_cmp(&b.general))
            .map(|help| help.aim.check)
    }

    /// How much a fix would add to a cell's pass rate under the draft.
    pub fn need(&self, cell: usize) -> f64 {
        self.view(cell, None, true).fit(|_| Effect::Nothing).need()
    }

    /// The share of tasks that an edit outside the draft would fix.
    pub fn worth(&self, edit: EditId) -> f64 {
        let fixed = |help: &Help| {
            let cells = &self.table.checks[help.aim.check].cells;
            mean(cells.iter().map(|cell| help.lift(*cell) * self.need(*cell)))
                * self.table.share(help.aim.check)
        };
        self.help[edit].iter().map(fixed).sum()
    }
}

/// How much an assumed pass rate still counts beside what this many cells have shown. Where it is
/// too high, each failure tells a little against every edit in force, and a little for every edit
/// left out. Thousands of cells would settle all edits at random.
fn trust_in_a_guess(cells: usize) -> f64 {
    (FEW_CELLS / cells as f64).powi(2).min(1.0)
}

/// The pass rate of a check before any result of its own: even, unless rare checks mostly fail.
fn first_guess(table: &Table) -> f64 {
    let rare = table.checks.iter().filter(|column| column.cells.len() <= 2);
    let rare = rare.flat_map(|column| &column.cells).map(|cell| &table.cells[*cell]);
    let rates: Vec<f64> = rare.filter_map(|cell| cell.pass_rate()(!0)).collect();
    let trust = trust_in_a_guess(rates.len());
    0.5 - (1.0 - trust) * (0.5 - mean(rates)).max(0.0)
}

/// The bits that a pass or a failure would give about which hypothesis is true. Each hypothesis
/// is its chance and the pass rate that it predicts.
fn information(hypotheses: &[(f64, f64)]) -> f64 {
    let entropy =
        |p: f64| [p, 1.0 - p].iter().filter(|p| **p > 0.0).map(|p| -p * p.log2()).sum::<f64>();
    let overall = hypotheses.iter().map(|(chance, rate)| chance * rate).sum();
    entropy(overall) - hypotheses.iter().map(|(chance, rate)| chance * entropy(*rate)).sum::<f64>()
}
