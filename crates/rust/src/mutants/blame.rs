//! Tells from the compiler's errors which planted code it refused.
//!
//! That is quick, as one failed compile can clear hundreds of mutants. But it is a guess, since not
//! every error points at its cause: deleting `return v;` gives "use of moved value" at a later use
//! of `v`. What blame cannot explain is left to bisection.

use super::marks::{Mark, MarkedRegion, MarkedText};
use super::site::{PROBED_PREFIX, RUNTIME};
use super::syntax::words;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

/// After so many builds that failed in one function, guessing at its sites has had its chance.
const PATIENT_ROUNDS: usize = 5;
/// Errors of borrows that do not live long enough: the cause is inside their span, not around it.
const SHORT_BORROWS: [&str; 3] = ["E0716", "E0515", "E0597"];
/// Errors of moved, unset or reassigned variables, which follow from a change to control flow.
const BAD_MOVES: [&str; 3] = ["E0381", "E0382", "E0384"];
/// Errors of conflicting borrows, which follow from that or from a site that borrows its operands.
const BORROW_CONFLICTS: [&str; 4] = ["E0499", "E0502", "E0505", "E0506"];
/// The error of a call at compile time to a function that is not `const`.
const NOT_CONST: &str = "E0015";

/// What is left out of the rewritten text, and what blame remembers between compiles.
#[derive(Clone, Default)]
pub struct Withdrawn {
    pub marks: HashSet<Mark>,
    /// Functions that turned out to be called at compile time.
    pub const_functions: HashSet<String>,
    /// How many builds each function has failed in.
    failures: HashMap<Mark, usize>,
    /// What was withdrawn on a guess, for each error that has had its guess.
    guesses: HashMap<ErrorKey, Vec<Mark>>,
}

/// Something that blame did.
pub enum Step<'e> {
    Withdrew(Mark, &'e Diagnostic),
    /// A guess was taken back.
    Restored(Mark),
    /// The function with this name turned out to run at compile time.
    KeptConst(&'e str),
}

/// What the errors of one compile point at.
#[derive(Default)]
struct Findings<'e> {
    const_functions: Vec<&'e str>,
    /// To be withdrawn for good.
    guilty: Vec<(Mark, &'e Diagnostic)>,
    /// To be withdrawn, and restored if the error stays.
    guessed: Vec<(Mark, &'e Diagnostic)>,
    /// To be withdrawn only if nothing else changes.
    doubtful: Vec<(Mark, &'e Diagnostic)>,
    /// Earlier guesses whose errors stayed.
    innocent: Vec<Mark>,
    failed_functions: HashSet<Mark>,
}

impl Withdrawn {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    /// Withdraws the likely causes of `errors`. If it returns no step, another build would fail in
    /// the same way.
    ///
    /// A function for which `may_give_up` holds gets bold guesses, and loses all its mutants if
    /// those run out. Any other gets one guess at one mark for each error, which is taken back if
    /// the error stays.
    pub fn blame<'e>(
        &mut self,
        errors: &'e [Diagnostic],
        folder: &Path,
        may_give_up: impl Fn(Mark) -> bool,
    ) -> Vec<Step<'e>> {
        let files = CompiledFiles::read(errors, folder);
        let mut findings = Findings::default();
        for error in errors {
            self.examine(error, &files, &may_give_up, &mut findings);
        }
        self.apply(findings)
    }

    fn examine<'e>(
        &mut self,
        error: &'e Diagnostic,
        files: &CompiledFiles<'_>,
        may_give_up: impl Fn(Mark) -> bool,
        findings: &mut Findings<'e>,
    ) {
        let code = error.code.as_ref().map_or("", |code| &code.code);
        let quoted: Vec<&str> = error.message.split('`').skip(1).step_by(2).collect();
        let locations = files.locate(spans(error));
        if let Some(name) = called_at_compile_time(code, &quoted, &locations)
            && !self.const_functions.contains(name)
        {
            findings.const_functions.push(name);
            return;
        }
        let culprits = culprits(code, &quoted, &locations).unwrap_or_default();
        let culprits: Vec<_> = culprits.into_iter().map(|mark| (mark, error)).collect();
        let with_notes = files.locate(spans_with_notes(error));
        if error.message.contains(PROBED_PREFIX) {
            // A call was redirected to a probed copy that does not exist, which is a sure cause.
            findings.guilty.extend(culprits);
        } else if let Some((file, (function, region))) = function_around(&with_notes)
            && may_give_up(*function)
        {
            findings.failed_functions.insert(*function);
            let failures = self.failures.get(function).copied().unwrap_or(0);
            if culprits.is_empty() || failures >= PATIENT_ROUNDS {
                let sites = file.sites_in(region).map(|(site, _)| (*site, error));
                findings.doubtful.extend(sites);
            } else {
                findings.guilty.extend(culprits);
            }
        } else if let Some(wrong) = self.guesses.get_mut(&ErrorKey::of(error)) {
            findings.innocent.append(wrong);
        } else if culprits.len() == 1 {
            findings.guessed.extend(culprits);
        }
    }

    fn apply<'e>(&mut self, findings: Findings<'e>) -> Vec<Step<'e>> {
        let mut steps = Vec::new();
        for function in findings.failed_functions {
            *self.failures.entry(function).or_default() += 1;
        }
        for name in findings.const_functions {
            if self.const_functions.insert(name.to_owned()) {
                steps.push(Step::KeptConst(name));
            }
        }
        for mark in findings.innocent {
            if self.marks.remove(&mark) {
                steps.push(Step::Restored(mark));
            }
        }
        for &(mark, error) in &findings.guessed {
            self.guesses
                .entry(ErrorKey::of(error))
                .or_default()
                .push(mark);
        }
        self.withdraw_all(findings.guilty, &mut steps);
        self.withdraw_all(findings.guessed, &mut steps);
        // An error with no clear cause may follow from another, so functions are given up last.
        if steps.is_empty() {
            self.withdraw_all(findings.doubtful, &mut steps);
        }
        steps
    }

    fn withdraw_all<'e>(&mut self, marks: Vec<(Mark, &'e Diagnostic)>, steps: &mut Vec<Step<'e>>) {
        for (mark, error) in marks {
            if self.marks.insert(mark) {
                steps.push(Step::Withdrew(mark, error));
            }
        }
    }
}

