use super::*;
use crate::support::{Reply, Server};

#[track_caller]
fn has_no_score(project: Project, url: &str, limit: &str) {
    let project = project.env("OPENAI_BASE_URL", url);
    run(&project, &format!("{EVAL} --target openai:target")).exits(3).says(limit);
}

#[test]
fn an_endless_reply() {
    let url = endless_server("");
    let limit = format!("{url}/chat/completions replied with more than 16 MiB, which is the limit");
    has_no_score(project([task(0)]), &url, &limit);
}

#[test]
fn a_reply_of_too_many_values() {
    let body = format!("[{}0]", r#"{"a":0},"#.repeat(2_000_000));
    let server = Server::start(move |_| Reply { body: body.clone().into(), ..Reply::text("") });
    has_no_score(project([task(0)]), &server.url, "more than 1000000 JSON values");
}

#[test]
fn a_reply_of_too_many_tool_calls() {
    let call = json!({"function": {"name": "load_skill", "arguments": {"name": "parcels"}}});
    let message = json!({"tool_calls": vec![call; 10_000]});
    let server = Server::start(move |_| Reply::message(message.clone(), "tool_calls"));
    let project = project([json!({"id": 0, "prompt": "a", "should_trigger": true})]);
    has_no_score(project, &server.url, "more than 100 tool calls");
}

#[test]
fn a_huge_request_is_not_sent() {
    let server = Server::start(|_| Reply::text("a"));
    let project = project([task_with(0, "files", json!(["a.txt"]))]);
    project.write("suite/a.txt", "a".repeat(64 * MIB as usize));
    has_no_score(project, &server.url, "a.txt takes the request over the limit of 32 MiB");
    assert!(server.calls().is_empty());
}
