use std::{fs, os::unix::fs::symlink, path::Path};

use git2::{
    IndexAddOption, RefFormat, Repository, RepositoryInitOptions, Signature, TreeWalkMode,
    WorktreeAddOptions,
};
use skillwhet_core::{Skill, storage::Checkpoints};
use skillwhet_files::{Folder, SKILL_LIMITS, read_skill};
use skillwhet_store::GitCheckpoints;
use tempfile::{TempDir, tempdir};

use crate::{assert_refused, seed, write};

const BRANCH: &str = "refs/heads/train/pdf/t";

/// Writes `path=text` files into the working tree, and commits everything there.
fn commit_files(repo: &Repository, files: &[&str]) -> String {
    for (path, text) in files.iter().map(|file| file.split_once('=').unwrap()) {
        write(repo.workdir().unwrap(), path, text);
    }
    let mut index = repo.index().unwrap();
    index.add_all(["*"], IndexAddOption::DEFAULT, None).unwrap();
    index.write().unwrap();
    let tree = repo.find_tree(index.write_tree().unwrap()).unwrap();
    let parent = repo.head().and_then(|head| head.peel_to_commit()).ok();
    let by = Signature::now("test", "test@localhost").unwrap();
    repo.commit(Some("HEAD"), &by, &by, "m", &tree, &Vec::from_iter(&parent)).unwrap().to_string()
}

fn repository(files: &[&str]) -> (TempDir, Repository, String) {
    let root = tempdir().unwrap();
    let repo = Repository::init(root.path()).unwrap();
    let head = commit_files(&repo, files);
    (root, repo, head)
}

/// Starts a run on the skill at `path`, and advances it by one step. Returns both commits.
fn train(path: &Path, run: &Path) -> (GitCheckpoints, [String; 2]) {
    let seed = read_skill(path, &[path.join("gold")], |_| true).unwrap().skill;
    let git = GitCheckpoints::new(path, &seed, "t", "id", run).unwrap();
    git.check_unused().unwrap();
    let start = git.commit(&seed, None, "start").unwrap();
    let step = git.commit(&seed.with_text("SKILL.md", "new\r\n"), Some(&start), "step").unwrap();
    git.advance(&step).unwrap();
    (git, [start, step])
}

fn files_at(repo: &Repository, revision: &str) -> Vec<String> {
    let tree = repo.revparse_single(revision).unwrap().peel_to_tree().unwrap();
    let mut files = Vec::new();
    tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
        if let Ok(blob) = repo.find_blob(entry.id()) {
            let text = str::from_utf8(blob.content()).unwrap();
            files.push(format!("{folder}{}={text}", entry.name().unwrap()));
        }
        0
    })
    .unwrap();
    files
}

fn id(repo: &Repository, revision: &str) -> String {
    repo.revparse_single(revision).unwrap().id().to_string()
}

#[test]
fn a_dirty_tree_is_the_starting_point_and_is_left_alone() {
    let (root, repo, head) = repository(&[
        ".gitattributes=* text=auto",
        ".gitignore=*.log",
        "other=old",
        "s/pdf/SKILL.md=old",
        "s/pdf/gone/a.md=a",
        "s/pdf/evals/kept=old",
        "s/pdf/evals/gone=old",
        "s/pdf/gold/1=old",
    ]);
    let skill = root.path().join("s/pdf");
    for path in ["../../other", "SKILL.md", "new.md", "a.log", ".env", "evals/kept", "gold/1"] {
        write(&skill, path, "dirty\r\n");
    }
    fs::remove_dir_all(skill.join("gone")).unwrap();
    fs::remove_file(skill.join("evals/gone")).unwrap();
    let users_files = || {
        let is_users = |path: &str| {
            !path.starts_with(".git/") || [".git/index", ".git/HEAD", ".git/config"].contains(&path)
        };
        let folder = Folder::open(root.path()).unwrap();
        folder.read_tree_where("", &SKILL_LIMITS, |entry| is_users(&entry.path)).unwrap()
    };
    let before = users_files();

    let (git, [start, step]) = train(&skill, &root.path().join("run"));
    assert_eq!(users_files(), before);
    assert_eq!(git.branch(), "train/pdf/t");
    let history = ["best/pdf/t", "train/pdf/t", "train/pdf/t~1", "train/pdf/t~2", "HEAD"];
    assert_eq!(history.map(|name| id(&repo, name)), [&*step, &step, &start, &head, &head]);
    assert_eq!(
        files_at(&repo, &step)[2..],
        [
            "other=old",
            "s/pdf/SKILL.md=new\n",
            "s/pdf/a.log=dirty\n",
            "s/pdf/evals/gone=old",
            "s/pdf/evals/kept=old",
            "s/pdf/gold/1=old",
            "s/pdf/new.md=dirty\n",
        ]
    );
}

