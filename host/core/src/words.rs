//! Text as words, for finding it again however it is set out.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    iter,
    ops::Range,
};

pub struct Word {
    pub hash: u64,
    pub bytes: Range<usize>,
}

/// Letter case and punctuation do not count. In scripts with no spaces, each character is a word.
pub fn words(text: &str) -> impl Iterator<Item = Word> {
    let unspaced = |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}');
    let mut end = 0;
    iter::from_fn(move || {
        let (skipped, first) = text[end..].char_indices().find(|(_, c)| c.is_alphanumeric())?;
        let (start, rest) = (end + skipped, &text[end + skipped..]);
        let length = match unspaced(first) {
            true => first.len_utf8(),
            false => rest.find(|c: char| !c.is_alphanumeric() || unspaced(c)).unwrap_or(rest.len()),
        };
        end = start + length;
        let (word, mut hasher) = (&rest[..length], DefaultHasher::new());
        match word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
            true => word.hash(&mut hasher),
            false => word.to_lowercase().hash(&mut hasher),
        }
        Some(Word { hash: hasher.finish(), bytes: start..end })
    })
}
