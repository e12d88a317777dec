//! The compiler process and the cache.

#![allow(clippy::disallowed_methods, reason = "a test stands in for the compiler's process")]

use std::{
    env,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use futures::future::join_all;
use serde_json::json;
use skillwhet_core::{Skill, plugin::Linter};
use skillwhet_sandbox::{
    LintRules, Options, PluginLimits, Plugins, Sandbox, Scorers, serve_compiler,
};

use crate::support::*;

/// Starts this test binary again as the compiler. The test harness prints to stdout, so the
/// reply goes by descriptor 3.
fn in_a_child(limits: PluginLimits) -> Options {
    let script = r#"AS_COMPILER=1 RAYON_NUM_THREADS=2 exec "$0" --ignored --nocapture be_the_compiler 3>&1 >/dev/null"#;
    let arguments = vec!["-c".into(), script.into(), env::current_exe().unwrap().into()];
    Options { cache: None, compiler: Some(("sh".into(), arguments)), limits }
}

#[test]
#[ignore = "the other tests start it"]
fn be_the_compiler() {
    if env::var_os("AS_COMPILER").is_some() {
        let reply = File::options().write(true).open("/dev/fd/3").unwrap();
        serve_compiler(io::stdin(), reply).unwrap();
    }
}

/// Loads only what is in the cache.
fn with_no_compiler(cache: &Path) -> Options {
    let compiler = Some(("false".into(), Vec::new()));
    Options { cache: Some(cache.into()), compiler, ..Options::default() }
}

fn cached_in(cache: &Path) -> Options {
    Options { cache: Some(cache.into()), ..Options::default() }
}

async fn run(options: Options, wasm: Vec<u8>) -> Result<(), String> {
    let rules = lint_rules(&Sandbox::new(options).unwrap(), wasm).await;
    let rules = rules.map_err(|fault| fault.problem)?;
    assert_eq!(rules.lint(&Skill::from_text("a", "")).await, Ok(Vec::new()));
    Ok(())
}

fn small() -> Vec<u8> {
    lint_rule_with("")
}

/// One function of very many loops.
fn costly() -> Vec<u8> {
    let branch = "(loop (br_if 0 (i32.load (local.get 0))))".repeat(100_000);
    lint_rule_with(&format!("(core module (memory 1) (func (param i32) {branch}))"))
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test]
async fn a_child_compiles_or_says_why_not() {
    assert_eq!(run(in_a_child(PluginLimits::default()), small()).await, Ok(()));
    let invalid = lint_rule_with("(core module (func (result i32)))");
    let problem = run(in_a_child(PluginLimits::default()), invalid).await.unwrap_err();
    assert_has(&problem, "cannot be compiled");
    assert_has(&problem, "type mismatch");
}

#[tokio::test]
async fn compiling_is_bounded() {
    let (limits, costly) = (PluginLimits::default(), costly());
    let problem = run(in_a_child(PluginLimits { component_size: 100, ..limits }), small()).await;
    assert_has(&problem.unwrap_err(), "is larger than 100 bytes");

    let brief = PluginLimits { compile_time: Duration::from_secs(1), ..limits };
    assert_eq!(run(in_a_child(brief), small()).await, Ok(()));
    let problem = run(in_a_child(brief), costly.clone()).await.unwrap_err();
    assert_eq!(problem, "cannot be compiled: it takes more than 1 s of processor time");

    if cfg!(target_os = "linux") {
        let tight = PluginLimits { compile_memory: 64 << 20, ..limits };
        assert_eq!(run(in_a_child(tight), small()).await, Ok(()));
        let problem = run(in_a_child(tight), costly).await.unwrap_err();
        assert_eq!(problem, "cannot be compiled: it takes more than 64 MiB of memory");
    }
}

#[tokio::test]
async fn only_what_is_needed_is_compiled_and_built_ins_need_no_child() {
    let cache = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(with_no_compiler(cache.path())).unwrap();
    let suite = [("asker".into(), skillwhet_core::File::new(built("asker")))];
    let plugins = Plugins::new(&[("rule", small().leak())], &suite.into()).unwrap();
    assert!(LintRules::load(&sandbox, &plugins).await.is_ok());
    assert!(Scorers::load(&sandbox, &plugins, &[task(json!({"mode": "other"}))]).await.is_ok());
    assert!(Scorers::load(&sandbox, &plugins, &[task(json!({"mode": "asker"}))]).await.is_err());
}

#[tokio::test]
async fn the_cache_is_private_and_keyed_by_content() {
    let home = tempfile::tempdir().unwrap();
    let cache = home.path().join("cache/compiled");
    let racing = join_all((0..8).map(|_| run(cached_in(&cache), small()))).await;
    assert!(racing.iter().all(Result::is_ok));

    let [entry] = entries(&cache).try_into().unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&cache), mode(&entry)), (0o700, 0o600));
    assert_eq!(run(with_no_compiler(&cache), small()).await, Ok(()));
    assert!(run(with_no_compiler(&cache), lint_rule_with("(core module)")).await.is_err());
}

#[tokio::test]
async fn a_damaged_or_shared_entry_is_compiled_again() {
    let cache = tempfile::tempdir().unwrap();
    run(cached_in(cache.path()), small()).await.unwrap();
    let [entry] = entries(cache.path()).try_into().unwrap();
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (bytes, mode) in
        [(&flipped[..], 0o600), (&whole[..100], 0o600), (&[], 0o600), (&whole, 0o666)]
    {
        fs::write(&entry, bytes).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(mode)).unwrap();
        assert!(run(with_no_compiler(cache.path()), small()).await.is_err());
        assert_eq!(run(cached_in(cache.path()), small()).await, Ok(()));
        assert_eq!(run(with_no_compiler(cache.path()), small()).await, Ok(()));
    }
}

#[tokio::test]
async fn an_unwritable_cache_does_no_harm() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(run(cached_in(&not_a_folder.path().join("cache")), small()).await, Ok(()));
}
