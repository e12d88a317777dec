//! Every command, on small and large inputs.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use crate::{
    header,
    meter::{Cost, measure, size, time},
    row,
    support::{Project, Reply, Server, checkout},
    world::{SKILL, World},
};

/// Tasks, and the cap on training's calls.
const SIZES: [(usize, usize); 3] = [(100, 300), (1000, 2000), (10_000, 20_000)];
const RUNS: usize = 3;
/// A command that only reads is quick, and so is run more often.
const READS: usize = 5;

/// What the commands cost on inputs of one size.
struct Timed {
    /// Training stops short of its cap if its last gate needs less than was held back.
    training_calls: usize,
    costs: Vec<(&'static str, Cost)>,
}

pub fn by_size(world: World) {
    let timed = SIZES.map(|(tasks, calls)| all(world, tasks, calls));
    println!("Training made {:?} calls.\n", timed.each_ref().map(|timed| timed.training_calls));
    header(&["Command", "100 tasks", "1,000", "10,000", "Last step", "Memory at 10,000"]);
    for (index, (name, large)) in timed[2].costs.iter().enumerate() {
        let [small, medium, _] = timed.each_ref().map(|timed| timed.costs[index].1.wall);
        let growth = format!("{:.1}×", large.wall / medium);
        row(&[
            name.to_string(),
            time(small),
            time(medium),
            time(large.wall),
            growth,
            size(large.memory),
        ]);
    }
}

pub fn by_transcript(world: World) {
    let (tasks, calls) = SIZES[1];
    let [short, long] = [300, 100_000].map(|answer_bytes| {
        let mut world = world;
        world.answer_bytes = answer_bytes;
        with_runs(world, tasks, calls).1.costs
    });
    header(&["Command", "Memory, answers of 300 B", "Answers of 100 kB", "Time with those"]);
    for ((name, short), (_, long)) in short.iter().zip(long) {
        row(&[name.to_string(), size(short.memory), size(long.memory), time(long.wall)]);
    }
}

/// With no plugin compiled yet.
pub fn first_runs(world: World) {
    let server = Server::start(move |call| world.answer(call));
    let project = world.project(SIZES[0].0, &server);
    header(&["Command", "First run", "Later"]);
    for words in [
        "lint memos".into(),
        format!("eval {SKILL}"),
        format!("train {SKILL} --editor openai:editor"),
    ] {
        let [first, later] = [false, true].map(|is_warm| {
            Cost::median((0..RUNS).map(|run| {
                let cache = project.home().join(format!("cache-{run}"));
                if !is_warm {
                    fs::remove_dir_all(&cache).ok();
                }
                let (cost, output) = measure(project.command(&words).env("XDG_CACHE_HOME", cache));
                output.exits(0);
                cost
            }))
        });
        row(&[words.split(' ').next().unwrap().into(), time(first.wall), time(later.wall)]);
    }
}

/// The median cost of `words`, in which `@` stands for the number of the run.
fn cost(project: &Project, runs: usize, words: &str) -> Cost {
    Cost::median((0..runs).map(|run| {
        let (cost, output) = measure(&project.command(&words.replace('@', &run.to_string())));
        output.exits(0);
        cost
    }))
}

/// The commands that make and read runs.
fn with_runs(world: World, tasks: usize, calls: usize) -> (Project, Timed) {
    let answers_left = Arc::new(AtomicUsize::new(usize::MAX));
    let left = answers_left.clone();
    let server = Server::start(move |call| {
        match left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
            Ok(_) => world.answer(call),
            Err(_) => Reply::error(401, "The key has expired."),
        }
    });
    let project = world.project(tasks, &server);
    let train =
        format!("train {SKILL} --editor openai:editor --max-calls {calls} --max-growth 5000");
    // This also compiles the plugins.
    let spend = &project.run(&format!("{train} --run-dir run --json")).exits(0).json()["spend"];
    let made = spend["calls"].as_u64().unwrap() as usize;

    let mut costs = vec![("train", cost(&project, RUNS, &format!("{train} --run-dir train-@")))];
    for run in 0..RUNS {
        answers_left.store(made * 9 / 10, Relaxed);
        project.run(&format!("{train} --run-dir stopped-{run}")).exits(3);
    }
    answers_left.store(usize::MAX, Relaxed);
    let eval = format!("eval {SKILL} --split all --repeats 2 --run-dir eval-@");
    costs.extend(
        [
            ("resume, nine tenths in", RUNS, "resume stopped-@"),
            ("status", READS, "status run"),
            ("report", READS, "report run"),
            ("eval, 2 repeats", RUNS, &eval),
            ("resume of that eval", RUNS, "resume eval-@"),
            ("status of it", READS, "status eval-0"),
            ("report of it", READS, "report eval-0"),
        ]
        .map(|(name, runs, words)| (name, cost(&project, runs, words))),
    );
    (project, Timed { training_calls: made, costs })
}

fn all(world: World, tasks: usize, calls: usize) -> Timed {
    let (project, mut timed) = with_runs(world, tasks, calls);
    for name in (0..tasks / 10).map(|number| format!("skill-{number}")) {
        project.write(&format!("skills/{name}/SKILL.md"), world.skill(&name));
    }
    for run in 0..READS {
        project.write(&format!("bare-{run}/SKILL.md"), world.skill("bare"));
    }
    fs::copy(checkout("plugins/built/wasm/checklist.wasm"), project.path("checklist.wasm"))
        .unwrap();
    for split in ["train", "val", "test"] {
        let tasks = project.read(&format!("suite/{split}.jsonl"));
        let stricter = tasks.replace(r#""required":"#, r#""forbidden":["sorry"],"required":"#);
        project.write(&format!("stricter/{split}.jsonl"), stricter);
    }
    let on_agent = "eval --skill memos --suite suite --target cmd:cat --split test --repeats 1";
    let compare = format!("compare {SKILL} --against none --split all --repeats 1");
    let ablate = format!("ablate {SKILL} --split val --max-calls {calls}");
    timed.costs.extend(
        [
            ("eval --rescore", RUNS, "eval --rescore eval-@ --suite stricter"),
            ("eval on `cmd:cat`, test only", RUNS, on_agent),
            ("compare", RUNS, &compare),
            ("ablate", RUNS, &ablate),
            ("inspect", READS, "inspect run --step 1"),
            ("export", READS, "export run --out best-@"),
            ("audit", READS, "audit run"),
            ("suite check", RUNS, "suite check --skill memos --suite suite"),
            ("suite inspect", READS, "suite inspect suite"),
            ("suite pack", READS, "suite pack suite --out pack-@"),
            ("plugin test --run", RUNS, "plugin test checklist.wasm --run run"),
            ("doctor", READS, &format!("doctor {SKILL}")),
            ("lint, a skill per 10 tasks", READS, "lint skills"),
            ("plugin inspect", READS, "plugin inspect checklist.wasm"),
            ("plugin new", READS, "plugin new plugin-@ --lang rust"),
            ("init", 1, "init bare-@"),
        ]
        .map(|(name, runs, words)| (name, cost(&project, runs, words))),
    );
    timed
}
