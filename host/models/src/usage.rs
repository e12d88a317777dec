//! The figures that a server or an agent reports. A run adds them up against its caps, so one
//! that cannot be true counts as not given.

use serde_json::Value;

const MOST_DOLLARS: f64 = 1e6;

pub fn count(tokens: &Value) -> u64 {
    tokens.as_u64().filter(|count| *count <= u32::MAX.into()).unwrap_or(0)
}

pub fn dollars(cost: &Value) -> Option<f64> {
    cost.as_f64().filter(|cost| (0.0..=MOST_DOLLARS).contains(cost))
}
