//! Gates that could not tell, and set-ups that could not work, are found before spending.

use std::{
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread::sleep,
    time::Duration,
};

use serde_json::json;

use super::{exported, rewrite, serve, train};
use crate::support::world;

#[test]
fn too_few_val_tasks_are_refused_with_the_number_needed() {
    let copies = json!({"prompt": "Label the one red parcel."});
    for (size, fields, counted) in
        [(0, json!({}), "0 tasks"), (1, json!({}), "1 task"), (4, copies, "1 task")]
    {
        let (project, server) = serve(world::answer);
        rewrite(&project, "val", size, fields);
        let output = train(&project, "").exits(2).says(&format!("val has {counted}"));
        output.says("fewer than 4").says("--draft-only");
        assert!(server.calls().is_empty() && !project.path("run").exists());
    }
}

#[test]
fn a_draft_only_run_uses_no_held_out_task_and_proves_nothing() {
    let (project, server) = serve(world::answer);
    rewrite(&project, "val", 1, json!({}));
    train(&project, "--draft-only").exits(0).says("Unproven draft").says("+- Mark red ones ALPHA.");
    assert!(server.calls().iter().all(|call| call.user().contains("train-")));
    assert_eq!(exported(&project), world::SKILL);
}

#[test]
fn a_spell_in_which_the_server_hangs_is_no_score_and_no_gain() {
    let burst = AtomicUsize::new(0);
    let (project, _) = serve(move |call| {
        if call.user().contains("val-") && burst.fetch_add(1, SeqCst) < 8 {
            sleep(Duration::from_secs(60));
        }
        world::answer(call)
    });
    rewrite(&project, "val", 12, json!({"scoring": {"mode": "checklist", "forbidden": ["OMEGA"]}}));
    let result = train(&project, "--timeout 2 --jobs 8 --json").exits(0).json();
    assert_eq!(result["gates"][0]["val"]["rollouts"]["timed_out"], 0);
    assert_eq!(result["accepted"], json!([]));
}

#[test]
fn a_broken_set_up_is_found_before_spending() {
    let (project, server) = serve(world::answer);
    project.write("suite/scoring.md", r#"{"smoke_tools": ["absent-test-runner"]}"#);
    train(&project, "").exits(2).says("`absent-test-runner`");
    project.write("suite/scoring.md", "");
    rewrite(&project, "test", 1, json!({"scoring": {"mode": "exact", "expected": "("}}));
    train(&project, "").exits(2).says("test.jsonl:1");
    assert!(server.calls().is_empty() && !project.path("run").exists());
}

#[test]
fn without_a_test_split_the_val_figure_is_called_optimistic() {
    let (project, _) = serve(world::answer);
    rewrite(&project, "test", 0, json!({}));
    train(&project, "").exits(0).says("the val figure is optimistic");
}

#[test]
fn a_run_that_proves_nothing_labels_the_test_figures_of_the_seed_and_the_draft() {
    let (project, _server) = serve(world::answer);
    rewrite(&project, "val", 12, json!({"scoring": {"mode": "checklist", "forbidden": ["OMEGA"]}}));
    train(&project, "")
        .exits(0)
        .says("Nothing is accepted")
        .says("Test: the unchanged skill scores 0.00 on 8 tasks.")
        .says("Test of the unproven draft: 0.00 -> 1.00 on 8 tasks");
}
