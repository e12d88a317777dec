//! Version managers. Their folders hold whole languages and nothing of the user's own, so they
//! stand in for system folders.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use skillwhet_core::{File, Tree};

use super::Policy;

/// Each one's program, its folder from HOME, and the variable that moves the folder.
const MANAGERS: [(&str, &str, &str); 8] = [
    ("asdf", ".asdf", "ASDF_DATA_DIR"),
    ("goenv", ".goenv", "GOENV_ROOT"),
    ("mise", ".local/share/mise", "MISE_DATA_DIR"),
    ("nodenv", ".nodenv", "NODENV_ROOT"),
    ("nvm", ".nvm", "NVM_DIR"),
    ("pyenv", ".pyenv", "PYENV_ROOT"),
    ("rbenv", ".rbenv", "RBENV_ROOT"),
    ("volta", ".volta", "VOLTA_HOME"),
];
const MISE_CONFIG: &str = ".config/mise/config.toml";

/// What the managers on PATH need, in a private HOME, to choose the user's versions.
#[derive(Default)]
pub struct Toolchains {
    pub readable: Vec<PathBuf>,
    /// Their folders, by where they look for them in a HOME.
    pub links: Vec<(&'static str, PathBuf)>,
    /// The files in a HOME that say which versions are chosen.
    pub choices: Tree,
}

impl Toolchains {
    pub fn find(policy: &Policy) -> Self {
        let var = |name: &str| policy.user_var(name).map(Path::new);
        let below = |name, path| Some(var(name)?.join(path));
        let path = Vec::from_iter(env::split_paths(policy.user_var("PATH").unwrap_or_default()));
        let mut found = Self::default();
        for (program, place, moved) in MANAGERS {
            let in_data =
                place.strip_prefix(".local/share/").and_then(|it| below("XDG_DATA_HOME", it));
            let is_own = |folder: &&Path| {
                folder.ends_with(place) || [var(moved), in_data.as_deref()].contains(&Some(folder))
            };
            let folders = path.iter().filter_map(|folder| folder.ancestors().find(is_own));
            let folders = Vec::from_iter(folders.filter_map(|folder| folder.canonicalize().ok()));
            let Some(folder) = folders.first() else { continue };
            found.links.push((place, folder.clone()));
            found.readable.extend(folders);
            found.readable.extend(path.iter().map(|it| it.join(program)).find(|it| it.is_file()));
        }
        let uses = |name| found.links.iter().any(|(place, _)| place.ends_with(name));
        let read = |path: Option<PathBuf>| fs::read_to_string(path?).ok();
        let versions =
            read(below("HOME", ".tool-versions")).filter(|_| uses("asdf") || uses("mise"));
        let config = (var("MISE_GLOBAL_CONFIG_FILE").map(PathBuf::from))
            .or(below("MISE_CONFIG_DIR", "config.toml"))
            .or(below("XDG_CONFIG_HOME", "mise/config.toml"))
            .or(below("HOME", MISE_CONFIG));
        let tools = read(config.filter(|_| uses("mise"))).and_then(|config| tools_alone(&config));
        for (place, text) in [(".tool-versions", versions), (MISE_CONFIG, tools)] {
            text.into_iter().for_each(|text| found.choices.insert(place, File::new(text)));
        }
        found
    }
}

/// The rest of mise's settings can hold the user's keys.
fn tools_alone(config: &str) -> Option<String> {
    let tools = config.parse::<toml::Table>().ok()?.remove("tools")?;
    Some(format!("tools = {tools}\n"))
}
