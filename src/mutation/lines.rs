//! Which lines ran: the `unreached` gaps, and the annotated listings.

use super::ledger::Ledger;
use super::stage::Stage;
use super::survivors::{abridged, line_at};
use super::{Gap, Line, LineMutant, Listing, ids};
use crate::side::{Block, Inventory};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const EXAMPLES: usize = 3;

/// Lines that never ran: a block, and `more` that follow it.
struct Stretch {
    id: String,
    first: usize,
    last: usize,
    more: usize,
}

/// The blocks of each function that was entered.
fn entered_blocks<'a>(inventory: &'a Inventory, ledger: &Ledger, side: usize) -> BTreeMap<usize, Vec<&'a Block>> {
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for block in &inventory.blocks {
        if !ledger.reaching(side, inventory.functions[block.function].probe).is_empty() {
            blocks.entry(block.function).or_default().push(block);
        }
    }
    blocks
}

/// One gap for each stretch of upstream's blocks that never ran.
pub fn unreached(upstream: &Inventory, ledger: &Ledger) -> Vec<Gap> {
    let lines: Vec<Vec<&str>> = upstream.files.iter().map(|file| file.text.lines().collect()).collect();
    let mut gaps = Vec::new();
    for (function, mut blocks) in entered_blocks(upstream, ledger, 0) {
        let function = &upstream.functions[function];
        let (path, lines) = (&upstream.files[function.file].path, &lines[function.file]);
        let comment = if path.ends_with(".py") { "# " } else { "//" };
        let code = |number: usize| {
            let line = lines.get(number - 1).map_or("", |line| line.trim());
            if line.starts_with(comment) {
                ""
            } else {
                line.split(&format!(" {comment}")).next().unwrap_or(line).trim()
            }
        };
        let is_filler =
            |number| code(number).is_empty() || code(number).starts_with("except") || code(number) == "finally:";
        blocks.sort_by_key(|block| (block.first_line, Reverse(block.last_line)));
        // Blocks that ran are numbered too, so that an id does not depend on what a search found.
        let name = |block: &&Block| ids::of_code(&function.name, "unreached", code(block.first_line));
        let mut stretches: Vec<Stretch> = Vec::new();
        for (id, block) in ids::numbered(blocks.iter().map(name)).into_iter().zip(&blocks) {
            let (first, last) = (block.first_line, block.last_line);
            match stretches.last_mut() {
                _ if !ledger.reaching(0, block.probe).is_empty() => {}
                Some(open) if last <= open.last => {}
                Some(open) if (open.last + 1..first).all(is_filler) => (open.last, open.more) = (last, open.more + 1),
                _ => stretches.push(Stretch { id, first, last, more: 0 }),
            }
        }
        for Stretch { id, first, last, more } in stretches {
            // So a waiver does not spread to code beside it that later stops being reached.
            let id = if more == 0 { id } else { format!("{id}+{more}") };
            let place = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
            let message = format!(
                "No input ran {place} of {path}, in `{}`: `{}`. The port may lack what upstream does there. Add an \
                 input that reaches it to the corpus, or waive it if no input in the domain can.",
                function.name,
                code(first)
            );
            gaps.push(Gap { file: Some(path.clone()), line: Some(first), ..Gap::new("unreached", id, message) });
        }
    }
    gaps
}

/// The files of `side` in which some function was entered.
pub fn listings(stage: &Stage<'_>, side: usize, inventory: &Inventory) -> impl Iterator<Item = Listing> {
    let ledger = &stage.ledger;
    let mut files = BTreeMap::<usize, BTreeMap<usize, Line>>::new();
    let mut blocks: Vec<_> = entered_blocks(inventory, ledger, side).into_values().flatten().collect();
    // A line belongs to its innermost block, which is written last.
    blocks.sort_by_key(|block| Reverse((block.last_line - block.first_line, ledger.reaching(side, block.probe).len())));
    for block in blocks {
        let reaching = ledger.cheapest_first(ledger.reaching(side, block.probe).iter().copied());
        let examples = reaching.iter().take(EXAMPLES).map(|&at| ledger.inputs[at].input.to_json()).collect();
        let line = Line { reached_by: reaching.len(), examples, mutants: Vec::new() };
        let lines = files.entry(inventory.functions[block.function].file).or_default();
        lines.extend((block.first_line..=block.last_line).map(|number| (number, line.clone())));
    }
    for (id, mutant) in stage.mutants().filter(|_| side == stage.subject) {
        let (file, fate) = (inventory.functions[mutant.function].file, stage.fate(id));
        let text = &inventory.files[file].text;
        let unlisted = || Line { reached_by: ledger.reaching(side, mutant.probe).len(), ..Line::default() };
        let line = files.entry(file).or_default().entry(line_at(text, mutant.span.start)).or_insert_with(unlisted);
        line.mutants.push(LineMutant {
            id: id.clone(),
            original: abridged(text.get(mutant.span.clone()).unwrap_or_default()),
            replacement: abridged(&mutant.replacement),
            fate: match fate.caught_by {
                _ if mutant.switch.is_none() => "unviable",
                Some(_) => "caught",
                None if fate.cut_short => "untried",
                None if stage.job.waivers.covers(id) => "waived",
                None => "survived",
            },
            caught_by: fate.caught_by.map(|at| ledger.inputs[at].input.to_json()),
        });
    }
    files.into_iter().map(move |(file, lines)| {
        let file = &inventory.files[file];
        Listing { side, path: file.path.clone(), text: file.text.clone(), lines }
    })
}
