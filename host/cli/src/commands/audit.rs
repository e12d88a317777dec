use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use skillwhet_core::{
    Split,
    model::Role,
    text::{count, one_line},
};
use skillwhet_train::leak::HeldOutText;

use crate::{exit::Exit, output::Terminal, run::training_run};

#[derive(clap::Args)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
}

#[derive(Serialize)]
struct Leak {
    /// Counts the run's editor requests from 1.
    request: usize,
    split: Split,
    task: String,
    text: String,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<Exit> {
    let (run, plan, _) = training_run(&args.run)?;
    let held_out = HeldOutText::new(&plan.read_suite(&run)?);
    let (mut requests, mut leaks) = (0, Vec::new());
    for chat in run.journal().chats(Role::Editor) {
        let request = chat?.1.request;
        requests += 1;
        for text in [request.system, request.user] {
            leaks.extend(held_out.find(&text).into_iter().map(|leak| Leak {
                request: requests,
                split: leak.task.split,
                task: leak.task.id.clone(),
                text: one_line(&text[leak.bytes], 120),
            }));
        }
    }
    let line = |leak: &Leak| {
        format!(
            "request {} holds text of {} task `{}`: {}\n",
            leak.request, leak.split, leak.task, leak.text
        )
    };
    let found =
        if leaks.is_empty() { "no held-out text".into() } else { count(leaks.len(), "leak") };
    let text = format!(
        "{}Found {found} in {}.",
        leaks.iter().map(line).collect::<String>(),
        count(requests, "editor request")
    );
    terminal.result(&json!({"requests": requests, "leaks": leaks}), text);
    Ok(Exit::check(leaks.is_empty()))
}
