use std::collections::HashSet;

use clap::{ArgMatches, Command, FromArgMatches, parser::ValueSource};

/// The flags that the user typed, as against those that a config file gave. Flatten it in before
/// them, since parsing a flag takes it out of the matches.
pub struct Typed(pub HashSet<String>);

impl FromArgMatches for Typed {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_typed = |id: &String| matches.value_source(id) == Some(ValueSource::CommandLine);
        Ok(Self(matches.ids().map(ToString::to_string).filter(is_typed).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|typed| *self = typed)
    }
}

impl clap::Args for Typed {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
