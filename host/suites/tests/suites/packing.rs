use std::fs;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use skillwhet_core::{Digest, File, Suite};
use skillwhet_files::Folder;
use skillwhet_suites::{SuiteError, pack::pack};
use tar::{EntryType, Header};

use crate::{assert_refused, read, task};

fn read_pack(bytes: &[u8]) -> Result<Suite, SuiteError> {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("pack"), bytes).unwrap();
    skillwhet_suites::read(&root.path().join("pack"))
}

/// A pack with one task and one more entry, whose header says what it is told to.
fn pack_with(path: &str, kind: EntryType, size: u64, listed_as: &str, version: u32) -> Vec<u8> {
    let tasks = task(1, "");
    let name = path.strip_prefix("suite/").unwrap_or(path);
    let digests = json!({"train.jsonl": Digest::of(&tasks), name: Digest::of(listed_as)});
    let index = json!({"version": version, "sha256": digests}).to_string();
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, kind, size, content) in [
        ("skillwhet-pack.json", EntryType::Regular, index.len() as u64, index.as_str()),
        ("suite/train.jsonl", EntryType::Regular, tasks.len() as u64, &tasks),
        (path, kind, size, "x"),
    ] {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_pack_is_the_same_bytes_and_the_same_tasks() {
    let long = format!("{}/é.txt", "folder".repeat(30));
    let tasks = task(1, &format!(r#""files": ["{long}"]"#));
    let files = [("train.jsonl", tasks.as_str()), (&long, "text"), ("notes.txt", "private")];
    let (suite, bytes) = (read(&files).unwrap(), pack(&read(&files).unwrap()));
    assert_eq!(bytes, pack(&suite));
    let unpacked = read_pack(&bytes).unwrap();
    assert_eq!(format!("{:?}", unpacked.train), format!("{:?}", suite.train));
    assert!(unpacked.packed && !suite.packed && unpacked.source.get("notes.txt").is_none());
    let copy = Vec::from_iter(unpacked.source.iter().map(|(path, file)| (path, file.bytes())));
    assert!(read(&copy).unwrap().packed);
    assert!(read_pack(&bytes[..bytes.len() / 2]).unwrap_err().problem.contains("get it again"));
}

#[test]
fn a_pack_and_a_runs_copy_are_spared_the_refusals_that_came_after_them() {
    let triggers = "id,prompt,expected,should_trigger\na,One,1,true\nb,Two,2,\n";
    let junit = r#"<testsuites name="skillwhet"><testcase/></testsuites>"#;
    let check = "[[check]]\nname = 'file_exists'\npath = 'a'";
    for (files, problem) in [
        (&[("a.csv", "id,prompt,expected\na,One,1\nb,Total,1\n")][..], "sums the sheet up"),
        (&[("a.csv", triggers), ("checks.toml", "")], "no check here"),
        (&[("a.csv", triggers), ("checks.toml", check)], "cannot apply"),
        (&[("a.csv", "prompt,expected,files\nOne,1,x\nTwo,2,\n"), ("x", junit)], "skillwhet wrote"),
    ] {
        assert_refused(files, "", problem);
        let mut old = read(&[("a.csv", "prompt,expected\nOne,1\n")]).unwrap();
        for (path, text) in files {
            old.source.insert(*path, File::new(*text));
        }
        let copy = tempfile::tempdir().unwrap();
        Folder::open(copy.path()).unwrap().write_tree("", &old.source).unwrap();
        for suite in [read_pack(&pack(&old)), skillwhet_suites::read_stored(copy.path())] {
            assert_eq!(suite.unwrap().tasks().count(), 2, "{problem}");
        }
    }
}

#[test]
fn a_pack_holds_only_bounded_files_of_its_own() {
    use EntryType::{Fifo, Link, Regular, Symlink};
    read_pack(&pack_with("suite/a", Regular, 1, "x", 1)).unwrap();
    for (pack, problem) in [
        (pack_with("suite/../a", Regular, 1, "x", 1), "no path within"),
        (pack_with("/suite/a", Regular, 1, "x", 1), "no path within"),
        (pack_with("suite/a", Symlink, 1, "x", 1), "not an ordinary file"),
        (pack_with("suite/a", Link, 1, "x", 1), "not an ordinary file"),
        (pack_with("suite/a", Fifo, 1, "x", 1), "not an ordinary file"),
        (pack_with("suite/a", Regular, 1 << 32, "x", 1), "over the limit of 128 MiB"),
        (pack_with("suite/a", Regular, 1, "y", 1), "does not match its digest"),
        (pack_with("suite/train.jsonl/a", Regular, 1, "x", 1), "cannot unpack"),
        (pack_with("suite/a", Regular, 1, "x", 2), "has version 2"),
    ] {
        let error = read_pack(&pack).unwrap_err();
        assert!(error.problem.contains(problem), "{error}");
    }
}
