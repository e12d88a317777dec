//! Records from JSON: objects one after another, a list of them, or an object's `evals`.

use std::iter;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};
use skillwhet_core::{Place, size::json_values};

use super::{Lines, Record};
use crate::{
    error::{Result, SuiteError},
    json::{self, Strict},
    limits::Quotas,
};

const LIST: &str = "evals";

/// Blank lines and a task on several lines are fine.
pub fn records(name: &str, text: &str, quotas: &mut Quotas) -> Result<Vec<Record>> {
    let place = |offset| Lines::new(name, text).place(offset);
    quotas.values.take_each(json_values(text.as_bytes()), place)?;
    quotas.tasks.take_each(task_starts(text), place)?;

    let (mut lines, mut records) = (Lines::new(name, text), Vec::new());
    let mut values = Deserializer::from_str(text).into_iter::<Strict>();
    loop {
        let start = skip_space(text, values.byte_offset());
        let tasks = match values.next() {
            None => return Ok(records),
            Some(Err(error)) => return Err(invalid(&error, text, lines.place(start))),
            Some(Ok(Strict(value))) => tasks_in(value, text, start),
        };
        for (start, value) in tasks {
            let place = lines.place(start);
            let Value::Object(fields) = value else {
                let problem = "this is not a task; write each as a JSON object with a `prompt`";
                return Err(SuiteError::at(&place, problem));
            };
            records.push(Record { fields, place });
        }
    }
}

/// A broken line of JSON Lines is often noticed on the next, so the task's start is named. In one
/// large document that would be no help.
fn invalid(error: &serde_json::Error, text: &str, start: Place) -> SuiteError {
    let (problem, line) = (json::explain(error, text), Some(error.line()));
    if start.file.to_lowercase().ends_with(".json") {
        SuiteError::at(&Place { line, ..start }, problem)
    } else if line > start.line {
        SuiteError::at(&start, format!("read on to line {}, {problem}", error.line()))
    } else {
        SuiteError::at(&start, problem)
    }
}

/// Each task of the value at `start`, with the offset where it starts.
fn tasks_in(mut value: Value, text: &str, start: usize) -> Vec<(usize, Value)> {
    if value.get(LIST).is_some_and(Value::is_array) {
        value = value[LIST].take();
    }
    match value {
        Value::Array(tasks) => items(text, start).into_iter().flatten().zip(tasks).collect(),
        task => vec![(start, task)],
    }
}

/// Where each task starts, up to the first fault. No value is built.
fn task_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let starts = iter::from_fn(move || {
        let start = skip_space(text, values.byte_offset());
        values.next()?.ok().map(|_| start)
    });
    starts.fuse().flat_map(|start| {
        let listed = items(text, start);
        listed.is_none().then_some(start).into_iter().chain(listed.into_iter().flatten())
    })
}

/// Where each task starts, if the valid value at `start` is a list or has one as its `evals`.
fn items(text: &str, start: usize) -> Option<impl Iterator<Item = usize>> {
    let is_list_key = |at: usize| {
        let mut key = Deserializer::from_str(&text[at..]).into_iter::<String>();
        key.next().is_some_and(|key| key.is_ok_and(|key| key == LIST))
    };
    let mut list = start;
    if text[start..].starts_with('{') {
        let mut parts = parts(text, start);
        let mut entries = iter::from_fn(|| parts.next().zip(parts.next()));
        (_, list) = entries.find(|(key, _)| is_list_key(*key))?;
    }
    text[list..].starts_with('[').then(|| parts(text, list))
}

/// Where each item of a valid list starts, or each key and each value of a valid object.
fn parts(text: &str, open: usize) -> impl Iterator<Item = usize> {
    let mut separator = open;
    iter::from_fn(move || {
        if text[separator..].starts_with([']', '}']) {
            return None;
        }
        let start = skip_space(text, separator + 1);
        let mut part = Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        part.next()?.ok()?;
        separator = skip_space(text, start + part.byte_offset());
        Some(start)
    })
}

fn skip_space(text: &str, from: usize) -> usize {
    text.len() - text[from..].trim_ascii_start().len()
}
