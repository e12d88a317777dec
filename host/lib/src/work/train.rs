//! Training: joins the loop to a skill, a suite, the plugins and git.

use std::sync::Arc;

use skillwhet_core::text::count;
use skillwhet_runner::Stop;
use skillwhet_sandbox::{LintRules, Validators};
use skillwhet_store::{GitCheckpoints, HeldRun};
use skillwhet_train::{
    Allocation, ModelProposer, Settings, Training, Watcher,
    history::{self, History},
};

use crate::{
    Error, Host, Inputs, Result, Run, RunEvent, RunOptions, RunOutcome,
    error::invalid,
    plan::{TrainWork, Work},
    run::Opening,
    summary::Summary,
    summary::results_tsv,
};

const RESULTS: &str = "results.tsv";

impl Run {
    /// Improves a skill by small edits, and keeps only what held-out tasks prove. Its commits go to
    /// the branch `train/SKILL/TAG`, where the tag is the time unless one is given.
    pub fn train(
        host: &Host,
        inputs: Inputs,
        mut options: RunOptions,
        settings: Settings,
        tag: Option<String>,
    ) -> Result<Self> {
        options.models = options.models.with_default_editor();
        let mut work = TrainWork { settings, ..TrainWork::default() };
        let mut run = Self::create(host, inputs, options, Work::Train(work.clone()))?;
        work.tag = tag.unwrap_or_else(|| run.plan.name());
        run.plan.work = Work::Train(work);
        Ok(run)
    }

    pub(crate) async fn training(mut self, mut work: TrainWork) -> Result<RunOutcome> {
        if self.stored().is_none() {
            self.check_trainable(&work.settings)?;
        }
        let checkpoints = Arc::new(self.checkpoints(&work.tag)?);
        (work.branch, work.repository) =
            (checkpoints.branch().into(), std::path::absolute(checkpoints.repository())?);
        self.plan.work = Work::Train(work.clone());
        self.save()?;
        let linter = Arc::new(LintRules::load(&self.sandbox, &self.plugins).await?);
        let validator = Arc::new(Validators::load(&self.sandbox, &self.plugins).await?);
        let tasks: Vec<_> = self.suite.tasks().cloned().collect();
        let open = match self.open(&tasks, self.describe_training(&work.settings)).await? {
            Opening::Open(open) => open,
            Opening::DryRun(preview) => return Ok(RunOutcome::new(Summary::DryRun(preview))),
        };

        let (folder, runner) = (&open.folder, &open.runner);
        let mut history = History::read(&**folder.journal(), self.skill)?;
        let watcher = Arc::new(Reporter { host: self.host.clone(), folder: folder.clone() });
        let (editor, settings) =
            (open.editor.clone().ok_or(Error::NoEditor)?, work.settings.editor.clone());
        let proposer =
            ModelProposer::new(editor, runner.clone(), settings, &self.suite, watcher.clone());
        let training = Training {
            suite: self.suite,
            settings: work.settings.clone(),
            runner: runner.clone(),
            proposer: Arc::new(proposer),
            linter,
            validator,
            checkpoints: checkpoints.clone(),
            log: folder.journal().clone(),
            watcher,
        };
        let ended = open.follow(u64::MAX, training.run(&mut history)).await;
        if checkpoints.branch() != work.branch {
            self.host.warn(&format!(
                "another run has taken {}, so this one has a branch of its own",
                work.branch
            ));
            work.branch = checkpoints.branch().into();
            self.plan.work = Work::Train(work);
            folder.write_settings(&self.plan).map_err(Stop::from)?;
        }
        // The reporter's last write may have been lost to a kill or a full disk.
        let blocked = ended
            .and_then(|()| Ok(folder.write_file(RESULTS, results_tsv(&history).as_bytes())?))
            .err();
        Ok(RunOutcome { blocked, ..RunOutcome::new(open.stored(&self.plan).summary()?) })
    }

    fn check_trainable(&self, settings: &Settings) -> Result<()> {
        if self.suite.train.is_empty() {
            return Err(invalid!("the suite has no train task to learn from; add train.jsonl"));
        }
        settings.check(&self.suite).map_err(Error::TooFewToTrain)?;
        let least = 8 * self.suite.val.iter().filter(|task| task.group.is_some()).count() as u64;
        if !settings.draft_only && self.plan.caps.calls < least {
            let problem = "each gate rolls out all of val's other groups, which leaves too few calls to train with";
            return Err(Error::TooFewCalls { problem: problem.into(), least });
        }
        Ok(())
    }

    fn checkpoints(&self, tag: &str) -> Result<GitCheckpoints> {
        let Self { plan, skill, path, .. } = self;
        let checkpoints = match self.permissions.own {
            true => GitCheckpoints::new(&plan.skill_path, skill, tag, &plan.id, path)?,
            false => GitCheckpoints::in_run_folder(skill, tag, &plan.id, path)?,
        };
        if self.stored().is_none() {
            checkpoints.check_unused()?;
        }
        checkpoints.notice().into_iter().for_each(|notice| self.host.warn(notice));
        Ok(checkpoints)
    }

    fn describe_training(&self, settings: &Settings) -> String {
        let Self { plan, skill, suite, .. } = self;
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
}

/// Passes each decision on, and keeps `results.tsv` up to date.
struct Reporter {
    host: Host,
    folder: Arc<HeldRun>,
}

impl Watcher for Reporter {
    fn recorded(&self, history: &History, events: &[history::Event]) {
        self.host.emit(RunEvent::Decided(history, events));
        if events.iter().any(|event| !matches!(event, history::Event::Observed(_)))
            && let Err(error) = self.folder.write_file(RESULTS, results_tsv(history).as_bytes())
        {
            self.warn(&error.to_string());
        }
    }

    fn warn(&self, message: &str) {
        self.host.warn(message);
    }
}
