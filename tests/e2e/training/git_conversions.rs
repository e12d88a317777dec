//! A train branch holds what `git add` would store, and a revision is read as a checkout shows it.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use super::{serve, train};
use crate::support::{Project, Server, world};

const BRANCH: &str = "train/parcels/t";
const COMPARE: &str = "compare --skill parcels --suite suite --target openai:target --repeats 1 \
                       --id val-0 --against HEAD";
const PRIVATE: &str = "The depot is behind the mill.\n";

/// `None` if git or one of `programs` is missing, which only CI takes for a failure.
fn repository(programs: &[&str]) -> Option<(Project, Server)> {
    for program in ["git"].iter().chain(programs) {
        if Command::new(program).arg("--version").output().is_err() {
            assert!(std::env::var_os("CI").is_none(), "install {program}");
            return None;
        }
    }
    let (project, server) = serve(world::answer);
    project.write("parcels/private.md", PRIVATE).git(&["init"]);
    Some((project, server))
}

/// From here on, skillwhet finds no program, though the test does.
fn without_git(project: Project) -> Project {
    let nowhere = project.home().display().to_string();
    project.env("PATH", &nowhere)
}

/// Checks that skillwhet agrees with git on what `arrange` makes, both with the program and without.
fn either_way(arrange: impl Fn(&Project), check: impl Fn(&Project)) {
    for way in [std::convert::identity, without_git] {
        let Some((project, server)) = repository(&[]) else { return };
        let project = way(project);
        arrange(&project);
        assert_agrees_with_git(&project, &server);
        check(&project);
    }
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
    project.run(COMPARE).exits(0);
    assert_eq!(server.calls().len(), 1, "equal skills share their rollouts");

    train(project, "").exits(0).says(&format!("Committed to {BRANCH}")).says("To adopt it");
    project.run("export run --out parcels").exits(0);
    assert!(project.read("parcels/SKILL.md").contains("ALPHA"));
    project.git(&["add", "parcels"]);
    let differences = project.git(&["diff", "--cached", "--raw", BRANCH]);
    assert_eq!(String::from_utf8_lossy(&differences), "");
}

#[test]
fn a_filter_applies_though_it_is_a_script_of_the_repository_and_a_link_stays_a_link() {
    let Some((project, server)) = repository(&[]) else { return };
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
    let Some((project, server)) = repository(&[]) else { return };
    commit(&project);
    project.write(".gitattributes", "private.md filter=lock\n");
    project.git(&["config", "filter.lock.clean", "false"]);
    train(&project, "").exits(3).says("private.md");
    assert!(server.calls().is_empty() && project.git(&["branch", "--list", "train/*"]).is_empty());
}

#[test]
fn line_endings_are_converted_unless_they_were_committed_as_they_are() {
    for was_on in [true, false] {
        let arrange = |project: &Project| {
            project.write("parcels/SKILL.md", world::SKILL.replace('\n', "\r\n"));
            project.write("parcels/private.md", PRIVATE.replace('\n', "\r\n"));
            project.git(&["config", "core.autocrlf", &was_on.to_string()]);
            commit(project);
            project.git(&["config", "core.autocrlf", "true"]);
        };
        either_way(arrange, |project| {
            assert_eq!(stored(project, "parcels/SKILL.md").contains('\r'), !was_on);
        });
    }
}

#[test]
fn attributes_links_and_modes_are_as_in_git() {
    let arrange = |project: &Project| {
        project.write(".gitattributes", "private.md ident eol=crlf\n*.bin filter=other\n");
        project.write("parcels/private.md", "$Id$\n").write("parcels/evals/a.bin", "a");
        symlink("private.md", project.path("parcels/alias.txt")).unwrap();
        commit(project);
        fs::remove_file(project.path("parcels/private.md")).unwrap();
        project.git(&["checkout", "parcels"]);
        assert!(project.read("parcels/private.md").ends_with(" $\r\n"));
        project.git(&["update-index", "--chmod=+x", "parcels/SKILL.md"]);
        project.git(&["commit", "-m", "Change a mode"]);
        project.git(&["checkout", "parcels"]);
        project.git(&["update-index", "--split-index"]);
    };
    either_way(arrange, |project| assert_eq!(stored(project, "parcels/private.md"), "$Id$\n"));
}

