//! Tells from the compiler's errors which planted code it refused. That is quick, but it is a guess, and not every
//! error points at its cause: what is left is found by bisection.

use super::RUNTIME;
use super::marks::{Mark, Marked, Region};
use super::syntax::words;
use super::twins::TWIN;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

/// After so many builds that failed in one function, guessing at its sites has had its chance.
const PATIENT_ROUNDS: usize = 5;
/// Errors of borrows that do not live long enough: the cause is inside their span, not around it.
const SHORT_BORROWS: [&str; 3] = ["E0716", "E0515", "E0597"];
/// Errors of moved, unset or doubly borrowed variables, which follow from a change to the flow of control.
const BROKEN_FLOW: [&str; 7] = [
    "E0381", "E0382", "E0384", "E0499", "E0502", "E0505", "E0506",
];
const NOT_CONST: &str = "E0015";

#[derive(Clone, Default)]
pub struct Withdrawn {
    pub marks: HashSet<Mark>,
    /// Functions that turned out to be called at compile time.
    pub const_functions: HashSet<String>,
    /// How many builds each function has failed in.
    failures: HashMap<Mark, usize>,
    /// What was withdrawn on a guess, for each error that has had its guess.
    guesses: HashMap<Identity, Vec<Mark>>,
}

impl Withdrawn {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    pub fn has_site(&self, probe: u32) -> bool {
        self.has(Mark::Site(probe)) || self.has(Mark::Flow(probe))
    }

    /// Tells whether another build would differ.
    ///
    /// A function for which `may_give_up` holds gets bold guesses, and loses all its mutants if those run out. Any
    /// other gets one guess at one mark for each error, which is taken back if the error stays.
    pub fn blame(
        &mut self,
        errors: &[Diagnostic],
        folder: &Path,
        may_give_up: impl Fn(Mark) -> bool,
    ) -> bool {
        let files = Compiled::read(errors, folder);
        let (mut guilty, mut innocent, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        let (mut failed, mut const_functions) = (HashSet::new(), Vec::new());
        let mut guesses = HashMap::<_, Vec<_>>::new();
        for error in errors {
            let code = error.code.as_ref().map_or("", |code| &code.code);
            let quoted: Vec<&str> = error.message.split('`').skip(1).step_by(2).collect();
            let places = files.places(spans(error));
            if let Some(name) = called_at_compile_time(code, &quoted, &places)
                && !self.const_functions.contains(name)
            {
                const_functions.push(name.to_owned());
                continue;
            }
            let guess = culprits(code, &quoted, &places).unwrap_or_default();
            let wider = files.places(spans_with_notes(error));
            match function_around(&wider) {
                // A twin that does not exist is a sure cause.
                _ if error.message.contains(TWIN) => guilty.extend(guess),
                Some((file, (function, region))) if may_give_up(*function) => {
                    failed.insert(*function);
                    if guess.is_empty()
                        || self
                            .failures
                            .get(function)
                            .is_some_and(|&it| it >= PATIENT_ROUNDS)
                    {
                        doubtful.extend(file.sites_in(region).map(|(site, _)| *site));
                    } else {
                        guilty.extend(guess);
                    }
                }
                _ => match self.guesses.get_mut(&Identity::of(error)) {
                    Some(wrong) => innocent.append(wrong),
                    None if guess.len() == 1 => guesses
                        .entry(Identity::of(error))
                        .or_default()
                        .extend(guess),
                    None => {}
                },
            }
        }
        for function in failed {
            *self.failures.entry(function).or_default() += 1;
        }
        let mut progress = !const_functions.is_empty();
        self.const_functions.extend(const_functions);
        for mark in innocent {
            progress |= self.marks.remove(&mark);
        }
        for &mark in guilty.iter().chain(guesses.values().flatten()) {
            progress |= self.marks.insert(mark);
        }
        self.guesses.extend(guesses);
        // An error with no clear cause may follow from another, so functions are given up only if nothing else is.
        if !progress {
            for mark in doubtful {
                progress |= self.marks.insert(mark);
            }
        }
        progress
    }
}

/// What stays the same of an error while other code is withdrawn: its code, and its lines, which no rewriting moves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    code: Option<String>,
    lines: Vec<(String, usize)>,
}

impl Identity {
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

/// The function that has lost its `const` to its probes, if that is the error.
fn called_at_compile_time<'a>(
    code: &str,
    quoted: &[&'a str],
    places: &Places<'_>,
) -> Option<&'a str> {
    let (file, call) = places.first()?;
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

/// What is planted in the function that an error or one of its notes points into.
pub fn planted_near(error: &Diagnostic, folder: &Path) -> Vec<Mark> {
    let files = Compiled::read(std::slice::from_ref(error), folder);
    let places = files.places(spans_with_notes(error));
    function_around(&places)
        .map(|(file, (_, region))| file.planted_in(region))
        .unwrap_or_default()
}

/// The last name of a path such as `Table::<u8>::build::<3>`.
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

/// The files that errors point into, as they were compiled, by the names that the compiler gives them.
struct Compiled<'a>(HashMap<&'a str, Marked>);

