//! `export`: writes a run's skill out, and never over text that the run does not hold.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use skillwhet_core::{Digest, File, Skill, Suite, Tree};
use skillwhet_files::{Folder, SKILL_LIMITS, names::is_never_packaged, skill_folder};
use skillwhet_store::RunFolder;
use skillwhet_train::{analysis::Ablation, history::History};

use crate::{
    exit::Exit,
    output::Terminal,
    package::Answers,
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

/// A run's skill, and where it is to go.
struct Export {
    skill: Skill,
    seed: Skill,
    versions: Versions,
    folder: Folder,
    /// The name in `folder` of each file of the package that it gets.
    names: HashMap<String, String>,
    /// Whether that is the folder that the skill came from.
    is_adoption: bool,
    /// The files that are other names of an edited one, as in `SKILL.md -> README.md`.
    aliases: HashSet<String>,
}

impl Export {
    fn new(run: &RunFolder, plan: &Plan, out: &Path, draft: bool) -> Result<Self> {
        let (seed, versions) = (run.seed()?, Versions::of(run, plan)?);
        let skill = if draft { &versions.draft } else { &versions.best }.clone();
        let (folder, names) = destination(out, &skill)?;
        let is_adoption = skill_folder(&plan.skill_path).is_ok_and(|it| it.root() == folder.root());
        let aliases = HashSet::new();
        let mut export = Self { skill, seed, versions, folder, names, is_adoption, aliases };
        export.aliases = export.find_aliases();
        Ok(export)
    }

    fn is_edited(&self, path: &str) -> bool {
        digest(&self.skill, path) != digest(&self.seed, path)
    }

    fn is_the_runs(&self, path: &str) -> bool {
        self.is_edited(path) || path == self.skill.path()
    }

    fn find_aliases(&self) -> HashSet<String> {
        let real = |name: &str| self.folder.if_any(self.folder.real_path(name));
        let names = self.names.iter().filter(|(path, _)| self.is_the_runs(path));
        let runs_files: HashSet<_> = names.filter_map(|(_, name)| real(name)).collect();
        let is_alias = |path: &&str| {
            !self.is_the_runs(path) && real(path).is_some_and(|real| runs_files.contains(&real))
        };
        self.skill.files().iter().map(|(path, _)| path).filter(is_alias).map(Into::into).collect()
    }

    /// The files to write. Text that the run holds can be written over, since it can be had again.
    fn writes(&self, force: bool) -> Result<Vec<(&str, &File)>> {
        let Self { folder, seed, versions: Versions { draft, others, .. }, .. } = self;
        let mut writes = Vec::new();
        for (path, file) in self.skill.files().iter() {
            ensure!(
                !is_never_packaged(path),
                "the run's skill holds `{path}`, which no package may; restore the run from a copy"
            );
            let name = self.names.get(path).filter(|_| !self.aliases.contains(path));
            let Some(name) = name else { continue };
            let found = digest_on_disk(folder, name)?;
            if others.iter().chain([seed, draft]).all(|version| digest(version, path) != found) {
                // In the skill's own folder, a file that the run left alone is the user's.
                if self.is_adoption && !self.is_the_runs(path) {
                    continue;
                }
                ensure!(
                    found.is_none() || force,
                    "{} holds text that did not come from this run, so nothing was written; export \
                     to another path and merge, or pass --force",
                    folder.path().join(name).display()
                );
            }
            writes.extend((found != Some(file.digest())).then_some((name.as_str(), file)));
        }
        folder.confirm()?;
        Ok(writes)
    }
}

/// Why the run's best skill, or its draft, cannot be exported to where the skill came from.
pub fn obstacle_to_adoption(run: &RunFolder, plan: &Plan, draft: bool) -> Option<&'static str> {
    let own = skill_folder(&plan.skill_path).ok();
    let Some(own) = own.filter(|own| run.seed().is_ok_and(|seed| own.has(seed.path()))) else {
        return Some("is no longer there");
    };
    if rustix::fs::access(own.root(), rustix::fs::Access::WRITE_OK).is_err() {
        return Some("is read-only");
    }
    let fits =
        Export::new(run, plan, &plan.skill_path, draft).is_ok_and(|it| it.writes(false).is_ok());
    (!fits).then_some("has changed since the run began")
}

