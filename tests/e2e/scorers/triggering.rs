use serde_json::{Value, json};

use crate::support::{Call, Project, Reply, Server, world};

/// Calls `load_skill`.
pub fn load(name: &str) -> Reply {
    let function = json!({"name": "load_skill", "arguments": json!({"name": name}).to_string()});
    let call = json!({"id": "1", "type": "function", "function": function});
    Reply::message(
        json!({"role": "assistant", "content": null, "tool_calls": [call]}),
        "tool_calls",
    )
}

/// Loads the skill if its description has the prompt's second word.
pub fn choose(call: &Call) -> Reply {
    let subject = call.user().split(' ').nth(1).unwrap();
    if call.system().contains(subject) { load("parcels") } else { Reply::text("No idea.") }
}

pub fn task(subject: &str, id: &str, should_trigger: bool) -> Value {
    let prompt = format!("One {subject} arrived, marked {id}.");
    json!({"id": id, "prompt": prompt, "should_trigger": should_trigger})
}

/// Three hits, one miss, two false alarms and one right refusal.
fn project(server: &Server) -> Project {
    let project = Project::new().served_by(server);
    let subjects = ["parcel", "parcel", "parcel", "crate", "label", "label", "poem"];
    let tasks = (0..).zip(subjects).map(|(n, subject)| task(subject, &format!("t{n}"), n < 4));
    project.write("parcels/SKILL.md", world::SKILL).write_tasks("suite/train.jsonl", tasks);
    project
}

#[test]
fn eval_gives_precision_and_recall_for_one_request_a_rollout() {
    let server = Server::start(choose);
    let project = project(&server);
    let result = project.run(&format!("{} --repeats 1 --json", world::EVAL)).exits(0).json();
    let figures = json!({"rollouts": 7, "loaded": 5, "precision": 0.6, "recall": 0.75});
    assert_eq!(result["triggering"], figures);
    assert_eq!(server.calls().len(), 7);
    project.run(world::EVAL).exits(0).says("precision 0.60, recall 0.75");
}

#[test]
fn loading_a_rival_is_not_loading_the_skill() {
    let server = Server::start(|_| load("parcels-pro"));
    let project = project(&server);
    project.write("pro/SKILL.md", "---\nname: parcels-pro\ndescription: Ships freight.\n---\n");
    let result = project.run(&format!("{} --rival pro --json", world::EVAL)).exits(0).json();
    assert_eq!(result["triggering"]["loaded"], 0);
    assert!(server.calls()[0].system().contains("- parcels-pro: Ships freight."));
}

#[test]
fn a_load_and_its_answer_are_two_calls_under_the_cap() {
    let server = Server::start(|call| match call.body["tools"].is_array() {
        true => choose(call),
        false => Reply::text(if call.system() == world::SKILL { "Labelled." } else { "Lost." }),
    });
    let project = project(&server);
    let tasks = (0..).zip(["parcel", "parcel", "parcel", "poem"]).map(|(n, subject)| {
        let mut task = task(subject, &format!("t{n}"), subject == "parcel");
        let answer = if subject == "parcel" { "Labelled." } else { "No idea." };
        task["scoring"] = json!({"mode": "all", "checks": [{"mode": "trigger"},
            {"mode": "checklist", "required": answer}, {"mode": "tools", "max_calls": 1}]});
        task
    });
    project.write_tasks("suite/train.jsonl", tasks);
    let first = project.run(&format!("{} --repeats 1 --run-dir run --max-calls 4", world::EVAL));
    first.exits(0).says("takes two calls");
    assert_eq!(server.calls().len(), 4);
    project.run("resume run --max-calls 5").exits(0);
    assert_eq!(server.calls().len(), 5);
    for command in ["resume run --max-calls 20 --json", "eval --rescore run --suite suite --json"] {
        let result = project.run(command).exits(0).json();
        assert_eq!((&result["hard"], &result["scored"]), (&json!(1.0), &json!(4)));
        assert_eq!(server.calls().len(), 7);
    }
}

#[test]
fn training_holds_back_two_calls_for_each_held_out_rollout_that_takes_two() {
    let server = Server::start(|call| match call.body["tools"].is_array() {
        true => load("parcels"),
        false => world::answer(call),
    });
    let project = world::project().served_by(&server);
    for (split, size) in [("train", 60), ("val", 12), ("test", 12)] {
        let tasks = (0..size).map(|number| {
            let mut task = world::task(split, number);
            task["should_trigger"] = true.into();
            task["scoring"] =
                json!({"mode": "all", "checks": [{"mode": "trigger"}, task["scoring"]]});
            task
        });
        project.write_tasks(&format!("suite/{split}.jsonl"), tasks);
    }
    let result = project.run(&format!("{} --max-calls 140 --json", world::TRAIN)).exits(0).json();
    assert_eq!(result["gates"][0]["verdict"], "accepted", "{result}");
    assert!(result["test"]["tasks"].as_u64() >= Some(6), "{result}");
}

#[test]
fn a_server_without_tools_gives_no_score() {
    let server = Server::start(|_| Reply::error(400, "tiny does not support tools"));
    let output = project(&server).run(world::EVAL).says("does not take tools");
    assert!(matches!(output.code, Some(2 | 3)));
}

#[test]
fn the_example_trains_offline() {
    let project = Project::new();
    project.copy("examples/triggers", "triggers");
    let inputs =
        "--suite triggers/evals --target sim --rival triggers/evals/rivals/commit-messages";
    project.run(&format!("train --skill triggers {inputs} --run-dir run")).exits(0);
    project.run("export run --out best").exits(0);
    let [before, after] = ["triggers", "best"].map(|skill| {
        let eval = format!("eval --skill {skill} {inputs} --split test --json");
        project.run(&eval).exits(0).json()["triggering"].take()
    });
    for figure in ["precision", "recall"] {
        assert!(after[figure].as_f64() > before[figure].as_f64(), "{before} {after}");
    }
}
