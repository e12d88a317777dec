//! Chooses a round's train rollouts: those that will tell the most.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
    sync::Arc,
};

use skillwhet_core::{Digest, stats::mean};

use crate::{evidence::Evidence, history::EditId};

/// A rollout that would tell fewer bits than this is not bought.
pub const WORTHWHILE: f64 = 0.03;
/// What a good test of one edit tells, in bits.
const A_GOOD_TEST: f64 = 0.3;
/// What is left of a question's worth after a good test of it in the same round.
const ASKED: f64 = 0.4;
/// The same after a rollout of the same task and skill, which at temperature 0 tells nothing.
const REPEATED: f64 = 0.7;
/// Tests on a broad check tell less each, and nothing else can stand in for them.
const BROAD_TESTS: f64 = 2.0;
/// The worth, in bits, of a first look at a task;
const FIRST_LOOK: f64 = 0.2;
/// of a failure that is likely, but has no receipt;
const A_RECEIPT: f64 = 0.15;
/// and the most for meeting the draft's new edits.
const MEETING: f64 = 0.3;
/// What is left of the worth of a fresh receipt after each further failure in a row.
const HOPE: f64 = 0.6;
/// What the chance of finding harm in such a meeting counts for.
const HARM_TESTS: f64 = 0.35;
/// A task that gets no score this often is set aside.
const MISSES: u32 = 2;

/// One train rollout to buy.
pub struct Trial {
    pub task: usize,
    pub edits: Arc<BTreeSet<EditId>>,
    pub repeat: u32,
}

/// Bits about an edit, or about the draft as a whole, from one check or from any.
#[derive(Clone, Copy)]
struct Answer {
    edit: Option<EditId>,
    check: Option<usize>,
    bits: f64,
}

/// A task under the draft, or under the draft with some edits switched.
struct Choice {
    task: usize,
    /// `None` for the draft as it is.
    edits: Option<Arc<BTreeSet<EditId>>>,
    answers: Vec<Answer>,
}

/// At most `width` trials, each on another task.
pub fn trials(evidence: &Evidence, task_ids: &[&str], width: usize, seed: u64) -> Vec<Trial> {
    let (history, drafted) = (evidence.history, Arc::new(evidence.draft.edits()));
    let misses = |task: usize| history.misses.get(task_ids[task]).copied().unwrap_or(0);
    let tie_breaks: Vec<u64> =
        task_ids.iter().map(|id| Digest::of_json(&(seed, id)).seed()).collect();
    let (mut unseen, seen): (Vec<_>, Vec<_>) = (0..task_ids.len())
        .filter(|task| misses(*task) < MISSES)
        .partition(|task| evidence.table.tasks[*task].observations.is_empty());
    // Unseen tasks are all worth the same, so no others could be chosen.
    unseen.sort_unstable_by_key(|task| Reverse(tie_breaks[*task]));
    unseen.truncate(width);
    let choices = choices(evidence, &seen, &unseen);

    let freshness = |choice: &Choice| {
        let same = |seen: &&usize| {
            history.observations[**seen].edits == *choice.edits.as_ref().unwrap_or(&drafted)
        };
        let repeats = evidence.table.tasks[choice.task].observations.iter().filter(same).count();
        REPEATED.powi(repeats as i32)
    };
    let freshness: Vec<f64> = choices.iter().map(freshness).collect();
    // By edit: what is left of the worth of asking about it.
    let mut open = vec![1.0; history.edits.len()];
    let worth = |index: usize, open: &[f64]| {
        let bits = |answer: &Answer| answer.bits * answer.edit.map_or(1.0, |edit| open[edit]);
        (1e6 * choices[index].answers.iter().map(bits).sum::<f64>() * freshness[index]) as u64
    };
    let ranked = (choices.iter().enumerate())
        .map(|(index, choice)| (worth(index, &open), tie_breaks[choice.task], index));
    let mut ranked: BinaryHeap<_> = ranked.collect();
    let (mut trials, mut taken) = (Vec::new(), vec![false; task_ids.len()]);
    while let Some((listed, tie_break, index)) = ranked.pop() {
        let choice = &choices[index];
        if trials.len() == width || (listed as f64) < 1e6 * WORTHWHILE {
            break;
        }
        if taken[choice.task] {
            continue;
        }
        // Worth only falls as trials are added, so a choice that is still as listed is the best.
        let now = worth(index, &open);
        if now < listed {
            ranked.push((now, tie_break, index));
            continue;
        }
        for (edit, bits) in
            choice.answers.iter().filter_map(|answer| Some((answer.edit?, answer.bits)))
        {
            open[edit] *= ASKED.powf((bits / A_GOOD_TEST).min(1.0));
        }
        taken[choice.task] = true;
        let repeat =
            evidence.table.tasks[choice.task].observations.len() as u32 + misses(choice.task);
        trials.push(Trial {
            task: choice.task,
            edits: choice.edits.as_ref().unwrap_or(&drafted).clone(),
            repeat,
        });
    }
    trials
}

