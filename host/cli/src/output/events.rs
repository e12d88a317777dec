//! Showing a run's events as they come, and remembering those that say how to go on.

use std::{
    collections::HashSet,
    env,
    path::PathBuf,
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use skillwhet_core::{model::Spend, plugin::PluginFault, text::count};
use skillwhet_lib::{Host, Preview, Resumption, RunEvent};
use skillwhet_runner::Caps;

use super::{Terminal, resume, steps};
use crate::COMPILER;

/// How often the spend is shown where there is no progress bar.
const QUIET_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct RunState {
    run: OnceLock<(PathBuf, Option<Resumption>)>,
    /// How many rollouts the caps left when the work ended.
    room: OnceLock<u64>,
    /// How a message names each scorer that has failed by itself.
    failed_scorers: Mutex<HashSet<String>>,
    told: Mutex<steps::Told>,
    last_shown: Mutex<Option<Instant>>,
}

impl Terminal {
    /// The library's host, whose events this terminal shows.
    pub fn host(&self) -> Result<Host> {
        let program =
            env::current_exe().context("cannot find this program to compile plugins with")?;
        let terminal = self.clone();
        Ok(Host::new(move |event| terminal.show(event))
            .with_compiler(program, vec![COMPILER.into()]))
    }

    fn show(&self, event: RunEvent) {
        let state = &self.0.state;
        match event {
            RunEvent::Notice(message) => self.note(&format!("note: {message}")),
            RunEvent::Warning(message) => self.warn(message),
            RunEvent::Preparing(message) => self.note(message),
            RunEvent::Planned(preview) => self.announce(preview),
            RunEvent::Opened(run, resumption) => {
                state.run.get_or_init(|| (run.into(), resumption.cloned()));
                self.note(&format!("  run    {}", run.display()));
            }
            RunEvent::Started(expected) => {
                let style = ProgressStyle::with_template("{bar:30} {pos}/{len} calls, {elapsed}");
                *self.0.bar.lock().unwrap() =
                    ProgressBar::new(expected).with_style(style.expect("a fixed template"));
            }
            RunEvent::Spent(spend) => self.advance(spend),
            RunEvent::Ended(room) => {
                self.0.bar.lock().unwrap().finish_and_clear();
                state.room.get_or_init(|| room);
            }
            RunEvent::ScorerFailed(fault) => {
                let name = PluginFault { problem: String::new(), ..fault.clone() };
                state.failed_scorers.lock().unwrap().insert(name.to_string());
            }
            RunEvent::Decided(history, events) => {
                steps::tell(self, &mut state.told.lock().unwrap(), history, events)
            }
        }
    }

    fn announce(&self, preview: &Preview) {
        let Preview {
            work,
            routes,
            grants,
            caps: Caps { calls, cost, time },
            spent,
            stop_at,
            jobs,
            ..
        } = preview;
        self.note(work);
        routes.iter().for_each(|route| self.note(&format!("  {route}")));
        grants.iter().for_each(|grants| self.note(&format!("  access {grants}")));
        let limits = [
            (*calls < u64::MAX).then(|| count(*calls, "call")),
            spent.map(|spent| format!("{} spent so far", spent.calls())),
            cost.map(|cost| format!("${cost}")),
            time.map(|time| humantime::format_duration(time).to_string()),
            stop_at.as_ref().map(|at| at.strftime("until %a %H:%M").to_string()),
            Some(format!("{jobs} at a time")),
        ];
        self.note(&format!("  limits {}", Vec::from_iter(limits.into_iter().flatten()).join(", ")));
    }

    fn advance(&self, spend: Spend) {
        let bar = self.0.bar.lock().unwrap().clone();
        bar.set_position(spend.calls());
        let mut last_shown = self.0.state.last_shown.lock().unwrap();
        if bar.is_hidden() && last_shown.get_or_insert_with(Instant::now).elapsed() >= QUIET_FOR {
            *last_shown = Some(Instant::now());
            self.note(&format!("so far: {spend}"));
        }
    }

    pub(super) fn has_run(&self) -> bool {
        self.0.state.run.get().is_some_and(|(run, _)| run.exists())
    }

    /// `None` if the same command takes the work on.
    pub(super) fn resumption(&self) -> Option<&Resumption> {
        self.0.state.run.get()?.1.as_ref()
    }

    /// What to do after `problem`, to get this many more `rollouts`.
    pub(super) fn way_on(&self, problem: &str, rollouts: u64) -> String {
        let RunState { room, failed_scorers, .. } = &self.0.state;
        let is_broken = failed_scorers.lock().unwrap().iter().any(|name| problem.contains(name));
        let is_capped = rollouts == u64::MAX || room.get().is_some_and(|room| *room < rollouts);
        match (self.resumption(), is_capped) {
            (Some(it), _) if is_broken => resume::after_mending(it),
            (None, _) if is_broken => "mend the suite, and give the same command again".into(),
            (Some(it), false) => resume::command(it),
            (Some(it), true) => resume::with_more(it, 0),
            (None, false) => "give the same command again".into(),
            (None, true) => "give the same command with a higher cap".into(),
        }
    }
}
