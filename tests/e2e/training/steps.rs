//! How a run goes from step to step, and on after a stop.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::Duration,
};

use super::serve;
use crate::support::{Reply, world};

#[test]
fn with_one_edit_a_step_each_is_reported_with_its_results() {
    let (project, _) = serve(world::answer);
    let progress = project
        .run(&format!("{} --max-edits 1", world::TRAIN))
        .exits(0)
        .says("solved 0% -> 100%")
        .stderr;
    let events: String = (progress.lines())
        .filter_map(|line| {
            ["step", "  kept", "    it "].into_iter().position(|start| line.starts_with(start))
        })
        .map(|event| event.to_string())
        .collect();
    assert_eq!(events, "012".repeat(4), "{progress}");
}

#[test]
fn a_timeout_that_is_too_short_for_every_task_is_no_score() {
    let (project, _) = serve(|call| {
        thread::sleep(Duration::from_millis(if call.system().is_empty() || call.number > 60 {
            0
        } else {
            1000
        }));
        world::answer(call)
    });
    project.run(&format!("{} --timeout 0.4", world::TRAIN)).exits(3).says("longer --timeout");
    project.run("resume run --timeout 60").exits(0).says("solved 0% -> 100%");
}

#[test]
fn a_run_that_its_editor_failed_goes_on_with_a_mended_one() {
    let (project, _) =
        serve(|call| match call.model() == "editor" && call.body["max_tokens"].is_null() {
            true => Reply::message(serde_json::json!({"content": "{\"edits\": ["}), "length"),
            false => world::answer(call),
        });
    project
        .run(world::TRAIN)
        .exits(0)
        .says("--editor-param max_tokens")
        .says("Nothing is accepted");
    project.run("resume run --editor-param max_tokens=900").exits(0).says("solved 0% -> 100%");
}

#[test]
fn a_small_extension_keeps_the_test_figure() {
    let (project, _) = serve(world::answer);
    let first = project.run(&format!("{} --max-calls 60 --json", world::TRAIN)).exits(0).json();
    let second = project.run("resume run --max-calls 61 --json").exits(0).json();
    assert!(second["test"]["tasks"].as_u64().unwrap() >= first["test"]["tasks"].as_u64().unwrap());
}

#[test]
fn after_an_epoch_the_editor_may_merge_lines_and_the_gate_judges_the_result() {
    let [red, green] = [0, 1].map(|code| world::rule(world::CODES[code].0, world::CODES[code].1));
    let (apart, merged) = (format!("{red}\n{green}"), format!("{red} {green}"));
    let merge = serde_json::json!({"op": "replace", "target": apart, "content": merged});
    let invited = AtomicBool::new(false);
    // One rule a step, in order, so that steps go on past the first epoch.
    let (project, _) = serve(move |call| {
        if call.model() != "editor" {
            return world::target(call);
        }
        let mut edits = world::edits(call);
        edits.sort_by_key(|edit| {
            world::CODES.iter().position(|(_, code)| edit["content"].to_string().contains(code))
        });
        edits.truncate(1);
        invited.fetch_or(call.user().contains("has just ended"), Relaxed);
        edits
            .extend((invited.load(Relaxed) && call.user().contains(&apart)).then(|| merge.clone()));
        Reply::text(serde_json::json!({"edits": edits}))
    });
    let result = project.run(&format!("{} --json", world::TRAIN)).exits(0).json();
    assert_eq!(
        (result["gates"].as_array().unwrap().len(), &result["test"]["scores"]["after"]),
        (1, &1.0.into())
    );
    project.run("export run --out best.md").exits(0);
    assert!(project.read("best.md").contains(&merged), "{result:#}");
}
