//! Trees and their files, each stored once by digest.

use rusqlite::{Connection, OptionalExtension, Result};
use skillwhet_core::{Digest, File, Tree};
use skillwhet_files::path;

use super::columns::{BareString, Json, damaged};

pub fn record(db: &Connection, tree: &Tree) -> Result<Digest> {
    let digest = tree.digest();
    if db.prepare_cached("SELECT 1 FROM trees WHERE digest = ?")?.exists([BareString(digest)])? {
        return Ok(digest);
    }
    let mut find = db.prepare_cached("SELECT 1 FROM blobs WHERE digest = ?")?;
    let mut insert = db.prepare_cached("INSERT INTO blobs VALUES (?, ?)")?;
    for (_, file) in tree.iter() {
        // Asked first, because binding the bytes would copy them.
        if !find.exists([BareString(file.digest())])? {
            insert.execute((BareString(file.digest()), file.bytes()))?;
        }
    }
    let entries: Vec<_> = tree.iter().map(|(path, f)| (path, f.digest(), f.executable)).collect();
    db.prepare_cached("INSERT INTO trees VALUES (?, ?)")?
        .execute((BareString(digest), Json(entries)))?;
    Ok(digest)
}

/// Files that `similar` has at the same paths are shared with it, and not read again.
pub fn find(db: &Connection, digest: Digest, similar: &Tree) -> Result<Option<Tree>> {
    let mut select = db.prepare_cached("SELECT entries FROM trees WHERE digest = ?")?;
    let Some(Json(entries)) =
        select.query_row([BareString(digest)], |row| row.get(0)).optional()?
    else {
        return Ok(None);
    };
    let mut select = db.prepare_cached("SELECT bytes FROM blobs WHERE digest = ?")?;
    let read = |(path, digest, executable): (String, Digest, bool)| {
        if !path::is_plain(&path) {
            return Err(damaged(format!("a stored file has the path {path:?}")));
        }
        let mut file = match similar.get(&path).filter(|file| file.digest() == digest) {
            Some(file) => file.clone(),
            None => select
                .query_row([BareString(digest)], |row| Ok(File::new(row.get_ref(0)?.as_blob()?)))?,
        };
        file.executable = executable;
        Ok((path, file))
    };
    let tree: Tree = Vec::into_iter(entries).map(read).collect::<Result<_>>()?;
    if tree.digest() != digest {
        return Err(damaged("stored files do not match their digest"));
    }
    Ok(Some(tree))
}
