//! The sandbox, with the built-in plugins and a suite's own.

use std::{env, sync::Arc};

use anyhow::{Context, Result};
use skillwhet_core::Suite;
use skillwhet_plugins::{LINT_RULES, SCORERS, VALIDATORS};
use skillwhet_sandbox::{Clock, Options, Plugins, Sandbox};
use skillwhet_toolchain::{Rubric, Tools};

use crate::{clock, home, output::Terminal};

/// The hidden subcommand that compiles a stranger's component in a bounded process.
pub const COMPILER: &str = "compile-plugin";

pub fn sandbox() -> Result<Sandbox> {
    let program = env::current_exe().context("cannot find this program to compile plugins with")?;
    let options = Options {
        cache: home::cache().map(|cache| cache.join("compiled")),
        compiler: Some((program, vec![COMPILER.into()])),
        ..Options::default()
    };
    let sandbox = Sandbox::new(options).context("cannot start the plugin sandbox")?;
    Ok(sandbox.at(Clock { zone: clock::zone(), ..Clock::default() }))
}

pub fn available(suite: Option<&Suite>) -> Result<Plugins> {
    let own = suite.map(|suite| suite.plugins.clone()).unwrap_or_default();
    let plugins = Plugins::new(&[SCORERS, LINT_RULES, VALIDATORS].concat(), &own)?;
    Ok(plugins.with_recipe(Rubric::MODE, Arc::new(Rubric(tools()))))
}

pub fn tools() -> Tools {
    // Plugins are built before any progress bar is shown.
    let terminal = Terminal::new(false);
    Tools { cache: home::cache(), notify: Arc::new(move |message| terminal.note(message)) }
}
