//! The folders and variables that the user lets a process have.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use skillwhet_core::Tree;
use skillwhet_files::{Entry, Folder, Kind, SKILL_LIMITS, path};

use super::{ConfineError, ReadablePaths};

/// A file or folder of the user's that each process is given, written `SOURCE[:PLACE]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mount {
    pub source: PathBuf,
    /// A plain relative path.
    pub place: String,
    /// In HOME it is a copy, since programs write to their settings; in the workspace, a link.
    pub in_home: bool,
}

impl FromStr for Mount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SYNTAX: &str = "write SOURCE, SOURCE:PLACE for a place in the workspace, or \
            SOURCE:~/PLACE for one in the private HOME";
        let own_name = || Some((text, Path::new(text).file_name()?.to_str()?));
        let (source, place) = text.rsplit_once(':').or_else(own_name).ok_or(SYNTAX)?;
        let below_home = place.strip_prefix("~/");
        let place = path::normalize(below_home.unwrap_or(place));
        Ok(Self {
            source: std::path::absolute(source).map_err(|_| SYNTAX)?,
            place: place.filter(|place| !["", "~"].contains(&&**place)).ok_or(SYNTAX)?,
            in_home: below_home.is_some(),
        })
    }
}

/// A variable for every process, written `NAME=VALUE`, or `NAME` for the user's own value. It has
/// no `Debug`, since the value may be a key.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: Option<OsString>,
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').map_or((text, None), |(n, v)| (n, Some(v.into())));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err("write NAME or NAME=VALUE");
        }
        Ok(Self { name: name.into(), value })
    }
}

/// The files that the mounts put in HOME, without any that are hidden.
pub fn home_files(mounts: &[Mount], view: &ReadablePaths) -> Result<Tree, ConfineError> {
    let mut home = Tree::default();
    for Mount { source, place, .. } in mounts.iter().filter(|mount| mount.in_home) {
        let source = source.canonicalize()?;
        if let (true, Some(folder), Some(name)) =
            (source.is_file(), source.parent(), source.file_name())
        {
            let limit = SKILL_LIMITS.file_bytes;
            home.insert(place, Folder::open(folder)?.read_file(&name.to_string_lossy(), limit)?);
            continue;
        }
        let keep = |entry: &Entry| match entry.kind {
            Kind::File { .. } => view.shows(&source.join(&entry.real)),
            kind => kind == Kind::Folder,
        };
        for (below, file) in Folder::open(&source)?.read_tree_where("", &SKILL_LIMITS, keep)?.iter()
        {
            home.insert(path::join(place, below), file.clone());
        }
    }
    Ok(home)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_stays_in_the_workspace_or_home() {
        let place = |text: &str| text.parse().map(|mount: Mount| (mount.place, mount.in_home));
        assert_eq!(place("/app/node_modules/"), Ok(("node_modules".into(), false)));
        assert_eq!(place("/a/b:~/.config/b"), Ok((".config/b".into(), true)));
        for text in ["", "/", "/a:", "/a:/etc", "/a:../b", "/a:~/../b", "/a:~"] {
            assert!(place(text).is_err(), "{text}");
        }
    }
}
