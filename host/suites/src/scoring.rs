//! A task's `scoring`: which mode it has, and what the suite adds to it. Each mode's scorer checks
//! its own fields.

use serde_json::{Map, Value};
use skillwhet_core::Scoring;
use skillwhet_plugins::SCORERS;

use crate::fields::{Fields, is_slip};

pub const ALL: &str = "all";
pub const TRIGGER: &str = "trigger";
pub const JUDGE: &str = "judge";
pub const RUBRIC: &str = "rubric";
const MAX_NESTING: usize = 8;
const MAX_WEIGHT: f64 = 1e9;

/// What a suite says about the scoring of all its tasks.
pub struct Defaults<'a> {
    pub mode: Option<&'a str>,
    pub has_rubric: bool,
    /// Whether the suite gives the mode `judge` its criteria.
    pub has_criteria: bool,
    pub plugins: Vec<&'a str>,
    pub max_parts: usize,
}

impl Defaults<'_> {
    /// The mode of a scoring that names none.
    fn mode_of(&self, fields: Fields) -> Option<&str> {
        let implied = [
            (fields.get("required").is_some(), "checklist"),
            (self.has_rubric, RUBRIC),
            (self.has_criteria, JUDGE),
        ];
        let implied = implied.into_iter().find(|(applies, _)| *applies).map(|(_, mode)| mode);
        self.mode.or(implied.filter(|_| fields.misspelt(&["mode"]).is_none()))
    }

    fn complete(
        &self,
        mut mode: String,
        mut fields: Map<String, Value>,
    ) -> Result<Scoring, String> {
        let is_taken =
            SCORERS.iter().map(|(name, _)| *name).chain([ALL]).any(|known| is_slip(&mode, known));
        if self.has_rubric && !is_taken && !self.plugins.contains(&mode.as_str()) {
            // skill-trainer calls a rubric with "cheap" unless it is asked for "full".
            let argument = if mode == RUBRIC { "cheap" } else { &mode };
            fields.entry("rubric_mode").or_insert(argument.into());
            mode = RUBRIC.into();
        } else if mode == RUBRIC && !self.plugins.contains(&RUBRIC) {
            return Err("mode `rubric` needs a rubric.py beside the tasks; add one".into());
        }
        fields.insert("mode".into(), mode.clone().into());
        Ok(Scoring::Mode { mode, fields })
    }
}

pub fn of_task(task: Fields, defaults: &Defaults) -> Result<Scoring, String> {
    let mut written = match task.get("scoring") {
        None => Map::new(),
        Some(written) if parts(written) > defaults.max_parts => {
            let most = defaults.max_parts;
            return Err(format!(
                "this task has over {most} scorings under `all`, which is the limit; split \
                 it, or list its strings in one `checklist`"
            ));
        }
        Some(Value::Object(fields)) => fields.clone(),
        Some(_) => return Err(format!("`scoring` must be an object, such as {EXAMPLE}")),
    };
    if written.is_empty() && task.get("should_trigger").is_some() {
        written.insert("mode".into(), TRIGGER.into());
    }
    if written.is_empty() && defaults.mode_of(Fields(&written)).is_none() {
        return Err(format!(
            "this task has no check; give it a `scoring`, such as {EXAMPLE}, or set \
             `default_mode` in scoring.md"
        ));
    }
    parse(written, defaults, 0)
}

/// How many scorings a written one is made of.
fn parts(written: &Value) -> usize {
    match written["checks"].as_array().filter(|_| written["mode"] == ALL) {
        Some(checks) => checks.iter().map(parts).sum(),
        None => 1,
    }
}

/// Gives each use of the mode `judge` the suite's settings that it does not set itself.
pub fn fill_in_judge(scoring: &mut Scoring, settings: &Map<String, Value>) {
    match scoring {
        Scoring::All(parts) => parts.iter_mut().for_each(|(_, part)| fill_in_judge(part, settings)),
        Scoring::Mode { mode, fields } if mode == JUDGE => {
            for (key, value) in settings {
                fields.entry(key).or_insert_with(|| value.clone());
            }
        }
        Scoring::Mode { .. } => {}
    }
}

pub const EXAMPLE: &str = r#"{"mode": "checklist", "required": ["text"]}"#;

fn parse(
    mut fields: Map<String, Value>,
    defaults: &Defaults,
    nesting: usize,
) -> Result<Scoring, String> {
    let default = defaults.mode_of(Fields(&fields)).map(Into::into);
    let Some(mode) = Fields(&fields).string("mode")?.or(default) else {
        return Err(match Fields(&fields).misspelt(&["mode"]) {
            Some((typed, _)) => {
                format!("`scoring` has `{typed}` but no `mode`; did you mean `mode`?")
            }
            None => "`scoring` has no `mode`; add one, or set `default_mode` in scoring.md".into(),
        });
    };
    if mode != ALL {
        return defaults.complete(mode, fields);
    }
    if nesting == MAX_NESTING {
        return Err(format!(
            "`all` is nested over {MAX_NESTING} deep, which is the limit; list its checks side by side"
        ));
    }
    if let Some(key) = fields.keys().find(|key| !matches!(key.as_str(), "mode" | "checks")) {
        return Err(format!(
            "mode `all` takes only `checks`, not `{key}`; put each check in `checks`"
        ));
    }
    match fields.remove("checks") {
        Some(Value::Array(checks)) if !checks.is_empty() => {
            let parts = checks.into_iter().map(|check| weighted(check, defaults, nesting + 1));
            parts.collect::<Result<_, _>>().map(Scoring::All)
        }
        _ => Err(format!("mode `all` has no check; give it `checks`, such as [{EXAMPLE}]")),
    }
}

fn weighted(check: Value, defaults: &Defaults, nesting: usize) -> Result<(f64, Scoring), String> {
    let Value::Object(mut fields) = check else {
        return Err(format!("each of `checks` must be an object, such as {EXAMPLE}"));
    };
    if let Some((typed, _)) =
        Fields(&fields).misspelt(&["weight"]).filter(|(typed, _)| fields[*typed].is_number())
    {
        return Err(format!("a check has the key `{typed}`; did you mean `weight`?"));
    }
    let weight = fields.remove("weight").map_or(Some(1.0), |weight| weight.as_f64());
    match weight {
        Some(weight) if weight > 0.0 && weight <= MAX_WEIGHT => {
            Ok((weight, parse(fields, defaults, nesting)?))
        }
        _ => Err(format!("`weight` must be a number above 0 and at most {MAX_WEIGHT}; correct it")),
    }
}
