//! OpenAI's Chat Completions, which most other servers speak too.

use serde_json::{Value, json};
use skillwhet_core::{Ending, ToolCall, size::has_too_many_values};

use super::{
    catalog::{TOOL_DESCRIPTION, ToolUse},
    fault::Fault,
    prompt::Prompt,
    protocol::{Tokens, Vendor, text},
};
use crate::usage::count;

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
    let ending = match choice["finish_reason"].as_str() {
        Some("length" | "model_length") => Ending::CutOff,
        Some("content_filter") => return Err(Fault::Filtered),
        Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => {
            return Err(Fault::Transport(format!("the reply ended with `{reason}`")));
        }
        _ => Ending::Answered,
    };
    let message = &choice["message"];
    if !message.is_object() && ending == Ending::Answered {
        return Err(Fault::Unreadable { lacks: "a message in `choices`", body: body.to_string() });
    }
    let content = text(&message["content"]);
    Ok((if content.is_empty() { text(&message["refusal"]) } else { content }, ending))
}

pub fn tool_uses(body: &Value) -> Vec<ToolUse> {
    let calls = body["choices"][0]["message"]["tool_calls"].as_array().into_iter().flatten();
    let tool_use = |call: &Value| {
        // The arguments are JSON in a string, though some servers send the object itself.
        let arguments = &call["function"]["arguments"];
        let json = arguments.as_str().filter(|json| !has_too_many_values(json.as_bytes()));
        let parsed = json.and_then(|json| serde_json::from_str(json).ok());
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
    // The discount on cached tokens differs from model to model, so none is assumed.
    Tokens {
        input,
        billed_input: input as f64,
        output: count(&usage["completion_tokens"]).max(rest),
    }
}
