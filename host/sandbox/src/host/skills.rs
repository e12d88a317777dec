use std::cell::OnceCell;

use skillwhet_core::{
    Skill, Tree,
    frontmatter::{self, Frontmatter, FrontmatterError},
};
use wasmtime::{Result, component::Resource};

use super::bindings::skills;
use crate::call::CallState;

/// A skill whose frontmatter is parsed when it is first asked for.
pub struct ParsedSkill {
    skill: Skill,
    frontmatter: OnceCell<Result<Frontmatter, FrontmatterError>>,
}

impl ParsedSkill {
    pub fn new(skill: &Skill) -> Self {
        Self { skill: skill.clone(), frontmatter: OnceCell::new() }
    }

    fn frontmatter(&self) -> Result<&Frontmatter, &FrontmatterError> {
        self.frontmatter.get_or_init(|| self.skill.frontmatter()).as_ref()
    }
}

impl skills::Host for CallState {}

impl skills::HostSkill for CallState {
    fn key_line(&mut self, skill: Resource<ParsedSkill>, key: String) -> Result<Option<u32>> {
        Ok(self.handles.get(&skill)?.frontmatter().ok().and_then(|parsed| parsed.key_line(&key)))
    }

    fn folder_name(&mut self, skill: Resource<ParsedSkill>) -> Result<String> {
        Ok(self.handles.get(&skill)?.skill.folder_name().into())
    }

    fn path(&mut self, skill: Resource<ParsedSkill>) -> Result<String> {
        Ok(self.handles.get(&skill)?.skill.path().into())
    }

    fn text(&mut self, skill: Resource<ParsedSkill>) -> Result<String> {
        Ok(self.handles.get(&skill)?.skill.text().into())
    }

    fn body_line(&mut self, skill: Resource<ParsedSkill>) -> Result<u32> {
        let text = self.handles.get(&skill)?.skill.text();
        Ok(u32::try_from(text[..frontmatter::body_start(text)].lines().count() + 1)?)
    }

    fn frontmatter(&mut self, skill: Resource<ParsedSkill>) -> Result<Result<String, String>> {
        Ok(match self.handles.get(&skill)?.frontmatter() {
            Ok(parsed) => Ok(serde_json::to_string(&parsed.fields)?),
            Err(error) => Err(error.to_string()),
        })
    }

    fn keys_needing_quotes(&mut self, skill: Resource<ParsedSkill>) -> Result<Vec<String>> {
        let parsed = self.handles.get(&skill)?.frontmatter();
        Ok(parsed.map(|parsed| parsed.keys_needing_quotes.clone()).unwrap_or_default())
    }

    fn files(&mut self, skill: Resource<ParsedSkill>) -> Result<Resource<Tree>> {
        let files = self.handles.get(&skill)?.skill.files().clone();
        Ok(self.handles.push(files)?)
    }

    fn drop(&mut self, skill: Resource<ParsedSkill>) -> Result<()> {
        self.release(skill)
    }
}
