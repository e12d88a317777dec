//! The train results, by task and check.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use index_vec::{IndexSlice, IndexVec, define_index_type, index_vec};
use skillwhet_core::{Ending, Score, TrainTask};

use crate::history::{EditId, Observation, ObservationId};

define_index_type! {
    /// A task's place in the train split.
    pub struct TaskIndex = u32;
}
define_index_type! { pub struct CellIndex = u32; }
define_index_type! {
    /// The checks of one name. Checks whose name no other task has are one group.
    pub struct GroupIndex = u32;
}

/// How many of a task's rollouts the model uses. Half are its earliest, and half its latest.
pub const WINDOW: usize = 32;
/// One bit for each of those rollouts.
pub type Rollouts = u32;
/// A graded score is rounded to a whole number from 0 to this.
pub const SCORE_LEVELS: u8 = 40;

type Observations = IndexSlice<ObservationId, [Observation]>;

const SOLVED: &str = "solves the task";
const SCORE: &str = "score";

pub struct Table {
    pub tasks: IndexVec<TaskIndex, Row>,
    /// A cell keeps its index as the table grows.
    pub cells: IndexVec<CellIndex, Cell>,
    pub groups: IndexVec<GroupIndex, Vec<CellIndex>>,
    /// By edit: the tasks that have met it, and in which rollouts.
    pub presence: IndexVec<EditId, Vec<(TaskIndex, Rollouts)>>,
    /// By edit: whether it is new, or was in force in the latest rollouts.
    pub is_in_use: IndexVec<EditId, bool>,
    /// How many of the run's observations have been read.
    pub observations: usize,
    index: HashMap<String, TaskIndex>,
    /// The first score of an unsolved and of a solved task, among those that no checks explain.
    bare_scores: [Option<f64>; 2],
    /// Whether any later one has differed. Until then, scores say no more than solved or not.
    has_grades: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    pub id: String,
    /// The observations in the window, oldest first, each with the edits that were in force.
    pub rollouts: Vec<(ObservationId, Arc<BTreeSet<EditId>>)>,
    /// How many observations it has, in the window or not.
    pub runs: u32,
    /// Its cells that have a result.
    pub cells: Vec<CellIndex>,
    known: BTreeMap<Measure, CellIndex>,
}

/// What a cell holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Check(String),
    /// The check that a timeout or a cut-off fails, and any answer passes.
    Finishes(String),
    /// Whether the task was solved, where the checks do not tell.
    Solved,
    /// The graded score, where the checks do not tell.
    Graded,
}

/// One check of one task.
pub struct Cell {
    pub task: TaskIndex,
    pub measure: Measure,
    pub group: GroupIndex,
    pub results: Vec<Reading>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Its place among the row's rollouts.
    pub rollout: usize,
    /// From 0 to 1. A check has only those two.
    pub value: f64,
    /// The value in [`SCORE_LEVELS`].
    pub level: u8,
    /// If the task has met this very text before: whether the result is the same as then.
    pub repeats_last: Option<bool>,
}

impl Measure {
    pub fn name(&self) -> &str {
        match self {
            Measure::Check(name) | Measure::Finishes(name) => name,
            Measure::Solved => SOLVED,
            Measure::Graded => SCORE,
        }
    }

    /// `None` for a check that did not run. Some scorers name only what went wrong, so a solved
    /// task has passed every check.
    fn value(&self, Observation { score, ending, .. }: &Observation) -> Option<f64> {
        let named = |name: &str| {
            let named = score.checks.iter().filter(|check| check.name == name);
            named.map(|check| check.passed).min()
        };
        match self {
            Measure::Check(name) => named(name).or(score.hard.then_some(true)).map(f64::from),
            Measure::Finishes(name) => Some(named(name).unwrap_or(true).into()),
            _ if *ending != Ending::Answered => None,
            Measure::Solved => Some(score.hard.into()),
            Measure::Graded => Some(score.soft.get()),
        }
    }
}

impl Cell {
    pub fn is_graded(&self) -> bool {
        self.measure == Measure::Graded
    }
}

impl Table {
    pub fn new(train: &[TrainTask]) -> Self {
        Self {
            tasks: train.iter().map(|task| Row { id: task.id.clone(), ..Row::default() }).collect(),
            cells: IndexVec::new(),
            groups: IndexVec::new(),
            presence: IndexVec::new(),
            is_in_use: IndexVec::new(),
            observations: 0,
            bare_scores: [None; 2],
            has_grades: false,
            index: train
                .iter()
                .map(|task| task.id.clone())
                .zip((0..).map(TaskIndex::new))
                .collect(),
        }
    }

    pub fn task_of(&self, observation: &Observation) -> TaskIndex {
        self.index[&observation.task]
    }

    /// Takes in those of `observations` that are new. The run has this many `edits`.
    pub fn update(&mut self, observations: &Observations, edits: usize) {
        let (mut changed, had_grades) = (BTreeSet::new(), self.has_grades);
        for (number, seen) in observations.iter_enumerated().skip(self.observations) {
            let task = self.task_of(seen);
            let row = &mut self.tasks[task];
            if row.rollouts.len() == WINDOW {
                row.rollouts.remove(WINDOW / 2);
            }
            row.rollouts.push((number, seen.edits.clone()));
            row.runs += 1;
            changed.insert(task);
            if seen.ending == Ending::Answered && !is_mixed(&seen.score) {
                let Score { hard, soft, .. } = seen.score;
                self.has_grades |=
                    *self.bare_scores[usize::from(hard)].get_or_insert(soft.get()) != soft.get();
            }
        }
        if self.has_grades != had_grades {
            changed.extend(self.tasks.indices());
        }
        self.is_in_use = (0..edits).map(|edit| edit >= self.presence.len()).collect();
        for seen in &observations.raw[self.observations..] {
            seen.edits.iter().for_each(|edit| self.is_in_use[*edit] = true);
        }
        self.observations = observations.len();
        changed.into_iter().for_each(|task| self.read_row(task, observations));
        self.regroup();

        self.presence = index_vec![Vec::new(); edits];
        for (task, row) in self.tasks.iter_enumerated() {
            for (place, (_, edits)) in row.rollouts.iter().enumerate() {
                for &edit in edits.iter() {
                    match self.presence[edit].last_mut() {
                        Some((last, rollouts)) if *last == task => *rollouts |= 1 << place,
                        _ => self.presence[edit].push((task, 1 << place)),
                    }
                }
            }
        }
    }

