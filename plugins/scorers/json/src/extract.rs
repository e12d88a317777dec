//! Finds the JSON in an answer: all of it, a fenced block, or a value inside prose.

use serde_json::Value;
use skillwhet_text::json::Finder;

/// Of several values, the last one of the wanted kind is the answer. An error ends a sentence.
pub fn json_in(answer: &str, wants_array: bool) -> Result<Value, String> {
    if let Ok(whole) = serde_json::from_str(answer.trim_start_matches('\u{feff}')) {
        return Ok(whole);
    }
    let wanted = |value: &Value| if wants_array { value.is_array() } else { value.is_object() };
    let fenced = fenced(answer).filter_map(|block| serde_json::from_str(block).ok());
    let fenced = fenced.max_by_key(wanted);
    if let Some(value) = fenced.clone().filter(wanted) {
        return Ok(value);
    }
    // A value of the wanted kind, else the reason why one is broken, else a value of another kind.
    let rank = |found: &Result<Value, _>| found.as_ref().map_or(1, |it| 2 * u8::from(wanted(it)));
    let found = Finder { lists: true, skips_broken: true, ..Finder::default() }.find(answer);
    let in_prose = found.filter(|found| !found.is_prose).map(|found| found.value);
    match in_prose.chain(fenced.map(Ok)).max_by_key(rank) {
        Some(found) => found.map_err(|error| format!("the answer's JSON is not valid: {error}")),
        None => Err("the answer holds no JSON".into()),
    }
}

fn fenced(answer: &str) -> impl Iterator<Item = &str> {
    let blocks = answer.split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').map_or(block, |(_language, code)| code))
}
