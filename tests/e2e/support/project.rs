use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use git2::{IndexAddOption, Oid, Repository, Signature};
use serde_json::Value;
use tempfile::TempDir;

use super::Server;

/// A path in the repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A scratch folder to run the binary in, with a home of its own and a cleared environment.
pub struct Project {
    root: TempDir,
    env: Vec<(String, String)>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(folder: &Path) -> Self {
        let root = TempDir::new_in(folder).unwrap();
        for folder in ["project", "home"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        Self { root, env: Vec::new() }
    }

    /// A path in the project.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("project").join(path)
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_tasks(&self, path: &str, tasks: impl IntoIterator<Item = Value>) -> &Self {
        self.write(path, tasks.into_iter().map(|task| format!("{task}\n")).collect::<String>())
    }

    /// Copies a file or folder of the repository into the project.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        match fs::read_dir(checkout(from)) {
            Ok(entries) => entries.map(|entry| entry.unwrap().file_name()).fold(self, |_, name| {
                self.copy(
                    &format!("{from}/{}", name.display()),
                    &format!("{to}/{}", name.display()),
                )
            }),
            Err(_) => self.write(to, fs::read(checkout(from)).unwrap()),
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Commits everything, first making the project a repository if it is none.
    pub fn commit_all(&self) -> (Repository, Oid) {
        let root = self.path("");
        let repository = Repository::open(&root).or_else(|_| Repository::init(&root)).unwrap();
        let head = {
            let mut index = repository.index().unwrap();
            index.add_all(["*"], IndexAddOption::DEFAULT, None).unwrap();
            index.write().unwrap();
            let tree = repository.find_tree(index.write_tree().unwrap()).unwrap();
            let author = Signature::now("test", "test@localhost").unwrap();
            repository.commit(Some("HEAD"), &author, &author, "Begin", &tree, &[]).unwrap()
        };
        (repository, head)
    }

    /// Runs git in the project, with the project's home, and returns what it prints.
    #[track_caller]
    pub fn git(&self, words: &[&str]) -> Vec<u8> {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]).args(words);
        git.env_clear().env("HOME", self.home()).env("PATH", std::env::var_os("PATH").unwrap());
        let end = git.current_dir(self.path("")).output().unwrap();
        assert!(end.status.success(), "{words:?}: {}", String::from_utf8_lossy(&end.stderr));
        end.stdout
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sends `openai:` models to `server`.
    pub fn served_by(self, server: &Server) -> Self {
        self.env("OPENAI_BASE_URL", &format!("{}/v1", server.url))
            .env("OPENAI_API_KEY", "sk-dummy-key")
    }

    /// The binary, with arguments split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillwhet"));
        command.args(words.split_whitespace()).current_dir(self.path("")).stdin(Stdio::null());
        command.env_clear().env("HOME", self.home()).env("PATH", std::env::var_os("PATH").unwrap());
        // Shared, so that each plugin is compiled once for all tests.
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).envs(self.env.clone());
        command
    }

    pub fn run(&self, words: &str) -> Output {
        Output::of(&mut self.command(words))
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let (out, err) = (&self.stdout, &self.stderr);
        assert!(out.contains(text) || err.contains(text), "no {text:?} in\n{out}\n{err}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}