#[test]
fn a_clean_tree_starts_at_head_and_a_rejected_commit_is_kept() {
    let (root, repo, head) = repository(&["pdf/SKILL.md=seed\n"]);
    let (git, [start, step]) = train(&root.path().join("pdf/SKILL.md"), root.path());
    assert_eq!(start, head);
    let rejected = git.commit(&seed(), Some(&step), "no \0 good").unwrap();
    assert_eq!(id(&repo, &format!("refs/skillwhet/pdf/t/{rejected}")), rejected);
    assert_eq!(id(&repo, BRANCH), step);
    assert!(git.has(&rejected).unwrap());
    assert!(!git.has(&"1".repeat(40)).unwrap() && !git.has("HEAD").unwrap());
    assert_refused(git.check_unused(), "choose another `tag`");

    fs::remove_dir_all(root.path().join("pdf")).unwrap();
    let resumed =
        GitCheckpoints::new(&root.path().join("pdf"), &seed(), "t", "id", root.path()).unwrap();
    assert!(resumed.has(&step).unwrap());
}

#[test]
fn a_branch_that_the_user_is_on_or_has_added_to_is_not_moved() {
    let (root, repo, _) = repository(&["pdf/SKILL.md=seed\n"]);
    let (git, [_, step]) = train(&root.path().join("pdf"), root.path());
    let next = git.commit(&seed(), Some(&step), "next").unwrap();
    let elsewhere = tempdir().unwrap();
    let branch = repo.find_reference(BRANCH).unwrap();
    let mut options = WorktreeAddOptions::new();
    let tree =
        repo.worktree("w", &elsewhere.path().join("w"), Some(options.reference(Some(&branch))));
    git.advance(&step).unwrap();
    assert_refused(git.advance(&next), "is checked out");

    let worktree = Repository::open_from_worktree(&tree.unwrap()).unwrap();
    let users = commit_files(&worktree, &["mine=1"]);
    worktree.set_head_detached(repo.refname_to_id(BRANCH).unwrap()).unwrap();
    assert_refused(git.advance(&next), "this run did not make");
    assert_eq!(id(&repo, BRANCH), users);
}

#[test]
fn locks_left_by_a_kill_do_not_stop_a_resume() {
    let (root, repo, _) = repository(&["pdf/SKILL.md=seed\n"]);
    let (git, [_, step]) = train(&root.path().join("pdf"), root.path());
    let next = git.commit(&seed(), Some(&step), "next").unwrap();
    for name in [BRANCH, "refs/tags/best/pdf/t"] {
        write(repo.path(), &format!("{name}.lock"), "");
    }
    git.advance(&next).unwrap();
    assert_eq!([id(&repo, BRANCH), id(&repo, "best/pdf/t")], [next.clone(), next]);
}

#[test]
fn two_runs_with_one_tag_each_keep_their_commits() {
    // Both have passed the check for a tag in use before either has made its branch.
    for both_start_first in [true, false] {
        let (root, repo, _) = repository(&["pdf/SKILL.md=seed\n"]);
        let open =
            |run| GitCheckpoints::new(&root.path().join("pdf"), &seed(), "t", run, root.path());
        let start = |run| open(run).unwrap().commit(&seed(), None, "start").unwrap();
        let early = both_start_first.then(|| ["one", "two"].map(start));
        let tips = [(0, "one"), (1, "two")].map(|(n, run)| {
            let start = early.as_ref().map_or_else(|| start(run), |starts| starts[n].clone());
            let git = open(run).unwrap();
            git.advance(&start).unwrap();
            let step = git.commit(&seed().with_text("SKILL.md", run), Some(&start), run).unwrap();
            git.advance(&step).unwrap();
            (run, step)
        });
        for (run, step) in &tips {
            let resumed = open(run).unwrap();
            resumed.advance(step).unwrap();
            assert_eq!(id(&repo, resumed.branch()), *step);
        }
        assert_eq!([id(&repo, BRANCH), id(&repo, "best/pdf/t")], [&*tips[0].1; 2]);
    }
}

#[test]
fn the_lock_of_a_whole_reftable_is_named_and_left_alone() {
    let root = tempdir().unwrap();
    let mut options = RepositoryInitOptions::new();
    let repo = Repository::init_opts(root.path(), options.ref_format(RefFormat::Reftable)).unwrap();
    commit_files(&repo, &["pdf/SKILL.md=seed\n"]);
    let (git, [_, step]) = train(&root.path().join("pdf"), root.path());
    let next = git.commit(&seed(), Some(&step), "next").unwrap();
    write(repo.path(), "reftable/tables.list.lock", "");
    assert_refused(git.advance(&next), "if no git command is running, remove");
    fs::remove_file(repo.path().join("reftable/tables.list.lock")).unwrap();
    git.advance(&next).unwrap();
    assert_eq!(id(&repo, BRANCH), next);
}

