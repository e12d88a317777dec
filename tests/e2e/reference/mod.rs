//! The manual, held against the program.

mod help;
mod mentions;
mod page;

use std::{env, fs};

use self::help::Help;
use crate::support::checkout;

#[test]
fn the_cli_reference_is_what_help_says() {
    let (path, page) = (checkout("docs/cli.md"), page::of(&Help::of_every_command()));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).is_ok_and(|stored| stored == page),
        "docs/cli.md is out of date; rewrite it with: {}",
        page::REWRITE
    );
}

#[test]
fn every_flag_and_argument_is_explained() {
    for help in Help::of_every_command() {
        for entry in help.entries() {
            assert!(!entry.text.is_empty(), "`{}` has no help for {}", help.command, entry.name);
        }
    }
}
