//! Telling an outage from an answer, and one outage from another.

use std::{fmt::Display, time::Duration};

use skillwhet_core::{
    model::CallError,
    text::{clip, one_line},
};

use super::transcript::Failure;
use crate::cause::{Cause, Symptoms};

/// How an agent's own notice of an outage begins.
const NOTICES: &[&str] = &[
    "api error: 4",
    "api error: 5",
    "api error: rate limit",
    "claude ai usage limit",
    "claude usage limit",
    "usage limit reached",
    "usage limit exceeded",
    "you've hit your",
    "you have hit your",
    "you've reached your usage",
    "you have reached your usage",
    "you exceeded your current quota",
    "you have exhausted your",
    "you're out of extra usage",
    "5-hour limit reached",
    "weekly limit reached",
    "session limit reached",
    "rate limit reached",
    "rate limit exceeded",
    "rate limited",
    "429 too many requests",
    "quota exceeded",
    "credit balance is too low",
    "invalid api key ·",
    "not logged in ·",
    "please run /login",
];
/// After such words, these make them the subject of a sentence.
const ABOUT: [&str; 5] = [" means", " is ", " errors", "\"", "`"];

/// Whether this is an outage that an agent printed as if it were an answer: a short text that
/// opens as such notices do.
pub fn is_notice(output: &str) -> bool {
    if output.trim().len() > 400 || output.trim().lines().count() > 3 {
        return false;
    }
    let lower = output.to_lowercase().replace('’', "'");
    let text = lower.trim_start_matches(|c: char| !c.is_alphanumeric());
    let text = text.strip_prefix("error:").map_or(text, str::trim_start);
    let mut rests = NOTICES.iter().filter_map(|notice| text.strip_prefix(notice));
    rests.any(|rest| !ABOUT.iter().any(|word| rest.starts_with(word)))
}

/// `flag` is the role's, as in `--target`.
pub fn classify(
    agent: &str,
    flag: &str,
    failure: &Failure,
    resets_in: Option<Duration>,
) -> CallError {
    let clues = &failure.words.to_lowercase();
    let words = one_line(&clip(&failure.words, 500), 600);
    let say = |remedy: &str| format!("{agent} gave no answer ({words}); {remedy}");
    let status = failure.status.and_then(|it| it.try_into().ok()).or_else(|| status_in(clues));
    let cause = match resets_in {
        Some(_) => Cause::Quota,
        None => Cause::of(Symptoms { status, clues, wait: None }),
    };
    match cause {
        Cause::Quota => {
            let when = |wait: Duration| format!(" for {} min more", wait.as_secs().div_ceil(60));
            let message = say(&format!(
                "the usage limit is reached{}; --wait-for-quota sleeps through one that resets \
                 before --stop-at and --max-time",
                resets_in.map(when).unwrap_or_default()
            ));
            CallError::Quota { message, resets_in }
        }
        Cause::Overflow => CallError::Unservable(say("shorten the task or the skill")),
        Cause::Filter => CallError::Unservable(say("reword the task, or use another model")),
        Cause::Login => CallError::Login(say(&format!(
            "log in to it again, or name the variable that holds a key with {flag}-key-var"
        ))),
        Cause::Address => CallError::Settings(say(&format!(
            "check the model that {flag} names, and update the agent"
        ))),
        // An agent writes its own requests, so the next one may differ.
        Cause::Busy | Cause::Request => CallError::Transient {
            message: say("if this lasts, try the set-up with `skillwhet doctor`"),
            retry_after: (status == Some(429)).then_some(Duration::ZERO),
        },
    }
}

/// An HTTP status that the words give as one.
fn status_in(clues: &str) -> Option<u16> {
    ["status ", "status: ", "api error: ", "\"code\":"].iter().find_map(|lead| {
        let digits = clues.split_once(lead)?.1.trim_start().get(..3)?;
        digits.parse().ok().filter(|status| (400..600).contains(status))
    })
}

/// A full disk, say, or too many processes.
pub fn of_this_machine(error: impl Display) -> CallError {
    let message = format!("the agent cannot be started: {error}");
    CallError::Transient { message, retry_after: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_is_told_from_an_answer_about_one() {
        for notice in [
            "You’ve hit your limit · resets 3pm (UTC)",
            "Claude AI usage limit reached|1800000000",
            "Error: Rate limit exceeded. Try again in 20s.\n",
            "Invalid API key · Please run /login",
            "API Error: 529 overloaded",
        ] {
            assert!(is_notice(notice), "{notice}");
        }
        for answer in [
            "Invalid API key",
            "The log shows an invalid API key, so rotate it.",
            "Rate limit exceeded means that the client must back off.",
            "Tell them: you've hit your limit.",
        ] {
            assert!(!is_notice(answer), "{answer}");
        }
    }

    #[test]
    fn words_alone_class_a_failure() {
        let class = |words: &str| {
            classify("agent", "--target", &Failure { status: None, words: words.into() }, None)
        };
        assert!(matches!(class("You've hit your usage limit."), CallError::Quota { .. }));
        assert!(matches!(class("unexpected status 401 Unauthorized"), CallError::Login(_)));
        assert!(matches!(class("last status: 429, for this API key"), CallError::Transient { .. }));
        assert!(matches!(class("Prompt is too long"), CallError::Unservable(_)));
        assert!(matches!(class("error: unknown option '--x'"), CallError::Settings(_)));
    }
}
