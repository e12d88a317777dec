//! `plugin`: writes, builds, tests and inspects plugins.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use skillwhet_authoring::{
    Language, Project, Subject, World,
    cases::{self, RunCases},
};
use skillwhet_lib::plan::Work;

use crate::{
    exit::Exit,
    output::{Terminal, shell_word},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a working plugin to start from, with its SDK and cases
    New {
        /// The folder to write it in, which gives it its name
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// The language: `rust`, `python`, `js` or `c`
        #[arg(long, value_name = "LANGUAGE")]
        lang: Language,
        /// The kind of plugin: `scorer`, `lint-rule` or `edit-validator`
        #[arg(long, value_name = "KIND", default_value = "scorer")]
        kind: World,
    },
    /// Compile a plugin's folder to one component, which runs its code outside the sandbox
    Build {
        /// The plugin's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Try a plugin in the sandbox, on a file of cases or on what a run stored
    Test(TestArgs),
    /// Show a plugin's kind, its interface version and the capabilities that it asks for
    Inspect {
        /// A plugin's folder, or a .wasm file
        #[arg(value_name = "PLUGIN", default_value = ".")]
        plugin: PathBuf,
    },
}

#[derive(clap::Args)]
struct TestArgs {
    /// A plugin's folder, a .wasm file or a rubric.py
    #[arg(value_name = "PLUGIN", default_value = ".")]
    plugin: PathBuf,
    /// The cases, one JSON object a line [default: cases.jsonl beside the plugin]
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Use this run's train rollouts (for a scorer), drafts (lint rule) or edits (edit validator)
    #[arg(long, value_name = "RUN", conflicts_with = "cases")]
    run: Option<PathBuf>,
    /// With --run: use its val and test rollouts too
    #[arg(long, requires = "run")]
    held_out: bool,
    /// With --run: hand the scorer this object instead of each task's `scoring`
    #[arg(long, value_name = "JSON", requires = "run")]
    scoring: Option<Map<String, Value>>,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    match args.action {
        Action::New { folder, lang, kind } => new(&folder, lang, kind, terminal)?,
        Action::Build { folder } => build(&folder, terminal).await?,
        Action::Test(args) => return test(args, terminal).await,
        Action::Inspect { plugin } => {
            let subject = Subject::open(&plugin, &terminal.host()?.tools())?;
            let facts = subject.inspect(&terminal.host()?.sandbox()?).await?;
            terminal.result(&facts, &facts);
        }
    }
    Ok(Exit::Done)
}

fn new(folder: &Path, language: Language, kind: World, terminal: &Terminal) -> Result<()> {
    let project = Project::create(folder, language, kind)?;
    let (source, cases, word) = (project.source(), project.cases(), shell_word(folder));
    let text = format!(
        "Wrote {} and {}. Next:\n  skillwhet plugin build {word}\n  skillwhet plugin test {word}",
        source.display(),
        cases.display()
    );
    terminal.result(&json!({"name": project.name(), "source": source, "cases": cases}), text);
    Ok(())
}

async fn build(folder: &Path, terminal: &Terminal) -> Result<()> {
    let (project, tools) = (Project::open(folder)?, terminal.host()?.tools());
    terminal.note(&format!("Building {}.", project.name()));
    project.build(&tools).await?;
    let component = project.component();
    let kind = Subject::open(&component, &tools)?.kind();
    let text = format!("Built the {kind} {}.", component.display());
    terminal.result(&json!({"name": project.name(), "component": component}), text);
    Ok(())
}

async fn test(args: TestArgs, terminal: &Terminal) -> Result<Exit> {
    let (subject, sandbox) =
        (Subject::open(&args.plugin, &terminal.host()?.tools())?, terminal.host()?.sandbox()?);
    let report = if let Some(path) = &args.run {
        let run = skillwhet_lib::StoredRun::open(path)?;
        let journal = &**run.folder().journal();
        let stored = RunCases {
            journal,
            attempts: journal.attempts()?,
            suite: run.suite()?,
            seed: run.folder().seed()?,
            steps: match run.plan.work {
                Work::Train(_) => Some(run.history()?.stored_steps(journal)?),
                _ => None,
            },
            held_out: args.held_out,
            scoring: args.scoring,
        };
        let report = cases::run(&subject, sandbox, stored.cases(&subject)?).await?;
        ensure!(
            report.passed + report.failed > 0,
            "{}: this run holds nothing for the {}; name another, or try --held-out",
            path.display(),
            subject.kind()
        );
        report
    } else {
        let written = cases::written(args.cases.as_ref().unwrap_or(&subject.cases), &subject)?;
        cases::run(&subject, sandbox, written.into_iter().map(Ok)).await?
    };
    terminal.result(&report, &report);
    Ok(Exit::check(report.failed == 0))
}
