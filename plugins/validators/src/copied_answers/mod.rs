//! `copied-answers`: an edit that memorises a train task helps with no other task.
//!
//! A house convention also comes from a task's feedback, so an expected phrase alone is no
//! objection. What marks memorising is text that picks out one task.

mod id;
mod lookup;
mod quote;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use serde_json::Value;
use skillwhet_sdk::Objection;

use crate::words::Words;

/// An expected text of up to this many words may be a house phrase. A longer one is an answer.
const LONGEST_PHRASE: usize = 20;
/// Fields of a task that hold a whole model answer.
const REFERENCES: [&str; 4] = ["reference", "expected_output", "answer", "solution"];
/// Fields of a scoring that hold no answer.
const SETTINGS: [&str; 6] = ["mode", "weight", "tolerance", "forbidden", "schema", "command"];

/// The task of a receipt.
pub struct Task {
    pub id: String,
    pub prompt: String,
    pub fields: Value,
}

/// What an edit is held against.
struct Known<'a> {
    /// The draft's Markdown. What it already says is not the edit's doing.
    draft: &'a str,
    /// Made only when needed, since they take many times the room of their text.
    draft_words: OnceCell<Vec<String>>,
    tasks_with: &'a dyn Fn(&str) -> u32,
}

impl Known<'_> {
    fn is_in_draft(&self, run: &[String]) -> bool {
        let words = self.draft_words.get_or_init(|| Words::of(self.draft).list);
        words.windows(run.len()).any(|window| window == run)
    }

    /// Reads every train task, so ask only about text that the edit holds.
    fn is_one_tasks_own(&self, text: &str) -> bool {
        (self.tasks_with)(text) <= 1
    }
}

pub fn review(
    written: &str,
    draft: &str,
    tasks: &[Task],
    tasks_with: &dyn Fn(&str) -> u32,
) -> Option<Objection> {
    let known = Known { draft, draft_words: OnceCell::new(), tasks_with };
    let words = Words::of(written);
    let problem = tasks.iter().find_map(|task| {
        let expected = scalars([&task.fields["scoring"], &task.fields["expected"]]);
        let references = scalars(REFERENCES.map(|key| &task.fields[key]));
        let prompt = Words::of(&task.prompt);
        let (phrases, mut answers): (Vec<_>, Vec<_>) =
            expected.iter().map(|it| Words::of(it)).partition(|it| it.list.len() <= LONGEST_PHRASE);
        answers.extend(references.iter().map(|it| Words::of(it)));
        let quotes = |source| quote::copies(&words, source, &phrases, &known);

        let problem = if id::names(written, &task.id, &prompt, &phrases, &known) {
            "names"
        } else if quotes(&prompt) {
            "quotes the prompt of"
        } else if answers.iter().any(quotes) {
            "pastes the answer of"
        } else if phrases.iter().chain(&answers).any(|it| lookup::ties(&words, &prompt, it, &known))
        {
            "ties the input to the answer of"
        } else {
            return None;
        };
        Some(format!("it {problem} train task {}", task.id))
    })?;
    let remedy = "which helps with no other task; state the general rule in your own words";
    Some(Objection::new("copied-answers", format!("{problem}, {remedy}")))
}

/// The strings and numbers in some values, at any depth.
fn scalars<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let mut unread = Vec::from_iter(values);
    let mut found = Vec::new();
    while let Some(value) = unread.pop() {
        match value {
            Value::String(text) => found.push(text.trim_start_matches("(?i)").into()),
            Value::Number(number) => found.push(number.to_string().trim_end_matches(".0").into()),
            Value::Array(items) => unread.extend(items),
            Value::Object(fields) => unread.extend(
                fields.iter().filter(|(key, _)| !SETTINGS.contains(&key.as_str())).map(|it| it.1),
            ),
            Value::Bool(_) | Value::Null => {}
        }
    }
    found
}
