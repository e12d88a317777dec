//! The only writer to stdout and stderr. Whatever passes through here stays text.

use std::{
    collections::HashSet,
    fmt::Display,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use skillwhet_core::{
    plugin::PluginFault,
    text::{printable, printable_json},
};
use skillwhet_runner::{Runner, Stop};
use tokio::time::{Instant, interval_at};

use super::Resume;
use crate::exit::Exit;

/// Different warnings past this many are dropped; an outage can word each one anew.
const WARNINGS: usize = 20;

#[derive(Clone)]
pub struct Terminal(Arc<Shared>);

struct Shared {
    json: bool,
    bar: Mutex<ProgressBar>,
    warned: Mutex<HashSet<String>>,
    run: OnceLock<(PathBuf, Option<Resume>)>,
    /// Whether the caps left no room for a pair of rollouts when the work ended.
    is_capped: AtomicBool,
    /// How a message names each scorer that has failed by itself.
    failed_scorers: Mutex<HashSet<String>>,
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        let bar = Mutex::new(ProgressBar::hidden());
        Self(Arc::new(Shared {
            json,
            bar,
            warned: Mutex::default(),
            run: OnceLock::new(),
            is_capped: false.into(),
            failed_scorers: Mutex::default(),
        }))
    }

    /// Prints the command's result, in the form that the user asked for.
    pub fn result(&self, document: &impl Serialize, text: impl Display) {
        let shown = match self.0.json {
            true => printable_json(
                &serde_json::to_string_pretty(document).expect("results have string keys"),
            ),
            false => printable(text.to_string().trim_end()).into(),
        };
        // A closed pipe means that the reader has seen enough.
        let _ = writeln!(io::stdout(), "{shown}");
    }

    pub fn note(&self, message: &str) {
        let _ =
            self.0.bar.lock().unwrap().suspend(|| writeln!(io::stderr(), "{}", printable(message)));
    }

    /// Says each thing once.
    pub fn warn(&self, message: &str) {
        let mut warned = self.0.warned.lock().unwrap();
        if warned.len() < WARNINGS && warned.insert(message.into()) {
            self.note(&format!("warning: {message}"));
        }
    }

    /// From here on, a stop loses nothing. With no `resume`, the same command takes the work on.
    pub fn running(&self, run: &Path, resume: Option<Resume>) {
        self.note(&format!(
            "  run    {}",
            self.0.run.get_or_init(|| (run.into(), resume)).0.display()
        ));
    }

    pub fn scorer_failed(&self, fault: &PluginFault) {
        let name = PluginFault { problem: String::new(), ..fault.clone() };
        self.0.failed_scorers.lock().unwrap().insert(name.to_string());
    }

    /// Whether the problem is that of a scorer which would fail again.
    pub fn is_scorers_fault(&self, problem: &str) -> bool {
        self.0.failed_scorers.lock().unwrap().iter().any(|name| problem.contains(name))
    }

    /// Shows the calls made, out of about `expected`, until `work` is done.
    pub async fn follow<T>(
        &self,
        runner: &Runner,
        expected: u64,
        work: impl Future<Output = T>,
    ) -> T {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} calls, {elapsed}")
            .expect("a fixed template");
        let bar = ProgressBar::new(expected.min(runner.caps().calls)).with_style(style);
        *self.0.bar.lock().unwrap() = bar.clone();
        let pause =
            if bar.is_hidden() { Duration::from_secs(30) } else { Duration::from_millis(100) };
        let mut ticks = interval_at(Instant::now() + pause, pause);
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                done = &mut work => {
                    bar.finish_and_clear();
                    self.0.is_capped.store(runner.rollouts_left(&runner.spend()) < 2, Relaxed);
                    return done;
                }
                _ = ticks.tick() => match bar.is_hidden() {
                    true => self.note(&format!("so far: {}", runner.spend())),
                    false => bar.set_position(runner.spend().calls()),
                },
            }
        }
    }

    /// Says how the command ended, and how to go on.
    pub fn close(&self, result: anyhow::Result<Exit>) -> Exit {
        self.0.bar.lock().unwrap().finish_and_clear();
        let is_capped = self.0.is_capped.load(Relaxed)
            || result
                .as_ref()
                .is_err_and(|it| matches!(it.downcast_ref(), Some(Stop::CapReached(_))));
        let is_broken = result.as_ref().is_err_and(|it| self.is_scorers_fault(&it.to_string()));
        let exit = result.unwrap_or_else(|error| {
            self.note(&format!("error: {error:#}"));
            Exit::of_error(&error)
        });
        let run = self.0.run.get().filter(|(run, _)| run.exists());
        if let (Exit::Blocked | Exit::Interrupted, Some((_, resume))) = (exit, run) {
            let how = match (resume, is_capped) {
                (Some(resume), _) if is_broken => resume.after_mending.clone(),
                (None, _) if is_broken => "mend the suite, and give the same command again".into(),
                (Some(resume), false) => resume.to_string(),
                (Some(resume), true) => resume.with_more(0),
                (None, false) => "give the same command again".into(),
                (None, true) => "give the same command with a higher cap".into(),
            };
            self.note(&format!("Nothing is lost. To go on: {how}"));
        }
        exit
    }
}
