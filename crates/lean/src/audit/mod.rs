//! Audits a Lean proof: it must build, prove what was stated, and rest on the standard axioms
//! alone.
//!
//! The proof may be hostile, and compiling it runs its code. So the order matters:
//!
//! 1. `trust` finds the trust base, which is the toolchain and the packages of the statement's
//!    project.
//! 2. `build` compiles the statement, and `checker` saves a summary of it. No code of the proof has
//!    run yet.
//! 3. `submission` finds the proof's sources, and `build` compiles them in a sandbox.
//! 4. `checker` reads the compiled proof as data, in another process, and holds it to the summary.
//!
//! Nothing that the proof prints is believed, and no earlier build but those of the trust base.

pub(crate) mod build;
mod checker;
mod examples;
mod report;
pub(crate) mod submission;
pub(crate) mod trust;

pub use report::{Audit, Finding, Rule, Trusted, Verdict};

use crate::runner::Runner;
use build::Build;
use checker::{Checker, Judged, Stated};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use submission::Submission;
use tempfile::TempDir;
use trust::TrustBase;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::current_folder;
use twinfuzz_side::driven::Source;

/// The default of [`Request::time`].
pub const DEFAULT_SECONDS: f64 = 300.0;

pub struct Request {
    pub statement: PathBuf,
    pub proof: PathBuf,
    /// An empty list stands for every theorem of the statement.
    pub theorems: Vec<String>,
    /// The time limit for the statement, and again for the proof.
    pub time: Duration,
}

/// Audits the proof. A fault of the statement is an error, while one of the proof is a finding.
pub fn audit(request: &Request, control: &Control) -> Result<Audit> {
    let proof = Source::read(&request.proof, &BTreeMap::new())?;
    audit_text(request, proof, control)
}

/// Audits a text that stands in for the request's proof.
pub fn audit_text(request: &Request, proof: Source, control: &Control) -> Result<Audit> {
    audit_in(request, proof, &[], control)
}

/// The `generated` texts stand in for the files at their paths. If the statement is one of them, lake
/// is not asked: other modules are sought beside it, and nothing is written there.
pub(crate) fn audit_in(
    request: &Request,
    proof: Source,
    generated: &[Source],
    control: &Control,
) -> Result<Audit> {
    let start = Instant::now();
    let (statement, asks_lake) = match generated.iter().find(|it| it.path == request.statement) {
        Some(statement) => (statement.clone(), false),
        None => (Source::read(&request.statement, &BTreeMap::new())?, true),
    };
    let root = current_folder()?;
    let sources = [statement.digest(&root), proof.digest(&root)].into();
    let mut auditor = Auditor {
        request,
        control,
        root,
        sources,
    };

    let runner = auditor.timed();
    let mut base = TrustBase::of(&statement, asks_lake, &runner)
        .map_err(|error| auditor.explained(error, &statement, &runner))?;
    base.generated = generated.to_vec();
    let (checker, stated) = auditor.read_statement(&statement, &base, &runner)?;
    let trusted = base.listed(&auditor.root, &Runner::new(control, None))?;
    let proof = if stated.has_examples {
        examples::named(&proof)
    } else {
        proof
    };
    let judged = auditor.judge(&proof, &base, &checker)?;
    Ok(Audit {
        format: 1,
        verdict: if judged.findings.is_empty() {
            Verdict::Accept
        } else {
            Verdict::Reject
        },
        notes: notes(&stated),
        theorems: stated.theorems,
        axioms: judged.axioms,
        findings: judged.findings,
        trusted,
        sources: auditor.sources,
        seconds: start.elapsed().as_secs_f64(),
    })
}

fn notes(stated: &Stated) -> Vec<String> {
    let replaced = stated.replaced.iter().map(|name| {
        format!("{name} runs other code (`implemented_by` or `extern`) than the theorem is about")
    });
    let unfinished = stated.unfinished.iter().map(|name| {
        format!("the statement leaves {name}, or a part of it, to the proof: read how it is filled")
    });
    replaced.chain(unfinished).collect()
}

pub(crate) fn temporary_folder() -> Result<TempDir> {
    tempfile::tempdir().context(|| "cannot make a temporary folder")
}

struct Auditor<'a> {
    request: &'a Request,
    control: &'a Control,
    root: PathBuf,
    /// The SHA-256 of the two files, and of the imports that were compiled so far.
    sources: BTreeMap<String, String>,
}

impl Auditor<'_> {
    fn read_statement<'b>(
        &mut self,
        file: &Source,
        base: &'b TrustBase,
        runner: &Runner,
    ) -> Result<(Checker<'b>, Stated)> {
        let build = Build::of(
            examples::named(file),
            &Submission::default(),
            base,
            &self.root,
            runner,
        );
        let build = build.map_err(|error| self.explained(error, file, runner))?;
        self.sources.extend(build.import_digests(&self.root));
        // Building the checker is not on the clock.
        let checker = Checker::build(base, self.control)?;
        let runner = self.timed();
        let stated = checker.record(&build, &self.request.theorems, &self.root, &runner);
        Ok((
            checker,
            stated.map_err(|error| self.explained(error, file, &runner))?,
        ))
    }

    /// Builds and checks the proof. If either step fails, that is a finding, unless it was
    /// interrupted or met a bug of ours.
    fn judge(&mut self, proof: &Source, base: &TrustBase, checker: &Checker) -> Result<Judged> {
        let runner = self.timed();
        let build = Submission::of(proof, base, &runner).and_then(|submission| {
            Build::of(proof.clone(), &submission, base, &self.root, &runner)
        });
        let (rule, error) = match build {
            Err(error) => (Rule::Build, error),
            Ok(build) => {
                self.sources.extend(build.import_digests(&self.root));
                match checker.judge(&build, &self.root, &runner) {
                    Ok(judged) => return Ok(judged),
                    Err(error) => (Rule::Kernel, error),
                }
            }
        };
        let error = self.explained(error, proof, &runner);
        if !error.is_users() {
            return Err(error);
        }
        let rule = if runner.is_late() { Rule::Time } else { rule };
        let finding = Finding::of_file(rule, proof.shown(&self.root), error.to_string());
        Ok(Judged {
            findings: vec![finding],
            axioms: Vec::new(),
        })
    }

    /// A runner whose time limit starts now.
    fn timed(&self) -> Runner {
        Runner::new(self.control, Instant::now().checked_add(self.request.time))
    }

    /// Replaces an error that came after the deadline with one that names the time as its cause.
    fn explained(&self, error: Error, file: &Source, runner: &Runner) -> Error {
        if !error.is_users() || !runner.is_late() {
            return error;
        }
        let file = file.shown(&self.root);
        let seconds = self.request.time.as_secs_f64();
        Error::Usage(format!(
            "{file} took more than {seconds} s to check; --time allows more"
        ))
    }
}
