//! What every command that spends has in common: a plan, a run folder, and a runner.

mod access;
mod cast;
mod faults;
mod grants;
pub mod hidden;
mod measuring;
mod memory;
mod offering;
mod open_files;
mod opening;
mod plan;
mod readiness;
mod route;
mod session;
mod starter;
mod stored;
mod target;
mod textual;

pub use access::Access;
pub use cast::{Cast, Roles};
pub use grants::Grants;
pub use opening::Open;
pub use plan::{Job, Plan};
pub use readiness::{check_tools, confine};
pub use route::Route;
pub use session::Session;
pub use stored::{
    StoredRollouts, last_result, record_result, stored_rollouts, stored_skill, training_run,
};
