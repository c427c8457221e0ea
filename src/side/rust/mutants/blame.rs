//! Finds which planted code the compiler refused.
//!
//! Rewritten code carries its own map, as comments around each function, site and mutant. So the map survives
//! whatever a build splices into the same file.

use super::syntax::words;
use super::twins::TWIN;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

/// After so many failed builds, guessing at single sites has had its chance.
const PATIENT_ROUNDS: usize = 5;
/// Errors of borrows that do not live long enough: the cause is inside their span, not around it.
const SHORT_BORROWS: [&str; 3] = ["E0716", "E0515", "E0597"];
/// Errors of moved, unset or doubly borrowed variables, which follow from a change to the flow of control.
const BROKEN_FLOW: [&str; 7] = ["E0381", "E0382", "E0384", "E0499", "E0502", "E0505", "E0506"];
const NOT_CONST: &str = "E0015";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Function(u32),
    Site(u32),
    /// A site that changes which statements run.
    Flow(u32),
    Mutant(u32),
}

impl Mark {
    const OPENING: &str = "/*twinfuzz<";
    pub const CLOSING: &str = " /*twinfuzz>*/";

    pub fn opening(self) -> String {
        let (kind, number) = match self {
            Self::Function(number) => ('f', number),
            Self::Site(number) => ('s', number),
            Self::Flow(number) => ('w', number),
            Self::Mutant(number) => ('m', number),
        };
        // The space keeps a division before it from starting a comment.
        format!(" {}{kind}{number}*/", Self::OPENING)
    }

    pub fn around(self, code: &str) -> String {
        self.opening() + code + Self::CLOSING
    }

    pub fn of_flow(self) -> Self {
        if let Self::Site(number) = self { Self::Flow(number) } else { self }
    }

    fn read(text: &str) -> Option<Self> {
        let (kind, number) = text.split_once("*/")?.0.split_at_checked(1)?;
        let number = number.parse().ok()?;
        match kind {
            "f" => Some(Self::Function(number)),
            "s" => Some(Self::Site(number)),
            "w" => Some(Self::Flow(number)),
            "m" => Some(Self::Mutant(number)),
            _ => None,
        }
    }

    fn is_site(self) -> bool {
        matches!(self, Self::Site(_) | Self::Flow(_))
    }
}

/// A compiled file, and its marked regions, inner ones before those around them.
struct Marked {
    text: String,
    regions: Vec<(Mark, Range<usize>)>,
}

impl Marked {
    fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let (mut open, mut regions) = (Vec::new(), Vec::new());
        for (at, _) in text.match_indices("/*twinfuzz") {
            match text[at..].strip_prefix(Mark::OPENING).and_then(Mark::read) {
                Some(mark) => open.push((mark, at)),
                None => regions.extend(open.pop().map(|(mark, start)| (mark, start..at))),
            }
        }
        Self { text, regions }
    }

    fn around(&self, span: &Range<usize>) -> impl Iterator<Item = &(Mark, Range<usize>)> {
        self.regions.iter().filter(|(_, region)| region.start <= span.start && span.end <= region.end)
    }

    fn sites_in(&self, span: &Range<usize>) -> impl Iterator<Item = &(Mark, Range<usize>)> {
        self.regions
            .iter()
            .filter(|(mark, region)| mark.is_site() && span.start <= region.start && region.end <= span.end)
    }
}

#[derive(Default)]
pub struct Withdrawn {
    marks: HashSet<Mark>,
    /// Functions that turned out to be called at compile time.
    pub const_functions: HashSet<String>,
    rounds: usize,
}

impl Withdrawn {
    pub fn has_function(&self, probe: u32) -> bool {
        self.marks.contains(&Mark::Function(probe))
    }

    pub fn has_site(&self, probe: u32) -> bool {
        self.marks.contains(&Mark::Site(probe)) || self.marks.contains(&Mark::Flow(probe))
    }

    pub fn has_mutant(&self, switch: u32) -> bool {
        self.marks.contains(&Mark::Mutant(switch))
    }

