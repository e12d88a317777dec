//! The training loop: evidence from train tasks, edits from the editor, a screen, and a gate.
//! `docs/method.md` explains the method; [`Training::run`] is the place to start reading.

mod allocation;
pub mod analysis;
mod checkpoint;
mod comparison;
mod draft;
mod editor;
mod ending;
mod finish;
mod gate;
pub mod history;
pub mod leak;
mod round;
mod screen;
mod settings;
mod training;

pub use allocation::Allocation;
pub use comparison::{Comparison, Scale};
pub use editor::{Briefing, ModelProposer, Proposals, Proposer, reply::parse as parse_reply};
pub use gate::TooFewTasks;
pub use settings::{EditorSettings, GateSettings, Settings};
pub use training::{Training, Watcher};
