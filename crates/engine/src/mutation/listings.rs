//! Annotates source files line by line with the inputs that reach them and with their mutants.
//!
//! The HTML report and the MCP tool `show_line` show these listings.

use super::campaign::{Campaign, MutantStatus};
use super::coverage::CoverageMatrix;
use super::groups::Regions;
use super::source_text::line_at;
use super::survivors::abridged;
use super::unreached::entered_blocks;
use super::{Line, LineMutant, Listing};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use twinfuzz_side::Inventory;

const EXAMPLES_PER_LINE: usize = 3;

/// By the index of the file, and then by the number of the line.
type Annotations = BTreeMap<usize, BTreeMap<usize, Line>>;

/// The files of `side` in which some function was entered.
pub fn of_side(campaign: &Campaign<'_>, side: usize, inventory: &Inventory) -> Vec<Listing> {
    let reached = campaign.reached_probes(side, inventory);
    let mut files = with_coverage(campaign.coverage(), &reached, side, inventory);
    if side == campaign.mutated_side() {
        add_mutants(campaign, &mut files);
    }
    let listing = |(file, lines): (usize, _)| Listing {
        side,
        path: inventory.files[file].path.clone(),
        text: inventory.files[file].text.clone(),
        lines,
    };
    files.into_iter().map(listing).collect()
}

/// `reached` has the probes that any member of the module hit.
fn with_coverage(
    coverage: &CoverageMatrix,
    reached: &FxHashSet<u32>,
    side: usize,
    inventory: &Inventory,
) -> Annotations {
    let by_function = entered_blocks(inventory, coverage, side);
    let mut blocks: Vec<_> = by_function.into_values().flatten().collect();
    blocks.retain(|block| block.operand.is_none());
    // A line that only other members reach is theirs to show.
    blocks
        .retain(|block| coverage.is_reached(side, block.probe) || !reached.contains(&block.probe));
    // A line belongs to its innermost block, so that block must be the last to write it.
    blocks.sort_by_key(|block| {
        let reached_by = coverage.reaching(side, block.probe).len();
        Reverse((block.last_line - block.first_line, reached_by))
    });
    let mut files = Annotations::new();
    for block in blocks {
        let reaching =
            coverage.cheapest_first(coverage.reaching(side, block.probe).iter().copied());
        let examples = reaching.iter().take(EXAMPLES_PER_LINE);
        let line = Line {
            reached_by: reaching.len(),
            examples: examples
                .map(|&input| coverage[input].value.to_json())
                .collect(),
            mutants: Vec::new(),
        };
        let lines = files
            .entry(inventory.functions[block.function].file)
            .or_default();
        for number in block.first_line..=block.last_line {
            lines.insert(number, line.clone());
        }
    }
    files
}

fn add_mutants(campaign: &Campaign<'_>, files: &mut Annotations) {
    let inventory = campaign.inventory();
    let regions = Regions::of(campaign);
    let is_waived = |id, mutant| {
        let ids = regions.waiver_ids(id, mutant);
        ids.iter().any(|id| campaign.job().waivers.covers(id))
    };
    for (id, mutant) in campaign.mutants() {
        let file = inventory.functions[mutant.function].file;
        let text = &inventory.files[file].text;
        let (status, caught_by) = match campaign.status(id, mutant) {
            MutantStatus::Unviable => ("unviable", None),
            MutantStatus::Caught(input) => ("caught", Some(input)),
            MutantStatus::CaughtElsewhere => ("caught", None),
            MutantStatus::Equivalent => ("equivalent", None),
            MutantStatus::Untried => ("untried", None),
            MutantStatus::Survived if is_waived(id, mutant) => ("waived", None),
            MutantStatus::Survived => ("survived", None),
        };
        let lines = files.entry(file).or_default();
        let line = lines
            .entry(line_at(text, mutant.span.start))
            .or_insert_with(|| Line {
                reached_by: campaign.reaching(mutant.probe).len(),
                ..Line::default()
            });
        line.mutants.push(LineMutant {
            id: id.clone(),
            original: abridged(text.get(mutant.span.clone()).unwrap_or_default()),
            replacement: abridged(&mutant.replacement),
            status,
            caught_by: caught_by.map(|input| campaign.coverage()[input].value.to_json()),
        });
    }
}
