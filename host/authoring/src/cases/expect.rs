use serde::Deserialize;

use super::PluginOutput;

/// Enough for a share such as 2/3 to be written as 0.667.
const TOLERANCE: f64 = 0.0005;

/// What a case says of its outcome. With nothing said, it only must not be an error.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    hard: Option<bool>,
    soft: Option<f64>,
    /// Every failed check, or the rule of every finding or objection, in any order.
    failed: Option<Vec<String>>,
    /// Text in one of their messages.
    says: Option<String>,
    /// Text in the error.
    error: Option<String>,
}

impl Expect {
    /// Each completes "expected".
    pub fn mismatches(&self, outcome: &PluginOutput) -> Vec<String> {
        let (score, error) = match outcome {
            PluginOutput::Score(score) => (Some(score), None),
            PluginOutput::Error(error) => (None, Some(error)),
            PluginOutput::Findings(_) | PluginOutput::Objections(_) => (None, None),
        };
        let (mut failed, messages): (Vec<_>, Vec<_>) = outcome.failures().into_iter().unzip();
        failed.sort_unstable();
        let is_failed = |names: &Vec<String>| {
            let mut names = names.clone();
            names.sort_unstable();
            names == failed
        };
        let is_near =
            |soft: f64| score.is_some_and(|score| (score.soft.get() - soft).abs() <= TOLERANCE);
        let unmet = [
            self.hard
                .filter(|hard| score.map(|score| score.hard) != Some(*hard))
                .map(|hard| format!("hard to be {hard}")),
            self.soft.filter(|soft| !is_near(*soft)).map(|soft| format!("soft to be {soft}")),
            self.failed
                .as_ref()
                .filter(|names| !is_failed(names))
                .map(|names| format!("these to fail: {names:?}")),
            (self.says.as_ref())
                .filter(|text| !messages.iter().any(|message| message.contains(*text)))
                .map(|text| format!("a message with {text:?}")),
            match (&self.error, error) {
                (None, None) => None,
                (None, Some(_)) => Some("no error".into()),
                (Some(text), Some(error)) if error.contains(text) => None,
                (Some(text), _) => Some(format!("an error with {text:?}")),
            },
        ];
        unmet.into_iter().flatten().collect()
    }
}
