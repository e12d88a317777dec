//! What git ignores is no part of a skill's package.

use std::path::Path;

use git2::Repository;

use crate::support::{Project, Server, world};

/// A project whose skill has these Markdown files besides, each of which holds its own path.
fn project(server: &Server, ignore: &str, files: &[&str]) -> (Project, Repository) {
    let project = world::project().served_by(server);
    project.write(".gitignore", ignore);
    files.iter().for_each(|path| _ = project.write(&format!("parcels/{path}"), path));
    let repository = Repository::init(project.path("")).unwrap();
    (project, repository)
}

#[test]
fn an_ignored_file_reaches_no_model_and_no_commit_unless_it_is_tracked() {
    let server = Server::start(world::answer);
    let files = ["new.md", "my.private.md", "local/mine.md", "local/tracked.md"];
    let (project, repository) = project(&server, "*.private.md\nlocal/\n", &files);
    std::os::unix::fs::symlink("my.private.md", project.path("parcels/link.md")).unwrap();
    let mut index = repository.index().unwrap();
    index.add_path(Path::new("parcels/local/tracked.md")).unwrap();
    index.write().unwrap();

    project
        .run(world::TRAIN)
        .exits(0)
        .says("git ignores link.md, local/mine.md, my.private.md, so");
    let sent = String::from_iter(server.calls().iter().map(|call| call.body.to_string()));
    let tree = repository.revparse_single("train/parcels/t").unwrap().peel_to_tree().unwrap();
    for (file, is_kept) in files.into_iter().zip([true, false, false, true]) {
        let is_committed = tree.get_path(&Path::new("parcels").join(file)).is_ok();
        assert_eq!([sent.contains(file), is_committed], [is_kept; 2], "{file}");
    }
}

#[test]
fn a_skill_that_is_ignored_as_a_whole_is_used_whole() {
    let server = Server::start(world::answer);
    let (project, _) = project(&server, "parcels/\n", &["notes.md"]);
    project.run(world::EVAL).exits(0);
    assert!(server.calls()[0].system().contains("notes.md"));
}

/// Which of `files` an eval sends to the model.
fn sent<const N: usize>(project: &Project, server: &Server, files: [&str; N]) -> [bool; N] {
    project.run(world::EVAL).exits(0);
    let last = server.calls().pop().unwrap();
    files.map(|file| last.system().contains(file))
}

#[test]
fn the_nearest_rule_decides() {
    let (server, files) = (Server::start(world::answer), ["dist/a.md", "x.tmp.md", "y.tmp.md"]);
    let (project, _) = project(&server, "dist/\n", &files);
    project.write(".git/info/exclude", "*.tmp.md\n");
    assert_eq!(sent(&project, &server, files), [false; 3]);
    project.run("lint parcels").says("in parcels, git ignores dist");
    project.write("parcels/.gitignore", "\u{feff}!dist/\r\n!x.tmp.md\r\n");
    assert_eq!(sent(&project, &server, files), [true, true, false]);
}

#[test]
fn the_rules_hold_where_the_index_or_the_repository_cannot_be_read() {
    let (server, files) = (Server::start(world::answer), ["old/tracked.md", "old/private.md"]);
    let (project, _) = project(&server, "", &files[..1]);
    project.commit_all();
    project.write(".gitignore", "old/\n").write("parcels/old/private.md", files[1]);
    let index = std::fs::read(project.path(".git/index")).unwrap();
    project.write(".git/index", "in a form that is not known");
    assert_eq!(sent(&project, &server, files), [true, false]);
    project
        .write(".git/index", index)
        .write(".git/config", "[core]\nrepositoryformatversion = 9\n");
    assert_eq!(sent(&project, &server, files), [true, false]);
}
