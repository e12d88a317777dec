//! Text as words, for finding it again however it is set out.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use skillwhet_text::words::{Grain, split};

pub struct Word {
    pub hash: u64,
    pub bytes: Range<usize>,
}

/// Letter case and punctuation do not count. In scripts with no spaces, each character is a word.
pub fn words(text: &str) -> impl Iterator<Item = Word> {
    split(text, Grain::Fine).map(|bytes| {
        let (word, mut hasher) = (&text[bytes.clone()], DefaultHasher::new());
        match word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
            true => word.hash(&mut hasher),
            false => word.to_lowercase().hash(&mut hasher),
        }
        Word { hash: hasher.finish(), bytes }
    })
}
