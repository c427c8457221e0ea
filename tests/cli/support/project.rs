//! A scratch project in which the binary runs.

use super::tools::{repository, search_path};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Project {
    folder: tempfile::TempDir,
    uses_solver: bool,
}

/// A finished process.
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A finished process whose stdout was a JSON report.
pub struct Report {
    pub run: Run,
    pub json: Value,
}

impl Project {
    /// A project of `(path, text)` files.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self {
            folder: tempfile::tempdir().unwrap(),
            uses_solver: false,
        };
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// Lets its runs find the solver, which is otherwise switched off.
    pub fn with_solver(self) -> Self {
        Self {
            uses_solver: true,
            ..self
        }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// Copies a file or folder of this repository, such as `harnesses/shlex`, to the same place in the project.
    pub fn copy_from_repository(&self, relative: impl AsRef<Path>) {
        let (relative, source) = (relative.as_ref(), repository().join(&relative));
        if source.is_file() {
            self.write(relative, fs::read(source).unwrap());
        } else if !source.ends_with("target") {
            for entry in fs::read_dir(source).unwrap() {
                self.copy_from_repository(relative.join(entry.unwrap().file_name()));
            }
        }
    }

    /// Any program, set to run in the project with twinfuzz and the optional toolchains on PATH.
    pub fn program(&self, name: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(name);
        command
            .current_dir(self.folder.path())
            .env("PATH", search_path());
        if !self.uses_solver {
            // Many tests need a survivor, and a solver would prove it equivalent.
            command.env("TWINFUZZ_SOLVER", "none");
        }
        if std::env::var_os("TWINFUZZ_CACHE").is_none() {
            command.env(
                "TWINFUZZ_CACHE",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            );
        }
        for name in [
            "GITHUB_ACTIONS",
            "GITHUB_STEP_SUMMARY",
            "GITHUB_WORKSPACE",
            "VIRTUAL_ENV",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// twinfuzz with `arguments`, which are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_twinfuzz"));
        command.args(shlex::split(arguments).expect("the quotes are balanced"));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs with `--json`.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Report {
        Run::of(self.command(arguments).arg("--json")).report()
    }

    /// Runs a bash script that stops at its first failure.
    pub fn shell(&self, script: &str) -> Run {
        Run::of(
            self.program("bash")
                .args(["-e", "-o", "pipefail", "-c", script]),
        )
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// stdout, then stderr.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "the output was:\n{}", self.text());
        self
    }

    /// Asserts that stdout or stderr holds `part`.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(
            self.text().contains(part),
            "{part:?} is not in:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn report(self) -> Report {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => Report { run: self, json },
            Err(error) => panic!("stdout is not JSON ({error}):\n{}", self.text()),
        }
    }
}

impl Report {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        Self {
            run: self.run.exits(code),
            json: self.json,
        }
    }

    /// The first pair.
    pub fn pair(&self) -> &Value {
        &self.json["pairs"][0]
    }

    /// One field of each pair, as an array.
    pub fn of_pairs(&self, field: &str) -> Value {
        let pairs = self.json["pairs"].as_array().unwrap();
        pairs.iter().map(|pair| pair[field].clone()).collect()
    }

    /// As [`Self::column`], for all the pairs.
    pub fn whole_column(&self, list: &str, field: &str) -> Vec<Value> {
        let lists = self.of_pairs(list);
        let items = lists
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it.as_array().unwrap());
        items.map(|item| item[field].clone()).collect()
    }

    /// One field of each item in a list of the first pair, as an array: `column("gaps", "kind") == json!(["flaky"])`.
    #[track_caller]
    pub fn column(&self, list: &str, field: &str) -> Value {
        let items = self.pair()[list]
            .as_array()
            .unwrap_or_else(|| panic!("no {list} in:\n{}", self.run.text()));
        items.iter().map(|item| item[field].clone()).collect()
    }
}
