//! No copy of a suite, and nothing that skillwhet wrote about one, is part of a skill's package.

use std::{fs, io::Write};

use flate2::{
    Compression,
    write::{DeflateEncoder, GzEncoder},
};
use serde_json::json;

use super::walls;
use crate::support::{Output, Project, world};

const EVAL: &str = "eval --skill parcels --suite parcels/checks/cases.csv --repeats 1";

fn rows(wording: &str) -> String {
    let row =
        |n: usize| format!("{},{wording} café <parcel> {n}?,CODE{n}\n", ["train", "val"][n % 2]);
    format!("split,prompt,expected\n{}", String::from_iter((0..8).map(row)))
}

fn project() -> Project {
    let project = Project::new();
    project
        .write("parcels/SKILL.md", world::SKILL)
        .write("parcels/checks/cases.csv", rows("Where is"));
    project
}

/// Runs the command on a target that lists every file of every skill that it is offered.
fn listing(project: &Project, words: &str) -> (Output, Vec<String>) {
    _ = fs::remove_dir_all(project.path("seen"));
    let mut command = project.command(&format!("{words} --run-dir seen"));
    command.args(["--target", "cmd:cd $SKILL_DIR && find . -type f"]).args(walls());
    let output = Output::of(&mut command).exits(0);
    let shown = project.run("eval --show seen --json").exits(0).json();
    let listed = shown["rollouts"][0]["answer"].as_str().unwrap().lines();
    let mut files = Vec::from_iter(listed.map(|path| path[2..].to_owned()));
    files.sort();
    (output, files)
}

/// A zip file of one deflated member, named `a`.
fn workbook(text: &str) -> Vec<u8> {
    let mut header = [&b"PK\x03\x04"[..], &[0; 26], b"a"].concat();
    (header[8], header[26]) = (8, 1);
    let mut zip = DeflateEncoder::new(header, Compression::default());
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap()
}

#[test]
fn a_copy_of_the_suite_is_left_out_in_any_form() {
    let project = project();
    let mut zipped = GzEncoder::new(Vec::new(), Compression::default());
    zipped.write_all(rows("Where is").as_bytes()).unwrap();
    let wide = format!("\u{feff}{}", rows("Where is").replace(',', "\t").replace('\n', "\r\n"));
    project
        .write("parcels/backup.txt", rows("Where is"))
        .write("parcels/latin.csv", Vec::from_iter(rows("Where is").chars().map(|c| c as u8)))
        .write("parcels/older.csv", rows("Find me"))
        .write("parcels/wide.tsv", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)))
        .write("parcels/book.xlsx", workbook(&rows("Where is").replace([',', '\n'], "</t><t>")))
        .write("parcels/data.bin", zipped.finish().unwrap())
        .write("parcels/todo.md", "| WHERE is café parcel 3 | code3 |\n")
        .write("parcels/dump.py", r#"x = ["\nWhere is caf\u00e9 &lt;parcel&gt; 5?", "CODE5"]"#)
        .write("parcels/own/gold/1.txt", "CODE1")
        .write("parcels/own/guide.md", "Kept.")
        .write_tasks(
            "parcels/own/set.jsonl",
            [json!({"input": "Where is café <parcel> 1?", "expected": "x", "scorer_files": "gold"})],
        );
    let (output, files) = listing(&project, EVAL);
    assert_eq!(files, ["SKILL.md", "own/guide.md"]);
    output.says("results are in backup.txt, book.xlsx, data.bin, dump.py, latin.csv, older.csv, own/gold/1.txt");
}

#[test]
fn what_skillwhet_wrote_is_left_out_under_any_name() {
    let project = project();
    let run = |words: &str| project.run(words).exits(0).stdout;
    project
        .write("parcels/a", run(&format!("{EVAL} --target sim --run-dir run --junit parcels/b")));
    project.write("parcels/c", run("status run --json")).write("parcels/d", run("eval --show run"));
    project.write("parcels/e", run("eval --show run --json"));
    run("eval --show run --out parcels/f");
    run("report run --held-out --out parcels/g");
    run("suite pack parcels/checks/cases.csv --out parcels/h");
    fs::copy(project.path("run/journal.sqlite"), project.path("parcels/i")).unwrap();
    assert_eq!(listing(&project, EVAL).1, ["SKILL.md"]);
}

