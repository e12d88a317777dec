//! A suite written where letter case does not matter should work where it does.

use std::collections::HashMap;

use skillwhet_files::{Folder, path};

/// For each folder looked into, its names by their lower case.
#[derive(Default)]
pub struct Spellings(HashMap<String, HashMap<String, Vec<String>>>);

impl Spellings {
    /// `path` as it is on disk, where there is no doubt.
    pub fn of_path(&mut self, root: &Folder, path: &str) -> String {
        path.split('/').fold(String::new(), |folder, part| {
            match self.of_name(root, &folder, part) {
                [only] => path::join(&folder, only),
                _ => path::join(&folder, part),
            }
        })
    }

    pub fn of_name(&mut self, root: &Folder, folder: &str, name: &str) -> &[String] {
        let names = self.0.entry(folder.into()).or_insert_with(|| {
            let mut names: HashMap<_, Vec<_>> = HashMap::new();
            for name in root.if_any(root.names(folder)).unwrap_or_default() {
                names.entry(name.to_lowercase()).or_default().push(name);
            }
            names
        });
        names.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}
