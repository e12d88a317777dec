//! `compare` and `ablate`, and training one instruction at a time.

mod ablate;
mod caps;
mod compare;
mod steps;

use crate::support::world::{CODES, SKILL, rule};

/// The world's skill with its first `rules` rules.
fn skill(rules: usize) -> String {
    CODES[..rules]
        .iter()
        .fold(SKILL.into(), |skill, (colour, code)| skill + &rule(colour, code) + "\n")
}
