use std::path::Path;

use anyhow::{Result, bail};
use skillwhet_core::{File, Tree};
use skillwhet_files::Folder;
use skillwhet_toolchain::sdk::FOLDER as SDK;
use tokio::process::Command;
use wit_bindgen_c::{Enabled, Opts};
use wit_bindgen_core::{Files, wit_parser::Resolve};

use super::Tools;
use crate::World;

const INSTALL: &str = "`apt-get install clang lld wasi-libc libclang-rt-dev-wasm32`, or put the \
                       bin folder of wasi-sdk first on PATH";

/// What `wit-bindgen c --autodrop-borrows yes` makes of the world.
pub fn bindings(world: World) -> Result<Tree> {
    let (mut resolve, mut files) = (Resolve::default(), Files::default());
    let package = resolve.push_str("plugin.wit", skillwhet_wit::SOURCE)?;
    let world = resolve.select_world(&[package], Some(world.name()))?;
    let options = Opts { autodrop_borrows: Enabled::Yes, ..Opts::default() };
    options.build().generate(&mut resolve, world, &mut files)?;
    Ok(files.iter().map(|(name, bytes)| (format!("{SDK}/{name}"), File::new(bytes))).collect())
}

/// Compiles every `.c` file at the top of the project.
pub async fn build(tools: &Tools, world: World, project: &Path, out: &Path) -> Result<()> {
    let clang = || {
        let mut clang = Command::new("clang");
        clang.args(["--target=wasm32-wasi", "-mexec-model=reactor", "-O2", "-Wall", "-s"]);
        clang.arg("-o").arg(out).current_dir(project);
        clang
    };
    // A clang for the host alone fails in many ways, none of which names what is missing.
    let probe = ["-include", "stdlib.h", "-x", "c", "/dev/null"];
    if let Err(error) = tools.run(clang().args(probe), "a WebAssembly C library").await {
        let cause = error.to_string();
        let cause = cause.lines().find(|line| line.contains("error")).unwrap_or("none is on PATH");
        bail!("there is no `clang` that builds for WASI ({cause}); install it with {INSTALL}");
    }
    let names = Folder::open(project)?.names("")?;
    let sources = names.iter().filter(|name| name.ends_with(".c")).map(|name| format!("./{name}"));
    let generated =
        [".c", "_component_type.o"].map(|end| format!("{SDK}/{}{end}", world.identifier()));
    tools.run(clang().args(sources).args(generated), INSTALL).await.map(drop)
}
