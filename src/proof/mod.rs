//! Audits a Lean proof: it must build, prove what was stated, and rest on the standard axioms alone.
//!
//! The statement is summed up before any code of the proof runs. The proof is then compiled, and judged as data
//! by `runtime/lean/Twinfuzz/Audit.lean` in another process. Nothing that the proof prints is believed.

mod verdict;

pub use verdict::{Audit, Finding, Rule, Verdict};

use crate::control::{Control, Progress};
use crate::error::{Context, Error, Result};
use crate::side::cache::{Cache, sha256};
use crate::side::lean::{Module, Project, Runner, Source, is_dependency};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const DEFAULT_SECONDS: f64 = 300.0;

const KIT: [(&str, &str); 1] = [("Audit", include_str!("../runtime/lean/Twinfuzz/Audit.lean"))];

/// Both files are compiled under this name, so that their private names are the same.
const MODULE: &str = "Audited";

pub struct Request {
    pub statement: PathBuf,
    pub proof: PathBuf,
    /// None stands for every theorem of the statement.
    pub theorems: Vec<String>,
    /// For the statement, and again for the proof.
    pub time: Duration,
}

#[derive(Deserialize)]
struct Stated {
    theorems: Vec<String>,
    /// Definitions to which the statement gives other code to run.
    replaced: Vec<String>,
}

#[derive(Default, Deserialize)]
struct Judged {
    findings: Vec<Finding>,
    axioms: Vec<String>,
}

/// A fault of the statement is an error; one of the proof is a finding.
pub fn audit(request: &Request, control: &Control) -> Result<Audit> {
    let start = Instant::now();
    let root = std::env::current_dir().context(|| "cannot find the current folder")?;
    let statement = Source::read(&request.statement, &BTreeMap::new())?;
    let proof = Source::read(&request.proof, &BTreeMap::new())?;
    let timed = || Runner { control: control.clone(), deadline: Instant::now().checked_add(request.time) };
    let is_late = |runner: &Runner| runner.deadline.is_some_and(|deadline| Instant::now() >= deadline);
    let too_slow = |file: &Source| {
        format!("{} took more than {} s to check; --time allows more", file.shown(&root), request.time.as_secs_f64())
    };
    let in_time = |error, runner: &Runner| match error {
        Error::User(_) if is_late(runner) => Error::User(too_slow(&statement)),
        error => error,
    };

    let runner = timed();
    let trusted = Compiled::of(&statement, &root, &runner).map_err(|error| in_time(error, &runner))?;
    let kit = trusted.project.toolchain.kit(&KIT, &Cache::locate()?, control)?;
    let runner = timed();
    let stated = trusted.check::<Result<Stated, String>>("record", &request.theorems, &kit, &runner);
    let stated = stated.map_err(|error| in_time(error, &runner))?.context(|| statement.shown(&root))?;
    // Held here, where code that runs while the proof compiles cannot change it.
    let summary = std::fs::read(trusted.summary()).context(|| "cannot read the statement's summary")?;
    let mut sources = trusted.digests(&root);
    sources.insert(proof.shown(&root), sha256(proof.text.as_bytes()));
    let toolchain = trusted.project.toolchain.clone();
    drop(trusted);

    let runner = timed();
    let rejected = |rule, error| match error {
        Error::User(message) => {
            let (rule, message) = if is_late(&runner) { (Rule::Time, too_slow(&proof)) } else { (rule, message) };
            Ok(Judged { findings: vec![Finding::of_file(rule, proof.shown(&root), message)], ..Judged::default() })
        }
        error => Err(error),
    };
    let judged = match Compiled::of(&proof, &root, &runner) {
        Err(error) => rejected(Rule::Build, error)?,
        Ok(compiled) if compiled.project.toolchain != toolchain => {
            rejected(Rule::Build, Error::User("its project uses another Lean than the statement's".into()))?
        }
        Ok(compiled) => {
            sources.extend(compiled.digests(&root));
            compiled.judge(&summary, &kit, &root, &runner).or_else(|error| rejected(Rule::Kernel, error))?
        }
    };
    let note = |name| format!("{name} runs other code (`implemented_by` or `extern`) than the theorem is about");
    Ok(Audit {
        format: 1,
        verdict: if judged.findings.is_empty() { Verdict::Accept } else { Verdict::Reject },
        theorems: stated.theorems,
        axioms: judged.axioms,
        findings: judged.findings,
        notes: stated.replaced.iter().map(note).collect(),
        sources,
        seconds: start.elapsed().as_secs_f64(),
    })
}

struct Compiled {
    project: Project,
    module: Module,
    folder: TempDir,
}

impl Compiled {
    fn of(file: &Source, root: &Path, runner: &Runner) -> Result<Self> {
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

    fn digests(&self, root: &Path) -> BTreeMap<String, String> {
        self.modules().map(|Module { source, .. }| (source.shown(root), sha256(source.text.as_bytes()))).collect()
    }

    fn summary(&self) -> PathBuf {
        self.folder.path().join("summary")
    }

    fn judge(&self, summary: &[u8], kit: &Path, root: &Path, runner: &Runner) -> Result<Judged> {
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
