//! The same jobs under other tools. The two sides take turns, so that a change in load hits both.

use std::{env, process::Command};

use serde_json::json;

use crate::{
    header,
    meter::{Cost, measure, size, time},
    row,
    support::{Project, Server},
    world::{SKILL, World},
};

const CASES: usize = 1000;

pub fn table(world: World) {
    let is_installed =
        |name| env::split_paths(&env::var_os("PATH").unwrap()).any(|bin| bin.join(name).exists());
    if !["promptfoo", "agentskills"].into_iter().all(is_installed) {
        return println!("The peers are not on PATH; `tests/bench/run` installs them.");
    }
    let server = Server::start(move |call| world.answer(call));
    let project = world.project(CASES, &server);
    let (eval, promptfoo) = in_turns(5, || eval(world, &project, &server));
    let (lint, validate) = in_turns(31, || lint(&project, &server));
    header(&["Job", "skillwhet", "Peer", "Ratio"]);
    for (job, show, ours, theirs) in [
        ("`eval` of 1,000 cases, CPU", time as fn(_) -> _, eval.cpu, promptfoo.cpu),
        ("The same, peak memory", size, eval.memory, promptfoo.memory),
        ("The same, time", time, eval.wall, promptfoo.wall),
        ("`lint` of one skill, time", time, lint.wall, validate.wall),
    ] {
        row(&[job.into(), show(ours), show(theirs), format!("{:.3}", ours / theirs)]);
    }
}

/// The medians of each side, after one run to warm up.
fn in_turns(runs: usize, both: impl Fn() -> (Cost, Cost)) -> (Cost, Cost) {
    both();
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..runs).map(|_| both()).unzip();
    (Cost::median(ours), Cost::median(theirs))
}

fn peer(project: &Project, server: &Server, words: &str) -> Command {
    let mut words = words.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(project.path(""));
    command.env("PATH", env::var_os("PATH").unwrap()).env("HOME", project.home());
    command.env("OPENAI_BASE_URL", format!("{}/v1", server.url)).env("OPENAI_API_KEY", "sk-dummy");
    command.env("PROMPTFOO_DISABLE_TELEMETRY", "1").env("PROMPTFOO_DISABLE_UPDATE", "1");
    // With this log, promptfoo can crash as it exits.
    command.env("PROMPTFOO_DISABLE_DEBUG_LOG", "1");
    command
}

fn eval(world: World, project: &Project, server: &Server) -> (Cost, Cost) {
    let words = format!("eval {SKILL} --split all --repeats 1 --jobs 8 --json");
    let (ours, output) = measure(&project.command(&words));
    let solved = output.exits(0).json()["hard"].as_f64().unwrap() * CASES as f64;

    let case = |number| {
        let task = world.task(number);
        json!({"vars": {"memo": task.prompt}, "assert": [{"type": "contains-all", "value": task.codes}]})
    };
    let chat = json!([
        {"role": "system", "content": world.skill("memos")},
        {"role": "user", "content": "{{memo}}"},
    ]);
    let config = json!({
        "prompts": ["file://chat.json"],
        "providers": ["openai:chat:target"],
        "tests": (0..CASES).map(case).collect::<Vec<_>>(),
    });
    project.write("chat.json", chat.to_string()).write("promptfooconfig.json", config.to_string());
    let words = "promptfoo eval -j 8 --no-cache --no-table --no-progress-bar";
    let (theirs, output) = measure(&peer(project, server, words));
    // It exits with 100 when a case fails. Both must have done the same work.
    output.exits(100).says(&format!(" {solved:.0} passed"));
    (ours, theirs)
}

fn lint(project: &Project, server: &Server) -> (Cost, Cost) {
    let commands =
        [project.command("lint memos"), peer(project, server, "agentskills validate memos")];
    let [ours, theirs] = commands.map(|command| {
        let (cost, output) = measure(&command);
        output.exits(0);
        cost
    });
    (ours, theirs)
}
