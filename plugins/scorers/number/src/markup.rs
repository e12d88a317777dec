//! The spacing, punctuation and fractions of LaTeX and HTML, as the characters that they stand for.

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
    if is_latex { divided(&tied(&text)) } else { text }
}

/// With each fraction of two numbers worked out, together with any whole number before it.
fn divided(text: &str) -> String {
    let text = text.replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac");
    let mut pieces = text.split("\\frac");
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut rest = piece;
        let quotient = argument(&mut rest).zip(argument(&mut rest)).map(|(a, b)| a / b);
        let Some(quotient) = quotient.filter(|quotient| quotient.is_finite()) else {
            done.extend(["\\frac", piece]);
            continue;
        };
        let before = done.trim_end_matches([THIN, JOINER]);
        let start = before.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let whole = before[start..].parse().unwrap_or(0.0);
        done.truncate(start);
        done += &format!("{} {rest}", whole + quotient);
    }
    done
}

/// Takes a number in braces, or one digit.
fn argument(rest: &mut &str) -> Option<f64> {
    let text = rest.trim_start();
    let (number, after) = match text.strip_prefix('{') {
        Some(inside) => inside.split_once('}')?,
        None => text.split_at_checked(1)?,
    };
    *rest = after;
    number.replace(|c| is_space(c) || c == ',', "").parse().ok()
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
