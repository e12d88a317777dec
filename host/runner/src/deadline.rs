//! Giving one try its time.

use std::pin::pin;

use skillwhet_core::{Progress, progress::ticks};
use tokio::time::timeout;

pub enum Late {
    /// The model or its tools were at work to the end.
    Working,
    /// Nothing was heard in the second half of the time, so the server may be dead.
    Silent,
}

pub async fn within<T>(progress: &Progress, call: impl Future<Output = T>) -> Result<T, Late> {
    let mut call = pin!(call);
    let mut steps = 0;
    for _half in 0..2 {
        steps = progress.signs().steps;
        for tick in ticks(progress.timeout / 2) {
            if let Ok(result) = timeout(tick, &mut call).await {
                return Ok(result);
            }
        }
    }
    let signs = progress.signs();
    Err(if signs.runs_tool || signs.steps > steps { Late::Working } else { Late::Silent })
}
