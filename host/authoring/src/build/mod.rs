//! From a project's sources to a component, with the tools of its language.

pub mod c;
pub mod js;
mod rust;

use std::{fs, path::Path};

use anyhow::{Context, Result};
use skillwhet_toolchain::{Tools, python};
use tempfile::TempDir;
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::ComponentEncoder;

use crate::{Language, World};

/// `project` is an absolute path.
pub async fn component(
    tools: &Tools,
    language: Language,
    world: World,
    project: &Path,
) -> Result<Vec<u8>> {
    let scratch = TempDir::new()?;
    let out = scratch.path().join("plugin.wasm");
    match language {
        Language::Rust => rust::build(tools, project, &out).await?,
        Language::Python => python::build(tools, world.name(), project, &out, None).await?,
        Language::Js => js::build(tools, world, project, &out).await?,
        Language::C => c::build(tools, world, project, &out).await?,
    }
    componentized(fs::read(out)?)
}

/// Wraps a core module, with an adapter if its C library calls WASI 0.1.
fn componentized(wasm: Vec<u8>) -> Result<Vec<u8>> {
    if !wasm.starts_with(b"\0asm\x01\0\0\0") {
        return Ok(wasm);
    }
    let encode = || {
        ComponentEncoder::default()
            .validate(true)
            .module(&wasm)?
            .adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?
            .encode()
    };
    encode().context("the compiled module cannot be made a component")
}
