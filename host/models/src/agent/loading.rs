//! Telling whether an agent has loaded the skill: with its tool for skills, or by reading the file.

use serde_json::Value;
use skillwhet_core::{Skill, ToolCall};

use super::{skills, transcript::text};

/// Parts of the names of tools that can name a file without showing it.
const NON_READING_TOOLS: [&str; 10] =
    ["glob", "list", "write", "edit", "replace", "change", "patch", "todo", "agent", "task"];
/// Commands of the same kind.
const NON_READING_COMMANDS: &str = "[ [[ cd chmod cp du echo file find ls mkdir mv printf readlink \
    realpath rm stat test touch tree wc";

#[derive(Clone)]
pub struct SkillUnderTest {
    name: String,
    /// Its folder, from the workspace.
    place: String,
    /// The longest line of its body.
    line: String,
    pub is_loaded: bool,
}

impl SkillUnderTest {
    /// `None` for a blank skill, which is not installed.
    pub fn new(folder: &str, skill: &Skill, is_loaded: bool) -> Option<Self> {
        let line = skill.body().lines().map(str::trim).max_by_key(|line| line.len());
        let (name, place) = (skills::name(skill), skills::place(folder, skill));
        let line = line.unwrap_or_default().into();
        (!skills::is_blank(skill)).then_some(Self { name, place, line, is_loaded })
    }

    pub fn note_name(&mut self, name: &str) {
        self.is_loaded |= name.trim().trim_start_matches('/') == self.name;
    }

    pub fn note_call(&mut self, call: &ToolCall) {
        self.is_loaded = self.is_loaded || self.is_shown(call) || self.is_asked_for(call);
    }

    /// Whether the skill's text came back from a look at skills, as by a wildcard or a search.
    fn is_shown(&self, ToolCall { input, output, .. }: &ToolCall) -> bool {
        let folder = self.place.split('/').next().unwrap_or_default();
        let has_wildcard = input.contains(Skill::FILE) && !input.contains("/SKILL.md");
        let looks = has_wildcard || input.contains("*/SKILL.md") || input.contains(folder);
        let declares = |line: &str| {
            line.split_once("name:")
                .is_some_and(|(_, it)| it.trim().trim_matches(['"', '\'']) == self.name)
        };
        (looks || output.contains(&self.place))
            && ((!self.line.is_empty() && output.contains(&self.line))
                || output.lines().any(declares))
    }

    /// Whether a call that reads files succeeded on the skill's. Not every agent shows the output.
    fn is_asked_for(&self, call: &ToolCall) -> bool {
        let tool = call.name.to_lowercase();
        if call.failed || NON_READING_TOOLS.iter().any(|part| tool.contains(part)) {
            return false;
        }
        let input: Value = serde_json::from_str(&call.input).unwrap_or(call.input.as_str().into());
        let script = text(input.get("command").unwrap_or(&input));
        // Codex puts a shell in front.
        let script = script
            .split_once("sh -lc ")
            .or(script.split_once("sh -c "))
            .map_or(&*script, |it| it.1);
        let (file, mut is_inside) = (format!("{}/{}", self.place, Skill::FILE), false);
        script.split([';', '|', '&', '\n']).any(|command| {
            let command = command.trim_matches([' ', '"', '\'', '(', ')', '/']);
            let program = command.split(' ').next().unwrap_or_default();
            if program == "cd" {
                is_inside = command.ends_with(&self.place);
            }
            let reads = command.split('>').next().unwrap_or_default();
            !NON_READING_COMMANDS.split(' ').any(|blind| blind == program)
                && (reads.contains(&file) || (is_inside && reads.contains(Skill::FILE)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_the_installed_file_is_a_load_and_naming_it_is_none() {
        let skill = Skill::from_text("a", "---\nname: a\n---\n\nKeep it short.\n");
        for (name, input, output, is_load) in [
            ("Read", r#"{"file_path":"/w/.x/skills/a/SKILL.md"}"#, "", true),
            ("Bash", r#"{"command":"ls; head -50 .x/skills/a/SKILL.md | nl"}"#, "", true),
            ("shell", "/bin/bash -lc 'cd .x/skills/a/ && cat SKILL.md'", "", true),
            ("Bash", r#"{"command":"cat .x/skills/*/SKILL.md"}"#, "Keep it short.", true),
            ("Grep", r#"{"pattern":"short"}"#, ".x/skills/a/SKILL.md:5:Keep it short.", true),
            ("Read", r#"{"file_path":".x/skills/a/SKILL.md"}"#, "failed", false),
            ("Read", r#"{"file_path":".x/skills/ab/SKILL.md"}"#, "name: ab", false),
            ("Read", r#"{"file_path":"docs/a/SKILL.md"}"#, "name: a", false),
            ("Read", r#"{"file_path":".x/skills/a/notes.md"}"#, "", false),
            ("Glob", r#"{"pattern":".x/skills/a/SKILL.md"}"#, ".x/skills/a/SKILL.md", false),
            ("shell", "/bin/bash -c 'ls .x/skills/a/SKILL.md'", ".x/skills/a/SKILL.md", false),
            ("Bash", r#"{"command":"cat notes > .x/skills/a/SKILL.md"}"#, "", false),
        ] {
            let mut watched = SkillUnderTest::new(".x/skills", &skill, false).unwrap();
            let (name, failed) = (name.into(), output == "failed");
            watched.note_call(&ToolCall {
                name,
                input: input.into(),
                output: output.into(),
                failed,
            });
            assert_eq!(watched.is_loaded, is_load, "{input}");
        }
    }
}
