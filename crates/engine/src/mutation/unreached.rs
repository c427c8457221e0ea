//! The `unreached` gaps: upstream's code that no input ran, in the functions that were entered.
//!
//! Mutants test only the code that the port has. A rule that the port lacks altogether shows as
//! code of upstream that never ran.

use super::coverage::CoverageMatrix;
use super::{UPSTREAM, ids, libraries, source_text};
use crate::gap::{Gap, GapKind, Subject};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use twinfuzz_side::syntax::Syntax;
use twinfuzz_side::{Block, COMMAND, Inventory, Languages, SourceFile};

/// The blocks of each function that was entered, by the function's index.
pub fn entered_blocks<'a>(
    inventory: &'a Inventory,
    coverage: &CoverageMatrix,
    side: usize,
) -> BTreeMap<usize, Vec<&'a Block>> {
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for block in &inventory.blocks {
        if coverage.is_reached(side, inventory.functions[block.function].probe) {
            blocks.entry(block.function).or_default().push(block);
        }
    }
    blocks
}

pub fn gaps(upstream: &Inventory, coverage: &CoverageMatrix, languages: &Languages) -> Vec<Gap> {
    let lines: Vec<Vec<&str>> = upstream
        .files
        .iter()
        .map(|file| file.text.lines().collect())
        .collect();
    let mut gaps = Vec::new();
    for (function, blocks) in entered_blocks(upstream, coverage, UPSTREAM) {
        let function = &upstream.functions[function];
        let file = &upstream.files[function.file];
        let entered = EnteredFunction {
            name: &function.name,
            file,
            // One side can have files in two languages, as an extension module does.
            syntax: languages.of_file(&file.path).unwrap_or(&COMMAND).syntax,
            lines: &lines[function.file],
            group: libraries::group_of(upstream, UPSTREAM, function.file),
            coverage,
        };
        let (operands, statements) = blocks
            .into_iter()
            .partition(|block| block.operand.is_some());
        let stretches = entered.unreached_stretches(statements);
        gaps.extend(stretches.iter().map(|stretch| entered.stretch_gap(stretch)));
        gaps.extend(entered.operand_gaps(operands, &stretches));
    }
    gaps
}

/// Adjacent blocks that never ran, which are reported as one gap.
struct Stretch {
    /// The id of its first block.
    id: String,
    first_line: usize,
    last_line: usize,
    later_blocks: usize,
}

struct EnteredFunction<'a> {
    name: &'a str,
    file: &'a SourceFile,
    syntax: &'a Syntax,
    /// The lines of `file`.
    lines: &'a [&'a str],
    group: Option<String>,
    coverage: &'a CoverageMatrix,
}

