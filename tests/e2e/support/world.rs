//! A deterministic world: each parcel has a colour, and each colour a code that cannot be guessed.
//! The target gives the code if the skill has a rule for it, and the editor writes those rules.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Call, Project, Reply};

pub const SKILL: &str = "---\nname: parcels\ndescription: Labels parcels. Use when a parcel needs a label.\n---\n\n# Parcels\n\n- Keep each label short.\n";
pub const TRAIN: &str = "train --skill parcels --suite suite --target openai:target --editor openai:editor --run-dir run --tag t";
pub const EVAL: &str = "eval --skill parcels --suite suite --target openai:target";

pub const CODES: [(&str, &str); 4] =
    [("red", "ALPHA"), ("green", "BRAVO"), ("blue", "DELTA"), ("grey", "TANGO")];

pub fn task(split: &str, number: usize) -> Value {
    let (colour, code) = CODES[number % CODES.len()];
    let prompt = format!("Label {colour} parcel {split}-{number}.");
    json!({"id": format!("{split}-{number}"), "prompt": prompt, "scoring": {"mode": "checklist", "required": [code]}})
}

pub fn project() -> Project {
    furnish(Project::new())
}

/// Writes the skill in `parcels`, and 16 train, 12 val and 8 test tasks in `suite`.
pub fn furnish(project: Project) -> Project {
    project.write("parcels/SKILL.md", SKILL);
    for (split, size) in [("train", 16), ("val", 12), ("test", 8)] {
        project.write_tasks(
            &format!("suite/{split}.jsonl"),
            (0..size).map(|number| task(split, number)),
        );
    }
    project
}

pub fn rule(colour: &str, code: &str) -> String {
    format!("- Mark {colour} ones {code}.")
}

pub fn answer(call: &Call) -> Reply {
    if call.model() == "editor" {
        Reply::text(json!({"reasoning": "Codes are missing.", "edits": edits(call)}))
    } else {
        target(call)
    }
}

pub fn target(call: &Call) -> Reply {
    let applies = |(colour, code): &&(&str, &str)| {
        call.user().contains(colour) && call.system().contains(&rule(colour, code))
    };
    Reply::text(CODES.iter().find(applies).map_or("no code", |(_, code)| code))
}

/// A rule for each code that a receipt asks for.
pub fn edits(call: &Call) -> Vec<Value> {
    let mut fixes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for receipt in call.user().split("<receipt task=\"").skip(1) {
        let (task, receipt) = receipt.split("</receipt>").next().unwrap().split_once('"').unwrap();
        for code in CODES.iter().filter(|(_, code)| receipt.contains(code)) {
            fixes.entry(code).or_default().push(task);
        }
    }
    let edit = |((colour, code), fixes): (&(&str, &str), _)| json!({"op": "append", "content": rule(colour, code), "fixes": fixes});
    fixes.into_iter().map(edit).collect()
}
