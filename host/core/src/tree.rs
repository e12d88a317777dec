use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use crate::Digest;

/// A file's content. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    bytes: Arc<Vec<u8>>,
    digest: Digest,
    pub executable: bool,
}

impl File {
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        bytes.as_ref().to_vec().into()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content, if it is UTF-8.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok()
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }
}

impl From<Vec<u8>> for File {
    fn from(bytes: Vec<u8>) -> Self {
        Self { digest: Digest::of(&bytes), bytes: bytes.into(), executable: false }
    }
}

/// Files by relative path, with `/` between the parts. A tree holds no links, so whoever is
/// handed one can reach nothing else. Clones share the content until one is changed.
#[derive(Clone, Debug, Default)]
pub struct Tree(Arc<Content>);

#[derive(Clone, Debug, Default)]
struct Content {
    files: BTreeMap<String, File>,
    /// Cached, since thousands of tasks may share one tree of thousands of files.
    digest: OnceLock<Digest>,
}

impl Tree {
    pub fn get(&self, path: &str) -> Option<&File> {
        self.0.files.get(path)
    }

    /// Whether `path` is a file, or a folder that holds one.
    pub fn has(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.0.files.range(folder.clone()..).next();
        self.get(path).is_some() || next.is_some_and(|(file, _)| file.starts_with(&folder))
    }

    pub fn insert(&mut self, path: impl Into<String>, file: File) {
        let content = Arc::make_mut(&mut self.0);
        content.digest.take();
        content.files.insert(path.into(), file);
    }

    /// The files, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &File)> {
        self.0.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    pub fn len(&self) -> usize {
        self.0.files.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.files.is_empty()
    }

    /// This tree with `other` laid over it.
    pub fn with(&self, other: &Tree) -> Tree {
        if self.is_empty() {
            return other.clone();
        }
        let mut both = self.clone();
        for (path, file) in other.iter() {
            both.insert(path, file.clone());
        }
        both
    }

    pub fn digest(&self) -> Digest {
        *self.0.digest.get_or_init(|| {
            let entries = self.iter().map(|(path, file)| (path, file.digest, file.executable));
            Digest::of_json(&Vec::from_iter(entries))
        })
    }
}

impl Eq for Tree {}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.0.files == other.0.files
    }
}

impl<P: Into<String>> FromIterator<(P, File)> for Tree {
    fn from_iter<I: IntoIterator<Item = (P, File)>>(files: I) -> Self {
        let files = files.into_iter().map(|(path, file)| (path.into(), file)).collect();
        Self(Arc::new(Content { files, digest: OnceLock::new() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_follows_a_change_and_spares_the_clones() {
        let before = Tree::from_iter([("a/b", File::new("1"))]);
        let (digest, mut after) = (before.digest(), before.clone());
        after.insert("a.c", File::new("2"));
        assert!(before.digest() == digest && after.digest() != digest);
        assert_eq!(
            ["a", "a/b", "a.c", "a.", "b"].map(|path| after.has(path)),
            [true, true, true, false, false]
        );
    }
}
