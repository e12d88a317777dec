//! A skill's package without the files that git ignores. People keep keys and private notes in
//! those, and a package goes to the target and into commits.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
};

use git2::{Index, Repository};
use skillwhet_core::{Skill, text::one_line};
use skillwhet_files::{Entry, Folder, Result, path, read_skill_where, skill_folder};

pub struct Package {
    pub skill: Skill,
    /// What git had a say in, since a skill may need a file that it ignores.
    pub notice: Option<String>,
}

impl Package {
    /// As [`skillwhet_files::read_skill`].
    pub fn read(path: &Path, also_excluded: &[PathBuf]) -> Result<Self> {
        let rules = Rules::over(&skill_folder(path)?);
        let mut ignored = Vec::new();
        let skill = read_skill_where(path, also_excluded, |Entry { path, real, .. }| {
            let is_ignored = rules
                .as_ref()
                .is_some_and(|rules| rules.ignore(path) || (real != path && rules.ignore(real)));
            ignored.extend(is_ignored.then(|| path.clone()));
            !is_ignored
        })?;
        ignored.sort();
        let notice = (!ignored.is_empty()).then(|| {
            format!(
                "git ignores {}, so the skill is used without; if it needs a file, track that with \
                 `git add --force`",
                one_line(&ignored.join(", "), 200)
            )
        });
        Ok(Self { skill, notice })
    }
}

struct Rules {
    repo: Repository,
    /// The skill's folder, from the repository's.
    skill: String,
    /// Read only if a rule matches, since it can be large.
    index: OnceCell<Option<Index>>,
}

impl Rules {
    /// `None` outside a repository, and in one that ignores the whole skill.
    fn over(folder: &Folder) -> Option<Self> {
        let repo = Repository::discover(folder.root()).ok()?;
        let root = repo.workdir()?.canonicalize().ok()?;
        let skill = path::from_native(folder.root().strip_prefix(root).ok()?)?;
        let rules = Self { repo, skill, index: OnceCell::new() };
        let names = folder.names("").ok()?;
        let file = names.iter().find(|name| name.eq_ignore_ascii_case(Skill::FILE))?;
        (!rules.ignore(file)).then_some(rules)
    }

    /// As in git, no rule applies to a tracked file, or to a folder that holds one.
    fn ignore(&self, within_skill: &str) -> bool {
        let path = path::join(&self.skill, within_skill);
        let is_tracked = |index: &Index| {
            index.get_path(Path::new(&path), 0).is_some()
                || index.find_prefix(format!("{path}/")).is_ok()
        };
        self.repo.is_path_ignored(&path).unwrap_or(false)
            && !self.index.get_or_init(|| self.repo.index().ok()).as_ref().is_some_and(is_tracked)
    }
}
