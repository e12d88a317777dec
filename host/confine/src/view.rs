//! Which files a confined process can read. The system takes only a list of what is allowed, so
//! a folder that holds something hidden is replaced by its other entries.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{ConfineError, system};

/// Paths that neither a system folder nor a grant of a folder around them opens.
#[derive(Clone, Debug, Default)]
pub struct Hidden {
    /// No part of these can be granted: the suite's files, runs, a repository's history.
    pub secret: Vec<PathBuf>,
    /// A part of these can be granted by name, such as a repository's virtualenv.
    pub private: Vec<PathBuf>,
}

pub struct ReadablePaths {
    hidden: Hidden,
    /// These are readable with all that they hold. No path here passes through a link.
    pub open: Vec<PathBuf>,
}

impl ReadablePaths {
    pub fn new<'a>(
        granted: impl Iterator<Item = &'a PathBuf>,
        toolchains: &[PathBuf],
        hidden: &Hidden,
    ) -> Result<Self, ConfineError> {
        let reals = |paths: &[PathBuf]| paths.iter().filter_map(|path| real(path)).collect();
        let hidden = Hidden { secret: reals(&hidden.secret), private: reals(&hidden.private) };
        let mut view = Self { hidden, open: Vec::new() };
        let system = system::READABLE.iter().map(Path::new).chain(toolchains.iter().map(|t| &**t));
        let mut open: Vec<_> = system.flat_map(|path| view.parts(path)).collect();
        for path in granted {
            let refuse = |problem: &str| {
                Err(ConfineError::Grant { path: path.clone(), problem: problem.into() })
            };
            let Ok(real) = path.canonicalize() else {
                return refuse("this cannot be granted, since it does not exist; check the path");
            };
            if view.is_secret(&real) || view.hidden.private.contains(&real) {
                return refuse(
                    "the suite, the repository and runs cannot be granted, since they hold the \
                     answers; grant only the folder of tools that is needed, such as .venv",
                );
            }
            view.carve(real, &mut open);
        }
        open.sort();
        open.dedup();
        view.open = open;
        Ok(view)
    }

    /// What may be read of `path`.
    pub fn parts(&self, path: &Path) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        if let Some(real) = path.canonicalize().ok().filter(|real| !self.is_secret(real)) {
            self.carve(real, &mut parts);
        }
        parts
    }

    pub fn shows(&self, real: &Path) -> bool {
        self.open.iter().any(|open| real.starts_with(open))
    }

    /// Whether something right inside this folder can be read.
    pub fn leads_in(&self, real: &Path) -> bool {
        self.open.iter().any(|open| open.parent() == Some(real))
    }

    pub fn secrets(&self) -> &[PathBuf] {
        &self.hidden.secret
    }

    fn is_secret(&self, real: &Path) -> bool {
        self.hidden.secret.iter().any(|secret| real.starts_with(secret))
    }

    fn carve(&self, real: PathBuf, parts: &mut Vec<PathBuf>) {
        let hidden = self.hidden.secret.iter().chain(&self.hidden.private);
        let inside: Vec<_> = hidden.filter(|hidden| hidden.starts_with(&real)).collect();
        if inside.is_empty() {
            parts.push(real);
        } else if !inside.contains(&&real) {
            let entries = fs::read_dir(&real).into_iter().flatten().flatten();
            // A rule for a link would open what the link names.
            for entry in entries.filter(|entry| entry.file_type().is_ok_and(|t| !t.is_symlink())) {
                self.carve(entry.path(), parts);
            }
        }
    }
}

/// A path without links, even if its last parts are yet to be made, as a new run's folder.
fn real(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    path.ancestors().find_map(|at| {
        Some(at.canonicalize().ok()?.join(path.strip_prefix(at).ok()?).components().collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_opens_everything_but_the_hidden() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for folder in ["tools", "repo/.venv", "repo/src", "repo/suite"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        std::os::unix::fs::symlink(root.join("repo/suite"), root.join("shortcut")).unwrap();
        let hidden = Hidden {
            secret: vec![root.join("repo/suite"), root.join("runs/new")],
            private: vec![root.join("repo")],
        };
        let view = |granted: &[&str]| {
            ReadablePaths::new(
                Vec::from_iter(granted.iter().map(|path| root.join(path))).iter(),
                &[],
                &hidden,
            )
        };

        let wide = view(&["", "repo/.venv"]).unwrap();
        let open: Vec<_> = wide.open.iter().filter(|path| path.starts_with(&root)).collect();
        assert_eq!(open, [&root.join("repo/.venv"), &root.join("tools")]);
        for refused in ["repo", "repo/suite", "shortcut", "missing"] {
            assert!(view(&[refused]).is_err(), "{refused}");
        }
    }
}
