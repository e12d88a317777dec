//! Unix sockets where Landlock cannot guard them. Each `connect` is handed to skillwhet, which
//! makes it for the process, from its own copy of the address, unless it names a socket outside
//! its private folders. Letting the call go on after a look would let another thread change the address.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs::{self, File},
    io::{self, IoSlice, IoSliceMut},
    mem::{self, MaybeUninit},
    os::{
        fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::FileExt, net::UnixStream, process::CommandExt},
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, LazyLock},
    thread,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    fs::{Mode, OFlags},
    io::{Errno, retry_on_intr},
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
        SendAncillaryMessage, SendFlags, SocketAddrUnix,
    },
    process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open},
};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpOp};

use super::{compile, own_tmp, when};
use crate::PrivateDirs;

/// Whether this system lets a process act for its children. Docker's default rules do not.
pub static IS_POSSIBLE: LazyLock<bool> = LazyLock::new(|| probe().is_ok());

/// The process's side, worked out before the fork.
pub struct Broker {
    filter: BpfProgram,
    channel: UnixStream,
}

/// The sockets that a process may reach.
struct Reach {
    root: PathBuf,
    own_tmp: Option<PathBuf>,
}

impl Broker {
    /// Starts a thread that serves the process and its descendants for as long as they last.
    pub fn start(dirs: &PrivateDirs, own_tmp: bool) -> io::Result<Self> {
        let (broker, channel) = Self::new()?;
        let reach = Reach { root: dirs.root().into(), own_tmp: own_tmp.then(|| dirs.tmp()) };
        thread::Builder::new().spawn(move || serve(&channel, reach))?;
        Ok(broker)
    }

    fn new() -> io::Result<(Self, UnixStream)> {
        // A process that hid its memory could connect to nothing, so that call is ignored.
        let hides =
            when(&[(0, SeccompCmpOp::Eq, libc::PR_SET_DUMPABLE), (1, SeccompCmpOp::Eq, 0)])?;
        let calls = BTreeMap::from([(libc::SYS_connect, vec![]), (libc::SYS_prctl, vec![hides])]);
        // seccompiler has no name for the action that is wanted, so another stands in for it.
        let mut filter = compile(calls, SeccompAction::Trace(0))?;
        for step in filter.iter_mut().filter(|step| step.k == libc::SECCOMP_RET_TRACE) {
            step.k = libc::SECCOMP_RET_USER_NOTIF;
        }
        let (channel, ours) = UnixStream::pair()?;
        Ok((Self { filter, channel }, ours))
    }

    /// Between fork and exec.
    #[expect(unsafe_code)]
    pub fn enter(&self) -> io::Result<()> {
        let (len, filter) = (self.filter.len() as u16, self.filter.as_ptr().cast_mut().cast());
        let program = libc::sock_fprog { len, filter };
        // SAFETY: the program outlives the call, whose result is a new descriptor or an error.
        let listener = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            // Since Linux 5.19, a signal need not interrupt a call that is being made for it.
            let installed =
                [libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0].iter().find_map(|flag| {
                    let flags = flag | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
                    let mode = libc::SECCOMP_SET_MODE_FILTER;
                    let fd = libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program);
                    (fd >= 0).then(|| OwnedFd::from_raw_fd(fd as i32))
                });
            installed.ok_or_else(io::Error::last_os_error)?
        };
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (fds, mut control) = ([listener.as_fd()], SendAncillaryBuffer::new(&mut space));
        control.push(SendAncillaryMessage::ScmRights(&fds));
        rustix::net::sendmsg(
            &self.channel,
            &[IoSlice::new(b"x")],
            &mut control,
            SendFlags::empty(),
        )?;
        Ok(())
    }
}

#[expect(unsafe_code)]
fn probe() -> io::Result<()> {
    let (broker, _channel) = Broker::new()?;
    let mut command = Command::new("/bin/sh");
    // SAFETY: `enter` only makes system calls.
    unsafe { command.pre_exec(move || broker.enter()) };
    let mut child = command.env_clear().stdin(Stdio::piped()).spawn()?;
    let reached = open(child.id(), 0);
    child.wait()?;
    reached.map(drop)
}

