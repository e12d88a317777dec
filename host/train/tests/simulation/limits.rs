//! When a run stops, and why.

use skillwhet_core::{Rollout, Split};
use skillwhet_train::history::{FinishReason, History};

use crate::{bench::Bench, world::Family};

/// Every rule is sound, and nothing else goes wrong.
const KIND: Family =
    Family { ceiling: 1.0, clutter: -0.02, rules: [1.0, 0.0, 0.0, 0.0, 0.0], ..Family::USUAL };

fn reason(history: &History) -> FinishReason {
    history.finish.as_ref().unwrap().reason
}

#[test]
fn it_stops_by_itself_when_nothing_is_left() {
    let history = Bench::new(KIND, 1).train(5000);
    assert!(
        reason(&history) == FinishReason::NothingLeft
            && history.spend.calls() < 600
            && history.last_accepted().is_some(),
        "{:?} after {}",
        reason(&history),
        history.spend
    );
}

#[test]
fn it_says_when_val_fails_in_ways_that_train_never_shows() {
    let mut bench = Bench::new(KIND, 1);
    bench.intercept(|_, task, rollout| {
        let extra = if task.split == Split::Val { "signature: failed" } else { "" };
        Ok(Rollout { answer: format!("{}{extra}", rollout.answer), ..rollout })
    });
    assert_eq!(reason(&bench.train(5000)), FinishReason::ValDiffers);
}

#[test]
fn epochs_limit_the_train_rollouts_and_prompt_fresh_notes() {
    let mut bench = Bench::new(Family::USUAL, 1);
    bench.settings.epochs = Some(3);
    let history = bench.train(5000);
    assert_eq!((reason(&history), history.observations.len()), (FinishReason::Epochs, 3 * 24));
    let requests = bench.world.requests.lock().unwrap();
    assert!(requests.iter().any(|request| request.contains("has just ended") && request.contains("<notes>\nnoted")));
    assert_eq!(history.gates.len(), 1);
}

#[test]
fn a_target_score_ends_the_editing() {
    let mut bench = Bench::new(KIND, 1);
    let unlimited = Bench::new(KIND, 1).train(600);
    bench.settings.target_score = Some(0.7);
    let history = bench.train(600);
    assert!(
        reason(&history) == FinishReason::TargetScore
            && history.observations.len() < unlimited.observations.len()
    );
}

#[test]
fn an_extension_goes_on_and_a_plain_resume_buys_nothing() {
    let bench = Bench::new(Family::USUAL, 1);
    let first = bench.train(80);
    assert_eq!(bench.train(80).spend, first.spend);
    let extended = bench.train(300);
    assert!(extended.spend.calls() > 80 && extended.steps.starts_with(&first.steps));
}

#[test]
fn requests_tell_the_state_of_the_run_and_stay_bounded() {
    let mut bench = Bench::new(Family { train: 60, conventions: 14, ..Family::USUAL }, 1);
    bench.settings.editor.rejected = 1000;
    bench.train(600);
    let requests = bench.world.requests.lock().unwrap();
    for part in ["<other_version>", "<solved task=", "<totals>", "<on_trial>", "<rejected>"] {
        assert!(requests.iter().any(|request| request.contains(part)), "{part}");
    }
    for rejected in
        requests.iter().filter_map(|it| it.split_once("<rejected>")?.1.split_once("</rejected>"))
    {
        assert!(rejected.0.len() < 4200 && !rejected.0.contains("rewrote"), "{}", rejected.0);
    }
}
