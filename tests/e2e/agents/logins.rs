use std::{fs, os::unix::fs::PermissionsExt, process::Stdio, thread::sleep, time::Duration};

use serde_json::json;

use super::{EVAL, command, project, run, scores, task, with_agent, with_claude};
use crate::support::Project;

const LOGIN: &str = "../home/.claude/.credentials.json";
const NEVER: i64 = 9_000_000_000_000;
const REFUSED: &str =
    r#"echo '{"type":"result","is_error":true,"api_error_status":401,"result":"Expired"}'"#;

fn login(token: &str, expiry: i64) -> String {
    let tokens = json!({"accessToken": token, "refreshToken": token, "expiresAt": expiry});
    json!({"claudeAiOauth": tokens}).to_string()
}

/// A `claude` that finds its login at `$login`.
fn logged_in(tasks: &[&str], expiry: i64, script: &str) -> Project {
    let script = format!("login=~/.claude/.credentials.json\n{script}");
    let project = with_claude(project(tasks.iter().map(|id| task(id, "fine"))), &script);
    project.write(LOGIN, login("old", expiry));
    project
}

fn eval() -> String {
    format!("{EVAL} --target claude")
}

#[test]
fn a_renewed_login_is_kept_and_stays_private() {
    let new = login("new", NEVER);
    for save in ["> $login", "> next; mv next $login"] {
        let project = logged_in(&["a"], 1, &format!("printf %s '{new}' {save}; answer fine"));
        fs::set_permissions(project.path(LOGIN), PermissionsExt::from_mode(0o600)).unwrap();
        run(&project, &eval()).exits(0);
        assert_eq!(project.read(LOGIN), new);
        assert_eq!(project.path(LOGIN).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn nothing_worse_replaces_a_login() {
    let blank = login("", 0);
    for harm in [
        &format!("echo '{blank}' > $login"),
        &format!("echo '{blank}' > next; mv next $login"),
        "echo '{}' > $login",
        "echo '{\"claudeAiOauth\":{\"acc' > $login",
        ": > $login",
        "rm $login",
    ] {
        let project = logged_in(&["a"], NEVER, &format!("{harm}; sleep 0.2; answer fine"));
        run(&project, &eval()).exits(0);
        assert_eq!(project.read(LOGIN), login("old", NEVER), "{harm}");
    }
}

#[test]
fn the_loser_of_a_race_tries_again_with_the_winners_login() {
    let (new, blank) = (login("new", NEVER), login("", 0));
    let script = format!(
        "grep -q new $login && {{ answer fine; exit; }}
        case $input in
            *winner*) sleep 2; echo '{new}' > $login; answer fine;;
            *) echo '{blank}' > $login; {REFUSED};; esac"
    );
    let project = logged_in(&["winner", "b", "c"], NEVER, &script);
    assert_eq!(scores(run(&project, &format!("{} --jobs 3", eval()))), [1.0; 3]);
    assert_eq!(project.read(LOGIN).trim(), new);

    let project = logged_in(&["b", "c"], NEVER, &script);
    run(&project, &eval()).exits(3).says("log in to it again");
    assert_eq!(project.read(LOGIN), login("old", NEVER));
}

#[test]
fn one_job_renews_an_expired_login_for_all() {
    let new = login("new", NEVER);
    let script = format!(
        "grep -q new $login && {{ answer fine; exit; }}; sleep 0.5; echo '{new}' > $login; answer renewed"
    );
    let project = logged_in(&["a", "b", "c", "d"], 1, &script);
    assert_eq!(scores(run(&project, &format!("{} --jobs 4", eval()))).iter().sum::<f64>(), 3.0);
}

#[test]
fn a_renewal_outlasts_a_kill_and_the_users_own_reaches_the_agent() {
    let (ours, theirs) = (login("ours", NEVER), login("theirs", NEVER));
    let script = format!(
        "printf %s '{ours}' > $login; until grep -q theirs $login; do sleep 0.1; done
        printf %s '{ours}' > $login; sleep 0.2; answer fine"
    );
    for is_killed in [true, false] {
        let project = logged_in(&["a"], NEVER, &script);
        let mut command = command(&project, &format!("{} --timeout 60s", eval()));
        fs::create_dir(project.path("../tmp")).unwrap();
        command.env("TMPDIR", project.path("../tmp"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while project.read(LOGIN) != ours && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_millis(20));
        }
        if is_killed {
            child.kill().unwrap();
        } else {
            project.write(LOGIN, &theirs);
        }
        assert_eq!(child.wait().unwrap().success(), !is_killed);
        assert_eq!(&project.read(LOGIN), if is_killed { &ours } else { &theirs });
    }
}

#[test]
fn a_login_that_cannot_serve_does_not_win_over_a_key() {
    let (gemini, opencode) = (".gemini/oauth_creds.json", ".local/share/opencode/auth.json");
    let (claude, blank) = (".claude/.credentials.json", login("", 0));
    for (model, file, login, payer) in [
        ("claude", claude, &*blank, "is blank"),
        ("claude", claude, r#"{"mcpOAuth": {"accessToken": "a"}}"#, "is for something else"),
        ("gemini", gemini, r#"{"access_token": "a"}"#, "needs GOOGLE_CLOUD_PROJECT"),
        ("opencode:google/m", opencode, r#"{"openai": {"key": "a"}}"#, "is for something else"),
        ("opencode:google/m", opencode, r#"{"google": {"key": "a"}}"#, "billed to the login"),
    ] {
        let project = with_agent(project([]), model.split(':').next().unwrap(), "");
        let project = with_agent(project, "rg", "");
        let project = project.env("ANTHROPIC_API_KEY", "dummy").env("GEMINI_API_KEY", "dummy");
        project.write(&format!("../home/{file}"), login);
        let output = run(&project, &format!("doctor --target {model} --dry-run")).says(payer);
        assert_eq!(output.stdout.contains("billed to the key"), !payer.contains("billed"));
    }
}

#[test]
fn geminis_login_comes_with_its_project() {
    let script = r#"echo '{"type":"message","role":"assistant","content":"<'$GOOGLE_CLOUD_PROJECT$GEMINI_API_KEY'>"}'
        echo '{"type":"result","status":"success","stats":{"output_tokens":1}}'"#;
    let project = with_agent(project([task("a", "<work>")]), "gemini", script);
    let project = project.env("GOOGLE_CLOUD_PROJECT", "work").env("GEMINI_API_KEY", "dummy");
    project.write("../home/.gemini/oauth_creds.json", r#"{"access_token": "a"}"#);
    assert_eq!(scores(run(&project, &format!("{EVAL} --target gemini"))), [1.0]);
}

#[test]
fn an_agent_gets_no_token_of_another_service_and_its_renewal_keeps_that() {
    let with_more =
        |login: String| login.replacen('{', r#"{"mcpOAuth":{"accessToken":"chat"},"#, 1);
    let new = login("new", NEVER);
    let script = format!("grep -q chat $login && exit 9; printf %s '{new}' > $login; answer fine");
    let project = logged_in(&["a"], 1, &script);
    project.write(LOGIN, with_more(login("old", 1)));
    run(&project, &eval()).exits(0);
    let parsed = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parsed(&project.read(LOGIN)), parsed(&with_more(new)));
}
