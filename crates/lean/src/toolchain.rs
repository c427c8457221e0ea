//! Finds the Lean that a file is built with, and keeps twinfuzz's own Lean modules compiled for it.

use crate::modules::module_path;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;
use twinfuzz_base::cache::{Cache, key};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::{find_program, stamp, write};
use twinfuzz_base::linux::confine;
use twinfuzz_base::tool::run_tool;
use twinfuzz_base::tool::{abridged, printed};
use twinfuzz_side::worker::Program;

const MISSING: &str = "Lean is not installed, or not on PATH. Install it with elan (https://lean-lang.org/install), \
                       or with `conda install -c conda-forge lean4`.";

/// Runs Lean's tools, within a time limit if there is one.
#[derive(Clone)]
pub struct Runner {
    pub control: Control,
    pub deadline: Option<Instant>,
    /// If set, the tools can write only in this folder.
    sandbox: Option<PathBuf>,
}

impl Runner {
    pub fn new(control: &Control, deadline: Option<Instant>) -> Self {
        Self {
            control: control.clone(),
            deadline,
            sandbox: None,
        }
    }

    pub fn confined_to(&self, folder: &Path) -> Self {
        Self {
            sandbox: Some(folder.to_owned()),
            ..self.clone()
        }
    }

    pub fn is_late(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn run(&self, mut command: Command) -> Result<Output> {
        if let Some(folder) = &self.sandbox {
            confine(&mut command, folder)?;
        }
        let limit = self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()));
        run_tool(command, MISSING, limit, &self.control)
    }

    /// What `command` prints. If it fails, the error is `failure` and its complaints.
    pub fn ask(&self, command: Command, failure: &str) -> Result<String> {
        let output = self.run(command)?;
        if !output.status.success() {
            return Err(Error::Build(format!(
                "{failure}:\n{}",
                abridged(&printed(&output))
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

#[derive(Clone)]
pub struct Toolchain {
    pub prefix: PathBuf,
}

impl Toolchain {
    /// The Lean that runs in `folder`: elan picks the version from there.
    pub fn of_folder(folder: &Path, runner: &Runner) -> Result<Self> {
        let elan = std::env::var_os("ELAN_HOME").map(PathBuf::from);
        let elan = elan.or(std::env::home_dir().map(|home| home.join(".elan")));
        let lean = find_program("lean", elan.map(|elan| elan.join("bin")));
        let mut command = Command::new(lean.ok_or_else(|| Error::Toolchain(MISSING.into()))?);
        command.current_dir(folder).arg("--print-prefix");
        Ok(Self {
            prefix: runner.ask(command, "Lean does not start")?.trim().into(),
        })
    }

    pub fn version(&self, runner: &Runner) -> Result<String> {
        let command = self.lean(&[], ["--short-version".into()])?.command();
        Ok(runner
            .ask(command, "Lean does not start")?
            .trim()
            .to_owned())
    }

    /// Whether the module is one of Lean's own.
    pub fn has(&self, module: &str) -> bool {
        self.library().join(module_path(module, "olean")).is_file()
    }

    pub fn library(&self) -> PathBuf {
        self.prefix.join("lib/lean")
    }

    /// Changes when the toolchain does.
    pub fn identity(&self) -> String {
        stamp(&self.library().join("Init/Prelude.olean")) + &stamp(&self.prefix.join("bin/lean"))
    }

    /// `lean`, finding modules in `search_path` and in its own library.
    pub fn lean(
        &self,
        search_path: &[PathBuf],
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Result<Program> {
        let search_path = std::env::join_paths(search_path)
            .context(|| "Lean cannot search a folder named with `:`")?;
        let environment = vec![
            ("LEAN_PATH".into(), search_path),
            ("LEAN_BACKTRACE".into(), "0".into()),
        ];
        Ok(Program {
            path: self.prefix.join("bin/lean"),
            arguments: arguments.into_iter().collect(),
            environment,
            folder: None,
        })
    }

    /// The folder in the cache that [`Self::build_kit`] has filled.
    pub fn kit(
        &self,
        modules: &[(&str, &str)],
        cache: &Cache,
        control: &Control,
    ) -> Result<PathBuf> {
        let identity = self.identity();
        let name = format!(
            "lean/kit-{}",
            key(modules
                .iter()
                .map(|(_, text)| *text)
                .chain([identity.as_str()]))
        );
        cache.entry(&name, control, |folder| {
            control.report(Progress::Step("preparing Lean (only once)".into()));
            self.build_kit(modules, folder, control)
        })
    }

    /// Compiles `modules` into `folder`. They are names under `Twinfuzz` and their source, each after its imports.
    /// `lean --run` on the folder's `Main.lean` runs the last.
    pub fn build_kit(
        &self,
        modules: &[(&str, &str)],
        folder: &Path,
        control: &Control,
    ) -> Result<()> {
        let runner = Runner::new(control, None);
        for (name, text) in modules {
            let source = folder.join(format!("Twinfuzz/{name}.lean"));
            write(&source, text)?;
            write(
                &folder.join("Main.lean"),
                format!("import Twinfuzz.{name}\n"),
            )?;
            let arguments = [
                "-R".into(),
                folder.into(),
                "-o".into(),
                source.with_extension("olean"),
                source,
            ];
            let command = self
                .lean(&[folder.to_owned()], arguments.map(OsString::from))?
                .command();
            runner.ask(
                command,
                "twinfuzz is made for Lean 4.33, and its own modules do not compile with this one",
            )?;
        }
        Ok(())
    }
}
