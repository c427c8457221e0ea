//! The `show_line` tool: which inputs reach one source line, and what became of its mutants.

use crate::report::{StyledText, count, cut};
use std::path::Path;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Listing, Report};

const MOST_MUTANTS: usize = 20;
const MOST_PAIRS: usize = 3;
/// Where each kind of text is cut, in characters.
const LINE_WIDTH: usize = 300;
const EXAMPLE_WIDTH: usize = 200;
const CATCHING_INPUT_WIDTH: usize = 120;
const MUTATED_CODE_WIDTH: usize = 60;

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

pub fn show(report: &Report, file: &str, number: usize) -> Result<String> {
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
    let mut reply = Vec::new();
    for (pair, listing) in &found[..entered.clamp(1, MOST_PAIRS)] {
        let text = number
            .checked_sub(1)
            .and_then(|index| listing.text.lines().nth(index));
        let lines = count(listing.text.lines().count(), "line");
        let text = text
            .ok_or_else(|| Error::Usage(format!("{} has {lines}, counted from 1", listing.path)))?;
        reply.push(format!(
            "{}:{number}, in the pair {}\n  {}",
            listing.path,
            pair.name,
            cut(text.trim(), LINE_WIDTH)
        ));
        if listing.lines.is_empty() && !pair.differences.is_empty() {
            reply.push(
                "The sides differ, so no line was traced. Fix what `check` shows first.".into(),
            );
        } else {
            reply.extend(facts(listing, number));
        }
    }
    Ok(StyledText::of(&reply.join("\n")).plain())
}

fn facts(listing: &Listing, number: usize) -> Vec<String> {
    let Some(line) = listing.lines.get(&number) else {
        return vec!["It has no code, or no input entered its function.".into()];
    };
    let mut facts = vec![match line.reached_by {
        0 => "No input reaches it.".into(),
        inputs => format!("Reached by {}, such as:", count(inputs, "kept input")),
    }];
    facts.extend(
        line.examples
            .iter()
            .map(|input| format!("  {}", cut(input, EXAMPLE_WIDTH))),
    );
    facts.push(format!("It has {}.", count(line.mutants.len(), "mutant")));
    let mut mutants: Vec<_> = line.mutants.iter().collect();
    mutants.sort_by_key(|mutant| mutant.status != "survived");
    for mutant in mutants.iter().take(MOST_MUTANTS) {
        let original = cut(&mutant.original, MUTATED_CODE_WIDTH);
        let replacement = cut(&mutant.replacement, MUTATED_CODE_WIDTH);
        let detail = match &mutant.caught_by {
            Some(input) => format!("by {}", cut(input, CATCHING_INPUT_WIDTH)),
            None => format!("id {}", mutant.id),
        };
        facts.push(format!(
            "  `{original}` to `{replacement}`: {}, {detail}",
            mutant.status
        ));
    }
    facts
}
