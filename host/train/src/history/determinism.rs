//! Whether the target gives the same result when it is asked the same thing.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use skillwhet_core::Score;

use super::{EditId, Observation};

/// A target whose score varies on one try in three would pass this many repeats once in 25 runs.
const MIN_EQUAL_REPEATS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Determinism {
    first: HashMap<(String, Arc<BTreeSet<EditId>>), Score>,
    same: usize,
    different: usize,
}

impl Determinism {
    pub fn add(&mut self, Observation { task, edits, score, .. }: &Observation) {
        if self.different == 0 {
            match self.first.insert((task.clone(), edits.clone()), score.clone()) {
                Some(first) if first == *score => self.same += 1,
                Some(_) => self.different += 1,
                None => {}
            }
        }
    }

    /// Whether enough repeats have been seen, and none has differed.
    pub fn is_proven(&self) -> bool {
        self.different == 0 && self.same >= MIN_EQUAL_REPEATS
    }
}
