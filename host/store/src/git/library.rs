//! libgit2 in the place of a missing `git` program. It converts line endings and `$Id$`, and would
//! pass over any other conversion in silence, so a file that needs one is refused.

use std::{
    fs,
    path::{Path, PathBuf},
};

use git2::{
    AttrCheckFlags, AttrValue, ConfigLevel, Error, FileMode, Index, Oid, Repository,
    build::CheckoutBuilder,
};
use skillwhet_core::text::one_line;
use skillwhet_files::path;

pub const ATTRIBUTES: &str = ".gitattributes";

pub struct Library(Repository);

impl Library {
    /// `repo` with another working tree and index, and with the file `settings` over its own.
    pub fn open(
        repo: &Repository,
        root: &Path,
        mut index: Index,
        settings: &Path,
    ) -> Result<Self, Error> {
        let mut repo = Repository::open(repo.path())?;
        repo.set_workdir(root, false)?;
        repo.set_index(&mut index)?;
        // As with the program, a conversion that cannot be undone is made all the same.
        let mut config = repo.config()?;
        config.add_file(settings, ConfigLevel::App, true)?;
        config.open_level(ConfigLevel::App)?.set_bool("core.safecrlf", false)?;
        repo.set_config(&config)?;
        Ok(Self(repo))
    }

    pub fn check_out(&self, folder: &str) -> Result<(), Error> {
        let mut options = CheckoutBuilder::new();
        options.force().update_index(false).disable_pathspec_match(true);
        if !folder.is_empty() {
            options.path(folder)?;
        }
        self.0.checkout_index(None, Some(&mut options))
    }

    /// Adds these files of the working tree, and returns the index as a tree.
    pub fn add(&self, paths: &[String]) -> Result<Oid, Error> {
        let (mut index, config) = (self.0.index()?, self.0.config()?);
        let [has_modes, has_links] =
            ["core.fileMode", "core.symlinks"].map(|key| config.get_bool(key) != Ok(false));
        let [plain, link] = [FileMode::Blob, FileMode::Link].map(u32::from);
        for path in paths.iter().map(Path::new) {
            let old = index.get_path(path, 0).map(|entry| entry.mode);
            index.add_path(path)?;
            // Where the file system cannot show a mode, git keeps the one that the file had.
            let kept = match old {
                Some(old) if old == link && !has_links => link,
                _ if has_modes => continue,
                Some(old) if old == u32::from(FileMode::BlobExecutable) => old,
                _ => plain,
            };
            if let Some(mut entry) = index.get_path(path, 0).filter(|entry| entry.mode != link) {
                entry.mode = kept;
                index.add(&entry)?;
            }
        }
        index.write_tree()
    }

    /// Why only the program can convert the file at `path`, if that is so.
    pub fn obstacle(&self, path: &str) -> Result<Option<String>, Error> {
        for name in ["filter", "working-tree-encoding"] {
            let value = self.0.get_attr_bytes(path.as_ref(), name, AttrCheckFlags::default())?;
            if let AttrValue::Bytes(value) = AttrValue::always_bytes(value) {
                let value = one_line(&String::from_utf8_lossy(value), 40);
                return Ok(Some(format!("{path} has the attribute `{name}={value}`")));
            }
        }
        Ok(None)
    }

    /// libgit2 misreads a pattern in quotes, so any of the files in `folders` might have a filter.
    pub fn has_quoted_pattern<'f>(
        &self,
        folders: impl IntoIterator<Item = &'f str>,
    ) -> Result<bool, Error> {
        let (repo, index) = (&self.0, self.0.index()?);
        let of_folder = |folder| {
            let file = path::join(folder, ATTRIBUTES);
            fs::read(repo.workdir()?.join(&file)).ok().or_else(|| {
                Some(repo.find_blob(index.get_path(file.as_ref(), 0)?.id).ok()?.content().into())
            })
        };
        let users = repo.config()?.get_path("core.attributesFile").ok().or_else(usual_attributes);
        let lists = users.into_iter().chain([repo.commondir().join("info/attributes")]);
        Ok(folders.into_iter().filter_map(of_folder).chain(lists.flat_map(fs::read)).any(|text| {
            let text = String::from_utf8_lossy(&text);
            text.lines()
                .any(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).starts_with('"'))
        }))
    }
}

fn usual_attributes() -> Option<PathBuf> {
    let folder = std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    Some(folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/attributes"))
}
