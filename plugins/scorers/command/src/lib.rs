//! `command`: the task's command exits 0, and may print a finer score.

mod printed;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use skillwhet_scorer_common::cut;
use skillwhet_sdk::{Capability, Check, Need, Result, Rollout, Score, Scorer, Task, export_scorer};

export_scorer!(Command);

/// Of each stream. Test runners and compilers end on what went wrong.
const TAIL_BYTES: usize = 1500;

#[derive(Deserialize)]
struct Command {
    command: String,
}

impl Scorer for Command {
    const CAPABILITIES: &[Capability] = &[Capability::Command];

    fn validate(task: &Task) -> Result<()> {
        if task.scoring::<Self>()?.command.trim().is_empty() {
            return Err(
                "`command` is empty, so everything would pass; write a shell command".into()
            );
        }
        task.need(Need::Command);
        Ok(())
    }

    fn score(task: &Task, rollout: &Rollout) -> Result<Score> {
        let run = rollout.run_command()?;
        Ok(task.scoring::<Self>()?.grade(run.exit_code(), &run.stdout(), &run.stderr())?)
    }
}

impl Command {
    fn grade(&self, exit_code: i32, stdout: &str, stderr: &str) -> Result<Score, String> {
        let name = format!("`{}` succeeds", cut(self.command.trim(), 100, 200));
        let output = format!("{}\n{}", tail(stdout), tail(stderr));
        let output = output.trim();
        match exit_code {
            0 => match printed::score(stdout, &name) {
                Some(score) => {
                    score.map_err(|why| format!("the command printed a bad score: {why}"))
                }
                None => Ok(Score::from_checks([Check::new(name, true, "")])),
            },
            126 | 127 => Err(format!(
                "the command could not start (exit {exit_code}: {}); install the program, or let \
                 the command see it with --allow-read",
                cut(output, 0, 300)
            )),
            // The code under test shares stdout, so nothing printed can make up for a failing exit.
            _ => {
                let feedback = format!("The command exited with {exit_code}.\n{output}");
                Ok(Score::from_checks([Check::new(name, false, feedback.trim_end())]))
            }
        }
    }
}

/// The end of a stream, without colours, blank lines and rules.
fn tail(stream: &str) -> String {
    let stream = cut(stream, 0, 16 * TAIL_BYTES);
    let mut pieces = stream.split("\u{1b}[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    plain.extend(pieces.filter_map(|it| Some(it.split_once(|c: char| c.is_ascii_alphabetic())?.1)));
    let lines = plain.lines().filter(|line| !line.trim_matches(['-', '=', '_', ' ']).is_empty());
    cut(&Vec::from_iter(lines).join("\n"), 0, TAIL_BYTES).into()
}
