//! Compiles a Lean file, and has `runtime/lean/Twinfuzz/Audit.lean` look at the result.

use super::Finding;
use crate::control::{Control, Progress};
use crate::error::{Context, Error, Result};
use crate::side::cache::Cache;
use crate::side::lean::{Module, Project, Runner, Source, Toolchain, is_dependency};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const KIT: [(&str, &str); 1] = [("Audit", include_str!("../runtime/lean/Twinfuzz/Audit.lean"))];

/// Both files are compiled under this name, so that their private names are the same.
const MODULE: &str = "Audited";

/// What a proof is held to.
pub struct Statement {
    pub stated: Stated,
    /// Held in memory, where code that runs while the proof compiles cannot change it.
    summary: Vec<u8>,
    /// The compiled checker.
    kit: PathBuf,
    toolchain: Toolchain,
}

#[derive(Deserialize)]
pub struct Stated {
    pub theorems: Vec<String>,
    /// Definitions to which the statement gives other code to run.
    pub replaced: Vec<String>,
}

#[derive(Deserialize)]
pub struct Judged {
    pub findings: Vec<Finding>,
    pub axioms: Vec<String>,
}

pub struct Compiled {
    project: Project,
    module: Module,
    folder: TempDir,
}

impl Compiled {
    pub fn of(file: &Source, root: &Path, runner: &Runner) -> Result<Self> {
        runner.control.report(Progress::Step(format!("building {}", file.shown(root))));
        let project = Project::around(file, &BTreeMap::new(), runner)?;
        let module = Module { name: MODULE.into(), source: file.clone() };
        let folder = tempfile::tempdir().context(|| "cannot make a temporary folder")?;
        project.compile(&module, folder.path(), root, runner)?;
        Ok(Self { project, module, folder })
    }

    fn modules(&self) -> impl Iterator<Item = &Module> {
        self.project.imports.iter().chain([&self.module])
    }

    pub fn digests(&self, root: &Path) -> BTreeMap<String, String> {
        self.modules().map(|module| module.source.digest(root)).collect()
    }

    fn summary(&self) -> PathBuf {
        self.folder.path().join("summary")
    }

    /// The compiled checker, for this file's toolchain.
    pub fn kit(&self, control: &Control) -> Result<PathBuf> {
        self.project.toolchain.kit(&KIT, &Cache::open()?, control)
    }

    /// Sums this file up as a statement of `theorems`; none stands for all. Its files go before any proof is compiled.
    pub fn into_statement(self, theorems: &[String], kit: PathBuf, root: &Path, runner: &Runner) -> Result<Statement> {
        let stated: Result<Stated, String> = self.check("record", theorems, &kit, runner)?;
        let stated = stated.context(|| self.module.source.shown(root))?;
        let summary = std::fs::read(self.summary()).context(|| "cannot read the statement's summary")?;
        Ok(Statement { stated, summary, kit, toolchain: self.project.toolchain })
    }

    pub fn has_toolchain_of(&self, statement: &Statement) -> bool {
        self.project.toolchain == statement.toolchain
    }

    /// Judges this file as a proof.
    pub fn judge(&self, Statement { summary, kit, .. }: &Statement, root: &Path, runner: &Runner) -> Result<Judged> {
        runner.control.report(Progress::Step("replaying the proof through the kernel".into()));
        std::fs::write(self.summary(), summary).context(|| "cannot write the statement's summary")?;
        let mut judged: Judged = self.check("judge", &[], kit, runner)?;
        for finding in &mut judged.findings {
            let module = self.modules().find(|module| Some(&module.name) == finding.module.as_ref());
            finding.file = module.unwrap_or(&self.module).source.shown(root);
        }
        Ok(judged)
    }

    /// The checker's own imports come from the toolchain alone, and no module of the user's can hide one of those.
    fn check<T: DeserializeOwned>(&self, step: &str, theorems: &[String], kit: &Path, runner: &Runner) -> Result<T> {
        let Project { toolchain, search_path, .. } = &self.project;
        let searched = [&[toolchain.library(), self.folder.path().to_owned()], &search_path[..]].concat();
        let trusted = searched.iter().take(1).chain(search_path.iter().filter(|folder| is_dependency(folder)));
        let joining = || "Lean cannot search a folder named with `:`";
        let [searched, trusted] = [std::env::join_paths(&searched), std::env::join_paths(trusted)];
        let fixed = ["--run".into(), kit.join("Main.lean").into(), step.into(), self.summary().into(), MODULE.into()];
        let arguments = fixed.into_iter().chain([searched.context(joining)?, trusted.context(joining)?]);
        let lean = toolchain.lean(&[kit.to_owned()], arguments.chain(theorems.iter().map(OsString::from)))?;
        let printed = runner.ask(lean.command(), "the checker cannot load it")?;
        serde_json::from_str(&printed).map_err(|error| Error::Bug(format!("the checker printed {printed:?}: {error}")))
    }
}