impl EnteredFunction<'_> {
    fn has_run(&self, block: &Block) -> bool {
        self.coverage.is_reached(UPSTREAM, block.probe)
    }

    fn code(&self, line: usize) -> &str {
        source_text::code_of(
            self.lines.get(line - 1).unwrap_or(&""),
            self.syntax.line_comment,
        )
    }

    /// Joins the blocks that never ran. Blocks on lines 3 to 5, 4 to 4 and 7 to 8 are one stretch
    /// if line 6 is blank: the second is inside the first, and the third follows it.
    fn unreached_stretches(&self, mut blocks: Vec<&Block>) -> Vec<Stretch> {
        blocks.sort_by_key(|block| (block.first_line, Reverse(block.last_line)));
        // Blocks that ran are numbered too, so that an id does not depend on what a search found.
        let names = blocks
            .iter()
            .map(|block| ids::of_code(self.name, "unreached", self.code(block.first_line)));
        let is_filler = |line| {
            let code = self.code(line);
            code.is_empty() || (self.syntax.is_clause)(code)
        };
        let mut stretches: Vec<Stretch> = Vec::new();
        for (id, block) in ids::numbered(names).into_iter().zip(&blocks) {
            if self.has_run(block) {
                continue;
            }
            match stretches.last_mut() {
                Some(open) if block.last_line <= open.last_line => {}
                Some(open) if (open.last_line + 1..block.first_line).all(is_filler) => {
                    open.last_line = block.last_line;
                    open.later_blocks += 1;
                }
                _ => stretches.push(Stretch {
                    id,
                    first_line: block.first_line,
                    last_line: block.last_line,
                    later_blocks: 0,
                }),
            }
        }
        stretches
    }

    fn stretch_gap(&self, stretch: &Stretch) -> Gap {
        // The id counts the blocks, so that a waiver does not spread to code beside it that later
        // stops being reached.
        let id = match stretch.later_blocks {
            0 => stretch.id.clone(),
            later => format!("{}+{later}", stretch.id),
        };
        let first = stretch.first_line;
        let lines = if first == stretch.last_line {
            format!("line {first}")
        } else {
            format!("lines {first} to {}", stretch.last_line)
        };
        let what = format!(
            "{lines} of {}, in `{}`: `{}`",
            self.file.path,
            self.name,
            self.code(first)
        );
        self.gap(id, first, &what)
    }

    /// One gap for each operand that never ran, unless it is inside code that already has one.
    fn operand_gaps(&self, blocks: Vec<&Block>, stretches: &[Stretch]) -> Vec<Gap> {
        let mut operands: Vec<_> = blocks
            .into_iter()
            .filter_map(|block| Some((block.operand.clone()?, block)))
            .collect();
        operands.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let text = |span: &Range<usize>| self.file.text.get(span.clone()).unwrap_or_default();
        let names = operands
            .iter()
            .map(|(span, _)| ids::of_code(self.name, "unreached:operand", text(span)));
        let mut gaps = Vec::new();
        let mut reported_until = 0;
        for (id, (span, block)) in ids::numbered(names).into_iter().zip(&operands) {
            let line = block.first_line;
            let is_in_stretch = stretches
                .iter()
                .any(|it| (it.first_line..=it.last_line).contains(&line));
            if self.has_run(block) || is_in_stretch || span.end <= reported_until {
                continue;
            }
            reported_until = span.end;
            let code = text(span).lines().next().unwrap_or_default();
            let what = format!(
                "`{code}` on line {line} of {}, in `{}`",
                self.file.path, self.name
            );
            gaps.push(self.gap(id, line, &what));
        }
        gaps
    }

    fn gap(&self, id: String, line: usize, what: &str) -> Gap {
        let message = format!(
            "No input ran {what}. The port may lack what upstream does there. Add an input that \
             reaches it to the corpus. If the port's types keep such inputs out, widen them. Waive it \
             only if no caller can reach it."
        );
        let mut gap = Gap::about(GapKind::Unreached, Subject::Code(id), message);
        gap.group = self.group.clone();
        gap.at(&self.file.path, line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Judgement;
    use crate::pair::fixture::LANGUAGES;
    use serde_json::json;

    /// The ids of the gaps of one function, given the probes that were hit. Probe 0 is its entry.
    fn unreached_ids(probes_hit: &[u32]) -> Vec<String> {
        let text = "if a {\n  x(); // why\n\n  y();\n}\nx();\n";
        let block = |probe, line| {
            json!({
                "function": 0, "probe": probe, "first_line": line, "last_line": line,
            })
        };
        let inventory = json!({
            "files": [{"path": "a.rs", "text": text}],
            "functions": [{"name": "f", "file": 0, "probe": 0}],
            "blocks": [block(1, 2), block(2, 4), block(3, 6)],
            "mutants": [],
        });
        let coverage = CoverageMatrix::of_rows(&[(Judgement::Agreed, 1, probes_hit)]);
        let gaps = gaps(
            &serde_json::from_value(inventory).unwrap(),
            &coverage,
            &LANGUAGES,
        );
        gaps.iter().map(|gap| gap.id(None)).collect()
    }

    #[test]
    fn adjacent_blocks_are_one_gap_whose_id_counts_them() {
        assert_eq!(
            unreached_ids(&[0]),
            ["f:unreached:x()+1", "f:unreached:x()#2"]
        );
    }

    #[test]
    fn an_id_does_not_depend_on_which_other_blocks_ran() {
        assert_eq!(unreached_ids(&[0, 1, 2]), ["f:unreached:x()#2"]);
    }

    #[test]
    fn a_function_that_was_not_entered_has_no_gap() {
        assert!(unreached_ids(&[]).is_empty());
    }
}
