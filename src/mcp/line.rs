//! The `show_line` tool: which inputs reach one source line, and what became of its mutants.

use super::answers;
use crate::report::{StyledText, count, cut};
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Listing, PairReport, Report};

const MOST_MUTANTS: usize = 20;
const MOST_PAIRS: usize = 3;
/// Where each kind of text is cut, in characters.
const LINE_WIDTH: usize = 300;
const EXAMPLE_WIDTH: usize = 200;
const CATCHING_INPUT_WIDTH: usize = 120;
const MUTATED_CODE_WIDTH: usize = 60;

#[derive(Serialize, JsonSchema)]
pub struct Places {
    /// One for each pair that enters the line's function, at most three.
    places: Vec<Place>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    pair: String,
    file: String,
    line: usize,
    text: String,
    /// How many of the kept inputs run it. It is null if that is not known, and `note` says why.
    reached_by: Option<usize>,
    note: Option<&'static str>,
    /// Some of those inputs, as JSON. A long one loses its middle.
    examples: Vec<String>,
    mutant_count: usize,
    /// At most twenty, with the survivors first.
    mutants: Vec<Mutant>,
}

#[derive(Serialize, JsonSchema)]
struct Mutant {
    id: String,
    original: String,
    replacement: String,
    /// `caught`, `survived`, `waived`, `equivalent`, `unviable` or `untried`.
    status: &'static str,
    /// The input that caught it, as JSON.
    caught_by: Option<String>,
}

/// A report that traced lines, with the digests of the files that it depends on.
pub struct Traced {
    pub report: Arc<Report>,
    digests: BTreeMap<PathBuf, Option<String>>,
}

fn digest_of(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(|text| sha256(&text))
}

impl Traced {
    pub fn new(report: Arc<Report>) -> Self {
        let mut digests = BTreeMap::new();
        for pair in &report.pairs {
            let waivers = report.root.join(&pair.waivers_file);
            for path in pair.manifest.iter().chain([&waivers]) {
                digests.insert(path.clone(), digest_of(path));
            }
            for (shown, digest) in &pair.sources {
                // A past revision's source is no file here, and cannot change.
                let path = report.root.join(shown);
                if path.is_file() {
                    digests.insert(path, Some(digest.clone()));
                }
            }
        }
        Self { report, digests }
    }

    pub fn has_file(&self, file: &str) -> bool {
        let mut listings = self.report.pairs.iter().flat_map(|pair| &pair.listings);
        listings.any(|listing| is_file(&self.report.root, &listing.path, file))
    }

    pub fn is_current(&self) -> bool {
        let mut digests = self.digests.iter();
        digests.all(|(path, digest)| digest_of(path) == *digest)
    }
}

/// Whether `file`, as the assistant wrote it, is the one that a report shows as `path`.
pub fn is_file(root: &Path, path: &str, file: &str) -> bool {
    if Path::new(path).ends_with(file) {
        return true;
    }
    match (
        root.join(path).canonicalize(),
        Path::new(file).canonicalize(),
    ) {
        (Ok(shown), Ok(written)) => shown == written,
        _ => false,
    }
}

pub fn show(report: &Report, file: &str, number: usize) -> Result<CallToolResult> {
    let listings = || {
        report
            .pairs
            .iter()
            .flat_map(|pair| pair.listings.iter().map(move |listing| (pair, listing)))
    };
    let mut found: Vec<_> = listings()
        .filter(|(_, listing)| is_file(&report.root, &listing.path, file))
        .collect();
    if found.is_empty() {
        let mut known: Vec<_> = listings()
            .map(|(_, listing)| listing.path.as_str())
            .collect();
        known.sort();
        known.dedup();
        return Err(Error::Usage(format!(
            "{file} is on neither side. The files are: {}",
            known.join(", ")
        )));
    }
    // Many pairs may share the file. Those that enter the line's function come first.
    found.sort_by_key(|(_, listing)| !listing.lines.contains_key(&number));
    let entered = found
        .iter()
        .filter(|(_, listing)| listing.lines.contains_key(&number))
        .count();
    let places = found[..entered.clamp(1, MOST_PAIRS)]
        .iter()
        .map(|(pair, listing)| Place::of(pair, listing, number))
        .collect::<Result<Vec<_>>>()?;
    let text = Vec::from_iter(places.iter().flat_map(Place::lines)).join("\n");
    Ok(answers::reply(
        &StyledText::of(&text).plain(),
        &Places { places },
    ))
}

impl Place {
    fn of(pair: &PairReport, listing: &Listing, number: usize) -> Result<Self> {
        let text = number
            .checked_sub(1)
            .and_then(|index| listing.text.lines().nth(index));
        let lines = count(listing.text.lines().count(), "line");
        let text = text
            .ok_or_else(|| Error::Usage(format!("{} has {lines}, counted from 1", listing.path)))?;
        let line = listing.lines.get(&number);
        let note = if listing.lines.is_empty() && !pair.differences.is_empty() {
            "The sides differ, so no line was traced. Fix what `check` shows first."
        } else {
            "It has no code, or no input entered its function."
        };
        let mut mutants = Vec::from_iter(line.iter().flat_map(|line| &line.mutants));
        mutants.sort_by_key(|mutant| mutant.status != "survived");
        let shown = mutants.iter().take(MOST_MUTANTS).map(|mutant| Mutant {
            id: mutant.id.clone(),
            original: cut(&mutant.original, MUTATED_CODE_WIDTH),
            replacement: cut(&mutant.replacement, MUTATED_CODE_WIDTH),
            status: mutant.status,
            caught_by: mutant
                .caught_by
                .as_ref()
                .map(|it| cut(it, CATCHING_INPUT_WIDTH)),
        });
        let examples = line.iter().flat_map(|line| &line.examples);
        Ok(Self {
            pair: pair.name.clone(),
            file: listing.path.clone(),
            line: number,
            text: cut(text.trim(), LINE_WIDTH),
            reached_by: line.map(|line| line.reached_by),
            note: line.is_none().then_some(note),
            examples: examples.map(|input| cut(input, EXAMPLE_WIDTH)).collect(),
            mutant_count: mutants.len(),
            mutants: shown.collect(),
        })
    }

    fn lines(&self) -> Vec<String> {
        let Self {
            pair,
            file,
            line,
            text,
            ..
        } = self;
        let mut lines = vec![format!("{file}:{line}, in the pair {pair}\n  {text}")];
        lines.extend(self.note.map(str::to_owned));
        let Some(reached_by) = self.reached_by else {
            return lines;
        };
        lines.push(match reached_by {
            0 => "No input reaches it.".into(),
            inputs => format!("Reached by {}, such as:", count(inputs, "kept input")),
        });
        lines.extend(self.examples.iter().map(|input| format!("  {input}")));
        lines.push(format!("It has {}.", count(self.mutant_count, "mutant")));
        for mutant in &self.mutants {
            let detail = match &mutant.caught_by {
                Some(input) => format!("by {input}"),
                None => format!("id {}", mutant.id),
            };
            lines.push(format!(
                "  `{}` to `{}`: {}, {detail}",
                mutant.original, mutant.replacement, mutant.status
            ));
        }
        lines
    }
}
