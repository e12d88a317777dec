//! A test process that tries what confinement must forbid, before any real process is run.

use std::{fs::File, ops::ControlFlow, path::PathBuf};

use skillwhet_core::{Tree, text::one_line};

use super::{ConfineError, Confinement, Launch, PrivateDirs};

/// Takes a file to make outside, and then paths to open. It prints each breach.
const SCRIPT: &str = r#"
(echo x > inside && read x < inside) || exit 1
(echo x > "$1") 2> /dev/null && echo "wrote $1"
shift
for path do (exec < "$path") 2> /dev/null && echo "read $path"; done
echo held
"#;

/// The most secret paths that are tried, so that the command line stays short.
const MAX_PATHS: usize = 200;

pub async fn prove(confinement: &Confinement, outside: &PrivateDirs) -> Result<(), ConfineError> {
    let dirs = PrivateDirs::new(confinement, &Tree::default())?;
    let planted = outside.put("workspace/canary", "canary")?;
    let own_environment = PathBuf::from(format!("/proc/{}/environ", std::process::id()));
    let mut launch = Launch::script(&dirs, SCRIPT)?;
    launch.arg(outside.workspace().join("breach")).arg(planted).arg(own_environment);
    let can_open = |path: &&PathBuf| (path.is_file() || path.is_dir()) && File::open(path).is_ok();
    launch
        .args
        .extend(confinement.view.secrets().iter().filter(can_open).take(MAX_PATHS).map(Into::into));

    let mut said = Vec::new();
    let listen = |bytes: &[u8]| {
        said.extend(bytes);
        ControlFlow::Continue(())
    };
    let finished = confinement.run(&dirs, &launch, b"", listen).await;
    let finished = finished.map_err(|error| ConfineError::Unproven(error.to_string()))?;
    let why = match String::from_utf8_lossy(&said).lines().next() {
        Some("held") => return Ok(()),
        Some(breach) => format!("a confined process {breach}"),
        None => format!("a confined shell failed ({})", one_line(&finished.stderr, 200)),
    };
    Err(ConfineError::Unproven(why))
}
