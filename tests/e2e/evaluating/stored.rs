//! `--rescore` and `--show`.

use serde_json::json;

use super::{eval, knowing_red};
use crate::support::{Project, Reply, Server, world};

/// Rewrites train so that the answer of a skill with no rule passes.
fn forgive(project: &Project, prompt: impl Fn(usize) -> String) {
    let task = |n| json!({"id": format!("new-{n}"), "prompt": prompt(n), "scoring": {"mode": "checklist", "required": ["no code"]}});
    project.write_tasks("suite/train.jsonl", (0..16).map(task));
}

fn same_prompt(number: usize) -> String {
    world::task("train", number)["prompt"].as_str().unwrap().into()
}

#[test]
fn a_fixed_scorer_buys_nothing_and_becomes_the_result() {
    let server = Server::start(world::target);
    let project = knowing_red(&server);
    project.run(&eval("--split train --repeats 2 --run-dir run")).exits(0).says("Score: 0.25");
    forgive(&project, same_prompt);
    project.run("eval --rescore run --id new-1").exits(0).says("Score: 1.00");
    project.run("status run").exits(0).says("Score: 0.25");
    project.run("eval --rescore run --min-score 0.8").exits(1).says("Score: 0.75");
    project.run("status run").exits(0).says("Score: 0.75");
    assert_eq!(server.calls().len(), 32);
}

#[test]
fn an_answer_to_another_prompt_is_never_rescored() {
    let server = Server::start(world::target);
    let project = knowing_red(&server);
    project.run(&eval("--split train --repeats 1 --run-dir run")).exits(0);
    forgive(&project, |n| if n < 4 { format!("Changed {n}") } else { same_prompt(n) });
    let result = project.run("eval --rescore run --json").exits(3).json();
    assert_eq!(json!([result["missing"], result["mixed"]]), json!([4, null]));
    project.run("status run").says("Score: 0.25");
    forgive(&project, |n| format!("Changed {n}"));
    project.run("eval --rescore run").exits(2).says("start a new eval");
}

#[test]
fn a_repeat_that_was_missing_stays_missing_until_a_resume() {
    let server = Server::start(|call| match call.number {
        0 => Reply::error(400, "maximum context length exceeded"),
        _ => world::target(call),
    });
    let project = knowing_red(&server);
    let first = project.run(&eval("--split train --run-dir run --json")).exits(0);
    let first = first.says("1 rollout without a score again: skillwhet resume run").json();
    let again = project.run("eval --rescore run --json").exits(0).json();
    assert_eq!((&again["missing"], &again["repeats"]), (&json!(1), &first["repeats"]));
    assert_eq!(project.run("resume run --json").exits(0).json()["missing"], 0);
}

#[test]
fn a_training_run_is_rescored_as_its_best_skill_and_left_intact() {
    let server = Server::start(world::answer);
    let project = world::project().served_by(&server);
    project.run(world::TRAIN).exits(0);
    let calls = server.calls().len();
    project.run("eval --rescore run --split test").exits(0).says("Score: 1.00");
    project.run("status run").exits(0).says("solved 0% -> 100%");
    assert_eq!(server.calls().len(), calls);
}

#[test]
fn stored_answers_are_printed_or_written_out() {
    let server = Server::start(|_| Reply::text("an \u{1b}[2J answer"));
    let project = knowing_red(&server);
    let mut task = world::task("train", 0);
    task["id"] = "../up".into();
    project.write_tasks("suite/train.jsonl", [task]);
    project.run(&eval("--id ../up,val-1 --repeats 2 --run-dir run")).exits(0);
    let shown = project.run("eval --show run --id val-1").exits(0).says("val val-1, repeat 2");
    assert!(shown.stdout.contains("an \\u{1b}[2J answer") && !shown.stdout.contains("../up"));

    project.run("eval --show run --out saved").exits(0).says("4 rollouts");
    assert_eq!(project.read("saved/val/val-1/2/answer.txt"), "an \u{1b}[2J answer");
    assert_eq!(project.path("saved/train").read_dir().unwrap().count(), 1);
    project.run("eval --show run --out saved").exits(2).says("not empty");
    project.run("eval --show run --id val-2").exits(2).says("no rollout");
}
