//! Numbers as people write them in prose.

use std::fmt;

use crate::markup::{JOINER, THIN, is_space, plain};

/// `digits` × 10^`exponent`, exactly. Equal numbers have equal fields.
#[derive(Debug, PartialEq, Eq)]
pub struct Decimal {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn new(negative: bool, digits: &str, exponent: i64) -> Self {
        let zeros = digits.len() - digits.trim_end_matches('0').len();
        match digits.trim_matches('0') {
            "" => Self { negative: false, digits: "0".into(), exponent: 0 },
            digits => Self { negative, digits: digits.into(), exponent: exponent + zeros as i64 },
        }
    }

    pub fn value(&self) -> f64 {
        let size: f64 = format!("{}e{}", self.digits, self.exponent).parse().expect("it is digits");
        if self.negative { -size } else { size }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sign, digits) = (if self.negative { "-" } else { "" }, &self.digits);
        let places = self.exponent.unsigned_abs() as usize;
        if self.exponent.abs() > 30 || digits.len() > 60 {
            write!(f, "{:e}", self.value())
        } else if self.exponent >= 0 {
            write!(f, "{sign}{digits}{}", "0".repeat(places))
        } else {
            let padded = format!("{digits:0>width$}", width = places + 1);
            let (whole, fraction) = padded.split_at(padded.len() - places);
            write!(f, "{sign}{whole}.{fraction}")
        }
    }
}

/// Digits that end a word, as in `CO2` or `m^2`, count only where there is no other number.
pub fn last_number(text: &str) -> Option<Decimal> {
    numbers(&plain(text)).max_by_key(|(stands_alone, _)| *stands_alone).map(|(_, number)| number)
}

/// The number in a text that holds just one, perhaps with a currency or a unit.
pub fn only_number(text: &str) -> Option<Decimal> {
    let text = plain(text);
    let mut numbers = numbers(&text);
    let (stands_alone, number) = numbers.next()?;
    (stands_alone && numbers.all(|(stands_alone, _)| !stands_alone)).then_some(number)
}

/// Each number, with whether it stands alone.
fn numbers(text: &str) -> impl Iterator<Item = (bool, Decimal)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let start = text.len() - rest.len() + rest.find(|c: char| c.is_ascii_digit())?;
        // A bare point starts a fraction, unless it ends a word or is part of an ellipsis.
        let bare_point = text[..start].strip_suffix('.');
        let bare_point = bare_point.filter(|it| !it.ends_with(|c| is_word(c) || ".)".contains(c)));
        let before = bare_point.unwrap_or(&text[..start]);
        rest = &text[before.len()..];
        let mut digits = whole_part(&mut rest);
        let fraction = fraction(&mut rest);
        digits += &fraction;
        let exponent = exponent(&mut rest) - fraction.len() as i64;

        let unit = without_currency(before);
        let stands_alone = !unit.ends_with(|c| is_word(c) || c == '^') && !unit.ends_with("^{");
        let tight = before.trim_end_matches([THIN, JOINER]);
        let negative = ends_in_minus(tight) || ends_in_minus(without_currency(tight));
        Some((
            stands_alone || before.ends_with(CURRENCIES),
            Decimal::new(negative, &digits, exponent),
        ))
    })
}

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₪'];

/// Scripts that are written without spaces set numbers right beside their letters.
fn is_word(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{e00}'
}

fn without_currency(text: &str) -> &str {
    let code =
        || ["USD", "EUR", "GBP", "JPY", "CHF", "INR"].iter().find_map(|c| text.strip_suffix(c));
    let symbol = text.strip_suffix(CURRENCIES).map(|it| it.strip_suffix('\\').unwrap_or(it));
    symbol.or_else(code).unwrap_or(text)
}

/// A hyphen that joins two things, as in `3-5` or `INV-7`, is no minus.
fn ends_in_minus(text: &str) -> bool {
    let joins = |c| is_word(c) || "-–%°)]".contains(c);
    text.ends_with('−')
        || text.strip_suffix(['-', '–']).is_some_and(|it| !without_currency(it).ends_with(joins))
}

/// Takes one of `marks` and the digits after it, if `fits` accepts their count.
fn digits_after<'a>(
    rest: &mut &'a str,
    marks: &[&str],
    fits: impl Fn(usize) -> bool,
) -> Option<&'a str> {
    let (digits, after) =
        marks.iter().filter_map(|mark| rest.strip_prefix(mark)).find_map(|it| {
            let count = it.bytes().take_while(u8::is_ascii_digit).count();
            (count > 0 && fits(count)).then(|| it.split_at(count))
        })?;
    *rest = after;
    Some(digits)
}

/// Takes a mark between groups of digits and the group after it, if `fits` accepts the two.
fn group<'a>(rest: &mut &'a str, fits: impl Fn(&str, usize) -> bool) -> Option<&'a str> {
    let after = rest.trim_start_matches(|c| is_space(c) || ",_'’".contains(c));
    let mark = &rest[..rest.len() - after.len()];
    let is_mark = match mark.split_once(',') {
        // A comma and a full space make a list, unless the writer has pulled the two together.
        Some((before, after)) => {
            before.chars().chain(after.chars()).all(is_space)
                && (mark.contains(JOINER) || mark.trim_matches(THIN) == ",")
        }
        None if mark.chars().all(is_space) => !mark.trim_matches(' ').is_empty(),
        None => mark.chars().count() == 1,
    };
    digits_after(rest, &[mark], |count| is_mark && fits(mark, count))
}

fn whole_part(rest: &mut &str) -> String {
    let mut digits = digits_after(rest, &[""], |_| true).unwrap_or_default().to_owned();
    if !(1..=3).contains(&digits.len()) || digits.starts_with('0') {
        return digits;
    }
    // In India, pairs come before the last three digits: 12,34,567.
    let after_comma = |size| move |mark: &str, count| mark.contains(',') && count == size;
    let mut ahead = *rest;
    let pairs: String = (0..4).map_while(|_| group(&mut ahead, after_comma(2))).collect();
    if digits.len() < 3 && group(&mut { ahead }, after_comma(3)).is_some() {
        digits += &pairs;
        *rest = ahead;
    }
    while let Some(group) = group(rest, |_, count| count == 3) {
        digits += group;
    }
    digits
}

/// The digits after the point, which thin spaces may set in threes.
fn fraction(rest: &mut &str) -> String {
    let mut digits = digits_after(rest, &["."], |_| true).unwrap_or_default().to_owned();
    while !digits.is_empty()
        && digits.len() % 3 == 0
        && let Some(group) = group(rest, |mark, count| mark.chars().eq([THIN]) && count <= 4)
    {
        digits += group;
    }
    digits
}

fn exponent(rest: &mut &str) -> i64 {
    let times = rest.trim_start_matches(is_space).strip_prefix(['×', 'x', '*']);
    let power = times.and_then(|it| it.trim_start_matches(is_space).strip_prefix("10^"));
    let Some(power) = power.or(rest.strip_prefix(['e', 'E'])) else {
        return 0;
    };
    let mut power = power.strip_prefix(['{', '(']).unwrap_or(power);
    let sign = if power.starts_with(['-', '−']) { -1 } else { 1 };
    let Some(digits) = digits_after(&mut power, &["", "+", "-", "−"], |n| n <= 9) else {
        return 0;
    };
    *rest = power;
    sign * digits.parse::<i64>().expect("nine digits fit")
}
