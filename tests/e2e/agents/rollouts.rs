use std::{
    fs,
    process::Stdio,
    thread::sleep,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{EVAL, command, eval, project, scores, task};
use crate::support::{Output, Project, world};

#[test]
fn rollouts_do_not_mix() {
    let script = "read id; echo $id >> out.txt; echo $id >> $SKILL_DIR/SKILL.md; sleep 0.2
        echo \"<$(cat out.txt) $(grep -c ^task $SKILL_DIR/SKILL.md) $(cat $SKILL_DIR/data/extra)>\"";
    let project =
        project((0..16).map(|n| task(&format!("task{n}"), &format!("<task{n} 1 whole>"))));
    project.write("parcels/data/extra", "whole");
    assert_eq!(scores(eval(&project, script, "--jobs 16")), [1.0; 16]);
    assert_eq!(project.read("parcels/SKILL.md"), world::SKILL);
}

#[test]
fn a_prompt_arrives_as_text() {
    let long = "\"it's\" $(exit) `exit` \\n 🦀\n".repeat(7000);
    let tasks = ["--help", "/clear"].map(|start| {
        let scoring = json!({"mode": "checklist", "required": ["same"]});
        let prompt = format!("{start} {long}end");
        json!({"id": start, "prompt": prompt, "files": [&start[2..]], "scoring": scoring})
    });
    let project = project(tasks.clone());
    for task in tasks {
        let path = format!("suite/{}", task["files"][0].as_str().unwrap());
        project.write(&path, task["prompt"].as_str().unwrap());
    }
    assert_eq!(scores(eval(&project, "cmp - * && echo same", "")), [1.0; 2]);
}

#[test]
fn the_scorer_sees_the_work_and_nothing_else() {
    let listing = "test \"$(find . ! -type d | sort | xargs)\" = './inside ./out/made.txt'";
    let task =
        json!({"id": "a", "prompt": "a", "scoring": {"mode": "command", "command": listing}});
    let project = project([task]);
    let script = format!(
        "mkdir out __pycache__; echo x | tee out/made.txt __pycache__/x.pyc; mkfifo pipe
         ln -s out/made.txt inside; ln -s {0} suite; ln -s {0}/train.jsonl answers; ln -s . loop",
        project.path("suite").display()
    );
    assert_eq!(scores(eval(&project, &script, "--allow-commands")), [1.0]);
}

#[test]
fn an_agent_edits_and_judges_with_nothing_in_its_workspace() {
    let edit = |(colour, code)| json!({"op": "append", "content": world::rule(colour, code)});
    let reply = json!({"reasoning": "Codes are missing.", "edits": world::CODES.map(edit)});
    let project = world::project();
    let mut train = command(&project, "train --skill parcels --suite suite --run-dir run");
    train.arg("--target=cmd:read _ colour _; grep -w $colour $SKILL_DIR/SKILL.md || echo unknown");
    train.arg(format!("--editor=cmd:grep -q receipt && test -z \"$(ls -A)\" && echo '{reply}'"));
    Output::of(&mut train).exits(0).says("100 calls, 2 at a time");
    project.run("export run --out best.md").exits(0);
    assert!(project.read("best.md").contains(&world::rule("red", "ALPHA")));

    let scoring = json!({"mode": "judge", "criteria": ["Is polite."]});
    let project = super::project([json!({"id": "a", "prompt": "a", "scoring": scoring})]);
    let mut judged = command(&project, &format!("{EVAL} --target cmd:cat"));
    judged.arg("--judge=cmd:grep -q polite && echo I would rather not.");
    assert_eq!(Output::of(&mut judged).exits(3).json()["missing"], 1);
}

/// A project whose cells are in its own folder, so that a test can see into them.
fn watched(ids: &[&str]) -> Project {
    let project = project(ids.iter().map(|id| task(id, "done")));
    let tmp = project.path("../tmp");
    fs::create_dir(&tmp).unwrap();
    project.env("TMPDIR", tmp.to_str().unwrap())
}

#[track_caller]
fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match found() {
            Some(found) => return found,
            None => assert!(start.elapsed().as_secs() < 60, "never: {what}"),
        }
        sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_hang_costs_only_its_own_rollout() {
    let script = "case $(cat) in
        waits) cat; read more; echo done;;
        floods) head -c 20000000 /dev/zero >&2; echo done;;
        leaves) sleep 600 & echo done;;
        hangs) echo done; sleep 600;;
        babbles) yes done;; esac";
    let project = watched(&["waits", "floods", "leaves", "hangs", "babbles"]);
    assert_eq!(scores(eval(&project, script, "--timeout 4s --jobs 5")), [1.0, 1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn no_process_outlives_its_rollout() {
    for (signal, flags, code, child) in [
        (None, "--timeout 3s", Some(3), "sleep 600"),
        (Some(Signal::INT), "", Some(130), "sleep 600"),
        (Some(Signal::INT), "", Some(130), "$(command -v setsid) sleep 600"),
        (Some(Signal::KILL), "", None, "sleep 600"),
        (Some(Signal::KILL), "", None, "$(command -v setsid) sleep 600"),
    ] {
        // The child holds a pipe open, which reaches its end only when the child has.
        let script = format!("--target=cmd:mkfifo alive; ({child} > alive &); sleep 600");
        let project = watched(&["a"]);
        let mut command = command(&project, &format!("{EVAL} {flags}"));
        let mut run =
            command.arg(script).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let pipe = eventually("the agent starts", || {
            let mut cells = fs::read_dir(project.path("../tmp")).unwrap().flatten();
            cells.find_map(|cell| fs::File::open(cell.path().join("workspace/alive")).ok())
        });
        signal.into_iter().for_each(|signal| kill_process(Pid::from_child(&run), signal).unwrap());
        assert_eq!(run.wait().unwrap().code(), code);
        let reader = std::thread::spawn(move || std::io::read_to_string(pipe));
        eventually("the child ends", || reader.is_finished().then_some(()));
    }
}
