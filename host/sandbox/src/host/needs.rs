//! What a scorer declares, while it validates a task, that it needs of the target.

use skillwhet_core::{plugin::Need, text::one_line};

use super::TaskPart;
use crate::call::Abort;

/// Needs are kept for every task, so they may take this many bytes, and a few times as many as
/// the scoring object that they come from.
const BASE_BYTES: usize = 4096;
const BYTES_PER_SCORING_BYTE: usize = 4;

pub struct Needs {
    declared: Vec<Need>,
    bytes_left: usize,
}

impl Needs {
    pub fn new(part: &TaskPart) -> Self {
        let scoring = serde_json::to_vec(part.fields()).expect("JSON has string keys");
        let bytes_left = BASE_BYTES + BYTES_PER_SCORING_BYTE * scoring.len();
        Self { declared: Vec::new(), bytes_left }
    }

    pub fn add(&mut self, name: &str, part: &TaskPart) -> Result<(), Abort> {
        let too_many = || Abort("declared more needs than the task's scoring accounts for".into());
        self.bytes_left = self.bytes_left.checked_sub(name.len()).ok_or_else(too_many)?;
        let need = match (name, name.split_once(':')) {
            ("workspace", _) => Need::Workspace,
            ("trace", _) => Need::Trace,
            ("trigger", _) => Need::Trigger,
            ("command", _) => {
                let lacking = || Abort("needs a `command` that the task's scoring lacks".into());
                let command = part.command().ok_or_else(lacking)?;
                // Unlike the other needs, this one is longer than its name.
                self.declared.retain(|need| !matches!(need, Need::Command(_)));
                Need::Command(command.into())
            }
            (_, Some(("tool", tool))) => Need::Tool(tool.into()),
            (_, Some(("tool-input", text))) => Need::ToolInput(text.into()),
            _ => {
                return Err(Abort(format!(
                    "needs `{}`; the needs are workspace, trace, tool:NAME, tool-input:TEXT, \
                     command and trigger",
                    one_line(name, 80)
                )));
            }
        };
        self.declared.push(need);
        Ok(())
    }

    /// The needs of a task that its scorer accepted.
    pub fn finish(mut self, part: &TaskPart) -> Result<Vec<Need>, Abort> {
        self.declared.dedup();
        if self.declared.contains(&Need::Trigger) {
            if self.declared.len() > 1 {
                return Err(Abort(
                    "needs `trigger` and more besides; declare `trace` instead".into(),
                ));
            }
            if part.task.should_trigger.is_none() {
                return Err(Abort(
                    "needs `trigger`, so the task must have `should_trigger`".into(),
                ));
            }
        }
        Ok(self.declared)
    }
}
