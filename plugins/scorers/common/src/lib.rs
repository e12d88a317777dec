//! What several built-in scorers share.

mod strings;

use std::borrow::Cow;

use skillwhet_sdk::{Check, Score};

pub use strings::{Strings, plain};

/// Whether the SDK would give this answer a zero for saying nothing.
pub fn is_blank(answer: &str) -> bool {
    !Score::of_answer(answer, [Check::new("", true, "")]).hard
}

/// The zero of a rollout that did nothing, which would pass every check that only forbids.
pub fn idle_score(checks: impl IntoIterator<Item = Check>) -> Score {
    let idle = Check::new("attempts the task", false, "The answer is blank and nothing was done.");
    Score::from_checks([idle].into_iter().chain(checks.into_iter().filter(|check| !check.passed)))
}

/// A file's text: UTF-16 if it starts with that byte order mark, and otherwise UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit));
        String::from_utf16_lossy(&units).into()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

/// About `bytes` of `text`, with a visible cut that leaves `head` of them before it.
pub fn cut(text: &str, head: usize, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let start = text.floor_char_boundary(head);
    let end = text.ceil_char_boundary(text.len() - (bytes - head));
    format!("{}[{} bytes cut]{}", &text[..start], end - start, &text[end..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_is_not_text() {
        for bytes in [
            &b"h\xc3\xa9"[..],
            b"\xef\xbb\xbfh\xc3\xa9",
            b"\xff\xfeh\0\xe9\0",
            b"\xfe\xff\0h\0\xe9",
        ] {
            assert_eq!(decode(bytes), "hé");
        }
    }

    #[test]
    fn a_cut_is_visible_and_spares_characters() {
        assert_eq!(cut("ééééé", 3, 6), "é[6 bytes cut]é");
        assert_eq!(cut("abcdef", 0, 2), "[4 bytes cut]ef");
        assert_eq!(cut("ab", 0, 2), "ab");
    }
}
