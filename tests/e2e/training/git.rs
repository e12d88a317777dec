//! What a run does to a repository, and what it leaves alone.

use std::{fs, path::Path};

use git2::{Commit, Repository};
use serde_json::json;

use super::{files_in, rewrite, serve, train};
use crate::support::world;

const BRANCH: &str = "refs/heads/train/parcels/t";
const BEST: &str = "refs/tags/best/parcels/t";

fn tip<'r>(repository: &'r Repository, name: &str) -> Commit<'r> {
    repository.find_reference(name).unwrap().peel_to_commit().unwrap()
}

fn text(repository: &Repository, commit: &Commit, path: &str) -> String {
    let id = commit.tree().unwrap().get_path(Path::new(path)).unwrap().id();
    String::from_utf8(repository.find_blob(id).unwrap().content().into()).unwrap()
}

#[test]
fn a_dirty_tree_is_the_starting_point_and_is_left_untouched() {
    let (project, _) = serve(world::answer);
    project.write("notes.txt", "committed");
    let (repository, head) = project.commit_all();
    project.write("notes.txt", "staged");
    let mut index = repository.index().unwrap();
    index.add_path(Path::new("notes.txt")).unwrap();
    index.write().unwrap();
    let dirty = format!("{}- Write in capitals.\n", world::SKILL);
    project.write("notes.txt", "unstaged").write("parcels/SKILL.md", &dirty).write("new.txt", "");
    let state = || -> Vec<_> {
        let mut files = files_in(&project.path(""));
        files.retain(|path| !["run", ".git"].iter().any(|it| path.starts_with(project.path(it))));
        files.extend([".git/index", ".git/HEAD", ".git/config"].map(|path| project.path(path)));
        files.into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect()
    };
    let before = state();

    train(&project, "").exits(0).says("Committed to train/parcels/t");
    assert_eq!(state(), before);
    assert_eq!(tip(&repository, "HEAD").id(), head);
    assert!(repository.is_path_ignored("run/journal.sqlite").unwrap());

    let best = tip(&repository, BRANCH);
    let start = best.parent(0).unwrap();
    assert_eq!(tip(&repository, BEST).id(), best.id());
    assert_eq!(start.parent_id(0).unwrap(), head);
    assert_eq!(text(&repository, &start, "parcels/SKILL.md"), dirty);
    assert!(text(&repository, &best, "parcels/SKILL.md").starts_with(&dirty));
    assert_eq!(text(&repository, &best, "notes.txt"), "committed");
    let message = String::from_utf8_lossy(best.message_bytes()).into_owned();
    for part in ["Mark red ones ALPHA", "without it", "Val: 0.00 -> 1.00", "accepted"] {
        assert!(message.contains(part), "{message}");
    }

    let again = world::TRAIN.replace("--run-dir run", "--run-dir other");
    project.run(&again).exits(2).says("train/parcels/t already exists");
}

#[test]
fn a_rejected_candidate_is_a_commit_that_never_joins_the_branch() {
    let (project, _) = serve(world::answer);
    rewrite(
        &project,
        "val",
        12,
        json!({"scoring": {"mode": "checklist", "required": ["no code"]}}),
    );
    let (repository, head) = project.commit_all();
    let result = train(&project, "--json").exits(0).json();

    assert_eq!(result["gates"][0]["verdict"], "rejected");
    assert_eq!([BRANCH, BEST].map(|name| tip(&repository, name).id()), [head; 2]);
    let candidate = repository.revparse_single(result["gates"][0]["commit"].as_str().unwrap());
    let candidate = candidate.unwrap().peel_to_commit().unwrap();
    assert!(text(&repository, &candidate, "parcels/SKILL.md").contains("ALPHA"));
    assert_eq!(super::exported(&project), world::SKILL);
}

#[test]
fn a_skill_outside_any_repository_gets_one_in_the_run_folder() {
    let (project, _) = serve(world::answer);
    train(&project, "").exits(0).says("run/repo.git");
    let repository = Repository::open(project.path("run/repo.git")).unwrap();
    let best = tip(&repository, BRANCH);
    assert_eq!(text(&repository, &best, "SKILL.md"), super::exported(&project));
    assert_eq!(text(&repository, &best.parent(0).unwrap(), "SKILL.md"), world::SKILL);
    assert_eq!(files_in(&project.path("parcels")), [project.path("parcels/SKILL.md")]);
}
#[test]
fn a_finished_run_that_has_lost_its_repository_buys_nothing() {
    let (project, server) = serve(world::answer);
    rewrite(&project, "val", 12, json!({"scoring": {"mode": "checklist", "required": ["OMEGA"]}}));
    project.commit_all();
    let first = train(&project, "--max-calls 60 --json").exits(0).json();
    fs::remove_dir_all(project.path(".git")).unwrap();
    let again = project.run("resume run --json").exits(0).json();
    assert_eq!(super::story(&again), super::story(&first));
    assert_eq!(first["spend"]["calls"], server.calls().len());
}

#[test]
fn a_branch_that_could_not_be_moved_is_not_said_to_hold_the_result() {
    let (project, _server) = serve(world::answer);
    let (repository, head) = project.commit_all();
    train(&project, "").exits(0);
    // This is how a run is left if the user switches to its branch before the gate.
    repository.reference(BRANCH, head, true, "").unwrap();
    repository.set_head(BRANCH).unwrap();
    let blocked = project.run("resume run").exits(3).says("is checked out").says("Accepted");
    assert!(!blocked.stdout.contains("Committed to"), "{}", blocked.stdout);

    repository.set_head_detached(head).unwrap();
    project.run("resume run").exits(0).says("Committed to train/parcels/t");
}
