//! The settings that a message can tell its reader to change.

use std::{fmt, sync::OnceLock};

use crate::model::Role;

/// Shows as a field of the library's `Options`, unless the program has [names of its own](Self::name_with).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Model(Role),
    KeyVariable(Role),
    Variables,
    AllowCommands,
    MaxCalls,
    Timeout,
    ForceSkill,
    DraftOnly,
}

static NAMES: OnceLock<fn(Setting) -> String> = OnceLock::new();

impl Setting {
    /// A remedy is part of a message that may be stored or scored far from the program that shows
    /// it, so the program says once, beforehand, what its users call each setting.
    pub fn name_with(names: fn(Setting) -> String) {
        NAMES.get_or_init(|| names);
    }

    fn field(self) -> String {
        match self {
            Setting::Model(role) => format!("models.{role}.model"),
            Setting::KeyVariable(role) => format!("models.{role}.key_var"),
            Setting::Variables => "grants.variables".into(),
            Setting::AllowCommands => "grants.commands".into(),
            Setting::MaxCalls => "limits.max_calls".into(),
            Setting::Timeout => "limits.timeout".into(),
            Setting::ForceSkill => "force_skill".into(),
            Setting::DraftOnly => "draft_only".into(),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match NAMES.get() {
            Some(name) => f.write_str(&name(*self)),
            None => write!(f, "`{}`", self.field()),
        }
    }
}
