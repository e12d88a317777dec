//! `number`: the last number in the answer equals the expected one.

mod markup;
mod read;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::Value;
use skillwhet_sdk::{Check, Result, Rollout, Score, Scorer, Task, export_scorer};

use crate::read::Decimal;

export_scorer!(Number);

#[derive(Deserialize)]
struct Number {
    expected: Expected,
    tolerance: Option<Tolerance>,
}

impl Scorer for Number {
    fn validate(task: &Task) -> Result<()> {
        task.scoring::<Self>().map(drop)
    }

    fn score(task: &Task, rollout: &Rollout) -> Result<Score> {
        Ok(task.scoring::<Self>()?.grade(&rollout.answer()))
    }
}

impl Number {
    fn tolerance(&self) -> f64 {
        self.tolerance.as_ref().map_or(0.0, |tolerance| tolerance.0)
    }

    fn accepts(&self, found: &Decimal) -> bool {
        let (expected, tolerance) = (self.expected.number.value(), self.tolerance());
        if tolerance > 0.0 {
            // In binary, 1.05 - 1 is a little over 0.05.
            let rounding = 2.0 * f64::EPSILON * (expected.abs() + tolerance);
            (found.value() - expected).abs() <= tolerance + rounding
        } else if self.expected.rounded {
            found.value() == expected
        } else {
            *found == self.expected.number
        }
    }

    fn grade(&self, answer: &str) -> Score {
        let wanted = match self.tolerance() {
            0.0 => self.expected.number.to_string(),
            tolerance => format!("within {tolerance} of {}", self.expected.number),
        };
        let found = read::last_number(answer);
        let actual = found.as_ref().map_or("there is none".into(), |it| format!("it is {it}"));
        let feedback = format!("The last number in the answer must be {wanted}, but {actual}.");
        let passed = found.is_some_and(|found| self.accepts(&found));
        Score::of_answer(answer, [Check::new(format!("number is {wanted}"), passed, feedback)])
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Expected {
    number: Decimal,
    /// JSON's reader has made it a float, so digits past a float's are unknown.
    rounded: bool,
}

impl TryFrom<Value> for Expected {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let number = match &value {
            Value::String(text) => read::only_number(text),
            Value::Number(number) => read::only_number(&number.to_string()),
            _ => None,
        };
        match number.filter(|number| number.value().is_finite()) {
            Some(number) => Ok(Self { number, rounded: value.is_f64() }),
            None => Err(format!("{value} is not one number; write one such as 42 or -1234.5")),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Tolerance(f64);

impl TryFrom<Value> for Tolerance {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if value.as_str().is_some_and(|text| text.contains('%')) {
            return Err("it is a distance, not a percentage; write one such as 0.01".into());
        }
        match Expected::try_from(value)?.number.value() {
            distance if distance < 0.0 => Err("it cannot be negative; drop the sign".into()),
            distance => Ok(Self(distance)),
        }
    }
}