impl<'a> Compiled<'a> {
    fn read(errors: &'a [Diagnostic], folder: &Path) -> Self {
        let names: HashSet<_> = errors
            .iter()
            .flat_map(spans_with_notes)
            .map(|span| &*span.file_name)
            .collect();
        let read = |name| {
            (
                name,
                Marked::of(std::fs::read_to_string(folder.join(name)).unwrap_or_default()),
            )
        };
        Self(names.into_iter().map(read).collect())
    }

    fn places(&self, spans: Vec<&DiagnosticSpan>) -> Vec<(&Marked, Range<usize>)> {
        let place = |span: &DiagnosticSpan| {
            (
                &self.0[&*span.file_name],
                span.byte_start as usize..span.byte_end as usize,
            )
        };
        spans.into_iter().map(place).collect()
    }
}

/// The primary ones come first.
fn spans(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let mut spans: Vec<_> = error.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans.into_iter().flat_map(call_sites).collect()
}

/// An error in a generic function or a constant has the code that uses it only in a note.
fn spans_with_notes(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    [error]
        .into_iter()
        .chain(&error.children)
        .flat_map(spans)
        .collect()
}

/// A span, then the calls of the macros that it came from.
fn call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| {
        span.expansion.as_ref().map(|expansion| &expansion.span)
    })
}

type Places<'a> = [(&'a Marked, Range<usize>)];

fn function_around<'a>(places: &'a Places<'_>) -> Option<(&'a Marked, &'a Region)> {
    places.iter().find_map(|(file, span)| {
        Some((
            *file,
            file.around(span)
                .find(|(mark, _)| matches!(mark, Mark::Function(_)))?,
        ))
    })
}

fn culprits(code: &str, quoted: &[&str], places: &Places<'_>) -> Option<Vec<Mark>> {
    let some = |marks: Vec<Mark>| (!marks.is_empty()).then_some(marks);
    let innermost = |wanted: fn(Mark) -> bool| {
        let mut marks = places
            .iter()
            .filter_map(|(file, span)| Some(file.around(span).next()?.0));
        marks.find(|&mark| wanted(mark)).map(|mark| vec![mark])
    };
    let inside = || {
        some(
            places
                .iter()
                .take(1)
                .flat_map(|(file, span)| file.sites_in(span))
                .map(|site| site.0)
                .collect(),
        )
    };
    let mutant = || innermost(|mark| matches!(mark, Mark::Mutant(_)));
    let probe = || innermost(|mark| matches!(mark, Mark::Block(_)));
    let site = || innermost(|mark| matches!(mark, Mark::Site(_)));
    let flow = || innermost(|mark| matches!(mark, Mark::Flow(_)));
    // The disabled statements of the function that name the variable, or else that leave their block.
    let flow_with = |names: &[&str]| {
        let (file, (_, function)) = function_around(places)?;
        let flows = file
            .sites_in(function)
            .filter(|(mark, _)| matches!(mark, Mark::Flow(_)));
        let named = flows.filter(|(_, region)| {
            words(&file.text[region.clone()]).any(|word| names.contains(&word))
        });
        some(named.map(|site| site.0).collect())
    };
    let leaving = || flow_with(&["return", "break", "continue", "panic"]);
    if BROKEN_FLOW.contains(&code) {
        let variable: Vec<_> = quoted.iter().flat_map(|path| words(path).next()).collect();
        let is_borrow = !matches!(code, "E0381" | "E0382" | "E0384");
        let borrowing = || site().filter(|_| is_borrow);
        mutant()
            .or_else(borrowing)
            .or_else(leaving_around(places))
            .or_else(leaving)
            .or_else(|| flow_with(&variable))
            .or_else(site)
    } else if SHORT_BORROWS.contains(&code) {
        mutant().or_else(inside).or_else(site).or_else(flow)
    } else {
        mutant()
            .or_else(probe)
            .or_else(site)
            .or_else(inside)
            .or_else(flow)
    }
}

/// A disabled `return x;` is the usual reason why `x` is moved twice.
fn leaving_around<'a>(places: &'a Places<'_>) -> impl FnOnce() -> Option<Vec<Mark>> + 'a {
    move || {
        places.iter().find_map(|(file, span)| {
            let (mark, region) = file
                .around(span)
                .find(|(mark, _)| matches!(mark, Mark::Flow(_)))?;
            let leaves =
                words(&file.text[region.clone()]).any(|word| matches!(word, "return" | "break"));
            leaves.then(|| vec![*mark])
        })
    }
}
