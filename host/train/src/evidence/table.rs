//! Every train result so far, by task and check.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use skillwhet_core::{Ending, TrainTask};

use crate::history::{EditId, History, Observation};

/// Stands for a task's whole result where its checks say nothing about other tasks.
const SOLVED: &str = "solves the task";
/// Of a cell's results, the first few and the latest are weighed.
const FIRST_RESULTS: usize = 8;
const LAST_RESULTS: usize = 32;

/// Some of a cell's results, with a bit for each.
pub type Results = u64;
const _: () = assert!(FIRST_RESULTS + LAST_RESULTS <= Results::BITS as usize);

pub struct Table {
    pub checks: Vec<Column>,
    /// Indexed like the suite's train tasks.
    pub tasks: Vec<Row>,
    pub cells: Vec<Cell>,
    task_of: Vec<usize>,
    /// By observation and edit.
    in_force: Vec<Arc<[bool]>>,
    /// The tasks that have been rolled out.
    seen: usize,
    edits: usize,
}

pub struct Column {
    pub name: String,
    pub cells: Vec<usize>,
    /// Whether it fails for any reason at all, and does not stand for one requirement.
    pub broad: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    pub observations: Vec<usize>,
    pub cells: Vec<usize>,
}

/// One check of one task.
pub struct Cell {
    pub task: usize,
    pub check: usize,
    /// Observations, oldest first, and whether the check passed in each.
    pub results: Vec<(usize, bool)>,
}

impl Cell {
    /// Gives the pass rate among some of its results, if there are any.
    pub fn pass_rate(&self) -> impl Fn(Results) -> Option<f64> + use<> {
        let those = |wanted: fn(bool) -> bool| {
            let results = self.results.iter().rev();
            results.fold(0, |bits, (_, passed)| bits << 1 | Results::from(wanted(*passed)))
        };
        let (all, passes) = (those(|_| true), those(|passed| passed));
        move |among| {
            let count = |results: Results| f64::from((results & among).count_ones());
            (all & among != 0).then(|| count(passes) / count(all))
        }
    }

    pub fn has_failed(&self) -> bool {
        self.results.iter().any(|(_, passed)| !passed)
    }
}

impl Table {
    pub fn new(history: &History, train: &[TrainTask]) -> Self {
        let index: HashMap<&str, usize> =
            train.iter().enumerate().map(|(i, task)| (task.id.as_str(), i)).collect();
        let observations = &history.observations;
        let task_of: Vec<usize> =
            observations.iter().map(|seen| index[seen.task.as_str()]).collect();
        let mut tasks = vec![Row::default(); train.len()];
        let mut names: Vec<BTreeSet<&str>> = vec![BTreeSet::new(); train.len()];
        for (observation, &task) in task_of.iter().enumerate() {
            tasks[task].observations.push(observation);
            names[task].extend(results(&observations[observation]).map(|(name, _)| name));
        }
        let column_of = pooling(&names);

        let mut columns: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (task, names) in names.iter().enumerate() {
            for column in names.iter().map(|name| column_of(name)).collect::<BTreeSet<_>>() {
                columns.entry(column).or_default().push(task);
            }
        }
        let (mut checks, mut cells) = (Vec::new(), Vec::new());
        for (name, rows) in columns {
            let first = cells.len();
            for task in rows {
                // Some scorers name only what went wrong, so a check that goes unnamed has passed.
                let result = |&observation: &usize| {
                    let seen = &observations[observation];
                    let failed =
                        results(seen).any(|(check, passed)| !passed && column_of(check) == name);
                    (failed || seen.ending == Ending::Answered).then_some((observation, !failed))
                };
                let mut results: Vec<_> =
                    tasks[task].observations.iter().filter_map(result).collect();
                if results.len() > FIRST_RESULTS + LAST_RESULTS {
                    results.drain(FIRST_RESULTS..results.len() - LAST_RESULTS);
                }
                tasks[task].cells.push(cells.len());
                cells.push(Cell { task, check: checks.len(), results });
            }
            checks.push(Column {
                name: name.into(),
                cells: (first..cells.len()).collect(),
                broad: false,
            });
        }
        let seen = tasks.iter().filter(|row| !row.observations.is_empty()).count();
        for column in checks.iter_mut().filter(|column| column.cells.len() * 10 >= seen * 9) {
            let alone = column
                .cells
                .iter()
                .filter(|cell| tasks[cells[**cell].task].cells.len() == 1)
                .count();
            column.broad = column.name == SOLVED || alone * 2 > column.cells.len();
        }
        let mut by_draft = HashMap::new();
        let flags = |seen: &Observation| {
            let flags =
                || (0..history.edits.len()).map(|edit| seen.edits.contains(&edit)).collect();
            Arc::clone(by_draft.entry(Arc::as_ptr(&seen.edits)).or_insert_with(flags))
        };
        let in_force = observations.iter().map(flags).collect();
        Self { checks, tasks, cells, task_of, in_force, seen, edits: history.edits.len() }
    }

    pub fn task_of(&self, observation: usize) -> usize {
        self.task_of[observation]
    }

    pub fn in_force(&self, observation: usize, edit: EditId) -> bool {
        self.in_force[observation][edit]
    }

    /// By edit: the results of a cell for which it was in force.
    pub fn presences(&self, cell: usize) -> Vec<Results> {
        let mut presences = vec![0; self.edits];
        for (place, (seen, _)) in self.cells[cell].results.iter().enumerate() {
            for (presence, in_force) in presences.iter_mut().zip(&*self.in_force[*seen]) {
                *presence |= Results::from(*in_force) << place;
            }
        }
        presences
    }

    pub fn is_broad(&self, cell: usize) -> bool {
        self.checks[self.cells[cell].check].broad
    }

    /// The cells that failed in an observation.
    pub fn failures(&self, observation: usize) -> impl Iterator<Item = usize> {
        let cells = self.tasks[self.task_of(observation)].cells.iter().copied();
        cells.filter(move |cell| self.cells[*cell].results.contains(&(observation, false)))
    }

    /// The share of the tasks seen so far that have a check.
    pub fn share(&self, check: usize) -> f64 {
        self.checks[check].cells.len() as f64 / self.seen as f64
    }
}

/// An observation's checks, with one more where they do not account for its result.
pub fn results(seen: &Observation) -> impl Iterator<Item = (&str, bool)> {
    let score = &seen.score;
    let unexplained =
        score.checks.is_empty() || (!score.hard && score.failed_checks().next().is_none());
    let named = score.checks.iter().map(|check| (check.name.as_str(), check.passed));
    named.chain(unexplained.then_some((SOLVED, score.hard)))
}

/// Where nearly every task has checks that no other shares, such as its own expected answer,
/// those are taken together, so that an edit can still be tried on other tasks.
fn pooling<'a>(names: &[BTreeSet<&'a str>]) -> impl Fn(&'a str) -> &'a str + use<'a> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    names.iter().flatten().for_each(|name| *uses.entry(name).or_default() += 1);
    let seen = names.iter().filter(|names| !names.is_empty()).count();
    let with_own = names.iter().filter(|names| names.iter().any(|name| uses[name] == 1)).count();
    let pooled = with_own * 10 > seen * 8;
    move |name| if pooled && uses[name] == 1 { SOLVED } else { name }
}
