//! Runs the checker, `guest/Twinfuzz/Audit.lean`, on a compiled statement and then on a compiled
//! proof. Each run is a process of its own, which takes a job as JSON and prints JSON.

use super::build::Build;
use super::report::Finding;
use super::temporary_folder;
use super::trust::TrustBase;
use crate::module_names::module_path;
use crate::runner::Runner;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::path::Path;
use std::time::Instant;
use tempfile::TempDir;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};

const GUEST: [(&str, &str); 2] = [
    ("Loaded", include_str!("../../guest/Twinfuzz/Loaded.lean")),
    ("Audit", include_str!("../../guest/Twinfuzz/Audit.lean")),
];

pub struct Checker<'a> {
    base: &'a TrustBase,
    /// Holds the compiled checker, and the statement's summary. No code of the proof can write
    /// here.
    folder: TempDir,
}

/// What the checker found in the statement.
#[derive(Deserialize)]
pub struct Stated {
    pub theorems: Vec<String>,
    /// Definitions to which the statement gives other code to run.
    pub replaced: Vec<String>,
    /// Declarations with a `sorry` in their type or their value, and not just in a theorem's proof.
    pub unfinished: Vec<String>,
    /// Whether an `example` is among `theorems`.
    pub has_examples: bool,
}

/// What the checker found in the proof.
#[derive(Deserialize)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub axioms: Vec<String>,
}

impl<'a> Checker<'a> {
    /// Compiles the checker. That is done for each audit, as the cache is no part of the trust
    /// base.
    pub fn build(base: &'a TrustBase, control: &Control) -> Result<Self> {
        let folder = temporary_folder()?;
        base.toolchain.build_guest(&GUEST, folder.path(), control)?;
        Ok(Self { base, folder })
    }

    /// Saves a summary of `theorems` in `statement`, for [`Self::judge`]. An empty list stands for
    /// every theorem.
    pub fn record(
        &self,
        statement: &Build,
        theorems: &[String],
        root: &Path,
        runner: &Runner,
    ) -> Result<Stated> {
        let stated: Result<Stated, String> = self.run("record", statement, theorems, runner)?;
        stated.context(|| statement.file().shown(root))
    }

    /// Holds `proof` to the statement that was recorded.
    pub fn judge(&self, proof: &Build, root: &Path, runner: &Runner) -> Result<Judged> {
        runner.control.report(Progress::Step(
            "replaying the proof through the kernel".into(),
        ));
        // The checker reads files that the proof's code could write, so it is confined too.
        let scratch = temporary_folder()?;
        let mut judged: Judged =
            self.run("judge", proof, &[], &runner.confined_to(scratch.path()))?;
        for finding in &mut judged.findings {
            let module = proof
                .modules
                .iter()
                .find(|module| Some(&module.name) == finding.module.as_ref());
            finding.file = module
                .map_or(proof.file(), |module| &module.source)
                .shown(root);
        }
        Ok(judged)
    }

    /// The user's modules are named by their files, and the search path holds only the trust base.
    /// So none of them can pass for a trusted module.
    fn run<T: DeserializeOwned>(
        &self,
        step: &str,
        build: &Build,
        theorems: &[String],
        runner: &Runner,
    ) -> Result<T> {
        let start = Instant::now();
        let folder = self.folder.path();
        let toolchain = &self.base.toolchain;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let search_path = [vec![toolchain.library()], self.base.package_builds()].concat();
        let olean = |name: &str| text(&build.path(module_path(name, "olean")));
        let own: Vec<_> = build
            .modules
            .iter()
            .map(|module| (&module.name, olean(&module.name)))
            .collect();
        let job = json!({
            "step": step,
            "summary": text(&folder.join("summary")),
            "searchPath": search_path.iter().map(|path| text(path)).collect::<Vec<_>>(),
            "trusted": build.trusted,
            "own": own,
            "theorems": theorems,
        });
        std::fs::write(folder.join("job.json"), job.to_string()).context(|| folder.display())?;
        let arguments = [
            "--run".into(),
            folder.join("Main.lean").into(),
            folder.join("job.json").into(),
        ];
        let printed = runner.ask(
            toolchain.lean(&[folder.to_owned()], arguments)?.command(),
            "the checker cannot load it",
        )?;
        tracing::debug!(step, elapsed = ?start.elapsed(), "ran the audit's checker");
        serde_json::from_str(&printed)
            .map_err(|error| Error::Bug(format!("the checker printed {printed:?}: {error}")))
    }
}
