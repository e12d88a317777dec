//! `train`: wires the loop to a skill, a suite, the plugins and git.

mod settings;

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use skillwhet_core::text::count;
use skillwhet_runner::Stop;
use skillwhet_sandbox::{LintRules, Validators};
use skillwhet_store::GitCheckpoints;
use skillwhet_train::{Allocation, ModelProposer, Settings, Training, history::History};

use self::settings::{EditingFlags, GateFlags};
use crate::{
    exit::Exit,
    flags::{InputFlags, ModelFlags, SpendFlags},
    output::{
        Terminal,
        steps::{Reporter, results_tsv},
        training::TrainingSummary,
    },
    run::{Job, Open, Roles, Session},
};

const CALLS: u64 = 300;

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet train --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// Names the branch, `train/SKILL/TAG` [default: the time]
    #[arg(long)]
    tag: Option<String>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    spend: SpendFlags,
    #[command(flatten)]
    editing: EditingFlags,
    #[command(flatten)]
    gate: GateFlags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainJob {
    pub tag: String,
    /// Where the commits go. These two are for showing; they are worked out again on resume.
    pub branch: String,
    pub repository: PathBuf,
    pub settings: Settings,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let inputs = args.inputs.read().await?;
    let roles = Roles::from(args.models).with_default_editor();
    let settings = settings::from_flags(args.editing, args.gate)?;
    let mut job = TrainJob {
        tag: String::new(),
        branch: String::new(),
        repository: PathBuf::new(),
        settings,
    };
    let session = Session::new(inputs, &roles, args.spend, Job::Train(job.clone()), CALLS)?;
    job.tag = args.tag.unwrap_or_else(|| session.plan.name());

    ensure!(
        !session.suite.train.is_empty(),
        "the suite has no train task to learn from; add train.jsonl"
    );
    let remedy = "add val tasks, or pass --draft-only for a draft that is labelled unproven";
    job.settings.check(&session.suite).map_err(|too_few| anyhow!("{too_few}; {remedy}"))?;
    let guarded = 2 * session.suite.val.iter().filter(|task| task.group.is_some()).count() as u64;
    ensure!(
        job.settings.draft_only || 4 * guarded <= session.plan.caps.calls,
        "each gate rolls out all of val's other groups, which leaves too few calls to train with; pass --max-calls {} or more",
        4 * guarded
    );
    carry_out(session, job, terminal).await
}

pub async fn carry_out(
    mut session: Session,
    mut job: TrainJob,
    terminal: &Terminal,
) -> Result<Exit> {
    let checkpoints = Arc::new(checkpoints(&session, &job.tag, terminal)?);
    (job.branch, job.repository) =
        (checkpoints.branch().into(), std::path::absolute(checkpoints.repository())?);
    session.plan.job = Job::Train(job.clone());
    session.save()?;
    let linter = Arc::new(LintRules::load(&session.sandbox, &session.plugins).await?);
    let validator = Arc::new(Validators::load(&session.sandbox, &session.plugins).await?);
    let tasks: Vec<_> = session.suite.tasks().cloned().collect();
    let work = work(&session, &job.settings);
    let Some(Open { run, runner, editor }) = session.open(&tasks, &work, terminal).await? else {
        return Ok(Exit::Done);
    };

    let mut history = History::read(&**run.journal(), session.skill)?;
    let watcher = Arc::new(Reporter {
        terminal: terminal.clone(),
        run: run.clone(),
        told: Default::default(),
    });
    let editor = editor.context("the run names no editor; pass --editor MODEL")?;
    let settings = job.settings.editor.clone();
    let proposer =
        ModelProposer::new(editor, runner.clone(), settings, &session.suite, watcher.clone());
    let training = Training {
        suite: session.suite,
        settings: job.settings.clone(),
        runner: runner.clone(),
        log: run.journal().clone(),
        proposer: Arc::new(proposer),
        linter,
        validator,
        checkpoints: checkpoints.clone(),
        watcher,
    };
    let outcome = terminal.follow(&runner, u64::MAX, training.run(&mut history)).await;
    if checkpoints.branch() != job.branch {
        terminal.warn(&format!(
            "another run has taken {}, so this one has a branch of its own",
            job.branch
        ));
        job.branch = checkpoints.branch().into();
        session.plan.job = Job::Train(job.clone());
        run.write_settings(&session.plan).map_err(Stop::from)?;
    }
    let summary = TrainingSummary::read(&run, &session.plan, &job, false)?;
    terminal.note("");
    terminal.result(&summary, &summary);
    outcome?;
    // The reporter's last write may have been lost to a kill or a full disk.
    run.write_file("results.tsv", results_tsv(&history).as_bytes()).map_err(Stop::from)?;
    Ok(Exit::Done)
}

fn checkpoints(session: &Session, tag: &str, terminal: &Terminal) -> Result<GitCheckpoints> {
    let Session { plan, skill, path, .. } = session;
    let checkpoints = match session.access.own {
        true => GitCheckpoints::new(&plan.skill_path, skill, tag, &plan.id, path)?,
        false => GitCheckpoints::in_run_folder(skill, tag, &plan.id, path)?,
    };
    if session.stored().is_none() {
        checkpoints.check_unused()?;
    }
    checkpoints.notice().into_iter().for_each(|notice| terminal.warn(notice));
    Ok(checkpoints)
}

fn work(Session { plan, skill, suite, .. }: &Session, settings: &Settings) -> String {
    let budget = Allocation::divide(plan.caps.calls, suite, settings, &[]);
    format!(
        "Training {} on {}, with {} val and {} test.\n  At most {}; up to {} are held back for the last gate and {} for the test.",
        skill.folder_name(),
        count(suite.train.len(), "train task"),
        suite.val.len(),
        suite.test.len(),
        count(plan.caps.calls, "call"),
        budget.gate,
        budget.test
    )
}
