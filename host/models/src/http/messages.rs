//! Anthropic's Messages.

use serde_json::{Value, json};
use skillwhet_core::{Ending, ToolCall};

use super::{
    catalog::{TOOL_DESCRIPTION, ToolUse},
    fault::Fault,
    prompt::Prompt,
    protocol::{Vendor, ending, text},
};

pub const VENDOR: Vendor = Vendor {
    url: "https://api.anthropic.com",
    url_var: "ANTHROPIC_BASE_URL",
    key_var: "ANTHROPIC_API_KEY",
};
pub const VERSION: &str = "2023-06-01";

/// The API requires a limit, and thinking counts towards it. The first leaves room for a long
/// thought, and the rest are for older models, which refuse it.
pub const MAX_TOKENS: [u32; 4] = [64_000, 16_384, 8192, 4096];

pub fn request(model: &str, prompt: &Prompt) -> Value {
    let mut request = json!({
        "model": model,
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
    let ending = ending(&body["stop_reason"])?;
    if body["stop_reason"].is_null() && body["content"].is_null() {
        return Err(Fault::Unreadable { lacks: "`content`", body: body.to_string() });
    }
    Ok((text(&body["content"]), ending))
}

pub fn tool_uses(body: &Value) -> Vec<ToolUse> {
    let parts = body["content"].as_array().into_iter().flatten();
    parts
        .filter(|part| part["type"] == "tool_use")
        .map(|part| ToolUse { name: text(&part["name"]), input: part["input"].clone() })
        .collect()
}
