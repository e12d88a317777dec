//! What git ignores and does not track. libgit2's own answer misses a `!` rule in another file,
//! and needs a repository that it will open.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    path::{Path, PathBuf},
};

use git2::{Index, Repository};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

pub struct Ignored {
    root: PathBuf,
    /// `None` if libgit2 will not open it, as when another user owns it. Its rules still apply.
    repo: Option<Repository>,
    ignores_case: bool,
    /// The repository's own list, and then the user's.
    lists: Vec<PathBuf>,
    rules: RefCell<HashMap<PathBuf, Gitignore>>,
    /// Read only if a rule matches, since it can be large.
    index: OnceCell<Option<Index>>,
}

impl Ignored {
    /// `None` outside a repository. Here and below, paths are absolute, with no link on the way.
    pub fn around(folder: &Path) -> Option<Self> {
        let root = folder.ancestors().find(|at| at.join(".git").exists())?;
        let repo = Repository::open(root).ok();
        let config = repo.as_ref().and_then(|repo| repo.config().ok());
        let git = repo.as_ref().map_or(root.join(".git"), |repo| repo.commondir().into());
        let users = config.as_ref().and_then(|config| config.get_path("core.excludesFile").ok());
        let users = users.or_else(gitconfig_excludes_path);
        Some(Self {
            root: root.into(),
            repo,
            ignores_case: config.is_some_and(|it| it.get_bool("core.ignoreCase") == Ok(true)),
            lists: [git.join("info/exclude")].into_iter().chain(users).collect(),
            rules: RefCell::default(),
            index: OnceCell::new(),
        })
    }

    pub fn contains(&self, path: &Path) -> bool {
        let Ok(within) = path.strip_prefix(&self.root) else { return false };
        // Nothing inside an ignored folder can be excepted.
        path.ancestors().take_while(|at| *at != self.root).any(|at| self.is_matched(at))
            && !self.is_tracked(within)
    }

    /// The nearest file with a rule for the path decides.
    fn is_matched(&self, path: &Path) -> bool {
        let folders = path.ancestors().skip(1).take_while(|at| at.starts_with(&self.root));
        let files = folders.map(|folder| (folder, folder.join(".gitignore")));
        let lists = self.lists.iter().map(|list| (&*self.root, list.clone()));
        let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
        let mut rules = self.rules.borrow_mut();
        let verdict = |(base, file)| {
            let found = rules.entry(file).or_insert_with_key(|file| self.read(base, file));
            Some(found.matched(path, is_folder)).filter(|it| !it.is_none()).map(|it| it.is_ignore())
        };
        files.chain(lists).find_map(verdict) == Some(true)
    }

    /// As in git, a file that is missing has no rules, and a malformed rule matches nothing.
    fn read(&self, base: &Path, file: &Path) -> Gitignore {
        let mut builder = GitignoreBuilder::new(base);
        builder.case_insensitive(self.ignores_case).ok();
        if file.is_file() {
            builder.add(file);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }

    /// A folder that holds a tracked file counts too.
    fn is_tracked(&self, path: &Path) -> bool {
        let index = self.index.get_or_init(|| match &self.repo {
            Some(repo) => repo.index().ok(),
            None => Index::open(&self.root.join(".git/index")).ok(),
        });
        match index {
            Some(index) => {
                index.get_path(path, 0).is_some() || index.find_prefix(path.join("")).is_ok()
            }
            // libgit2 cannot read a split or a sparse index.
            None => self.repo.as_ref().is_some_and(|repo| {
                repo.head().and_then(|head| head.peel_to_tree()?.get_path(path)).is_ok()
            }),
        }
    }
}
