//! `compare`: two skills on the same tasks and seeds, and a verdict.

mod stored;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use skillwhet_core::{Digest, Metric, Skill, model::Spend, text::count};
use skillwhet_files::names::RUN_MARKER;
use skillwhet_runner::{Pairing, Sides, Stop};
use skillwhet_store::{Package, RunFolder, SkillAtRevision, skill_at};
use skillwhet_train::{
    Scale,
    analysis::{Contrast, ContrastVerdict, default_risk},
};

use self::stored::StoredEval;
use super::eval::Selection;
use crate::{
    exit::Exit,
    flags::{self, InputFlags, Inputs, MeasureFlags},
    output::{Terminal, comparison::CompareSummary, unfinished::Unfinished},
    package::Answers,
    run::{Job, Open, Plan, Session, record_result, stored_skill},
};

#[derive(clap::Args)]
#[command(
    override_usage = "skillwhet compare --against <OTHER> --skill <DIR> --suite <SUITE> --target <MODEL> [OPTIONS]"
)]
pub struct Args {
    #[command(flatten)]
    inputs: InputFlags,
    /// The other skill: a path, a git revision of this one, the run folder of an eval, or `none`
    #[arg(long, value_name = "OTHER")]
    against: String,
    /// How many times to roll out each task on each side
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = flags::repeats())]
    repeats: u32,
    /// The score to compare: `hard`, `soft` or `mixed`
    #[arg(long, value_parser = flags::metric, default_value = "mixed")]
    metric: Metric,
    /// The chance of calling one of two equal skills better or worse
    #[arg(long, value_name = "X", value_parser = flags::risk, default_value_t = default_risk())]
    risk: f64,
    /// Exit with 1 not only on `worse`, but also if the score on these tasks fell or one of them broke
    #[arg(long)]
    fail_on_regression: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: MeasureFlags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompareJob {
    /// As the user wrote it.
    pub against: String,
    /// The journal's tree for the other skill.
    pub other: Digest,
    /// The eval whose rollouts stand for the other skill.
    eval: Option<PathBuf>,
    selection: Selection,
    repeats: u32,
    metric: Metric,
    #[serde(default = "default_risk")]
    risk: f64,
    fail_on_regression: bool,
}

pub async fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let Args { against, selection, repeats, metric, risk, fail_on_regression, .. } = args;
    let inputs = args.inputs.read().await?;
    let (other, eval) = other_side(&against, &inputs, fail_on_regression, terminal)?;
    let job = CompareJob {
        against,
        other: other.digest(),
        eval,
        selection,
        repeats,
        metric,
        risk,
        fail_on_regression,
    };
    let mut session = Session::measuring(inputs, args.measure, Job::Compare(job.clone()))?;
    session.plan.other_skills.extend(
        Path::new(&job.against)
            .canonicalize()
            .into_iter()
            .filter(|it| it.is_dir() || it.ends_with(Skill::FILE)),
    );
    compare(session, job, other, terminal).await
}

pub async fn carry_out(session: Session, job: CompareJob, terminal: &Terminal) -> Result<Exit> {
    session.save()?;
    let other = stored_skill(session.stored().expect("the run was resumed"), job.other)?;
    compare(session, job, other, terminal).await
}

fn other_side(
    against: &str,
    inputs: &Inputs,
    is_check: bool,
    terminal: &Terminal,
) -> Result<(Skill, Option<PathBuf>)> {
    let (path, none) = (Path::new(against), Skill::from_text(inputs.skill.folder_name(), ""));
    if against == "none" {
        return Ok((none, None));
    }
    if path.join(RUN_MARKER).exists() {
        let run = RunFolder::open(path)?;
        let is_eval = matches!(run.settings::<Plan>()?.job, Job::Eval(_));
        ensure!(
            is_eval,
            "{against} is not the run of an eval; export its skill, and compare against that"
        );
        return Ok((run.seed()?, Some(std::path::absolute(path)?)));
    }
    // An exported SKILL.md has any name, and stands for this package with that text.
    if path.is_file()
        && !path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(Skill::FILE))
    {
        let text = flags::read_text(path)?;
        return Ok((inputs.skill.with_text(inputs.skill.path(), &text), None));
    }
    let answers = Answers::new(&inputs.suite, &inputs.suite_path, &inputs.skill_path);
    let Package { skill, notices } = if path.exists() {
        answers.read_version(path)?
    } else {
        let then = skill_at(&inputs.skill_path, &inputs.skill, against, &answers.in_skill)?;
        match then
            .with_context(|| format!("`{against}` is not a path, a git revision or `none`"))?
        {
            SkillAtRevision::Found { skill, moved_from } => {
                if let Some(folder) = moved_from {
                    terminal.note(&format!("note: in {against}, the skill is at ./{folder}"));
                }
                answers.remove_from(&skill)
            }
            SkillAtRevision::Absent { doubts } => {
                ensure!(
                    !is_check || doubts.is_empty(),
                    "{against} has no skill in this folder, but has ./{}, which may be this one before a move; check that revision out and give its folder, or pass --against none if the skill is new",
                    doubts.join(" and ./")
                );
                terminal.note(&format!(
                    "note: the skill is new since {against}, so it is compared with no skill"
                ));
                return Ok((none, None));
            }
        }
    };
    notices.iter().for_each(|notice| terminal.note(&format!("note: in {against}, {notice}")));
    Ok((skill, None))
}

