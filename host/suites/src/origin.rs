//! What shaped a suite besides its files. It is kept among them, so that a run's copy or a pack
//! reads as the same suite with no further setting.

use serde::{Deserialize, Serialize};
use skillwhet_core::{File, Suite};

use crate::{
    error::{Result, SuiteError},
    source::Source,
};

pub const FILE: &str = "skillwhet-suite.json";
const VERSION: u32 = 1;

/// The commands for an eval set's `tests` and `compiles`, with `{file}` for the path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserCommands {
    pub test: Option<String>,
    pub compile: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    pub version: u32,
    /// The files that hold the tasks, unless they are the native split files.
    pub tasks: Vec<String>,
    pub commands: UserCommands,
    pub packed: bool,
}

impl Origin {
    pub fn new(commands: UserCommands) -> Self {
        Self { version: VERSION, tasks: Vec::new(), commands, packed: false }
    }

    /// What is asked for now, over what the folder has on record.
    pub fn over_stored(self, source: &mut Source) -> Result<Self> {
        if !source.top_names().iter().any(|name| name == FILE) {
            return Ok(self);
        }
        let stored = serde_json::from_str::<Self>(&source.text(FILE)?).ok().filter(|stored| {
            stored.version == VERSION && stored.tasks.iter().all(|name| !name.contains('/'))
        });
        let problem = "this file is damaged, or a newer skillwhet wrote it; restore it or upgrade";
        let stored = stored.ok_or_else(|| SuiteError::in_file(FILE, problem))?;
        Ok(Self {
            tasks: if self.tasks.is_empty() { stored.tasks } else { self.tasks },
            commands: UserCommands {
                test: self.commands.test.or(stored.commands.test),
                compile: self.commands.compile.or(stored.commands.compile),
            },
            packed: self.packed || stored.packed,
            ..self
        })
    }

    pub fn mark(&self, suite: &mut Suite) {
        suite.packed = self.packed;
        if *self != Self::new(UserCommands::default()) {
            let json = serde_json::to_vec(self).expect("its keys are strings");
            suite.source.insert(FILE, File::new(json));
        }
    }
}