/// Tells whether two compiles gave the same error, by its code and its lines, which no rewriting
/// moves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ErrorKey {
    code: Option<String>,
    lines: Vec<(String, usize)>,
}

impl ErrorKey {
    pub fn of(error: &Diagnostic) -> Self {
        let primary = error
            .spans
            .iter()
            .filter(|span| span.is_primary)
            .flat_map(call_sites);
        let lines = primary
            .map(|span| (span.file_name.clone(), span.line_start))
            .collect();
        Self {
            code: error.code.as_ref().map(|it| it.code.clone()),
            lines,
        }
    }
}

/// If the error is that a function lost its `const` to its probes, returns that function's name.
fn called_at_compile_time<'a>(
    code: &str,
    quoted: &[&'a str],
    locations: &Locations<'_>,
) -> Option<&'a str> {
    let (file, call) = locations.first()?;
    let is_probe = file
        .text
        .get(call.clone())
        .is_some_and(|call| call.starts_with(RUNTIME));
    if code == NOT_CONST && !is_probe {
        function_name(quoted.first()?)
    } else {
        None
    }
}

/// Returns what is planted in the function that an error or one of its notes points into.
pub fn planted_near(error: &Diagnostic, folder: &Path) -> Vec<Mark> {
    let files = CompiledFiles::read(std::slice::from_ref(error), folder);
    let locations = files.locate(spans_with_notes(error));
    function_around(&locations)
        .map(|(file, (_, region))| file.planted_in(region))
        .unwrap_or_default()
}

/// Returns the function's own name in a path: `build` for `Table::<u8>::build::<3>`.
fn function_name(path: &str) -> Option<&str> {
    let mut depth = 0;
    for (at, character) in path.char_indices().rev() {
        match character {
            '>' => depth += 1,
            '<' => depth -= 1,
            ':' => {}
            _ if depth == 0 => return words(&path[..at + character.len_utf8()]).last(),
            _ => {}
        }
    }
    None
}

/// The files that errors point into, as they were compiled, by the names that the compiler gives
/// them.
struct CompiledFiles<'a>(HashMap<&'a str, MarkedText>);

impl<'a> CompiledFiles<'a> {
    fn read(errors: &'a [Diagnostic], folder: &Path) -> Self {
        let names: HashSet<_> = errors
            .iter()
            .flat_map(spans_with_notes)
            .map(|span| &*span.file_name)
            .collect();
        let read = |name| {
            (
                name,
                MarkedText::of(std::fs::read_to_string(folder.join(name)).unwrap_or_default()),
            )
        };
        Self(names.into_iter().map(read).collect())
    }