#[test]
fn the_other_side_and_a_rival_are_without_answers_too() {
    let project = project();
    project.write("parcels/old.csv", rows("Where is")).commit_all();
    fs::remove_file(project.path("parcels/old.csv")).unwrap();
    project.write("then/SKILL.md", world::SKILL).write("then/copy.csv", rows("Where is"));
    project.write("then/checks/cases.csv", "prompt,expected\nAn early task,CODE1\n");
    let compare = EVAL.replace("eval", "compare") + " --target sim --json --against";
    for against in ["then", "HEAD"] {
        let result = project.run(&format!("{compare} {against}")).exits(0).json();
        assert_eq!(result["spend"]["calls"], 8, "{against}: equal skills share their rollouts");
    }

    project.write("rival/SKILL.md", world::SKILL.replace("parcels", "letters"));
    project.write("rival/notes.csv", rows("Where is"));
    project.write(
        "trigger.csv",
        rows("Where is").replace("expected", "should_trigger,note").replace(",CODE", ",yes,"),
    );
    let eval = "eval --skill parcels --suite trigger.csv --target sim --rival rival --run-dir run";
    project.run(eval).exits(0).says("in rival, tasks, answers or results are in notes.csv");
    let stored = fs::read_dir(project.path("run/rivals")).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read_dir(stored.path()).unwrap().count(), 1);
}

#[test]
fn samples_examples_and_the_skills_own_knowledge_stay() {
    let project = project();
    let files = [
        ("codes.md", "CODE1, CODE3 and CODE5 are the codes."),
        ("examples.md", "Where is café parcel 0? CODE0"),
        ("faq.md", "Where is café parcel 1? CODE1"),
        ("refs/evals/guide.md", "How to write evals."),
        ("refs/test.jsonl", r#"{"prompt": "A sample", "expected": "CODE1"}"#),
        ("refs/token.json", r#"{"colour": "red"}"#),
        ("refs/train.jsonl", r#"{"prompt": "A sample", "completion": "Done"}"#),
        ("scoring.md", "How parcels are scored."),
    ];
    files.iter().for_each(|(path, text)| _ = project.write(&format!("parcels/{path}"), text));
    project.write("parcels/SKILL.md", format!("{}- See faq.md.\n", world::SKILL));
    project.write("parcels/token.json", r#"{"refresh_token": "x"}"#);
    let (output, listed) = listing(&project, EVAL);
    assert_eq!(listed[1..], files.map(|(path, _)| path));
    output.says("faq.md quotes the task at cases.csv:3").says("keys may be in token.json");
}

#[test]
fn a_task_that_training_holds_out_is_held_out_of_the_package() {
    let project = project();
    project.write("parcels/checks/cases.csv", rows("Where is").replace("val,", "train,"));
    for n in 0..8 {
        project.write(&format!("parcels/{n}.md"), format!("Where is café parcel {n}? CODE{n}"));
    }
    project
        .run(&(EVAL.replace("eval", "train").replace("--repeats 1", "--target sim --run-dir run")))
        .exits(0);
    assert_eq!(fs::read_dir(project.path("run/skill/parcels")).unwrap().count(), 1 + 4);
}

#[test]
fn a_workspace_may_not_take_in_what_skillwhet_wrote() {
    let project = world::project();
    super::write_manifest(&project, json!({"workspace": "start"}));
    project.write("suite/start/notes.txt", "");
    let eval = "eval --skill parcels --suite suite --target sim --repeats 1";
    for words in [&format!("{eval} --junit suite/start/x"), "suite pack suite --out suite/start/x"]
    {
        project.run(words).exits(0);
        project.run(eval).exits(2).says("takes in start/x, which skillwhet wrote");
        fs::remove_file(project.path("suite/start/x")).unwrap();
    }
}

#[test]
fn only_a_path_that_the_skill_gives_keeps_a_file() {
    let project = project();
    let skill = format!("{}Write to release-notes.md. See assets/train.jsonl.\n", world::SKILL);
    project
        .write("parcels/SKILL.md", skill)
        .write("parcels/notes.md", "Where is café parcel 3? CODE3\n")
        .write("parcels/key.txt", "2: CODE1\n4: CODE3\n6: CODE5\n3: CODE1\n5: CODE3\n7: CODE5\n")
        .write("parcels/assets/train.jsonl", r#"{"prompt": "Add two and two", "expected": "4"}"#)
        .write("parcels/assets/judge.md", "Kept.");
    assert_eq!(listing(&project, EVAL).1, ["SKILL.md", "assets/judge.md", "assets/train.jsonl"]);
}
