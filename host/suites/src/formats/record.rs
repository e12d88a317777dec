//! From a record of any form to a native task. Its keys say which form it has.

use serde_json::{Value, json};
use skillwhet_core::{Split, text::one_line};

use super::{Object, Part, Record, eval_set, fastskill, prose, split_named};
use crate::{
    UserCommands,
    fields::Fields,
    layout::Layout,
    raw::RawTask,
    scoring::{ALL, EXAMPLE, TRIGGER},
};

/// The keys that may hold the prompt, in order of preference.
pub const PROMPTS: &[&str] = &["prompt", "input", "query", "question"];

pub struct Reader<'a> {
    /// The split that the file's name gives.
    pub split: Option<Split>,
    /// Whether the suite has a scorer for tasks that name none.
    pub has_default: bool,
    pub commands: &'a UserCommands,
    pub checks: Option<&'a mut fastskill::Checks>,
    /// Whether a row that `checks` cannot be applied to is refused.
    pub is_strict: bool,
}

impl Reader<'_> {
    /// `number` counts the file's records from 1.
    pub fn task(&mut self, record: Record, number: usize) -> Result<RawTask, String> {
        let Record { mut fields, place } = record;
        let split = self.split.map_or_else(|| own_split(Fields(&fields)), Ok)?;
        let has = |key| Fields(&fields).get(key).is_some();
        let mut checks = eval_set::KEYS.iter().chain(prose::KEYS).chain(&["should_trigger"]);
        let has_check = checks.any(|key| fields.contains_key(*key));
        let is_renamed = !has("prompt") && PROMPTS.iter().any(|key| has(key));
        let is_left_to_suite = self.has_default && self.split.is_some();
        let is_native = has("scoring")
            || Fields(&fields).misspelt(&["scoring"]).is_some()
            || (!is_renamed && (is_left_to_suite || !has_check));
        let mut layout = Layout::AsNamed;
        if !is_native {
            if let Some(key) = PROMPTS.iter().find(|key| fields.contains_key(**key)) {
                let blank = || format!("this task has no `{key}`; say what to do in one");
                let prompt = Fields(&fields).get(key).filter(|value| value.is_number());
                let prompt = match prompt {
                    Some(number) => number.to_string(),
                    None => Fields(&fields).string(key)?.ok_or_else(blank)?,
                };
                fields.insert("prompt".into(), prompt.into());
            }
            if !fields.keys().any(|key| key.eq_ignore_ascii_case("id")) {
                fields.insert("id".into(), number.to_string().into());
            }
            layout =
                fastskill::workspace(&mut fields)?.map_or_else(|| prose::files(&mut fields), Ok)?;
            let scoring = self.scoring(&mut fields)?;
            fields.insert("scoring".into(), scoring);
        }
        if let Some(checks) = self.checks.as_ref().filter(|_| self.is_strict) {
            checks.refuse_left_out(Fields(&fields), is_native)?;
        }
        Ok(RawTask { split, fields, place, layout })
    }

    fn scoring(&mut self, fields: &mut Object) -> Result<Value, String> {
        let checks = [eval_set::KEYS, &["expectations", "assertions", "should_trigger"]].concat();
        if let Some((typed, known)) = Fields(fields).misspelt(&checks) {
            return Err(format!("this task has the key `{typed}`; did you mean `{known}`?"));
        }
        let mut parts = eval_set::parts(fields, self.commands)?;
        parts.extend(prose::part(fields, parts.is_empty())?);
        let should_trigger = Fields(fields).boolean("should_trigger")?;
        match &mut self.checks {
            Some(checks) if should_trigger.is_some() || !checks.needs_should_trigger => {
                let id = Fields(fields).label("id")?.unwrap_or_default();
                parts.extend(checks.parts(&id, should_trigger)?);
            }
            _ => parts.extend(should_trigger.map(|_| (1.0, json!({"mode": TRIGGER})))),
        }
        combine(parts).ok_or_else(|| match checks.iter().find(|key| fields.contains_key(**key)) {
            Some(empty) => format!("this task has no check; fill in its `{empty}`, or remove it"),
            None => format!(
                "this task has no check; give it an `expected` text or a `scoring`, such as \
                 {EXAMPLE}, or set `default_mode` in scoring.md"
            ),
        })
    }
}

fn combine(mut parts: Vec<Part>) -> Option<Value> {
    if parts.len() < 2 {
        return parts.pop().map(|(_, scoring)| scoring);
    }
    let weighted = |(weight, mut scoring): Part| {
        scoring["weight"] = weight.into();
        scoring
    };
    Some(json!({"mode": ALL, "checks": Vec::from_iter(parts.into_iter().map(weighted))}))
}

/// From the task's `split`, or a tag such as `split:val`.
fn own_split(fields: Fields) -> Result<Split, String> {
    let tagged = |tag: String| Some(tag.to_lowercase().strip_prefix("split:")?.to_owned());
    let names = fields.strings("tags")?.into_iter().filter_map(tagged);
    let mut found = None;
    for name in fields.string("split")?.into_iter().chain(names) {
        let unknown =
            || format!("there is no split \"{}\"; write train, val or test", one_line(&name, 40));
        let split = split_named(&name).ok_or_else(unknown)?;
        if let Some(other) = found.replace(split).filter(|other| *other != split) {
            return Err(format!("this task is put in both {other} and {split}; keep one"));
        }
    }
    Ok(found.unwrap_or_default())
}
