//! From a seed skill to a better one, on each kind of model.

use serde_json::{Value, json};

use crate::support::{Call, Project, Reply, Server, world};

#[test]
fn the_example_trains_offline() {
    let project = Project::new();
    project.copy("examples/triage", "triage");
    let result = project
        .run("train --skill triage --suite triage/evals --target sim --json")
        .exits(0)
        .json();
    assert_eq!(result["simulated"], true);
    assert!(result["test"]["gain"]["low"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_skill_learns_the_rules_that_it_lacked() {
    let server = Server::start(world::answer);
    let project = world::project().served_by(&server);
    project.run(world::TRAIN).exits(0).says("solved 0% -> 100%");
    project.run("export run --out best.md").exits(0);
    assert!(
        world::CODES
            .iter()
            .all(|(colour, code)| project.read("best.md").contains(&world::rule(colour, code)))
    );
}

#[test]
fn an_anthropic_model_trains_as_target_and_editor() {
    let server = Server::start(|call| {
        let system = json!({"role": "system", "content": call.body["system"][0]["text"]});
        let body = json!({"model": call.model(), "messages": [system, call.body["messages"][0]]});
        let reply = world::answer(&Call { body, ..call.clone() });
        let reply: Value = serde_json::from_slice(&reply.body).unwrap();
        let content = json!([
            {"type": "thinking", "thinking": "ALPHA BRAVO DELTA TANGO"},
            {"type": "text", "text": reply["choices"][0]["message"]["content"]},
        ]);
        let usage = json!({"input_tokens": 7, "output_tokens": 3});
        Reply::json(200, json!({"content": content, "stop_reason": "end_turn", "usage": usage}))
    });
    let project =
        world::project().env("ANTHROPIC_BASE_URL", &server.url).env("ANTHROPIC_API_KEY", "dummy");
    let train = world::TRAIN.replace("openai:", "anthropic:");
    let result = project.run(&format!("{train} --json")).exits(0).json();

    assert_eq!(result["test"]["solved"], json!({"before": 0.0, "after": 1.0}));
    assert_eq!(result["spend"]["input_tokens"], 7 * server.calls().len());
    for call in server.calls() {
        assert!(
            call.head.starts_with("POST /v1/messages ") && call.head.contains("x-api-key: dummy")
        );
        assert!(call.model() == "editor" || call.body["system"][0]["cache_control"].is_object());
    }
}