#[test]
fn a_skill_may_be_a_whole_repository_with_no_commit_yet() {
    let root = tempdir().unwrap();
    let repo = Repository::init(root.path()).unwrap();
    write(root.path(), "SKILL.md", "---\nname: pdf\n---\n");
    let (_, [start, _]) = train(root.path(), root.path());
    assert_eq!(files_at(&repo, BRANCH), ["SKILL.md=new\r\n"]);
    assert!(repo.revparse_single(&format!("{start}~1")).is_err() && repo.head().is_err());
}

#[test]
fn a_skill_may_be_in_a_worktree_or_a_submodule() {
    let (root, repo, _) = repository(&["pdf/SKILL.md=seed\n"]);
    let elsewhere = tempdir().unwrap();
    let path = elsewhere.path().join("w");
    let worktree = Repository::open_from_worktree(&repo.worktree("w", &path, None).unwrap());
    let head = commit_files(&worktree.unwrap(), &["pdf/SKILL.md=later"]);
    let (_, [start, step]) = train(&path.join("pdf"), root.path());
    assert_eq!((start, id(&repo, BRANCH)), (head, step));

    let mut options = RepositoryInitOptions::new();
    options.workdir_path(&root.path().join("sub")).unwrap();
    let submodule = Repository::init_opts(repo.path().join("modules/sub"), &options).unwrap();
    let head = commit_files(&submodule, &["pdf/SKILL.md=sub"]);
    let (_, [start, step]) = train(&root.path().join("sub/pdf"), root.path());
    assert_eq!((start, id(&submodule, BRANCH)), (head, step));
}

#[test]
fn an_ignored_skill_gets_the_runs_own_repository() {
    let (root, users, _) = repository(&[".gitignore=local/", "local/pdf/SKILL.md=seed"]);
    let run = tempdir().unwrap();
    write(run.path(), "repo.git.partial/config.lock", "");
    let (git, _) = train(&root.path().join("local/pdf"), run.path());
    assert!(git.repository().starts_with(run.path()) && users.find_reference(BRANCH).is_err());
    let own = Repository::open(git.repository()).unwrap();
    assert_eq!(files_at(&own, "HEAD"), ["SKILL.md=new\r\n"]);
}

#[test]
fn the_runs_own_repository_cannot_point_at_another() {
    let (_root, users, _) = repository(&["a=1"]);
    for pointer in ["refs/heads", "commondir", "objects/info/alternates", "config"] {
        let run = tempdir().unwrap();
        let git = GitCheckpoints::in_run_folder(&seed(), "t", "id", run.path()).unwrap();
        let start = git.commit(&seed(), None, "start").unwrap();
        match pointer {
            "refs/heads" => {
                fs::remove_dir(git.repository().join(pointer)).unwrap();
                symlink(users.path().join(pointer), git.repository().join(pointer)).unwrap();
            }
            "config" => write(&git.repository(), pointer, "[Include]\npath = ../../config"),
            _ => write(&git.repository(), pointer, users.path().to_str().unwrap()),
        }
        assert_refused(git.advance(&start), &format!("{pointer}: this points outside"));
    }
    assert!(users.find_reference(BRANCH).is_err());
}

#[test]
fn any_skill_name_makes_a_branch_but_a_bad_tag_is_refused() {
    let checkpoints = |name: &str, tag: &str| {
        GitCheckpoints::in_run_folder(&Skill::from_text(name, ""), tag, "id", Path::new("run"))
    };
    for (name, part) in
        [("My Skill: v1.lock", "My-Skill-v1-lock"), ("../@{", "skill"), ("-é.2", "é-2")]
    {
        assert_eq!(checkpoints(name, "v1.2").unwrap().branch(), format!("train/{part}/v1.2"));
    }
    for tag in ["", "a b", "a..b", "a/b", "a.lock", "-f", "$(x)", ".a"] {
        assert_refused(checkpoints("pdf", tag), "give `tag`");
    }

    let (root, repo, _) = repository(&["pdf/SKILL.md=seed\n"]);
    repo.branch("train", &repo.head().unwrap().peel_to_commit().unwrap(), false).unwrap();
    let git =
        GitCheckpoints::new(&root.path().join("pdf"), &seed(), "t", "id", root.path()).unwrap();
    assert_refused(git.check_unused(), "while the branch train exists");
}
