//! The `unreached` gaps: upstream's code that no input ran, in the functions that were entered.
//!
//! Mutants test only the code that the port has. A rule that the port lacks altogether shows as
//! code of upstream that never ran.

use super::campaign::Campaign;
use super::coverage::CoverageMatrix;
use super::{UPSTREAM, ids, libraries, source_text};
use crate::gap::{Gap, GapKind, Subject};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use twinfuzz_base::error::Result;
use twinfuzz_side::syntax::Syntax;
use twinfuzz_side::{Block, COMMAND, Inventory, Languages, SourceFile};

/// Adjacent blocks, or one part of an expression, that never ran.
#[derive(Clone)]
pub struct Unreached {
    pub id: String,
    pub function: usize,
    pub first_line: usize,
    pub last_line: usize,
    /// The bytes of the file, if it is a part of an expression.
    operand: Option<Range<usize>>,
    /// Its first line.
    code: String,
}

impl Unreached {
    /// Whether it holds the code at `span`, which starts on `line`.
    pub fn holds(&self, span: &Range<usize>, line: usize) -> bool {
        match &self.operand {
            Some(operand) => operand.start <= span.start && span.end <= operand.end,
            None => (self.first_line..=self.last_line).contains(&line),
        }
    }

    /// Whether a branch with these lines and bytes starts with it, and so was never taken.
    pub fn starts_branch(&self, lines: &Range<usize>, branch: Option<&Range<usize>>) -> bool {
        match (&self.operand, branch) {
            (_, None) => false,
            (Some(operand), Some(branch)) => operand == branch,
            // A branch's first line may hold only its opening brace.
            (None, Some(_)) => {
                self.first_line <= lines.end.min(lines.start + 1) && lines.start <= self.last_line
            }
        }
    }

    fn file<'a>(&self, inventory: &'a Inventory) -> &'a SourceFile {
        &inventory.files[inventory.functions[self.function].file]
    }

    /// Its bytes, from the first that is not blank.
    pub fn span(&self, inventory: &Inventory) -> Range<usize> {
        let text = &self.file(inventory).text;
        let length_of = |lines| {
            text.split_inclusive('\n')
                .take(lines)
                .map(str::len)
                .sum::<usize>()
        };
        let start = text.len() - text[length_of(self.first_line - 1)..].trim_start().len();
        self.operand
            .clone()
            .unwrap_or(start..length_of(self.last_line))
    }

    pub fn lines_in_words(&self) -> String {
        lines_in_words(self.first_line, self.last_line)
    }
}

pub fn lines_in_words(first: usize, last: usize) -> String {
    if first == last {
        format!("line {first}")
    } else {
        format!("lines {first} to {last}")
    }
}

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

/// The code that no member of the module ran, in the functions that this pair entered.
pub fn of_side(campaign: &Campaign<'_>, side: usize, inventory: &Inventory) -> Vec<Unreached> {
    let blocks = entered_blocks(inventory, campaign.coverage(), side);
    let reached = campaign.reached_probes(side, inventory);
    among(
        blocks,
        inventory,
        &reached,
        campaign.job().context.languages,
    )
}

fn among(
    blocks: BTreeMap<usize, Vec<&Block>>,
    inventory: &Inventory,
    reached: &FxHashSet<u32>,
    languages: &Languages,
) -> Vec<Unreached> {
    let lines: Vec<Vec<&str>> = inventory
        .files
        .iter()
        .map(|file| file.text.lines().collect())
        .collect();
    let mut all = Vec::new();
    for (index, blocks) in blocks {
        let function = &inventory.functions[index];
        let file = &inventory.files[function.file];
        let entered = EnteredFunction {
            index,
            name: &function.name,
            text: &file.text,
            // One side can have files in two languages, as an extension module does.
            syntax: languages.of_file(&file.path).unwrap_or(&COMMAND).syntax,
            lines: &lines[function.file],
            reached,
        };
        let (operands, statements) = blocks
            .into_iter()
            .partition(|block| block.operand.is_some());
        let stretches = entered.unreached_stretches(statements);
        all.extend(stretches.iter().map(|stretch| entered.of_stretch(stretch)));
        all.extend(entered.unreached_operands(operands, &stretches));
    }
    all
}

