use super::*;

#[track_caller]
fn refused(prepare: impl Fn(&Project), place: &str, limit: &str) {
    let project = project([task(0)]);
    prepare(&project);
    run(&project, &format!("{EVAL} --target sim")).exits(2).says(place).says(limit);
}

#[test]
fn a_huge_file() {
    let prepare = |project: &_| write_sparse(project, "parcels/SKILL.md", TIB);
    refused(prepare, "parcels/SKILL.md: ", "over the limit of 32 MiB; shrink it");
}

#[test]
fn a_huge_package() {
    let prepare = |project: &_| {
        (0..100).for_each(|n| write_sparse(project, &format!("parcels/{n}"), 32 * MIB));
    };
    refused(prepare, "parcels: ", "over the limit of 128 MiB in all; move some out");
}

#[test]
fn too_much_markdown() {
    let prepare = |project: &_| {
        (0..9).for_each(|n| write_sparse(project, &format!("parcels/{n}.md"), 10 * MIB));
    };
    refused(prepare, "parcels/1.md: ", "Markdown over the limit of 16 MiB in all; shorten it");
}

#[test]
fn too_many_files() {
    let prepare = |project: &Project| multiply_by_links(project, "parcels/data");
    refused(prepare, "parcels: ", "over 10000 files and folders here, which is the limit");
}

#[test]
fn deep_folders() {
    let prepare =
        |project: &Project| _ = project.write(&format!("parcels/{}a", "d/".repeat(300)), "");
    refused(prepare, "parcels/d/d/", "over 32 folders deep, which is the limit; move it up");
}

#[track_caller]
fn frontmatter_is_refused(yaml: &str, limit: &str) {
    let project = project([]);
    project.write("parcels/SKILL.md", format!("---\nname: parcels\n{yaml}\n---\n"));
    run(&project, "lint parcels").exits(1).says("parcels/SKILL.md").says(limit);
}

#[test]
fn a_long_frontmatter() {
    let keys = String::from_iter((0..100_000).map(|n| format!("k{n}: a: b\n")));
    frontmatter_is_refused(&keys, "over the limit of 64 KiB; move text to the body");
}

#[test]
fn a_deep_frontmatter() {
    for yaml in ["[".repeat(20_000) + &"]".repeat(20_000), format!("\n{}a", "- ".repeat(20_000))] {
        frontmatter_is_refused(&format!("a: {yaml}"), "nested over 64 deep");
    }
}

#[test]
fn aliases_that_multiply() {
    let level = |n| format!("k{}: &k{} [{}]\n", n + 1, n + 1, format!("*k{n},").repeat(9));
    let yaml = format!("k0: &k0 {}\n{}", "a".repeat(9000), String::from_iter((0..30).map(level)));
    frontmatter_is_refused(&yaml, "aliases repeat too much");
}
