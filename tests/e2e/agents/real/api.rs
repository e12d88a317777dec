//! The streaming APIs that the agents call, as far as a scripted model needs them.

use serde_json::{Value, json};

use crate::support::{Call, Reply};

/// What the model does next.
pub enum Move {
    Say(String),
    /// A tool, with its input: fields, or a script.
    Use(&'static str, Value),
}

/// Why the model stops.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Done,
    Filter,
    Length,
}

/// Every string of a request.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => fields.values().map(text).collect(),
        _ => String::new(),
    }
}

/// How many results of tools a request holds.
pub fn results(call: &Call) -> usize {
    let json = call.body.to_string();
    let marks = [r#":"tool_result""#, r#":"custom_tool_call_output""#, r#""functionResponse":"#];
    marks.iter().map(|mark| json.matches(mark).count()).sum()
}

pub fn reply(call: &Call, next: Move) -> Reply {
    stopped(call, next, Stop::Done)
}

pub fn stopped(call: &Call, next: Move, stop: Stop) -> Reply {
    let (line, id) = (call.head.lines().next().unwrap(), format!("call_{}", call.number));
    let events = match line {
        _ if line.contains("/messages") => messages(next, &id, stop),
        _ if line.contains("/responses") => responses(next, &id, stop),
        _ if line.contains(":streamGenerateContent") => gemini(next, stop),
        _ => return Reply::error(404, "no such path"),
    };
    let event = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    let body = events.iter().map(event).collect::<String>().into();
    Reply { status: 200, headers: "content-type: text/event-stream\r\n".into(), body }
}

fn messages(next: Move, id: &str, stop: Stop) -> Vec<Value> {
    let (block, delta, reason) = match next {
        Move::Say(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            ["end_turn", "refusal", "max_tokens"][stop as usize],
        ),
        Move::Use(name, input) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 20});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(next: Move, id: &str, stop: Stop) -> Vec<Value> {
    let item = match next {
        Move::Say(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Move::Use(name, input) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
    let mut end = json!({"type": "response.completed", "response": {"id": id, "usage": usage}});
    if let Some(reason) = [None, Some("content_filter"), Some("max_output_tokens")][stop as usize] {
        end["type"] = "response.incomplete".into();
        end["response"]["incomplete_details"] = json!({"reason": reason});
    }
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        end,
    ]
}

fn gemini(next: Move, stop: Stop) -> Vec<Value> {
    let part = match next {
        Move::Say(text) => json!({"text": text}),
        Move::Use(name, args) => json!({"functionCall": {"name": name, "args": args}}),
    };
    let reason = ["STOP", "SAFETY", "MAX_TOKENS"][stop as usize];
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": reason});
    let usage =
        json!({"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
