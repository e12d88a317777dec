//! Reading the judge's reply. Anything doubtful is an error, and so never a zero or a pass.

use serde_json::Value;
use skillwhet_scorer_common::cut;
use skillwhet_text::json::Finder;

use crate::{criteria::Criterion, material::Part};

const LIST: &str = "verdicts";
const LABEL: &str = "criterion";
/// The names that judges give to each field of a verdict.
const LABELS: &[&str] = &[LABEL, "criterion_id", "criterion_number", "id", "number", "name"];
const RESULTS: &[&str] = &["passed", "pass", "met", "verdict", "result"];
const REASONS: &[&str] = &["feedback", "reason", "reasoning", "explanation", "evidence"];
const OBJECTS: Finder = Finder { lists: false, mends: true, skips_broken: false };

pub struct Verdict {
    pub passed: bool,
    pub feedback: String,
}

/// One verdict for each criterion, in order.
pub fn read(reply: &str, criteria: &[Criterion], work: &[Part]) -> Result<Vec<Verdict>, String> {
    let problem = |what: &str| {
        let reply = cut(reply.trim(), 100, 200);
        format!("the judge's reply {what} ({reply:?}); use a judge that follows a JSON format")
    };
    let json = whole(reply).or_else(|| in_prose(reply, work));
    let entries = json.as_ref().map(entries).ok_or_else(|| problem("has no verdicts"))?;
    // Verdicts go by their order only if none of them says which criterion it is about.
    let is_labelled = entries.iter().any(|(label, _)| label.is_some());
    let mut verdicts = Vec::new();
    for (place, (label, entry)) in entries.into_iter().enumerate() {
        let index = label.map_or((!is_labelled).then_some(place), |it| index(&it, criteria));
        let verdict =
            verdict(entry).ok_or_else(|| problem("has no clear `passed` in a verdict"))?;
        verdicts.push((index, verdict));
    }
    verdicts.sort_by_key(|(index, _)| *index);
    if !verdicts.iter().map(|(index, _)| *index).eq((0..criteria.len()).map(Some)) {
        return Err(problem("does not have one verdict for each criterion"));
    }
    Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
}

fn whole(reply: &str) -> Option<Value> {
    let bare = reply.trim().trim_matches('`').trim_start_matches("json").trim();
    let first = Finder { lists: true, ..OBJECTS }.find(bare).next()?;
    first.value.ok().filter(|_| first.bytes == (0..bare.len()))
}

/// JSON amid prose may be a quotation, so it is not believed if the work holds the like.
fn in_prose(reply: &str, work: &[Part]) -> Option<Value> {
    let may_be_quoted = |key| work.iter().any(|part| last_use(&part.text, key).is_some());
    // Only the last mention counts, so that a first thought does not stand in for a broken answer.
    if let Some(at) = last_use(reply, LIST) {
        let before = Vec::from_iter(OBJECTS.find(reply).take_while(|found| found.bytes.start < at));
        let mut objects = before.iter().rev().map_while(|found| found.value.as_ref().ok());
        return objects.find_map(with_verdicts).filter(|_| !may_be_quoted(LIST)).cloned();
    }
    // Verdicts may also stand by themselves, if each says which criterion it is about.
    let mut found: Vec<_> = OBJECTS.find(reply).map(|it| it.value.ok()).collect::<Option<_>>()?;
    found.retain(|json| fields(json, &[LABEL]).next().is_some());
    (!found.is_empty() && !may_be_quoted(LABEL)).then_some(found.into())
}

/// The object that has the list of verdicts, at any depth. Of several, none can be believed.
fn with_verdicts(json: &Value) -> Option<&Value> {
    if fields(json, &[LIST]).next().is_some() {
        return Some(json);
    }
    let values = json.as_object().into_iter().flat_map(|fields| fields.values());
    let mut found = values.chain(json.as_array().into_iter().flatten()).filter_map(with_verdicts);
    found.next().filter(|_| found.next().is_none())
}

/// Where `text` last has `key` as the key of an object.
fn last_use(text: &str, key: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    text.rmatch_indices(key).map(|(at, _)| at).find(|at| {
        let (before, after) = (text[..*at].trim_end(), &text[at + key.len()..]);
        (before.ends_with(['"', '\'', '“']) && after.starts_with(['"', '\'', '”']))
            || (before.ends_with(['{', ',']) && after.trim_start().starts_with(':'))
    })
}

/// The values of an object under any of `names`, in their order and in any letter case.
fn fields<'a>(json: &'a Value, names: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    names.iter().flat_map(move |name| {
        let fields = json.as_object().into_iter().flatten();
        fields.filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    })
}

/// Each verdict, with its label: from a list, a lone verdict, or an object keyed by criterion.
fn entries(json: &Value) -> Vec<(Option<String>, &Value)> {
    let label = |entry| fields(entry, LABELS).find_map(Value::as_str).map(String::from);
    match fields(json, &[LIST]).next().unwrap_or(json) {
        Value::Array(items) => items.iter().map(|item| (label(item), item)).collect(),
        keyed @ Value::Object(items) if fields(keyed, RESULTS).next().is_none() => {
            items.iter().map(|(key, item)| (Some(key.clone()), item)).collect()
        }
        lone => vec![(label(lone), lone)],
    }
}

/// The one criterion that `label` means: by its number, its words, or both.
fn index(label: &str, criteria: &[Criterion]) -> Option<usize> {
    let simple = |text: &str| text.trim().trim_end_matches('.').to_lowercase();
    let label = simple(label);
    let numbered = label.trim_start_matches(LABEL).trim_start_matches([' ', '_', '#']);
    let words = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = numbered[..numbered.len() - words.len()].parse::<usize>().ok();
    let words = words.trim_start_matches(['.', ':', ')', ' ']);
    if words.is_empty() {
        return number?.checked_sub(1);
    }
    let mut meant = (0..criteria.len()).filter(|index| {
        let prompt = simple(&criteria[*index].prompt);
        prompt == label || (prompt == words && number == Some(index + 1))
    });
    meant.next().filter(|_| meant.next().is_none())
}

fn verdict(entry: &Value) -> Option<Verdict> {
    let truth = |result: &Value| match &*result.as_str()?.trim().to_lowercase() {
        "true" | "yes" | "pass" | "passed" | "met" | "1" => Some(true),
        "false" | "no" | "fail" | "failed" | "not met" | "0" => Some(false),
        _ => None,
    };
    let mut results = fields(entry, RESULTS);
    let passed = truth(results.next().unwrap_or(entry))?;
    let feedback = fields(entry, REASONS).find_map(Value::as_str).unwrap_or_default().into();
    results.filter_map(truth).all(|other| other == passed).then_some(Verdict { passed, feedback })
}
