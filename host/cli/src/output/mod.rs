//! How results look.

pub mod ablation;
pub mod comparison;
pub mod evaluation;
mod resume;
pub mod steps;
mod terminal;
pub mod training;
pub mod unfinished;

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

pub use resume::Resume;
use serde::Serialize;
use skillwhet_core::model::Spend;
pub use terminal::Terminal;

/// A path as one word of a command that the user may paste into a shell.
pub fn shell_word(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    let plain = |c: char| c.is_alphanumeric() || "/._-+@:=".contains(c);
    if text.chars().all(plain) { text } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}

/// What follows the name of a figure, so that a simulated one is always called so.
fn label(simulated: bool) -> &'static str {
    if simulated { " (simulated)" } else { "" }
}

/// A path from the current folder, if it lies within that.
fn nearby(path: &Path) -> PathBuf {
    let below = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    below.map_or(path.into(), |below| Path::new(".").join(below).components().collect())
}

/// A spend with its totals, for JSON. An unknown cost is `null`.
#[derive(Serialize)]
pub struct Spent {
    calls: u64,
    cost: Option<f64>,
    #[serde(flatten)]
    pub spend: Spend,
}

impl From<Spend> for Spent {
    fn from(spend: Spend) -> Self {
        Self { calls: spend.calls(), cost: spend.cost(), spend }
    }
}
