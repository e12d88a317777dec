//! A run that is killed, interrupted or out of disk goes on as if nothing had happened.

use std::{
    collections::BTreeSet,
    fs,
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::sleep,
    time::Duration,
};

use git2::Repository;
use rustix::process::{Pid, Signal, kill_process};

use super::{UNDISTURBED, copy_folder, serve, story, train};
use crate::support::{Call, Output, Project, Server, world};

fn start(project: &Project, words: &str) -> Child {
    project.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits until `ready`, or until the child has ended.
fn wait(child: &mut Child, ready: impl Fn() -> bool) {
    while !ready() && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(200));
    }
}

/// Starts a run that hangs at its first call of the gate, until the returned function is called.
fn held_at_the_gate() -> (Project, Server, Child, impl Fn()) {
    let at_gate = |call: &Call| call.user().contains("val-");
    let released = Arc::new(AtomicBool::new(false));
    let is_released = released.clone();
    let (project, server) = serve(move |call| {
        while at_gate(call) && !is_released.load(SeqCst) {
            sleep(Duration::from_millis(2));
        }
        world::answer(call)
    });
    let mut child = start(&project, world::TRAIN);
    wait(&mut child, || server.calls().last().is_some_and(at_gate));
    (project, server, child, move || released.store(true, SeqCst))
}

#[test]
fn resuming_a_finished_run_mends_its_table_of_results() {
    let (project, _) = serve(world::answer);
    train(&project, "").exits(0);
    let whole = project.read("run/results.tsv");
    project.write("run/results.tsv", "stale").run("resume run").exits(0);
    assert_eq!(project.read("run/results.tsv"), whole);
}

#[test]
fn a_kill_between_commit_and_journal_is_mended_whichever_is_ahead() {
    let (project, server, mut child, release) = held_at_the_gate();
    child.kill().unwrap();
    child.wait().unwrap();
    release();
    let repository = Repository::open(project.path("run/repo.git")).unwrap();
    let refs = ["refs/heads/train/parcels/t", "refs/tags/best/parcels/t"];
    let seed = repository.refname_to_id(refs[0]).unwrap();
    let resume = || {
        let result = project.run("resume run --json").exits(0).json();
        assert_eq!(story(&result), *UNDISTURBED);
        for name in refs {
            let tip = repository.find_reference(name).unwrap().peel_to_commit().unwrap();
            assert_eq!(result["commit"], tip.id().to_string());
            assert_eq!(Vec::from_iter(tip.parent_ids()), [seed]);
        }
    };
    copy_folder(&project.path("run"), &project.path("earlier"));
    resume();

    // The journal has the verdict, and the branch has not moved.
    let calls = server.calls().len();
    refs.iter().for_each(|name| drop(repository.reference(name, seed, true, "").unwrap()));
    resume();
    assert_eq!(server.calls().len(), calls);

    // The repository has the commit, and the journal has no verdict.
    for file in ["journal.sqlite", "journal.sqlite-wal", "journal.sqlite-shm"] {
        fs::copy(project.path("earlier").join(file), project.path("run").join(file)).unwrap();
    }
    resume();
    assert!(server.calls().len() > calls);
}

#[test]
fn a_held_run_refuses_a_second_process_and_resumes_after_ctrl_c() {
    let (project, _, child, release) = held_at_the_gate();
    project.run("resume run").exits(2).says("another process is running this run");
    assert_eq!(project.run("status run --json").exits(0).json()["state"], "running");

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let end = child.wait_with_output().unwrap();
    assert_eq!(end.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&end.stderr).contains("skillwhet resume run"));
    assert_eq!(project.run("status run --json").exits(0).json()["state"], "stopped");

    release();
    assert_eq!(story(&project.run("resume run --json").exits(0).json()), *UNDISTURBED);
}

#[test]
fn of_two_resumes_at_once_one_is_refused() {
    let (project, _, mut child, release) = held_at_the_gate();
    child.kill().unwrap();
    child.wait().unwrap();
    let mut both = [(); 2].map(|()| start(&project, "resume run"));
    while both.iter_mut().all(|child| child.try_wait().unwrap().is_none()) {
        sleep(Duration::from_millis(5));
    }
    release();
    let codes = both.map(|child| child.wait_with_output().unwrap().status.code());
    assert_eq!(BTreeSet::from(codes), BTreeSet::from([Some(0), Some(2)]));
    assert_eq!(story(&project.run("status run --json").json()), *UNDISTURBED);
}

#[test]
fn a_journal_that_cannot_grow_blocks_the_run_and_loses_nothing() {
    // First, so that the plugins are in the compile cache before the limit applies.
    let expected = &*UNDISTURBED;
    let (project, server) = serve(world::answer);
    let train = project.command(world::TRAIN);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 2000; exec \"$@\"", "sh"]);
    limited.arg(train.get_program()).args(train.get_args()).current_dir(project.path(""));
    limited.env_clear().envs(train.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Output::of(&mut limited).exits(3).says("free space").says("skillwhet resume run");
    assert!(!server.calls().is_empty());

    let result = project.run("resume run --json").exits(0).json();
    assert_eq!(story(&result), *expected);
    assert!(server.calls().len() as u64 <= result["spend"]["calls"].as_u64().unwrap() + 8);
}
