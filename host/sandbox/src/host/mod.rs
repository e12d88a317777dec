//! The host's side of `plugin.wit`: one module for each interface that plugins import.

pub mod bindings;
mod editing;
mod files;
mod grants;
mod needs;
mod scoring;
mod skills;

use bindings::{diagnostics, linting};
pub use grants::{Capability, GrantsHandle};
pub use needs::Needs;
pub use scoring::{RolloutInHand, TaskPart};
pub use skills::ParsedSkill;
use wasmtime::{
    Engine, Result,
    component::{HasSelf, Linker, Resource},
};

use crate::call::{CallState, Wasi};

/// One linker serves every kind of plugin: an interface is of no use without a handle, and a
/// call is lent only those of its own kind.
pub fn linker(engine: &Engine) -> Result<Linker<CallState>> {
    let mut linker = Linker::new(engine);
    Wasi::add_to_linker(&mut linker)?;
    bindings::validator::EditValidator::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    linting::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

impl diagnostics::Host for CallState {
    fn log(&mut self, message: String) -> Result<()> {
        self.log.append(message.as_bytes());
        self.log.append(b"\n");
        Ok(())
    }
}

impl linting::Host for CallState {}

impl CallState {
    fn release<T: 'static>(&mut self, handle: Resource<T>) -> Result<()> {
        self.handles.delete(handle)?;
        Ok(())
    }
}
