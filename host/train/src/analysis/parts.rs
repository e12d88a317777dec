//! The pieces of `SKILL.md` that can be taken out one by one.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use skillwhet_core::Skill;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    /// A line with the lines that continue it. A code block or a table is one; a heading is none.
    Line,
    /// A heading with the text up to the next.
    Section,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its first line in `SKILL.md`, counting from 1.
    pub line: usize,
    pub bytes: Range<usize>,
    pub text: String,
}

impl Granularity {
    /// The frontmatter and protected blocks are in no part.
    pub fn parts(self, skill: &Skill) -> Vec<Part> {
        let (text, locked) = (skill.text(), skillwhet_core::edit::protected_blocks(skill.text()));
        let body = text.len() - skill.body().len();
        let mut parts: Vec<Part> = Vec::new();
        let (mut start, mut fence, mut previous) = (0, None, "");
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            let bytes = start..start + line.len();
            start = bytes.end;
            let in_code = fence.is_some();
            let marker =
                ["```", "~~~"].into_iter().find(|marker| line.trim_start().starts_with(marker));
            fence =
                if fence.is_some() { fence.filter(|open| marker != Some(*open)) } else { marker };

            let is_heading =
                !in_code && line.trim_start_matches('#').starts_with(' ') && line.starts_with('#');
            let is_locked = bytes.start < body
                || locked.iter().any(|block| block.start < bytes.end && bytes.start < block.end);
            let (joins, begins) = match self {
                Granularity::Section => (!is_heading, !line.trim().is_empty()),
                Granularity::Line => (
                    in_code || (!is_heading && continues(previous, line)),
                    !is_heading && !line.trim().is_empty(),
                ),
            };
            match parts.last_mut() {
                _ if is_locked => {}
                Some(last) if joins && last.bytes.end == bytes.start => {
                    last.bytes.end = bytes.end;
                    last.text += line;
                }
                _ if begins => parts.push(Part { line: number, bytes, text: line.into() }),
                _ => {}
            }
            previous = line;
        }
        parts
    }
}

/// Whether `line` carries on from `previous`: as a row of its table, or the rest of its sentence.
fn continues(previous: &str, line: &str) -> bool {
    let (previous, words) = (previous.trim(), line.trim());
    let unnumbered = words.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_item =
        ["- ", "* ", "+ ", ". ", ") "].iter().any(|marker| unnumbered.starts_with(marker));
    let is_wrapped = line.starts_with([' ', '\t'])
        || (!previous.ends_with(['.', '!', '?']) && words.starts_with(char::is_lowercase));
    !words.is_empty()
        && ((previous.starts_with('|') && words.starts_with('|')) || (!is_item && is_wrapped))
}

/// `skill` without some of its parts, which are in order.
pub fn without<'a>(skill: &Skill, parts: impl IntoIterator<Item = &'a Part>) -> Skill {
    let (mut text, mut copied) = (String::new(), 0);
    for part in parts {
        text += &skill.text()[copied..part.bytes.start];
        copied = part.bytes.end;
    }
    skill.with_text(skill.path(), &(text + &skill.text()[copied..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "---\nname: a\n---\n# One\n\nA sentence that\nwraps.\nAnother.\n- An item\n  goes on.\n- Next\n\n\
        ## Two\n```sh\n# no heading\n\nls\n```\n| a |\n| b |\n<!-- PROTECTED:X:START -->\nSafe.\n<!-- PROTECTED:X:END -->\n";

    fn parts(grain: Granularity) -> Vec<(usize, usize)> {
        grain
            .parts(&Skill::from_text("a", TEXT))
            .iter()
            .map(|part| (part.line, part.text.lines().count()))
            .collect()
    }

    #[test]
    fn lines_keep_what_continues_them() {
        assert_eq!(parts(Granularity::Line), [(6, 2), (8, 1), (9, 2), (11, 1), (14, 5), (19, 2)]);
    }

    #[test]
    fn sections_run_from_heading_to_heading() {
        assert_eq!(parts(Granularity::Section), [(4, 9), (13, 8)]);
        let skill = Skill::from_text("a", TEXT);
        let bare = without(&skill, &Granularity::Section.parts(&skill));
        assert_eq!(bare.body(), "<!-- PROTECTED:X:START -->\nSafe.\n<!-- PROTECTED:X:END -->\n");
    }
}
