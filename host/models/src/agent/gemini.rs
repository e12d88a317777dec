//! Google's Gemini CLI.

use std::io;

use serde_json::{Value, json};

use super::{
    cli::{Call, Cli},
    login::LoginPlace,
    naming::Naming,
    transcript::{Transcript, text},
};
use crate::{Vendor, confine::Launch};

pub const GOOGLE: Vendor = Vendor {
    url: "https://generativelanguage.googleapis.com",
    url_var: "GOOGLE_GEMINI_BASE_URL",
    key_var: "GEMINI_API_KEY",
};

pub const CLI: Cli = Cli {
    name: "gemini",
    caveat: None,
    skill_folder: ".gemini/skills",
    helper: None,
    litter: &[],
    login: LoginPlace {
        file: ".gemini/oauth_creds.json",
        moved: ("GEMINI_CLI_HOME", ".gemini/oauth_creds.json"),
        token_var: None,
        // Personal logins, which need neither, are no longer served.
        project_vars: &["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"],
        part: |file, _| Some(file),
    },
    naming: Naming::None,
    billing_vars: &[],
    vendor: |_| Some(GOOGLE),
    prepare,
    read,
};

fn prepare(call: &Call, launch: &mut Launch) -> io::Result<String> {
    launch.words("--output-format stream-json --skip-trust").option("--model", call.model);
    let auth = if call.key.is_some() { "gemini-api-key" } else { "oauth-personal" };
    let mut settings = json!({
        "security": {"auth": {"selectedType": auth}},
        "general": {"enableAutoUpdate": false, "maxAttempts": 2},
        "privacy": {"usageStatisticsEnabled": false},
        "tools": {"shell": {"enableInteractiveShell": false}},
    });
    match call.system {
        Some(system) => {
            settings["tools"]["core"] = json!([]);
            launch.env("GEMINI_SYSTEM_MD", call.cell.put("system.md", system)?)
        }
        None => launch.words("--approval-mode yolo"),
    };
    call.cell.put("home/.gemini/settings.json", settings.to_string())?;
    launch.env("NO_BROWSER", "true").env("GEMINI_CLI_NO_RELAUNCH", "true");
    launch.env_if(GOOGLE.url_var, call.url).env_if(GOOGLE.key_var, call.key);
    // A `/` in first place would start a command.
    Ok(format!("{}{}", if call.prompt.starts_with('/') { " " } else { "" }, call.prompt))
}

fn read(event: &Value, transcript: &mut Transcript) {
    let stats = &event["stats"];
    match event["type"].as_str().unwrap_or_default() {
        "message" if event["role"] == "assistant" => transcript.answer += &text(&event["content"]),
        "tool_use" => {
            // What it said on the way is not its answer.
            transcript.answer.clear();
            transcript.call(&event["tool_id"], &text(&event["tool_name"]), &event["parameters"]);
            if event["tool_name"] == "activate_skill" {
                transcript.load(&event["parameters"]["name"]);
            }
        }
        "tool_result" => {
            let output = event["error"].get("message").unwrap_or(&event["output"]);
            transcript.result(&event["tool_id"], output, event["status"] != "success");
        }
        "result" if event["status"] == "success" => {
            transcript.is_complete = true;
            transcript.count(&[&stats["input_tokens"]], &[&stats["output_tokens"]]);
        }
        "result" => transcript.fail(&Value::Null, &event["error"]["message"]),
        _ => {}
    }
}
