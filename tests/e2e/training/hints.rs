//! A command that the output suggests works as it is printed.

use std::fs;

use serde_json::json;

use super::{eval, rewrite, serve, train};
use crate::support::{Output, Project, world};

/// Runs the command that follows `lead`.
#[track_caller]
fn follow(project: &Project, output: &Output, lead: &str) -> Output {
    let text = format!("{}{}", output.stdout, output.stderr);
    let line = text.split_once(&format!("{lead}: skillwhet ")).expect(&text).1.lines().next();
    project.run(line.unwrap())
}

#[test]
fn adoption_is_offered_only_while_the_skill_is_where_and_as_it_was() {
    let (project, _server) = serve(world::answer);
    let trained = train(&project, "").exits(0);
    let assert_offers_a_copy = |why: &str| {
        let status = project.run("status run").says(why);
        assert!(!status.stdout.contains("To adopt"));
        follow(&project, &status, "the run's best").exits(0).says("the best proven skill");
    };
    project.write("parcels/SKILL.md", format!("{}- My own rule.\n", world::SKILL));
    assert_offers_a_copy("has changed since the run began");
    project.write("parcels/SKILL.md", world::SKILL);
    fs::rename(project.path("parcels"), project.path("moved")).unwrap();
    assert_offers_a_copy("is no longer there");
    fs::rename(project.path("moved"), project.path("parcels")).unwrap();
    follow(&project, &trained, "To adopt it").exits(0);
    assert!(project.read("parcels/SKILL.md").contains("ALPHA"));
}

#[test]
fn a_check_that_a_cap_stopped_is_resumed_with_a_higher_one() {
    let (project, _server) = serve(world::answer);
    let capped = eval(&project, "--min-score 0 --max-calls 14 --run-dir run").exits(3);
    follow(&project, &capped, "To go on").exits(0);
}

#[test]
fn resume_asks_again_for_a_value_that_is_not_stored() {
    let (project, _server) = serve(world::answer);
    let capped = eval(&project, "--max-calls 2 --env MODE=private --run-dir run");
    assert!(!capped.says("resume run --env MODE=<its value> --max").stderr.contains("private"));
}

#[test]
fn a_rescore_that_stops_is_not_sent_to_resume() {
    let (project, _server) = serve(world::answer);
    eval(&project, "--run-dir run --split val").exits(0);
    rewrite(&project, "val", 12, json!({"scoring": {"mode": "judge", "criteria": ["Is short."]}}));
    let rescore = "eval --rescore run --judge openai:judge --min-score 0 --max-calls 13";
    let stopped = project.run(rescore).exits(3).says("give the same command with a higher cap");
    assert!(!stopped.stderr.contains("skillwhet resume"));
}

#[test]
fn training_on_is_not_offered_once_no_gate_could_accept() {
    for (val, is_offered) in [(12, true), (4, false)] {
        let (project, _server) = serve(world::answer);
        rewrite(
            &project,
            "val",
            val,
            json!({"scoring": {"mode": "checklist", "required": ["no code"]}}),
        );
        let ended = train(&project, "--max-calls 50").exits(0).says("rejected");
        assert_eq!(ended.stdout.contains("To train on"), is_offered, "{}", ended.stdout);
    }
}

#[test]
fn a_broken_scorer_is_not_sent_to_resume_which_keeps_the_suite() {
    let (project, server) = serve(world::answer);
    project.copy("tests/plugins/unruly.wasm", "suite/unruly.wasm");
    project.write("suite/scoring.md", r#"{"plugins": {"unruly": "unruly.wasm"}}"#);
    let act =
        |act| rewrite(&project, "train", 16, json!({"scoring": {"mode": "unruly", "act": act}}));
    act("nan");
    let trained = train(&project, "").exits(3).says("start a new run");
    let scored = eval(&project, "--split train --run-dir eval").exits(3);
    assert!(![&trained, &scored].iter().any(|it| it.stderr.contains("skillwhet resume")));
    act("pass");
    let calls = server.calls().len();
    follow(&project, &scored, "mend the suite, then").exits(0);
    assert_eq!(server.calls().len(), calls);
}
