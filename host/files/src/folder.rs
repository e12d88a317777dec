use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Mutex,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata, OpenOptions},
};
use skillwhet_core::File;

use crate::{FileError, Problem, Result, path};

/// An open folder. Its methods take paths relative to it, and reach nothing outside it.
/// A link that stays inside is read as what it names.
#[derive(Debug)]
pub struct Folder {
    pub(crate) dir: Dir,
    shown: PathBuf,
    root: PathBuf,
    /// The first failure of the machine that [`Folder::if_any`] met.
    doubt: Mutex<Option<FileError>>,
}

impl Folder {
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let shown = path.as_ref();
        let open = || {
            let root = shown.canonicalize()?;
            let dir = Dir::open_ambient_dir(&root, ambient_authority())?;
            Ok(Self { dir, shown: shown.into(), root, doubt: Mutex::default() })
        };
        open().map_err(|error: std::io::Error| Problem::from(error).at(shown))
    }

    /// Opens a folder, first making it and its parents if need be.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.exists() {
            std::fs::create_dir_all(path).map_err(|error| Problem::from(error).at(path))?;
        }
        Self::open(path)
    }

    /// The path that the folder was opened by.
    pub fn path(&self) -> &Path {
        &self.shown
    }

    /// The folder's absolute path, with no link in it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really is within the folder, once every link is followed.
    pub fn real_path(&self, path: &str) -> Result<String> {
        // cap-std refuses an absolute link even if it stays inside, so the system resolves the
        // path. It is still opened through cap-std, so a link swapped in later gains nothing.
        let resolve = || {
            let real =
                self.root.join(path).canonicalize().map_err(|error| {
                    match Problem::from(error) {
                        problem if problem.is_the_machines() || !self.is_link(path) => problem,
                        _ => Problem::BrokenLink,
                    }
                })?;
            let inside = real.strip_prefix(&self.root).map_err(|_| Problem::Outside)?;
            path::from_native(inside).ok_or(Problem::NameNotUtf8)
        };
        resolve().map_err(|problem| self.error(path, problem))
    }

    /// Whether anything has this path, even a broken link.
    pub fn has(&self, path: &str) -> bool {
        self.metadata(path::or_dot(path)).is_some()
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.metadata(path).is_some_and(|found| found.is_symlink())
    }

    fn metadata(&self, path: &str) -> Option<Metadata> {
        self.if_any(self.dir.symlink_metadata(path).map_err(|error| self.error(path, error)))
    }

    /// For what need not be there. A failure of the machine is kept for [`Folder::confirm`].
    pub fn if_any<T>(&self, found: Result<T>) -> Option<T> {
        let keep = |error: FileError| {
            if error.problem.is_the_machines() {
                self.doubt.lock().unwrap().get_or_insert(error);
            }
        };
        found.map_err(keep).ok()
    }

    /// Fails if something was taken for absent only because the machine could not look.
    pub fn confirm(&self) -> Result<()> {
        self.doubt.lock().unwrap().take().map_or(Ok(()), Err)
    }

    /// The names in the folder at `path`, sorted.
    pub fn names(&self, path: &str) -> Result<Vec<String>> {
        let real = self.real_path(path)?;
        let list = || -> std::io::Result<Vec<String>> {
            let entries = self.dir.read_dir(path::or_dot(&real))?;
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
        };
        let mut names = list().map_err(|error| self.error(path, error))?;
        names.sort();
        Ok(names)
    }

    pub fn read_file(&self, path: &str, max_bytes: u64) -> Result<File> {
        let real = self.real_path(path)?;
        self.read_real(&real, max_bytes).map_err(|problem| self.error(path, problem))
    }

    /// The first `bytes` of a file, however large it is.
    pub fn read_start(&self, path: &str, bytes: u64) -> Result<Vec<u8>> {
        let real = self.real_path(path)?;
        let read = || {
            let mut start = Vec::new();
            let opened = self.open_ordinary(&real, OpenOptions::new().read(true))?;
            opened.take(bytes).read_to_end(&mut start)?;
            Ok(start)
        };
        read().map_err(|problem: Problem| self.error(path, problem))
    }

    pub(crate) fn read_real(&self, real: &str, max_bytes: u64) -> Result<File, Problem> {
        let opened = self.open_ordinary(real, OpenOptions::new().read(true))?;
        let metadata = opened.metadata()?;
        let mut bytes = Vec::new();
        if metadata.len() <= max_bytes {
            bytes.reserve_exact(metadata.len() as usize);
            // The file may be growing.
            opened.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if metadata.len().max(bytes.len() as u64) > max_bytes {
            return Err(Problem::FileTooLarge(max_bytes));
        }
        let mut file = File::from(bytes);
        file.executable = is_executable(&metadata);
        Ok(file)
    }

    /// Opens a file, and refuses a pipe or a device instead of waiting on it.
    pub(crate) fn open_ordinary(
        &self,
        path: &str,
        options: &mut OpenOptions,
    ) -> Result<cap_std::fs::File, Problem> {
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(
            options,
            rustix::fs::OFlags::NONBLOCK.bits().cast_signed(),
        );
        let file = self.dir.open_with(path::or_dot(path), options)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(Problem::NotAFile) }
    }

    /// An error that names `path` as the user would.
    pub fn error(&self, path: &str, problem: impl Into<Problem>) -> FileError {
        problem.into().at(if path.is_empty() { self.shown.clone() } else { self.shown.join(path) })
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    cap_std::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
