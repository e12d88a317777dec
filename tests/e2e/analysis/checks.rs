//! `--fail-on-regression` and `--min-score` on a small judged suite.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use serde_json::json;

use crate::support::{Call, Project, Reply, Server, world::SKILL};

const FLAGS: &str = "--suite suite --target openai:target --judge openai:judge";

/// The skill `old` meets two criteria of three. The judge reads how many from the answer, and
/// skips a criterion of an answer that is `MUDDLED`.
fn answer(call: &Call) -> Reply {
    let (skill, asked) = (call.system(), call.user());
    if call.model() == "judge" {
        let met = asked.matches("GOOD").count();
        let criteria = if asked.contains("MUDDLED") { 2 } else { 3 };
        let verdicts = (1..=criteria).map(|n| json!({"criterion": n, "passed": n <= met}));
        return Reply::text(json!({"verdicts": Vec::from_iter(verdicts)}));
    }
    let is_first = asked.contains("guest 0.");
    match () {
        _ if skill.contains("Be long") && is_first => {
            Reply::error(400, "This model's maximum context length is 8192 tokens.")
        }
        _ if skill.contains("Muddle") && is_first => Reply::text("MUDDLED"),
        _ if skill.contains("Be mute") => Reply::text("Hm."),
        _ => Reply::text("GOOD GOOD"),
    }
}

fn project(server: &Server, tasks: usize, change: &str) -> Project {
    let scoring = json!({"mode": "judge", "criteria": ["Greets", "Is warm", "Names the day"]});
    let task = |n| json!({"id": n, "prompt": format!("Greet guest {n}."), "scoring": scoring});
    let project = Project::new().served_by(server);
    project.write_tasks("suite/train.jsonl", (0..tasks).map(task));
    project.write("old/SKILL.md", SKILL).write("new/SKILL.md", format!("{SKILL}{change}\n"));
    project
}

fn compare(more: &str) -> String {
    format!("compare --skill new --against old --fail-on-regression {FLAGS} {more}")
}

#[test]
fn a_collapse_fails_and_a_harmless_change_passes() {
    let server = Server::start(answer);
    for repeats in ["", "--repeats 1"] {
        project(&server, 3, "Be mute.").run(&compare(repeats)).exits(1).says("lost half");
        project(&server, 3, "Smile.").run(&compare(repeats)).exits(0);
    }
}

#[test]
fn scores_that_only_the_new_skill_lacks_keep_it_from_passing() {
    let server = Server::start(answer);
    for change in ["Be long.", "Muddle."] {
        let project = project(&server, 7, change);
        project.run(&compare("")).exits(3).says("3 rollouts had a score under the other skill");
        project
            .run(&format!("compare --skill old --against new --fail-on-regression {FLAGS}"))
            .exits(0);
    }
}

#[test]
fn tasks_that_a_cap_leaves_out_keep_it_from_passing() {
    let server = Server::start(answer);
    let project = project(&server, 0, "Smile.");
    let task = |n| json!({"id": n, "prompt": format!("Greet {n}."), "expected": "GOOD"});
    project.write_tasks("suite/train.jsonl", (0..5).map(task));
    project.run(&compare("--max-calls 4")).exits(3).says("3 tasks did not fit");
    project.run(&compare("--max-calls 10")).exits(0);
}

#[test]
fn a_minimum_is_met_only_if_it_is_with_the_missing_scores_at_0() {
    let server = Server::start(answer);
    let project = project(&server, 10, "Muddle.");
    let eval =
        |least| project.run(&format!("eval --skill new {FLAGS} --repeats 1 --min-score {least}"));
    eval(0.3).exits(0);
    eval(0.32).exits(3).says("may be as low as 0.300");
    eval(0.34).exits(1);
}

#[test]
fn a_stored_eval_keeps_its_scores_when_the_model_changes_under_the_same_skill() {
    let is_broken = Arc::new(AtomicBool::new(false));
    let seen = is_broken.clone();
    let server = Server::start(move |call| match call.model() {
        "target" if seen.load(Relaxed) => Reply::text("Hm."),
        _ => answer(call),
    });
    let project = project(&server, 3, "");
    project.run(&format!("eval --skill old {FLAGS} --run-dir then")).exits(0);
    is_broken.store(true, Relaxed);
    let scores = || {
        let words = format!("compare --skill old --against then --fail-on-regression {FLAGS}");
        project.run(&format!("{words} --metric soft --json")).exits(1).json()["overall"]["scores"]
            .take()
    };
    assert_eq!(scores(), json!({"before": 2.0 / 3.0, "after": 0.0}));
    // The eval and the new side each took nine answers and nine questions.
    assert_eq!(server.calls().len(), 36);

    let tasks = project.read("suite/train.jsonl");
    project.write("suite/train.jsonl", tasks.replace("Is warm", "Is kind"));
    assert_eq!(scores(), json!({"before": 2.0 / 3.0, "after": 0.0}));
    assert_eq!(server.calls().len(), 36 + 27);
}
