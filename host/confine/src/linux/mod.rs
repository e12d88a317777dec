//! Landlock for files, seccomp for sockets, and no capabilities. None needs a privilege.

mod broker;
mod own_tmp;

use std::{
    collections::BTreeMap,
    error::Error,
    fs, io,
    os::fd::{AsRawFd, OwnedFd},
    path::Path,
};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};
use rustix::{
    fs::{Mode, OFlags},
    process::Pid,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use skillwhet_files::Problem;
use tokio::process::Command;

use super::{PrivateDirs, Restrictions};
use broker::Broker;
use own_tmp::OwnTmp;

/// Landlock itself keeps a process out of the environment, memory and open files that `/proc`
/// shows of any process outside its sandbox.
pub const READABLE: &[&str] = &[
    "/bin",
    "/etc",
    "/etc/resolv.conf",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/proc",
    "/run/current-system/sw",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/libreoffice",
    "/var/lib/texmf",
    "/var/spool/libreoffice",
];
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// The newest Landlock that these rules were tested with. An older kernel enforces what it knows.
const NEWEST: ABI = ABI::V9;

struct Rules {
    own_tmp: Option<OwnTmp>,
    ruleset: OwnedFd,
    filter: BpfProgram,
    broker: Option<Broker>,
}

pub fn command(
    program: &Path,
    dirs: &PrivateDirs,
    restrictions: Option<&Restrictions>,
) -> io::Result<Command> {
    let rules = restrictions.map(|restrictions| {
        let ruleset = ruleset(restrictions).map_err(io::Error::other)?;
        let ruleset = ruleset.ok_or_else(|| io::Error::other("the kernel offers no Landlock"))?;
        let own_tmp =
            restrictions.own_tmp.then(|| OwnTmp::new(program, dirs, restrictions)).transpose()?;
        let is_brokered = !landlock_guards(AccessFs::ResolveUnix) && *broker::IS_POSSIBLE;
        let broker = is_brokered.then(|| Broker::start(dirs, restrictions.own_tmp)).transpose()?;
        io::Result::Ok(Rules {
            own_tmp,
            ruleset,
            filter: filter(restrictions.network, is_brokered)?,
            broker,
        })
    });
    let rules = rules.transpose()?;
    let mut command = Command::new(program);
    // SAFETY: between fork and exec, `enter` only makes system calls. It takes no lock, and
    // allocates nothing.
    #[expect(unsafe_code)]
    unsafe {
        command.pre_exec(move || enter(rules.as_ref()))
    };
    Ok(command)
}

#[expect(unsafe_code)]
fn enter(rules: Option<&Rules>) -> io::Result<()> {
    // Orphans are adopted by this process, so that `process_tree` still finds them.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let Some(Rules { own_tmp, ruleset, filter, broker }) = rules else { return Ok(()) };
    own_tmp.iter().try_for_each(OwnTmp::enter)?;
    // This also keeps `exec` from giving root its capabilities back.
    seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
    broker.iter().try_for_each(Broker::enter)?;
    const CAPABILITIES_V3: u32 = 0x2008_0522;
    let (header, none) = ([CAPABILITIES_V3, 0], [0u32; 6]);
    // SAFETY: the two pointers are to arrays of the sizes that `capset` reads.
    let failed = unsafe {
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0
            || libc::syscall(libc::SYS_capset, header.as_ptr(), none.as_ptr()) != 0
            || libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn ruleset(restrictions: &Restrictions) -> Result<Option<OwnedFd>, Box<dyn Error + Send + Sync>> {
    let (all, read) = (AccessFs::from_all(NEWEST), AccessFs::from_read(NEWEST));
    let mut ruleset =
        Ruleset::default().handle_access(all)?.scope(Scope::from_all(NEWEST))?.create()?;
    let writable = restrictions.write.iter().map(|path| &**path).chain(DEVICES.map(Path::new));
    let readable = restrictions.read.iter().map(|path| (&**path, read));
    for (path, access) in readable.chain(writable.map(|path| (path, all))) {
        // `path_beneath_rules` passes over whatever fails to open, and a process that lacked a
        // rule for want of a descriptor would fail as if by its own fault.
        let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        let file = match opened.map_err(|error| Problem::from(io::Error::from(error))) {
            Ok(file) => fs::File::from(file),
            Err(problem) if problem.is_the_machines() => return Err(problem.into()),
            Err(_) => continue,
        };
        let fitting = if file.metadata()?.is_dir() { all } else { AccessFs::from_file(NEWEST) };
        ruleset = ruleset.add_rule(PathBeneath::new(file, access & fitting))?;
    }
    Ok(ruleset.into())
}

fn landlock_guards(access: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(access).is_ok()
}

/// Refuses what neither Landlock nor a broker guards on this kernel.
fn filter(network: bool, is_brokered: bool) -> io::Result<BpfProgram> {
    // A call with no rule is always refused. A ring could open sockets unseen.
    let mut refused = BTreeMap::from([(libc::SYS_io_uring_setup, Vec::new())]);
    let (mut sockets, is_unix) = (Vec::new(), || (0, SeccompCmpOp::Eq, libc::AF_UNIX));
    if !network {
        sockets.push(when(&[(0, SeccompCmpOp::Ne, libc::AF_UNIX)])?);
    }
    // Through the socket of Docker, systemd or tmux, a process could have another act for it.
    if is_brokered {
        // These send with no `connect`.
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            sockets.push(when(&[is_unix(), (1, SeccompCmpOp::MaskedEq(0xf), kind)])?);
        }
    } else if !landlock_guards(AccessFs::ResolveUnix) {
        sockets.push(when(&[is_unix()])?);
    }
    if !sockets.is_empty() {
        refused.insert(libc::SYS_socket, sockets);
    }
    if !landlock_guards(AccessFs::Truncate) {
        let mask = SeccompCmpOp::MaskedEq((libc::O_ACCMODE | libc::O_TRUNC) as u64);
        refused.insert(libc::SYS_truncate, Vec::new());
        refused.insert(libc::SYS_openat, vec![when(&[(2, mask, libc::O_RDONLY | libc::O_TRUNC)])?]);
    }
    compile(refused, SeccompAction::Errno(libc::EACCES as u32))
}

/// A rule that holds when each of these arguments compares so.
fn when(tests: &[(u8, SeccompCmpOp, i32)]) -> io::Result<SeccompRule> {
    let conditions = tests.iter().cloned().map(|(argument, comparison, value)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)
    });
    conditions.collect::<Result<_, _>>().and_then(SeccompRule::new).map_err(io::Error::other)
}

fn compile(
    mut calls: BTreeMap<i64, Vec<SeccompRule>>,
    action: SeccompAction,
) -> io::Result<BpfProgram> {
    if cfg!(target_arch = "x86_64") {
        const X32: i64 = 0x4000_0000;
        calls.extend(calls.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    let arch = std::env::consts::ARCH.try_into().map_err(io::Error::other)?;
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, action, arch);
    filter.and_then(TryInto::try_into).map_err(io::Error::other)
}

/// A process and its descendants.
pub fn process_tree(first: Pid) -> Vec<Pid> {
    let (mut process_tree, mut next) = (vec![first], 0);
    while let Some(&parent) = process_tree.get(next) {
        for thread in fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            process_tree
                .extend(children.split(' ').filter_map(|id| Pid::from_raw(id.parse().ok()?)));
        }
        next += 1;
    }
    process_tree
}
