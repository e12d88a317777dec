//! Walking a gzipped tar that may expand without end.

use std::{
    cell::Cell,
    fs,
    io::{self, BufReader, Read},
    path::Path,
};

use flate2::bufread::GzDecoder;
use skillwhet_core::size::{KIB, MIB, in_units};
use tar::{Archive, EntryType};

use crate::limits::FILES;

const MAX_INDEX_BYTES: u64 = 32 * MIB;
/// tar reads the records before a file, which hold its path, into memory.
const MAX_RECORD_BYTES: u64 = 8 * KIB;

pub struct Member<'a> {
    pub path: String,
    pub executable: bool,
    pub content: &'a mut dyn Read,
}

/// Visits each member, of which the first is the index. Sizes are checked before content is read.
pub fn for_each(pack: &Path, mut visit: impl FnMut(Member) -> io::Result<()>) -> io::Result<()> {
    let bad = |problem: String| Err(io::Error::other(problem));
    let allowed = Cell::new(MAX_RECORD_BYTES);
    let source = GzDecoder::new(BufReader::new(fs::File::open(pack)?));
    let mut archive = Archive::new(Metered { source, allowed: &allowed });
    let mut total = 0;
    for (number, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let path = String::from_utf8(entry.path_bytes().into());
        let Ok(path) = path else { return bad("a path is not UTF-8".into()) };
        let (size, most) =
            (entry.size(), if number == 0 { MAX_INDEX_BYTES } else { FILES.file_bytes });
        if entry.header().entry_type() != EntryType::Regular {
            return bad(format!("{path} is not an ordinary file"));
        }
        if size > most {
            return bad(format!("{path} is over the limit of {}", in_units(most)));
        }
        total += if number == 0 { 0 } else { size };
        // A suite at its limits is packed with one more file: the record of its origin.
        if total > FILES.total_bytes + MIB {
            return bad(format!("its files are over the limit of {}", in_units(FILES.total_bytes)));
        }
        if number > FILES.entries + 1 {
            return bad(format!("it has over {} files, which is the limit", FILES.entries));
        }
        allowed.set(size);
        let executable = entry.header().mode()? & 0o100 != 0;
        visit(Member { path, executable, content: &mut entry })?;
        io::copy(&mut entry, &mut io::sink())?;
        allowed.set(MAX_RECORD_BYTES);
    }
    Ok(())
}

struct Metered<'a, R> {
    source: R,
    allowed: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        let left = self.allowed.get().checked_sub(length as u64).ok_or_else(|| {
            let most = in_units(MAX_RECORD_BYTES);
            io::Error::other(format!("a file's path and attributes are over the limit of {most}"))
        })?;
        self.allowed.set(left);
        Ok(length)
    }
}
