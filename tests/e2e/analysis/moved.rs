//! A skill is compared with its earlier self, wherever that was.

use std::fs;

use super::{project, skill};
use crate::support::{Output, world};

/// Commits the whole skill, replaces it with `text` in another folder, and checks that.
fn check(text: &str, keeps_the_old: bool) -> Output {
    let (project, _server) = project(4);
    project.write("other/SKILL.md", "Unrelated.\n").commit_all();
    if !keeps_the_old {
        fs::remove_dir_all(project.path("parcels")).unwrap();
    }
    project.write("skills/post/SKILL.md", text).run(
        "compare --skill skills/post --suite suite --target openai:target --repeats 1 \
         --against HEAD --fail-on-regression",
    )
}

#[test]
fn it_is_found_by_its_name_or_by_its_text() {
    check(world::SKILL, false).exits(1).says("the skill is at ./parcels");
    check(world::SKILL, true).exits(1);
    check(&skill(2).replace("name: parcels", "name: post"), false).exits(1);
    check(&skill(4), false).exits(0);
}

#[test]
fn it_is_taken_for_new_only_if_no_skill_has_gone() {
    let rewritten = "---\nname: post\n---\nBe kind.\n";
    check(rewritten, true).exits(0).says("the skill is new");
    check(rewritten, false).exits(2).says("./parcels, which may be this one before a move");
}

#[test]
fn it_is_found_behind_a_stub_that_it_left() {
    let (project, _server) = project(4);
    project.commit_all();
    project.write("parcels/SKILL.md", "Moved to post.\n");
    project.write("post/SKILL.md", skill(2).replace("name: parcels", "name: post"));
    let compare = "compare --skill post --suite suite --target openai:target --repeats 1";
    project.run(&format!("{compare} --against HEAD --fail-on-regression")).exits(1);
}
