//! Running an agent CLI, and following its stream of JSON events.

use std::{fs, io, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use skillwhet_core::{
    model::{CallError, Role},
    text::one_line,
};

use super::{
    Cli, Driver, Errand, Login, Purpose,
    cli::Call,
    fault, gemini,
    login::{Lender, Loan},
    naming::Naming,
    skills,
    stream::Stream,
    transcript::{Failure, Transcript},
};
use crate::{
    Confinement, ConnectError, Connection,
    confine::{Cell, Finished, Launch},
    connection::flag,
};

pub struct Installed {
    cli: &'static Cli,
    program: PathBuf,
    installation: Vec<PathBuf>,
    model: Option<String>,
    effort: Option<String>,
    /// `None` where a key is billed.
    login: Option<Login>,
    lender: Option<Arc<Lender>>,
    connection: Connection,
    confinement: Arc<Confinement>,
}

impl Installed {
    pub fn new(
        cli: &'static Cli,
        model: Option<String>,
        connection: &Connection,
        confinement: Arc<Confinement>,
    ) -> Result<Self, ConnectError> {
        // A project's file can set parameters, so none may reach the agent's own settings.
        let mut effort = None;
        for (name, value) in &connection.params {
            let word = value.as_str().filter(|word| word.chars().all(char::is_alphanumeric));
            let (name, flag) = (one_line(name, 80), flag(connection.role));
            let word = word.filter(|_| name == "effort" && *cli != gemini::CLI);
            effort = Some(word.ok_or(ConnectError::UnknownParam { name, flag })?.into());
        }
        let program = confinement.find(cli.name).map_err(|_| ConnectError::NoAgent(cli.name))?;
        let mut installation = confinement.installation(&program);
        if let Some(helper) = cli.helper.filter(|_| connection.role == Role::Target) {
            let missing = |_| ConnectError::NoHelper { agent: cli.name, helper };
            installation
                .extend(confinement.installation(&confinement.find(helper).map_err(missing)?));
        }
        let login = cli.login(&confinement).filter(|_| connection.key.is_none());
        let lender = match &login {
            Some(Login::File(file)) => Some(Lender::of(file)),
            _ => None,
        };
        Ok(Self {
            cli,
            installation,
            program,
            model,
            effort,
            login,
            lender,
            connection: connection.clone(),
            confinement,
        })
    }

    async fn follow(
        &self,
        errand: Errand<'_>,
        loan: Option<&mut Loan<'_>>,
    ) -> io::Result<(Transcript, Finished)> {
        let Errand { cell, prompt, purpose } = errand;
        let (system, awaited, names_skill) = match purpose {
            Purpose::Chat(system) => (Some(system), None, false),
            Purpose::Task { skill, stops_early, .. } => (
                None,
                stops_early.then(|| skills::name(skill)),
                self.cli.naming.names(skill, prompt),
            ),
        };
        let call = Call {
            cell,
            prompt,
            names_skill,
            system,
            model: self.model.as_deref(),
            effort: self.effort.as_deref(),
            url: self.connection.base_url.as_deref(),
            key: self.connection.key.as_ref().map(|key| &*key.0),
            is_confined: self.confinement.is_on(),
        };
        let (program, read) = (self.program.clone(), self.installation.clone());
        let mut launch = Launch { program, read, network: true, ..Launch::default() };
        let input = (self.cli.prepare)(&call, &mut launch)?;
        start_repository(cell)?;
        if let Some(Login::Token(name, token)) = &self.login {
            launch.env(name, token);
        }
        for name in self.cli.login.project_vars.iter().filter(|_| self.login.is_some()) {
            launch.env_if(name, self.confinement.user_var(name).and_then(|it| it.to_str()));
        }

        let mut stream = Stream::new(self.cli, awaited.clone());
        awaited.iter().filter(|_| names_skill).for_each(|name| stream.note_load(name));
        let listen = |bytes: &[u8]| stream.push(bytes);
        let run = self.confinement.run(cell, &launch, input.as_bytes(), listen);
        let finished = match loan {
            Some(loan) => loan.tend_during(run).await,
            None => run.await,
        };
        Ok((stream.end(), finished?))
    }

    async fn answer(
        &self,
        errand: Errand<'_>,
        loan: Option<&mut Loan<'_>>,
    ) -> Result<Transcript, CallError> {
        let (mut transcript, Finished { code, stderr }) =
            self.follow(errand, loan).await.map_err(fault::of_this_machine)?;
        let said = |words: String| Failure { status: None, words };
        let mut failure = match (transcript.failure.take(), code) {
            (Some(failure), _) => failure,
            (None, Some(code)) if !transcript.is_complete => {
                said(format!("exit code {code}: {stderr} {}", transcript.answer))
            }
            // What a model wrote has tokens, whatever it speaks of.
            _ if transcript.usage.output_tokens == 0 && fault::is_notice(&transcript.answer) => {
                said(transcript.answer)
            }
            _ => return Ok(transcript),
        };
        failure.words = errand.cell.without_name(&failure.words);
        let Connection { key, base_url, .. } = &self.connection;
        let url = base_url.iter().filter(|url| url.contains(['@', '?']));
        for secret in url.chain(key.iter().map(|key| &key.0)) {
            failure.words = failure.words.replace(secret, "[hidden]");
        }
        let flag = flag(self.connection.role);
        Err(fault::classify(self.cli.name, flag, &failure, transcript.resets_in))
    }
}

#[async_trait]
impl Driver for Installed {
    fn skill_folder(&self) -> &'static str {
        self.cli.skill_folder
    }

    fn litter(&self) -> &'static [&'static str] {
        self.cli.litter
    }

    fn naming(&self) -> Naming {
        self.cli.naming
    }

    fn shows_triggering(&self) -> bool {
        true
    }

    async fn drive(&self, errand: Errand<'_>) -> Result<Transcript, CallError> {
        let Some(lender) = &self.lender else { return self.answer(errand, None).await };
        let lent = lender.lend(self.cli.login.file, errand.cell).await;
        let mut loan = lent.map_err(fault::of_this_machine)?;
        let answer = self.answer(errand, Some(&mut loan)).await;
        let first = loan.end();
        match answer {
            Err(CallError::Login(_)) if lender.is_renewed_since(&first).await => {
                let message = format!("the login of {} was renewed while it ran", self.cli.name);
                Err(CallError::Transient { message, retry_after: None })
            }
            answer => answer,
        }
    }
}

/// Makes the workspace an empty repository, since agents look for skills and notes up to its root.
fn start_repository(cell: &Cell) -> io::Result<()> {
    let git = cell.workspace().join(".git");
    if git.symlink_metadata().is_err() {
        ["objects", "refs"].iter().try_for_each(|folder| fs::create_dir_all(git.join(folder)))?;
        fs::write(git.join("HEAD"), "ref: refs/heads/main\n")?;
    }
    Ok(())
}
