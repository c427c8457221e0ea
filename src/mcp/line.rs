//! What is known of one source line.

use crate::report::{Sheet, count, cut};
use std::path::Path;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::gate::{Listing, Report};

const MUTANTS: usize = 20;
const PAIRS: usize = 3;

/// Whether `file`, as the assistant wrote it, is the one that a report shows as `path`.
pub fn is_file(root: &Path, path: &str, file: &str) -> bool {
    Path::new(path).ends_with(file)
        || root.join(path).canonicalize().is_ok_and(|path| {
            Path::new(file)
                .canonicalize()
                .is_ok_and(|file| file == path)
        })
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
    // Of the many functions of one file, only a few enter the line.
    found.sort_by_key(|(_, listing)| !listing.lines.contains_key(&number));
    let entered = found
        .iter()
        .filter(|(_, listing)| listing.lines.contains_key(&number))
        .count();
    let mut reply = Vec::new();
    for (pair, listing) in &found[..entered.clamp(1, PAIRS)] {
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
            cut(text.trim(), 300)
        ));
        if listing.lines.is_empty() && !pair.differences.is_empty() {
            reply.push(
                "The sides differ, so no line was traced. Fix what `check` shows first.".into(),
            );
        } else {
            reply.extend(facts(listing, number));
        }
    }
    Ok(Sheet::of(&reply.join("\n")).plain())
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
            .map(|input| format!("  {}", cut(input, 200))),
    );
    facts.push(format!("It has {}.", count(line.mutants.len(), "mutant")));
    let mut mutants: Vec<_> = line.mutants.iter().collect();
    mutants.sort_by_key(|mutant| mutant.fate != "survived");
    facts.extend(mutants.iter().take(MUTANTS).map(|mutant| {
        let (original, replacement) = (cut(&mutant.original, 60), cut(&mutant.replacement, 60));
        let detail = mutant
            .caught_by
            .as_ref()
            .map_or(format!("id {}", mutant.id), |it| {
                format!("by {}", cut(it, 120))
            });
        format!(
            "  `{original}` to `{replacement}`: {}, {detail}",
            mutant.fate
        )
    }));
    facts
}
