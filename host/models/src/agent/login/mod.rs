//! Finds the user's login to an agent, which is the only credential that the agent is given.

mod loan;
mod tokens;

use std::{
    ffi::OsString,
    fmt, fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

pub(super) use loan::Lender;

use super::Cli;
use crate::Confinement;

/// Where an agent keeps its login.
pub struct LoginPlace {
    /// The login file's path from HOME.
    pub file: &'static str,
    /// A variable that moves the file, and the file's path from the folder that it names.
    pub moved: (&'static str, &'static str),
    /// A variable that can hold a subscription's token instead.
    pub token_var: Option<&'static str>,
    /// Variables that go with the login, of which it needs one.
    pub project_vars: &'static [&'static str],
    /// The part of the file that serves a model of this name.
    pub part: for<'a> fn(&'a Value, Option<&str>) -> Option<&'a Value>,
}

impl LoginPlace {
    /// The file with only its part for `model`.
    pub fn share(&self, file: &Value, model: Option<&str>) -> Value {
        let is_part = |(_, value): &(&String, &Value)| {
            (self.part)(file, model).is_some_and(|part| std::ptr::eq(part, *value))
        };
        match file.as_object().into_iter().flatten().find(is_part) {
            Some((name, part)) => serde_json::json!({name: part}),
            None if (self.part)(file, model).is_some() => file.clone(),
            None => serde_json::json!({}),
        }
    }
}

/// It has no `Debug`, since it may hold a token.
pub enum Login {
    File(PathBuf),
    Token(&'static str, OsString),
}

impl Cli {
    /// The user's login to this agent, if they have one.
    pub fn login(&self, confinement: &Confinement) -> Option<Login> {
        let LoginPlace { file, moved, token_var, .. } = self.login;
        let token = || Some(Login::Token(token_var?, confinement.user_var(token_var?)?.into()));
        let below = |(var, path)| Some(Path::new(confinement.user_var(var)?).join(path));
        let file = || below(moved).or_else(|| below(("HOME", file)))?.canonicalize().ok();
        token().or_else(|| file().map(Login::File))
    }

    /// Why this login cannot be expected to serve `model`, if it cannot.
    pub fn doubt(
        &self,
        login: &Login,
        model: Option<&str>,
        confinement: &Confinement,
    ) -> Option<String> {
        let (Login::File(file), vars) = (login, self.login.project_vars) else { return None };
        let is_set =
            |var: &&str| confinement.granted_var(var).or(confinement.user_var(var)).is_some();
        if let Some(var) = vars.first().filter(|_| !vars.iter().any(is_set)) {
            return Some(format!("needs {var}"));
        }
        let Ok(bytes) = fs::read(file) else { return Some("cannot be read".into()) };
        if bytes.trim_ascii().is_empty() {
            return Some("is blank".into());
        }
        match (self.login.part)(&serde_json::from_slice(&bytes).ok()?, model) {
            Some(part) => tokens::is_blank(part).then(|| "is blank".into()),
            None => Some("is for something else".into()),
        }
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Login::File(path) => write!(f, "the login in {}", path.display()),
            Login::Token(name, _) => write!(f, "the login in {name}"),
        }
    }
}
