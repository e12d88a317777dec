//! Which tasks to score.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use skillwhet_core::{Split, Suite, Task, text::one_line};

/// A task must pass each of the three filters, by any one of that filter's values.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Tasks")]
pub struct Selection {
    /// Only the tasks of these splits: `train`, `val`, `test` or `all` [default: train,val]
    #[arg(long = "split", value_name = "SPLIT,...", value_delimiter = ',', value_parser = split)]
    splits: Vec<String>,
    /// Only the tasks with one of these tags, in any letter case
    // Not named `tag`, since that key of a config file names the branch of `train`.
    #[arg(long = "tagged", alias = "tag", value_name = "TAG,...")]
    #[serde(default)]
    tags: Vec<String>,
    /// Only the tasks with these ids
    #[arg(long = "id", value_name = "ID,...")]
    #[serde(default)]
    ids: Vec<String>,
}

fn split(name: &str) -> Result<String, &'static str> {
    let name = name.trim().to_lowercase();
    let is_known = name == "all" || Split::ALL.iter().any(|split| split.name() == name);
    is_known.then_some(name).ok_or("write train, val, test or all")
}

impl Selection {
    pub fn every_task() -> Self {
        Self { splits: vec!["all".into()], ..Self::default() }
    }

    /// These filters, with those of `other` where there are none.
    pub fn or(self, other: &Self) -> Self {
        let or = |own: Vec<_>, other: &Vec<_>| if own.is_empty() { other.clone() } else { own };
        Self {
            splits: or(self.splits, &other.splits),
            tags: or(self.tags, &other.tags),
            ids: or(self.ids, &other.ids),
        }
    }

    pub fn tasks(&self, suite: &Suite) -> Result<Vec<Arc<Task>>> {
        let is_chosen = |split: Split| match self.splits.is_empty() {
            true => split != Split::Test,
            false => self.splits.iter().any(|name| name == split.name() || name == "all"),
        };
        let mut tasks: Vec<_> = suite.tasks().filter(|t| is_chosen(t.split)).cloned().collect();
        let splits: Vec<_> = Split::ALL.into_iter().filter(|split| is_chosen(*split)).collect();
        let splits = splits.iter().map(|split| split.name()).collect::<Vec<_>>().join(" or ");
        ensure!(!tasks.is_empty(), "the suite has no {splits} task; choose others with --split");

        let has_tag =
            |task: &Task, tag: &str| task.tags.iter().any(|t| t.eq_ignore_ascii_case(tag));
        let has_id = |task: &Task, id: &str| task.id == id;
        let filters: [(_, _, Has); 2] = [("tag", &self.tags, has_tag), ("id", &self.ids, has_id)];
        for (what, values, has) in filters.into_iter().filter(|(_, values, _)| !values.is_empty()) {
            let values = unlisted(values, suite, has);
            // A misspelt value among good ones would quietly shrink what is scored.
            let is_unused = |value: &&&str| {
                !suite.tasks().any(|task| is_chosen(task.split) && has(task, value))
            };
            if let Some(value) = values.iter().find(is_unused) {
                let remedy = match suite.tasks().find(|task| has(task, value)) {
                    Some(task) => format!("a {0} task does, so add --split {0}", task.split),
                    None => "check its spelling".into(),
                };
                bail!("no {splits} task has the {what} `{}`; {remedy}", one_line(value, 80));
            }
            tasks.retain(|task| values.iter().any(|value| has(task, value)));
        }
        ensure!(!tasks.is_empty(), "no task has both such a tag and such an id; drop one filter");
        Ok(tasks)
    }
}

type Has = fn(&Task, &str) -> bool;

/// A comma separates values, unless it is part of one that the suite has.
fn unlisted<'a>(values: &'a [String], suite: &Suite, has: Has) -> Vec<&'a str> {
    let parts = |value: &'a String| match suite.tasks().any(|task| has(task, value)) {
        true => vec![value.as_str()],
        false => value.split(',').map(str::trim).collect(),
    };
    values.iter().flat_map(parts).collect()
}
