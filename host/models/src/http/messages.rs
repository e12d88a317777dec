//! Anthropic's Messages.

use serde_json::{Value, json};
use skillwhet_core::{Ending, ToolCall};

use super::{
    catalog::{TOOL_DESCRIPTION, ToolUse},
    fault::Fault,
    prompt::Prompt,
    protocol::{Tokens, Vendor, text},
};
use crate::usage::count;

pub const VENDOR: Vendor = Vendor {
    url: "https://api.anthropic.com",
    url_var: "ANTHROPIC_BASE_URL",
    key_var: "ANTHROPIC_API_KEY",
};
pub const VERSION: &str = "2023-06-01";

/// The API requires a limit. This one leaves room to think, and needs no streaming.
const MAX_TOKENS: u32 = 16_384;

// What a cached token costs, as a multiple of the input price.
const CACHE_READ: f64 = 0.1;
const CACHE_WRITE: f64 = 1.25;
const CACHE_WRITE_FOR_AN_HOUR: f64 = 2.0;

pub fn request(model: &str, prompt: &Prompt) -> Value {
    let mut request = json!({
        "model": model,
        "max_tokens": MAX_TOKENS,
        "messages": [{"role": "user", "content": prompt.user}],
    });
    if !prompt.system.trim().is_empty() {
        request["system"] = json!([{"type": "text", "text": prompt.system}]);
        if prompt.system_recurs {
            request["system"][0]["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    if let Some(schema) = &prompt.tool_schema {
        let name = ToolCall::LOAD_SKILL;
        request["tools"] =
            json!([{"name": name, "description": TOOL_DESCRIPTION, "input_schema": schema}]);
    }
    request
}

pub fn answer(body: &Value) -> Result<(String, Ending), Fault> {
    let ending = match body["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Ending::CutOff,
        None if body["content"].is_null() => {
            return Err(Fault::Unreadable { lacks: "`content`", body: body.to_string() });
        }
        _ => Ending::Answered,
    };
    Ok((text(&body["content"]), ending))
}

pub fn tool_uses(body: &Value) -> Vec<ToolUse> {
    let parts = body["content"].as_array().into_iter().flatten();
    parts
        .filter(|part| part["type"] == "tool_use")
        .map(|part| ToolUse { name: text(&part["name"]), input: part["input"].clone() })
        .collect()
}

pub fn tokens(usage: &Value) -> Tokens {
    let fresh = count(&usage["input_tokens"]);
    let read = count(&usage["cache_read_input_tokens"]);
    let written = count(&usage["cache_creation_input_tokens"]);
    let for_an_hour = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]).min(written);
    Tokens {
        input: fresh + read + written,
        billed_input: fresh as f64
            + CACHE_READ * read as f64
            + CACHE_WRITE * (written - for_an_hour) as f64
            + CACHE_WRITE_FOR_AN_HOUR * for_an_hour as f64,
        output: count(&usage["output_tokens"]),
    }
}
