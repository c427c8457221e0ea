//! Compiles a side's rewritten code, withdrawing whatever of ours the compiler refuses.

use crate::additions;
use crate::additions::{Addition, Purpose};
use crate::bisect::first_cure;
use crate::inputs::Read;
use crate::invocation::Invocation;
use crate::mutants::{ErrorKey, FileInScope, Mark, Rewriter, Rewritten, planted_near};
use crate::project::Crate;
use crate::shadow::Shadow;
use crate::support::Support;
use crate::toolchain::Toolchain;
use crate::tree::{File, normal};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Instrumentation, Inventory};

/// How many of the compiler's errors a message holds.
const SHOWN_ERRORS: usize = 3;
/// After so many bisections in one build, whole functions and files are withdrawn, so that the build ends.
const MOST_BISECTIONS: usize = 12;
/// If a site that breaks the build has so many mutants, the build is tried without each.
const FEW_MUTANTS: RangeInclusive<usize> = 2..=3;

/// The text of each file that differs from the user's, by the user's path.
pub type Files = BTreeMap<PathBuf, String>;

/// What one build works with.
pub struct Tools<'a> {
    pub context: &'a BuildContext,
    pub toolchain: &'a Toolchain,
    pub support: Support,
    pub shadow: Shadow,
    /// A folder for the compiler's products.
    pub output: &'a Path,
    /// The side's file or crate, as messages name it.
    pub shown: &'a str,
    /// Before any source was read.
    pub started: SystemTime,
}

impl Tools<'_> {
    /// The user's path for one that a compiler names.
    pub fn real(&self, path: &str) -> PathBuf {
        self.shadow.real(path.as_ref())
    }

    pub fn retold(&self, error: Error) -> Error {
        match error {
            error if error.is_users() => {
                Error::Build(self.shadow.retell(&error.to_string(), &self.context.root))
            }
            other => other,
        }
    }

    pub fn does_not_compile(&self, errors: &[Diagnostic]) -> Error {
        let shown = errors
            .iter()
            .take(SHOWN_ERRORS)
            .map(|error| error.rendered.as_ref().unwrap_or(&error.message));
        let mut message = shown.fold(format!("{} does not compile:", self.shown), |all, one| {
            all + "\n\n" + one.trim_end()
        });
        if errors.len() > SHOWN_ERRORS {
            message += &format!("\n\nand {} more", errors.len() - SHOWN_ERRORS);
        }
        self.retold(Error::Build(message))
    }
}

pub struct Built {
    pub library: PathBuf,
    pub read: Read,
    /// How rustc compiled each crate, by its index.
    pub invocations: BTreeMap<usize, Invocation>,
}

pub enum Attempt {
    Built(Built),
    Failed(Vec<Diagnostic>),
    /// It failed with no error in the code, as when the compiler crashes.
    Aborted(Error),
}

pub trait Compiler {
    fn compile(&mut self, files: &Files) -> Result<Attempt>;
}

/// A note that follows an error, such as where a generic function was instantiated, becomes one of its children.
pub fn errors_among(diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut errors: Vec<Diagnostic> = Vec::new();
    for told in diagnostics {
        match (told.level, errors.last_mut()) {
            (DiagnosticLevel::Note, Some(error)) => error.children.push(told),
            _ if told.message.starts_with("aborting due to") => {}
            (DiagnosticLevel::Error | DiagnosticLevel::Ice, _) => errors.push(told),
            _ => {}
        }
    }
    errors
}

/// A file that gets probes, with the index of its crate.
pub struct Probed<'a> {
    pub home: usize,
    pub file: &'a File,
    pub source: FileInScope,
}

pub struct Compiled {
    pub built: Built,
    pub inventory: Inventory,
    /// The compiler's word on each of the request's functions that cannot be called, by its index.
    pub refused: BTreeMap<usize, String>,
}

/// Something of ours that a build can do without.
#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    Planted(Mark),
    /// By its index.
    Addition(usize),
}

/// The text that is to be compiled, and all that may still be withdrawn from it.
pub struct Draft<'a> {
    pub compiler: &'a mut dyn Compiler,
    pub tools: &'a Tools<'a>,
    pub request: &'a BuildRequest,
    pub crates: &'a [Crate],
    pub probed: &'a [Probed<'a>],
    pub rewriter: &'a mut Rewriter,
    pub additions: Vec<Addition>,
}

