//! The manual entries of the built-in rules.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;
use skillwhet_core::text::one_line;
use skillwhet_plugins::LINT_MANUAL;

use super::UNREADABLE;

/// This rule is the command's own, and so has no source among the plugin's.
const UNREADABLE_MANUAL: &str = "\
An error for a skill that no rule could check: its `SKILL.md` is not UTF-8 or cannot be opened, a link
leads out of its folder, it is over a size limit, or a lint plugin failed on it. The message names the
remedy. The other skills are still checked.

This rule cannot be switched off.";

#[derive(Serialize)]
pub struct Entry {
    rule: &'static str,
    manual: &'static str,
}

fn entries() -> impl Iterator<Item = Entry> {
    let entries = LINT_MANUAL.iter().chain(&[(UNREADABLE, UNREADABLE_MANUAL)]);
    entries.map(|&(rule, manual)| Entry { rule, manual })
}

pub fn has(rule: &str) -> bool {
    entries().any(|entry| entry.rule == rule)
}

pub fn names() -> String {
    entries().map(|entry| entry.rule).collect::<Vec<_>>().join(", ")
}

/// The entry of one rule, or all.
pub fn explain(rule: Option<&str>) -> Result<Vec<Entry>> {
    let found: Vec<_> = entries().filter(|it| rule.is_none_or(|rule| it.rule == rule)).collect();
    let rule = one_line(rule.unwrap_or_default(), 80);
    ensure!(!found.is_empty(), "there is no built-in rule `{rule}`; write one of {}", names());
    Ok(found)
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "# {}\n\n{}", self.rule, self.manual)
    }
}
