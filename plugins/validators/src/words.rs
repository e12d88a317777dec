//! Text as words, so that letter case, spacing and punctuation hide no copy.

use std::{collections::HashSet, ops::Range};

use skillwhet_text::words::{Grain, split};

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

pub struct Words<'a> {
    pub source: &'a str,
    /// In lowercase, and numbers without their thousands separators.
    pub list: Vec<String>,
    spans: Vec<Range<usize>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let spans = Vec::from_iter(split(text, Grain::Coarse));
        let word = |span: &Range<usize>| text[span.clone()].replace(',', "").to_lowercase();
        Self { source: text, list: spans.iter().map(word).collect(), spans }
    }

    /// Some of the words, as they were written.
    pub fn text(&self, words: Range<usize>) -> &'a str {
        &self.source[self.spans[words.start].start..self.spans[words.end - 1].end]
    }

    pub fn holds(&self, run: &[String]) -> bool {
        !run.is_empty() && self.list.windows(run.len()).any(|window| window == run)
    }

    /// Each run of `length` of these words that `other` has too.
    pub fn shared_with(&self, other: &Words, length: usize) -> Vec<Range<usize>> {
        let theirs: HashSet<_> = other.list.windows(length).collect();
        let ours = self.list.windows(length).enumerate();
        ours.filter(|(_, run)| theirs.contains(run)).map(|(at, _)| at..at + length).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_numbers_and_codes_whole() {
        let words = Words::of(r"See KB-204: 17x23, 1,200.50 or \b391\b. 你好");
        assert_eq!(words.list, ["see", "kb-204", "17", "23", "1200.50", "or", "391", "你", "好"]);
        assert_eq!(words.text(1..4), "KB-204: 17x23");
    }
}
