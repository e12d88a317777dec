//! `doctor`: proves the confinement, tries the suite's tools, and calls each model once.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use serde_json::{Value, json};
use skillwhet_core::{
    Progress, Scoring, Skill, Split, Task,
    model::{CallError, Request, Role, Spend, Usage},
    text::{count, one_line},
};
use skillwhet_models::{Cli, ConfineError, Confinement, Offer};
use skillwhet_runner::Stop;

use crate::{
    exit::Exit,
    flags::{self, GrantFlags, InputFlags, ModelFlags},
    output::Terminal,
    run::{Access, Cast, Grants, Roles, Route, check_tools, confine, hidden},
};

const PROMPT: &str = "Reply with one word: ready";
const SKILL: &str = "---\nname: doctor\ndescription: Never use this.\n---\n\nAnswer briefly.\n";

#[derive(clap::Args)]
#[command(after_help = "With no model, it lists the agents that are installed, and their logins.")]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// The deadline of each call
    #[arg(long, value_name = "TIME", value_parser = flags::duration, default_value = "2m")]
    timeout: Duration,
    /// The most calls [default: one for each model]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// Check everything, but make no call
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    grants: GrantFlags,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let roles = Roles::from(args.models);
    let cast = Cast::default().with(&roles)?;
    let (suite, suite_path) = match args.inputs.suite.suite {
        Some(_) => Some(args.inputs.suite.read().await?).unzip(),
        None => (None, None),
    };
    let flagged = Grants::from_flags(&args.grants)?;
    let kept = suite.as_ref().filter(|_| !args.grants.remember_grants).map(Grants::kept_for);
    let access = Access::own().with(&roles, &cast, &kept.unwrap_or_default().and(&flagged))?;

    let mut hidden = hidden::of_user(&access.grants.read);
    args.inputs.skill.iter().for_each(|path| hidden::add_skill(&mut hidden, path));
    if let Some((suite, path)) = suite.as_ref().zip(suite_path.as_ref()) {
        hidden::add_suite(&mut hidden, suite, path);
    }
    let chosen = Vec::from_iter(Role::ALL.iter().filter_map(|&r| Some((r, cast.get(r).as_ref()?))));
    let is_needed = access.grants.commands || chosen.iter().any(|(_, it)| it.model.is_agent());
    let (confinement, mut report) = match confine(&access.grants, hidden).await {
        Ok(confinement) => (Some(confinement), format!("access {}\n", access.grants)),
        Err(error)
            if !is_needed && matches!(error.downcast_ref(), Some(ConfineError::Unproven(_))) =>
        {
            (None, format!("access {error}\n"))
        }
        Err(error) => return Err(error),
    };
    if let Some(suite) = &suite {
        check_tools(suite, &access.grants, confinement.as_ref().filter(|_| is_needed)).await?;
        report += "suite  its tools are in place\n";
        if args.grants.remember_grants && !args.dry_run {
            flagged.keep_for(suite)?;
        }
    }
    if chosen.is_empty() {
        confinement.iter().for_each(|confinement| report += &agents(confinement));
        report += "To try a model with one call, name it with --target.\n";
    }

    let route =
        |(role, choice)| Route::new(role, choice, &access, Offer::default(), confinement.as_ref());
    let routes = chosen.into_iter().map(route).collect::<Result<Vec<_>>>()?;
    let calls = if args.dry_run { 0 } else { args.max_calls.unwrap_or(usize::MAX) };
    let (models, problem) = try_models(&routes, calls, args.timeout, &mut report, terminal).await;
    let confined = confinement.is_some_and(|confinement| confinement.is_on());
    terminal.result(&json!({"confined": confined, "models": models}), report);
    problem.map_or(Ok(Exit::Done), |stop| Err(stop.into()))
}

/// Calls the first `calls` models. Returns each model's JSON, and the first problem.
async fn try_models(
    routes: &[Route],
    calls: usize,
    deadline: Duration,
    report: &mut String,
    terminal: &Terminal,
) -> (Vec<Value>, Option<Stop>) {
    if !routes.is_empty() {
        terminal.note(&format!("Making {}.", count(calls.min(routes.len()), "short call")));
    }
    routes.iter().for_each(|route| terminal.note(&format!("  {route}")));
    let (mut models, mut problem) = (Vec::new(), None);
    for (index, route) in routes.iter().enumerate() {
        let Route { role, choice, url, billed_to, .. } = route;
        let mut model = json!({"role": role, "model": choice.model, "url": url, "billed_to": billed_to, "answer": Value::Null});
        *report += &format!("{route}\n");
        if index < calls {
            match try_out(route, deadline).await {
                Ok((answer, usage)) => {
                    let mut spend = Spend::default();
                    spend.add(*role, usage);
                    *report += &format!("       answered \"{answer}\": {spend}\n");
                    (model["answer"], model["usage"]) = (answer.into(), json!(usage));
                }
                Err(error) => {
                    *report += "       gave no answer\n";
                    model["error"] = error.to_string().into();
                    problem.get_or_insert(error);
                }
            }
        }
        models.push(model);
    }
    (models, problem)
}

/// A line for each agent that is installed.
fn agents(confinement: &Arc<Confinement>) -> String {
    let line = |cli: &&Cli| {
        let (name, path) = (cli.name, confinement.find(cli.name).ok()?);
        let login = cli.login(confinement).map_or("no login".into(), |login| {
            let doubt = cli.doubt(&login, None, confinement).map(|why| format!(", which {why}"));
            format!("{login}{}", doubt.unwrap_or_default())
        });
        Some(format!("agent  {name} at {}, with {login}\n", path.display()))
    };
    let lines: String = Cli::ALL.iter().filter_map(line).collect();
    if lines.is_empty() {
        return format!("agent  none of {} is on PATH\n", Cli::ALL.map(|cli| cli.name).join(", "));
    }
    lines
}

/// Makes the kind of call that the role makes in a run, once.
async fn try_out(route: &Route, deadline: Duration) -> Result<(String, Usage), Stop> {
    let progress = &Progress::new(deadline);
    let call = async {
        if route.role == Role::Target {
            let scoring = Scoring::Mode { mode: "exact".into(), fields: Default::default() };
            let task = Task::new(Split::Train, "doctor", PROMPT, scoring);
            let rollout =
                route.model.roll_out(&Skill::from_text("doctor", SKILL), &task, 0, progress).await;
            return rollout.map(|rollout| (rollout.answer, rollout.usage));
        }
        let request = Request { system: "Answer briefly.".into(), user: PROMPT.into(), seed: 0 };
        route.model.chat(&request, progress).await.map(|reply| (reply.text, reply.usage))
    };
    match tokio::time::timeout(deadline, call).await {
        Ok(Ok((answer, usage))) => Ok((one_line(&answer, 80), usage)),
        Ok(Err(CallError::Settings(message))) => Err(Stop::Settings(message)),
        Ok(Err(error)) => Err(Stop::Blocked(error.to_string())),
        Err(_) => Err(Stop::Blocked(format!(
            "the {} did not answer in time; check its network, or raise --timeout",
            route.role
        ))),
    }
}
