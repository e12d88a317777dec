//! Did the skill get worse on these very tasks? A verdict speaks of all such tasks, and so needs
//! more of them than a small suite has.

use serde::{Deserialize, Serialize};
use skillwhet_core::{Score, stats::permutation_p_value};
use skillwhet_runner::Sides;

/// The least share of the credit that a task must lose to have collapsed.
const COLLAPSE_DROP: f64 = 0.5;
/// With fewer repeats, partial credit falls that far too often by luck.
const COLLAPSE_REPEATS: usize = 3;
const ROUNDING: f64 = 1e-9;

/// How the suite as a whole got worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decline {
    /// Most rollouts lost half of their score or more, and the rest had none to lose.
    Collapsed,
    /// The rollouts lost more than luck explains.
    Fell,
}

impl Decline {
    /// Between equal skills, each pair is as likely to have come out the other way round, so
    /// `Fell` is found at most `risk` of the time. `Collapsed` is a fixed rule, and so
    /// also catches a broken skill on a suite too small for that test.
    pub fn of(pairs: &[Sides<f64>], risk: f64) -> Option<Self> {
        let is_halved = |pair: &Sides<f64>| pair.after <= pair.before / 2.0 + ROUNDING;
        let had_score = pairs.iter().filter(|pair| pair.before > 0.0).count();
        if pairs.iter().all(is_halved) && 2 * had_score > pairs.len() {
            return Some(Self::Collapsed);
        }
        let losses = Vec::from_iter(pairs.iter().map(|pair| -pair.gain()));
        (permutation_p_value(&losses) <= risk).then_some(Self::Fell)
    }
}

/// Whether a task was solved every time before, and never after.
pub fn stopped_passing(Sides { before, after }: &Sides<Vec<&Score>>) -> bool {
    let always =
        |side: &[&Score], solved| !side.is_empty() && side.iter().all(|it| it.hard == solved);
    always(before, true) && always(after, false)
}

/// Whether a task's best try now is far below its worst one before.
pub fn collapsed(Sides { before, after }: &Sides<Vec<&Score>>) -> bool {
    let worst = before.iter().map(|it| it.soft.get()).fold(1.0, f64::min);
    let best = after.iter().map(|it| it.soft.get()).fold(0.0, f64::max);
    before.len().min(after.len()) >= COLLAPSE_REPEATS && worst - best >= COLLAPSE_DROP - ROUNDING
}
