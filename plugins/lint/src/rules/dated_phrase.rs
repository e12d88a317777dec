//! Finds wording such as "as of 2025", "until March 2026" and "at the time of writing". It goes wrong
//! without anyone noticing.
//!
//!     Instead of   Before May 2025, use the v1 API.
//!     write        Use the v2 API. If the server answers 404, use v1.
//!
//! Left alone: code and quoted text; facts such as "orders placed before 2024".

use skillwhet_sdk::Finding;

use crate::{package::Package, page::LineKind};

const PHRASES: [&str; 5] = [
    "as of now",
    "as of today",
    "as of this writing",
    "at the time of writing",
    "at the time of this writing",
];
const PARTS_OF_A_DATE: &str = "january february march april may june july august september \
    october november december jan feb mar apr jun jul aug sep sept oct nov dec early mid late \
    q1 q2 q3 q4";

pub fn check(package: &Package) -> Vec<Finding> {
    let mut findings = Vec::new();
    for page in &package.pages {
        for (number, _, line) in page.lines().filter(|(_, kind, _)| *kind != LineKind::Verbatim) {
            // What is in code or in quotes is an example, or text to be written as it is.
            let prose = Vec::from_iter(line.split(['`', '"', '“', '”']).step_by(2)).join(" _ ");
            if let Some(phrase) = prose.to_lowercase().split(['.', ';', ':']).find_map(dated) {
                let message =
                    format!("`{phrase}` will go out of date; say what holds, without a date");
                findings.push(Finding::warning("dated-phrase", &page.path, message).at(number));
            }
        }
    }
    findings
}

fn dated(sentence: &str) -> Option<String> {
    let words = sentence.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    (0..words.len()).find_map(|at| {
        let rest = &words[at..];
        let starts = |phrase: &&str| {
            phrase.split(' ').eq(rest.iter().copied().take(phrase.split(' ').count()))
        };
        // "Orders placed before 2024" is about the orders, and stays true.
        let about_today = at == 0 || ["this", "is", "s"].contains(&words[at - 1]);
        let lead = match rest {
            ["as" | "at", ..] if PHRASES.iter().any(starts) => {
                return PHRASES.into_iter().find(starts).map(String::from);
            }
            ["as", "of", ..] => 2,
            ["until", ..] => 1,
            ["before" | "after" | "starting", ..] if about_today => 1,
            _ => return None,
        };
        Some(rest[..lead + date_length(&rest[lead..], lead == 2)?].join(" "))
    })
}

/// How many words at the start make a date that ends in a year.
fn date_length(words: &[&str], expected: bool) -> Option<usize> {
    let is_day =
        |word: &str| word.trim_end_matches(char::is_alphabetic).parse().is_ok_and(|n: u8| n <= 31);
    let is_part = |word: &&&str| is_day(word) || PARTS_OF_A_DATE.split(' ').any(|it| it == **word);
    let parts = words.iter().take(3).take_while(is_part).count();
    let year: u32 = words.get(parts)?.parse().ok()?;
    // Alone, the number may be a count: "until 2048 bytes are read".
    let is_count = parts == 0 && !expected && words.get(1).is_some_and(|next| next.ends_with('s'));
    ((2010..2040).contains(&year) && !is_count).then_some(parts + 1)
}

#[cfg(test)]
mod tests {
    use super::{super::flagged, *};

    #[test]
    fn finds_instructions_that_depend_on_today() {
        let body = "As of March 2025, use v2.
If you do this before August 1st, 2025, use the old API.
- Until 2026 the flag is needed.
It is in beta at the time of writing.";
        assert_eq!(flagged(check, body), [1, 2, 3, 4]);
        assert!(check(&Package::with_body(body))[0].message.starts_with("`as of march 2025`"));
    }

    #[test]
    fn leaves_facts_counts_and_examples_alone() {
        let body = "Orders placed before January 2024 have no id. Read the file currently open.
Read until 2020 bytes arrive. Write \"As of May 2025\" or `as of now`.
```
as of 2025
```";
        assert_eq!(check(&Package::with_body(body)), []);
    }
}
