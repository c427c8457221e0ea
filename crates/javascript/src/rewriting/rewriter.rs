//! [`Rewriter`]: the state of rewriting one file, and its entries in the inventory.

use super::Rewritten;
use super::edits::Edits;
use crate::project::{File, Project};
use crate::source::Format;
use crate::survey::Mentions;
use oxc_ast::ast::TSType;
use oxc_span::Span;
use std::ops::Range;
use std::path::Path;
use twinfuzz_side::{BlindSpot, Block, Instrumentation, ProbedFunction, SourceFile, Unmutated};

/// What is known of the code that is being rewritten.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// The index of its function in the inventory.
    pub function: usize,
    /// The probe that is hit whenever it runs.
    pub probe: u32,
    /// The probe of its top-level statement.
    pub statement: u32,
    /// It runs on loading, so no input decides which of its branches are taken.
    pub is_loading: bool,
    /// Closures here are entries of a table, rather than functions by themselves.
    pub is_in_table: bool,
    /// No outcome can show a change here, as in logging.
    pub is_unmutated: bool,
    /// Its author says that it never runs.
    pub is_impossible: bool,
    /// It only words an error.
    pub is_message: bool,
    /// It tells a sort the order by the sign of its result.
    pub is_comparator: bool,
    /// It is in an optional chain, whose parts cannot be wrapped.
    pub is_in_chain: bool,
    /// The class that it is in.
    pub class: String,
    /// The expression or statement around it.
    pub around: Span,
}

/// What the code around a function or class says of it.
#[derive(Clone, Default)]
pub(super) struct Naming<'a> {
    /// Where that function or class starts.
    pub start: u32,
    pub name: String,
    pub declared: Option<&'a TSType<'a>>,
    pub is_method: bool,
    pub is_public: bool,
    /// Nobody sees what it returns, as with a constructor or a setter.
    pub has_no_result: bool,
}

pub(super) struct Rewriter<'r, 'a> {
    pub project: &'r Project<'a>,
    pub file: &'r File<'a>,
    /// The file's index in the project.
    pub index: usize,
    pub edits: Edits,
    /// The edits that only remove types.
    pub stripped: Edits,
    pub out: &'r mut Rewritten<'a>,
    pub at: Position,
    pub naming: Naming<'a>,
    /// The starts of the functions that are called where they are defined, on loading.
    pub wrappers: Vec<u32>,
    /// How many statements that jump have been met in the current function.
    pub jumps: usize,
    /// Whether the file is in the inventory, and whether it has mutants there.
    pub is_listed: bool,
    pub has_mutants: bool,
    /// The start of the names of its functions.
    prefix: String,
}

pub(super) fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl<'r, 'a> Rewriter<'r, 'a> {
    pub fn new(
        project: &'r Project<'a>,
        index: usize,
        stripped: Edits,
        instrumentation: Instrumentation,
        out: &'r mut Rewritten<'a>,
    ) -> Self {
        let file = &project.files[index];
        let stem = file
            .parsed
            .path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let package = file.package.iter().map(|name| format!("{name}."));
        Self {
            project,
            file,
            index,
            edits: stripped.clone(),
            stripped,
            out,
            at: Position::default(),
            naming: Naming::default(),
            wrappers: Vec::new(),
            jumps: 0,
            is_listed: file.is_in_scope && instrumentation != Instrumentation::Plain,
            has_mutants: file.is_in_scope && instrumentation == Instrumentation::Mutants,
            prefix: format!("{}{stem}.", String::from_iter(package)),
        }
    }

    /// Gives the new text.
    pub fn run(mut self, root: &Path) -> String {
        let parsed = &self.file.parsed;
        if self.is_listed {
            self.out.inventory.files.push(SourceFile {
                path: self.file.shown(root),
                text: parsed.text.to_owned(),
                library: self.file.package.clone(),
            });
        }
        if parsed.format == Format::Json {
            let name = parsed
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy();
            self.begin_function("<data>", self.file.first_probe, true);
            self.add_blind_spot(Unmutated::File, &name, Span::default());
            return parsed.text.trim_start_matches('\u{feff}').to_owned();
        }
        for (index, statement) in parsed.program.body.iter().enumerate() {
            self.top_level(index, statement);
        }
        let code = self
            .edits
            .apply(parsed.text, Span::new(0, parsed.text.len() as u32));
        // This is how a private function or a parameter's class is found.
        let names = self.file.survey.declared.iter();
        let getters = String::from_iter(names.map(|name| format!("[\"{name}\"]: () => {name},")));
        format!("{code}\n;$tf.define({}, {{{getters}}});", self.index)
    }

    pub fn text(&self, span: Span) -> &'a str {
        span.source_text(self.file.parsed.text)
    }

    pub fn new_probe(&mut self) -> u32 {
        self.out.probe_count += 1;
        self.out.probe_count - 1
    }

    pub fn new_site(&mut self) -> u32 {
        self.out.site_count += 1;
        self.out.site_count
    }

    /// Runs `rewrite`, and then goes back to the position before it.
    pub fn scoped(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = self.at.clone();
        rewrite(self);
        self.at = outer;
    }

    /// Lets what follows belong to a new function of the inventory.
    pub fn begin_function(&mut self, name: &str, probe: u32, is_table: bool) {
        self.at.probe = probe;
        if !self.is_listed {
            return;
        }
        let mut name = format!("{}{name}", self.prefix);
        let count = self.out.names.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name += &format!("#{count}");
        }
        let inventory = &mut self.out.inventory;
        self.at.function = inventory.functions.len();
        inventory.functions.push(ProbedFunction {
            name,
            prefix: self.prefix.clone(),
            file: inventory.files.len() - 1,
            probe,
            is_table,
            is_public_method: false,
        });
    }

    pub fn current_function(&mut self) -> Option<&mut ProbedFunction> {
        let functions = &mut self.out.inventory.functions;
        functions
            .get_mut(self.at.function)
            .filter(|_| self.is_listed)
    }

    /// Notes that the code at the current probe reads what `mentions` names.
    pub fn note_reads(&mut self, mentions: &Mentions) {
        if !self.is_listed {
            return;
        }
        let reached = self.project.reached(self.index, mentions, |it| &it.shallow);
        let reads = self.out.reads.entry(self.at.probe).or_default();
        reads.extend(
            reached
                .iter()
                .map(|(file, it)| self.project.probe_of(*file, it)),
        );
        reads.insert(self.at.statement);
        // A closure can outlive the call that made it, which must still count as entered.
        reads.insert(self.out.inventory.functions[self.at.function].probe);
    }

    /// Lists the code at the current probe, so that it is a gap if it never runs.
    pub fn add_block(&mut self, span: Span, is_operand: bool) {
        if self.is_listed && !self.at.is_loading && !self.at.is_impossible {
            self.out.inventory.blocks.push(Block {
                function: self.at.function,
                probe: self.at.probe,
                first_line: self.file.parsed.line(span.start),
                last_line: self.file.parsed.line(span.end.saturating_sub(1)),
                operand: is_operand.then(|| range(span)),
            });
        }
    }

    pub fn add_blind_spot(&mut self, kind: Unmutated, name: &str, span: Span) {
        if self.is_listed {
            let inventory = &mut self.out.inventory;
            inventory.blind_spots.push(BlindSpot {
                function: self.at.function,
                kind,
                name: name.to_owned(),
                file: inventory.files.len() - 1,
                line: self.file.parsed.line(span.start),
                last_line: None,
            });
        }
    }
}