impl Draft<'_> {
    /// It fails only if the user's own text does.
    pub fn compile(mut self) -> Result<Compiled> {
        let (mut refused, mut bisections) = (BTreeMap::new(), 0);
        loop {
            let (attempt, rewritten) = self.attempt(&[])?;
            let hurried = bisections >= MOST_BISECTIONS;
            let (error, failure) = match attempt {
                Attempt::Built(built) => {
                    return Ok(Compiled {
                        built,
                        inventory: rewritten.inventory,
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
                    let (ours, mut others): (Vec<_>, Vec<_>) = errors
                        .into_iter()
                        .partition(|error| self.addition_behind(error).is_some());
                    if others.is_empty() {
                        for error in &ours {
                            if let Some(at) = self.addition_behind(error) {
                                self.withdraw_addition(at, &error.message, &mut refused);
                            }
                        }
                        continue;
                    }
                    if !self.probed.is_empty()
                        && self
                            .rewriter
                            .blame(&others, &self.tools.shadow.top, &rewritten, hurried)
                    {
                        continue;
                    }
                    let failure = self.tools.does_not_compile(&others);
                    (Some(others.swap_remove(0)), failure)
                }
            };
            bisections += 1;
            match self.isolate(error.as_ref(), &rewritten, hurried)? {
                Some(Suspect::Planted(mark)) => self.rewriter.withdraw(mark, &rewritten, ""),
                Some(Suspect::Addition(at)) => {
                    let message = error.map_or_else(|| failure.to_string(), |error| error.message);
                    self.withdraw_addition(at, &message, &mut refused);
                }
                None => return Err(failure),
            }
        }
    }

    fn attempt(&mut self, withheld: &[Suspect]) -> Result<(Attempt, Rewritten)> {
        let marks = withheld.iter().filter_map(|it| {
            if let Suspect::Planted(mark) = it {
                Some(*mark)
            } else {
                None
            }
        });
        let rewritten = self.rewriter.rewrite(&marks.collect::<Vec<_>>());
        let mut files = self.request.overlay.clone();
        let mut changed = BTreeSet::from([0]);
        for (probed, text) in self.probed.iter().zip(&rewritten.texts) {
            if *text != probed.file.text {
                files.insert(probed.file.path.clone(), text.clone());
                changed.insert(probed.home);
            }
        }
        let numbered = self.additions.iter_mut().enumerate();
        let present = numbered.filter(|(at, _)| !withheld.contains(&Suspect::Addition(*at)));
        let present: Vec<_> = present.map(|(_, addition)| addition).collect();
        changed.extend(present.iter().map(|addition| addition.home));
        let mut links: Vec<_> = changed
            .iter()
            .map(|&at| Addition::link(at, &self.crates[at]))
            .collect();
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for addition in present.into_iter().chain(&mut links) {
            by_file
                .entry((addition.home, addition.file.clone()))
                .or_default()
                .push(addition);
        }
        for ((home, path), here) in by_file {
            let original = self.crates[home]
                .files(&self.request.overlay)
                .iter()
                .find(|file| file.path == path);
            let Some(text) = files.get(&path).or(original.map(|file| &file.text)) else {
                continue;
            };
            let spliced = additions::splice(text.trim_start_matches('\u{feff}'), here);
            files.insert(path, spliced);
        }
        Ok((self.compiler.compile(&files)?, rewritten))
    }

    /// The index of the addition that an error is in, unless no build can do without it.
    fn addition_behind(&self, error: &Diagnostic) -> Option<usize> {
        let real = |path: &str| normal(&self.tools.real(path));
        self.additions.iter().position(|addition| {
            addition.purpose != Purpose::Wiring && addition.caused(error, &real)
        })
    }

    fn withdraw_addition(
        &mut self,
        at: usize,
        message: &str,
        refused: &mut BTreeMap<usize, String>,
    ) {
        if let Purpose::Export(function) = self.additions.remove(at).purpose {
            refused.insert(function, message.to_owned());
        }
    }

    /// Finds the least that causes `error`, or else an abort, in the build of `rewritten` that was just made. It looks
    /// in the function that the error points into, then among the files and additions, and then in the guilty file.
    fn isolate(
        &mut self,
        error: Option<&Diagnostic>,
        rewritten: &Rewritten,
        hurried: bool,
    ) -> Result<Option<Suspect>> {
        let planted =
            |marks: Vec<Mark>| marks.into_iter().map(Suspect::Planted).collect::<Vec<_>>();
        if !hurried && let Some(error) = error {
            let near = planted(planted_near(error, &self.tools.shadow.top));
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

    /// The culprit among `suspects`, in builds that lack `withheld`. Of a site, it is one mutant if that is enough.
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

    /// Other errors may take the place of `error`, as the compiler gets further.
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