    fn read_row(&mut self, task: TaskIndex, observations: &Observations) {
        let Self { tasks, cells, has_grades, .. } = self;
        let row = &mut tasks[task];
        let seen: Vec<_> = row.rollouts.iter().map(|(number, _)| &observations[*number]).collect();
        row.cells.drain(..).for_each(|cell| cells[cell].results.clear());

        let answers = seen.iter().filter(|seen| seen.ending == Ending::Answered);
        let answers: Vec<&Score> = answers.map(|seen| &seen.score).collect();
        let unanswered = seen.iter().filter(|seen| seen.ending != Ending::Answered);
        let endings = unanswered.flat_map(|seen| &seen.score.checks);
        let mut measures = measures(&answers, *has_grades);
        measures.extend(endings.map(|check| Measure::Finishes(check.name.clone())));

        for measure in measures {
            let cell = *row.known.entry(measure.clone()).or_insert_with(|| {
                let group = GroupIndex::new(0);
                cells.push(Cell { task, measure: measure.clone(), group, results: Vec::new() })
            });
            let results = &mut cells[cell].results;
            for (rollout, observation) in seen.iter().enumerate() {
                let Some(value) = measure.value(observation) else { continue };
                let level = (value * f64::from(SCORE_LEVELS)).round() as u8;
                let twin = results.iter().rfind(|old| seen[old.rollout].edits == observation.edits);
                let repeats_last = twin.map(|twin| twin.level == level);
                results.push(Reading { rollout, value, level, repeats_last });
            }
            row.cells.push(cell);
        }
    }

    fn regroup(&mut self) {
        let mut by_name: BTreeMap<&Measure, Vec<CellIndex>> = BTreeMap::new();
        for &cell in self.tasks.iter().flat_map(|row| &row.cells) {
            by_name.entry(&self.cells[cell].measure).or_default().push(cell);
        }
        let (own, shared): (Vec<_>, Vec<_>) = (by_name.into_iter())
            .partition(|(measure, cells)| cells.len() == 1 && **measure != Measure::Graded);
        let own: Vec<_> = own.into_iter().map(|(_, cells)| cells[0]).collect();
        let shared = shared.into_iter().map(|(_, cells)| cells);
        self.groups = shared.chain([own]).filter(|cells| !cells.is_empty()).collect();
        for (group, cells) in self.groups.iter_enumerated() {
            cells.iter().for_each(|cell| self.cells[*cell].group = group);
        }
    }

    /// The cells that fell short in an observation, unless that has left the window.
    pub fn failures(&self, task: TaskIndex, observation: ObservationId) -> Vec<CellIndex> {
        let row = &self.tasks[task];
        let place = row.rollouts.iter().position(|(number, _)| *number == observation);
        let failed =
            |result: &Reading| Some(result.rollout) == place && result.level < SCORE_LEVELS;
        row.cells
            .iter()
            .copied()
            .filter(|cell| self.cells[*cell].results.iter().any(failed))
            .collect()
    }

    /// How many cells have a result.
    pub fn cells_in_use(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// How many tasks have been rolled out.
    pub fn tasks_seen(&self) -> usize {
        self.tasks.iter().filter(|row| row.runs > 0).count()
    }
}

/// Whether a score has a check that went the other way from the task as a whole.
fn is_mixed(score: &Score) -> bool {
    score.checks.iter().any(|check| check.passed != score.hard)
}

/// What is worth weighing in one task's scores. Nothing is weighed twice: checks that have always
/// had the same result count as one, and a score that follows from the checks adds nothing to them.
fn measures(scores: &[&Score], has_grades: bool) -> BTreeSet<Measure> {
    let names = |score: &Score| -> BTreeSet<_> {
        score.checks.iter().map(|check| Measure::Check(check.name.clone())).collect()
    };
    let mut measures: BTreeSet<_> = if scores.iter().any(|score| is_mixed(score)) {
        scores.iter().flat_map(|score| names(score)).collect()
    } else {
        let always = scores.iter().map(|score| names(score)).reduce(|all, some| &all & &some);
        always.into_iter().flatten().take(1).collect()
    };

    let is_partial =
        |score: &&Score| has_grades && !is_mixed(score) && score.soft.get().fract() != 0.0;
    let varies = |(place, score): (usize, &&Score)| {
        let is_alike = |other: &&&Score| (other.hard, &other.checks) == (score.hard, &score.checks);
        scores[..place].iter().filter(is_alike).any(|other| other.soft != score.soft)
    };
    let hides_failure = |score: &&Score| !score.hard && score.failed_checks().next().is_none();
    if scores.iter().any(is_partial) || scores.iter().enumerate().any(varies) {
        measures.insert(Measure::Graded);
    } else if !scores.is_empty() && (measures.is_empty() || scores.iter().any(hides_failure)) {
        measures.insert(Measure::Solved);
    }
    measures
}
