//! Compiles a side's rewritten code, and withdraws whatever of ours the compiler refuses, until it
//! builds.
//!
//! After each failed compile it takes the cheapest way that makes progress:
//!
//! 1. If all errors are in additions of the harness, those are dropped.
//! 2. Otherwise the rewriter blames the probes and mutants that the errors point at.
//! 3. If that changes nothing, bisection finds one culprit, at the cost of several compiles.
//!
//! If the error stays with everything of ours taken out, the user's own code does not compile.

use super::bisect::first_cure;
use super::compiler::{Attempt, Built, ChangedFiles, Compiler};
use super::scope::ProbedFile;
use super::tools::Tools;
use crate::harness::additions::{self, Addition, Exported, Purpose};
use crate::mutants::{ErrorKey, Mark, Rewriter, Rewritten, planted_near};
use crate::paths::normalized;
use crate::source::project::Crate;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Instant;
use tracing::{debug, trace};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{BuildRequest, Instrumentation, Inventory};

/// After so many bisections in one build, whole functions and files are withdrawn, so that the
/// build ends.
const MAX_BISECTIONS: usize = 12;
/// If a site that breaks the build has so many mutants, the build is tried without each.
const FEW_MUTANTS: RangeInclusive<usize> = 2..=3;

pub struct Compiled {
    pub built: Built,
    pub inventory: Inventory,
    /// The compiler's message for each of the request's functions that cannot be called, by the
    /// function's index.
    pub refused: BTreeMap<Exported, String>,
}

/// Something of ours that a build can do without.
#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    Planted(Mark),
    /// An item of the harness, by its index.
    Addition(usize),
}

/// The text that is to be compiled, and all that may still be withdrawn from it.
pub struct CompileLoop<'a> {
    pub compiler: &'a mut dyn Compiler,
    pub tools: &'a Tools<'a>,
    pub request: &'a BuildRequest,
    pub crates: &'a [Crate],
    pub probed: &'a [ProbedFile<'a>],
    pub rewriter: &'a mut Rewriter,
    pub additions: Vec<Addition>,
}

