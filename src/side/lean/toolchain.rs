//! Finds the Lean that a file is built with, and keeps twinfuzz's own Lean modules compiled for it.

use crate::control::{Control, Progress};
use crate::error::{Context, Error, Result};
use crate::side::cache::{Cache, key};
use crate::side::driven::{abridged, find_program, printed, stamp, write};
use crate::worker::{Program, run_tool};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

const MISSING: &str = "Lean is not installed, or not on PATH. Install it with elan (https://lean-lang.org/install), \
                       or with `conda install -c conda-forge lean4`.";

/// Runs Lean's tools, within a time limit if there is one.
#[derive(Clone)]
pub struct Runner {
    pub control: Control,
    pub deadline: Option<Instant>,
}

impl Runner {
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn run(&self, command: Command) -> Result<Output> {
        let limit = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        run_tool(command, MISSING, limit, &self.control)
    }

    /// What `command` prints. If it fails, the error is `failure` and its complaints.
    pub fn ask(&self, command: Command, failure: &str) -> Result<String> {
        let output = self.run(command)?;
        if !output.status.success() {
            return Err(Error::User(format!("{failure}:\n{}", abridged(&printed(&output)))));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// `lean` or `lake`, to run in `folder`: elan picks the version from there.
pub fn tool(name: &str, folder: &Path) -> Result<Command> {
    let elan = std::env::var_os("ELAN_HOME").map(PathBuf::from).or(std::env::home_dir().map(|home| home.join(".elan")));
    let found = find_program(name, elan.map(|elan| elan.join("bin")));
    let mut command = Command::new(found.ok_or_else(|| Error::User(MISSING.into()))?);
    command.current_dir(folder);
    Ok(command)
}

#[derive(Clone, PartialEq)]
pub struct Toolchain {
    pub prefix: PathBuf,
}

impl Toolchain {
    pub fn library(&self) -> PathBuf {
        self.prefix.join("lib/lean")
    }

    /// Changes when the toolchain does.
    pub fn identity(&self) -> String {
        stamp(&self.library().join("Init/Prelude.olean")) + &stamp(&self.prefix.join("bin/lean"))
    }

    /// `lean`, finding modules in `search_path` and in its own library.
    pub fn lean(&self, search_path: &[PathBuf], arguments: impl IntoIterator<Item = OsString>) -> Result<Program> {
        let search_path = std::env::join_paths(search_path).context(|| "Lean cannot search a folder named with `:`")?;
        let environment = vec![("LEAN_PATH".into(), search_path), ("LEAN_BACKTRACE".into(), "0".into())];
        Ok(Program {
            path: self.prefix.join("bin/lean"),
            arguments: arguments.into_iter().collect(),
            environment,
            folder: None,
        })
    }

    /// The folder of the compiled `modules`, which are names under `Twinfuzz` and their source, each after its
    /// imports. `lean --run` on its `Main.lean` runs the last.
    pub fn kit(&self, modules: &[(&str, &str)], cache: &Cache, control: &Control) -> Result<PathBuf> {
        let identity = self.identity();
        let name = format!("lean/kit-{}", key(modules.iter().map(|(_, text)| *text).chain([identity.as_str()])));
        cache.entry(&name, control, |folder| {
            control.report(Progress::Step("preparing Lean (only once)".into()));
            let runner = Runner { control: control.clone(), deadline: None };
            for (name, text) in modules {
                let source = folder.join(format!("Twinfuzz/{name}.lean"));
                write(&source, text)?;
                write(&folder.join("Main.lean"), format!("import Twinfuzz.{name}\n"))?;
                let arguments = ["-R".into(), folder.into(), "-o".into(), source.with_extension("olean"), source];
                let command = self.lean(&[folder.to_owned()], arguments.map(OsString::from))?.command();
                runner
                    .ask(command, "twinfuzz is made for Lean 4.33, and its own modules do not compile with this one")?;
            }
            Ok(())
        })
    }
}
