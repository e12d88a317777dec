//! `suite check`: what would spoil a run, found before any spending.

mod findings;
mod probes;
mod splits;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::Result;
use findings::{Findings, Kind, Level::*};
use serde_json::json;
use skillwhet_core::Suite;
use skillwhet_sandbox::{Capability, Scorers};

use crate::{
    exit::Exit,
    flags::{self, InputFlags, MeasureFlags, Typed},
    output::Terminal,
    plugins,
    run::{Grants, Roles, check_tools, confine, hidden},
};

#[derive(clap::Args)]
#[command(after_help = "It spends only if you type --target, to find flaky and easy tasks.")]
pub struct Args {
    /// The suite, as for --suite
    #[arg(value_name = "SUITE")]
    path: Option<PathBuf>,
    #[command(flatten)]
    inputs: InputFlags,
    /// With --target: how many times to roll out each train and val task
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = flags::repeats())]
    repeats: u32,
    // First, since parsing `target` takes it out of the matches.
    #[command(flatten)]
    typed: Typed,
    #[command(flatten)]
    measure: MeasureFlags,
}

const INVALID: Kind = (Problem, "invalid-task", "a scorer refuses a task");
const JUDGE: Kind = (Problem, "missing-judge", "a scorer needs a judge; pass --judge MODEL");
const COMMANDS: Kind = (
    Problem,
    "missing-commands",
    "the suite runs commands; if you trust it, pass --allow-commands",
);

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let inputs = InputFlags { suite: args.inputs.suite.or_typed(args.path), ..args.inputs };
    let roles = Roles::from(&args.measure);
    let (suite, path) = inputs.suite.read().await?;
    let suite = skillwhet_suites::split_for_training(suite);

    let mut findings = Findings::default();
    suite.notices.iter().for_each(|notice| findings.add(Note, "reading", notice.clone()));
    let grants =
        Grants::kept_for(&suite).and(&Grants::from_flags(&args.measure.spend.caps.grants)?);
    let granted = |capability| match capability {
        Capability::Judge => roles.judge.model.is_some(),
        Capability::Command => grants.commands,
    };
    check_tasks(&suite, granted, &mut findings).await?;
    if let Err(error) = try_tools(&suite, &path, &grants).await {
        findings.add(Problem, "missing-tool", format!("{error:#}"));
    }
    splits::overlap(&suite, &mut findings);
    let power = splits::power(&suite, &mut findings);
    if args.typed.0.contains("target") && findings.count(Problem) > 0 {
        findings.add(Note, "run", "no rollout was bought; mend the problems first".into());
    } else if args.typed.0.contains("target") {
        let inputs = inputs.read().await?;
        if !trial::roll_out(inputs, args.measure, args.repeats, &mut findings, terminal).await? {
            // The dry run has printed the result.
            terminal.note(findings.to_string().trim_end());
            return Ok(Exit::Done);
        }
    }

    let problems = findings.count(Problem);
    let tasks =
        json!({"train": suite.train.len(), "val": suite.val.len(), "test": suite.test.len()});
    terminal.result(
        &json!({"problems": problems, "tasks": tasks, "power": power, "findings": findings}),
        &findings,
    );
    Ok(Exit::check(problems == 0))
}

/// The suite's `smoke_tools` and `preflight`, as a run would try them.
async fn try_tools(suite: &Suite, path: &Path, grants: &Grants) -> Result<()> {
    let mut hidden = hidden::of_user(&grants.read);
    hidden::add_suite(&mut hidden, suite, &std::path::absolute(path)?);
    let confinement = if grants.commands { Some(confine(grants, hidden).await?) } else { None };
    check_tools(suite, grants, confinement.as_ref()).await.map(drop)
}

async fn check_tasks(
    suite: &Suite,
    granted: impl Fn(Capability) -> bool,
    findings: &mut Findings,
) -> Result<()> {
    let (sandbox, plugins) = (plugins::sandbox()?, plugins::available(Some(suite))?);
    let scorers = Scorers::load(&sandbox, &plugins, suite.tasks()).await?;
    for task in suite.tasks() {
        if let Err(error) = scorers.validate(task).await {
            findings.add_task(INVALID, task, Some(error.problem));
            continue;
        }
        for capability in scorers.capabilities(task).into_iter().filter(|it| !granted(*it)) {
            let kind = if capability == Capability::Judge { JUDGE } else { COMMANDS };
            findings.add_task(kind, task, None);
        }
        probes::probe(&scorers, task, findings).await;
    }
    Ok(())
}
