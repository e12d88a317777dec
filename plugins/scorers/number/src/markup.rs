//! The spacing and punctuation of LaTeX and HTML, as the characters that they stand for.

pub const THIN: char = '\u{2009}';
pub const NO_BREAK: char = '\u{a0}';
/// Takes no room, and shows that the writer meant its two sides to be one.
pub const JOINER: char = '\u{2060}';

const TIGHT_COMMA: &str = ",\u{2060}";
/// A longer spelling comes before any that it holds.
const SPELLINGS: [(&[&str], &str); 7] = [
    (
        &["{\\,}", "\\\\,", "\\,", "\\thinspace", "&thinsp;", "&#8201;", "&#8239;", "\u{202f}"],
        "\u{2009}",
    ),
    (&["{\\!}", "\\\\!", "\\!", "\\negthinspace", "\\negmedspace"], "\u{2060}"),
    (
        &[
            "\\;",
            "\\:",
            "\\>",
            "\\ ",
            "\\medspace",
            "\\thickspace",
            "\\text{ }",
            "&nbsp;",
            "&#160;",
        ],
        "\u{a0}",
    ),
    (&["\\text{,}", "\\textrm{,}", "\\mathrm{,}", "\\mathord{,}", "\\mbox{,}", "{,}"], TIGHT_COMMA),
    (&["\\text{.}", "{.}"], "."),
    (&["{\\times}", "\\times", "{\\cdot}", "\\cdot", "·", "⋅"], "×"),
    (&["{-}"], "-"),
];

pub fn plain(text: &str) -> String {
    // Outside LaTeX, a tilde between two numbers is a range.
    let is_latex = text.contains('\\') || text.matches('$').count() > 1;
    let mut text = text.replace("\\\\ ", "\n");
    for (spellings, meaning) in SPELLINGS {
        for spelling in spellings {
            if text.contains(spelling) {
                text = text.replace(spelling, meaning);
            }
        }
    }
    if is_latex { tied(&text) } else { text }
}

/// With a no-break space for each tilde that comes straight after a digit.
fn tied(text: &str) -> String {
    let before = std::iter::once(' ').chain(text.chars());
    let tie = |(before, c): (char, char)| match c {
        '~' if before.is_ascii_digit() => NO_BREAK,
        c => c,
    };
    before.zip(text.chars()).map(tie).collect()
}

pub fn is_space(c: char) -> bool {
    [' ', THIN, NO_BREAK, JOINER].contains(&c)
}