#[test]
fn without_git_the_settings_on_modes_and_lossy_line_endings_are_as_with_it() {
    let Some((project, _server)) = repository(&[]) else { return };
    commit(&project);
    for (key, value) in [("fileMode", "false"), ("autocrlf", "true"), ("safecrlf", "true")] {
        project.git(&["config", &format!("core.{key}"), value]);
    }
    fs::set_permissions(project.path("parcels/private.md"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let (project, settings) = (without_git(project), ".git/config");
    let before = project.read(settings);
    train(&project, "").exits(0);
    assert_eq!(project.git(&["diff", "--name-only", "HEAD", BRANCH]), b"parcels/SKILL.md\n");
    assert_eq!(project.read(settings), before);
}

#[test]
fn without_git_a_file_that_needs_it_is_neither_committed_nor_read() {
    for (file, rule, reason) in [
        (".gitattributes", "private.md filter=lock", "`filter=lock`"),
        (".gitattributes", "[attr]secret filter=lock\nprivate.md secret", "`filter=lock`"),
        (".git/info/attributes", "private.md filter=lock", "`filter=lock`"),
        ("parcels/.gitattributes", "\"private.md\" filter=lock", "a pattern in quotes"),
        ("parcels/.gitattributes", "private.md working-tree-encoding=latin1", "=latin1`"),
    ] {
        let (project, _server) = serve(world::answer);
        let project = without_git(project);
        project.write("parcels/private.md", PRIVATE).write(file, rule);
        let (repository, _) = project.commit_all();
        project.run(COMPARE).exits(2).says(reason).says("`git` is not on PATH");
        train(&project, "").exits(0).says(reason).says("run/repo.git");
        assert_eq!(repository.references().unwrap().count(), 1);
    }
}

#[test]
fn files_outside_a_sparse_checkout_are_kept() {
    let arrange = |project: &Project| {
        project.write("parcels/large/a.md", "a").write("other/b.md", "b");
        commit(project);
        project.git(&["sparse-checkout", "set", "--no-cone", "/parcels/*.md", "/suite/"]);
        assert!(!project.path("parcels/large").exists());
    };
    either_way(arrange, |project| {
        assert_eq!(["parcels/large/a.md", "other/b.md"].map(|it| stored(project, it)), ["a", "b"]);
    });
}

#[test]
fn a_submodule_is_read_at_its_commit_and_stays_a_submodule() {
    let arrange = |project: &Project| {
        project.write("parcels/lib/a.md", "a");
        for words in [&["init"][..], &["add", "."], &["commit", "-m", "Begin"]] {
            project.git(&[&["-C", "parcels/lib"], words].concat());
        }
        commit(project);
    };
    either_way(arrange, |project| {
        assert!(project.git(&["ls-tree", BRANCH, "parcels/lib"]).starts_with(b"160000"));
    });
}

#[test]
fn lfs_files_are_pointers() {
    let Some((project, server)) = repository(&["git-lfs"]) else { return };
    project.git(&["lfs", "install", "--local"]);
    project.git(&["lfs", "track", "*.md"]);
    commit(&project);
    assert_agrees_with_git(&project, &server);
    assert!(stored(&project, "parcels/SKILL.md").starts_with("version https://git-lfs"));
    project.git(&["lfs", "fsck", BRANCH]);
}

#[test]
fn git_crypt_files_are_encrypted() {
    let Some((project, server)) = repository(&["git-crypt"]) else { return };
    project.git(&["crypt", "init"]);
    project.write(".gitattributes", "*.md filter=git-crypt\n");
    commit(&project);
    assert_agrees_with_git(&project, &server);
    assert!(stored(&project, "parcels/private.md").starts_with("\0GITCRYPT"));
}

#[test]
fn a_repository_that_comes_with_the_skill_runs_no_program() {
    for git_folder in ["parcels/.git", "parcels"] {
        let Some((project, _server)) = repository(&[]) else { return };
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
    let Some((project, _server)) = repository(&[]) else { return };
    commit(&project);
    let hook = project.path(".git/hooks/post-index-change");
    fs::create_dir_all(hook.parent().unwrap()).unwrap();
    fs::write(&hook, format!("#!/bin/sh\ntouch {}\n", project.path("ran").display())).unwrap();
    fs::set_permissions(&hook, PermissionsExt::from_mode(0o755)).unwrap();
    train(&project, "").exits(0);
    assert!(!project.path("ran").exists());
}
