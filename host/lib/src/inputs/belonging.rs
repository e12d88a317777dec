//! Which suite belongs to which skill.

use std::{
    fs,
    path::{Path, PathBuf},
};

use skillwhet_core::Skill;
use skillwhet_files::{SKILL_LIMITS, skill_folder};
use skillwhet_suites::task_files_in;

/// Where the tools that people come from keep a skill's tasks, likeliest first; and apart from
/// those, the suites that may as well be another skill's.
pub fn suites_beside(skill: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut folders = Vec::from(["evals", "eval", "tests", ""].map(|name| skill.join(name)));
    let mut shared = Vec::new();
    if let Some((parent, name)) = skill.parent().zip(skill.file_name()) {
        folders.extend([parent.join("evals").join(name), parent.join("evals")]);
        folders.extend(parent.parent().map(|root| root.join("tasks").join(name)));
        folders.push(parent.into());
        let here = Path::new(".").join(parent);
        let beside = fs::read_dir(&here).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut others = beside.filter(|path| path.file_name() != Some(name)).chain([here]);
        if others.any(|path| path.join(Skill::FILE).exists()) {
            shared = vec![parent.join("evals"), parent.into()];
            folders.retain(|folder| !shared.contains(folder));
        }
    }
    let suites_in = |folder: PathBuf| {
        let mut files = task_files_in(&Path::new(".").join(&folder));
        if skill.starts_with(&folder) {
            // These folders hold other JSON too, such as a lock file, with the same words in it.
            let is_suite = |name: &str| skillwhet_suites::read(&folder.join(name)).is_ok();
            files.retain(|name| !name.ends_with(".json") || name == "evals.json" || is_suite(name));
        }
        let is_native = ["train.jsonl", "val.jsonl"].iter().any(|it| folder.join(it).is_file());
        if is_native || (files.len() > 1 && skillwhet_suites::read(&folder).is_ok()) {
            return vec![if folder.as_os_str().is_empty() { ".".into() } else { folder }];
        }
        files.sort_by_key(|name| name != "evals.json");
        files.into_iter().map(|name| folder.join(name)).collect()
    };
    (
        folders.into_iter().flat_map(suites_in).collect(),
        shared.into_iter().flat_map(suites_in).collect(),
    )
}

/// The skill whose folder holds the suite.
pub fn skill_around(suite: &Path) -> Option<PathBuf> {
    suite
        .canonicalize()
        .ok()?
        .ancestors()
        .find(|folder| skill_text(folder).is_some())
        .map(Into::into)
}

/// What agents know the skill by. Its versions share that, wherever they lie.
pub fn name_at(path: &Path) -> String {
    let folder = skill_folder(path).map_or(path.into(), |folder| folder.root().to_owned());
    let folder = folder.file_name().unwrap_or_default().to_string_lossy();
    Skill::from_text(&folder, &skill_text(path).unwrap_or_default()).name()
}

/// The text of the skill at `path`, if there is one.
pub fn skill_text(path: &Path) -> Option<String> {
    let folder = skill_folder(path).ok()?;
    let name =
        folder.names("").ok()?.into_iter().find(|it| it.eq_ignore_ascii_case(Skill::FILE))?;
    Some(
        String::from_utf8_lossy(folder.read_file(&name, SKILL_LIMITS.file_bytes).ok()?.bytes())
            .into(),
    )
}
