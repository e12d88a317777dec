//! macOS's `sandbox-exec`. This has not been run on a Mac; the canary decides whether it holds.
#![cfg_attr(target_os = "linux", expect(dead_code))]

use std::{
    io,
    path::{Path, PathBuf},
};

use rustix::process::Pid;
use tokio::process::Command;

use super::{PrivateDirs, Restrictions};

/// Not all of `/System`, since `/System/Volumes/Data` is another way to the user's files.
pub const READABLE: &[&str] = &[
    "/Applications",
    "/Library",
    "/System/Cryptexes",
    "/System/Library",
    "/System/Volumes/Preboot",
    "/bin",
    "/nix/store",
    "/opt",
    "/private/etc",
    "/private/var/db",
    "/private/var/run/resolv.conf",
    "/private/var/select",
    "/sbin",
    "/usr",
];

const CLOSED: &str = r#"(version 1)
(allow default)
(deny file-read-data file-write* network* signal process-info* appleevent-send lsopen job-creation)
(allow signal process-info* (target same-sandbox))
(allow file-read-data (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read-data file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;
const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
"#;

pub fn command(
    program: &Path,
    _: &PrivateDirs,
    restrictions: Option<&Restrictions>,
) -> io::Result<Command> {
    let Some(restrictions) = restrictions else { return Ok(Command::new(program)) };
    let mut command = Command::new("/usr/bin/sandbox-exec");
    command.arg("-p").arg(profile(restrictions)).arg(program);
    Ok(command)
}

fn profile(restrictions: &Restrictions) -> String {
    let allow = |operations: &str, paths: &[PathBuf]| -> String {
        let rule = |path: &PathBuf| {
            let quoted = path.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
            format!("(allow {operations} (subpath \"{quoted}\"))\n")
        };
        paths.iter().map(rule).collect()
    };
    let read = allow("file-read-data", &restrictions.read);
    let write = allow("file-read-data file-write* network*", &restrictions.write);
    [CLOSED, &read, &write, if restrictions.network { NETWORK } else { "" }].concat()
}

pub fn process_tree(first: Pid) -> Vec<Pid> {
    vec![first]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_string() {
        let read = vec![r#"/a"))(allow default\"#.into()];
        let profile =
            profile(&Restrictions { read, write: Vec::new(), network: false, own_tmp: false });
        let rule = r#"(allow file-read-data (subpath "/a\"))(allow default\\"))"#;
        assert_eq!(profile.strip_prefix(CLOSED).map(str::trim), Some(rule));
    }
}
