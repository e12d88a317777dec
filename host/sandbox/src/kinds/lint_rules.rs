use async_trait::async_trait;
use skillwhet_core::{
    Skill,
    plugin::{Finding, Linter, PluginFault, Severity},
};

use super::counted;
use crate::{
    PluginKind, Plugins, Sandbox,
    call::{Abort, CallState, Guest, shown},
    host::{
        ParsedSkill,
        bindings::{lint_rule::LintRulePre, linting},
    },
};

pub struct LintRules(Vec<Guest<LintRulePre<CallState>>>);

impl LintRules {
    pub async fn load(sandbox: &Sandbox, plugins: &Plugins) -> Result<Self, PluginFault> {
        sandbox.load_all(plugins, PluginKind::LintRule, LintRulePre::new).await.map(Self)
    }
}

#[async_trait]
impl Linter for LintRules {
    async fn lint(&self, skill: &Skill) -> Result<Vec<Finding>, PluginFault> {
        let mounts = [("skill", skill.files())];
        let mut findings = Vec::new();
        for guest in &self.0 {
            let found = guest.call(&mounts, |mut store| async move {
                let instance = guest.world.instantiate_async(&mut store).await?;
                let skill = store.data_mut().lend(ParsedSkill::new(skill))?;
                let found = instance.skillwhet_plugin_lint_rule_api().call_lint(&mut store, skill);
                Ok(counted(found.await?.map_err(Abort::failed)?, "findings", &guest.limits)?)
            });
            findings.extend(found.await?.into_iter().map(finding));
        }
        Ok(findings)
    }
}

fn finding(found: linting::Finding) -> Finding {
    Finding {
        rule: shown(&found.rule),
        severity: match found.severity {
            linting::Severity::Error => Severity::Error,
            linting::Severity::Warning => Severity::Warning,
        },
        file: shown(&found.file),
        line: found.line,
        message: shown(&found.message),
    }
}
