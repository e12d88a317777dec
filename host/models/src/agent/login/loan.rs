//! Lending a login file. A refresh token works once, and an agent that finds its own spent may save
//! a blank login. So each agent gets a copy, and only renewals pass between it and the user's file.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use rustix::fs::{Access, access};
use serde_json::Value;
use skillwhet_files::{Folder, MIB, path};
use tokio::{
    sync::{Mutex as Turn, MutexGuard, RwLock, RwLockReadGuard},
    time::{Instant, sleep, timeout},
};

use super::tokens;
use skillwhet_confine::PrivateDirs;

/// How often the copy and the user's file are compared.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The longest that one agent is given to renew the login for all.
const TIME_TO_RENEW: Duration = Duration::from_secs(15);
/// How long a program outside this run has to save a login that it has just renewed.
const TIME_TO_SAVE: Duration = Duration::from_secs(1);

/// What an agent gets of a login file, which may hold the tokens of other services too.
pub type Share<'a> = dyn Fn(&Value) -> Value + Send + Sync + 'a;

/// Lends one login file. Every role that uses the file shares it.
pub struct Lender {
    file: PathBuf,
    /// Held by the agent that is to renew the login. It holds the last login that an agent tried to renew.
    renewal: Turn<Vec<u8>>,
    /// Each loan holds a read lock, so the write lock can be had only when no copy is in use.
    loans: RwLock<()>,
}

impl Lender {
    pub fn of(file: &Path) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<PathBuf, Arc<Lender>>> = Mutex::new(BTreeMap::new());
        let new = || Self { file: file.into(), renewal: Turn::default(), loans: RwLock::default() };
        let mut all = ALL.lock().expect("nothing panics under this lock");
        all.entry(file.into()).or_insert_with(|| new().into()).clone()
    }

    /// Copies the login to `place` in the process's HOME. If it is due for renewal, one agent goes
    /// first, and the others start with what it saves.
    pub async fn lend<'a>(
        &'a self,
        place: &'static str,
        dirs: &PrivateDirs,
        share: &'a Share<'a>,
    ) -> io::Result<Loan<'a>> {
        let mut tried = self.renewal.lock().await;
        let bytes = fs::read(&self.file)?;
        let first = parse(&bytes).unwrap_or_default();
        let lent = share(&first);
        let is_first = tokens::is_due(&lent) && *tried != bytes;
        let is_closed = |path: &Path| access(path, Access::WRITE_OK).is_err();
        // A renewal that could not be saved would spend the user's token.
        if is_first && is_closed(&self.file) && is_closed(self.folder()) {
            let file = self.file.display();
            return Err(io::Error::other(format!("{file} is due for renewal; make it writable")));
        } else if is_first {
            tried.clone_from(&bytes);
        }
        fs::create_dir_all(dirs.home().join(path::split(place).0))?;
        let home = Folder::open(dirs.home()).map_err(io::Error::other)?;
        let bytes = if lent == first { bytes } else { lent.to_string().into() };
        home.write_atomic(place, &bytes).map_err(io::Error::other)?;
        Ok(Loan {
            lender: self,
            home,
            place,
            share,
            first,
            lent,
            retired: HashSet::new(),
            turn: is_first.then(|| (tried, Instant::now() + TIME_TO_RENEW)),
            _counted: self.loans.read().await,
        })
    }

    fn read(&self) -> Option<(Vec<u8>, Value)> {
        let bytes = fs::read(&self.file).ok()?;
        parse(&bytes).map(|login| (bytes, login))
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// Keeps other loans from saving, in other runs too, where the file system has locks.
    fn lock(&self) -> Option<File> {
        let folder = File::open(self.folder()).ok()?;
        for _ in 0..1000 {
            let Err(TryLockError::WouldBlock) = folder.try_lock() else { break };
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(folder)
    }

    fn save(&self, bytes: &[u8]) -> io::Result<()> {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let replaced = Folder::open(self.folder()).and_then(|it| it.write_atomic(&name, bytes));
        // A file that is mounted by itself, as in a container, cannot be replaced.
        replaced.or_else(|_| {
            let mut file = File::options().write(true).open(&self.file)?;
            io::Write::write_all(&mut file, bytes)?;
            file.set_len(bytes.len() as u64)
        })
    }

    /// Whether the login is no longer the one that was refused, once others had time to renew it.
    pub async fn is_renewed_since(&self, refused: &Value) -> bool {
        let renewed = async {
            while !self.read().is_some_and(|(_, now)| now != *refused && !tokens::is_blank(&now)) {
                sleep(POLL_INTERVAL).await;
            }
        };
        let given_up = async {
            while self.loans.try_write().is_err() {
                sleep(POLL_INTERVAL).await;
            }
            sleep(TIME_TO_SAVE).await;
        };
        tokio::select! {
            biased;
            outcome = timeout(TIME_TO_RENEW, renewed) => outcome.is_ok(),
            () = given_up => false,
        }
    }
}

/// One agent's copy. It is settled once more when dropped, however the agent ended.
pub struct Loan<'a> {
    lender: &'a Lender,
    home: Folder,
    place: &'static str,
    share: &'a Share<'a>,
    /// The login that the agent started with.
    first: Value,
    /// What the copy and the user's file last agreed on.
    lent: Value,
    /// Tokens that were replaced during the loan. The agent may still hold them, and save them.
    retired: HashSet<String>,
    turn: Option<(MutexGuard<'a, Vec<u8>>, Instant)>,
    _counted: RwLockReadGuard<'a, ()>,
}

impl Loan<'_> {
    /// Passes renewals on as they happen, so that other agents get them and a kill loses none.
    pub async fn tend_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            if let Ok(outcome) = timeout(POLL_INTERVAL, &mut work).await {
                return outcome;
            }
            self.settle();
            self.turn.take_if(|(_, end)| {
                self.lent != (self.share)(&self.first) || Instant::now() > *end
            });
        }
    }

    /// Returns the login that the agent started with.
    pub fn end(self) -> Value {
        self.first.clone()
    }

    /// Does nothing while either file is missing or half written.
    fn settle(&mut self) -> Option<()> {
        let copy = self.home.read_file(self.place, MIB).ok()?;
        let saved = parse(copy.bytes())?;
        let _lock = self.lender.lock();
        let (mut bytes, users) = self.lender.read()?;
        let merged = tokens::merge(&users, &self.lent, &saved, &self.retired);
        if merged != users {
            bytes = if merged == saved { copy.bytes().into() } else { merged.to_string().into() };
            self.lender.save(&bytes).ok()?;
        }
        let whole = merged;
        let merged = (self.share)(&whole);
        if merged != self.lent && !tokens::is_blank(&merged) {
            if merged != saved {
                let bytes = if merged == whole { bytes } else { merged.to_string().into() };
                self.home.write_atomic(self.place, &bytes).ok()?;
            }
            self.retired.extend(tokens::tokens(&self.lent).map(String::from));
            tokens::tokens(&merged).for_each(|token| _ = self.retired.remove(token));
            self.lent = merged;
        }
        Some(())
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.settle();
    }
}

fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes).ok().filter(Value::is_object)
}
