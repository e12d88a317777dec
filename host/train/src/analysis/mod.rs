//! Questions about a skill as it stands, answered with the gate's statistics.

mod ablate;
mod compare;
mod parts;
mod regression;
mod shorten;

pub use ablate::{Ablation, Ablator, PartEffect};
pub use compare::{Contrast, ContrastVerdict, TaskChange};
pub use parts::{Granularity, Part};
pub use regression::Decline;
pub use shorten::{CutCriteria, Shortening};

/// The error rate of a verdict, unless the user sets another.
pub fn default_risk() -> f64 {
    0.05
}
