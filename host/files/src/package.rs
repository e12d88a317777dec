//! The skill package: a skill's folder without what people keep beside the skill.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use skillwhet_core::{Skill, SkillError};

use crate::{Entry, Folder, Kind, Limits, MIB, Problem, Result, names::LeftOut};

pub const SKILL_LIMITS: Limits =
    Limits { file_bytes: 32 * MIB, total_bytes: 128 * MIB, entries: 10_000, depth: 32 };
/// Lint rules and edit validators must be able to read it all in one call.
const MAX_MARKDOWN_BYTES: u64 = 16 * MIB;

/// Opens a skill's folder, given that or its `SKILL.md`.
pub fn skill_folder(path: &Path) -> Result<Folder> {
    let is_skill_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(Skill::FILE));
    match path.parent() {
        _ if path.is_dir() || !path.exists() => Folder::open(path),
        Some(parent) if is_skill_file && parent.as_os_str().is_empty() => Folder::open("."),
        Some(parent) if is_skill_file => Folder::open(parent),
        _ => Err(Problem::NotASkill.at(path)),
    }
}

/// Reads the package of the skill at `path`, which is its folder or its `SKILL.md`.
/// Files and folders in `also_excluded` are left out if they lie within the skill's folder.
/// So are the entries that `keep` turns down. It is asked last.
pub fn read_skill(
    path: &Path,
    also_excluded: &[PathBuf],
    mut keep: impl FnMut(&Entry) -> bool,
) -> Result<Skill> {
    let folder = skill_folder(path)?;
    // Checked first, so that a wrong path is not walked.
    if !folder.names("")?.iter().any(|name| name.eq_ignore_ascii_case(Skill::FILE)) {
        return Err(folder.error("", SkillError::Missing));
    }
    let resolve = |path: &Path| {
        folder.if_any(path.canonicalize().map_err(|error| Problem::from(error).at(path)))
    };
    let excluded: HashSet<PathBuf> = (also_excluded.iter())
        .filter_map(|path| resolve(path))
        .filter(|path| !folder.root().starts_with(path))
        .collect();
    let mut left_out =
        LeftOut::new(|path: &str| folder.if_any(folder.names(path)).unwrap_or_default());
    let keep = |entry: &Entry| {
        // Resolved anew, because a link to an excluded path may lead out of the folder.
        let target = resolve(&folder.root().join(&entry.real)).unwrap_or_default();
        !(left_out.contains(&entry.path)
            || (!entry.real.is_empty() && left_out.contains(&entry.real))
            || target.ancestors().any(|path| excluded.contains(path)))
            && keep(entry)
    };
    let listed = folder.list("", &SKILL_LIMITS, keep)?;
    check_markdown(&folder, &listed)?;
    let files = folder.read_listed("", &SKILL_LIMITS, listed)?;
    // Agents know a linked skill by the link's name.
    let name = folder.path().file_name().or(folder.root().file_name());
    let name = name.map_or("skill".into(), |name| name.to_string_lossy());
    Skill::new(&name, files).map_err(|problem| folder.error("", problem))
}

fn check_markdown(folder: &Folder, files: &[Entry]) -> Result<()> {
    let mut total = 0;
    for Entry { path, kind, .. } in files.iter().filter(|file| Skill::is_markdown(&file.path)) {
        if let Kind::File { bytes } = kind {
            total += bytes;
        }
        if total > MAX_MARKDOWN_BYTES {
            return Err(folder.error(path, Problem::TooMuchMarkdown(MAX_MARKDOWN_BYTES)));
        }
    }
    Ok(())
}
