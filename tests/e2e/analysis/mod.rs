//! `compare` and `ablate`.

mod ablate;
mod caps;
mod checks;
mod compare;
mod moved;

use crate::support::{
    Project, Server,
    world::{self, CODES, SKILL, rule},
};

/// The world's skill with its first `rules` rules.
fn skill(rules: usize) -> String {
    CODES[..rules]
        .iter()
        .fold(SKILL.into(), |skill, (colour, code)| skill + &rule(colour, code) + "\n")
}

/// The world, with that skill.
fn project(rules: usize) -> (Project, Server) {
    let server = Server::start(world::answer);
    let project = world::project().served_by(&server);
    project.write("parcels/SKILL.md", skill(rules));
    (project, server)
}
