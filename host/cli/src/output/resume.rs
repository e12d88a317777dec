//! The command that takes a run on.

use skillwhet_lib::Resumption;
use skillwhet_runner::Caps;

use super::shell_word;

/// It asks again for what is never stored, since that may be a key.
pub fn command(Resumption { run, variables, urls, headers, .. }: &Resumption) -> String {
    let mut command = format!("skillwhet resume {}", shell_word(run));
    command.extend(variables.iter().map(|name| format!(" --env {name}=<its value>")));
    command.extend(urls.iter().map(|role| format!(" --{role}-url <its URL>")));
    command
        .extend(headers.iter().map(|(role, name)| format!(" --{role}-header {name}=<its value>")));
    command
}

/// With twice each of the run's caps, and at least `least_calls`.
pub fn with_more(resumption: &Resumption, least_calls: u64) -> String {
    let Caps { calls, cost, time } = resumption.caps;
    let words = [
        Some(command(resumption)),
        (calls < u64::MAX)
            .then(|| format!("--max-calls {}", calls.saturating_mul(2).max(least_calls))),
        cost.map(|cost| format!("--max-cost {}", 2.0 * cost)),
        time.map(|time| format!("--max-time {}", time.as_secs().saturating_mul(2).max(1))),
    ];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

/// What to do instead, if a scorer of the suite is at fault.
pub fn after_mending(Resumption { run, can_rescore, .. }: &Resumption) -> String {
    match can_rescore {
        true => format!("mend the suite, then: skillwhet eval --rescore {}", shell_word(run)),
        false => "mend the suite, and start a new run; this one keeps the suite that it began with"
            .into(),
    }
}
