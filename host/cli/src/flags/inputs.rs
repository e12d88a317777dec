use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use skillwhet_core::{Skill, Suite};
use skillwhet_suites::{UserCommands, pack};

use crate::home;

const HEADING: &str = "Inputs";

#[derive(clap::Args)]
pub struct SuiteFlags {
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
    pub fn or_typed(self, typed: Option<PathBuf>) -> Self {
        Self { suite: typed.or(self.suite), ..self }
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

    async fn read_at(&self, named: &Path) -> Result<(Suite, PathBuf)> {
        let path = match named.to_str().filter(|text| pack::is_url(text)) {
            Some(url) => {
                let cache = home::cache().context("there is no folder to fetch into; set HOME")?;
                pack::fetch(url, &cache.join("suites")).await?
            }
            None => named.into(),
        };
        let commands =
            UserCommands { test: self.test_command.clone(), compile: self.compile_command.clone() };
        Ok((skillwhet_suites::read_with(&path, &commands)?, path))
    }
}

#[derive(clap::Args)]
pub struct InputFlags {
    /// The skill's folder, or its SKILL.md
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub skill: Option<PathBuf>,
    #[command(flatten)]
    pub suite: SuiteFlags,
}

/// A skill and its suite, and where they came from.
pub struct Inputs {
    pub skill: Skill,
    pub suite: Suite,
    pub skill_path: PathBuf,
    pub suite_path: PathBuf,
}

impl InputFlags {
    pub async fn read(&self) -> Result<Inputs> {
        let skill_path = self.skill.as_ref().context("name the skill with --skill DIR")?;
        let (mut suite, suite_path) = self.suite.read().await?;
        // People keep their evals beside the skill, and those are no part of it.
        let excluded = skillwhet_suites::paths_on_disk(&suite_path, &suite);
        let package = skillwhet_store::Package::read(skill_path, &excluded)?;
        suite.notices.extend(package.notice);
        Ok(Inputs {
            skill: package.skill,
            suite,
            skill_path: std::path::absolute(skill_path)?,
            suite_path: std::path::absolute(suite_path)?,
        })
    }
}
