//! Taking a run's result out, and adopting it.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use super::{edited_by, exported, serve, train};
use crate::support::{Project, world};

fn set_mode(project: &Project, path: &str, mode: u32) {
    fs::set_permissions(project.path(path), Permissions::from_mode(mode)).unwrap();
}

fn mode(project: &Project, path: &str) -> u32 {
    project.path(path).metadata().unwrap().permissions().mode() & 0o777
}

/// A finished run on a package of several files.
fn trained(flags: &str) -> Project {
    let (project, _) = serve(world::answer);
    project.write("parcels/scripts/print.sh", "lp").write("parcels/notes.md", "Notes.\n");
    project.write("parcels/evals/private.txt", "");
    set_mode(&project, "parcels/scripts/print.sh", 0o755);
    train(&project, flags).exits(0);
    project
}

#[test]
fn a_md_path_gets_the_skill_file_and_a_folder_the_package() {
    let project = trained("");
    project.run("export run --out a/b/SKILL.md").exits(0).says("the best proven skill");
    assert!(
        project.read("a/b/SKILL.md").contains("ALPHA") && !project.path("a/b/notes.md").exists()
    );
    project.run("export run --out a/b").exits(0);
    assert_eq!(project.read("a/b/notes.md"), "Notes.\n");
    assert_eq!(mode(&project, "a/b/scripts/print.sh") & 0o100, 0o100);
    assert!(!project.path("a/b/evals").exists());

    project.write("README.md", "Mine.");
    project.run("export run --out README.md").exits(2).says("--force");
    assert_eq!(project.read("README.md"), "Mine.");

    project.write("linked.md", world::SKILL);
    symlink("linked.md", project.path("link.md")).unwrap();
    project.run("export run --out link.md").exits(0);
    assert!(project.path("link.md").is_symlink() && project.read("linked.md").contains("ALPHA"));
}

#[test]
fn adoption_keeps_modes_and_the_users_changes_to_files_that_the_run_left_alone() {
    let project = trained("");
    set_mode(&project, "parcels/SKILL.md", 0o640);
    project.write("parcels/scripts/print.sh", "lpr");
    fs::remove_file(project.path("parcels/notes.md")).unwrap();
    for _ in 0..2 {
        project.run("export run --out parcels").exits(0).says("scripts/print.sh");
    }
    assert_eq!(project.read("parcels/SKILL.md"), exported(&project));
    assert_eq!(mode(&project, "parcels/SKILL.md"), 0o640);
    assert_eq!(project.read("parcels/scripts/print.sh"), "lpr");
    assert!(!project.path("parcels/notes.md").exists());
}

#[test]
fn an_edit_made_since_the_run_began_is_overwritten_only_by_force() {
    let project = trained("");
    let mine = format!("{}- My own rule.\n", world::SKILL);
    project.write("parcels/SKILL.md", &mine);
    for out in ["parcels", "parcels/SKILL.md"] {
        project.run(&format!("export run --out {out}")).exits(2).says("nothing was written");
    }
    assert_eq!(project.read("parcels/SKILL.md"), mine);
    project.run("export run --out parcels --force").exits(0);
    assert_eq!(project.read("parcels/SKILL.md"), exported(&project));
}

#[test]
fn a_draft_is_written_only_on_request_and_is_called_unproven() {
    let project = trained("--draft-only");
    project.run("export run --out parcels").exits(0).says("the seed skill");
    assert_eq!(project.read("parcels/SKILL.md"), world::SKILL);
    project.run("export run --out parcels --draft").exits(0).says("unproven");
    assert!(project.read("parcels/SKILL.md").contains("ALPHA"));
    let result = project.run("export run --out parcels --draft --json").exits(0).json();
    assert_eq!((&result["proven"], &result["changed"]), (&json!(false), &json!(true)));
}

#[test]
fn a_md_path_names_the_edited_files_that_it_leaves_out() {
    let (project, _) = edited_by(|call| {
        let mut edits = world::edits(call);
        edits.iter_mut().for_each(|edit| edit["file"] = "codes.md".into());
        json!({"edits": edits})
    });
    project.write("parcels/SKILL.md", format!("{}- See [the codes](codes.md).\n", world::SKILL));
    project.write("parcels/codes.md", "# Codes\n");
    train(&project, "").exits(0).says("-> 100%");
    let output = project.run("export run --out best.md --json").exits(0).says("codes.md");
    assert_eq!(output.json()["proven"], false);
}

#[test]
fn a_file_that_was_not_scored_makes_the_package_unproven() {
    let project = trained("");
    project.write("parcels/.DS_Store", "");
    assert_eq!(project.run("export run --out parcels --json").exits(0).json()["proven"], true);
    project.write("parcels/new.md", "x").write("other/new.md", "x");
    for out in ["parcels", "parcels/SKILL.md", "other"] {
        let output = project.run(&format!("export run --out {out} --json")).exits(0);
        assert_eq!(output.says("new.md was not in it").json()["proven"], false);
    }
}

#[test]
fn a_file_that_the_skill_file_links_to_is_not_the_users_change() {
    let (project, _) = serve(world::answer);
    fs::rename(project.path("parcels/SKILL.md"), project.path("parcels/README.md")).unwrap();
    symlink("README.md", project.path("parcels/SKILL.md")).unwrap();
    train(&project, "").exits(0);
    for _ in 0..2 {
        let output = project.run("export run --out parcels --json").exits(0);
        assert_eq!((&output.json()["proven"], &*output.stderr), (&json!(true), ""));
    }
    assert_eq!(project.read("parcels/README.md"), exported(&project));
}
