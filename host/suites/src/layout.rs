//! Other tools put a task's files in other places, and their prompts count on it.

use std::collections::HashSet;

use skillwhet_core::{Task, Tree};
use skillwhet_files::path;

/// Each costs a search of the prompt.
const NAMES_SOUGHT: usize = 1000;

/// Where a task's `files` lie in its workspace.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// At their paths in the suite.
    #[default]
    AsNamed,
    /// At those paths, within this folder.
    Under(&'static str),
    /// The content of this folder is the workspace.
    ContentOf(String),
}

impl Layout {
    pub fn arrange(&self, files: Tree) -> Tree {
        let moved = |path: &str| match self {
            Layout::AsNamed => path.to_owned(),
            Layout::Under(folder) => path::join(folder, path),
            Layout::ContentOf(folder) => {
                path::below(folder, path).filter(|rest| !rest.is_empty()).unwrap_or(path).into()
            }
        };
        match self {
            Layout::AsNamed => files,
            _ => files.iter().map(|(path, file)| (moved(path), file.clone())).collect(),
        }
    }
}

/// The one folder of all the task's `files`, if its prompt calls one by its bare name and nothing
/// else in it names the folder. Such a task expects them at the top of its workspace.
pub fn unspoken_folder(task: &Task, typed: &[String]) -> Option<String> {
    let paths: Vec<String> = typed.iter().filter_map(|typed| path::normalize(typed)).collect();
    let folder = Some(path::split(paths.first()?).0).filter(|folder| !folder.is_empty())?;
    let inside = format!("{}/", path::split(folder).1);
    let typed: HashSet<&str> = typed.iter().map(String::as_str).collect();
    let is_spoken = |text: &&str| text.contains(&inside) && !typed.contains(text);
    let is_called = |path: &String| {
        let name = path::split(path).1;
        // A folder's name may be an ordinary word.
        task.prompt.contains(&if name.contains('.') { name.into() } else { format!("{name}/") })
    };
    (paths.iter().all(|path| path::split(path).0 == folder)
        && paths.iter().take(NAMES_SOUGHT).any(is_called)
        && !task.strings().iter().any(is_spoken)
        && !task.scoring.modes().contains(&"files"))
    .then(|| folder.into())
}
