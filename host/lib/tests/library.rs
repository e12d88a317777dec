//! The library as a program uses it.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use skillwhet_lib::{
    Error, Host, Inputs, ModelSpec, Run, RunEvent, RunOptions, StoredRun,
    analysis::ContrastVerdict,
    plan::{CompareWork, EvalWork},
    summary::Summary,
};

async fn triage() -> Inputs {
    let skill = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/triage");
    Inputs::read(&skill, skill.join("evals")).await.unwrap()
}

fn options(folder: &Path) -> RunOptions {
    let mut options = RunOptions { folder: Some(folder.into()), ..RunOptions::default() };
    options.models.target.model = Some(ModelSpec::Sim);
    options
}

#[tokio::test]
async fn a_dry_run_says_what_it_would_spend_and_writes_nothing() {
    let (scratch, plans) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (folder, heard) = (scratch.path().join("run"), plans.clone());
    let host = Host::new(move |event| {
        if let RunEvent::Planned(preview) = event {
            heard.lock().unwrap().push(preview.work.clone());
        }
    });
    let options = RunOptions { dry_run: true, ..options(&folder) };
    let run = Run::evaluate(&host, triage().await, options, EvalWork::default()).unwrap();
    assert!(matches!(run.carry_out().await.unwrap().summary, Summary::DryRun(_)));
    assert!(plans.lock().unwrap()[0].starts_with("Scoring triage") && !folder.exists());
}

#[tokio::test]
async fn a_capped_comparison_is_resumed_and_read_again() {
    let (scratch, host) = (tempfile::tempdir().unwrap(), Host::new(|_| {}));
    let mut options = options(scratch.path());
    options.limits.max_calls = Some(4);
    let work = CompareWork { against: "none".into(), repeats: 1, ..CompareWork::default() };
    Run::compare(&host, triage().await, options.clone(), work).unwrap().carry_out().await.unwrap();
    options.limits.max_calls = Some(1000);
    Run::resume(&host, scratch.path(), options).unwrap().carry_out().await.unwrap();
    let Summary::Comparison(summary) = StoredRun::open(&scratch).unwrap().summary().unwrap() else {
        panic!("the run has no verdict")
    };
    assert_eq!(summary.contrast.verdict, ContrastVerdict::Inconclusive);
    assert!(summary.contrast.tasks.len() > 2);
}

#[tokio::test]
async fn a_bad_description_is_refused_without_naming_a_flag() {
    let (host, inputs) = (Host::new(|_| {}), triage().await);
    let no_model = Run::evaluate(&host, inputs.clone(), RunOptions::default(), EvalWork::default());
    assert!(matches!(no_model, Err(Error::NoTarget)));
    let work = CompareWork { against: "none".into(), risk: 5.0, ..CompareWork::default() };
    let error = Run::compare(&host, inputs, options(Path::new("unused")), work).err().unwrap();
    assert_eq!(error.to_string(), "the run's `risk` is 5; make it from 0.000001 to 0.5");
}
