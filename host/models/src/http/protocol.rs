//! What differs between the two APIs, and what they share.

use serde_json::Value;
use skillwhet_core::model::{Reply, Usage};

use super::{catalog::ToolUse, chat_completions, fault::Fault, messages, prompt::Prompt};
use crate::{Price, usage::dollars};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    ChatCompletions,
    Messages,
}

/// The company that defined a protocol: its URL, and the variables that its own clients read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vendor {
    pub url: &'static str,
    pub url_var: &'static str,
    pub key_var: &'static str,
}

impl Protocol {
    pub(crate) const ALL: [Protocol; 2] = [Protocol::ChatCompletions, Protocol::Messages];

    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Protocol::ChatCompletions => "openai",
            Protocol::Messages => "anthropic",
        }
    }

    pub(crate) fn vendor(self) -> Vendor {
        match self {
            Protocol::ChatCompletions => chat_completions::VENDOR,
            Protocol::Messages => messages::VENDOR,
        }
    }

    /// The path to post to, from a base URL's path that may already hold some of it.
    pub(super) fn path(self, base: &str) -> String {
        let base = base.trim_end_matches('/');
        match self {
            Protocol::ChatCompletions => {
                format!("{}/chat/completions", base.trim_end_matches("/chat/completions"))
            }
            Protocol::Messages => {
                let base = base.trim_end_matches("/v1/messages").trim_end_matches("/v1");
                format!("{base}/v1/messages")
            }
        }
    }

    pub(super) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Protocol::ChatCompletions => {
                key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
            }
            Protocol::Messages => [("anthropic-version", messages::VERSION.into())]
                .into_iter()
                .chain(key.map(|key| ("x-api-key", key.into())))
                .collect(),
        }
    }

    pub(super) fn request(self, model: &str, prompt: &Prompt) -> Value {
        match self {
            Protocol::ChatCompletions => chat_completions::request(model, prompt),
            Protocol::Messages => messages::request(model, prompt),
        }
    }

    pub(super) fn tool_uses(self, body: &Value) -> Vec<ToolUse> {
        match self {
            Protocol::ChatCompletions => chat_completions::tool_uses(body),
            Protocol::Messages => messages::tool_uses(body),
        }
    }

    pub(super) fn reply(self, body: &Value, price: Option<Price>) -> Result<Reply, Fault> {
        let ((text, ending), tokens) = match self {
            Protocol::ChatCompletions => {
                (chat_completions::answer(body)?, chat_completions::tokens(&body["usage"]))
            }
            Protocol::Messages => (messages::answer(body)?, messages::tokens(&body["usage"])),
        };
        let cost = reported_cost(&body["usage"]).or_else(|| tokens.cost(price?));
        let usage = Usage { input_tokens: tokens.input, output_tokens: tokens.output, cost };
        Ok(Reply { text, ending, usage })
    }
}

pub(super) struct Tokens {
    /// All of the prompt's tokens, cached or not.
    pub input: u64,
    /// How many tokens at the full price would cost what `input` does.
    pub billed_input: f64,
    pub output: u64,
}

impl Tokens {
    fn cost(&self, price: Price) -> Option<f64> {
        // No real prompt is empty: the server did not count.
        (self.input > 0)
            .then(|| (self.billed_input * price.input + self.output as f64 * price.output) / 1e6)
    }
}

/// OpenRouter's figure. With the user's own provider key, `cost` is only the router's fee.
fn reported_cost(usage: &Value) -> Option<f64> {
    let upstream = dollars(&usage["cost_details"]["upstream_inference_cost"]);
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0);
    Some(dollars(&usage["cost"])? + upstream)
}

/// The text of a message's content, which is a string or a list of parts. Parts that hold
/// reasoning or tool calls are left out.
pub(super) fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text).collect(),
        part => match part["type"].as_str() {
            Some("text" | "output_text") => text(&part["text"]),
            Some("refusal") => text(&part["refusal"]),
            _ => String::new(),
        },
    }
}
