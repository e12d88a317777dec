use std::sync::Arc;

use async_trait::async_trait;
use skillwhet_core::plugin::{Objection, PluginFault, Proposal, Validator};

use super::counted;
use crate::{
    PluginKind, Plugins, Sandbox,
    call::{Abort, CallState, Guest, shown},
    host::bindings::validator::EditValidatorPre,
};

pub struct Validators(Vec<Guest<EditValidatorPre<CallState>>>);

impl Validators {
    pub async fn load(sandbox: &Sandbox, plugins: &Plugins) -> Result<Self, PluginFault> {
        sandbox.load_all(plugins, PluginKind::Validator, EditValidatorPre::new).await.map(Self)
    }
}

#[async_trait]
impl Validator for Validators {
    async fn review(&self, proposal: &Arc<Proposal>) -> Result<Vec<Objection>, PluginFault> {
        let mounts = [("skill", proposal.after.files())];
        let mut objections = Vec::new();
        for guest in &self.0 {
            let raised = guest.call(&mounts, |mut store| async move {
                let instance = guest.world.instantiate_async(&mut store).await?;
                let proposal = store.data_mut().lend(proposal.clone())?;
                let api = instance.skillwhet_plugin_edit_validator_api();
                let raised = api.call_review(&mut store, proposal).await?.map_err(Abort::failed)?;
                Ok(counted(raised, "objections", &guest.limits)?)
            });
            objections.extend(raised.await?.iter().map(|objection| Objection {
                rule: shown(&objection.rule),
                message: shown(&objection.message),
            }));
        }
        Ok(objections)
    }
}
