//! A scorer that does what its scoring's `act` says. It lists no capability, so that a suite
//! can use it with no grant.

mod wasi;

use std::{
    hint::black_box,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde::Deserialize;
use serde_json::{Value, json};
use skillwhet_sdk::{Check, Need, Result, Rollout, Score, Scorer, Task, export_scorer, log};

#[derive(Deserialize)]
struct Scoring {
    act: Act,
    #[serde(default)]
    path: String,
    /// How far to go, in the act's own unit. Without it, an act passes any default limit.
    amount: Option<u32>,
    /// What `validate` declares, `amount` times over. An unknown name is taken for a tool's.
    #[serde(default)]
    needs: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Act {
    Pass,
    Fail,
    /// Reports all that the call was handed, as JSON.
    Inspect,
    /// `amount` rounds.
    Loop,
    /// `amount` milliseconds.
    Sleep,
    /// `amount` MiB.
    Allocate,
    /// `amount` frames.
    Recurse,
    Panic,
    Exit,
    Error,
    Nan,
    Seven,
    /// `amount` bytes of feedback.
    Flood,
    /// Returns `amount` checks.
    Checks,
    /// Logs `amount` lines, prints to stdout and stderr, and returns an error.
    Chatter,
    /// Puts a terminal escape in its feedback.
    Escape,
    /// Holds `amount` folders.
    Handles,
    /// Holds `path` open `amount` times.
    Open,
    /// Solved, with the content as feedback, if `path` can be read in any way.
    Read,
    /// Reports the content that `path` had in the starting workspace.
    ReadStart,
    /// Solved if `path` can be written.
    Write,
    /// Solved if it can make a socket. It connects to nothing.
    Socket,
    /// Reports how many calls this instance has served.
    Remember,
    /// Reports the time, random numbers, the environment and the arguments.
    Clock,
    Judge,
    Command,
}

struct Unruly;

impl Scorer for Unruly {
    fn validate(task: &Task) -> Result<()> {
        let Scoring { needs, amount, .. } = task.scoring()?;
        for name in needs.iter().cycle().take(needs.len() * amount.unwrap_or(1) as usize) {
            task.need(match name.as_str() {
                "workspace" => Need::Workspace,
                "trace" => Need::Trace,
                "command" => Need::Command,
                "trigger" => Need::Trigger,
                tool => Need::Tool(tool),
            });
        }
        Ok(())
    }

    fn score(task: &Task, rollout: &Rollout) -> Result<Score> {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let Scoring { act, path, amount, .. } = task.scoring()?;
        let rounds = 0..amount.map_or(u64::MAX, u64::from);
        let amount = |default| amount.unwrap_or(default) as usize;
        Ok(match act {
            Act::Pass => solved(""),
            Act::Fail => verdict(false, "The task says to fail."),
            Act::Inspect => solved(inspect(task, rollout)?),
            Act::Loop => solved(rounds.map(black_box).fold(0, u64::wrapping_add)),
            Act::Sleep => solved(wasi::sleep(amount(3_600_000) as u64)),
            Act::Allocate => solved(black_box(vec![0_u8; amount(1024) << 20]).len()),
            Act::Recurse => solved(recurse(amount(u32::MAX))),
            Act::Panic => panic!("the task says to panic"),
            Act::Exit => wasi::exit(),
            Act::Error => return Err("the task says to give up".into()),
            Act::Nan => Score { soft: f64::NAN, ..solved("") },
            Act::Seven => Score { soft: 7.0, ..solved("") },
            Act::Flood => solved("x".repeat(amount(32 << 20))),
            Act::Checks => Score::from_checks(vec![Check::new("acts", true, ""); amount(20_000)]),
            Act::Chatter => {
                (0..amount(10_000)).for_each(|line| log(&format!("line {line}")));
                wasi::print("to stdout\n", "to stderr\u{1b}[2J\n")?;
                return Err("enough said".into());
            }
            Act::Escape => solved("\u{1b}[2J"),
            Act::Handles => {
                solved(Vec::from_iter((0..amount(200_000)).map(|_| task.files())).len())
            }
            Act::Open => {
                solved(rounds.map(|_| wasi::open(&path)).collect::<Result<Vec<_>>>()?.len())
            }
            Act::Read => read(task, rollout, &path),
            Act::ReadStart => solved(task.starting_workspace().read_to_string(&path)?),
            Act::Write => attempt(wasi::write(&path)),
            Act::Socket => attempt(wasi::socket()),
            Act::Remember => solved(CALLS.fetch_add(1, Ordering::Relaxed) + 1),
            Act::Clock => solved(wasi::surroundings()),
            Act::Judge => solved(rollout.ask_judge("Is it right?").is_ok()),
            Act::Command => solved(rollout.run_command().is_ok()),
        })
    }
}

export_scorer!(Unruly);

fn verdict(passed: bool, feedback: impl ToString) -> Score {
    Score::from_checks([Check { name: "acts".into(), passed, feedback: feedback.to_string() }])
}

fn solved(feedback: impl ToString) -> Score {
    verdict(true, feedback)
}

fn attempt(result: Result<()>) -> Score {
    result.map_or_else(|denial| verdict(false, denial), |()| solved(""))
}

/// Keeps nothing in linear memory, so that it is the native stack that fills. The optimiser
/// cannot turn this arithmetic into a loop.
fn recurse(depth: usize) -> usize {
    if depth == 0 { 1 } else { recurse(depth - 1).rotate_left(1).wrapping_mul(depth) ^ 1 }
}

/// One check for each way to read.
fn read(task: &Task, rollout: &Rollout, path: &str) -> Score {
    let tries = [
        ("task files", task.files().read_to_string(path)),
        ("workspace", rollout.workspace().read_to_string(path)),
        ("wasi", wasi::read(path)),
    ];
    let hard = tries.iter().any(|(_, content)| content.is_ok());
    let checks = tries.into_iter().filter(|(_, content)| content.is_ok() == hard);
    let checks = checks.map(|(way, content)| Check {
        name: way.into(),
        passed: hard,
        feedback: content.unwrap_or_else(|denial| denial.to_string()),
    });
    Score::from_checks(checks)
}

fn inspect(task: &Task, rollout: &Rollout) -> Result<Value> {
    let calls = rollout.tool_calls().into_iter();
    let calls = calls.map(|call| json!([call.name(), call.input(), call.output(), call.failed()]));
    Ok(json!({
        "id": task.id(),
        "prompt": task.prompt(),
        "scoring": task.scoring::<Value>()?,
        "fields": task.fields::<Value>()?,
        "files": task.files().paths(),
        "answer": rollout.answer(),
        "workspace": rollout.workspace().paths(),
        "tool_calls": Vec::from_iter(calls),
        "skill_loaded": rollout.skill_loaded(),
    }))
}
