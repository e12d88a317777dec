use std::{fs, os::unix::fs::symlink};

use super::{EVAL, eval, project, run, scores, task, with_claude, write_program};

#[test]
fn an_agent_starts_through_a_version_managers_shim() {
    for (folder, shims, shim) in [
        (".volta", "bin", ".volta/bin/volta-shim"),
        (".local/share/mise", "shims", ".local/bin/mise"),
    ] {
        let project = with_claude(project([task("a", "ready")]), "answer ready");
        let (home, root) = (project.home(), project.home().join(folder));
        write_program(&home.join(shim), &format!("#!/bin/sh\nexec ~/{folder}/tools/${{0##*/}}\n"));
        fs::create_dir_all(root.join(shims)).unwrap();
        fs::rename(home.join("programs"), root.join("tools")).unwrap();
        symlink(home.join(shim), root.join(shims).join("claude")).unwrap();
        let project = project.env("PATH", &format!("{}:/usr/bin:/bin", root.join(shims).display()));
        assert_eq!(scores(run(&project, &format!("{EVAL} --target claude"))), [1.0]);
    }
}

#[test]
fn of_mises_settings_an_agent_gets_only_the_versions() {
    let project = project([task("a", r#"<tools = { node = "22" }>"#)]);
    project.write("../home/.config/mise/config.toml", "[env]\nKEY = 'k'\n[tools]\nnode = '22'\n");
    let shims = project.write("../home/data/shims/node", "").home().join("data/shims");
    let project = project.env("PATH", &format!("{}:/usr/bin:/bin", shims.display()));
    let project = project.env("MISE_DATA_DIR", shims.parent().unwrap().to_str().unwrap());
    let script = "ls ~/.local/share/mise/shims/node && echo \"<$(cat ~/.config/mise/*)>\"";
    assert_eq!(scores(eval(&project, script, "")), [1.0]);
}