pub fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let run = RunFolder::open(&args.run)?;
    let plan: Plan = run.settings()?;
    let export = Export::new(&run, &plan, &args.out, args.draft)?;
    let Export { skill, seed, versions: Versions { best, .. }, folder, names, aliases, .. } =
        &export;
    export
        .writes(args.force)?
        .into_iter()
        .try_for_each(|(name, file)| write(folder, name, file))?;

    let is_package =
        args.out.is_dir() || (export.is_adoption && names[skill.path()] == skill.path());
    let paths = skill.files().iter().map(|(path, _)| path);
    let differences: Vec<_> = if is_package {
        let changed = paths.filter(|path| !aliases.contains(*path)).filter(|path| {
            !digest_on_disk(folder, path).is_ok_and(|found| found == digest(skill, path))
        });
        let changed = changed.map(|path| match export.is_edited(path) {
            true => format!("the run also edited {path}"),
            false => format!("your change to {path} is kept"),
        });
        changed.chain(additions(folder, skill, &run, &plan)).collect()
    } else {
        let left_out = paths.filter(|path| export.is_edited(path) && !names.contains_key(*path));
        left_out.map(|path| format!("the run also edited {path}")).collect()
    };
    for difference in &differences {
        terminal.warn(&format!("this is not the whole package that was scored: {difference}"));
    }
    let what = match skill {
        _ if skill == seed => "the seed skill, since the run has nothing better,",
        _ if skill == best => "the best proven skill",
        _ => "the unproven draft",
    };
    let proven = skill == best && skill != seed && differences.is_empty();
    let document = json!({"out": args.out, "proven": proven, "changed": skill != seed});
    terminal.result(&document, format!("Wrote {what} to {}", args.out.display()));
    Ok(Exit::Done)
}

fn digest(skill: &Skill, path: &str) -> Option<Digest> {
    skill.files().get(path).map(File::digest)
}

fn digest_on_disk(folder: &Folder, name: &str) -> skillwhet_files::Result<Option<Digest>> {
    let read = || Ok(folder.read_file(name, SKILL_LIMITS.file_bytes)?.digest());
    folder.has(name).then(read).transpose()
}

/// A remark on each file that the package in `folder` has, and `skill` has not.
fn additions(folder: &Folder, skill: &Skill, run: &RunFolder, plan: &Plan) -> Vec<String> {
    let suite = plan.read_suite(run).unwrap_or_else(|_| Suite::new([]));
    match Answers::new(&suite, &plan.suite_path, &plan.skill_path).read_version(folder.path()) {
        Ok(package) => (package.skill.files().iter())
            .filter(|(path, _)| digest(skill, path).is_none())
            .map(|(path, _)| format!("{path} was not in it"))
            .collect(),
        Err(error) => vec![error.to_string()],
    }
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
fn destination(out: &Path, skill: &Skill) -> Result<(Folder, HashMap<String, String>)> {
    let is_markdown = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
    if !is_markdown || out.is_dir() {
        let names = skill.files().iter().map(|(path, _)| (path.into(), path.into())).collect();
        return Ok((Folder::create(out)?, names));
    }
    // The user named this file, so a link to it is followed.
    let out = out.canonicalize().or_else(|_| std::path::absolute(out))?;
    let name =
        out.file_name().and_then(|name| name.to_str()).context("give --out a name in UTF-8")?;
    Ok((Folder::create(out.parent().unwrap_or(&out))?, [(skill.path().into(), name.into())].into()))
}

/// A file that exists is replaced in one step, so that a full disk cannot leave it cut short.
fn write(folder: &Folder, name: &str, file: &File) -> skillwhet_files::Result<()> {
    match folder.has(name) {
        true => folder.write_atomic(&folder.real_path(name)?, file.bytes()),
        false => folder.write_tree("", &Tree::from_iter([(name, file.clone())])),
    }
}
