//! What a model is shown. It cannot open files, so they come inline.

use std::borrow::Cow;

use serde_json::Value;
use skillwhet_core::{
    File, Skill, Task,
    model::{CallError, Request},
    size::{MIB, in_units},
    text::one_line,
};

use super::catalog::Catalog;

/// The text of one request. No model reads this much.
const MAX_BYTES: u64 = 32 * MIB;

pub struct Prompt<'a> {
    pub system: Cow<'a, str>,
    pub user: Cow<'a, str>,
    /// Whether many calls will soon share `system`, so that caching it pays.
    pub system_recurs: bool,
    /// The input of the tool that loads a skill, if it is offered.
    pub tool_schema: Option<Value>,
}

impl<'a> Prompt<'a> {
    pub fn chat(request: &'a Request) -> Self {
        let Request { system, user, .. } = request;
        Self { system: system.into(), user: user.into(), system_recurs: false, tool_schema: None }
    }

    pub fn rollout(skill: &'a Skill, task: &'a Task) -> Result<Self, CallError> {
        let mut room = BytesLeft(MAX_BYTES as usize);
        skill.markdown_files().try_for_each(|(path, text)| room.take(path, text))?;
        let user = assignment(task, room)?;
        Ok(Self { system: instructions(skill), user, system_recurs: true, tool_schema: None })
    }

    /// A rollout in which the model decides whether to load a skill.
    pub fn choice(catalog: &Catalog, task: &'a Task) -> Result<Self, CallError> {
        let (system, user) =
            (catalog.listing().into(), assignment(task, BytesLeft(MAX_BYTES as usize))?);
        Ok(Self { system, user, system_recurs: true, tool_schema: catalog.tool_schema() })
    }
}

/// The bytes that are left of a request.
struct BytesLeft(usize);

impl BytesLeft {
    fn take(&mut self, name: &str, text: &str) -> Result<(), CallError> {
        self.0 = self.0.checked_sub(text.len()).ok_or_else(|| {
            CallError::Unservable(format!(
                "{} takes the request over the limit of {}; shorten the skill or the task's \
                 files, or use an agent, which opens files itself",
                one_line(name, 200),
                in_units(MAX_BYTES)
            ))
        })?;
        Ok(())
    }
}

/// All of a skill's Markdown.
pub fn instructions(skill: &Skill) -> Cow<'_, str> {
    let mut message = Cow::from(skill.text());
    for (path, text) in skill.markdown_files().skip(1) {
        attach(message.to_mut(), path, text);
    }
    message
}

fn assignment(task: &Task, mut room: BytesLeft) -> Result<Cow<'_, str>, CallError> {
    room.take("the prompt", &task.prompt)?;
    let mut message = Cow::from(&task.prompt);
    for (path, file) in task.workspace.iter() {
        let text = readable(file)
            .unwrap_or_else(|| format!("(binary, {} bytes, not shown)", file.bytes().len()).into());
        room.take(path, &text)?;
        attach(message.to_mut(), path, &text);
    }
    Ok(message)
}

fn attach(message: &mut String, path: &str, text: &str) {
    let line_end = if text.ends_with('\n') { "" } else { "\n" };
    message.extend(["\n\n<file path=\"", path, "\">\n", text, line_end, "</file>"]);
}

/// A file's text. A few bytes in an older encoding do not make it binary.
fn readable(file: &File) -> Option<Cow<'_, str>> {
    // Decoding a large binary file would take three times its size.
    if encoding_rs::Encoding::for_bom(file.bytes()).is_none() && file.bytes().contains(&0) {
        return None;
    }
    let (text, ..) = encoding_rs::UTF_8.decode(file.bytes());
    let undecoded = text.matches(char::REPLACEMENT_CHARACTER).count();
    (!text.contains('\0') && undecoded * 10 <= file.bytes().len()).then_some(text)
}
