//! Why a server or an agent gave no answer. The status alone does not tell: a spent quota comes as
//! 400, 402, 403 or 429, a 403 may be a content filter, and an agent often gives none.

use std::time::Duration;

/// If a server asks for a longer wait than this, the run stops and can be resumed.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "insufficient credit",
    "insufficient balance",
    "credit balance",
    "billing_error",
    "billing_hard_limit",
    "spend_limit",
    "spending limit",
    "api usage limits",
    "key limit exceeded",
    "budget_exceeded",
    "out of credits",
    "out of extra usage",
];
const LONG_WINDOW: &[&str] =
    &["per day", "per-day", "per_day", "perday", "daily", "weekly", "monthly", "hour limit"];
const QUOTA: &[&str] = &[
    "current quota",
    "quota exceeded",
    "usage limit",
    "usage_limit",
    "session limit",
    "hit your",
    "exhausted your",
];
/// These mark a passing fault whatever else the message says, since a needless retry costs less
/// than a needless stop.
const TRANSIENT: &[&str] = &[
    "per min",
    "per-min",
    "per_min",
    "perminute",
    "per second",
    "/min",
    "request limit",
    "overloaded",
    "at capacity",
    "high demand",
    "high load",
    "is busy",
    "too busy",
    "is loading",
    "throttl",
    "concurren",
    "temporarily",
    "shortly",
    "in a moment",
    "not your",
    "your rate limit",
];
const OVERFLOW: &[&str] = &[
    "context_length",
    "context length",
    "context window",
    "context size",
    "context limit",
    "maximum model length",
    "prompt is too long",
    "input is too long",
    "input token count",
    "request too large",
    "request_too_large",
    "string_above_max_length",
];
const FILTER: &[&str] = &[
    "content_filter",
    "content filter",
    "content_policy",
    "content management policy",
    "moderation",
    "flagged",
    "usage policy",
    "safety filter",
    "safety settings",
    "response was blocked",
];
const BAD_KEY: &[&str] = &[
    "invalid_api_key",
    "invalid api key",
    "incorrect api key",
    "api key not valid",
    "api_key_invalid",
    "authentication_error",
    "permission_error",
];
/// These count only in an agent's own messages. In a server's, they may be about anything.
const SIGNED_OUT: &[&str] = &[
    "/login",
    "log in",
    "logged in",
    "sign in",
    "api key",
    "api_key",
    "unauthorized",
    "authenticat",
    "auth method",
    "token has expired",
    "google_cloud_project",
    "gemini code assist",
];
const NO_MODEL: &[&str] = &[
    "model_not_found",
    "not_found_error",
    "invalid model",
    "not a valid model",
    "unknown model",
    "unexpected endpoint",
    "model not found",
    "selected model",
    "unknown option",
    "unknown argument",
    "unexpected argument",
];
const BAD_REQUEST: &[&str] = &["invalid_request", "unsupported"];

/// What is known of a failure.
pub struct Symptoms<'a> {
    /// `None` where the failure came with none.
    pub status: Option<u16>,
    /// The message with its codes and details, in lowercase.
    pub clues: &'a str,
    /// How long the caller was told to wait.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A rate limit, or trouble on the server.
    Busy,
    Quota,
    Login,
    Overflow,
    Filter,
    /// The URL, the model's name or an agent's option.
    Address,
    /// Something else in the request.
    Request,
}

impl Cause {
    pub fn of(Symptoms { status, clues, wait }: Symptoms) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| clues.contains(phrase));
        let is_long = wait.is_some_and(|wait| wait > LONGEST_WAIT);
        // An error inside a success has as little status as an agent's.
        match status.unwrap_or(200) {
            401 | 407 => Cause::Login,
            402 => Cause::Quota,
            413 => Cause::Overflow,
            300..400 | 404 | 405 | 410 | 501 => Cause::Address,
            // One request that is larger than a whole minute's allowance will never fit.
            code @ ..=500 if says(OVERFLOW) && (code != 429 || says(&["too large"])) => {
                Cause::Overflow
            }
            _ if is_long => Cause::Quota,
            498.. => Cause::Busy,
            429 if wait.is_some() => Cause::Busy,
            _ if says(NO_CREDIT) && !says(&["per min"]) => Cause::Quota,
            _ if (says(TRANSIENT) || names_seconds(clues))
                && !says(FILTER)
                && !says(&["perday", "per day"]) =>
            {
                Cause::Busy
            }
            200 | 403 | 429 if says(LONG_WINDOW) || says(QUOTA) => Cause::Quota,
            403 if says(&["quota"]) => Cause::Quota,
            408 | 409 | 423..=425 | 429 => Cause::Busy,
            _ if says(FILTER) => Cause::Filter,
            _ if says(NO_MODEL) => Cause::Address,
            403 => Cause::Login,
            _ if says(BAD_KEY) || (status.is_none() && says(SIGNED_OUT)) => Cause::Login,
            200 if !says(BAD_REQUEST) => Cause::Busy,
            _ => Cause::Request,
        }
    }
}

/// Whether the words say to come back within seconds, as in "retry in 2.5s".
fn names_seconds(clues: &str) -> bool {
    let leads = ["retry in ", "retry after ", "again in ", "again after "];
    leads.iter().filter_map(|lead| Some(clues.split_once(lead)?.1)).any(|rest| {
        let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ' ');
        unit.len() < rest.len() && (unit.starts_with('s') || unit.starts_with("ms"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_server_is_busy_whatever_else_it_mentions() {
        for (status, clues) in [
            (Some(429), "resource has been exhausted (e.g. check quota)."),
            (Some(429), "quota exceeded for requests per minute; see your daily usage"),
            (Some(429), "requests are being throttled (not your usage limit)"),
            (Some(429), "quota exceeded for model m. please retry in 2s."),
            (Some(429), "20 requests/min; upgrade to a monthly plan for more"),
            (Some(503), "the daily quota service is down"),
            (Some(500), "unknown model state"),
            (Some(400), "the selected model is at capacity"),
            (None, "selected model is at capacity. please try a different model."),
            (None, "you've hit your rate limit"),
        ] {
            assert_eq!(Cause::of(Symptoms { status, clues, wait: None }), Cause::Busy, "{clues}");
        }
        let wait = Some(Duration::from_secs(2));
        let clues = "insufficient_quota: you exceeded your current quota";
        assert_eq!(Cause::of(Symptoms { status: Some(429), clues, wait }), Cause::Busy);
    }
}
