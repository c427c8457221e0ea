//! Finds the Lean that a file is built with, and compiles twinfuzz's guest modules with it.

use crate::module_names::module_path;
use crate::runner::{MISSING, Runner};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use twinfuzz_base::cache::{Cache, key};
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::{find_program, stamp, write};
use twinfuzz_side::worker::Program;

#[derive(Clone)]
pub struct Toolchain {
    /// The folder that holds its `bin` and `lib`.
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
        let prefix = PathBuf::from(runner.ask(command, "Lean does not start")?.trim());
        tracing::debug!(prefix = %prefix.display(), "found Lean");
        Ok(Self { prefix })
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

    /// A part of cache keys, which changes when the toolchain does.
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

    /// The folder in the cache that [`Self::build_guest`] has filled with `modules`.
    pub fn cached_guest(
        &self,
        modules: &[(&str, &str)],
        cache: &Cache,
        control: &Control,
    ) -> Result<PathBuf> {
        let identity = self.identity();
        let texts = modules.iter().map(|(_, text)| *text);
        let name = format!("lean/kit-{}", key(texts.chain([identity.as_str()])));
        cache.entry(&name, control, |folder| {
            control.report(Progress::Step("preparing Lean (only once)".into()));
            self.build_guest(modules, folder, control)
        })
    }

    /// Compiles `modules` into `folder`. They are names under `Twinfuzz` and their source, each
    /// after its imports. `lean --run` on the folder's `Main.lean` runs the last.
    pub fn build_guest(
        &self,
        modules: &[(&str, &str)],
        folder: &Path,
        control: &Control,
    ) -> Result<()> {
        let start = Instant::now();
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
        tracing::debug!(
            modules = modules.len(),
            elapsed = ?start.elapsed(),
            "compiled the Lean guest"
        );
        Ok(())
    }
}
