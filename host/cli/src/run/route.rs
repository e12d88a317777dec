//! Where a model's calls go, and who pays for them.

use std::{env, fmt, sync::Arc};

use anyhow::{Context, Result, ensure};
use skillwhet_core::model::{Model, Role};
use skillwhet_models::{Confinement, Connection, Key, ModelSpec, Offer, connect};

use super::{Access, cast::Choice};

pub struct Route {
    pub role: Role,
    pub choice: Choice,
    pub model: Arc<dyn Model>,
    /// Without any password.
    pub url: Option<String>,
    pub billed_to: Option<String>,
}

impl Route {
    pub fn new(
        role: Role,
        choice: &Choice,
        access: &Access,
        offer: Offer,
        confinement: Option<&Arc<Confinement>>,
    ) -> Result<Self> {
        let (endpoint, vendor) = (access.endpoints.get(role), choice.model.vendor());
        ensure!(
            endpoint.is_named || !matches!(choice.model, ModelSpec::Command(_)),
            "this run's {role} is a command that you have not named: {}\nTo run it, give it again with --{role}",
            choice.model
        );
        let key_var = endpoint.key_var.as_deref().or(vendor.map(|vendor| vendor.key_var));
        let mut key = key_var.and_then(|name| Key::new(&env::var(name).ok()?));
        ensure!(
            key.is_some() || endpoint.key_var.is_none(),
            "the variable that --{role}-key-var names is not set; give the variable's name, not the key"
        );
        let (mut base_url, mut url) = (endpoint.url.clone(), endpoint.shown_url());
        let mut billed_to = key.as_ref().and(key_var).map(|name| format!("the key in {name}"));

        if let (ModelSpec::Agent { cli, name }, Some(confinement)) = (&choice.model, confinement) {
            ensure!(
                vendor.is_some() || (endpoint.key_var.is_none() && !endpoint.pinned),
                "a key or a URL can be set only for anthropic/, openai/ and google/ models of {}; pass its own variables with --env",
                cli.name
            );
            let mut passed = access.grants.variable_names();
            let passed = passed.find(|name| Some(*name) == key_var || cli.bills(name));
            let wants_key = endpoint.key_var.is_some() || (endpoint.pinned && key.is_some());
            let login = cli.login(confinement);
            let doubt = login.as_ref().and_then(|it| cli.doubt(it, name.as_deref(), confinement));
            match (login, passed) {
                (_, Some(name)) => billed_to = Some(format!("{name}, which --env passes")),
                (Some(login), None) if key.is_some() && !wants_key && doubt.is_some() => {
                    billed_to = billed_to
                        .zip(doubt)
                        .map(|(key, why)| format!("{key}, since {login} {why}"));
                }
                // A key that merely lies in the environment, and the URL that goes with it, are
                // for other programs.
                (Some(login), None) if !wants_key => {
                    let unused = key.take().and(key_var).map(|name| {
                        format!("; {name} is withheld, unless you pass --{role}-key-var {name}")
                    });
                    billed_to = Some(format!("{login}{}", unused.unwrap_or_default()));
                    if !endpoint.pinned {
                        (base_url, url) = (None, None);
                    }
                }
                _ => {
                    _ = billed_to.get_or_insert_with(|| "no login or key that can be found".into())
                }
            }
        } else {
            url = vendor.map(|vendor| url.unwrap_or(vendor.url.into()));
        }

        let (params, price, confinement) =
            (choice.params.clone(), choice.price, confinement.cloned());
        let (headers, allows_overage) = (endpoint.headers.clone(), access.overage);
        let connection = Connection {
            role,
            base_url,
            key,
            headers,
            params,
            price,
            allows_overage,
            offer,
            confinement,
        };
        let model = connect(&choice.model, connection).with_context(|| format!("the {role}"))?;
        Ok(Self { role, choice: choice.clone(), model, url, billed_to })
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:6} {}", self.role, self.choice)?;
        self.url.iter().try_for_each(|url| write!(f, " at {url}"))?;
        self.billed_to.iter().try_for_each(|payer| write!(f, ", billed to {payer}"))
    }
}