/// The choices on some tasks: those that have been rolled out, and those that have not.
fn choices(evidence: &Evidence, seen: &[usize], unseen: &[usize]) -> Vec<Choice> {
    let Evidence { history, table, draft, .. } = evidence;
    let drafted = draft.edits();
    let (mut plain, mut is_open) =
        (vec![Vec::new(); table.tasks.len()], vec![false; table.tasks.len()]);
    let unmet = evidence.unmet();
    for &task in seen.iter().chain(unseen) {
        plain[task].push(lookout(evidence, task, &drafted, unmet(task)));
        is_open[task] = true;
    }
    let mut switched = Vec::new();

    let undecided =
        |edit: &EditId| !evidence.waiting.contains(edit) && evidence.helps(*edit) < 0.99;
    for edit in history.live_edits().filter(undecided) {
        let mut other = draft.clone();
        if evidence.drafted[edit] {
            other.remove(edit)
        } else {
            other.put(history.edits[edit].patch.clone())
        }
        let (other, probes) = (Arc::new(other.edits()), evidence.probes(edit));
        for probe in &probes {
            let cell = &table.cells[probe.cell];
            let weight = if table.is_broad(probe.cell) { BROAD_TESTS } else { 1.0 };
            let answer = |bits: f64| Answer {
                edit: Some(edit),
                check: Some(cell.check),
                bits: weight * bits,
            };
            let (as_drafted, as_switched) = if evidence.drafted[edit] {
                (probe.with, probe.without)
            } else {
                (probe.without, probe.with)
            };
            plain[cell.task].push(answer(as_drafted));
            if as_switched > as_drafted.max(WORTHWHILE / 2.0) {
                switched.push((cell.task, other.clone(), answer(as_switched)));
            }
        }
        // A task not yet seen is as good a test as a seen one, if it turns out to have the check.
        if let Some(check) = evidence.aim(edit).filter(|_| evidence.drafted[edit]) {
            let bits = table.share(check) * mean(probes.iter().map(|probe| probe.with));
            let answer = Answer { edit: Some(edit), check: Some(check), bits };
            unseen.iter().for_each(|task| plain[*task].push(answer));
        }
    }
    for inquiry in evidence.inquiries() {
        let cell = &table.cells[inquiry.cell];
        let answer = Answer { edit: None, check: Some(cell.check), bits: inquiry.bits };
        if inquiry.without.is_empty() {
            plain[cell.task].push(answer);
        } else {
            switched.push((cell.task, Arc::new(&drafted - &inquiry.without), answer));
        }
    }

    // A switch still answers the task's other questions.
    let switch = |(task, edits, answer): (usize, Arc<BTreeSet<EditId>>, Answer)| {
        let unaffected = |other: &&Answer| {
            other.check.is_some()
                && other.check != answer.check
                && other.edit.is_none_or(|edit| edits.contains(&edit))
        };
        let answers = plain[task].iter().filter(unaffected).copied().chain([answer]).collect();
        Choice { task, edits: Some(edits), answers }
    };
    let mut choices: Vec<Choice> = switched.into_iter().map(switch).collect();
    choices.extend(plain.into_iter().enumerate().map(|(task, answers)| Choice {
        task,
        edits: None,
        answers,
    }));
    choices.retain(|choice| is_open[choice.task]);
    choices
}

/// The worth of running a task to find failures: new ones, and those that edits cause.
fn lookout(evidence: &Evidence, task: usize, drafted: &BTreeSet<EditId>, unmet: f64) -> Answer {
    let Evidence { table, history, .. } = evidence;
    let receipt = |&cell: &usize| match table.cells[cell].results.last() {
        Some((_, true)) => A_RECEIPT * evidence.need(cell),
        // A broad failure can be shown only as the draft now stands.
        Some((seen, false))
            if table.is_broad(cell)
                && *history.observations[*seen].edits != *drafted
                && evidence.need(cell) > A_GOOD_TEST =>
        {
            let worth = if evidence.is_being_worked_on(cell) { A_GOOD_TEST } else { A_RECEIPT };
            let failures = table.cells[cell].results.iter().rev().take_while(|(_, passed)| !passed);
            worth * HOPE.powi(failures.count() as i32 - 1)
        }
        _ => 0.0,
    };
    let row = &table.tasks[task];
    let failures = if row.observations.is_empty() {
        FIRST_LOOK
    } else {
        row.cells.iter().map(receipt).fold(0.0, f64::max)
    };
    Answer { edit: None, check: None, bits: failures + (HARM_TESTS * unmet).min(MEETING) }
}
