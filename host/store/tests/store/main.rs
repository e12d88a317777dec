#![allow(clippy::disallowed_macros, reason = "tests print what they measured or skipped")]
#![cfg(unix)]

mod git;
mod journal;
mod run;

use std::{fs, path::Path};

use skillwhet_core::{File, Skill, Tree, storage::Result};
use skillwhet_store::{HeldRun, RunFolder};

fn seed() -> Skill {
    Skill::from_text("pdf", "seed\n")
}

fn create(path: &Path) -> Result<HeldRun> {
    let run =
        RunFolder::prepare(path, &seed(), &Tree::from_iter([("val.jsonl", File::new("{}"))]))?;
    run.write_settings(&[1, 2]).map(|()| run)
}

fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, message: &str) {
    let error = result.err().expect("this should be refused");
    assert!(error.0.contains(message), "{error}");
}
