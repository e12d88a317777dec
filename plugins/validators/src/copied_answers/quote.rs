//! An edit that copies a long run of one task's prompt or answer.

use std::ops::Range;

use super::Known;
use crate::words::Words;

const LONG_RUN: usize = 10;
/// Of a shorter text, four fifths are a copy, but never fewer words than this.
const SHORTEST_RUN: usize = 5;
/// How many of one task's own words may follow wording that tasks share.
const OVERHANG: usize = 4;

pub fn copies(written: &Words, source: &Words, phrases: &[Words], known: &Known) -> bool {
    let length = (source.list.len() * 4).div_ceil(5).clamp(SHORTEST_RUN, LONG_RUN);
    let runs = source.shared_with(written, length);
    let is_own = |run: &&Range<usize>| {
        let words = &source.list[(*run).clone()];
        // A run that overlaps a house phrase is mostly that phrase.
        let in_phrase = |part| phrases.iter().any(|phrase| phrase.holds(part));
        !known.is_in_draft(words)
            && !words.windows(length.div_ceil(2)).any(in_phrase)
            && known.is_one_tasks_own(source.text((*run).clone()))
    };
    runs.chunk_by(|a, b| a.start + 1 == b.start).any(|overlapping| {
        let needed = overlapping.len().min(OVERHANG + 1);
        overlapping.iter().filter(is_own).take(needed).count() == needed
    })
}