#[expect(unsafe_code)]
fn serve(channel: &UnixStream, reach: Reach) -> Option<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, flags) = (RecvAncillaryBuffer::new(&mut space), RecvFlags::CMSG_CLOEXEC);
    let receive =
        || rustix::net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, flags);
    retry_on_intr(receive).ok()?;
    let RecvAncillaryMessage::ScmRights(mut fds) = control.drain().next()? else { return None };
    let (listener, reach) = (Arc::new(fds.next()?), Arc::new(reach));
    loop {
        let mut waiting = [PollFd::new(&listener, PollFlags::IN)];
        retry_on_intr(|| poll(&mut waiting, None)).ok()?;
        if waiting[0].revents().contains(PollFlags::HUP) {
            return None;
        }
        // SAFETY: the kernel wants this record of numbers zeroed, and fills it.
        let mut call: libc::seccomp_notif = unsafe { mem::zeroed() };
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }
            != 0
        {
            continue;
        }
        // A connection can take long, and other calls must not wait for it.
        let (own, reach) = (listener.clone(), reach.clone());
        let work = move || respond(&own, call.id, act(&own, &call, &reach));
        if let Err(error) = thread::Builder::new().spawn(work) {
            respond(&listener, call.id, Err(error));
        }
    }
}

#[expect(unsafe_code)]
fn respond(listener: &OwnedFd, id: u64, result: io::Result<()>) {
    let error = result.err().map_or(0, |error| -error.raw_os_error().unwrap_or(libc::EINVAL));
    let response = libc::seccomp_notif_resp { id, val: 0, error, flags: 0 };
    // SAFETY: the request reads a record of this type.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
}

/// The memory of a thread, and one of its descriptors.
fn open(thread: u32, fd: i32) -> io::Result<(File, OwnedFd)> {
    let status = fs::read(format!("/proc/{thread}/status"))?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
    let process = pidfd_open(id.and_then(Pid::from_raw).ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
    let memory = File::open(format!("/proc/{thread}/mem"))?;
    Ok((memory, pidfd_getfd(process, fd, PidfdGetfdFlags::empty())?))
}

#[expect(unsafe_code)]
fn act(listener: &OwnedFd, call: &libc::seccomp_notif, reach: &Reach) -> io::Result<()> {
    if i64::from(call.data.nr) == libc::SYS_prctl {
        return Ok(());
    }
    let [fd, pointer, length, ..] = call.data.args;
    let (memory, socket) = open(call.pid, i32::try_from(fd as u32).map_err(|_| Errno::BADF)?)?;
    let mut address = [0; size_of::<libc::sockaddr_storage>()];
    let address = address.get_mut(..length as u32 as usize).ok_or(Errno::INVAL)?;
    memory.read_exact_at(address, pointer)?;
    // SAFETY: the request reads one id. It fails if the thread has ended, since its number may
    // then be another's.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) }
        != 0
    {
        return Err(io::Error::last_os_error());
    }
    let (process_tree, rest) = address.split_first_chunk().ok_or(Errno::INVAL)?;
    match u16::from_ne_bytes(*process_tree).into() {
        libc::AF_UNIX => {
            let name = rest.split(|byte| *byte == 0).next().unwrap_or_default();
            let file = reach.open(call.pid, OsStr::from_bytes(name).as_ref())?;
            Ok(rustix::net::connect(socket, &SocketAddrUnix::new(path_of(&file))?)?)
        }
        libc::AF_INET | libc::AF_INET6 | libc::AF_UNSPEC => {
            let (start, length) = (address.as_ptr().cast(), address.len() as u32);
            // SAFETY: the address has the length that is given.
            let code = unsafe { libc::connect(socket.as_raw_fd(), start, length) };
            if code == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        _ => Err(Errno::ACCESS.into()),
    }
}

impl Reach {
    /// The socket that a thread knows by `name`, if it lies in its private folders.
    fn open(&self, thread: u32, name: &Path) -> io::Result<OwnedFd> {
        let mut path = fs::read_link(format!("/proc/{thread}/cwd"))?.join(name);
        if let Some(tmp) = self.own_tmp.as_ref().filter(|_| !path.starts_with(&self.root)) {
            let below = own_tmp::SHARED.iter().find_map(|shared| path.strip_prefix(shared).ok());
            path = below.map_or(path.clone(), |below| tmp.join(below));
        }
        let file = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let is_own = name != "" && fs::read_link(path_of(&file))?.starts_with(&self.root);
        if is_own { Ok(file) } else { Err(Errno::ACCESS.into()) }
    }
}

fn path_of(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}
