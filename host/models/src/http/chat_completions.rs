//! OpenAI's Chat Completions, which most other servers speak too.

use serde_json::{Value, json};
use skillwhet_core::{Ending, ToolCall, size::has_too_many_values};

use super::{
    catalog::{TOOL_DESCRIPTION, ToolUse},
    fault::Fault,
    prompt::Prompt,
    protocol::{Vendor, ending, text},
};
use crate::{
    json,
    usage::{Tokens, count},
};

pub const VENDOR: Vendor = Vendor {
    url: "https://api.openai.com/v1",
    url_var: "OPENAI_BASE_URL",
    key_var: "OPENAI_API_KEY",
};

pub fn request(model: &str, prompt: &Prompt) -> Value {
    let mut messages = Vec::new();
    if !prompt.system.trim().is_empty() {
        messages.push(json!({"role": "system", "content": prompt.system}));
    }
    messages.push(json!({"role": "user", "content": prompt.user}));
    let mut request = json!({"model": model, "messages": messages});
    if let Some(schema) = &prompt.tool_schema {
        let name = ToolCall::LOAD_SKILL;
        let tool = json!({"name": name, "description": TOOL_DESCRIPTION, "parameters": schema});
        request["tools"] = json!([{"type": "function", "function": tool}]);
    }
    request
}

pub fn answer(body: &Value) -> Result<(String, Ending), Fault> {
    let choice = &body["choices"][0];
    if let Some(fault) = Fault::inside(choice) {
        return Err(fault);
    }
    let ending = ending(&choice["finish_reason"])?;
    let message = &choice["message"];
    if !message.is_object() && ending == Ending::Answered {
        return Err(Fault::Unreadable { lacks: "a message in `choices`", body: body.to_string() });
    }
    let mut parts = message["content"].as_array().into_iter().flatten();
    if !text(&message["refusal"]).trim().is_empty() || parts.any(|part| part["type"] == "refusal") {
        return Err(Fault::Filtered);
    }
    Ok((text(&message["content"]), ending))
}

pub fn tool_uses(body: &Value) -> Vec<ToolUse> {
    let calls = body["choices"][0]["message"]["tool_calls"].as_array().into_iter().flatten();
    let tool_use = |call: &Value| {
        // The arguments are JSON in a string, though some servers send the object itself.
        let arguments = &call["function"]["arguments"];
        let json = arguments.as_str().filter(|json| !has_too_many_values(json.as_bytes()));
        let parsed = json.and_then(|json| json::parse(json).ok());
        ToolUse {
            name: text(&call["function"]["name"]),
            input: parsed.unwrap_or_else(|| arguments.clone()),
        }
    };
    calls.map(tool_use).collect()
}

pub fn tokens(usage: &Value) -> Tokens {
    let input = count(&usage["prompt_tokens"]);
    // Some servers count reasoning, which they bill as output, only in the total.
    let rest = count(&usage["total_tokens"]).saturating_sub(input);
    let details = &usage["prompt_tokens_details"];
    let read = count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
    let written =
        count(&details["cache_write_tokens"]).max(count(&usage["cache_creation_input_tokens"]));
    Tokens::of_total(input, read, written, count(&usage["completion_tokens"]).max(rest))
}
