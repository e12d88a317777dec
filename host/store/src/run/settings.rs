//! `run.json`: a run's settings, and the format of its folder.

use std::fmt::Display;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use skillwhet_core::storage::{Result, StorageError};
use skillwhet_files::{Folder, MIB, decode};

use crate::error_at;

pub const FILE: &str = "run.json";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct RunJson<S> {
    format: u64,
    settings: S,
}

pub fn read<S: DeserializeOwned>(run: &Folder) -> Result<S> {
    let file = run.read_file(FILE, 16 * MIB)?;
    let text = decode(file.bytes()).map_err(|error| damaged(run, error))?;
    // The format comes first, since a later one's settings may not fit `S`.
    let RunJson::<Option<Value>> { format, settings } =
        serde_json::from_str(&text).map_err(|error| damaged(run, error))?;
    if format > FORMAT {
        let problem = format!(
            "this run has format {format}, and this skillwhet reads up to {FORMAT}; \
             upgrade skillwhet"
        );
        return Err(error_at(run.path(), problem));
    }
    serde_json::from_value(settings.unwrap_or_default()).map_err(|error| damaged(run, error))
}

pub fn write(run: &Folder, settings: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(&RunJson { format: FORMAT, settings })
        .map_err(|error| error_at(&run.path().join(FILE), error))?;
    Ok(run.write_atomic(FILE, (json + "\n").as_bytes())?)
}

fn damaged(run: &Folder, error: impl Display) -> StorageError {
    let problem = format!("these are not a run's settings ({error}); restore the file");
    error_at(&run.path().join(FILE), problem)
}
