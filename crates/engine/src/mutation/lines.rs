//! Which lines ran: the `unreached` gaps, and the annotated listings.

use super::ledger::Ledger;
use super::stage::Stage;
use super::survivors::{abridged, line_at};
use super::{Line, LineMutant, Listing, ids, libraries};
use crate::gap::{Gap, GapKind, Subject};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use twinfuzz_side::{Block, Inventory, SourceFile};

const EXAMPLES: usize = 3;

/// Lines that never ran: a block, and `more` that follow it.
struct Stretch {
    id: String,
    first: usize,
    last: usize,
    more: usize,
}

/// The blocks of each function that was entered.
fn entered_blocks<'a>(
    inventory: &'a Inventory,
    ledger: &Ledger,
    side: usize,
) -> BTreeMap<usize, Vec<&'a Block>> {
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for block in &inventory.blocks {
        if !ledger
            .reaching(side, inventory.functions[block.function].probe)
            .is_empty()
        {
            blocks.entry(block.function).or_default().push(block);
        }
    }
    blocks
}

/// The gaps for upstream's code that never ran, in the functions that were entered.
pub fn unreached(upstream: &Inventory, ledger: &Ledger) -> Vec<Gap> {
    let lines: Vec<Vec<&str>> = upstream
        .files
        .iter()
        .map(|file| file.text.lines().collect())
        .collect();
    let mut gaps = Vec::new();
    for (function, blocks) in entered_blocks(upstream, ledger, 0) {
        let function = &upstream.functions[function];
        let file = &upstream.files[function.file];
        let mut found = Unreached {
            function: &function.name,
            file,
            lines: &lines[function.file],
            ledger,
            gaps: Vec::new(),
        };
        let (operands, statements) = blocks
            .into_iter()
            .partition(|block| block.operand.is_some());
        let stretches = found.add_statements(statements);
        found.add_operands(operands, &stretches);
        let group = libraries::group_of(upstream, 0, function.file);
        gaps.extend(found.gaps.into_iter().map(|gap| Gap {
            group: group.clone(),
            ..gap
        }));
    }
    gaps
}

/// Collects the gaps of one function.
struct Unreached<'a> {
    function: &'a str,
    file: &'a SourceFile,
    lines: &'a [&'a str],
    ledger: &'a Ledger,
    gaps: Vec<Gap>,
}

impl Unreached<'_> {
    fn has_run(&self, block: &Block) -> bool {
        !self.ledger.reaching(0, block.probe).is_empty()
    }

    /// A line without its comment.
    fn code(&self, number: usize) -> &str {
        let comment = if self.file.path.ends_with(".py") {
            "# "
        } else {
            "//"
        };
        let line = self.lines.get(number - 1).map_or("", |line| line.trim());
        if line.starts_with(comment) {
            ""
        } else {
            line.split(&format!(" {comment}"))
                .next()
                .unwrap_or(line)
                .trim()
        }
    }

    /// One gap for each stretch of blocks that never ran. Gives the lines of each.
    fn add_statements(&mut self, mut blocks: Vec<&Block>) -> Vec<RangeInclusive<usize>> {
        let is_filler = |number| {
            matches!(self.code(number), "" | "finally:") || self.code(number).starts_with("except")
        };
        blocks.sort_by_key(|block| (block.first_line, Reverse(block.last_line)));
        // Blocks that ran are numbered too, so that an id does not depend on what a search found.
        let name =
            |block: &&Block| ids::of_code(self.function, "unreached", self.code(block.first_line));
        let mut stretches: Vec<Stretch> = Vec::new();
        for (id, block) in ids::numbered(blocks.iter().map(name))
            .into_iter()
            .zip(&blocks)
        {
            let (first, last) = (block.first_line, block.last_line);
            match stretches.last_mut() {
                _ if self.has_run(block) => {}
                Some(open) if last <= open.last => {}
                Some(open) if (open.last + 1..first).all(is_filler) => {
                    (open.last, open.more) = (last, open.more + 1)
                }
                _ => stretches.push(Stretch {
                    id,
                    first,
                    last,
                    more: 0,
                }),
            }
        }
        for &Stretch {
            ref id,
            first,
            last,
            more,
        } in &stretches
        {
            // So a waiver does not spread to code beside it that later stops being reached.
            let id = if more == 0 {
                id.clone()
            } else {
                format!("{id}+{more}")
            };
            let place = if first == last {
                format!("line {first}")
            } else {
                format!("lines {first} to {last}")
            };
            let what = format!(
                "{place} of {}, in `{}`: `{}`",
                self.file.path,
                self.function,
                self.code(first)
            );
            self.add(id, first, &what);
        }
        stretches
            .iter()
            .map(|stretch| stretch.first..=stretch.last)
            .collect()
    }

    /// One gap for each operand that never ran, unless it is inside code that already has one.
    fn add_operands(&mut self, blocks: Vec<&Block>, stretches: &[RangeInclusive<usize>]) {
        let mut operands = Vec::from_iter(
            blocks
                .into_iter()
                .filter_map(|block| Some((block.operand.clone()?, block))),
        );
        operands.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let text = |span: &Range<usize>| self.file.text.get(span.clone()).unwrap_or_default();
        let ids = ids::numbered(
            operands
                .iter()
                .map(|(span, _)| ids::of_code(self.function, "unreached:operand", text(span))),
        );
        let mut told_until = 0;
        for (id, (span, block)) in ids.into_iter().zip(&operands) {
            let line = block.first_line;
            if !self.has_run(block)
                && span.end > told_until
                && !stretches.iter().any(|lines| lines.contains(&line))
            {
                told_until = span.end;
                let code = text(span).lines().next().unwrap_or_default();
                self.add(
                    id,
                    line,
                    &format!(
                        "`{code}` on line {line} of {}, in `{}`",
                        self.file.path, self.function
                    ),
                );
            }
        }
    }

    fn add(&mut self, id: String, line: usize, what: &str) {
        let message = format!(
            "No input ran {what}. The port may lack what upstream does there. Add an input that reaches it to the \
             corpus, or waive it if no input in the domain can."
        );
        self.gaps.push(
            Gap::about(GapKind::Unreached, Subject::Code(id), message).at(&self.file.path, line),
        );
    }
}

