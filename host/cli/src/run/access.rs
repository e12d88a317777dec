//! What a run may reach. A run folder can arrive with a download, so this is kept outside it, in
//! the user's own state folder, and is found again only for a run that this user began.

use std::env;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use skillwhet_core::{Digest, Skill};
use skillwhet_models::Header;

use super::{Cast, Plan, Roles, grants::Grants, memory};
use crate::flags::RoleFlags;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub endpoints: Roles<Endpoint>,
    pub judge: bool,
    pub grants: Grants,
    /// Whether the paths in the plan are this user's, so that their repository may be written to.
    pub own: bool,
    /// Whether agents may go on at paid rates. It is never remembered.
    #[serde(skip)]
    pub overage: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Endpoint {
    pub url: Option<String>,
    /// Whether a flag gave the URL. Otherwise it follows the environment.
    pub pinned: bool,
    pub key_var: Option<String>,
    #[serde(default)]
    pub headers: Vec<Header>,
    /// Whether the user named the model, as they must a `cmd:`.
    pub is_named: bool,
}

impl Access {
    /// For a new run.
    pub fn own() -> Self {
        Self { own: true, ..Self::default() }
    }

    /// What the user allowed this run before; nothing, if they did not begin it.
    pub fn remembered(plan: &Plan, seed: &Skill) -> Self {
        memory::recall("runs", name(plan, seed)).unwrap_or_default()
    }

    /// Adds what the flags and the environment say now.
    pub fn with(self, flags: &Roles<RoleFlags>, models: &Cast, grants: &Grants) -> Result<Self> {
        let endpoints = Roles::try_from_fn(|role| {
            let (flags, old) = (flags.get(role), self.endpoints.get(role).clone());
            let vendor = models.get(role).as_ref().and_then(|choice| choice.model.vendor());
            let from_env = vendor
                .and_then(|vendor| env::var(vendor.url_var).ok())
                .filter(|url| !url.trim().is_empty());
            anyhow::Ok(Endpoint {
                url: flags.url.clone().or(from_env.filter(|_| !old.pinned)).or(old.url),
                pinned: old.pinned || flags.url.is_some(),
                key_var: flags.key_var.clone().or(old.key_var),
                headers: if flags.headers.is_empty() { old.headers } else { flags.headers.clone() },
                is_named: old.is_named || flags.model.is_some(),
            })
        })?;
        let judge = self.judge || flags.judge.model.is_some();
        Ok(Self { endpoints, judge, grants: self.grants.and(grants), ..self })
    }

    pub fn remember(&self, plan: &Plan, seed: &Skill) -> Result<()> {
        let endpoints = Roles::try_from_fn(|role| {
            let endpoint = self.endpoints.get(role);
            let headers = endpoint.headers.iter().filter(|it| !it.is_secret()).cloned().collect();
            anyhow::Ok(Endpoint { url: endpoint.shown_url(), headers, ..endpoint.clone() })
        })?;
        memory::keep("runs", name(plan, seed), &Self { endpoints, ..self.clone() })
    }
}

impl Endpoint {
    /// The URL without its password or query, either of which may be a key.
    pub fn shown_url(&self) -> Option<String> {
        let (scheme, rest) = self.url.as_deref()?.split(['?', '#']).next()?.split_once("://")?;
        Some(format!("{scheme}://{}", rest.rsplit('@').next()?))
    }
}

/// Digests all that decides what will run, so that a run which comes back changed is a stranger's.
fn name(plan: &Plan, seed: &Skill) -> Digest {
    let models = [&plan.models.target, &plan.models.editor, &plan.models.judge]
        .map(|choice| choice.as_ref().map(|c| &c.model));
    Digest::of_json(&(
        &plan.id,
        &plan.skill_path,
        &plan.suite_path,
        plan.suite,
        models,
        seed.digest(),
    ))
}
