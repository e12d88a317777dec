//! Builds Python into a component with componentize-py, which is installed if need be.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use skillwhet_files::Folder;
use tokio::process::Command;

use crate::{Tools, sdk::WIT};

const PROGRAM: &str = "componentize-py";
pub const VERSION: &str = "0.25.1";
const INSTALL_PYTHON: &str = "`apt-get install python3-venv` or `brew install python`";

/// `world` names a world of the WIT package. Packages come from `environment`, or else from the user's own.
pub async fn build(
    tools: &Tools,
    world: &str,
    project: &Path,
    out: &Path,
    environment: Option<&Path>,
) -> Result<()> {
    let mut command = Command::new(program(tools, project).await?);
    command.args(["--quiet", "--wit-path", WIT, "--world", world, "componentize"]);
    command.arg(format!("skillwhet._worlds.{}", world.replace('-', "_"))).arg("--output").arg(out);
    command.current_dir(project).envs(environment.map(|folder| ("VIRTUAL_ENV", folder)));
    tools.run(&mut command, &by_hand()).await.map(drop)
}

fn by_hand() -> String {
    format!("`pipx install {PROGRAM}=={VERSION}`")
}

/// The one on PATH, if its bindings are those that the SDK is written for, or else a private one.
async fn program(tools: &Tools, project: &Path) -> Result<PathBuf> {
    let (series, _) = VERSION.rsplit_once('.').expect("a version has three parts");
    let works = async |program: &Path| {
        let mut command = Command::new(program);
        let version = tools.run(command.arg("--version").current_dir(project), "").await;
        version.is_ok_and(|version| version.contains(&format!(" {series}.")))
    };
    if works(PROGRAM.as_ref()).await {
        return Ok(PROGRAM.into());
    }
    let private = async {
        let folder =
            Folder::create(tools.cache.as_ref().context("there is no home folder")?.join("tools"))?;
        let name = format!("{PROGRAM}-{VERSION}");
        let lock = folder.open_lock_file(&format!("{name}.lock"))?;
        let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await??;
        let environment = folder.root().join(&name);
        let program = environment.join("bin").join(PROGRAM);
        if !works(&program).await {
            (tools.notify)(&format!(
                "Installing {PROGRAM} {VERSION} with pip, into {}",
                environment.display()
            ));
            install(tools, &environment).await?;
        }
        anyhow::Ok(program)
    };
    private.await.with_context(|| {
        format!(
            "{PROGRAM} {series} is not on PATH; install it with {}. Fetching a private copy failed",
            by_hand()
        )
    })
}

async fn install(tools: &Tools, environment: &Path) -> Result<()> {
    fs::create_dir_all(environment)?;
    // `-I` and a folder of our own: the current one may be a stranger's, with a `venv.py` in it.
    let python = |program: &Path| {
        let mut command = Command::new(program);
        command.args(["-I", "-m"]).current_dir(environment);
        command
    };
    let mut venv = python("python3".as_ref());
    tools.run(venv.args(["venv", "--clear"]).arg(environment), INSTALL_PYTHON).await?;
    let mut pip = python(&environment.join("bin/python"));
    pip.args(["pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"]);
    tools.run(pip.arg(format!("{PROGRAM}=={VERSION}")), INSTALL_PYTHON).await.map(drop)
}
