//! `export`: writes a run's skill out, and never over text that the run does not hold.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use skillwhet_core::{File, Skill, Tree};
use skillwhet_files::{Folder, SKILL_LIMITS, names::is_never_packaged, skill_folder};
use skillwhet_store::RunFolder;
use skillwhet_train::{analysis::Ablation, history::History};

use crate::{
    exit::Exit,
    output::Terminal,
    run::{Job, Plan, last_result, stored_skill},
};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Where to write: a .md path gets SKILL.md alone, and a folder the whole package
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Write the latest draft instead, which is not proven
    #[arg(long)]
    draft: bool,
    /// Write over files that were changed outside the run
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let run = RunFolder::open(&args.run)?;
    let (plan, seed): (Plan, _) = (run.settings()?, &run.seed()?);
    let Versions { best, draft, others } = Versions::of(&run, &plan)?;
    let skill = if args.draft { &draft } else { &best };
    // Text that the run holds can be written over, since it can be had again.
    let versions = [others, vec![seed.clone(), draft.clone()]].concat();

    let (folder, names) = destination(&args.out, skill)?;
    let is_adoption = skill_folder(&plan.skill_path).is_ok_and(|own| own.root() == folder.root());
    let (mut writes, mut differences) = (Vec::new(), Vec::new());
    for (path, file) in skill.files().iter() {
        ensure!(
            !is_never_packaged(path),
            "the run's skill holds `{path}`, which no package may; restore the run from a copy"
        );
        let digest = |skill: &Skill| skill.files().get(path).map(File::digest);
        let is_edited = digest(skill) != digest(seed);
        let Some(name) = names.get(path) else {
            differences.extend(is_edited.then(|| format!("the run also edited {path}")));
            continue;
        };
        let found = folder.has(name).then(|| folder.read_file(name, SKILL_LIMITS.file_bytes));
        let found = found.transpose()?.as_ref().map(File::digest);
        if versions.iter().all(|version| digest(version) != found) {
            // In the skill's own folder, a file that the run left alone is the user's.
            if is_adoption && !is_edited && path != skill.path() {
                differences.push(format!("your change to {path} is kept"));
                continue;
            }
            ensure!(
                found.is_none() || args.force,
                "{} holds text that did not come from this run, so nothing was written; export \
                 to another path and merge, or pass --force",
                folder.path().join(name).display()
            );
        }
        writes.extend((found != digest(skill)).then_some((name, file)));
    }
    writes.into_iter().try_for_each(|(name, file)| write(&folder, name, file))?;

    for difference in &differences {
        terminal.warn(&format!("this is not the whole package that was scored: {difference}"));
    }
    let what = match skill {
        _ if skill == seed => "the seed skill, since the run has nothing better,",
        _ if *skill == best => "the best proven skill",
        _ => "the unproven draft",
    };
    let proven = *skill == best && skill != seed && differences.is_empty();
    let document = json!({"out": args.out, "proven": proven, "changed": skill != seed});
    terminal.result(&document, format!("Wrote {what} to {}", args.out.display()));
    Ok(Exit::Done)
}

/// The skills that a run came to.
struct Versions {
    best: Skill,
    draft: Skill,
    others: Vec<Skill>,
}

impl Versions {
    fn of(run: &RunFolder, plan: &Plan) -> Result<Self> {
        let journal = &**run.journal();
        match &plan.job {
            Job::Train(_) => {
                let history = History::read(journal, run.seed()?)?;
                let others = history
                    .gates
                    .iter()
                    .map(|gate| stored_skill(run, gate.skills.after))
                    .collect::<Result<_>>()?;
                Ok(Self {
                    best: history.incumbent(journal)?,
                    draft: history.draft(journal)?,
                    others,
                })
            }
            Job::Ablate(job) if job.shorten.is_some() => {
                let shorter = last_result::<Ablation>(run)?.and_then(|ablation| ablation.shorter);
                let draft = shorter
                    .as_ref()
                    .map_or_else(|| Ok(run.seed()?), |shorter| stored_skill(run, shorter.skill))?;
                let best = if shorter.is_some_and(|shorter| shorter.no_worse) {
                    draft.clone()
                } else {
                    run.seed()?
                };
                Ok(Self { best, draft, others: Vec::new() })
            }
            _ => bail!(
                "{}: this run made no skill; give the run folder of a `train` or an `ablate --shorten`",
                run.path().display()
            ),
        }
    }
}

/// The folder to write in, and the name there of each file of the package that it gets.
fn destination<'a>(out: &Path, skill: &'a Skill) -> Result<(Folder, HashMap<&'a str, String>)> {
    let is_markdown = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    if !is_markdown || out.is_dir() {
        let names = skill.files().iter().map(|(path, _)| (path, path.into())).collect();
        return Ok((Folder::create(out)?, names));
    }
    // The user named this file, so a link to it is followed.
    let out = out.canonicalize().or_else(|_| std::path::absolute(out))?;
    let name =
        out.file_name().and_then(|name| name.to_str()).context("give --out a name in UTF-8")?;
    Ok((Folder::create(out.parent().unwrap_or(&out))?, [(skill.path(), name.into())].into()))
}

/// A file that exists is replaced in one step, so that a full disk cannot leave it cut short.
fn write(folder: &Folder, name: &str, file: &File) -> skillwhet_files::Result<()> {
    match folder.has(name) {
        true => folder.write_atomic(&folder.real_path(name)?, file.bytes()),
        false => folder.write_tree("", &Tree::from_iter([(name, file.clone())])),
    }
}
