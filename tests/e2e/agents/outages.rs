use serde_json::json;

use super::{EVAL, eval, project, run, scores, task, with_claude};
use crate::support::Project;

fn only_forbids() -> Project {
    project([
        json!({"id": "a", "prompt": "a", "scoring": {"mode": "checklist", "forbidden": ["rude"]}}),
    ])
}

#[test]
fn a_notice_with_exit_code_0_is_an_outage() {
    const NOTICE: &str = "Usage limit reached, resets at 3pm";
    let claude = with_claude(only_forbids(), &format!("answer '{NOTICE}' 0"));
    for output in [
        eval(&only_forbids(), &format!("echo {NOTICE}"), ""),
        eval(&only_forbids(), &format!("echo {NOTICE} >&2"), ""),
        run(&claude, &format!("{EVAL} --target claude")),
    ] {
        assert_eq!(output.exits(3).says("skillwhet resume").json()["scored"], 0);
    }
}

#[test]
fn an_answer_about_an_outage_is_an_answer() {
    let tasks =
        [task("The cause is an invalid API key.", "API key"), task("Quota exceeded", "Quota")];
    assert_eq!(scores(eval(&project(tasks), "cat", "")), [1.0; 2]);
    let claude = with_claude(only_forbids(), "answer 'Invalid API key · Please run /login'");
    assert_eq!(scores(run(&claude, &format!("{EVAL} --target claude"))), [1.0]);
}

#[test]
fn a_login_that_expires_stops_the_run_until_it_is_mended() {
    let script = r#"case $MENDED$input in yes*|*early*) answer fine;; *)
        echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":401,"result":"Expired"}';; esac"#;
    let project = with_claude(project([task("early", "fine"), task("late", "fine")]), script);
    let stopped =
        run(&project, &format!("{EVAL} --target claude --jobs 1")).exits(3).says("log in");
    assert_eq!(stopped.json()["scored"], 1);
    assert_eq!(scores(run(&project, "resume run --env MENDED=yes --json")), [1.0; 2]);
}

#[test]
fn a_usage_limit_is_waited_out_if_it_resets_in_time() {
    // The login is the one file that lasts from call to call.
    let script = r#"login=~/.claude/.credentials.json
        grep -q reset $login && { answer fine; exit; }
        echo '{"token":"reset"}' > $login
        echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + WAIT))'}}'
        echo '{"type":"result","is_error":true,"api_error_status":429,"result":"No more"}'"#;
    let eval = |flags: &str| {
        let project = with_claude(project([task("a", "fine")]), script).env("TZ", "UTC");
        project.write("../home/.claude/.credentials.json", r#"{"token":"first"}"#);
        run(&project, &format!("{EVAL} --target claude {flags}"))
    };
    let in_an_hour =
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1)).strftime("%H:%M");
    eval("--env WAIT=1").exits(3).says("--wait-for-quota");
    eval(&format!("--env WAIT=7200 --wait-for-quota --stop-at {in_an_hour}")).exits(3);
    let waited = eval(&format!("--env WAIT=1 --wait-for-quota --stop-at {in_an_hour}"));
    assert_eq!(scores(waited.says("waiting for the quota")), [1.0]);
}

#[test]
fn a_command_that_is_not_there_is_bad_input() {
    eval(&only_forbids(), "./agent.sh", "").exits(2).says("whole paths");
    let project = only_forbids();
    project.write("agent.sh", "echo hello");
    eval(&project, "sh agent.sh", "").exits(2).says("whole paths");
}
