//! Compiling in a process of its own, since a small component can cost the compiler minutes
//! and gigabytes. The request is a memory limit and a time limit, each a little-endian `u64`,
//! and then the component. The reply is the artefact.

use std::{
    ffi::OsString,
    io::{self, Read, Write},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::Stdio,
    time::Duration,
};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{Artefact, engine};
use crate::{
    PluginLimits,
    limits::{seconds, size},
};

/// A child that is stuck uses no processor time. This much more ends it all the same.
const STALL: Duration = Duration::from_secs(600);

/// The whole job of the process that [`Options::compiler`](crate::Options::compiler) starts:
/// give it stdin and stdout, and on an error print that to stderr and exit with a failure.
/// It lowers the calling process's resource limits for good.
pub fn serve_compiler(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    let [mut memory, mut time] = [[0; 8]; 2];
    input.read_exact(&mut memory)?;
    input.read_exact(&mut time)?;
    lower(Resource::Core, 0)?;
    lower(Resource::Cpu, u64::from_le_bytes(time))?;
    // Only Linux counts mapped memory as data.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, u64::from_le_bytes(memory))?;
    }
    let mut wasm = Vec::new();
    input.read_to_end(&mut wasm)?;
    let Artefact(code) = Artefact::compile(&engine()?, &wasm).map_err(io::Error::other)?;
    output.write_all(&code)?;
    output.flush()
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(resource);
    let current = Some(current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}

pub(super) async fn compile(
    program: &Path,
    arguments: &[OsString],
    wasm: &[u8],
    limits: &PluginLimits,
) -> Result<Artefact, String> {
    let broken = |error| format!("{} did not run: {error}", program.display());
    let mut child = Command::new(program)
        .args(arguments)
        // Printing a backtrace with no memory left can deadlock.
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(broken)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let request = async move {
        stdin.write_u64_le(limits.compile_memory as u64).await?;
        stdin.write_u64_le(limits.compile_time.as_secs()).await?;
        stdin.write_all(wasm).await
    };
    // A child that stops reading has failed, and its status says why.
    let exchange = async { tokio::join!(request, child.wait_with_output()).1 };
    let output = timeout(limits.compile_time.saturating_add(STALL), exchange).await;
    let output = output.map_err(|_| "the compiler stalled")?.map_err(broken)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    match output.status.signal().and_then(Signal::from_named_raw) {
        None if output.status.success() => Ok(Artefact(output.stdout)),
        Some(Signal::XCPU) => {
            Err(format!("it takes more than {} of processor time", seconds(limits.compile_time)))
        }
        _ if stderr.contains("memory allocation") || stderr.contains("out of memory") => {
            Err(format!("it takes more than {} of memory", size(limits.compile_memory)))
        }
        _ => Err(format!("{} ({})", stderr.trim(), output.status)),
    }
}
