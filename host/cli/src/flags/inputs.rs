use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use skillwhet_core::{Skill, Suite};
use skillwhet_files::skill_folder;
use skillwhet_lib::inputs::{Inputs, UserCommands, name_at, read_suite, skill_around, skill_text};

use super::Typed;

const HEADING: &str = "Inputs";
pub const SUITE_OF: &str = "suite-of";

#[derive(clap::Args)]
pub struct SuiteFlags {
    #[command(flatten)]
    typed: Typed,
    /// The tasks: a suite's folder, a CSV, TSV, JSON or JSONL file, a pack, or a pack's `URL#sha256=DIGEST`
    #[arg(long, value_name = "SUITE", help_heading = HEADING)]
    pub suite: Option<PathBuf>,
    /// Runs each file in an eval set's `tests`, such as `npx jest {file}`
    #[arg(long, value_name = "COMMAND", help_heading = HEADING, hide_short_help = true)]
    test_command: Option<String>,
    /// Builds each file in an eval set's `compiles`, such as `npx tsc --noEmit {file}`
    #[arg(long, value_name = "COMMAND", help_heading = HEADING, hide_short_help = true)]
    compile_command: Option<String>,
}

impl SuiteFlags {
    /// A suite typed as an argument wins over `--suite`, which may be a default.
    pub fn or_typed(mut self, typed: Option<PathBuf>) -> Self {
        self.typed.0.extend(typed.is_some().then(|| "suite".into()));
        Self { suite: typed.or(self.suite), ..self }
    }

    /// The suite, unless it is only a config file's default.
    pub fn typed(&self) -> Option<&Path> {
        self.suite.as_deref().filter(|_| self.typed.0.contains("suite"))
    }

    /// The suite that the flags name, or else the one at `default`.
    pub async fn read_or(&self, default: Option<PathBuf>) -> Result<Option<Suite>> {
        let Some(named) = self.suite.clone().or(default) else { return Ok(None) };
        Ok(Some(self.read_at(&named).await?.0))
    }

    /// The suite that the flags name, and its path. That of a URL is its copy in the cache.
    pub async fn read(&self) -> Result<(Suite, PathBuf)> {
        self.read_at(self.suite.as_ref().context("name the suite with --suite SUITE")?).await
    }

    pub async fn read_at(&self, named: &Path) -> Result<(Suite, PathBuf)> {
        let commands =
            UserCommands { test: self.test_command.clone(), compile: self.compile_command.clone() };
        Ok(read_suite(named, &commands).await?)
    }
}

#[derive(clap::Args)]
pub struct InputFlags {
    #[command(flatten)]
    pub typed: Typed,
    /// The skill's folder, or its SKILL.md
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub skill: Option<PathBuf>,
    #[command(flatten)]
    pub suite: SuiteFlags,
    /// The skill that a config file names along with its suite
    #[arg(long = SUITE_OF, hide = true)]
    pub suite_of: Option<PathBuf>,
}

impl InputFlags {
    pub async fn read(&self) -> Result<Inputs> {
        let skill_path = self.skill.as_ref().context("name the skill with --skill DIR")?;
        if !(self.typed.0.contains("skill") && self.suite.typed().is_some())
            && let Some((suite, owner)) = self.suite.suite.as_ref().zip(self.suites_skill())
            && skill_folder(skill_path).is_ok()
            && name_at(&owner) != name_at(skill_path)
        {
            bail!(
                "the suite {} is that of the skill {}, and not of {}; type both --skill and --suite",
                suite.display(),
                owner.display(),
                skill_path.display()
            );
        }
        let (suite, suite_path) = self.suite.read().await?;
        Ok(Inputs::with_suite(skill_path, suite, &suite_path)?)
    }

    /// A config file's suite, unless it is that of another skill than this.
    pub fn default_suite_of(&self, skill: &Skill) -> Option<&Path> {
        let is_its = self.suites_skill().is_none_or(|owner| name_at(&owner) == skill.name());
        self.suite.suite.as_deref().filter(|_| is_its)
    }

    /// The skill that a config file names with the suite, or else the one whose folder holds it.
    fn suites_skill(&self) -> Option<PathBuf> {
        // A config file's `skill` may be a folder of many, for `lint`.
        let is_one = |skill: &PathBuf| !skill.exists() || skill_text(skill).is_some();
        let named = self.suite_of.clone().filter(|it| self.suite.typed().is_none() && is_one(it));
        named.or_else(|| skill_around(self.suite.suite.as_ref()?))
    }
}
