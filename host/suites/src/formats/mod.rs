//! The forms that tasks come in. A file is cut into records (`documents`, `table`), and each
//! record becomes a native task (`record`).

mod documents;
mod eval_set;
mod fastskill;
mod prose;
mod record;
mod table;

use std::path::Path;

use serde_json::{Map, Value};
use skillwhet_core::{Place, Setting::Splits, Split};
use skillwhet_files::names;

use crate::{
    UserCommands,
    error::{Result, SuiteError},
    limits, native,
    raw::RawSuite,
    source::{GLANCE_BYTES, Source},
};

pub type Object = Map<String, Value>;

/// The keys under which some form says what a task's answer must be.
pub const CHECKS: &[&str] =
    &["expected", "scoring", "expectations", "assertions", "expected_output", "should_trigger"];

/// A task as its file has it.
struct Record {
    fields: Object,
    place: Place,
}

/// A scoring, and its weight among the task's others.
type Part = (f64, Value);

pub fn split_named(name: &str) -> Option<Split> {
    match name.trim().to_lowercase().as_str() {
        "train" | "training" => Some(Split::Train),
        "val" | "valid" | "validation" | "dev" | "selection" => Some(Split::Val),
        "test" | "tests" | "testing" => Some(Split::Test),
        _ => None,
    }
}

/// `tests.csv` is as likely to be a whole suite as a split.
fn split_of_file(name: &str) -> Option<Split> {
    split_named(name.split('.').next()?).filter(|_| !name.to_lowercase().starts_with("tests"))
}

/// The names of the files in `folder` that look as if they hold tasks.
pub fn task_files_in(folder: &Path) -> Vec<String> {
    Source::open(folder, &limits::NEW).map(|source| candidates(&source)).unwrap_or_default()
}

fn candidates(source: &Source) -> Vec<String> {
    let holds_tasks = |name: &String| {
        let lower = name.to_lowercase();
        let has = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
        [".csv", ".tsv", ".json", ".jsonl", ".ndjson"].iter().any(|kind| lower.ends_with(kind))
            && !names::is_litter(name)
            && source.glance(name).is_some_and(|text| {
                has(&text, record::PROMPTS)
                    && has(&text, &["expect", "assertions", "trigger", "scoring"])
            })
    };
    source.top_names().into_iter().filter(holds_tasks).collect()
}

/// The files to read tasks from. `named` is left empty if they are the native ones, and is
/// filled in if they had to be looked for.
pub fn choose(source: &mut Source, named: &mut Vec<String>) -> Result<Vec<String>> {
    let native = native::split_files(source)?;
    match &named[..] {
        [] if !native.is_empty() => return Ok(native),
        [] => *named = candidates(source),
        [name] if native.len() > 1 && native.contains(name) => {
            let problem = format!(
                "this is one split of a suite; give the folder that holds it, and \
                           choose a split with {Splits}"
            );
            return Err(SuiteError::in_file(name, problem));
        }
        _ => {}
    }
    if named.len() > 1 && !named.iter().all(|name| split_of_file(name).is_some()) {
        let problem =
            format!("several files here hold tasks ({}); give one of them", named.join(", "));
        return Err(SuiteError::in_file("", problem));
    }
    Ok(named.clone())
}

pub fn read(
    files: &[String],
    source: &mut Source,
    commands: &UserCommands,
    suite: &mut RawSuite,
) -> Result<()> {
    let has_default = suite.default_mode.is_some()
        || suite.rubric.is_some()
        || suite.judge.contains_key("criteria");
    let (mut all, mut has_table) = (Vec::new(), false);
    for name in files {
        let lower = name.to_lowercase();
        if [".xlsx", ".xls", ".ods", ".numbers"].iter().any(|kind| lower.ends_with(kind)) {
            return Err(SuiteError::in_file(name, "this is a workbook; save its sheet as CSV"));
        }
        let text = source.split_text(name, limits::FILES.file_bytes)?;
        let is_table = is_table(name, &text);
        let records = match is_table {
            true => {
                table::records(name, &text, source.bounds, &mut source.quotas, &mut suite.notices)?
            }
            false => documents::records(name, &text, &mut source.quotas)?,
        };
        has_table |= is_table;
        all.push(records);
    }
    let mut checks = match has_table {
        true => fastskill::Checks::for_tables(&all, &suite.assets, source)?,
        false => None,
    };
    for (name, records) in files.iter().zip(all) {
        if let Some(checks) = &checks {
            checks.count_copies(records.len(), &mut source.quotas.copied_text)?;
        }
        // A lone file has no other split beside it, whatever it is called.
        let is_split = files.len() > 1 || name.to_lowercase().ends_with(".jsonl");
        let split = split_of_file(name).filter(|_| is_split);
        let mut reader = record::Reader {
            split,
            has_default,
            commands,
            checks: checks.as_mut(),
            is_strict: source.bounds.is_strict,
        };
        for (index, record) in records.into_iter().enumerate() {
            let place = record.place.clone();
            let task = reader.task(record, index + 1);
            suite.tasks.push(task.map_err(|problem| SuiteError::at(&place, problem))?);
        }
    }
    checks.map_or(Ok(()), |checks| checks.refuse_unused())
}

fn is_table(name: &str, text: &str) -> bool {
    match name.to_lowercase().rsplit('.').next() {
        Some("csv" | "tsv") => true,
        Some("json" | "jsonl" | "ndjson") => false,
        _ => !text.trim_start().starts_with(['{', '[']),
    }
}

/// The tasks in a file of any form, as they are written; none if it is no file of tasks.
pub fn written_tasks(name: &str, text: &str) -> Vec<Object> {
    let (bounds, mut quotas) = (&limits::STORED, limits::Quotas::new(&limits::NEW));
    let start = text[..text.floor_char_boundary(GLANCE_BYTES)].to_lowercase();
    let records = match is_table(name, text) {
        _ if !record::PROMPTS.iter().any(|key| start.contains(key)) => return Vec::new(),
        true => table::records(name, text, bounds, &mut quotas, &mut Vec::new()),
        false => documents::records(name, text, &mut quotas),
    };
    let is_task = |fields: &Object| {
        prompt_of(fields).is_some()
            && CHECKS.iter().chain(&["id"]).any(|it| fields.contains_key(*it))
    };
    records.into_iter().flatten().map(|record| record.fields).filter(is_task).collect()
}

pub fn prompt_of(task: &Object) -> Option<&Value> {
    record::PROMPTS.iter().find_map(|key| task.get(*key))
}

/// The places of offsets in a file, which must be asked for in order.
struct Lines<'a> {
    name: &'a str,
    text: &'a str,
    counted: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, counted: 0, line: 1 }
    }

    fn place(&mut self, offset: usize) -> Place {
        self.line += self.text[self.counted..offset].matches('\n').count();
        self.counted = offset;
        Place { file: self.name.into(), line: Some(self.line) }
    }
}
