//! What `--help` prints, in parts.

use crate::support::Project;

/// Deeper lines go on with the entry above.
const ENTRY_INDENT: usize = 6;

pub struct Help {
    /// The words after `skillwhet`.
    pub command: String,
    pub usage: Vec<String>,
    /// What it does, then any closing remarks.
    pub prose: Vec<String>,
    pub sections: Vec<(String, Vec<Entry>)>,
}

/// A flag, an argument, a command, an exit code or a variable.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub name: String,
    pub text: String,
    pub default: Option<String>,
}

impl Help {
    /// The program first, and each command before those below it.
    pub fn of_every_command() -> Vec<Self> {
        Self::from(&Project::new(), "")
    }

    fn from(project: &Project, command: &str) -> Vec<Self> {
        let help = Self::parse(command, &project.run(&format!("{command} --help")).exits(0).stdout);
        let inner = |entry: &Entry| Self::from(project, format!("{command} {}", entry.name).trim());
        let below: Vec<_> = help.section("Commands").iter().flat_map(inner).collect();
        [help].into_iter().chain(below).collect()
    }

    fn parse(command: &str, text: &str) -> Self {
        let (mut usage, mut prose) = (Vec::new(), Vec::new());
        let mut sections: Vec<(&str, Vec<String>)> = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let (words, indent) = (line.trim(), line.len() - line.trim_start().len());
            match (indent, sections.last_mut()) {
                (0, _) if words.starts_with("Usage: ") => {
                    usage.push(words["Usage: ".len()..].into())
                }
                (0, _) if words.ends_with(':') => {
                    sections.push((words.trim_end_matches(':'), vec![]))
                }
                (0, _) => prose.push(words.into()),
                (_, None) => usage.push(words.into()),
                (..=ENTRY_INDENT, Some((_, entries))) => entries.push(format!("{words}  ")),
                (_, Some((_, entries))) => *entries.last_mut().unwrap() += &format!("{words} "),
            }
        }
        let section = |(heading, entries): (&str, Vec<String>)| {
            let entries = entries.iter().map(|entry| Entry::parse(entry));
            let is_help = |entry: &Entry| ["help", "-h, --help"].contains(&&*entry.name);
            (heading.into(), entries.filter(|entry| !is_help(entry)).collect())
        };
        let sections = sections.into_iter().map(section).collect();
        Self { command: command.into(), usage, prose, sections }
    }

    pub fn section(&self, heading: &str) -> &[Entry] {
        self.sections.iter().find(|(name, _)| name == heading).map_or(&[], |(_, entries)| entries)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.sections.iter().flat_map(|(_, entries)| entries)
    }
}

impl Entry {
    fn parse(lines: &str) -> Self {
        let (name, text) = lines.split_once("  ").unwrap();
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        let default = text.split_once("[default: ").and_then(|(_, rest)| rest.split(']').next());
        let without = |default| text.replace(&format!("[default: {default}]"), "");
        Self {
            name: name.into(),
            text: default.map_or(text.clone(), without).replace("  ", " ").trim().into(),
            default: default.map(Into::into),
        }
    }

    /// Its long form, if it is a flag.
    pub fn flag(&self) -> Option<&str> {
        self.name.split(' ').find(|word| word.starts_with("--"))
    }
}