    fn locate(&self, spans: Vec<&DiagnosticSpan>) -> Vec<(&MarkedText, Range<usize>)> {
        let locate = |span: &DiagnosticSpan| {
            (
                &self.0[&*span.file_name],
                span.byte_start as usize..span.byte_end as usize,
            )
        };
        spans.into_iter().map(locate).collect()
    }
}

/// Returns an error's spans, the primary ones first.
fn spans(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let mut spans: Vec<_> = error.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans.into_iter().flat_map(call_sites).collect()
}

/// Adds the spans of the notes. For an error in a generic function or a constant, only a note
/// points at the code that uses it.
fn spans_with_notes(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    [error]
        .into_iter()
        .chain(&error.children)
        .flat_map(spans)
        .collect()
}

/// Returns a span, and then the calls of the macros that it came from.
fn call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| {
        span.expansion.as_ref().map(|expansion| &expansion.span)
    })
}

/// The spans of an error, each with its file.
type Locations<'a> = [(&'a MarkedText, Range<usize>)];

fn function_around<'a>(locations: &'a Locations<'_>) -> Option<(&'a MarkedText, &'a MarkedRegion)> {
    locations.iter().find_map(|(file, span)| {
        Some((
            *file,
            file.around(span)
                .find(|(mark, _)| matches!(mark, Mark::Function(_)))?,
        ))
    })
}

/// Guesses which marks caused an error. `quoted` is what its message has in backticks.
fn culprits(code: &str, quoted: &[&str], locations: &Locations<'_>) -> Option<Vec<Mark>> {
    let mutant = || innermost(locations, |mark| matches!(mark, Mark::Mutant(_)));
    let block = || innermost(locations, |mark| matches!(mark, Mark::Block(_)));
    let site = || innermost(locations, |mark| matches!(mark, Mark::Site(_)));
    let flow = || innermost(locations, |mark| matches!(mark, Mark::Flow(_)));
    let inside = || {
        let (file, span) = locations.first()?;
        marks_of(file.sites_in(span))
    };
    let broken_flow = || {
        let variables: Vec<_> = quoted.iter().flat_map(|path| words(path).next()).collect();
        deleted_exit_around(locations)
            .or_else(|| flow_sites_with(locations, &["return", "break", "continue", "panic"]))
            .or_else(|| flow_sites_with(locations, &variables))
    };
    if BAD_MOVES.contains(&code) {
        mutant().or_else(broken_flow).or_else(site)
    } else if BORROW_CONFLICTS.contains(&code) {
        mutant().or_else(site).or_else(broken_flow)
    } else if SHORT_BORROWS.contains(&code) {
        mutant().or_else(inside).or_else(site).or_else(flow)
    } else {
        mutant()
            .or_else(block)
            .or_else(site)
            .or_else(inside)
            .or_else(flow)
    }
}

/// Returns the first mark of the wanted kind that is the innermost around one of the locations.
fn innermost(locations: &Locations<'_>, is_wanted: fn(Mark) -> bool) -> Option<Vec<Mark>> {
    let mut marks = locations
        .iter()
        .filter_map(|(file, span)| Some(file.around(span).next()?.0));
    marks.find(|&mark| is_wanted(mark)).map(|mark| vec![mark])
}

/// Returns the deletable statements of the error's function that have one of the `wanted` words.
fn flow_sites_with(locations: &Locations<'_>, wanted: &[&str]) -> Option<Vec<Mark>> {
    let (file, (_, function)) = function_around(locations)?;
    marks_of(file.sites_in(function).filter(|(mark, region)| {
        matches!(mark, Mark::Flow(_))
            && words(&file.text[region.clone()]).any(|word| wanted.contains(&word))
    }))
}

/// Returns `None` if there are no regions.
fn marks_of<'a>(regions: impl Iterator<Item = &'a MarkedRegion>) -> Option<Vec<Mark>> {
    let marks: Vec<_> = regions.map(|(mark, _)| *mark).collect();
    (!marks.is_empty()).then_some(marks)
}

/// Finds a deletable `return` or `break` around the error. Deleting `return x;` is the usual reason
/// why `x` is moved twice.
fn deleted_exit_around(locations: &Locations<'_>) -> Option<Vec<Mark>> {
    locations.iter().find_map(|(file, span)| {
        let (mark, region) = file
            .around(span)
            .find(|(mark, _)| matches!(mark, Mark::Flow(_)))?;
        let exits =
            words(&file.text[region.clone()]).any(|word| matches!(word, "return" | "break"));
        exits.then(|| vec![*mark])
    })
}
