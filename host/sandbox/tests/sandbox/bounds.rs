//! Memory, tables, the stack, handles, output and crashes.

use serde_json::json;
use skillwhet_core::{Skill, plugin::Linter};
use skillwhet_sandbox::PluginLimits;

use crate::support::*;

#[tokio::test]
async fn each_limit_stops_a_call_that_passes_it_and_no_other() {
    let limits = PluginLimits {
        memory: 8 << 20,
        handles: 50,
        wasi_handles: 20,
        output: 1 << 20,
        entries: 20,
        ..PluginLimits::default()
    };
    let scorers = scorers(limits).await;
    for (act, within, past, expected) in [
        ("allocate", 4, 8, "used more than 8 MiB of memory"),
        ("recurse", 1000, u32::MAX, "used more than 1 MiB of stack"),
        ("handles", 40, 60, "held more than 50 handles, or 20 of WASI's, at once"),
        ("open", 10, 30, "held more than 50 handles, or 20 of WASI's, at once"),
        ("flood", 1_000_000, 1_100_000, "sent the host more than 1 MiB at once"),
        ("checks", 20, 21, "returned more than 20 checks"),
    ] {
        let with = |amount| json!({"act": act, "amount": amount, "path": "out.txt"});
        assert_eq!(problem(&scorers, with(past)).await, expected, "{act}");
        assert!(score(&scorers, with(within)).await.unwrap().hard, "{act}");
    }
}

#[tokio::test]
async fn the_default_limits_stop_each_act() {
    let scorers = scorers(PluginLimits::default()).await;
    for (act, expected) in [
        ("allocate", "256 MiB of memory"),
        ("handles", "100000 handles"),
        ("open", "128 of WASI's"),
        ("flood", "16 MiB at once"),
        ("checks", "10000 checks"),
    ] {
        assert_has(&problem(&scorers, json!({"act": act, "path": "out.txt"})).await, expected);
    }
}

async fn lint_with_three_instances_of(module: &str) -> Result<(), String> {
    let instances = "(core instance (instantiate $extra))".repeat(3);
    let wasm = lint_rule_with(&format!("(core module $extra {module}) {instances}"));
    let limits = PluginLimits { memory: 8 << 20, table_elements: 1000, ..PluginLimits::default() };
    let rules = lint_rules(&sandbox(limits), wasm).await.unwrap();
    rules.lint(&Skill::from_text("a", "")).await.map(drop).map_err(|fault| fault.problem)
}

#[tokio::test]
async fn memories_are_summed_and_counted() {
    assert_eq!(lint_with_three_instances_of("(memory 32)").await, Ok(()));
    let problem = lint_with_three_instances_of("(memory 64)").await.unwrap_err();
    assert_eq!(problem, "used more than 8 MiB of memory");
    let problem = lint_with_three_instances_of(&"(memory 0)".repeat(6)).await.unwrap_err();
    assert_has(&problem, "memory count too high");
}

#[tokio::test]
async fn tables_are_summed_as_they_grow() {
    let growing = |by| {
        format!(
            "(table 0 funcref) (start $grow)
             (func $grow (drop (table.grow (ref.null func) (i32.const {by}))))"
        )
    };
    assert_eq!(lint_with_three_instances_of(&growing(300)).await, Ok(()));
    let problem = lint_with_three_instances_of(&growing(400)).await.unwrap_err();
    assert_eq!(problem, "used more than 1000 table elements");
}

#[tokio::test]
async fn a_broken_scorer_gives_its_reason_and_no_score() {
    let scorers = scorers(PluginLimits::default()).await;
    for (act, expected) in [
        ("nan", "returned a bad `soft` score: NaN is not a number from 0 to 1"),
        ("seven", "returned a bad `soft` score: 7 is not a number from 0 to 1"),
        ("error", "failed: the task says to give up"),
        ("exit", "exited with status 1 instead of returning"),
    ] {
        assert_eq!(problem(&scorers, json!({"act": act})).await, expected);
    }
    let fault = score(&scorers, json!({"act": "panic"})).await.unwrap_err().to_string();
    assert_has(&fault, "plugin `unruly` panicked or aborted; its log:\n  panicked at");
    assert_has(&fault, "the task says to panic");
    assert!(score(&scorers, json!({"act": "pass"})).await.unwrap().hard);
}

#[tokio::test]
async fn a_fault_carries_the_end_of_the_log() {
    let scorers = scorers(PluginLimits::default()).await;
    assert_eq!(
        problem(&scorers, json!({"act": "chatter", "amount": 1})).await,
        "failed: enough said; its log:\n  line 0\n  to stdout\n  to stderr\\u{1b}[2J"
    );
    let long = problem(&scorers, json!({"act": "chatter"})).await;
    assert_has(&long, "bytes cut:");
    assert_has(&long, "line 9999\n  to stdout");
    assert!(long.len() < 6000);
}

#[tokio::test]
async fn feedback_is_cut_to_size_and_inert() {
    let scorers = scorers(PluginLimits::default()).await;
    let long = feedback(&scorers, json!({"act": "flood", "amount": 2_000_000})).await;
    assert!(long.len() < 8300 && long.contains("bytes cut"));
    assert_eq!(feedback(&scorers, json!({"act": "escape"})).await, "\\u{1b}[2J");
}
