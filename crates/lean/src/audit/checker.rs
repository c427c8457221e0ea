//! Has `guest/Twinfuzz/Audit.lean` look at a compiled file.

use super::build::Build;
use super::trust::TrustBase;
use super::{Finding, temporary_folder};
use crate::{Runner, module_path};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::path::Path;
use tempfile::TempDir;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};

const KIT: [(&str, &str); 2] = [
    ("World", include_str!("../../guest/Twinfuzz/World.lean")),
    ("Audit", include_str!("../../guest/Twinfuzz/Audit.lean")),
];

pub struct Checker<'a> {
    base: &'a TrustBase,
    /// Holds the compiled checker, and the statement's summary. No code of the proof can write here.
    folder: TempDir,
}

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

#[derive(Deserialize)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub axioms: Vec<String>,
}

impl<'a> Checker<'a> {
    /// It is compiled for each audit, as the cache is no part of the trust base.
    pub fn build(base: &'a TrustBase, control: &Control) -> Result<Self> {
        let folder = temporary_folder()?;
        base.toolchain.build_kit(&KIT, folder.path(), control)?;
        Ok(Self { base, folder })
    }

    /// Sums `statement` up as one of `theorems`; none stands for all.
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

    /// The user's modules are named by their files, and the search path holds only the trust base. So none of them
    /// can pass for a trusted module.
    fn run<T: DeserializeOwned>(
        &self,
        step: &str,
        build: &Build,
        theorems: &[String],
        runner: &Runner,
    ) -> Result<T> {
        let (kit, toolchain) = (self.folder.path(), &self.base.toolchain);
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let search_path = [vec![toolchain.library()], self.base.package_builds()].concat();
        let olean = |name: &str| text(&build.path(module_path(name, "olean")));
        let job = json!({
            "step": step,
            "summary": text(&kit.join("summary")),
            "searchPath": search_path.iter().map(|folder| text(folder)).collect::<Vec<_>>(),
            "trusted": build.trusted,
            "own": build.modules.iter().map(|module| (&module.name, olean(&module.name))).collect::<Vec<_>>(),
            "theorems": theorems,
        });
        std::fs::write(kit.join("job.json"), job.to_string()).context(|| kit.display())?;
        let arguments = [
            "--run".into(),
            kit.join("Main.lean").into(),
            kit.join("job.json").into(),
        ];
        let printed = runner.ask(
            toolchain.lean(&[kit.to_owned()], arguments)?.command(),
            "the checker cannot load it",
        )?;
        serde_json::from_str(&printed)
            .map_err(|error| Error::Bug(format!("the checker printed {printed:?}: {error}")))
    }
}
