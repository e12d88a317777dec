//! The models of a run.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillwhet_core::model::Role;
use skillwhet_models::{ModelSpec, Price};

use super::offering::Offering;
use crate::flags::{MeasureFlags, ModelFlags, RoleFlags};

/// Something for each role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Roles<T> {
    pub target: T,
    pub editor: T,
    pub judge: T,
}

impl<T> Roles<T> {
    pub fn get(&self, role: Role) -> &T {
        match role {
            Role::Target => &self.target,
            Role::Editor => &self.editor,
            Role::Judge => &self.judge,
        }
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Role) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self {
            target: make(Role::Target)?,
            editor: make(Role::Editor)?,
            judge: make(Role::Judge)?,
        })
    }
}

impl From<ModelFlags> for Roles<RoleFlags> {
    fn from(ModelFlags { target, editor, judge }: ModelFlags) -> Self {
        Self { target: target.into(), editor: editor.into(), judge: judge.into() }
    }
}

impl From<&MeasureFlags> for Roles<RoleFlags> {
    fn from(MeasureFlags { target, judge, .. }: &MeasureFlags) -> Self {
        Self { target: target.clone().into(), judge: judge.clone().into(), ..Self::default() }
    }
}

impl Roles<RoleFlags> {
    /// With no `--editor`, the editor is the target, with any `--editor-*` flags laid over it.
    pub fn with_default_editor(mut self) -> Self {
        let (target, editor) = (self.target.clone(), &mut self.editor);
        if editor.model.is_none() {
            editor.model = target.model;
            editor.params = [target.params, std::mem::take(&mut editor.params)].concat();
            editor.price = editor.price.or(target.price);
            if editor.url.is_none() {
                editor.url = target.url;
                editor.headers = [target.headers, std::mem::take(&mut editor.headers)].concat();
                editor.key_var = editor.key_var.take().or(target.key_var);
            }
        }
        self
    }
}

/// A model with the settings that bear on its answers and their cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub model: ModelSpec,
    pub params: Map<String, Value>,
    pub price: Option<Price>,
    pub offering: Offering,
}

pub type Cast = Roles<Option<Choice>>;

impl Cast {
    pub fn from_flags(flags: &Roles<RoleFlags>, offering: Offering) -> Result<Self> {
        let mut cast = Self::default().with(flags)?;
        let Some(target) = &mut cast.target else {
            bail!(
                "name the model that does the tasks: --target claude, codex, openai:NAME, anthropic:NAME or sim"
            );
        };
        target.offering = offering;
        Ok(cast)
    }

    /// Lays flags over the models of a run. Answers are reused by their settings, so once a
    /// model has answered, the caller must refuse a change.
    pub fn with(&self, flags: &Roles<RoleFlags>) -> Result<Self> {
        Self::try_from_fn(|role| {
            let (flags, old) = (flags.get(role), self.get(role).clone());
            let Some(model) = flags.model.clone().or(old.as_ref().map(|old| old.model.clone()))
            else {
                return Ok(None);
            };
            ensure!(
                role != Role::Judge || !model.is_simulated(),
                "sim cannot judge, since it cannot read; give --judge a real model"
            );
            let (mut params, price, offering) =
                old.map_or_else(Default::default, |old| (old.params, old.price, old.offering));
            params.extend(flags.params.clone());
            Ok(Some(Choice { model, params, price: flags.price.or(price), offering }))
        })
    }

    pub fn is_simulated(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.model.is_simulated())
    }

    /// Whether the editor is the target, as it is by default.
    pub fn target_edits(&self) -> bool {
        let plain = |choice: Choice| Choice { offering: Offering::default(), ..choice };
        self.editor == self.target.clone().map(plain)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.model, if self.model.is_simulated() { " (simulated)" } else { "" })
    }
}
