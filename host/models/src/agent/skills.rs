//! Putting skills where an agent looks for them.

use skillwhet_core::{Skill, Tree};

/// What agents know a skill by: the name in its frontmatter, if a folder can have that name.
pub fn name(skill: &Skill) -> String {
    let is_plain = |name: &&str| {
        name.starts_with(char::is_alphanumeric)
            && name.len() <= 200
            && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
    };
    [&*skill.name(), skill.folder_name()].into_iter().find(is_plain).unwrap_or("skill").into()
}

/// The skill's folder, from the workspace.
pub fn place(folder: &str, skill: &Skill) -> String {
    format!("{folder}/{}", name(skill))
}

/// The packages' files, and the folders that hold them.
pub fn install(folder: &str, skill: &Skill, rivals: &[Skill]) -> (Tree, Vec<String>) {
    let (mut files, mut places) = (Tree::default(), Vec::new());
    for skill in rivals.iter().chain([skill]).filter(|skill| !is_blank(skill)) {
        let place = place(folder, skill);
        for (path, file) in skill.files().iter() {
            let path = if path == skill.path() { Skill::FILE } else { path };
            files.insert(format!("{place}/{path}"), file.clone());
        }
        places.push(place);
    }
    (files, places)
}

/// A blank skill stands for no skill.
pub fn is_blank(skill: &Skill) -> bool {
    skill.text().trim().is_empty()
}
