//! The command that exports a run's result.

use std::{fmt, path::Path};

use skillwhet_lib::Adoption;

use super::shell_word;

pub struct Export<'a> {
    pub run: &'a Path,
    pub skill: &'a Path,
    pub adoption: Adoption,
}

impl Export<'_> {
    /// How to export the result: into the skill's folder, or else to `name` in the run's.
    pub fn draw(&self, f: &mut fmt::Formatter, aim: &str, flag: &str, name: &str) -> fmt::Result {
        let (aim, out) = match obstacle(self.adoption) {
            None => (aim.into(), self.skill.to_owned()),
            Some(obstacle) => {
                writeln!(f, "The skill at {} {obstacle}.", self.skill.display())?;
                (format!("get a copy of the run's {name}"), self.run.join(name))
            }
        };
        writeln!(
            f,
            "To {aim}: skillwhet export {}{flag} --out {}",
            shell_word(self.run),
            shell_word(&out)
        )
    }
}

fn obstacle(adoption: Adoption) -> Option<&'static str> {
    match adoption {
        Adoption::Possible => None,
        Adoption::Gone => Some("is no longer there"),
        Adoption::ReadOnly => Some("is read-only"),
        Adoption::Changed => Some("has changed since the run began"),
    }
}
