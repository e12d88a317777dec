use skillwhet_files::{Problem, read_skill};

use crate::{lay_out, paths};

#[test]
fn the_package_leaves_out_what_is_kept_beside_the_skill() {
    let kept = [".env.example", "SKILL.md", "docs/run.json", "docs/scoring.md", "scripts/a.py"];
    let left_out = [
        ".git/config",
        "Evals/cases.txt",
        ".skillwhet/runs/1/results.tsv",
        "monday/skillwhet.run",
        "monday/results.tsv",
        "skillwhet.toml",
        "docs/.DS_Store",
        "scripts/__pycache__/a.pyc",
        "scripts/.env",
        ".env.local",
        "env/pyvenv.cfg",
        "env/python -> /usr/bin/python3",
        "given/answers.txt",
        "given.txt",
        "to-evals -> Evals",
        "to-run -> monday/results.tsv",
        "to-given -> given/answers.txt",
        "to-secret -> scripts/.env",
    ];
    let root = lay_out(&[&kept[..], &left_out].concat());
    let given = ["given", "given.txt", "not-there", ".", ".."].map(|path| root.path().join(path));
    assert_eq!(paths(read_skill(root.path(), &given, |_| true).unwrap().skill.files()), kept);
}

#[test]
fn a_file_that_only_has_the_name_of_a_key_stays() {
    let pem = |label| format!("-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n");
    let files = [
        ("a/token.json", r##"{"colour": {"brand": "#336699"}, "tokens": 12}"##.into(), true),
        ("b/token.json", r#"{"access_token": "x"}"#.into(), false),
        ("c/token.json", format!(r#"["{}"]"#, "x".repeat(40)), false),
        ("d/token.json", "not JSON".into(), false),
        ("e/ca.pem", pem("CERTIFICATE"), true),
        ("f/both.pem", pem("CERTIFICATE") + &pem("PRIVATE KEY"), false),
        ("g/slides.key", "PK\x03\x04".into(), true),
        ("h/api.key", "x".into(), false),
    ];
    let root = lay_out(&Vec::from_iter(files.iter().map(|file| file.0).chain(["SKILL.md"])));
    files.iter().for_each(|(path, text, _)| std::fs::write(root.path().join(path), text).unwrap());
    let found = read_skill(root.path(), &[], |_| true).unwrap();
    for (path, _, stays) in files {
        assert_eq!(found.skill.files().has(path), stays, "{path}");
        assert_eq!(found.secrets.contains(&path.into()), !stays, "{path}");
    }
}

#[test]
fn a_skill_is_found_by_its_folder_its_file_or_a_link() {
    let root = lay_out(&["pdf/skill.md", "pdf/notes/a.md", "linked -> pdf"]);
    for (path, name) in
        [("pdf", "pdf"), ("pdf/skill.md", "pdf"), ("pdf/notes/..", "pdf"), ("linked", "linked")]
    {
        let skill = read_skill(&root.path().join(path), &[], |_| true).unwrap().skill;
        assert_eq!((skill.folder_name(), skill.text()), (name, "pdf/skill.md"));
    }
    for (path, message) in [
        ("pdf/notes", "there is no SKILL.md here"),
        ("pdf/notes/a.md", "this is not a SKILL.md"),
        ("nowhere", "there is no such file"),
    ] {
        let error = read_skill(&root.path().join(path), &[], |_| true).unwrap_err().to_string();
        assert!(error.contains(&format!("{path}: {message}")), "{error}");
    }
}

#[test]
fn a_link_out_of_the_package_is_an_error_unless_it_is_to_the_suite() {
    let root = lay_out(&["pdf/SKILL.md", "pdf/cases -> ../suite", "suite/val.jsonl"]);
    let skill = root.path().join("pdf");
    let error = read_skill(&skill, &[], |_| true).unwrap_err();
    assert!(matches!(error.problem, Problem::Outside) && error.path.ends_with("pdf/cases"));
    let package = read_skill(&skill, &[root.path().join("suite")], |_| true).unwrap();
    assert_eq!(paths(package.skill.files()), ["SKILL.md"]);
}
