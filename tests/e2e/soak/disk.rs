//! Small disks that really fill: tmpfs mounts, in a mount namespace that ends with the test.

use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

const INSIDE: &str = "SOAK_IN_NAMESPACE";
const PAGE: u64 = 4096;
const BALLAST: &str = "ballast";

#[derive(Clone, Copy, Debug)]
pub enum Volume {
    /// Only `.git`. On one disk the journal, which is written far more often, is struck first.
    Git,
    /// Also the run folder and the home folder.
    Both,
}

/// What is left free. A disk can run out of either.
#[derive(Clone, Copy, Debug)]
pub enum Room {
    Pages(u64),
    Files(u64),
}

pub fn can_mount() -> bool {
    env::var_os(INSIDE).is_some()
}

/// Runs the named test again where it may mount, unless it is there now or this user cannot.
pub fn passes_in_a_namespace(test: &str) -> bool {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    let scratch = TempDir::new().unwrap();
    let trial = unshare().args(["mount", "-t", "tmpfs", "trial"]).arg(scratch.path()).output();
    if can_mount() || !trial.is_ok_and(|trial| trial.status.success()) {
        return false;
    }
    let mut again = unshare();
    again.arg(env::current_exe().unwrap()).env(INSIDE, "1");
    let end = again.args([test, "--exact", "--include-ignored", "--nocapture"]).output().unwrap();
    let [out, err] = [&end.stdout, &end.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    println!("{err}{out}");
    assert!(out.contains("ok. 1 passed"));
    true
}

/// An ordinary folder, which never fills, where nothing can be mounted.
pub struct Disk(PathBuf);

impl Disk {
    pub fn mount(at: &Path) -> Self {
        fs::create_dir_all(at).unwrap();
        if can_mount() {
            let options = ["-t", "tmpfs", "-o", "size=16m,nr_inodes=400", "disk"];
            assert!(Command::new("mount").args(options).arg(at).status().unwrap().success());
        }
        Self(at.into())
    }

    pub fn fill(&self, room: Room) {
        let folder = self.0.join(BALLAST);
        if !can_mount() || fs::create_dir(&folder).is_err() {
            return;
        }
        let free = rustix::fs::statvfs(&folder).unwrap();
        // The run may take the last of the room first, so these writes may fail.
        match room {
            Room::Pages(left) => {
                let mut zeros = io::repeat(0).take(free.f_bfree.saturating_sub(left) * PAGE);
                _ = File::create(folder.join("0")).map(|mut file| io::copy(&mut zeros, &mut file));
            }
            Room::Files(left) => {
                (left..free.f_ffree).for_each(|n| _ = File::create(folder.join(n.to_string())))
            }
        }
    }

    pub fn free(&self) {
        _ = fs::remove_dir_all(self.0.join(BALLAST));
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if can_mount() {
            _ = Command::new("umount").arg("--lazy").arg(&self.0).output();
        }
    }
}
