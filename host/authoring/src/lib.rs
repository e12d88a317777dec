//! From nothing to a tested plugin: a [`Project`] is made from a starter, built by its language's
//! tools, and tried on [`cases`] in the sandbox.

mod build;
pub mod cases;
mod language;
mod project;
mod subject;

pub use language::{Language, World};
pub use project::Project;
pub use subject::{Facts, Subject};