impl CompileLoop<'_> {
    /// Runs the loop. It fails only if the user's own text does.
    pub fn compile(mut self) -> Result<Compiled> {
        let mut refused = BTreeMap::new();
        let mut bisections = 0;
        loop {
            let (attempt, rewritten) = self.attempt(&[])?;
            let hurried = bisections >= MAX_BISECTIONS;
            let (error, failure) = match attempt {
                Attempt::Built(built) => {
                    let inventory = rewritten.inventory;
                    return Ok(Compiled {
                        built,
                        inventory,
                        refused,
                    });
                }
                Attempt::Aborted(failure)
                    if self.request.instrumentation == Instrumentation::Plain =>
                {
                    return Err(failure);
                }
                Attempt::Aborted(failure) => (None, failure),
                Attempt::Failed(errors) => {
                    let (in_harness, mut others): (Vec<_>, Vec<_>) = errors
                        .into_iter()
                        .partition(|error| self.addition_behind(error).is_some());
                    if others.is_empty() {
                        for error in &in_harness {
                            if let Some(at) = self.addition_behind(error) {
                                self.withdraw_addition(at, &error.message, &mut refused);
                            }
                        }
                        continue;
                    }
                    let folder = &self.tools.mirror.top;
                    if !self.probed.is_empty()
                        && self.rewriter.blame(&others, folder, &rewritten, hurried)
                    {
                        continue;
                    }
                    let failure = self.tools.does_not_compile(&others);
                    (Some(others.swap_remove(0)), failure)
                }
            };
            bisections += 1;
            let cause = cause_of(error.as_ref(), &failure);
            debug!(cause, bisections, hurried, "blame found nothing, bisecting");
            match self.isolate(error.as_ref(), &rewritten, hurried)? {
                Some(Suspect::Planted(mark)) => self.rewriter.withdraw(mark, &rewritten, &cause),
                Some(Suspect::Addition(at)) => self.withdraw_addition(at, &cause, &mut refused),
                None => return Err(failure),
            }
        }
    }

    /// Compiles once, without what has been withdrawn and without `withheld`.
    fn attempt(&mut self, withheld: &[Suspect]) -> Result<(Attempt, Rewritten)> {
        let started = Instant::now();
        let marks = withheld.iter().filter_map(|suspect| match suspect {
            Suspect::Planted(mark) => Some(*mark),
            Suspect::Addition(_) => None,
        });
        let rewritten = self.rewriter.rewrite(&marks.collect::<Vec<_>>());
        let files = self.changed_files(&rewritten, withheld);
        let rewriting = started.elapsed();

        let attempt = self.compiler.compile(&files)?;
        let (outcome, errors) = match &attempt {
            Attempt::Built(_) => ("built", &[][..]),
            Attempt::Failed(errors) => ("failed", &errors[..]),
            Attempt::Aborted(_) => ("aborted", &[][..]),
        };
        let compiling = started.elapsed() - rewriting;
        debug!(
            outcome,
            errors = errors.len(),
            files = files.len(),
            withheld = withheld.len(),
            ?rewriting,
            ?compiling,
            "compiled"
        );
        for error in errors {
            trace!(error = error.rendered.as_ref().unwrap_or(&error.message));
        }
        Ok((attempt, rewritten))
    }

    /// Puts together the user's patch, the rewritten files and the harness.
    fn changed_files(&mut self, rewritten: &Rewritten, withheld: &[Suspect]) -> ChangedFiles {
        let mut files = self.request.overlay.clone();
        let mut changed_crates = BTreeSet::from([0]);
        for (probed, text) in self.probed.iter().zip(&rewritten.texts) {
            if *text != probed.file.text {
                files.insert(probed.file.path.clone(), text.clone());
                changed_crates.insert(probed.crate_index);
            }
        }
        let mut present = Vec::new();
        for (at, addition) in self.additions.iter_mut().enumerate() {
            if !withheld.contains(&Suspect::Addition(at)) {
                changed_crates.insert(addition.crate_index);
                present.push(addition);
            }
        }
        let mut links: Vec<_> = changed_crates
            .iter()
            .map(|&at| Addition::link(at, &self.crates[at]))
            .collect();
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for addition in present.into_iter().chain(&mut links) {
            let key = (addition.crate_index, addition.file.clone());
            by_file.entry(key).or_default().push(addition);
        }
        for ((at, path), here) in by_file {
            let originals = self.crates[at].files(&self.request.overlay);
            let original = originals.iter().find(|file| file.path == path);
            if let Some(text) = files.get(&path).or(original.map(|file| &file.text)) {
                let spliced = additions::splice(text.trim_start_matches('\u{feff}'), here);
                files.insert(path, spliced);
            }
        }
        files
    }

    /// The index of the addition that an error is in, unless no build can do without it.
    fn addition_behind(&self, error: &Diagnostic) -> Option<usize> {
        let user_path = |path: &str| normalized(&self.tools.user_path(path));
        self.additions.iter().position(|addition| {
            addition.purpose != Purpose::Wiring && addition.caused(error, &user_path)
        })
    }

    fn withdraw_addition(
        &mut self,
        at: usize,
        message: &str,
        refused: &mut BTreeMap<Exported, String>,
    ) {
        let addition = self.additions.remove(at);
        debug!(file = %addition.file.display(), cause = message, "withdrew part of the harness");
        trace!(code = addition.text);
        if let Purpose::Export(function) = addition.purpose {
            refused.insert(function, message.to_owned());
        }
    }

    /// Finds the smallest suspect that causes `error`, or else an abort, in the build of
    /// `rewritten` that was just made. It looks in the function that the error points into, then
    /// among whole files and additions, and then inside the guilty file.
    fn isolate(
        &mut self,
        error: Option<&Diagnostic>,
        rewritten: &Rewritten,
        hurried: bool,
    ) -> Result<Option<Suspect>> {
        let planted =
            |marks: Vec<Mark>| marks.into_iter().map(Suspect::Planted).collect::<Vec<_>>();
        if !hurried && let Some(error) = error {
            let near = planted(planted_near(error, &self.tools.mirror.top));
            if let Some(culprit) = self.least_among(&[], &near, Some(error), rewritten)? {
                return Ok(Some(culprit));
            }
        }
        let files =
            (0..self.probed.len()).filter(|&at| rewritten.texts[at] != self.probed[at].file.text);
        let mut coarse = planted(files.map(|at| Mark::File(at as u32)).collect());
        let additions =
            (0..self.additions.len()).filter(|&at| self.additions[at].purpose != Purpose::Wiring);
        coarse.extend(additions.map(Suspect::Addition));
        let Some(at) = first_cure(&coarse, |withheld| self.is_cured(withheld, error))? else {
            return Ok(None);
        };
        let inner = match coarse[at] {
            Suspect::Planted(Mark::File(file)) if !hurried => {
                planted(rewritten.planted_in(file as usize))
            }
            _ => Vec::new(),
        };
        Ok(self
            .least_among(&coarse[..at], &inner, error, rewritten)?
            .or(Some(coarse[at])))
    }

    /// Bisects `suspects`, in builds that also lack `withheld`. If the culprit is a site, it is
    /// narrowed to one mutant where that is enough.
    fn least_among(
        &mut self,
        withheld: &[Suspect],
        suspects: &[Suspect],
        error: Option<&Diagnostic>,
        rewritten: &Rewritten,
    ) -> Result<Option<Suspect>> {
        let Some(at) = first_cure(suspects, |more| {
            self.is_cured(&[withheld, more].concat(), error)
        })?
        else {
            return Ok(None);
        };
        if let Suspect::Planted(site) = suspects[at]
            && let mutants = rewritten.mutants_at(site)
            && FEW_MUTANTS.contains(&mutants.len())
        {
            for mutant in mutants.into_iter().map(Suspect::Planted) {
                if self.is_cured(&[withheld, &suspects[..at], &[mutant]].concat(), error)? {
                    return Ok(Some(mutant));
                }
            }
        }
        Ok(Some(suspects[at]))
    }

    /// Whether a build without `withheld` is rid of `error`. Other errors may take its place, as
    /// the compiler gets further.
    fn is_cured(&mut self, withheld: &[Suspect], error: Option<&Diagnostic>) -> Result<bool> {
        Ok(match (self.attempt(withheld)?.0, error) {
            (Attempt::Aborted(_), _) => false,
            (Attempt::Failed(errors), Some(error)) => !errors
                .iter()
                .any(|it| ErrorKey::of(it) == ErrorKey::of(error)),
            _ => true,
        })
    }
}

/// Returns the compiler's message, or that of the whole failure if it aborted without one.
fn cause_of(error: Option<&Diagnostic>, failure: &Error) -> String {
    match error {
        Some(error) => error.message.clone(),
        None => failure.to_string(),
    }
}
