//! Finds a line of 4 words or more twice in a section, or of 6 or more twice in `SKILL.md`. It costs
//! words, and the copies drift apart. Keep one, where it first applies.
//!
//! Left alone: lines that differ in a number, a name or letter case; code, tables, headings, quotations
//! and indented lines; numbered steps in different sections.

use std::collections::BTreeMap;

use skillwhet_sdk::Finding;

use super::quoted;
use crate::{package::Package, page::LineKind};

/// Shorter lines are labels, which repeat for good reason.
const FEWEST_WORDS: usize = 4;
/// Parallel sections repeat their short lines and their steps.
const FEWEST_WORDS_ACROSS_SECTIONS: usize = 6;

pub fn check(package: &Package) -> Vec<Finding> {
    let mut findings = Vec::new();
    for page in &package.pages {
        let is_main = page.path == package.main().path;
        let (mut section, mut last_seen_in) = (0, BTreeMap::new());
        for (number, kind, line) in page.lines() {
            let introduces = line.trim_end().trim_end_matches('*').ends_with(':');
            if kind == LineKind::Heading || introduces {
                section += 1;
            }
            // An indented line belongs to the item above it, and a quotation is an example.
            if kind != LineKind::Prose || introduces || line.starts_with([' ', '\t', '>']) {
                continue;
            }
            let mut words =
                Vec::from_iter(line.trim_end().trim_end_matches('.').split_whitespace());
            let is_step = words.first().is_some_and(|word| is_numbering(word));
            if is_step || matches!(words.first(), Some(&("-" | "*" | "+"))) {
                words.remove(0);
            }
            let count = words.iter().filter(|word| word.contains(char::is_alphanumeric)).count();
            if count < FEWEST_WORDS {
                continue;
            }
            let text = words.join(" ");
            let anywhere = is_main && !is_step && count >= FEWEST_WORDS_ACROSS_SECTIONS;
            if last_seen_in
                .insert(text.clone(), section)
                .is_some_and(|it| it == section || anywhere)
            {
                let message = format!("{} repeats an earlier line; keep one", quoted(&text));
                findings.push(Finding::warning("duplicate-line", &page.path, message).at(number));
            }
        }
    }
    findings
}

fn is_numbering(word: &str) -> bool {
    word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::{super::flagged, *};

    #[test]
    fn finds_a_repeat_whatever_its_bullet_or_spacing() {
        assert_eq!(
            flagged(check, "- Check the totals twice.\r\n* Check  the totals twice\r\n"),
            [2]
        );
        let rule = "Always check the totals before you reply.";
        assert_eq!(flagged(check, &format!("# A\n{rule}\n# B\n{rule}")), [4]);
    }

    #[test]
    fn another_number_or_identifier_makes_another_line() {
        let body = "- Send code 1 to the desk.\n- Send code 2 to the desk.
- Call the function `getId` first.\n- Call the function `getID` first.";
        assert_eq!(check(&Package::with_body(body)), []);
    }

    #[test]
    fn leaves_parallel_sections_tables_and_code_alone() {
        let section = "## Form\n1. Open the file and read all of it.\n   - Note each of its fields.
- Returns a JSON object.\n\n| a b | c d e f |\n|-|-|\n\n```\nrun the same long command once more\n```\n";
        assert_eq!(check(&Package::with_body(&section.repeat(2))), []);
    }
}
