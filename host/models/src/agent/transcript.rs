//! What an agent's stream of events comes to, whichever agent it was.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use serde_json::Value;
use skillwhet_core::{Digest, Ending, ToolCall, model::Usage, size::MIB, text::clip};

use crate::usage;

pub const MAX_ANSWER_BYTES: u64 = 32 * MIB;
/// The most that is kept of a tool call's input, and of its output.
const TOOL_TEXT: usize = 16 << 10;
/// The most that is kept of the name of a tool or a skill.
const NAME_BYTES: usize = 256;
/// Far more than are ever installed.
const MAX_LOADED: usize = 100_000;

#[derive(Default)]
pub struct Transcript {
    pub answer: String,
    pub ending: Ending,
    pub usage: Usage,
    pub tool_calls: Vec<ToolCall>,
    /// The names of the skills that were loaded.
    pub loaded: HashSet<String>,
    /// Whether the agent said that its turn was over.
    pub is_complete: bool,
    pub failure: Option<Failure>,
    /// When the usage limit that was met resets.
    pub resets_in: Option<Duration>,
    /// Calls that await their result, by the digest of the agent's id.
    open: HashMap<Digest, usize>,
}

/// An agent's own report that it could not answer.
pub struct Failure {
    pub status: Option<u64>,
    pub words: String,
}

impl Transcript {
    pub fn call(&mut self, id: &Value, name: &str, input: &Value) {
        self.open.insert(Digest::of_json(id), self.tool_calls.len());
        let input = clip(&text(input), TOOL_TEXT).into();
        self.tool_calls.push(ToolCall {
            name: clip(name, NAME_BYTES).into(),
            input,
            ..ToolCall::default()
        });
    }

    pub fn result(&mut self, id: &Value, output: &Value, failed: bool) {
        if let Some(index) = self.open.remove(&Digest::of_json(id)) {
            let call = &mut self.tool_calls[index];
            (call.output, call.failed) = (clip(&text(output), TOOL_TEXT).into(), failed);
        }
    }

    pub fn load(&mut self, skill: &Value) {
        if self.loaded.len() < MAX_LOADED {
            let name = text(skill);
            self.loaded.insert(clip(name.trim().trim_start_matches('/'), NAME_BYTES).into());
        }
    }

    pub fn count(&mut self, input: &[&Value], output: &[&Value]) {
        let sum = |parts: &[&Value]| parts.iter().copied().map(usage::count).sum::<u64>();
        self.usage.input_tokens += sum(input);
        self.usage.output_tokens += sum(output);
    }

    /// The answer scores 0, and says why in place of what was written.
    pub fn cut_off(&mut self, limit: &str) {
        self.ending = Ending::CutOff;
        self.answer = format!(
            "[skillwhet stopped the agent at the limit of {limit}; have it print less, and write \
             long output to a file]"
        );
    }

    pub fn fail(&mut self, status: &Value, words: &Value) {
        self.failure = Some(Failure { status: status.as_u64(), words: text(words) });
    }
}

/// A string as it is, a list of text blocks joined, and anything else as JSON.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) if blocks.iter().all(|block| block["text"].is_string()) => {
            Vec::from_iter(blocks.iter().map(|block| text(&block["text"]))).join("\n")
        }
        other => other.to_string(),
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
