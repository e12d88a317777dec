use std::sync::Arc;

use crate::{
    Digest, File, Tree,
    frontmatter::{self, Frontmatter, FrontmatterError},
};

/// A skill package: `SKILL.md` and the files beside it. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    folder_name: Arc<str>,
    path: Arc<str>,
    files: Tree,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SkillError {
    #[error("there is no SKILL.md here; give the skill's folder or its SKILL.md")]
    Missing,
    #[error("SKILL.md is not UTF-8, so agents cannot load it; save it as UTF-8")]
    NotUtf8,
}

impl Skill {
    pub const FILE: &str = "SKILL.md";

    pub fn new(folder_name: &str, files: Tree) -> Result<Self, SkillError> {
        let found = files.iter().find(|(path, _)| path.eq_ignore_ascii_case(Self::FILE));
        let (path, file) = found.ok_or(SkillError::Missing)?;
        file.text().ok_or(SkillError::NotUtf8)?;
        let path = path.into();
        Ok(Self { folder_name: folder_name.into(), path, files })
    }

    /// A package of `SKILL.md` alone.
    pub fn from_text(folder_name: &str, text: &str) -> Self {
        let files = Tree::from_iter([(Self::FILE, File::new(text))]);
        Self::new(folder_name, files).expect("the tree has a SKILL.md in UTF-8")
    }

    pub fn folder_name(&self) -> &str {
        &self.folder_name
    }

    /// The path of `SKILL.md`, in the letter case that its author used.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn files(&self) -> &Tree {
        &self.files
    }

    /// The digest of [`Skill::files`].
    pub fn digest(&self) -> Digest {
        self.files.digest()
    }

    /// All of `SKILL.md`.
    pub fn text(&self) -> &str {
        self.markdown(&self.path).expect("checked when the skill was made")
    }

    /// The text of one of the package's Markdown files.
    pub fn markdown(&self, path: &str) -> Option<&str> {
        self.files.get(path).filter(|_| Self::is_markdown(path))?.text()
    }

    pub fn is_markdown(path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md"))
    }

    /// Every Markdown file with its text, `SKILL.md` first.
    pub fn markdown_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let others = self.files.iter().map(|(path, _)| path).filter(|path| *path != self.path());
        [self.path()]
            .into_iter()
            .chain(others)
            .filter_map(|path| Some((path, self.markdown(path)?)))
    }

    pub fn frontmatter(&self) -> Result<Frontmatter, FrontmatterError> {
        Frontmatter::parse(self.text())
    }

    /// The name under which an agent lists the skill.
    pub fn name(&self) -> String {
        let frontmatter = self.frontmatter().ok();
        let name = frontmatter.as_ref().and_then(|it| it.string("name")).map(str::trim);
        name.filter(|name| !name.is_empty()).unwrap_or(&self.folder_name).into()
    }

    /// All that an agent reads before it decides to load the skill: the description, and then
    /// `when_to_use`.
    pub fn summary(&self) -> String {
        let Ok(frontmatter) = self.frontmatter() else { return String::new() };
        let texts = ["description", "when_to_use"].map(|key| frontmatter.string(key));
        Vec::from_iter(texts.into_iter().flatten().flat_map(str::split_whitespace)).join(" ")
    }

    /// `SKILL.md` after its frontmatter.
    pub fn body(&self) -> &str {
        let text = self.text();
        &text[frontmatter::body_start(text)..]
    }

    /// This skill with new text in one file.
    pub fn with_text(&self, path: &str, text: &str) -> Self {
        let mut file = File::new(text);
        file.executable = self.files.get(path).is_some_and(|old| old.executable);
        let mut files = self.files.clone();
        files.insert(path, file);
        Self { files, ..self.clone() }
    }

    /// A unified diff from this skill's Markdown to that of `other`.
    pub fn diff(&self, other: &Skill) -> String {
        let paths = self.markdown_files().chain(other.markdown_files()).map(|(path, _)| path);
        let mut diff = String::new();
        for path in paths.collect::<std::collections::BTreeSet<_>>() {
            let [old, new] = [self, other].map(|skill| skill.markdown(path).unwrap_or_default());
            if old != new {
                diff += &format!("--- a/{path}\n+++ b/{path}\n{}", crate::text::diff(old, new));
            }
        }
        diff
    }
}
