//! The user's own folders. Nothing in them can have arrived with a download.

use std::path::PathBuf;

use etcetera::{BaseStrategy, base_strategy::Xdg};

fn folder(base: impl Fn(&Xdg) -> Option<PathBuf>) -> Option<PathBuf> {
    Some(base(&Xdg::new().ok()?)?.join("skillwhet"))
}

/// Where the user's settings are.
pub fn config() -> Option<PathBuf> {
    folder(|home| Some(home.config_dir()))
}

/// Where compiled plugins, tools and fetched suites are kept.
pub fn cache() -> Option<PathBuf> {
    folder(|home| Some(home.cache_dir()))
}

/// Where grants and endpoints are remembered.
pub fn state() -> Option<PathBuf> {
    folder(Xdg::state_dir)
}
