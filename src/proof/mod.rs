//! Audits a Lean proof: it must build, prove what was stated, and rest on the standard axioms alone.
//!
//! The statement is summed up before any code of the proof runs. The proof is then compiled, and judged as data
//! by `runtime/lean/Twinfuzz/Audit.lean` in another process. Nothing that the proof prints is believed.

mod checker;
mod verdict;

pub use verdict::{Audit, Finding, Rule, Verdict};

use crate::control::Control;
use crate::error::{Error, Result};
use crate::pair::current_folder;
use crate::side::lean::{Runner, Source};
use checker::{Compiled, Judged, Statement};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub const DEFAULT_SECONDS: f64 = 300.0;

pub struct Request {
    pub statement: PathBuf,
    pub proof: PathBuf,
    /// An empty list stands for every theorem of the statement.
    pub theorems: Vec<String>,
    /// For the statement, and again for the proof.
    pub time: Duration,
}

/// A fault of the statement is an error; one of the proof is a finding.
pub fn audit(request: &Request, control: &Control) -> Result<Audit> {
    let start = Instant::now();
    let statement = Source::read(&request.statement, &BTreeMap::new())?;
    let proof = Source::read(&request.proof, &BTreeMap::new())?;
    let mut auditor = Auditor { request, control, root: current_folder()?, sources: BTreeMap::new() };
    let statement = auditor.read_statement(&statement)?;
    let judged = auditor.judge(&proof, &statement)?;
    let (stated, sources) = (statement.stated, auditor.sources);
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

struct Auditor<'a> {
    request: &'a Request,
    control: &'a Control,
    root: PathBuf,
    /// Of the files that were compiled so far.
    sources: BTreeMap<String, String>,
}

impl Auditor<'_> {
    fn read_statement(&mut self, file: &Source) -> Result<Statement> {
        let runner = self.timed();
        let compiled = Compiled::of(file, &self.root, &runner).map_err(|error| self.explained(error, file, &runner))?;
        self.sources.extend(compiled.digests(&self.root));
        // Building the checker is not on the clock.
        let kit = compiled.kit(self.control)?;
        let runner = self.timed();
        let statement = compiled.into_statement(&self.request.theorems, kit, &self.root, &runner);
        statement.map_err(|error| self.explained(error, file, &runner))
    }

    fn judge(&mut self, proof: &Source, statement: &Statement) -> Result<Judged> {
        self.sources.extend([proof.digest(&self.root)]);
        let runner = self.timed();
        let (rule, error) = match Compiled::of(proof, &self.root, &runner) {
            Err(error) => (Rule::Build, error),
            Ok(compiled) if !compiled.has_toolchain_of(statement) => {
                (Rule::Build, Error::User("its project uses another Lean than the statement's".into()))
            }
            Ok(compiled) => {
                self.sources.extend(compiled.digests(&self.root));
                match compiled.judge(statement, &self.root, &runner) {
                    Ok(judged) => return Ok(judged),
                    Err(error) => (Rule::Kernel, error),
                }
            }
        };
        match self.explained(error, proof, &runner) {
            Error::User(message) => {
                let rule = if runner.is_late() { Rule::Time } else { rule };
                let finding = Finding::of_file(rule, proof.shown(&self.root), message);
                Ok(Judged { findings: vec![finding], axioms: Vec::new() })
            }
            other => Err(other),
        }
    }

    fn timed(&self) -> Runner {
        Runner { control: self.control.clone(), deadline: Instant::now().checked_add(self.request.time) }
    }

    /// After the deadline, the cause of a failure is the time.
    fn explained(&self, error: Error, file: &Source, runner: &Runner) -> Error {
        match error {
            Error::User(_) if runner.is_late() => {
                let (file, seconds) = (file.shown(&self.root), self.request.time.as_secs_f64());
                Error::User(format!("{file} took more than {seconds} s to check; --time allows more"))
            }
            error => error,
        }
    }
}
