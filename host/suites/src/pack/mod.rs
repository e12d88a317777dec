//! A suite as one file: a gzipped tar of its source, which starts with an index of digests.

mod archive;
mod fetch;

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::Path,
};

pub use fetch::{fetch, is_url};
use flate2::{Compression, write::GzEncoder};
use serde::{Deserialize, Serialize};
use skillwhet_core::{
    Digest, File, Suite, Tree,
    text::{clip, one_line},
};
use skillwhet_files::{Folder, path};
use tar::{Builder, EntryType, Header};
use tempfile::TempDir;

use crate::{
    error::{Result, SuiteError},
    limits::FILES,
};

const INDEX: &str = "skillwhet-pack.json";
const FOLDER: &str = "suite";
const VERSION: u32 = 1;
const GZIP: [u8; 2] = [0x1f, 0x8b];

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    #[serde(default)]
    sha256: BTreeMap<String, Digest>,
}

/// The same files give the same bytes: the pack holds no time, owner or path of this machine.
pub fn pack(suite: &Suite) -> Vec<u8> {
    let sha256 = suite.source.iter().map(|(path, file)| (path.into(), file.digest())).collect();
    let index = serde_json::to_vec_pretty(&Index { version: VERSION, sha256 });
    let index = File::new(index.expect("its keys are strings"));
    let files = suite.source.iter().map(|(name, file)| (path::join(FOLDER, name), file));
    let write = || {
        let mut tar = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (path, file) in [(INDEX.to_owned(), &index)].into_iter().chain(files) {
            let mut header = Header::new_gnu();
            header.set_entry_type(EntryType::Regular);
            header.set_size(file.bytes().len() as u64);
            header.set_mode(if file.executable { 0o755 } else { 0o644 });
            tar.append_data(&mut header, path, file.bytes())?;
        }
        tar.into_inner()?.finish()
    };
    write().expect("plain paths are written to memory")
}

pub fn is_pack(path: &Path) -> bool {
    let mut start = [0; 2];
    path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == GZIP
}

/// Nothing is written until the whole pack has been checked, and then only ordinary files.
pub(crate) fn unpack(path: &Path) -> Result<TempDir> {
    let refuse = |problem: String| SuiteError::in_file("", problem);
    let files = read(path).map_err(|error| {
        let why = one_line(&clip(&error.to_string(), 200), 300);
        refuse(format!(
            "this pack cannot be used ({why}); get it again, or make it with `suite pack`"
        ))
    })?;
    let folder = TempDir::new().map_err(|error| refuse(format!("cannot unpack this: {error}")))?;
    Folder::open(folder.path())
        .and_then(|folder| folder.write_tree("", &files))
        .map_err(|error| refuse(format!("cannot unpack this: {}", error.problem)))?;
    Ok(folder)
}

fn read(pack: &Path) -> io::Result<Tree> {
    // A first pass keeps nothing, so a pack that is too large takes no memory.
    archive::for_each(pack, |_| Ok(()))?;
    let (mut index, mut files) = (None, Tree::default());
    archive::for_each(pack, |member| {
        let mut bytes = Vec::new();
        member.content.read_to_end(&mut bytes)?;
        match &mut index {
            None => index = Some(Index::read(&member.path, &bytes)?),
            Some(index) => {
                let mut file = File::from(bytes);
                file.executable = member.executable;
                files.insert(index.cross_off(&member.path, &file)?, file);
            }
        }
        Ok(())
    })?;
    let unseen = index.ok_or_else(|| io::Error::other("it is empty"))?.sha256;
    unseen.keys().next().map_or(Ok(files), |path| bad(format!("{path} is missing")))
}

impl Index {
    fn read(path: &str, json: &[u8]) -> io::Result<Self> {
        if path != INDEX {
            return bad(format!("it does not start with {INDEX}"));
        }
        match serde_json::from_slice(json)? {
            index @ Index { version: VERSION, .. } => Ok(index),
            Index { version, .. } => {
                bad(format!("it has version {version}, and this skillwhet reads {VERSION}"))
            }
        }
    }

    /// The file's path in the suite, if the index has it with this content.
    fn cross_off<'a>(&mut self, stored: &'a str, file: &File) -> io::Result<&'a str> {
        let Some(path) = path::below(FOLDER, stored).filter(|path| path::is_plain(path)) else {
            return bad(format!("{stored} is no path within a suite"));
        };
        if path::folders(path).count() > FILES.depth {
            return bad(format!("{path} is over {} folders deep, which is the limit", FILES.depth));
        }
        match self.sha256.remove(path) {
            Some(digest) if digest == file.digest() => Ok(path),
            Some(_) => bad(format!("{path} does not match its digest")),
            None => bad(format!("{path} is not in its index, or is there twice")),
        }
    }
}

fn bad<T>(problem: String) -> io::Result<T> {
    Err(io::Error::other(problem))
}