/// Each piece of upstream that never ran, and is not proved dead. With `--since`, it must have
/// changed too.
pub fn in_upstream(campaign: &Campaign<'_>, upstream: &Inventory) -> Result<Vec<Unreached>> {
    let mut all = of_side(campaign, UPSTREAM, upstream);
    all.retain(|code| {
        !campaign
            .table()
            .is_dead(&code.file(upstream).path, &code.id)
    });
    if let Some(changes) = campaign.job().changes {
        let changed = changes.in_side(campaign.pair(), UPSTREAM, upstream)?;
        all.retain(|code| changed.leads_to_lines(code.function, code.first_line, code.last_line));
    }
    Ok(all)
}

pub fn gaps(campaign: &Campaign<'_>, upstream: &Inventory) -> Result<Vec<Gap>> {
    let all = in_upstream(campaign, upstream)?;
    Ok(all.into_iter().map(|code| gap(code, upstream)).collect())
}

/// Whether a waiver or the baseline has its gap.
pub fn is_accepted(campaign: &Campaign<'_>, code: &Unreached, upstream: &Inventory) -> bool {
    let gap = gap(code.clone(), upstream);
    let id = gap.id(None);
    campaign
        .job()
        .accepts([&id].into_iter().chain(&gap.wider_ids).chain(&gap.group))
}

fn gap(unreached: Unreached, upstream: &Inventory) -> Gap {
    let function = &upstream.functions[unreached.function];
    let path = &upstream.files[function.file].path;
    let name = &function.name;
    let lines = unreached.lines_in_words();
    let Unreached {
        id,
        first_line,
        code,
        ..
    } = unreached;
    let what = match unreached.operand {
        Some(_) => format!("`{code}` on line {first_line} of {path}, in `{name}`"),
        None => format!("{lines} of {path}, in `{name}`: `{code}`"),
    };
    let message = format!(
        "No input ran {what}. The port may lack what upstream does there. Add an input that \
         reaches it to the corpus. If the port's types keep such inputs out, widen them. Waive it \
         only if no caller can reach it."
    );
    let mut gap = Gap::about(GapKind::Unreached, Subject::Code(id), message);
    gap.group = libraries::group_of(upstream, UPSTREAM, function.file);
    gap.wider_ids = ids::of_all_in(function, ":unreached");
    gap.at(path, first_line)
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
    index: usize,
    name: &'a str,
    /// The text of its file, and the lines of that.
    text: &'a str,
    lines: &'a [&'a str],
    syntax: &'a Syntax,
    reached: &'a FxHashSet<u32>,
}

impl EnteredFunction<'_> {
    fn has_run(&self, block: &Block) -> bool {
        self.reached.contains(&block.probe)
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

    fn of_stretch(&self, stretch: &Stretch) -> Unreached {
        // The id counts the blocks, so that a waiver does not spread to code beside it that later
        // stops being reached.
        let id = match stretch.later_blocks {
            0 => stretch.id.clone(),
            later => format!("{}+{later}", stretch.id),
        };
        Unreached {
            id,
            function: self.index,
            first_line: stretch.first_line,
            last_line: stretch.last_line,
            operand: None,
            code: self.code(stretch.first_line).to_owned(),
        }
    }

    /// Each operand that never ran, unless it is inside other code that never ran.
    fn unreached_operands(&self, blocks: Vec<&Block>, stretches: &[Stretch]) -> Vec<Unreached> {
        let mut operands: Vec<_> = blocks
            .into_iter()
            .filter_map(|block| Some((block.operand.clone()?, block)))
            .collect();
        operands.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let text = |span: &Range<usize>| self.text.get(span.clone()).unwrap_or_default();
        let names = operands
            .iter()
            .map(|(span, _)| ids::of_code(self.name, "unreached:operand", text(span)));
        let mut all = Vec::new();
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
            all.push(Unreached {
                id,
                function: self.index,
                first_line: line,
                last_line: block.last_line,
                operand: Some(span.clone()),
                code: text(span).lines().next().unwrap_or_default().to_owned(),
            });
        }
        all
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
        let inventory = serde_json::from_value(inventory).unwrap();
        let blocks = entered_blocks(&inventory, &coverage, UPSTREAM);
        let reached = probes_hit.iter().copied().collect();
        let all = among(blocks, &inventory, &reached, &LANGUAGES);
        all.into_iter().map(|code| code.id).collect()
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
