use std::{ffi::OsString, io, path::PathBuf};

use super::PrivateDirs;

/// A process that is yet to start.
#[derive(Default)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
    /// What it may read besides the policy's paths and its private folders.
    pub read: Vec<PathBuf>,
    pub network: bool,
    /// Words on stderr that mean that the process has failed, though it would go on trying.
    pub fatal_words: Option<&'static str>,
}

impl Launch {
    /// Runs a shell script from a file, since every process can read another's arguments.
    pub fn script(dirs: &PrivateDirs, script: &str) -> io::Result<Self> {
        let args = vec![dirs.put("command.sh", script)?.into()];
        Ok(Self { program: "/bin/sh".into(), args, ..Self::default() })
    }

    pub fn arg(&mut self, arg: impl Into<OsString>) -> &mut Self {
        self.args.push(arg.into());
        self
    }

    pub fn words(&mut self, words: &str) -> &mut Self {
        self.args.extend(words.split(' ').map(OsString::from));
        self
    }

    /// As one argument, so that no value can pass for a flag.
    pub fn option(&mut self, flag: &str, value: Option<&str>) -> &mut Self {
        self.args.extend(value.map(|value| format!("{flag}={value}").into()));
        self
    }

    pub fn env_if(&mut self, name: &str, value: Option<&str>) -> &mut Self {
        self.variables.extend(value.map(|value| (name.into(), value.into())));
        self
    }

    pub fn env(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((name.into(), value.into()));
        self
    }
}
