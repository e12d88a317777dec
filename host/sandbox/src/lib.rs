//! Runs scorers, lint rules and edit validators as WebAssembly components, each call in a
//! fresh instance that holds only what it was handed.
//!
//! [`Plugins`] lists what there is, without compiling anything. A [`Sandbox`] then loads the
//! part that a command needs, as [`Scorers`], [`LintRules`] or [`Validators`].

mod call;
mod compile;
mod host;
mod kinds;
mod limits;
mod plugin;
mod sandbox;

pub use call::Clock;
pub use compile::serve_compiler;
pub use host::Capability;
pub use kinds::{LintRules, Scorers, TaskError, Validators};
pub use limits::PluginLimits;
pub use plugin::{Plugin, PluginKind, Plugins, Recipe};
pub use sandbox::{Options, Sandbox};
