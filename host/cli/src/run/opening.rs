//! From a session to a runner: say what will be spent, and take the run folder.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;
use skillwhet_core::{
    Skill, Task,
    model::{Model, Role},
    storage::Journal,
    text::count,
};
use skillwhet_files::{FileError, Problem};
use skillwhet_runner::{Caps, Runner, RunnerConfig};
use skillwhet_sandbox::Capability;
use skillwhet_store::{HeldRun, RunFolder};

use super::{
    Plan, Session, faults::Watched, offering, open_files, readiness::Ready, starter::WithStarter,
    target,
};
use crate::output::{Resume, Terminal};

/// A run that this process holds.
pub struct Open {
    pub run: Arc<HeldRun>,
    pub runner: Runner,
    pub editor: Option<Arc<dyn Model>>,
}

impl Session {
    /// Finds what is wrong with the tasks or the set-up, says what `work` will spend, and takes
    /// the run folder. After a dry run there is nothing to open.
    pub async fn open(
        &mut self,
        tasks: &[Arc<Task>],
        work: &str,
        terminal: &Terminal,
    ) -> Result<Option<Open>> {
        self.open_beside(None, tasks, work, terminal).await
    }

    /// The same, for a run that also keeps an `other` skill.
    pub async fn open_beside(
        &mut self,
        other: Option<&Skill>,
        tasks: &[Arc<Task>],
        work: &str,
        terminal: &Terminal,
    ) -> Result<Option<Open>> {
        let ready = self.get_ready(tasks).await?;
        let jobs = open_files::fit(self.plan.jobs, &ready, terminal);
        self.announce(tasks, work, &ready, jobs, terminal)?;
        if self.sitting.dry_run {
            let Plan { models, caps, .. } = &self.plan;
            let document = json!({"dry_run": true, "work": work, "models": models, "caps": caps, "jobs": jobs});
            terminal.result(&document, "Dry run: nothing was spent.");
            return Ok(None);
        }
        if self.sitting.remember_grants {
            self.sitting.grants.keep_for(&self.suite)?;
        }

        let run = match self.held.take() {
            Some(run) => self.remember(terminal).map(|()| run)?,
            None => self.create(other, terminal)?,
        };
        // `resume` would take on the run's own work, and not a rescore.
        let resume = Resume::new(&self.path, &self.plan, &self.access);
        terminal.running(&self.path, self.roles.contains(&Role::Target).then_some(resume));
        let Ready { scorers, routes, commands, .. } = ready;
        let model = |role| Some(routes.iter().find(|route| route.role == role)?.model.clone());
        let Plan { mut caps, timeout, seed, .. } = self.plan;
        if let Some(stop) = &self.sitting.stop_at {
            let left = stop.timestamp().duration_since(Timestamp::now()).try_into();
            caps.time = caps.time.into_iter().chain([left.unwrap_or_default()]).min();
        }
        let notices = terminal.clone();
        let runner = Runner::new(RunnerConfig {
            target: model(Role::Target),
            judge: model(Role::Judge),
            commands: commands.map(|commands| Arc::new(commands) as _),
            wait_for_quota: self.sitting.wait_for_quota,
            mixes_models: self.sitting.allow_mixed_models,
            scorer: Arc::new(WithStarter(Watched(scorers, terminal.clone()))),
            journal: run.journal().clone(),
            caps,
            jobs,
            timeout,
            seed,
            notify: Box::new(move |message| notices.warn(message)),
        })?;
        Ok(Some(Open { run: Arc::new(run), runner, editor: model(Role::Editor) }))
    }

    /// The settings come last, so that a run which can be resumed has all its parts.
    fn create(&self, other: Option<&Skill>, terminal: &Terminal) -> Result<HeldRun> {
        let run = RunFolder::prepare(&self.path, &self.skill, &self.suite.source)?;
        offering::store(&self.offer, &self.path)?;
        other.iter().try_for_each(|other| run.journal().record_tree(other.files()).map(drop))?;
        self.remember(terminal)?;
        run.write_settings(&self.plan)?;
        Ok(run)
    }

    /// Keeps the run's endpoints and grants for `resume`. With no home to write in, it goes on.
    fn remember(&self, terminal: &Terminal) -> Result<()> {
        // What is granted for another suite is not granted for the run's own.
        if self.suite.source.digest() != self.plan.suite {
            return Ok(());
        }
        let Err(error) = self.access.remember(&self.plan, &self.skill) else { return Ok(()) };
        if let Some(FileError { problem: Problem::DiskFull, .. }) = error.downcast_ref() {
            return Err(error);
        }
        terminal
            .warn(&format!("`resume` will need this run's endpoints and grants again: {error:#}"));
        Ok(())
    }

    fn announce(
        &self,
        tasks: &[Arc<Task>],
        work: &str,
        ready: &Ready,
        jobs: usize,
        terminal: &Terminal,
    ) -> Result<()> {
        let route = ready.routes.iter().find(|route| route.role == Role::Target);
        let caveat = route.and_then(|it| target::caveat(&it.choice.model, &self.offer, tasks));
        let is_judged =
            |task: &&Arc<Task>| ready.scorers.capabilities(task).contains(&Capability::Judge);
        let judged = Some(tasks.iter().filter(is_judged).count()).filter(|judged| *judged > 0);
        let judged = judged.map(|judged| {
            format!("on {}, scoring a rollout also takes calls to the judge", count(judged, "task"))
        });
        let notices = self.suite.notices.iter().chain(&caveat).chain(&judged);
        notices.for_each(|notice| terminal.note(&format!("note: {notice}")));
        terminal.note(work);
        ready.routes.iter().for_each(|route| terminal.note(&format!("  {route}")));
        if ready.starts_processes {
            terminal.note(&format!("  access {}", self.access.grants));
        }
        let Caps { calls, cost, time } = self.plan.caps;
        let spent = self.stored().map(|run| run.journal().spend()).transpose()?;
        let limits = [
            (calls < u64::MAX).then(|| count(calls, "call")),
            spent.map(|spent| format!("{} spent so far", spent.calls())),
            cost.map(|cost| format!("${cost}")),
            time.map(|time| humantime::format_duration(time).to_string()),
            self.sitting.stop_at.as_ref().map(|at| at.strftime("until %a %H:%M").to_string()),
            Some(format!("{jobs} at a time")),
        ];
        let limits: Vec<_> = limits.into_iter().flatten().collect();
        terminal.note(&format!("  limits {}", limits.join(", ")));
        Ok(())
    }
}
