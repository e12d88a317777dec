//! Finding what is wrong with the tasks or the set-up, before anything is spent.

use std::{env, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use skillwhet_core::{
    Suite, Task,
    model::Role,
    text::{clip, one_line},
};
use skillwhet_models::{ConfinedCommands, Confinement, Hidden, Offer, Policy};
use skillwhet_sandbox::{Capability, Scorers};

use super::{Session, grants::Grants, hidden, route::Route, target};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

/// All that a runner needs, seen to be in order.
pub struct Ready {
    pub scorers: Scorers,
    pub routes: Vec<Route>,
    pub commands: Option<ConfinedCommands>,
    /// Whether any agent or command will run.
    pub starts_processes: bool,
}

impl Session {
    pub(super) async fn get_ready(&self, tasks: &[Arc<Task>]) -> Result<Ready> {
        let Self { access, suite, plan, .. } = self;
        let (scorers, scores_by_command) = self.scorers(tasks).await?;
        let roles = self.roles.iter().filter(|role| **role != Role::Judge || access.judge);
        let cast: Vec<_> =
            roles.filter_map(|&role| Some((role, plan.models.get(role).as_ref()?))).collect();
        let has_agent = cast.iter().any(|(_, choice)| choice.model.is_agent());
        ensure!(
            !has_agent || access.grants.trusts_suite || (access.own && !suite.packed),
            "this suite may be a stranger's, and its prompts would steer an agent that has your login and a network; read it (`skillwhet suite inspect`), then pass --trust-suite"
        );
        if let Some((Role::Target, choice)) = cast.first() {
            target::check(&choice.model, self, tasks)?;
            target::check_loading(&choice.model, &self.skill, tasks)?;
        }

        let runs_commands = scores_by_command || suite.preflight.is_some();
        let starts_processes = has_agent || runs_commands;
        let mut hidden = hidden::of_user(&access.grants.read);
        hidden::add_skill(&mut hidden, &plan.skill_path);
        plan.other_skills.iter().for_each(|path| hidden::add_skill(&mut hidden, path));
        hidden::add_suite(&mut hidden, suite, &plan.suite_path);
        hidden.secret.push(self.path.clone());
        let confinement = match starts_processes {
            true => Some(confine(&access.grants, hidden).await?),
            false => None,
        };
        let commands = check_tools(suite, &access.grants, confinement.as_ref()).await?;
        let route = |(role, choice)| {
            let offer = if role == Role::Target { self.offer.clone() } else { Offer::default() };
            Route::new(role, choice, access, offer, confinement.as_ref())
        };
        let routes = cast.into_iter().map(route).collect::<Result<_>>()?;
        Ok(Ready { scorers, routes, commands, starts_processes })
    }

    /// The scorers, and whether any runs a command.
    async fn scorers(&self, tasks: &[Arc<Task>]) -> Result<(Scorers, bool)> {
        let scorers = Scorers::load(&self.sandbox, &self.plugins, tasks).await?;
        let mut runs_commands = false;
        for task in tasks {
            scorers.validate(task).await?;
            for capability in scorers.capabilities(task) {
                runs_commands |= capability == Capability::Command;
                let remedy = match capability {
                    Capability::Judge if self.access.judge => continue,
                    Capability::Command if self.access.grants.commands => continue,
                    Capability::Judge => "needs a judge; grant one with --judge MODEL",
                    Capability::Command => "runs a command; read it, then pass --allow-commands",
                };
                bail!("{}: the scorer of task `{}` {remedy}", task.place, task.id);
            }
        }
        Ok((scorers, runs_commands))
    }
}

pub async fn confine(grants: &Grants, hidden: Hidden) -> Result<Arc<Confinement>> {
    let policy = Policy {
        unconfined: grants.unconfined,
        read: grants.read.clone(),
        mounts: grants.mounts.clone(),
        variables: grants.variables()?,
        hidden,
        environment: env::vars_os().collect(),
    };
    Ok(Arc::new(Confinement::prove(policy).await?))
}

/// Tries the suite's `smoke_tools` and `preflight`, and returns what runs its commands.
pub async fn check_tools(
    suite: &Suite,
    grants: &Grants,
    confinement: Option<&Arc<Confinement>>,
) -> Result<Option<ConfinedCommands>> {
    for tool in &suite.smoke_tools {
        // With nothing to confine, it need only be on PATH.
        let found = match confinement {
            Some(confinement) => confinement.check_tool(tool),
            None => confine_nothing().await?.check_tool(tool),
        };
        found.with_context(|| format!("the suite needs `{tool}`"))?;
    }
    let deadline = grants.command_timeout.unwrap_or(COMMAND_TIMEOUT);
    let commands = (confinement.filter(|_| grants.commands))
        .map(|confinement| ConfinedCommands::new(confinement.clone(), deadline));
    if let Some(preflight) = &suite.preflight {
        let shown = one_line(preflight, 400);
        let Some(commands) = &commands else {
            bail!(
                "the suite has the `preflight` command `{shown}`; to run it, pass --allow-commands"
            );
        };
        let files = suite.tasks().next().map(|task| task.workspace.clone()).unwrap_or_default();
        let run = commands.run_among(preflight, files, "").await?;
        ensure!(
            run.exit_code == 0,
            "the suite's preflight `{shown}` failed with exit code {}; install what it needs, or grant that with --allow-read, --mount or --env\n{}",
            run.exit_code,
            clip((run.stdout + &run.stderr).trim(), 2000)
        );
    }
    Ok(commands)
}

async fn confine_nothing() -> Result<Confinement> {
    let policy =
        Policy { unconfined: true, environment: env::vars_os().collect(), ..Policy::default() };
    Ok(Confinement::prove(policy).await?)
}
