//! One skill against another.

use std::{fmt, path::PathBuf};

use anyhow::Result;
use serde::Serialize;
use skillwhet_core::{
    storage::Journal,
    text::{count, one_line},
};
use skillwhet_store::RunFolder;
use skillwhet_train::{
    Comparison,
    analysis::{Contrast, Decline},
};

use super::{
    Spent,
    evaluation::{score, troubles},
    label,
};
use crate::{
    commands::CompareJob,
    run::{Plan, stored_skill},
};

#[derive(Serialize)]
pub struct CompareSummary {
    #[serde(flatten)]
    pub contrast: Contrast,
    pub against: String,
    /// From the other skill to this one.
    pub diff: String,
    simulated: bool,
    spend: Spent,
    run: PathBuf,
}

impl CompareSummary {
    pub fn new(run: &RunFolder, plan: &Plan, job: &CompareJob, contrast: Contrast) -> Result<Self> {
        Ok(Self {
            contrast,
            against: job.against.clone(),
            diff: stored_skill(run, job.other)?.diff(&run.seed()?),
            simulated: plan.models.is_simulated(),
            spend: run.journal().spend()?.into(),
            run: run.path().into(),
        })
    }
}

/// What it would take to settle a verdict of `inconclusive`.
pub fn advice(contrast: &Contrast) -> Option<String> {
    let repeats = "the tasks agree, but it takes more --repeats to rule out a rare large difference the other way";
    let tasks = |needed| {
        format!("a difference of this size takes about {} to prove", count(needed, "task"))
    };
    contrast.needs_repeats.then(|| repeats.into()).or(contrast.tasks_needed.map(tasks))
}

/// How the score on these very tasks got worse, which a verdict may need more tasks to say.
pub fn decline(contrast: &Contrast) -> Option<&'static str> {
    contrast.decline.map(|decline| match decline {
        Decline::Collapsed => {
            "On these tasks, every rollout that had a score lost half of it or more."
        }
        Decline::Fell => "On these tasks, the score fell by more than luck explains.",
    })
}

/// The lines that follow a comparison's figures.
pub fn remarks(f: &mut fmt::Formatter, comparison: &Comparison) -> fmt::Result {
    if let (Some(before), Some(after)) = (comparison.triggering.before, comparison.triggering.after)
    {
        writeln!(f, "Triggering before: {before}.\nTriggering after: {after}.")?;
    }
    troubles(f, &comparison.rollouts)
}

impl fmt::Display for CompareSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Contrast { verdict, p, overall, tasks, .. } = &self.contrast;
        writeln!(
            f,
            "{}",
            if self.diff.is_empty() { "The two have the same Markdown.\n" } else { &self.diff }
        )?;
        writeln!(f, "split  before  after  task")?;
        for task in tasks {
            let scores = task.scores.map(|side| score(*side));
            let remark = match task {
                _ if task.regressed => "  (always passed, now always fails)",
                _ if task.collapsed => "  (lost half of the credit or more on every try)",
                _ if task.newly_missing > 0 => "  (scores are missing under this skill)",
                _ => "",
            };
            writeln!(
                f,
                "{:5}  {:>6}  {:>5}  {}{remark}",
                task.split,
                scores.before,
                scores.after,
                one_line(&task.id, 60)
            )?;
        }
        let label = label(self.simulated);
        writeln!(f, "\nAgainst {}{label}: {overall}.", self.against)?;
        remarks(f, overall)?;
        let advice = advice(&self.contrast).map(|advice| format!("; {advice}"));
        let p = if *p < 0.001 { "< 0.001".into() } else { format!("= {p:.3}") };
        writeln!(f, "Verdict: {verdict} (p {p}){}.", advice.unwrap_or_default())?;
        decline(&self.contrast).iter().try_for_each(|decline| writeln!(f, "{decline}"))?;
        match self.contrast.regressed_tasks() {
            0 => {}
            regressed => writeln!(f, "Regressed: {}.", count(regressed, "task"))?,
        }
        writeln!(f, "Spent: {}.", self.spend.spend)
    }
}
