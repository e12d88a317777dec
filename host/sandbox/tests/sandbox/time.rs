//! These run on one thread, so a call that never yielded would hang them.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use serde_json::json;
use skillwhet_core::plugin::Scorer;
use skillwhet_sandbox::PluginLimits;

use crate::support::*;

fn short() -> PluginLimits {
    let time = Duration::from_millis(200);
    PluginLimits { run_time: time, sleep_time: time, ..PluginLimits::default() }
}

#[tokio::test]
async fn a_loop_is_stopped() {
    let scorers = scorers(short()).await;
    assert_eq!(problem(&scorers, json!({"act": "loop"})).await, "ran for more than 0.2 s");
    assert_eq!(feedback(&scorers, json!({"act": "loop", "amount": 1000})).await, "499500");
}

#[tokio::test]
async fn a_long_sleep_is_stopped() {
    let scorers = scorers(short()).await;
    assert_eq!(problem(&scorers, json!({"act": "sleep"})).await, "slept for more than 0.2 s");
    assert_eq!(feedback(&scorers, json!({"act": "sleep", "amount": 1})).await, "awake");
}

#[tokio::test]
async fn a_loop_lets_other_tasks_run_and_can_be_dropped() {
    let scorers =
        scorers(PluginLimits { run_time: Duration::MAX, ..PluginLimits::default() }).await;
    let endless = join_all((0..64).map(|_| score(&scorers, json!({"act": "loop"}))));
    assert!(tokio::time::timeout(Duration::from_millis(30), endless).await.is_err());
    assert!(score(&scorers, json!({"act": "pass"})).await.unwrap().hard);
}

#[tokio::test]
async fn time_taken_by_others_is_not_charged() {
    let scorers = scorers(short()).await;
    let hog = async {
        for _ in 0..30 {
            std::thread::sleep(Duration::from_millis(15));
            tokio::task::yield_now().await;
        }
    };
    let work = |index| {
        let amount = if index % 32 == 0 { 20_000_000 } else { 1000 };
        score(&scorers, json!({"act": "loop", "amount": amount}))
    };
    let endless = score(&scorers, json!({"act": "loop"}));
    let (endless, scores, ()) = tokio::join!(endless, join_all((0..256).map(work)), hog);
    assert!(endless.is_err());
    assert!(scores.into_iter().all(|score| score.unwrap().hard));
}

#[tokio::test]
async fn waiting_for_a_grant_is_not_charged_and_holds_nobody_up() {
    let scorers = scorers(short()).await;
    let (task, rollout) = (task(json!({"mode": "asker", "asks": 1})), rollout());

    let slow = Arc::new(FakeGrants { delay: Duration::from_millis(400), ..FakeGrants::default() });
    assert!(scorers.score(&task, &rollout, slow).await.unwrap().hard);

    let stuck = Arc::new(FakeGrants { delay: Duration::from_secs(3600), ..FakeGrants::default() });
    let all_asking = async {
        while stuck.requests.lock().unwrap().len() < 256 {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        _ = join_all((0..256).map(|_| scorers.score(&task, &rollout, stuck.clone()))) => {
            panic!("the calls ended before the judge replied")
        }
        () = all_asking => {}
    }
}
