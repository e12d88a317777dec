//! An eval as JUnit XML.

use std::{fmt::Write, path::Path};

use anyhow::{Context, Result};
use askama::Template;
use skillwhet_core::{
    storage::Journal,
    text::{clip, one_line, printable},
};
use skillwhet_files::Folder;
use skillwhet_lib::{StoredRun, summary::EvalSummary};
use skillwhet_runner::TaskResult;
use skillwhet_store::RunFolder;

use crate::wording::score;

const FEEDBACK_BYTES: usize = 1000;
const ANSWER_BYTES: usize = 2000;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Report {
    name: String,
    properties: [(&'static str, String); 4],
    cases: Vec<Case>,
}

struct Case {
    class: String,
    name: String,
    fault: Option<Fault>,
}

struct Fault {
    /// `failure` or `error`.
    element: &'static str,
    message: String,
    details: String,
}

pub fn write(path: &Path, summary: &EvalSummary, run: &StoredRun) -> Result<()> {
    let (run, seed) = (run.folder(), run.folder().seed()?);
    let skill = seed.folder_name();
    let case = |task: &TaskResult| {
        let (class, name) = (line(&format!("{skill}.{}", task.split)), line(&task.id));
        Ok(Case { class, name, fault: fault(task, run)? })
    };
    let means = summary.evaluation.means;
    let report = Report {
        name: line(skill),
        properties: [
            ("mixed", score(means.mixed)),
            ("hard", score(means.hard)),
            ("soft", score(means.soft)),
            ("simulated", summary.info.simulated.to_string()),
        ],
        cases: summary.evaluation.tasks.iter().map(case).collect::<Result<_>>()?,
    };
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .context("give the JUnit file a name in UTF-8")?;
    let folder = Folder::create(Path::new(".").join(path).parent().unwrap_or(path))?;
    Ok(folder.write_atomic(name, report.render()?.as_bytes())?)
}

/// A failure is the skill's: a scored repeat did not solve the task. An error is not.
fn fault(task: &TaskResult, run: &RunFolder) -> Result<Option<Fault>> {
    let (scored, repeats) = (task.rollouts.len(), task.repeats.len());
    let why = task.problem.as_deref().unwrap_or("the eval stopped before its end");
    let missing = (scored < repeats)
        .then(|| format!("{} of {repeats} repeats have no score: {why}", repeats - scored));
    if task.solved == scored {
        let error =
            |why: String| Fault { element: "error", message: line(&why), details: text(&why) };
        return Ok(missing.map(error));
    }
    let mut details = String::new();
    for check in &task.failed_checks {
        writeln!(details, "{}: {}", line(&check.name), clip(&check.feedback, FEEDBACK_BYTES))?;
    }
    missing.iter().try_for_each(|missing| writeln!(details, "{missing}"))?;
    let scores = task.repeats.iter().flatten().zip(&task.rollouts);
    if let Some((_, worst)) = scores.min_by(|a, b| a.0.total_cmp(b.0))
        && let Some(rollout) = run.journal().rollout(*worst)?
    {
        writeln!(details, "\nThe worst answer:\n{}", clip(&rollout.answer, ANSWER_BYTES))?;
    }
    let names: Vec<_> = task.failed_checks.iter().map(|check| check.name.as_str()).collect();
    let message = format!("solved {} of {scored}; failed: {}", task.solved, names.join("; "));
    Ok(Some(Fault { element: "failure", message: line(&message), details: text(&details) }))
}

/// XML has no way to write most control characters, or the last two of the first plane.
fn text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn line(words: &str) -> String {
    text(&one_line(words, 300))
}

impl Report {
    fn count(&self, element: &str) -> usize {
        let faults = self.cases.iter().filter_map(|case| case.fault.as_ref());
        faults.filter(|fault| fault.element == element).count()
    }
}
