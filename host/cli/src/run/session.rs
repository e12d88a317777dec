use std::{
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use jiff::ZonedDateTime;
use skillwhet_core::{Skill, Suite, model::Role, storage::Journal};
use skillwhet_models::Offer;
use skillwhet_runner::{Caps, Stop};
use skillwhet_sandbox::{Plugins, Sandbox};
use skillwhet_store::{HeldRun, RunFolder};

use super::{
    Access, Cast, Job, Plan, Roles,
    grants::Grants,
    offering::{self, Offering},
};
use crate::{
    flags::{CapFlags, Inputs, RoleFlags, SpendFlags},
    package::Answers,
    plugins,
};

const JOBS: usize = 8;
/// An agent's calls are slow and dear, and often come out of a subscription.
const AGENT_JOBS: usize = 2;
const AGENT_TRAINING_CALLS: u64 = 100;
const TIMEOUT: Duration = Duration::from_secs(600);

/// A run that is about to start or go on. Nothing is written or spent until it is opened.
pub struct Session {
    pub plan: Plan,
    pub access: Access,
    pub skill: Skill,
    pub suite: Suite,
    pub path: PathBuf,
    pub sandbox: Sandbox,
    pub plugins: Plugins,
    pub(super) offer: Offer,
    pub(super) sitting: Sitting,
    /// The roles whose models will be called.
    pub(super) roles: &'static [Role],
    /// `None` for a new run.
    pub(super) held: Option<HeldRun>,
}

/// What the flags say of this process alone.
pub struct Sitting {
    pub dry_run: bool,
    pub wait_for_quota: bool,
    pub allow_mixed_models: bool,
    pub stop_at: Option<ZonedDateTime>,
    pub grants: Grants,
    pub remember_grants: bool,
}

impl Sitting {
    fn new(flags: &CapFlags) -> Result<Self> {
        Ok(Self {
            dry_run: flags.dry_run,
            wait_for_quota: flags.wait_for_quota,
            allow_mixed_models: flags.allow_mixed_models,
            stop_at: flags.stop_at.clone(),
            grants: Grants::from_flags(&flags.grants)?,
            remember_grants: flags.grants.remember_grants,
        })
    }

    /// What is granted for this suite, before and now.
    fn grants_for(&self, suite: &Suite) -> Grants {
        let kept = if self.remember_grants { Grants::default() } else { Grants::kept_for(suite) };
        kept.and(&self.grants)
    }
}

impl Session {
    /// `calls` is the cap if the flags give none.
    pub fn new(
        inputs: Inputs,
        roles: &Roles<RoleFlags>,
        flags: SpendFlags,
        job: Job,
        calls: u64,
    ) -> Result<Self> {
        let Inputs { mut skill, suite, skill_path, suite_path, .. } = inputs;
        let mut split = job.split(suite.clone());
        let answers = Answers::new(&split, &suite_path, &skill_path);
        let (offer, mut notices) = offering::from_flags(&roles.target.offer, &skill, &answers)?;
        // A split that is made for training holds out tasks that the skill was free to quote.
        if split.train.len() < suite.train.len() {
            let package = answers.remove_from(&skill);
            skill = package.skill;
            notices.extend(package.notices.into_iter().filter(|it| !suite.notices.contains(it)));
        }
        split.notices.extend(notices);
        let models = Cast::from_flags(roles, Offering::of(&offer))?;
        let is_agent = models.target.as_ref().is_some_and(|target| target.model.is_agent());
        let calls =
            if is_agent && matches!(job, Job::Train(_)) { AGENT_TRAINING_CALLS } else { calls };
        let rivals = roles.target.offer.rivals.iter().map(std::path::absolute);
        let mut plan = Plan {
            id: format!(
                "{}-{:016x}",
                jiff::Timestamp::now().strftime(Plan::TIME_FORMAT),
                RandomState::new().hash_one(())
            ),
            time_zone: Some(crate::clock::zone()),
            skill_path,
            suite_path,
            other_skills: rivals.collect::<Result<_, _>>()?,
            suite: suite.source.digest(),
            models,
            seed: flags.seed,
            caps: Caps { calls, cost: None, time: None },
            jobs: if is_agent { AGENT_JOBS } else { JOBS },
            timeout: TIMEOUT,
            job,
        };
        plan.set_caps(&flags.caps);
        let sitting = Sitting::new(&flags.caps)?;
        Ok(Self {
            path: flags.run_dir.unwrap_or_else(|| Path::new(".skillwhet/runs").join(plan.name())),
            access: Access { overage: flags.caps.allow_overage, ..Access::own() }.with(
                roles,
                &plan.models,
                &sitting.grants_for(&suite),
            )?,
            sandbox: plugins::sandbox()?.at(plan.clock()?),
            plugins: plugins::available(Some(&suite))?,
            suite: offering::measured(&offer, split)?,
            plan,
            skill,
            offer,
            sitting,
            roles: &Role::ALL,
            held: None,
        })
    }

    pub fn resume(path: &Path, roles: Roles<RoleFlags>, flags: &CapFlags) -> Result<Self> {
        let run = RunFolder::take(path)?;
        let (mut plan, skill): (Plan, _) = (run.settings()?, run.seed()?);
        let access = Access { overage: flags.allow_overage, ..Access::remembered(&plan, &skill) };
        let roles = &if plan.models.target_edits() { roles.with_default_editor() } else { roles };
        let models = plan.models.with(roles)?;
        let answers = |cast: &Cast| {
            cast.target.as_ref().map(|choice| (choice.model.clone(), choice.params.clone()))
        };
        ensure!(
            answers(&models) == answers(&plan.models) || run.journal().spend()?.target_calls == 0,
            "the run's results come from its target as it was; to change the model or its parameters, start a new run"
        );
        let offering =
            plan.models.target.as_ref().map(|it| it.offering.clone()).unwrap_or_default();
        let suite = plan.read_suite(&run)?;
        let answers = Answers::new(&suite, &plan.suite_path, &plan.skill_path);
        let asked = Offering::of(&offering::from_flags(&roles.target.offer, &skill, &answers)?.0);
        ensure!(
            asked == offering || asked == Offering::default(),
            "a run keeps its own --force-skill and --rival; leave them out, or start a new run"
        );
        plan.models = models;
        plan.set_caps(flags);
        let (offer, sitting) = (offering.read(path)?, Sitting::new(flags)?);
        Ok(Self {
            path: path.into(),
            access: access.with(roles, &plan.models, &sitting.grants_for(&suite))?,
            sandbox: plugins::sandbox()?.at(plan.clock()?),
            plugins: plugins::available(Some(&suite))?,
            suite: offering::measured(&offer, suite)?,
            plan,
            skill,
            offer,
            sitting,
            roles: &Role::ALL,
            held: Some(run),
        })
    }

    /// Grades with another suite than the run's own.
    pub fn set_suite(&mut self, suite: Suite) -> Result<()> {
        // The commands that the user granted were those of the run's own suite.
        self.access.grants.commands &= suite.source.digest() == self.plan.suite;
        self.access.grants = self.access.grants.clone().and(&self.sitting.grants_for(&suite));
        self.plugins = plugins::available(Some(&suite))?;
        self.suite = offering::measured(&self.offer, suite)?;
        Ok(())
    }

    /// Leaves the target and the editor out, so that neither needs a key.
    pub fn only_scores(&mut self) {
        self.roles = &[Role::Judge];
    }

    /// The run, unless it is new.
    pub fn stored(&self) -> Option<&RunFolder> {
        self.held.as_deref()
    }

    /// Stores the caps and models that `resume` was given.
    pub fn save(&self) -> Result<()> {
        match &self.held {
            Some(run) if !self.sitting.dry_run => {
                // A failure is reported when the run is opened.
                let _ = self.access.remember(&self.plan, &self.skill);
                Ok(run.write_settings(&self.plan).map_err(Stop::Storage)?)
            }
            _ => Ok(()),
        }
    }
}
