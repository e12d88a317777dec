use serde_json::{Value, json};

use super::{eval, knowing_red};
use crate::support::{Reply, Server, world};

fn ids(result: &Value) -> Vec<&str> {
    result["tasks"].as_array().unwrap().iter().map(|task| task["id"].as_str().unwrap()).collect()
}

#[test]
fn the_defaults_are_train_and_val_three_times() {
    let server = Server::start(world::target);
    let result = knowing_red(&server).run(&eval("--json")).exits(0).json();
    for (key, value) in [("hard", 0.25), ("soft", 0.25), ("mixed", 0.25), ("scored", 84.0)] {
        assert_eq!(result[key].as_f64(), Some(value), "{key}");
    }
    assert_eq!((&result["missing"], ids(&result).len()), (&json!(0), 28));
    let first = &result["tasks"][0];
    assert_eq!(json!([first["split"], first["hard"], first["soft"]]), json!(["train", 1.0, 1.0]));
}

#[test]
fn the_text_has_tasks_feedback_spread_and_cost() {
    let server = Server::start(|call| Reply::text(if call.number == 0 { "ALPHA" } else { "no" }));
    knowing_red(&server)
        .run(&eval("--id train-0 --repeats 2 --jobs 1 --target-price 1000,1000 --min-score 0.6"))
        .exits(1)
        .says("train     1/2  0.50  0.50  train-0")
        .says("- includes \"ALPHA\": ")
        .says("Score: 0.50 (95% interval 0.00 to 1.00)")
        .says("By repeat: 1.00, 0.00 (standard deviation 0.71).")
        .says("200 tokens in, 40 out, $0.24");
}

#[test]
fn filters_choose_by_tag_and_id() {
    let server = Server::start(world::target);
    let project = knowing_red(&server);
    let task = |(number, (id, tags)): (usize, (&str, Value))| {
        let mut task = world::task("train", number);
        (task["id"], task["tags"]) = (id.into(), tags);
        task
    };
    let tasks = [("a", json!(["Fast"])), ("b,c", json!(["slow"])), ("d", json!(["fast", "slow"]))];
    project.write_tasks("suite/train.jsonl", tasks.into_iter().enumerate().map(task));
    // This key names a branch, and must filter nothing.
    project.write("skillwhet.toml", "tag = \"nightly\"\nrepeats = 1\n");
    for (flags, expected) in [
        ("--split train", &["a", "b,c", "d"][..]),
        ("--tagged fast", &["a", "d"]),
        ("--tag slow --id a,d", &["d"]),
        ("--id b,c --id val-1", &["b,c", "val-1"]),
    ] {
        assert_eq!(ids(&project.run(&eval(&format!("{flags} --json"))).exits(0).json()), expected);
    }
    let calls = server.calls().len();
    project
        .run(&eval("--tagged fast,slwo"))
        .exits(2)
        .says("no train or val task has the tag `slwo`");
    project.run(&eval("--id test-1")).exits(2).says("add --split test");
    project.run(&eval("--id a --tagged slow")).exits(2).says("drop one filter");
    assert_eq!(server.calls().len(), calls);
}

#[test]
fn a_resumed_eval_keeps_its_filters() {
    let server = Server::start(world::target);
    let project = knowing_red(&server);
    let capped = project.run(&eval("--id train-0,val-1 --max-calls 1 --run-dir run"));
    capped.says("There is no score").says("skillwhet resume run --max-calls 6");
    let result = project.run("resume run --max-calls 6 --json").exits(0).json();
    assert_eq!((ids(&result), server.calls().len()), (vec!["train-0", "val-1"], 6));
}
