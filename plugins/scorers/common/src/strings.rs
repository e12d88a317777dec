use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// One spelling for texts that no reader could tell apart.
pub fn plain(text: &str) -> String {
    const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
    let composed = ComposingNormalizerBorrowed::new_nfc().normalize(text);
    if composed.is_ascii() { composed.into() } else { composed.replace(NO_BREAK_SPACES, " ") }
}

/// A list of distinct strings, or one alone. A number stands for its digits.
#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct Strings(pub Vec<String>);

impl Strings {
    /// Reads strings that are to be looked for in a [`plain`] text.
    pub fn plain<'de, D: Deserializer<'de>>(written: D) -> Result<Self, D::Error> {
        Ok(Self::distinct(Self::deserialize(written)?.0.iter().map(|text| plain(text)).collect()))
    }

    fn distinct(mut strings: Vec<String>) -> Self {
        let mut seen = BTreeSet::new();
        strings.retain(|text| seen.insert(text.clone()));
        Self(strings)
    }

    /// Fails if no text could hold all of these and none of `forbidden`.
    pub fn check_against(&self, forbidden: &Strings) -> Result<(), String> {
        for forbidden in &forbidden.0 {
            if let Some(required) = self.0.iter().find(|text| text.contains(forbidden)) {
                return Err(format!(
                    "no answer can pass, since the required {required:?} holds the forbidden \
                     {forbidden:?}; change one of them"
                ));
            }
        }
        Ok(())
    }
}

impl TryFrom<Value> for Strings {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let items = match value {
            Value::Null => vec![],
            Value::Array(items) => items,
            item => vec![item],
        };
        let text = |item| match item {
            Value::String(text) if text.is_empty() => {
                Err("every text holds the empty string; remove it".into())
            }
            Value::String(text) => Ok(text),
            Value::Number(number) => Ok(number.to_string()),
            other => Err(format!("{other} is not text; write a list such as [\"a\", \"b\"]")),
        };
        items.into_iter().map(text).collect::<Result<_, _>>().map(Self::distinct)
    }
}
