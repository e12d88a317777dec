//! File names that have a meaning, in any letter case.

/// Makes a folder a run folder, from the first moment of its making.
pub const RUN_MARKER: &str = "skillwhet.run";

/// The usual names of a suite's tasks. A skill's sample can have one too.
pub const TASKS: &[&str] = &["train.jsonl", "val.jsonl", "test.jsonl", "evals.json"];

/// Where a skill keeps its evals.
const EVALS: &str = "evals";

/// Each marks a folder that a program fills: a run, a build cache, a Python environment.
const FOLDER_MARKERS: &[&str] = &[RUN_MARKER, "cachedir.tag", "pyvenv.cfg"];

const TOOLING: &[&str] =
    &[".git", ".hg", ".jj", ".svn", ".skillwhet", "skillwhet.toml", "node_modules", ".venv"];

const LITTER: &[&str] = &[
    ".ds_store",
    "._*",
    "__macosx",
    "thumbs.db",
    "desktop.ini",
    "*:zone.identifier",
    "*~",
    "*.swp",
    ".#*",
    "~$*",
    "__pycache__",
    "*.pyc",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
];

const SECRETS: &[&str] = &[
    "*.env",
    ".env.*",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".aws",
    ".ssh",
    ".secrets",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
    "*.p12",
    "*.pfx",
    "credentials.json",
    "secrets.json",
    "secrets.toml",
    "secrets.yaml",
    "secrets.yml",
    "settings.local.json",
];

/// A certificate, a slide deck and a design token have these names too, so the content decides.
const MAYBE_SECRETS: &[&str] = &["*.pem", "*.key", "token.json"];

/// They look like secrets, but show which ones to set.
const SECRET_TEMPLATES: &[&str] = &["*.example", "*.sample", "*.template"];

/// Whether an operating system, an editor or an interpreter left this behind.
pub fn is_litter(name: &str) -> bool {
    is_among(name, LITTER)
}

/// Whether the name alone says that this holds keys.
pub fn is_secret(name: &str) -> bool {
    is_among(name, SECRETS) && !is_among(name, SECRET_TEMPLATES)
}

pub fn may_be_secret(name: &str) -> bool {
    is_among(name, MAYBE_SECRETS)
}

/// Whether the path in a skill's folder is that of its evals, or of what some tool keeps.
pub fn is_tooling(path: &str) -> bool {
    path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(EVALS))
        || path.split('/').any(|name| is_among(name, TOOLING) || is_litter(name))
}

/// Whether a program fills the folder that holds this.
pub fn is_marker(name: &str) -> bool {
    is_among(name, FOLDER_MARKERS)
}

/// Whether the path alone keeps a file out of every skill package.
pub fn is_never_packaged(path: &str) -> bool {
    is_tooling(path) || path.split('/').any(is_secret)
}

/// Whether the path suggests a secret or a suite, for a file that nobody has asked for.
pub fn may_be_private(path: &str) -> bool {
    path.split('/')
        .any(|name| is_never_packaged(name) || may_be_secret(name) || is_among(name, TASKS))
}

/// A pattern is in lower case, and may start or end with `*`.
fn is_among(name: &str, patterns: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == *pattern,
    })
}
