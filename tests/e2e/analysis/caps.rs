//! A cap on cost or time that is reached before there is a result.

use serde_json::Value;

use super::project;

/// A call costs one dollar.
const FLAGS: &str =
    "--skill parcels --suite suite --target openai:target --target-price 10000,0 --run-dir run";

#[test]
fn a_comparison_says_that_it_has_no_verdict_and_its_advice_finishes_it() {
    let (project, server) = project(4);
    let advice = "resume run --max-cost 61";
    project
        .run(&format!("compare --against none --repeats 1 --max-cost 30.5 {FLAGS}"))
        .exits(0)
        .says("There is no verdict: the cap on cost is reached")
        .says("Spent: 30 calls")
        .says(advice);
    let result = project.run("resume run --json").exits(0).json();
    assert_eq!(
        (result.get("verdict"), &result["spend"]["calls"]),
        (Some(&Value::Null), &30.into())
    );
    project.run(advice).exits(0).says("Verdict: better");
    assert_eq!(server.calls().len(), 56);
}

#[test]
fn an_unfinished_comparison_does_not_pass_for_one_without_regressions() {
    let (project, _server) = project(4);
    project
        .run(&format!("compare --against none --fail-on-regression --max-cost 3 {FLAGS}"))
        .exits(3)
        .says("the cap on cost is reached");
}

#[test]
fn an_ablation_that_runs_out_of_time_goes_on_with_more() {
    let (project, server) = project(4);
    project.run(&format!("ablate --max-time 1ns {FLAGS}")).exits(0).says("the cap on time");
    project.run("resume run --max-time 1h").exits(0).says("An effect is");
    assert!(server.calls().len() <= 5 * 28);
}
