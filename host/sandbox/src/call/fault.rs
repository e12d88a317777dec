//! Saying plainly why a call was stopped.

use skillwhet_core::text::{clip, one_line, printable};
use wasmtime::{Trap, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use crate::{
    PluginLimits,
    limits::{STACK, size},
};

/// Bytes kept of each feedback or message.
const TEXT: usize = 8 << 10;

/// Ends a call. The text completes a sentence about the plugin.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Abort(pub String);

impl Abort {
    /// The plugin itself returned an error.
    pub fn failed(message: String) -> Self {
        Self(format!("failed: {}", shown(&message)))
    }
}

/// A plugin's text, cut to size and safe for a terminal.
pub fn shown(text: &str) -> String {
    printable(&clip(text, TEXT)).into_owned()
}

pub fn problem(error: &wasmtime::Error, limits: &PluginLimits) -> String {
    if let Some(Abort(problem)) = error.downcast_ref() {
        return problem.clone();
    }
    if let Some(I32Exit(status)) = error.downcast_ref() {
        return format!("exited with status {status} instead of returning");
    }
    let cause = error.root_cause().to_string();
    // wasmtime exports no type for some of its limits, so they are known by their text.
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Trap::StackOverflow), _) => format!("used more than {} of stack", size(STACK)),
        (Some(Trap::UnreachableCodeReached), _) => "panicked or aborted".into(),
        (_, Some(ResourceTableError::Full)) => too_many_handles(limits),
        _ if cause.contains("handle limit exceeded") => too_many_handles(limits),
        _ if cause.contains("fuel allocated for hostcalls") => {
            format!("sent the host more than {} at once", size(limits.output))
        }
        _ => format!("crashed: {}", one_line(&cause, 400)),
    }
}

fn too_many_handles(PluginLimits { handles, wasi_handles, .. }: &PluginLimits) -> String {
    format!("held more than {handles} handles, or {wasi_handles} of WASI's, at once")
}
