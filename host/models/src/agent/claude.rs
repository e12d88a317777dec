//! Claude Code.

use std::{io, time::Duration};

use jiff::Timestamp;
use serde_json::{Value, json};
use skillwhet_core::Ending;

use super::{
    cli::{Call, Cli},
    login::LoginPlace,
    naming::Naming,
    transcript::{Transcript, items, text},
};
use crate::{Protocol, confine::Launch, usage::dollars};

pub const CLI: Cli = Cli {
    name: "claude",
    caveat: None,
    skill_folder: ".claude/skills",
    helper: None,
    litter: &[],
    login: LoginPlace {
        file: ".claude/.credentials.json",
        moved: ("CLAUDE_CONFIG_DIR", ".credentials.json"),
        token_var: Some("CLAUDE_CODE_OAUTH_TOKEN"),
        project_vars: &[],
        // The file also keeps logins to MCP servers.
        part: |file, _| {
            file.get("claudeAiOauth").or(file.get("mcpOAuth").is_none().then_some(file))
        },
    },
    naming: Naming::Command,
    billing_vars: &[
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
    ],
    vendor: |_| Some(Protocol::Messages.vendor()),
    prepare,
    read,
};

fn prepare(call: &Call, launch: &mut Launch) -> io::Result<String> {
    launch.words("-p --output-format stream-json --verbose --no-session-persistence");
    launch.words("--input-format stream-json --setting-sources project --strict-mcp-config");
    launch.option("--model", call.model).option("--effort", call.effort);
    match call.system {
        Some(system) => {
            let file = call.cell.put("system.md", system)?;
            launch.words("--safe-mode --tools= --system-prompt-file").arg(file)
        }
        None => launch
            .words("--permission-mode acceptEdits")
            // Otherwise each workspace's path is in the system prompt, and no job shares a cache.
            .arg("--exclude-dynamic-system-prompt-sections")
            .arg("--allowed-tools=Bash,Edit,Read,Skill,WebFetch,WebSearch,Write"),
    };
    for part in ["AUTO_MEMORY", "CLAUDE_MDS", "BUNDLED_SKILLS", "NONESSENTIAL_TRAFFIC"] {
        launch.env(&format!("CLAUDE_CODE_DISABLE_{part}"), "1");
    }
    launch.env("CLAUDE_CODE_MAX_RETRIES", "2").env("CLAUDE_CODE_TMPDIR", call.cell.tmp());
    launch.env_if("ANTHROPIC_BASE_URL", call.url).env_if("ANTHROPIC_API_KEY", call.key);
    // It looks for `/command` and `@file` in the last block alone, and drops one that is blank.
    let texts = [call.prompt].into_iter().chain((!call.names_skill).then_some("\n"));
    let blocks = Vec::from_iter(texts.map(|text| json!({"type": "text", "text": text})));
    let message = json!({"role": "user", "content": blocks});
    Ok(format!("{}\n", json!({"type": "user", "message": message})))
}

fn read(event: &Value, transcript: &mut Transcript) {
    let count = |transcript: &mut Transcript, usage: &Value| {
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        transcript.count(&input.map(|name| &usage[name]), &[&usage["output_tokens"]]);
    };
    let blocks =
        |kind: &'static str| items(&event["message"]["content"]).filter(move |b| b["type"] == kind);
    match event["type"].as_str().unwrap_or_default() {
        "assistant" => {
            for block in blocks("tool_use") {
                // Only for a rollout that is stopped before its result gives the true sum.
                count(transcript, &event["message"]["usage"]);
                transcript.call(&block["id"], &text(&block["name"]), &block["input"]);
                if block["name"] == "Skill" {
                    transcript.load(&block["input"]["skill"]);
                }
            }
        }
        "user" => blocks("tool_result").for_each(|block| {
            transcript.result(&block["tool_use_id"], &block["content"], block["is_error"] == true)
        }),
        "rate_limit_event" => {
            let limit = &event["rate_limit_info"];
            let reset = limit["resetsAt"].as_i64().filter(|_| limit["status"] == "rejected");
            let wait = |at: i64| at.saturating_sub(Timestamp::now().as_second()).clamp(0, 1 << 25);
            transcript.resets_in = reset.map(|at| Duration::from_secs(wait(at) as u64));
        }
        "result" => {
            (transcript.answer, transcript.is_complete) = (text(&event["result"]), true);
            transcript.usage = Default::default();
            count(transcript, &event["usage"]);
            transcript.usage.cost = dollars(&event["total_cost_usd"]);
            // `subtype` says "success" even of an error.
            if event["is_error"] == true && transcript.answer.contains("output token maximum") {
                transcript.ending = Ending::CutOff;
            } else if event["is_error"] == true {
                let words = event.get("result").unwrap_or(&event["errors"]);
                transcript.fail(&event["api_error_status"], words);
            }
        }
        _ => {}
    }
}
