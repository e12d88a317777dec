//! What `suite` prints.

use crate::support::world;

const SET: &str = "prompt,expected,owner\none,A,Ann\ntwo,B,Bob\n";

#[test]
fn a_check_that_rolls_out_gives_each_notice_once() {
    let project = world::project();
    project.write("set.csv", SET);
    for flags in ["", "--dry-run"] {
        let check = format!("suite check set.csv --skill parcels --target sim {flags}");
        let output = project.run(&check).exits(0);
        let printed = output.stdout + &output.stderr;
        assert_eq!(printed.matches("neither asked nor checked").count(), 1, "{printed}");
    }
}

#[test]
fn a_pack_is_listed_with_the_files_that_went_into_it() {
    let project = world::project();
    project.run("suite pack suite --out suite.tgz").exits(0);
    let [folder, pack] = ["suite", "suite.tgz"]
        .map(|suite| project.run(&format!("suite inspect {suite} --json")).exits(0).json());
    assert_eq!(pack["packed"], true);
    for key in ["files", "held_out_files"] {
        assert_eq!(pack[key], folder[key]);
    }
}
