mod home;
mod ignored;
mod package;
mod refs;
mod revision;
mod trees;

use std::path::{Path, PathBuf};

use git2::{Commit, Error, ErrorCode, Repository, Signature, Tree};
use home::Home;
pub use package::Package;
use refs::Refs;
pub use revision::skill_at;
use skillwhet_core::{
    Skill,
    storage::{Checkpoints, Result, StorageError},
    text::printable,
};
use skillwhet_files::path;

use crate::error_at;

/// A run's commits in git. Only objects and the run's own refs are ever written, and nothing
/// at all before the first commit, so this can be made before the run folder is.
pub struct GitCheckpoints {
    home: Home,
    refs: Refs,
    seed: Skill,
    notice: Option<String>,
}

impl GitCheckpoints {
    /// Uses the repository that holds `skill_path` (the skill's folder or its `SKILL.md`). If
    /// there is none, it ignores the skill, or the run already has its own, uses the run's.
    pub fn new(skill_path: &Path, seed: &Skill, tag: &str, run_folder: &Path) -> Result<Self> {
        let mut checkpoints = Self::in_run_folder(seed, tag, run_folder)?;
        if !checkpoints.repository().exists() {
            match Home::around(skill_path, seed) {
                Ok(Some(home)) => checkpoints.home = home,
                Ok(None) => {}
                Err(error) => {
                    checkpoints.notice = Some(format!(
                        "the skill's git repository cannot be opened ({}), so commits go to the \
                         run folder",
                        printable(error.message())
                    ));
                }
            }
        }
        Ok(checkpoints)
    }

    /// Uses the run folder's own repository, wherever the skill came from.
    pub fn in_run_folder(seed: &Skill, tag: &str, run_folder: &Path) -> Result<Self> {
        let (home, refs) = (Home::Run(run_folder.into()), Refs::new(seed, tag)?);
        Ok(Self { home, refs, seed: seed.clone(), notice: None })
    }

    /// `train/<skill>/<tag>`
    pub fn branch(&self) -> &str {
        refs::short(&self.refs.branch)
    }

    /// The folder to give to `git -C`.
    pub fn repository(&self) -> PathBuf {
        self.home.path()
    }

    /// Why the user's repository is not used, where that would surprise them.
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// For a new run: fails, with the remedy, if its branch or its tag cannot be made.
    pub fn check_unused(&self) -> Result<()> {
        let Some(repo) = self.home.open()? else { return Ok(()) };
        self.refs.check_unused(&repo).map_err(|error| self.explain(error))
    }

    fn write_commit(
        &self,
        repo: &Repository,
        skill: &Skill,
        parent: Option<&str>,
        message: &str,
    ) -> std::result::Result<git2::Oid, Error> {
        let is_start = parent.is_none();
        let parent = match parent {
            Some(parent) => Some(find_commit(repo, parent)?),
            None if matches!(self.home, Home::Run(_)) => None,
            None => head(repo)?,
        };
        let base = parent.as_ref().map(Commit::tree).transpose()?;
        let removed = self.removed(repo, base.as_ref(), skill, is_start)?;
        let changes: Vec<_> = (removed.iter().map(|path| (path.as_str(), None)))
            .chain(skill.files().iter().map(|(path, file)| (path, Some(file))))
            .map(|(path, content)| (path::join(self.home.skill_path(), path), content))
            .collect();
        let changes: Vec<_> = changes.iter().map(|(path, new)| (path.as_str(), *new)).collect();
        let tree = repo.find_tree(trees::apply(repo, base.as_ref(), &changes)?)?;

        let id = match &parent {
            Some(head) if is_start && head.tree_id() == tree.id() => head.id(),
            _ => {
                let author = repo
                    .signature()
                    .or_else(|_| Signature::now("skillwhet", "skillwhet@localhost"))?;
                let message = format!("{}\n", printable(message).trim_end());
                repo.commit(None, &author, &author, &message, &tree, &Vec::from_iter(&parent))?
            }
        };
        self.refs.keep(repo, id)?;
        Ok(id)
    }

    /// The paths of the package in `base` that `skill` has deleted.
    fn removed(
        &self,
        repo: &Repository,
        base: Option<&Tree>,
        skill: &Skill,
        is_start: bool,
    ) -> std::result::Result<Vec<String>, Error> {
        let Some(folder) = trees::subtree(repo, base, self.home.skill_path()) else {
            return Ok(Vec::new());
        };
        let mut paths = trees::package_paths(repo, &folder)?;
        // A file that is on disk but not in the seed was left out of the package, not deleted.
        let on_disk = self.repository().join(self.home.skill_path());
        paths.retain(|path| {
            let was_deleted = || is_start && on_disk.join(path).symlink_metadata().is_err();
            skill.files().get(path).is_none()
                && (self.seed.files().get(path).is_some() || was_deleted())
        });
        Ok(paths)
    }

    fn explain(&self, error: Error) -> StorageError {
        error_at(&self.repository(), error.message())
    }
}

impl Checkpoints for GitCheckpoints {
    fn commit(&self, skill: &Skill, parent: Option<&str>, message: &str) -> Result<String> {
        let repo = self.home.open_or_make(&self.refs.branch)?;
        let id = self.write_commit(&repo, skill, parent, message);
        id.map(|id| id.to_string()).map_err(|error| self.explain(error))
    }

    fn has(&self, commit: &str) -> Result<bool> {
        Ok(self.home.open()?.is_some_and(|repo| find_commit(&repo, commit).is_ok()))
    }

    fn advance(&self, commit: &str) -> Result<()> {
        let repo = self.home.open_or_make(&self.refs.branch)?;
        let advance = || self.refs.advance(&repo, find_commit(&repo, commit)?.id());
        advance().map_err(|error| self.explain(error))
    }
}

/// `None` on an unborn branch.
fn head(repo: &Repository) -> std::result::Result<Option<Commit<'_>>, Error> {
    match repo.head() {
        Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
        head => head?.peel_to_commit().map(Some),
    }
}

fn find_commit<'r>(repo: &'r Repository, id: &str) -> std::result::Result<Commit<'r>, Error> {
    let found =
        git2::Oid::from_str_ext(id, repo.object_format()).and_then(|id| repo.find_commit(id));
    found.map_err(|_| {
        Error::from_str(&format!(
            "the run's commit {id} is not in this repository; restore it, or keep the result \
             with `skillwhet export` and start a new run"
        ))
    })
}
