//! `cmd:`: any agent that takes a prompt on stdin and prints its answer.

use std::{
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use skillwhet_confine::{Launch, PrivateDirs, ProcessExit};
use skillwhet_core::{
    Setting::AllowRead,
    model::{CallError, Role},
    size::in_units,
    text::one_line,
};

use super::{
    Assignment, Driver, Purpose, fault, skills,
    transcript::{Failure, MAX_ANSWER_BYTES, Transcript},
};
use crate::{Confinement, ConnectError, Connection};

/// Programs whose first argument is the real program.
const INTERPRETERS: &[&str] = &["sh", "bash", "zsh", "python", "node", "bun", "ruby", "perl"];

pub struct Shell {
    command: String,
    installation: Vec<PathBuf>,
    /// A script that is named from the user's own folder, where the command does not start.
    nearby_script: Option<PathBuf>,
    role: Role,
    confinement: Arc<Confinement>,
}

impl Shell {
    pub fn new(
        command: &str,
        connection: &Connection,
        confinement: Arc<Confinement>,
    ) -> Result<Self, ConnectError> {
        let role = connection.role;
        if let Some(name) = connection.params.keys().next() {
            return Err(ConnectError::UnknownParam { name: one_line(name, 80), role });
        }
        // To name a program is to grant it, but not the files that it is pointed at.
        let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let first = words.find(|word| !word.contains('=') && *word != "exec").unwrap_or_default();
        let program = first.rsplit('/').next().unwrap_or_default();
        let program = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let script = words.find(|word| !word.starts_with('-')).map(Path::new);
        let script = script.filter(|path| INTERPRETERS.contains(&program) && path.is_file());
        let nearby_script = script.filter(|path| path.is_relative()).map(PathBuf::from);
        let script = script.filter(|path| path.is_absolute());
        let files = confinement.find(first).into_iter().chain(script.map(PathBuf::from));
        let installation = files.flat_map(|file| confinement.installation(&file)).collect();
        Ok(Self { command: command.into(), installation, nearby_script, role, confinement })
    }

    async fn run(&self, assignment: Assignment<'_>) -> io::Result<(Vec<u8>, ProcessExit)> {
        let Assignment { dirs, prompt, purpose, .. } = assignment;
        let script = Launch::script(dirs, &self.command)?;
        let mut launch = Launch { read: self.installation.clone(), network: true, ..script };
        let input = match purpose {
            Purpose::Task { skill, .. } => {
                let folder = match skills::is_blank(skill) {
                    // With no skill, a command that reads the file finds it empty.
                    true => dirs.put("none/SKILL.md", "")?.with_file_name(""),
                    false => dirs.workspace().join(skills::place(self.skill_folder(), skill)),
                };
                launch.env("SKILL_DIR", folder);
                prompt
            }
            Purpose::Chat(system) => &format!("{system}\n\n{prompt}"),
        };
        let mut stdout = Vec::new();
        let listen = |bytes: &[u8]| {
            stdout.extend(bytes);
            if stdout.len() as u64 > MAX_ANSWER_BYTES {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let finished = self.confinement.run(dirs, &launch, input.as_bytes(), listen).await?;
        Ok((stdout, finished))
    }

    fn failure(&self, dirs: &PrivateDirs, code: i32, output: &str) -> CallError {
        let words = format!("exit code {code}: {}", dirs.without_name(output));
        let is_missing = |script: &PathBuf| !dirs.workspace().join(script).exists();
        if matches!(code, 126 | 127) || self.nearby_script.as_ref().is_some_and(is_missing) {
            return CallError::Settings(format!(
                "the command cannot run ({}); it starts in a fresh workspace, so give whole paths, \
                 and grant what else it reads with {AllowRead} DIR",
                one_line(&words, 400)
            ));
        }
        fault::classify("the command", self.role, &Failure::said(words), None)
    }
}

#[async_trait]
impl Driver for Shell {
    fn skill_folder(&self) -> &'static str {
        ".agents/skills"
    }

    fn shows_triggering(&self) -> bool {
        false
    }

    async fn drive(&self, assignment: Assignment<'_>) -> Result<Transcript, CallError> {
        let (stdout, ProcessExit { code, stderr }) =
            self.run(assignment).await.map_err(fault::of_this_machine)?;
        let mut transcript = Transcript::default();
        let Some(code) = code else {
            transcript.cut_off(&format!("{} in one answer", in_units(MAX_ANSWER_BYTES)));
            return Ok(transcript);
        };
        transcript.answer = String::from_utf8_lossy(&stdout).trim_end().into();
        let (answer, purpose) = (&transcript.answer, assignment.purpose);
        let said = if answer.is_empty() { &stderr } else { answer };
        // Where errors are the subject, one can be the answer.
        let is_subject =
            || ["error", "exception", "fatal", "panic"].iter().any(|it| is_asked_for(it, purpose));
        let is_error = fault::is_error(answer)
            && match is_subject() {
                true => fault::is_about_a_server(answer) && !has_expected_text(answer, purpose),
                false => fault::is_about_a_server(answer) || !fault::is_language_error(answer),
            };
        if code != 0 || ((is_error || fault::is_notice(said)) && !is_asked_for(said, purpose)) {
            return Err(self.failure(assignment.dirs, code, &format!("{stderr} {answer}")));
        }
        if answer.is_empty() && (wants_reply(purpose) || !stderr.trim().is_empty()) {
            transcript.error_if_idle =
                Some(self.failure(assignment.dirs, code, &format!("no output {stderr}")));
        }
        Ok(transcript)
    }
}

/// A task that is scored on its files needs none, and a request with no instructions only asks
/// whether the command runs.
fn wants_reply(purpose: Purpose) -> bool {
    match purpose {
        Purpose::Task { task, .. } => !task.is_graded_on_files,
        Purpose::Chat(system) => !system.is_empty(),
    }
}

/// Whether the task or the skill has these very words, as a label to choose, say.
fn is_asked_for(words: &str, purpose: Purpose) -> bool {
    let Purpose::Task { task, skill, .. } = purpose else { return false };
    let words = words.trim().trim_end_matches('.').to_lowercase();
    let mut texts = task.strings().into_iter().chain([skill.text()]);
    texts.any(|text| text.to_lowercase().contains(&words))
}

/// Whether the answer has a text that the task's checks name.
fn has_expected_text(answer: &str, purpose: Purpose) -> bool {
    let Purpose::Task { task, .. } = purpose else { return false };
    let answer = answer.to_lowercase();
    let is_telling =
        |text: &&str| text.len() > 2 && *text != task.id && !text.eq_ignore_ascii_case("error");
    task.strings().into_iter().filter(is_telling).any(|text| answer.contains(&text.to_lowercase()))
}
