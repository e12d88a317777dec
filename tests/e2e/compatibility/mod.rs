//! What release 0.1.0 wrote still opens whole, and resumes without buying a call again.
//!
//! The archive holds what that binary made of `examples/triage` on `sim`. Beside each run is
//! `NAME.json`, which is what it printed of the run.
//!
//! | Name | Is |
//! |---|---|
//! | `finished` | A `train` with the defaults; `best.md` is its export |
//! | `killed` | The same, killed after 71 calls |
//! | `capped` | The same with `--max-calls 80` |
//! | `eval` | An `eval --repeats 1 --max-calls 30` of 65 tasks |
//! | `triage.suite` | The packed suite; `pack.json` is its whole `eval --repeats 1` |

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::support::Project;

fn release() -> Project {
    let project = Project::new();
    let mut archive = tar::Archive::new(GzDecoder::new(&include_bytes!("0.1.0.tar.gz")[..]));
    archive.unpack(project.path("")).unwrap();
    project
}

/// Asserts that the command prints every value of `NAME.json`, but for paths, commit ids and the
/// wording of evidence.
#[track_caller]
fn assert_prints(project: &Project, words: &str, name: &str) {
    #[track_caller]
    fn assert_holds(now: &Value, then: &Value, at: &str) {
        match then {
            Value::Object(fields) => (fields.iter())
                .filter(|(key, _)| {
                    !["run", "skill", "repository", "commit", "evidence"].contains(&key.as_str())
                })
                .for_each(|(key, then)| assert_holds(&now[key], then, &format!("{at}.{key}"))),
            Value::Array(items) => {
                assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{at}");
                (0..items.len())
                    .for_each(|n| assert_holds(&now[n], &then[n], &format!("{at}.{n}")));
            }
            _ => assert_eq!(now, then, "{at}"),
        }
    }
    let then = serde_json::from_str(&project.read(&format!("{name}.json"))).unwrap();
    assert_holds(&project.run(&format!("{words} --json")).exits(0).json(), &then, name);
}

#[test]
fn training_runs_open_whole() {
    let project = release();
    for run in ["finished", "killed", "capped"] {
        assert_prints(&project, &format!("status {run}"), run);
        project.run(&format!("inspect {run} --step 1 --request")).exits(0).says("<receipt");
        project.run(&format!("audit {run}")).exits(0);
        project.run(&format!("report {run} --out {run}.html")).exits(0);
        assert!(project.read(&format!("{run}.html")).contains("Queue: Juniper"));
    }
    project.run("status finished --json").exits(0).says("passed 0/1 with it");
    project.run("export finished --out exported.md").exits(0);
    assert_eq!(project.read("exported.md"), project.read("best.md"));
}

#[test]
fn a_killed_run_goes_on_from_its_steps_and_ends_as_well_as_the_finished_one() {
    let project = release();
    let [killed, resumed, finished] = ["status killed", "resume killed", "status finished"]
        .map(|words| project.run(&format!("{words} --json")).exits(0).json());
    let first_edits = |result: &Value| {
        let steps = result["steps"].as_array().unwrap();
        steps.iter().map(|step| step["edits"][0]["edit"].clone()).collect::<Vec<_>>()
    };
    assert!(first_edits(&resumed).starts_with(&first_edits(&killed)));
    let score = |result: &Value| result["test"]["scores"]["after"].as_f64().unwrap();
    assert!(score(&resumed) > score(&finished) - 0.1);
}

#[test]
fn a_run_that_its_cap_ended_buys_nothing_until_the_cap_is_raised() {
    let project = release();
    assert_prints(&project, "resume capped", "capped");
    let [before, after] = ["status capped", "resume capped --max-calls 200"]
        .map(|words| project.run(&format!("{words} --json")).exits(0).json());
    let steps = |result: &Value| result["steps"].as_array().unwrap().len();
    assert!(steps(&after) > steps(&before));
    assert_eq!(after["gates"][0], before["gates"][0]);
}

#[test]
fn a_stopped_eval_and_the_packed_suite_give_the_same_scores_in_as_many_calls() {
    let project = release();
    project.run("report eval --out eval.html").exits(0);
    assert_prints(&project, "resume eval", "eval");
    assert_prints(&project, "resume eval --max-calls 100", "pack");
    let eval = "eval --skill triage --suite triage.suite --target sim --repeats 1";
    assert_prints(&project, eval, "pack");
}
