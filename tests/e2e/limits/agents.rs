use std::os::unix::fs::PermissionsExt;

use super::*;

/// An eval of the target, which is `cmd:agent` or an agent's name, played by this script.
fn eval(project: Project, target: &str, script: &str) -> (Project, Output) {
    let program = format!("bin/{}", target.trim_start_matches("cmd:"));
    project.write(&program, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(project.path(&program), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", &path);
    let output = run(&project, &format!("{EVAL} --unconfined --run-dir run --target {target}"));
    (project, output)
}

#[track_caller]
fn is_cut_off(target: &str, script: &str, limit: &str) {
    let (project, output) = eval(project([task(0)]), target, script);
    output.exits(0).says("1 rollout cut off");
    project.run("eval --show run").says(&format!("stopped the agent at the limit of {limit}"));
}

#[test]
fn an_endless_answer() {
    is_cut_off("cmd:agent", "yes", "32 MiB in one answer");
    let delta = json!({"type": "message", "role": "assistant", "content": "a".repeat(50_000)});
    is_cut_off("gemini", &format!("yes '{delta}'"), "32 MiB in one answer");
}

#[test]
fn an_endless_or_crowded_event() {
    is_cut_off("gemini", "cat /dev/zero", "32 MiB in one event");
    let crowded = r#"printf [; yes '{"a":0},' | head -n 2000000 | tr -d '\n'; echo 0]"#;
    is_cut_off("gemini", crowded, "1000000 JSON values in one event");
}

#[test]
fn endless_tool_calls() {
    is_cut_off("gemini", r#"yes '{"type": "tool_use"}'"#, "2000 tool calls");
}

#[test]
#[ignore = "takes seconds to reach"]
fn endless_events() {
    for line in [String::new(), "a".repeat(50_000)] {
        is_cut_off("gemini", &format!("yes '{line}'"), "1000000 events or 1024 MiB of them");
    }
}

#[test]
fn a_workspace_that_cannot_be_kept() {
    let sparse = |name, mib: u64| format!("dd if=/dev/null of={name} bs={MIB} seek={mib} 2>&1");
    let linked = "mkdir 0; for n in $(seq 20); do mkdir $n; ln -s ../$((n-1)) $n/a; ln -s ../$((n-1)) $n/b; done";
    for (script, limit) in [
        (sparse("big", 1 << 20), "big: this file is over the limit of 64 MiB"),
        (format!("for n in $(seq 20); do {}; done", sparse("$n", 64)), "limit of 128 MiB in all"),
        (format!("mkdir -p {}", "d/".repeat(300)), "over 64 folders deep"),
        (linked.into(), "over 20000 files and folders"),
    ] {
        let (_, output) = eval(project([task(0)]), "cmd:agent", &script);
        output.exits(3).says("the agent's workspace cannot be kept").says(limit);
    }
}

#[test]
fn no_agent_is_paid_for_a_workspace_that_starts_too_large() {
    let project = project([task_with(0, "files", json!(["big"]))]);
    write_sparse(&project, "suite/big", 65 * MIB);
    let script = format!("touch {}", project.path("ran").display());
    let (project, output) = eval(project, "cmd:agent", &script);
    output.exits(3).says("the task's files are more than a workspace may hold").says("64 MiB");
    assert!(!project.path("ran").exists());
}
