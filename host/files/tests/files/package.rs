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
        "Val.jsonl",
        "scoring.md",
        "cases/train.jsonl",
        "cases/gold/1.txt",
        "docs/.DS_Store",
        "scripts/__pycache__/a.pyc",
        "scripts/.env",
        ".env.local",
        "env/pyvenv.cfg",
        "env/python -> /usr/bin/python3",
        "given/answers.txt",
        "given.txt",
        "to-val -> Val.jsonl",
        "to-gold -> cases/gold",
        "to-run -> monday/results.tsv",
        "to-given -> given/answers.txt",
        "to-secret -> scripts/.env",
    ];
    let root = lay_out(&[&kept[..], &left_out].concat());
    let given = ["given", "given.txt", "not-there", ".", ".."].map(|path| root.path().join(path));
    assert_eq!(paths(read_skill(root.path(), &given, |_| true).unwrap().files()), kept);
}

#[test]
fn a_manifest_name_with_no_tasks_beside_it_is_the_skills_own() {
    let root = lay_out(&["SKILL.md", "scoring.md"]);
    assert_eq!(
        paths(read_skill(root.path(), &[], |_| true).unwrap().files()),
        ["SKILL.md", "scoring.md"]
    );
}

#[test]
fn a_skill_is_found_by_its_folder_its_file_or_a_link() {
    let root = lay_out(&["pdf/skill.md", "pdf/notes/a.md", "linked -> pdf"]);
    for (path, name) in
        [("pdf", "pdf"), ("pdf/skill.md", "pdf"), ("pdf/notes/..", "pdf"), ("linked", "linked")]
    {
        let skill = read_skill(&root.path().join(path), &[], |_| true).unwrap();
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
    assert_eq!(paths(package.files()), ["SKILL.md"]);
}
