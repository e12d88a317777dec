//! A working tree and an index of skillwhet's own for one folder of the user's repository. Git
//! converts files here as it does in theirs, which is never touched.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use git2::{Error, Oid};
use skillwhet_core::{Skill, Tree};
use skillwhet_files::{Folder, path};
use tempfile::TempDir;

use super::program::{Git, or_dot, run};

const ATTRIBUTES: &str = ".gitattributes";

/// A file, a link or a submodule of a commit.
pub struct TreeEntry {
    /// From the repository's root.
    pub path: String,
    /// As `git ls-tree` gives it.
    line: Vec<u8>,
}

impl TreeEntry {
    /// The id of its commit, if it is a submodule.
    pub fn submodule(&self) -> Option<&str> {
        let id = self.line.strip_prefix(b"160000 commit ")?.split(|byte| *byte == b'\t').next()?;
        str::from_utf8(id).ok()
    }
}

pub struct Scratch<'a> {
    git: &'a Git<'a>,
    /// The skill's folder, from the repository's root.
    folder: &'a str,
    home: TempDir,
}

impl<'a> Scratch<'a> {
    pub fn new(git: &'a Git<'a>, folder: &'a str) -> Result<Self, Error> {
        let private = fs::Permissions::from_mode(0o700);
        let home = tempfile::Builder::new().permissions(private).tempdir().map_err(failed)?;
        let scratch = Self { git, folder, home };
        fs::create_dir_all(scratch.skill_folder()).map_err(failed)?;
        // A filter's command may name a script by its path from the root.
        for above in scratch.folders_above() {
            for entry in fs::read_dir(git.root.join(above)).into_iter().flatten().flatten() {
                let link = scratch.root().join(above).join(entry.file_name());
                if entry.file_name() != ATTRIBUTES && !link.exists() {
                    symlink(entry.path(), link).map_err(failed)?;
                }
            }
        }
        Ok(scratch)
    }

    pub fn skill_folder(&self) -> PathBuf {
        self.root().join(self.folder)
    }

    fn root(&self) -> PathBuf {
        self.home.path().join("tree")
    }

    fn folders_above(&self) -> impl Iterator<Item = &str> {
        (!self.folder.is_empty()).then_some("").into_iter().chain(path::folders(self.folder))
    }

    fn command(&self) -> Command {
        let mut command = self.git.command(&self.root());
        command.env("GIT_INDEX_FILE", self.home.path().join("index"));
        command
    }

    /// What `tree` has in the folder, and the attributes that bear on it.
    pub fn list(&self, tree: Oid) -> Result<Vec<TreeEntry>, Error> {
        let mut list = self.command();
        list.args(["ls-tree", "-r", "-z", &tree.to_string(), "--", or_dot(self.folder)]);
        let listed =
            run(list.args(self.folders_above().map(|it| path::join(it, ATTRIBUTES))), b"")?;
        let stored = |line: &[u8]| {
            let path =
                String::from_utf8_lossy(line).split_once('\t')?.1.trim_end_matches('\0').into();
            Some(TreeEntry { path, line: line.into() })
        };
        Ok(listed.split_inclusive(|byte| *byte == 0).filter_map(stored).collect())
    }

    /// Fills the index with these entries.
    pub fn load(&self, entries: &[TreeEntry]) -> Result<(), Error> {
        let lines: Vec<u8> = entries.iter().flat_map(|entry| entry.line.iter().copied()).collect();
        run(self.command().args(["update-index", "-z", "--index-info"]), &lines).map(drop)
    }

    /// Writes the index out, as a checkout would.
    pub fn check_out(&self) -> Result<(), Error> {
        let mut command = self.command();
        run(command.args(self.git.requiring("smudge")).args(["checkout-index", "-a", "-f"]), b"")
            .map(drop)
    }

    /// Adds `files` as `git add` would, and returns the index as a tree.
    pub fn add(&self, PackageOnDisk { plain, links }: &PackageOnDisk) -> Result<Oid, Error> {
        let paths = plain.iter().map(|(path, _)| path).chain(links.iter().map(|(path, _)| &**path));
        let paths: Vec<_> = paths.map(|path| path::join(self.folder, path)).collect();
        let folders =
            BTreeSet::from_iter(paths.iter().flat_map(|it| path::folders(it)).chain([""]));
        for folder in folders {
            let [theirs, ours] = [self.git.root, &self.root()].map(|root| root.join(folder));
            fs::create_dir_all(&ours).map_err(failed)?;
            if theirs.join(ATTRIBUTES).symlink_metadata().is_ok_and(|found| found.is_file()) {
                fs::copy(theirs.join(ATTRIBUTES), ours.join(ATTRIBUTES)).map_err(failed)?;
            }
        }
        Folder::open(self.root())
            .and_then(|it| it.write_tree(self.folder, plain))
            .map_err(failed)?;
        for (path, target) in links {
            symlink(target, self.skill_folder().join(path)).map_err(failed)?;
        }
        let mut add = self.command();
        add.args(self.git.requiring("clean"));
        add.args(["update-index", "--add", "--replace", "-z", "--stdin"]);
        run(&mut add, (paths.join("\0") + "\0").as_bytes())?;
        let id = run(self.command().args(["write-tree", "--missing-ok"]), b"")?;
        Oid::from_str_ext(String::from_utf8_lossy(&id).trim(), self.git.repo.object_format())
    }
}

/// A package as it lies on disk, where some of its files are reached through links.
pub struct PackageOnDisk {
    plain: Tree,
    links: BTreeSet<(String, PathBuf)>,
}

impl PackageOnDisk {
    /// `skill` as `export` would leave it in `folder`, without the paths that `skip` names.
    pub fn of(skill: &Skill, seed: &Skill, folder: &Path, skip: impl Fn(&str) -> bool) -> Self {
        let on_disk = Folder::open(folder).ok();
        let through_link = |path: &str| {
            let real = on_disk.as_ref()?.real_path(path).ok()?;
            let mut steps = path::folders(path).chain([path]);
            let link =
                steps.find_map(|at| Some((at.into(), fs::read_link(folder.join(at)).ok()?)))?;
            (seed.files().get(&real) == seed.files().get(path)).then_some((real, link))
        };
        let (mut plain, mut links) = (Tree::default(), BTreeSet::new());
        for (path, file) in skill.files().iter().filter(|(path, _)| !skip(path)) {
            let (real, link) = through_link(path).unzip();
            let real = real.unwrap_or_else(|| path.into());
            links.extend(link);
            // An edit under either of a file's names changes the file.
            if plain.get(&real).is_none() || seed.files().get(path) != Some(file) {
                plain.insert(real, file.clone());
            }
        }
        Self { plain, links }
    }
}

fn failed(error: impl Display) -> Error {
    Error::from_str(&format!("a scratch copy cannot be made ({error}); check TMPDIR's free space"))
}
