//! Renewing made-up logins. Claude Code takes only its maker's addresses for a renewal, so its
//! tests have the renewal fail, or leave it to another program.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread::sleep,
    time::Duration,
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::{
    super::{EVAL, scores, task},
    api::{self, Move},
    project,
};
use crate::support::{Call, Project, Reply, Server};

const CODEX_LOGIN: &str = "../home/.codex/auth.json";
const CLAUDE_LOGIN: &str = "../home/.claude/.credentials.json";

fn four_tasks() -> Project {
    project(["a", "b", "c", "d"].map(|id| task(id, "fine")))
}

/// The server is the proxy too, so that it gets, and refuses, all that is meant for other hosts.
fn eval(model: &str, server: &Server, path: &str) -> String {
    let url = &server.url;
    format!(
        "{EVAL} --jobs 4 --timeout 100s --target {model} --target-url {url}{path} \
         --env HTTPS_PROXY={url} --env NO_PROXY=127.0.0.1"
    )
}

fn answer_to(token: &str, call: &Call) -> Reply {
    let error = json!({"type": "authentication_error", "message": "OAuth token has expired"});
    match call.head.contains(token) {
        true => api::reply(call, Move::Say("fine".into())),
        false => Reply::json(401, json!({"type": "error", "error": error})),
    }
}

fn codex_tokens(name: &str, lasts: i64) -> Value {
    let account = json!({"chatgpt_account_id": "made-up", "chatgpt_plan_type": "plus"});
    let expiry = jiff::Timestamp::now().as_second() + lasts;
    let claims = json!({"exp": expiry, "https://api.openai.com/auth": account});
    let jwt = format!("e30.{}.{name}", URL_SAFE_NO_PAD.encode(claims.to_string()));
    json!({"id_token": jwt, "access_token": jwt, "refresh_token": name, "account_id": "made-up"})
}

/// Runs four jobs on a login that the server no longer takes. Returns how often it was traded in.
fn codex_renews(lasts: i64) -> usize {
    let trades = Arc::new(AtomicUsize::new(0));
    let counted = trades.clone();
    let server = Server::start(move |call| {
        if !call.head.contains("/oauth/token") {
            return answer_to(".renewed", call);
        }
        if counted.fetch_add(1, SeqCst) > 0 {
            return Reply::json(401, json!({"error": {"code": "refresh_token_reused"}}));
        }
        sleep(Duration::from_secs(3));
        Reply::json(200, codex_tokens("renewed", 86400))
    });
    let project = four_tasks();
    let (tokens, now) = (codex_tokens("first", lasts), jiff::Timestamp::now().to_string());
    let login = json!({"OPENAI_API_KEY": null, "tokens": tokens, "last_refresh": now});
    project.write(CODEX_LOGIN, login.to_string());
    let renewal = format!("--env CODEX_REFRESH_TOKEN_URL_OVERRIDE={}/oauth/token", server.url);
    let output = project.run(&format!("{} {renewal}", eval("codex", &server, "/v1")));
    assert_eq!(scores(output), [1.0; 4]);
    let kept: Value = serde_json::from_str(&project.read(CODEX_LOGIN)).unwrap();
    assert_eq!(kept["tokens"]["refresh_token"], "renewed");
    trades.load(SeqCst)
}

#[test]
#[ignore = "needs the agent, and a network of loopback alone"]
fn codex_renews_an_expired_login_once() {
    assert_eq!(codex_renews(-60), 1);
}

#[test]
#[ignore = "needs the agent, and a network of loopback alone"]
fn codex_goes_on_after_losing_the_race() {
    assert!(codex_renews(86400) > 1);
}

fn claude_login(token: &str) -> String {
    let expiry = jiff::Timestamp::now().as_millisecond() + 3_600_000;
    let scopes = ["user:inference", "user:profile"];
    let tokens =
        json!({"accessToken": token, "refreshToken": token, "expiresAt": expiry, "scopes": scopes});
    json!({"claudeAiOauth": tokens}).to_string()
}

#[test]
#[ignore = "needs the agent, and a network of loopback alone"]
fn claude_leaves_a_login_that_it_cannot_renew_as_it_was() {
    let (project, login) = (four_tasks(), claude_login("first-token"));
    project.write(CLAUDE_LOGIN, &login);
    let server = Server::start(|call| answer_to("renewed-token", call));
    project.run(&eval("claude", &server, "")).exits(3).says("log in to it again");
    assert!(server.calls().iter().any(|call| call.head.contains("first-token")));
    assert_eq!(project.read(CLAUDE_LOGIN), login);
}

#[test]
#[ignore = "needs the agent, and a network of loopback alone"]
fn claude_goes_on_after_losing_the_race_to_the_users_own() {
    let (project, renewed) = (four_tasks(), claude_login("renewed-token"));
    project.write(CLAUDE_LOGIN, claude_login("first-token"));
    let (file, saved, seen) = (project.path(CLAUDE_LOGIN), renewed.clone(), AtomicUsize::new(0));
    let server = Server::start(move |call| {
        if call.head.contains("first-token") && seen.fetch_add(1, SeqCst) == 0 {
            fs::write(&file, &saved).unwrap();
        }
        answer_to("renewed-token", call)
    });
    assert_eq!(scores(project.run(&eval("claude", &server, ""))), [1.0; 4]);
    assert_eq!(project.read(CLAUDE_LOGIN), renewed);
}

#[test]
#[ignore = "needs the agent, and a network of loopback alone"]
fn claude_pays_overage_only_when_allowed() {
    let server = Server::start(|call| {
        let reset = (jiff::Timestamp::now().as_second() + 3600).to_string();
        let limits = [("status", "rejected"), ("reset", &reset), ("overage-status", "allowed")];
        limits.iter().fold(answer_to("token", call), |reply, (name, value)| {
            reply.header(&format!("anthropic-ratelimit-unified-{name}"), value)
        })
    });
    let project = four_tasks();
    project.write(CLAUDE_LOGIN, claude_login("token"));
    project.run(&eval("claude", &server, "")).exits(3).says("--allow-overage");
    let again = eval("claude", &server, "").replace("--run-dir run", "--allow-overage");
    assert_eq!(scores(project.run(&again)), [1.0; 4]);
}
