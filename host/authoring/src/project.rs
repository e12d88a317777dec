//! A plugin's folder of sources.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use skillwhet_core::{File, Tree};
use skillwhet_files::{Folder, MIB, decode};
use skillwhet_toolchain::{Tools, sdk};

use crate::{Language, World, build, language::CASES};

const MANIFEST: &str = "plugin.toml";
const FORMAT: u32 = 1;
const IGNORED: &str = "__pycache__/\nnode_modules/\ntarget/\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    format: u32,
    name: String,
    language: Language,
    kind: World,
}

pub struct Project {
    folder: Folder,
    manifest: Manifest,
}

impl Project {
    /// Writes a starter into `path`, and replaces nothing that is there.
    pub fn create(path: &Path, language: Language, kind: World) -> Result<Self> {
        let folder = Folder::create(path)?;
        let name = name_after(folder.root()).unwrap_or_else(|| kind.name().into());
        let manifest = Manifest { format: FORMAT, name, language, kind };
        let mut files = language.starter(kind);
        files.insert(MANIFEST, File::new(toml::to_string(&manifest)?));
        for name in files.iter().map(|(name, _)| name).chain([sdk::FOLDER]) {
            let there = path.join(name);
            ensure!(
                !folder.has(name),
                "{}: this is in the way; name a new folder",
                there.display()
            );
        }
        if !folder.has(".gitignore") {
            files.insert(".gitignore", File::new(IGNORED));
        }
        folder.write_tree("", &files.with(&language.sdk(kind)?))?;
        Ok(Self { folder, manifest })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let folder = Folder::open(path)?;
        let shown = path.join(MANIFEST);
        let shown = shown.display();
        ensure!(
            folder.has(MANIFEST),
            "there is no {shown}; name a plugin's folder, or make one with `skillwhet plugin new`"
        );
        let file = folder.read_file(MANIFEST, MIB)?;
        let read = || -> Result<Manifest> {
            let table: toml::Table = decode(file.bytes())?.parse()?;
            let format = table.get("format").and_then(toml::Value::as_integer);
            ensure!(format <= Some(FORMAT.into()), "a later skillwhet wrote this; upgrade");
            let manifest: Manifest = table.try_into()?;
            ensure!(
                name_after(manifest.name.as_ref()).as_ref() == Some(&manifest.name),
                "write the `name` in lowercase letters, digits and hyphens"
            );
            Ok(manifest)
        };
        Ok(Self { manifest: read().context(shown.to_string())?, folder })
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn source(&self) -> PathBuf {
        self.folder.path().join(self.manifest.language.source())
    }

    pub fn cases(&self) -> PathBuf {
        self.folder.path().join(CASES)
    }

    pub fn component(&self) -> PathBuf {
        self.folder.path().join(self.component_name())
    }

    /// Whether the main source was saved after the last build.
    pub(crate) fn is_stale(&self) -> bool {
        let saved = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
        saved(self.source()) > saved(self.component())
    }

    /// Runs the language's compiler, and with it the project's own code, outside the sandbox.
    pub async fn build(&self, tools: &Tools) -> Result<()> {
        let Manifest { language, kind, .. } = self.manifest;
        // A file that is written again, even unchanged, would be compiled again.
        let is_new = |(path, file): &(&str, &File)| {
            !self.folder.read_file(path, MIB).is_ok_and(|old| old.bytes() == file.bytes())
        };
        let sdk = language.sdk(kind)?;
        let changed =
            Tree::from_iter(sdk.iter().filter(is_new).map(|(at, file)| (at, file.clone())));
        self.folder.write_tree("", &changed)?;
        let component = build::component(tools, language, kind, self.folder.root()).await?;
        Ok(self.folder.write_atomic(&self.component_name(), &component)?)
    }

    fn component_name(&self) -> String {
        format!("{}.wasm", self.name())
    }
}

fn name_after(folder: &Path) -> Option<String> {
    let name = folder.file_name()?.to_string_lossy().to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    Some(name).filter(|name| !name.is_empty())
}