async fn compare(
    mut session: Session,
    job: CompareJob,
    other: Skill,
    terminal: &Terminal,
) -> Result<Exit> {
    let tasks = job.selection.tasks(&session.suite)?;
    let mut draws: Vec<_> = (0..job.repeats)
        .flat_map(|repeat| tasks.iter().map(move |task| (task.clone(), repeat)))
        .collect();
    let eval = job
        .eval
        .as_deref()
        .map(|path| StoredEval::open(path, &session.plan, &tasks))
        .transpose()?;
    // Equal skills share their rollouts, and a stored eval brings its own.
    let sides = if eval.is_some() || other == session.skill { 1 } else { 2 };
    ensure!(
        session.plan.caps.calls >= sides as u64,
        "a comparison takes at least one pair of rollouts; raise --max-calls"
    );
    let work = format!(
        "Comparing {} with {} on {}, {} each: {}.",
        session.skill.folder_name(),
        job.against,
        count(tasks.len(), "task"),
        count(job.repeats, "repeat"),
        count(sides * draws.len(), "rollout")
    );
    let Some(Open { run, runner, .. }) =
        session.open_beside(Some(&other), &tasks, &work, terminal).await?
    else {
        return Ok(Exit::Done);
    };

    let affordable = runner.rollouts_left(&Spend::default()) / sides as u64;
    if affordable < draws.len() as u64 {
        terminal.warn(&format!(
            "--max-calls leaves room for only {affordable} of the {} pairs",
            draws.len()
        ));
        draws.sort_by_cached_key(|(task, repeat)| {
            (*repeat, Digest::of_json(&(runner.seed(), &task.id)))
        });
        draws.truncate(affordable as usize);
    }
    let skills = Sides { before: other, after: session.skill.clone() };
    let expected = (sides * draws.len()) as u64;
    let pairs = match &eval {
        Some(eval) => {
            terminal.follow(&runner, expected, eval.pair(&runner, &skills.after, draws)).await
        }
        None => terminal.follow(&runner, expected, runner.pair(&skills, draws)).await,
    };
    // With no verdict, a spent budget must not pass for a check that found no regression.
    if let (Err(stop @ Stop::CapReached(_)), false) = (&pairs, job.fail_on_regression) {
        let summary = Unfinished::new(stop, &run, &session.plan)?;
        terminal.result(&summary, &summary);
        return Ok(Exit::Done);
    }
    let scale = Scale { metric: job.metric, mixed_weight: session.suite.mixed_weight };
    let contrast = Contrast::of(&Pairing(pairs?), scale, job.risk)?;
    record_result(&run, &contrast)?;

    let summary = CompareSummary::new(&run, &session.plan, &job, contrast)?;
    terminal.result(&summary, &summary);
    let contrast = &summary.contrast;
    if !job.fail_on_regression {
        return Ok(Exit::check(contrast.verdict != ContrastVerdict::Worse));
    }
    if contrast.has_regression() {
        return Ok(Exit::CheckFailed);
    }
    match blind_spot(contrast, tasks.len()) {
        Some(spot) => Err(Stop::Blocked(format!("a regression is not ruled out: {spot}")).into()),
        None => Ok(Exit::Done),
    }
}

/// What a comparison of so many `tasks` could not see. It may be the very thing that got worse.
fn blind_spot(contrast: &Contrast, tasks: usize) -> Option<String> {
    if let left_out @ 1.. = tasks - contrast.tasks.len() {
        return Some(format!("{} did not fit in --max-calls; raise it", count(left_out, "task")));
    }
    let missing = contrast.tasks.iter().map(|task| task.newly_missing).sum::<usize>();
    (missing > 0).then(|| {
        format!(
            "{} had a score under the other skill, and none under this one; mend the cause above",
            count(missing, "rollout")
        )
    })
}