/// The files of `side` in which some function was entered.
pub fn listings(
    stage: &Stage<'_>,
    side: usize,
    inventory: &Inventory,
) -> impl Iterator<Item = Listing> {
    let ledger = &stage.ledger;
    let mut files = BTreeMap::<usize, BTreeMap<usize, Line>>::new();
    let mut blocks: Vec<_> = entered_blocks(inventory, ledger, side)
        .into_values()
        .flatten()
        .collect();
    blocks.retain(|block| block.operand.is_none());
    // A line belongs to its innermost block, which is written last.
    blocks.sort_by_key(|block| {
        Reverse((
            block.last_line - block.first_line,
            ledger.reaching(side, block.probe).len(),
        ))
    });
    for block in blocks {
        let reaching = ledger.cheapest_first(ledger.reaching(side, block.probe).iter().copied());
        let examples = reaching
            .iter()
            .take(EXAMPLES)
            .map(|&at| ledger.inputs[at].input.to_json())
            .collect();
        let line = Line {
            reached_by: reaching.len(),
            examples,
            mutants: Vec::new(),
        };
        let lines = files
            .entry(inventory.functions[block.function].file)
            .or_default();
        lines.extend((block.first_line..=block.last_line).map(|number| (number, line.clone())));
    }
    for (id, mutant) in stage.mutants().filter(|_| side == stage.subject) {
        let (file, fate) = (inventory.functions[mutant.function].file, stage.fate(id));
        let text = &inventory.files[file].text;
        let unlisted = || Line {
            reached_by: ledger.reaching(side, mutant.probe).len(),
            ..Line::default()
        };
        let line = files
            .entry(file)
            .or_default()
            .entry(line_at(text, mutant.span.start))
            .or_insert_with(unlisted);
        line.mutants.push(LineMutant {
            id: id.clone(),
            original: abridged(text.get(mutant.span.clone()).unwrap_or_default()),
            replacement: abridged(&mutant.replacement),
            fate: match fate.caught_by {
                _ if mutant.switch.is_none() => "unviable",
                Some(_) => "caught",
                None if fate.cut_short => "untried",
                None if stage.is_waived(id, mutant) => "waived",
                None => "survived",
            },
            caught_by: fate.caught_by.map(|at| ledger.inputs[at].input.to_json()),
        });
    }
    files.into_iter().map(move |(file, lines)| {
        let file = &inventory.files[file];
        Listing {
            side,
            path: file.path.clone(),
            text: file.text.clone(),
            lines,
        }
    })
}
