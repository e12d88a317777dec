use std::sync::Arc;

use skillwhet_core::{Share, model::CallError};
use skillwhet_runner::Stop;

use crate::support::{Bench, Grader, SECOND, jobs, skill, task};

#[tokio::test(start_paused = true)]
async fn calls_in_flight_cannot_pass_the_cap_and_a_resume_does_not_refill_it() {
    let bench = Bench::new(|_| Ok(None));
    for (cap, bought) in [(0, 0), (5, 5), (5, 5), (3, 5), (21, 21)] {
        let runner = bench.runner(|parts| parts.caps.calls = cap);
        assert_eq!(runner.run_all(jobs(40)).await, Err(Stop::CapReached("calls")));
        assert_eq!((bench.calls(), runner.spend().calls()), (bought, bought as u64));
    }
}

#[tokio::test(start_paused = true)]
async fn an_unanswered_call_gives_its_share_back() {
    let bench =
        Bench::new(|n| if n < 3 { Err(CallError::Unservable("no".into())) } else { Ok(None) });
    let outcomes = bench.runner(|parts| parts.caps.calls = 3).run_all(jobs(6)).await.unwrap();
    assert_eq!(outcomes.iter().filter_map(|outcome| outcome.scored()).count(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_judges_calls_count_and_a_score_that_the_cap_stops_is_pending() {
    let mut bench = Bench::new(|_| Ok(None));
    bench.scorer = Arc::new(Grader { asks_judge: true, ..Grader::default() });
    let capped = bench.runner(|parts| parts.caps.calls = 3);
    assert_eq!(capped.run_all(jobs(2)).await, Err(Stop::CapReached("calls")));
    assert_eq!((capped.spend().target_calls, capped.spend().judge_calls), (2, 1));

    let outcomes = bench.runner(|_| {}).run_all(jobs(2)).await.unwrap();
    assert!(outcomes.iter().all(|outcome| outcome.scored().is_some()));
    assert_eq!(bench.calls(), 4);
}

#[tokio::test(start_paused = true)]
async fn the_first_call_goes_alone_and_the_rest_keep_to_the_cap_on_cost() {
    let bench = Bench::new(|_| Ok(Some(1.0)));
    for (cap, bought) in [(7.5, 7), (7.5, 7), (20.0, 20)] {
        let runner = bench.runner(|parts| parts.caps.cost = Some(cap));
        assert_eq!(runner.run_all(jobs(40)).await, Err(Stop::CapReached("cost")));
        assert_eq!(bench.calls(), bought);
    }
    assert_eq!(bench.starts()[1..7], [SECOND; 6]);
}

#[tokio::test(start_paused = true)]
async fn a_cap_on_cost_stops_at_the_first_unpriced_call() {
    let bench = Bench::new(|_| Ok(None));
    let runner = bench.runner(|parts| parts.caps.cost = Some(1.0));
    assert!(matches!(runner.run_all(jobs(40)).await, Err(Stop::Settings(_))));
    assert_eq!(bench.calls(), 1);
}

#[tokio::test(start_paused = true)]
async fn no_call_starts_after_the_cap_on_time_and_those_in_flight_are_kept() {
    let bench = Bench::new(|_| Ok(None));
    let runner = bench.runner(|parts| (parts.jobs, parts.caps.time) = (2, Some(SECOND * 5 / 2)));
    assert_eq!(runner.run_all(jobs(40)).await, Err(Stop::CapReached("time")));
    assert_eq!(bench.starts(), [0, 0, 1, 1, 2, 2].map(|seconds| seconds * SECOND));
    assert_eq!(runner.journal().spend().unwrap().calls(), 6);
}
#[tokio::test(start_paused = true)]
async fn a_resume_does_not_take_unpriced_calls_for_free_ones() {
    let bench = Bench::new(|n| Ok((n > 0).then_some(1.0)));
    for _ in 0..2 {
        bench.runner(|parts| parts.caps.cost = Some(3.0)).run_all(jobs(40)).await.unwrap_err();
    }
    assert!(bench.calls() <= 4, "{} calls", bench.calls());
}

#[tokio::test(start_paused = true)]
async fn a_stopped_evaluation_finds_all_that_is_held_and_counts_the_rest_as_pending() {
    let bench =
        Bench::new(|n| if n < 5 { Err(CallError::Unservable("no".into())) } else { Ok(None) });
    let tasks = [Arc::new(task(0))];
    // The resume stops at the first repeat, and the journal holds only later ones.
    for pending in [935, 940] {
        let runner = bench.runner(|parts| (parts.jobs, parts.caps.calls) = (1, 60));
        let (evaluation, stop) = runner.evaluate(&skill(), &tasks, 1000, Share::ONE).await;
        assert_eq!((evaluation.tally.scored, evaluation.pending), (60, pending));
        assert_eq!(
            (evaluation.tasks[0].repeats.len(), stop),
            (1000, Some(Stop::CapReached("calls")))
        );
    }
}
