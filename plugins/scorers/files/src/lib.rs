//! `files`: the workspace holds these files, with the required text and none that is forbidden.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Deserialize;
use skillwhet_scorer_common::{Strings, decode, idle_score, is_blank, plain};
use skillwhet_sdk::{Check, Need, Result, Rollout, Score, Scorer, Task, export_scorer};

export_scorer!(Files);

#[derive(Deserialize)]
struct Files {
    files: BTreeMap<String, Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"required\": [\"text\"]}")]
struct Rule {
    exists: Option<bool>,
    #[serde(default, deserialize_with = "Strings::plain")]
    required: Strings,
    #[serde(default, deserialize_with = "Strings::plain")]
    forbidden: Strings,
}

impl Scorer for Files {
    fn validate(task: &Task) -> Result<()> {
        task.need(Need::Workspace);
        Ok(task.scoring::<Self>()?.check_passable()?)
    }

    fn score(task: &Task, rollout: &Rollout) -> Result<Score> {
        let scoring: Self = task.scoring()?;
        let (start, workspace) = (task.starting_workspace(), rollout.workspace());
        let read = |path: &str| workspace.read(path).ok();
        let checks = scoring.checks(&workspace.paths(), read);
        let is_idle = is_blank(&rollout.answer())
            && rollout.tool_calls().is_empty()
            && scoring.rules().all(|(path, _)| read(&path) == start.read(&path).ok());
        Ok(if is_idle { idle_score(checks) } else { Score::from_checks(checks) })
    }
}

impl Files {
    /// Each rule, with its path as the workspace would list it.
    fn rules(&self) -> impl Iterator<Item = (String, &Rule)> {
        self.files.iter().map(|(path, rule)| {
            let parts = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
            (Vec::from_iter(parts).join("/"), rule)
        })
    }

    fn check_passable(&self) -> Result<(), String> {
        if self.files.is_empty() {
            return Err("there is nothing to check; add a path to `files`".into());
        }
        for (written, (path, rule)) in self.files.keys().zip(self.rules()) {
            let leaves = written.starts_with(['/', '\\']) || path.split('/').any(|it| it == "..");
            if path.is_empty() || leaves {
                return Err(format!(
                    "{written:?} is not a path within the workspace; write one such as \"out/a.txt\""
                ));
            }
            if rule.exists == Some(false) && rule.reads_text() {
                return Err(format!(
                    "{written:?} must not exist, so it has no text to check; remove `exists`, or \
                     `required` and `forbidden`"
                ));
            }
            let passable = rule.required.check_against(&rule.forbidden);
            passable.map_err(|why| format!("{written:?}: {why}"))?;
        }
        Ok(())
    }

    fn checks(&self, paths: &[String], read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<Check> {
        let mut checks = Vec::new();
        for (path, rule) in self.rules() {
            let folder = format!("{path}/");
            let exists = paths.iter().any(|other| *other == path || other.starts_with(&folder));
            if rule.exists == Some(false) {
                let feedback = format!("The workspace must not hold {path}.");
                checks.push(Check::new(format!("{path} is absent"), !exists, feedback));
                continue;
            }
            checks.push(Check::new(format!("{path} exists"), exists, missing(&path, paths)));
            if rule.reads_text() {
                let text = read(&path).map(|bytes| unix_lines(&plain(&decode(&bytes))));
                checks.extend(rule.text_checks(&path, text.as_deref()));
            }
        }
        checks
    }
}

impl Rule {
    fn reads_text(&self) -> bool {
        !(self.required.0.is_empty() && self.forbidden.0.is_empty())
    }

    /// A file that is missing fails each of them, so that writing nothing earns nothing.
    fn text_checks(&self, path: &str, text: Option<&str>) -> Vec<Check> {
        let check = |part: &String, wanted: bool| {
            let (verb, order) = if wanted { ("includes", "must") } else { ("omits", "must not") };
            let passed = text.is_some_and(|text| text.contains(&unix_lines(part)) == wanted);
            let feedback = match text {
                Some(_) => format!("{path} {order} include \"{part}\"."),
                None => format!("{path} must be a file, and {order} include \"{part}\"."),
            };
            Check::new(format!("{path} {verb} \"{part}\""), passed, feedback)
        };
        let required = self.required.0.iter().map(|part| check(part, true));
        required.chain(self.forbidden.0.iter().map(|part| check(part, false))).collect()
    }
}

fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Points out a file of the same name, which is likely the one that was meant.
fn missing(path: &str, paths: &[String]) -> String {
    let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_lowercase();
    match paths.iter().find(|other| name(other) == name(path)) {
        Some(other) => format!("The workspace must hold {path}, but it has {other}."),
        None => format!("The workspace must hold {path}."),
    }
}