    pub fn blame(&mut self, diagnostics: &[Diagnostic], folder: &Path) -> bool {
        let before = self.marks.len() + self.const_functions.len();
        // A twin that does not exist is a sure cause, which uses up no patience.
        let is_of_twin = |error: &Diagnostic| error.message.contains(TWIN);
        self.rounds += usize::from(!diagnostics.iter().any(is_of_twin));
        let mut files = HashMap::new();
        let mut doubtful = Vec::new();
        for error in diagnostics.iter().filter(|diagnostic| diagnostic.level == DiagnosticLevel::Error) {
            let code = error.code.as_ref().map_or("", |code| &code.code);
            let quoted: Vec<&str> = error.message.split('`').skip(1).step_by(2).collect();
            if code == NOT_CONST && !quoted.first().is_some_and(|path| path.contains("probes::")) {
                self.const_functions.extend(quoted.first().and_then(|path| words(path).last()).map(str::to_owned));
                continue;
            }
            let mut spans: Vec<_> = error.spans.iter().collect();
            spans.sort_by_key(|span| !span.is_primary);
            let spans: Vec<_> = spans.into_iter().flat_map(call_sites).collect();
            for span in &spans {
                files.entry(&span.file_name).or_insert_with(|| Marked::read(&folder.join(&span.file_name)));
            }
            let places: Vec<_> = spans
                .iter()
                .map(|span| (&files[&span.file_name], span.byte_start as usize..span.byte_end as usize))
                .collect();
            match culprits(code, &quoted, &places).filter(|_| self.rounds <= PATIENT_ROUNDS || is_of_twin(error)) {
                Some(marks) => self.marks.extend(marks),
                None => doubtful.extend(whole_function(&places)),
            }
        }
        // An error with no clear cause may follow from another, so functions are given up only as a last resort.
        if self.marks.len() + self.const_functions.len() == before {
            self.marks.extend(doubtful);
        }
        self.marks.len() + self.const_functions.len() > before
    }
}

/// A span, then the calls of the macros that it came from.
fn call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|expansion| &expansion.span))
}

type Places<'a> = [(&'a Marked, Range<usize>)];

fn function_around<'a>(places: &'a Places<'_>) -> Option<(&'a Marked, &'a (Mark, Range<usize>))> {
    places
        .iter()
        .find_map(|(file, span)| Some((*file, file.around(span).find(|(mark, _)| matches!(mark, Mark::Function(_)))?)))
}

fn culprits(code: &str, quoted: &[&str], places: &Places<'_>) -> Option<Vec<Mark>> {
    let some = |marks: Vec<Mark>| (!marks.is_empty()).then_some(marks);
    let innermost = |wanted: fn(Mark) -> bool| {
        let mut marks = places.iter().filter_map(|(file, span)| Some(file.around(span).next()?.0));
        marks.find(|&mark| wanted(mark)).map(|mark| vec![mark])
    };
    let inside =
        || some(places.iter().take(1).flat_map(|(file, span)| file.sites_in(span)).map(|site| site.0).collect());
    let mutant = || innermost(|mark| matches!(mark, Mark::Mutant(_)));
    let site = || innermost(|mark| matches!(mark, Mark::Site(_)));
    let flow = || innermost(|mark| matches!(mark, Mark::Flow(_)));
    // The disabled statements of the function that name the variable, or else that leave their block.
    let flow_with = |names: &[&str]| {
        let (file, (_, function)) = function_around(places)?;
        let flows = file.sites_in(function).filter(|(mark, _)| matches!(mark, Mark::Flow(_)));
        let named = flows.filter(|(_, region)| words(&file.text[region.clone()]).any(|word| names.contains(&word)));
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
        mutant().or_else(site).or_else(inside).or_else(flow)
    }
}

/// A disabled `return x;` is the usual reason why `x` is moved twice.
fn leaving_around<'a>(places: &'a Places<'_>) -> impl FnOnce() -> Option<Vec<Mark>> + 'a {
    move || {
        places.iter().find_map(|(file, span)| {
            let (mark, region) = file.around(span).find(|(mark, _)| matches!(mark, Mark::Flow(_)))?;
            let leaves = words(&file.text[region.clone()]).any(|word| matches!(word, "return" | "break"));
            leaves.then(|| vec![*mark])
        })
    }
}

/// All the sites of the function with the error or, if it has none left, its probes too.
fn whole_function(places: &Places<'_>) -> Vec<Mark> {
    let Some((file, (function, region))) = function_around(places) else { return Vec::new() };
    let sites: Vec<_> = file.sites_in(region).map(|site| site.0).collect();
    if sites.is_empty() { vec![*function] } else { sites }
}
