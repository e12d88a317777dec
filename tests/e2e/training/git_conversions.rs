//! A train branch holds what `git add` would store, and a revision is read as a checkout shows it.

use std::{fs, os::unix::fs::symlink, process::Command};

use super::{serve, train};
use crate::support::{Project, Server, world};

const BRANCH: &str = "train/parcels/t";
const PRIVATE: &str = "The depot is behind the mill.\n";

fn repository() -> (Project, Server) {
    let (project, server) = serve(world::answer);
    project.write("parcels/private.md", PRIVATE).git(&["init"]);
    (project, server)
}

fn commit(project: &Project) {
    project.git(&["add", "."]);
    project.git(&["commit", "-m", "Begin"]);
}

fn stored(project: &Project, path: &str) -> String {
    String::from_utf8_lossy(&project.git(&["cat-file", "blob", &format!("{BRANCH}:{path}")])).into()
}

/// Compares the unchanged skill with HEAD, trains it, and has git itself add the result.
#[track_caller]
fn assert_agrees_with_git(project: &Project, server: &Server) {
    let compare = "compare --skill parcels --suite suite --target openai:target --repeats 1";
    project.run(&format!("{compare} --id val-0 --against HEAD")).exits(0);
    assert_eq!(server.calls().len(), 1, "equal skills share their rollouts");

    train(project, "").exits(0).says("To adopt it");
    project.run("export run --out parcels").exits(0);
    assert!(project.read("parcels/SKILL.md").contains("ALPHA"));
    project.git(&["add", "parcels"]);
    let differences = project.git(&["diff", "--cached", "--raw", BRANCH]);
    assert_eq!(String::from_utf8_lossy(&differences), "");
}

/// These tests need the program in CI, and are passed over elsewhere without it.
fn has(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    assert!(found || std::env::var_os("CI").is_none(), "install {program}");
    found
}

#[test]
fn a_filter_applies_though_it_is_a_script_of_the_repository_and_a_link_stays_a_link() {
    let (project, server) = repository();
    project.write("tools/turn.sh", "tr a-z n-za-m").write(".gitattributes", "*.md filter=turn\n");
    for way in ["filter.turn.clean", "filter.turn.smudge"] {
        project.git(&["config", way, "sh tools/turn.sh"]);
    }
    symlink("private.md", project.path("parcels/alias.txt")).unwrap();
    commit(&project);
    assert_agrees_with_git(&project, &server);
    assert!(!stored(&project, "parcels/private.md").contains("depot"));
    assert_eq!(stored(&project, "parcels/alias.txt"), "private.md");
}

#[test]
fn a_filter_that_fails_stops_the_run_before_any_call() {
    let (project, server) = repository();
    commit(&project);
    project.write(".gitattributes", "private.md filter=lock\n");
    project.git(&["config", "filter.lock.clean", "false"]);
    train(&project, "").exits(3).says("private.md");
    assert!(server.calls().is_empty() && project.git(&["branch", "--list", "train/*"]).is_empty());
}

#[test]
fn line_endings_are_converted_unless_they_were_committed_as_they_are() {
    for was_on in [true, false] {
        let (project, server) = repository();
        project.write("parcels/SKILL.md", world::SKILL.replace('\n', "\r\n"));
        project.write("parcels/private.md", PRIVATE.replace('\n', "\r\n"));
        project.git(&["config", "core.autocrlf", &was_on.to_string()]);
        commit(&project);
        project.git(&["config", "core.autocrlf", "true"]);
        assert_agrees_with_git(&project, &server);
        assert_eq!(stored(&project, "parcels/SKILL.md").contains('\r'), !was_on);
    }
}

#[test]
fn files_outside_a_sparse_checkout_are_kept() {
    let (project, server) = repository();
    project.write("parcels/large/a.md", "a").write("other/b.md", "b");
    commit(&project);
    project.git(&["sparse-checkout", "set", "--no-cone", "/parcels/*.md", "/suite/"]);
    assert!(!project.path("parcels/large").exists());
    assert_agrees_with_git(&project, &server);
    assert_eq!(["parcels/large/a.md", "other/b.md"].map(|it| stored(&project, it)), ["a", "b"]);
}

#[test]
fn a_submodule_is_read_at_its_commit_and_stays_a_submodule() {
    let (project, server) = repository();
    project.write("parcels/lib/a.md", "a");
    for words in [&["init"][..], &["add", "."], &["commit", "-m", "Begin"]] {
        project.git(&[&["-C", "parcels/lib"], words].concat());
    }
    commit(&project);
    assert_agrees_with_git(&project, &server);
}

#[test]
fn lfs_files_are_pointers() {
    if has("git-lfs") {
        let (project, server) = repository();
        project.git(&["lfs", "install", "--local"]);
        project.git(&["lfs", "track", "*.md"]);
        commit(&project);
        assert_agrees_with_git(&project, &server);
        assert!(stored(&project, "parcels/SKILL.md").starts_with("version https://git-lfs"));
        project.git(&["lfs", "fsck", BRANCH]);
    }
}

#[test]
fn git_crypt_files_are_encrypted() {
    if has("git-crypt") {
        let (project, server) = repository();
        project.git(&["crypt", "init"]);
        project.write(".gitattributes", "*.md filter=git-crypt\n");
        commit(&project);
        assert_agrees_with_git(&project, &server);
        assert!(stored(&project, "parcels/private.md").starts_with("\0GITCRYPT"));
    }
}

#[test]
fn a_repository_that_comes_with_the_skill_runs_no_program() {
    for git_folder in ["parcels/.git", "parcels"] {
        let (project, _server) = repository();
        let (folder, sign) = (format!("--git-dir={git_folder}"), project.path("ran"));
        project.git(&["init", "--bare", git_folder]);
        let settings = [
            ("core.bare", "false".into()),
            ("core.worktree", project.path("parcels").display().to_string()),
            ("filter.own.clean", format!("touch {}; cat", sign.display())),
        ];
        for (key, value) in settings {
            project.git(&["config", "--file", &format!("{git_folder}/config"), key, &value]);
        }
        project.write("parcels/.gitattributes", "* filter=own\n");
        train(&project, "").exits(0).says("Committed to");
        assert!(!sign.exists());
        project.git(&[&folder, "add", ":/SKILL.md"]);
        assert!(sign.exists(), "git itself runs it");
    }
}

#[test]
fn no_hook_runs() {
    let (project, _server) = repository();
    commit(&project);
    let hook = project.path(".git/hooks/post-index-change");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, format!("#!/bin/sh\ntouch {}\n", project.path("ran").display())).unwrap();
    fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    train(&project, "").exits(0);
    assert!(!project.path("ran").exists());
}
