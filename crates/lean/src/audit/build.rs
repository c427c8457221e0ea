//! Compiles an audited file and the user's modules that it imports, from source and in the sandbox.
//!
//! Compiling Lean runs the file's own code. So each module can write only in a folder of its own,
//! and its compiled files are then copied to a folder that none can write in.

use super::submission::Submission;
use super::temporary_folder;
use super::trust::TrustBase;
use crate::compiler::Compiler;
use crate::imports::{Imports, Module};
use crate::module_names::{find_source, module_path};
use crate::runner::Runner;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::driven::Source;

/// The statement and the proof are both compiled under this name, so that their private names are
/// the same.
const MODULE: &str = "TwinfuzzAudited";

/// The endings of the files that Lean makes of a module.
const ARTIFACTS: [&str; 5] = ["olean", "olean.server", "olean.private", "ir", "ir.sig"];

pub struct Build {
    /// The user's modules, each after its imports. The audited file is the last.
    pub modules: Vec<Module>,
    /// The modules of the trust base that they import.
    pub trusted: BTreeSet<String>,
    /// Where Lean finds all that they import.
    pub search_path: Vec<PathBuf>,
    /// Holds the compiled modules. No code of the user's can write here.
    folder: TempDir,
}

impl Build {
    /// Compiles `file`. Messages show paths from `root`.
    pub fn of(
        file: Source,
        submission: &Submission,
        base: &TrustBase,
        root: &Path,
        runner: &Runner,
    ) -> Result<Self> {
        Self::of_modules(file, true, submission, base, root, runner)
    }

    /// Compiles only what `file` imports, so that the file itself may have errors.
    pub fn of_imports(
        file: Source,
        base: &TrustBase,
        root: &Path,
        runner: &Runner,
    ) -> Result<Self> {
        Self::of_modules(file, false, &Submission::default(), base, root, runner)
    }

    fn of_modules(
        file: Source,
        compiles_file: bool,
        submission: &Submission,
        base: &TrustBase,
        root: &Path,
        runner: &Runner,
    ) -> Result<Self> {
        runner
            .control
            .report(Progress::Step(format!("building {}", file.shown(root))));
        let source_folders = [submission.source_folders.clone(), base.own_folders()].concat();
        let own_source = |name: &str| {
            let file = module_path(name, "lean");
            let is_named = |it: &&Source| it.path.file_name() == Some(file.as_os_str());
            if let Some(generated) = base.generated.iter().find(is_named) {
                return Ok(Some(generated.clone()));
            }
            if base.has_in_package(name, runner)? {
                return Ok(None);
            }
            find_source(name, &source_folders)
                .map(|path| Source::read(&path, &BTreeMap::new()))
                .transpose()
        };
        let Imports {
            own: mut modules,
            external,
        } = Imports::of(&file, &base.toolchain, runner, own_source)?;
        modules.push(Module {
            name: MODULE.into(),
            source: file,
        });
        let library_flags = base.build_packages(external.iter(), runner)?;

        let folder = temporary_folder()?;
        let search_path = [
            vec![base.toolchain.library(), folder.path().to_owned()],
            base.package_builds(),
        ]
        .concat();
        let compiler = Compiler {
            toolchain: &base.toolchain,
            search_path: &search_path,
            copies: folder.path(),
            root,
        };
        for module in modules
            .iter()
            .filter(|it| compiles_file || it.name != MODULE)
        {
            let option_flags = option_flags(module, submission, base, runner)?;
            // Each module has a sandbox of its own, so that none can plant a file where the next is
            // put.
            let output = temporary_folder()?;
            let flags = [option_flags, library_flags.clone()].concat();
            compiler.compile(
                module,
                &flags,
                output.path(),
                &runner.confined_to(output.path()),
            )?;
            collect(&module.name, output.path(), folder.path())
                .context(|| "cannot copy the compiled module")?;
        }
        Ok(Self {
            modules,
            trusted: external,
            search_path,
            folder,
        })
    }

    pub fn file(&self) -> &Source {
        &self
            .modules
            .last()
            .expect("the audited file is a module")
            .source
    }

    pub fn path(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.folder.path().join(name.as_ref())
    }

    /// The SHA-256 of each import.
    pub fn import_digests(&self, root: &Path) -> impl Iterator<Item = (String, String)> {
        self.modules
            .iter()
            .rev()
            .skip(1)
            .map(|module| module.source.digest(root))
    }
}

/// The options of the proof's own lakefile apply to the modules that came with the proof. All
/// others get those of the statement's.
fn option_flags(
    module: &Module,
    submission: &Submission,
    base: &TrustBase,
    runner: &Runner,
) -> Result<Vec<OsString>> {
    let path = &module.source.path;
    let is_submitted = submission
        .source_folders
        .iter()
        .any(|folder| path.starts_with(folder));
    match &submission.option_flags {
        Some(flags) if is_submitted || module.name == MODULE => Ok(flags.clone()),
        _ => base.option_flags(path, runner),
    }
}

/// Takes a module's compiled files out of its sandbox. They are copied, not moved: a process that
/// the module left running may still hold them open.
fn collect(module: &str, from: &Path, to: &Path) -> io::Result<()> {
    for file in ARTIFACTS.map(|extension| module_path(module, extension)) {
        if from.join(&file).is_file() {
            fs::copy(from.join(&file), to.join(&file))?;
        }
    }
    Ok(())
}
