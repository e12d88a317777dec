//! Compiled plugins on disk. An entry is an artefact followed by its CRC-32.

use std::{
    cmp::Reverse,
    fs::{self, DirBuilder, DirEntry, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::PathBuf,
};

use skillwhet_core::Digest;
use tempfile::NamedTempFile;
use wasmtime::Engine;

use super::Artefact;

const FORMAT: u32 = 1;
/// Each build of a Python plugin adds tens of megabytes.
const KEPT: u64 = 1 << 30;

pub struct Cache {
    folder: PathBuf,
    /// Stands for the compiler's version, its settings and the processor.
    engine: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder, engine: hasher.finish() }
    }

    pub(super) fn get(&self, wasm: Digest) -> Option<Artefact> {
        let mut file = File::open(self.path(wasm)).ok()?;
        let metadata = file.metadata().ok()?;
        // An entry is native code: one that anyone else could have written is not run.
        if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o077 != 0 {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (code, stored) = bytes.split_last_chunk()?;
        if checksum(code) != *stored {
            return None;
        }
        bytes.truncate(code.len());
        Some(Artefact(bytes))
    }

    /// Readers see a whole entry or none, however many processes write it at once. One that a
    /// power cut tears fails its checksum.
    pub(super) fn put(&self, wasm: Digest, Artefact(code): &Artefact) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&checksum(code))?;
        file.persist(self.path(wasm))?;
        self.prune(KEPT)
    }

    /// Removes the entries that have gone longest unused, until the rest fit in `room`.
    fn prune(&self, mut room: u64) -> io::Result<()> {
        let described = |entry: DirEntry| Some((entry.metadata().ok()?, entry.path()));
        let mut entries = Vec::from_iter(self.folder.read_dir()?.flatten().filter_map(described));
        entries.sort_by_key(|(found, _)| Reverse(found.atime().max(found.mtime())));
        for (found, path) in entries {
            match room.checked_sub(found.len()) {
                Some(left) => room = left,
                None => fs::remove_file(path)?,
            }
        }
        Ok(())
    }

    fn path(&self, wasm: Digest) -> PathBuf {
        self.folder.join(format!("{wasm}-{:016x}.v{FORMAT}", self.engine))
    }
}

fn checksum(code: &[u8]) -> [u8; 4] {
    crc32fast::hash(code).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::{
        fs::FileTimes,
        time::{Duration, SystemTime},
    };

    use super::*;

    #[test]
    fn the_entries_that_were_used_last_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), engine: 0 };
        let day = |day: u64| SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400);
        for (name, written, read) in [("a", 1, 9), ("b", 2, 2), ("c", 3, 3)] {
            cache.put(Digest::of(name), &Artefact(vec![0; 96])).unwrap();
            let times = FileTimes::new().set_modified(day(written)).set_accessed(day(read));
            File::open(cache.path(Digest::of(name))).unwrap().set_times(times).unwrap();
        }
        cache.prune(200).unwrap();
        let is_kept = |name| cache.get(Digest::of(name)).is_some();
        assert_eq!(["a", "b", "c"].map(is_kept), [true, false, true]);
    }
}
