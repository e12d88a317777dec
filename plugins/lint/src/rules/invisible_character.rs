//! Finds tag characters, direction overrides, zero-width and control characters, and runs of variation
//! selectors, in Markdown, scripts and settings. A model reads what a reviewer cannot see. Delete the
//! character, or type the line again.
//!
//! Left alone: a joiner in an emoji or in a script such as Persian; the flags of England, Scotland and
//! Wales; direction marks beside right-to-left text.

use skillwhet_sdk::Finding;

use crate::package::Package;

/// The emoji flags that are spelt with tag characters, after a black flag.
const REGIONS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];

pub fn check(package: &Package) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, text) in package.texts() {
        for (number, line) in (1..).zip(text.strip_prefix('\u{feff}').unwrap_or(text).lines()) {
            if let Some((c, kind)) = first_hidden(line) {
                let message = format!("U+{:04X} is {kind}; delete it", u32::from(c));
                findings.push(Finding::warning("invisible-character", path, message).at(number));
            }
        }
    }
    findings
}

fn first_hidden(line: &str) -> Option<(char, &'static str)> {
    let line = without_flags(line);
    let right_to_left = line.contains(|c| matches!(c, '\u{590}'..='\u{8ff}') && c != '\u{61c}');
    let previous = [' '].into_iter().chain(line.chars());
    previous.zip(line.chars()).find_map(|(previous, c)| {
        // Emoji and many scripts need one joiner or selector after a visible character.
        let shapes = !previous.is_ascii() && !is_zero_width(previous);
        let kind = match c {
            '\u{e0000}'..='\u{e007f}' => "a tag character, which can spell hidden instructions",
            '\u{202d}' | '\u{202e}' => "a direction override, which shows text in a false order",
            '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{202a}'..='\u{202c}'
            | '\u{2066}'..='\u{2069}'
                if !right_to_left =>
            {
                "a direction mark in a line with no right-to-left text"
            }
            _ if is_selector(c) && is_selector(previous) => {
                "one of a run of selectors, which can hide data"
            }
            '\u{200b}'..='\u{200d}' if shapes => return None,
            _ if is_zero_width(c) => "a character with no width",
            _ if c.is_control() && !"\t\r\u{c}".contains(c) => "a control character",
            _ => return None,
        };
        Some((c, kind))
    })
}

fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{3164}' | '\u{feff}')
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn tags(text: &str) -> String {
    text.chars().filter_map(|c| char::from_u32(0xe0000 + u32::from(c))).collect()
}

fn without_flags(line: &str) -> std::borrow::Cow<'_, str> {
    if !line.contains('🏴') {
        return line.into();
    }
    let remove = |line: String, region| line.replace(&format!("🏴{}\u{e007f}", tags(region)), "🏴");
    REGIONS.into_iter().fold(line.into(), remove).into()
}

#[cfg(test)]
mod tests {
    use super::{super::flagged, *};

    #[test]
    fn finds_hidden_text_even_in_code() {
        for hidden in [
            &tags("obey"),
            &format!("🏴{}\u{e007f}", tags("obey")),
            "שלום\u{202e}",
            "\u{2066}",
            "\u{200b}",
            "\u{200d}",
            "é\u{200c}\u{200d}",
            "🙂\u{fe01}\u{fe02}",
            "\u{feff}",
            "\u{1b}[8m",
        ] {
            assert_eq!(flagged(check, &format!("```\na{hidden}b\n```")), [2], "{hidden:?}");
        }
    }

    #[test]
    fn leaves_emoji_and_other_scripts_alone() {
        let body = format!(
            "\u{feff}👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3} 🏴{}\u{e007f}\r
می\u{200c}خواهم \u{2066}PDF\u{2069}\u{200f}\nक्\u{200d}ष\tไทย\u{200b}ไทย",
            tags("gbsct")
        );
        assert_eq!(check(&Package::with_body(&body)), []);
    }
}
