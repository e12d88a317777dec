use async_trait::async_trait;
use skillwhet_lib::{
    Host, Inputs, ModelOptions, ModelSpec, Run, RunEvent, RunOptions, Settings, StoredRun, Version,
    core::{
        Digest, Progress, Rollout, Skill, Task,
        model::{CallError, Model, Reply, Request},
    },
};

/// Obeys each line such as `- When the task mentions "refund", write "Queue: Kestrel".`
struct Clerk;

#[async_trait]
impl Model for Clerk {
    fn identity(&self) -> Digest {
        Digest::of("clerk 1")
    }

    async fn roll_out(
        &self,
        skill: &Skill,
        task: &Task,
        _: u64,
        _: &Progress,
    ) -> Result<Rollout, CallError> {
        let ticket = task.prompt.to_lowercase();
        let obey = |line| match Vec::from_iter(str::split(line, '"'))[..] {
            [_, word, ", write ", text, _] if ticket.contains(word) => Some(text),
            _ => None,
        };
        let answer = Vec::from_iter(skill.text().lines().filter_map(obey)).join("\n");
        Ok(Rollout { answer, ..Rollout::default() })
    }

    async fn chat(&self, _: &Request, _: &Progress) -> Result<Reply, CallError> {
        Err(CallError::Settings("the clerk can neither edit nor judge".into()))
    }
}

#[allow(clippy::disallowed_macros, reason = "a program may print")]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::new(|event| {
        if let RunEvent::Planned(preview) = event {
            println!("{}", preview.work);
        }
    });
    let mut options = RunOptions::default();
    options.models.target = ModelOptions::own("clerk", Clerk);
    options.models.editor.model = Some(ModelSpec::Sim);
    let inputs = Inputs::read("examples/triage", "examples/triage/evals").await?;
    let run = Run::train(&host, inputs, options, Settings::default(), None)?;
    let folder = run.folder().to_owned();
    run.carry_out().await?.blocked.map_or(Ok(()), Err)?;
    let exported = StoredRun::open(folder)?.export(Version::Best, "trained.md", false)?;
    println!("Wrote the {:?} version to trained.md.", exported.version);
    Ok(())
}
