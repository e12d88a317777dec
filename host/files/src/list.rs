//! Walking a folder. Limits are checked on the listing, before any content is read.

use skillwhet_core::Tree;

use crate::{Folder, Problem, Result, path};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub file_bytes: u64,
    pub total_bytes: u64,
    /// Files and folders together.
    pub entries: usize,
    /// Folders within folders.
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The path that it was reached by, from the [`Folder`].
    pub path: String,
    /// `path`, with every link followed.
    pub real: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File {
        bytes: u64,
    },
    Folder,
    /// A link that leads out, nowhere or in a circle; a pipe, socket or device; or a name that
    /// is not UTF-8 or is closed to the user. To keep one is an error.
    Unreadable,
}

impl Folder {
    /// Every file in the folder at `path` (`""` for all), by its path from there.
    pub fn read_tree(&self, path: &str, limits: &Limits) -> Result<Tree> {
        self.read_tree_where(path, limits, |_| true)
    }

    /// As [`Folder::read_tree`], without the entries that `keep` turns down.
    pub fn read_tree_where(
        &self,
        path: &str,
        limits: &Limits,
        keep: impl FnMut(&Entry) -> bool,
    ) -> Result<Tree> {
        self.read_listed(path, limits, self.list(path, limits, keep)?)
    }

    pub(crate) fn read_listed(
        &self,
        path: &str,
        limits: &Limits,
        files: Vec<Entry>,
    ) -> Result<Tree> {
        let read = |entry: Entry| {
            let file = self.read_real(&entry.real, limits.file_bytes);
            let file = file.map_err(|problem| self.error(&entry.path, problem))?;
            let below = path::below(path, &entry.path).filter(|below| !below.is_empty());
            Ok((below.ok_or_else(|| self.error(path, Problem::NotAFolder))?.to_owned(), file))
        };
        files.into_iter().map(read).collect()
    }

    /// The file at `path`, or the files under it, sorted. `keep` is asked about everything under
    /// it, and a folder that it turns down is not entered.
    pub fn list(
        &self,
        path: &str,
        limits: &Limits,
        keep: impl FnMut(&Entry) -> bool,
    ) -> Result<Vec<Entry>> {
        let real = self.real_path(path)?;
        let kind = self.kind(&real).map_err(|problem| self.error(path, problem))?;
        let (open, files) = (Vec::new(), Vec::new());
        let mut walk =
            Walk { folder: self, start: path, limits, keep, open, files, entries: 0, bytes: 0 };
        walk.take(Entry { path: path.into(), real, kind })?;
        self.confirm()?;
        walk.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(walk.files)
    }

    fn kind(&self, real: &str) -> Result<Kind, Problem> {
        match self.dir.symlink_metadata(path::or_dot(real))? {
            found if found.is_file() => Ok(Kind::File { bytes: found.len() }),
            found if found.is_dir() => Ok(Kind::Folder),
            _ => Err(Problem::NotAFile),
        }
    }
}

struct Walk<'a, K> {
    folder: &'a Folder,
    start: &'a str,
    limits: &'a Limits,
    keep: K,
    /// The real paths of the folders that the walk is inside.
    open: Vec<String>,
    files: Vec<Entry>,
    entries: usize,
    bytes: u64,
}

impl<K: FnMut(&Entry) -> bool> Walk<'_, K> {
    fn take(&mut self, entry: Entry) -> Result<()> {
        let Kind::File { bytes } = entry.kind else { return self.enter(entry) };
        if bytes > self.limits.file_bytes {
            let problem = Problem::FileTooLarge(self.limits.file_bytes);
            return Err(self.folder.error(&entry.path, problem));
        }
        self.bytes += bytes;
        if self.bytes > self.limits.total_bytes {
            return Err(self.folder.error(self.start, Problem::TooLarge(self.limits.total_bytes)));
        }
        self.files.push(entry);
        Ok(())
    }

    fn enter(&mut self, parent: Entry) -> Result<()> {
        let folder = self.folder;
        if self.open.len() > self.limits.depth {
            return Err(folder.error(&parent.path, Problem::TooDeep(self.limits.depth)));
        }
        self.open.push(parent.real.clone());
        let failed = |error| folder.error(&parent.path, error);
        for child in folder.dir.read_dir(path::or_dot(&parent.real)).map_err(failed)? {
            let child = child.map_err(failed)?;
            let name = child.file_name();
            let [path, mut real] =
                [&parent.path, &parent.real].map(|at| path::join(at, &name.to_string_lossy()));
            let kind = match name.to_str() {
                Some(_) => self.follow(&mut real, child.file_type().map_err(failed)?.is_symlink()),
                None => Err(Problem::NameNotUtf8),
            };
            let entry = Entry { path, real, kind: *kind.as_ref().unwrap_or(&Kind::Unreadable) };
            if !kind.as_ref().is_err_and(Problem::is_the_machines) && !(self.keep)(&entry) {
                continue;
            }
            kind.map_err(|problem| folder.error(&entry.path, problem))?;
            self.entries += 1;
            if self.entries > self.limits.entries {
                return Err(folder.error(self.start, Problem::TooMany(self.limits.entries)));
            }
            self.take(entry)?;
        }
        self.open.pop();
        Ok(())
    }

    fn follow(&self, real: &mut String, is_link: bool) -> Result<Kind, Problem> {
        if is_link {
            *real = self.folder.real_path(real).map_err(|error| error.problem)?;
            if self.open.iter().any(|open| path::below(real, open).is_some()) {
                return Err(Problem::BrokenLink);
            }
        }
        self.folder.kind(real)
    }
}
