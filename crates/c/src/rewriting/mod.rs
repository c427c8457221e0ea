//! Rewrites functions to count probes, log floats and switch between mutants (mutant schemata).
//!
//! `placing` finds the bytes of each node, and `statements`, `expressions` and `constants` insert
//! calls of `guest/twinfuzz.h` around them. A mutant of an expression is a copy of its text:
//! `a < b` becomes `(twinfuzz_on(7) ? (a <= b) : (a < b))`, so it means just what the report shows.

mod constants;
mod edits;
mod expressions;
mod guards;
mod placing;
mod statements;
#[cfg(test)]
mod tests;

use crate::ast::{Flag, Node};
use crate::program::{Definition, Program, Source};
use crate::scope::Scope;
use crate::tokens;
use constants::Table;
use edits::Edits;
pub use guards::Guards;
use placing::{Hidden, Placer};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use twinfuzz_side::{
    BlindSpot, Block, Instrumentation, Inventory, Mutant, Opaque, ProbedFunction, SourceFile,
    Unmutated,
};

/// The place of a definition, as [`Definition::place`] gives it.
pub type Key = (PathBuf, usize);

pub struct Job<'a> {
    pub program: &'a Program,
    pub definitions: &'a [Definition<'a>],
    pub scope: &'a Scope<'a>,
    pub instrumentation: Instrumentation,
    /// One for each target, by its place.
    pub guards: &'a HashMap<Key, Guards>,
    /// The functions that did not compile once they were rewritten.
    pub withdrawn: &'a HashSet<Key>,
}

pub struct Rewritten {
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    pub inventory: Inventory,
}

struct Rewriter<'a> {
    job: &'a Job<'a>,
    inventory: Inventory,
    edits: BTreeMap<PathBuf, Edits>,
    /// The last number that was given to a probe. 0 is `INFECTED_PROBE`.
    last_probe: u32,
    files: HashMap<PathBuf, usize>,
    tables: HashMap<Key, Option<Table>>,
    /// The names of the functions that take no probes at all.
    unprobed: HashSet<&'a str>,
}

/// Rewrites one function.
struct Walker<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    definition: &'a Definition<'a>,
    source: &'r Source,
    /// Its index in the inventory.
    function: usize,
    guards: &'r Guards,
    probes: bool,
    mutates: bool,
    /// Its own variables that are constants, by their identities.
    constants: HashMap<u64, &'a Node>,
}

pub fn rewrite<'a>(job: &'a Job<'a>) -> Rewritten {
    let mut rewriter = Rewriter {
        job,
        inventory: Inventory::default(),
        edits: BTreeMap::new(),
        last_probe: 0,
        files: HashMap::new(),
        tables: HashMap::new(),
        unprobed: HashSet::new(),
    };
    let functions = job
        .definitions
        .iter()
        .filter(|it| it.is_function() && job.scope.has(it));
    let (mut functions, unprobed): (Vec<_>, Vec<_>) =
        functions.partition(|it| rewriter.can_probe(it));
    for definition in unprobed {
        rewriter.leave_unprobed(definition);
    }
    // Ids number namesakes, so the order must not depend on which functions were asked for.
    functions.sort_by_key(|it| it.place());
    functions.dedup_by_key(|it| it.place());
    functions.into_iter().for_each(|it| rewriter.function(it));
    let edited = rewriter
        .edits
        .into_iter()
        .filter(|(_, edits)| !edits.is_empty());
    let apply = |(path, edits): (PathBuf, Edits)| {
        let text = edits.applied(&job.program.source(&path).bytes);
        (path, text)
    };
    Rewritten {
        files: edited.map(apply).collect(),
        inventory: rewriter.inventory,
    }
}

impl<'a> Rewriter<'a> {
    fn can_probe(&self, definition: &Definition<'_>) -> bool {
        let ends = definition.node.body().and_then(|body| body.ends);
        let is_written = ends.is_some_and(|ends| ends.iter().all(|it| it.spelling.is_none()));
        is_written
            && !definition.node.has(Flag::Constexpr)
            && !definition.node.has(Flag::RunsOnLoad)
            && !self.job.withdrawn.contains(&definition.place())
    }

    /// Nothing says whether such a function runs, so it is a gap for all that reach it.
    fn leave_unprobed(&mut self, definition: &'a Definition<'a>) {
        if !self.unprobed.insert(&definition.name) {
            return;
        }
        let why = if self.job.withdrawn.contains(&definition.place()) {
            "does not compile with probes"
        } else if definition.node.has(Flag::Constexpr) {
            "is `constexpr`"
        } else if definition.node.has(Flag::RunsOnLoad) {
            "runs before any input"
        } else {
            "is written by a macro"
        };
        let file = self.file(definition);
        self.inventory.opaque.push(Opaque {
            file: Some(self.inventory.files[file].path.clone()),
            reason: format!("`{}` {why}", definition.name),
        });
    }

    fn file(&mut self, definition: &Definition<'_>) -> usize {
        self.file_at(definition.file, self.job.scope.library(definition))
    }

    fn file_at(&mut self, path: &Path, library: Option<String>) -> usize {
        *self.files.entry(path.to_owned()).or_insert_with(|| {
            self.inventory.files.push(SourceFile {
                path: self.job.scope.shown(path),
                text: self.job.program.source(path).text.clone(),
                library,
            });
            self.inventory.files.len() - 1
        })
    }

    fn probe(&mut self) -> u32 {
        self.last_probe += 1;
        self.last_probe
    }

    /// Adds a function or a table to the inventory, and gives its index.
    fn list(&mut self, definition: &Definition<'_>, is_table: bool) -> usize {
        let is_taken = |name: &String| self.inventory.functions.iter().any(|it| it.name == *name);
        let numbered = (2..).map(|number| format!("{}#{number}", definition.name));
        let mut names = [definition.name.clone()].into_iter().chain(numbered);
        let function = ProbedFunction {
            name: names.find(|name| !is_taken(name)).unwrap_or_default(),
            prefix: String::new(),
            file: self.file(definition),
            probe: self.probe(),
            is_table,
            is_public_method: false,
        };
        self.inventory.functions.push(function);
        self.inventory.functions.len() - 1
    }

    fn function(&mut self, definition: &'a Definition<'a>) {
        let source = self.job.program.source(definition.file);
        let mut placer = placer(definition, &source);
        let Some(body) = definition.node.body().and_then(|body| placer.place(body)) else {
            return self.leave_unprobed(definition);
        };
        let none = Guards::default();
        let mut walker = Walker {
            guards: self.job.guards.get(&definition.place()).unwrap_or(&none),
            function: self.list(definition, false),
            probes: self.job.instrumentation != Instrumentation::Plain,
            mutates: self.job.instrumentation == Instrumentation::Mutants,
            rewriter: self,
            definition,
            source: &source,
            constants: constants::own_constants(definition),
        };
        walker.body(&body);
        placer.hidden.iter().for_each(|it| walker.hidden(it));
    }

    /// Lists a mutant, and gives its switch.
    fn mutant(
        &mut self,
        function: usize,
        operator: &str,
        span: Range<usize>,
        replacement: String,
        context: String,
    ) -> u32 {
        let probe = self.probe();
        self.inventory.mutants.push(Mutant {
            function,
            switch: Some(probe),
            compiler_error: None,
            probe,
            operator: operator.to_owned(),
            span,
            replacement,
            skips: None,
            context,
        });
        probe
    }
}

fn placer<'a>(definition: &Definition<'a>, source: &'a Source) -> Placer<'a> {
    Placer {
        unit: definition.unit,
        file: definition.node.ends.map_or(0, |[_, last]| last.at.file),
        text: &source.text,
        hidden: Vec::new(),
    }
}

impl Walker<'_, '_> {
    fn edits(&mut self) -> &mut Edits {
        self.rewriter
            .edits
            .entry(self.definition.file.to_owned())
            .or_default()
    }

    fn text(&self, span: &Range<usize>) -> String {
        tokens::joined(&self.source.text, span)
    }

    fn mutant(
        &mut self,
        operator: &str,
        span: &Range<usize>,
        replacement: &str,
        context: &Range<usize>,
    ) -> u32 {
        let context = self.text(context);
        self.rewriter.mutant(
            self.function,
            operator,
            span.clone(),
            replacement.to_owned(),
            context,
        )
    }

    /// Lists the block at `span`, which `probe` counts, and gives its index.
    fn block(&mut self, span: &Range<usize>, probe: u32, is_operand: bool) -> usize {
        self.rewriter.inventory.blocks.push(Block {
            function: self.function,
            probe,
            first_line: self.source.line(span.start),
            last_line: self.source.line(span.end - 1),
            operand: is_operand.then(|| span.clone()),
        });
        self.rewriter.inventory.blocks.len() - 1
    }

    fn blind_spot(&mut self, kind: Unmutated, name: &str, offset: usize) {
        let spot = BlindSpot {
            function: self.function,
            kind,
            name: name.to_owned(),
            file: self.rewriter.file(self.definition),
            line: self.source.line(offset),
            last_line: Some(self.source.line(offset)),
        };
        self.rewriter.inventory.blind_spots.push(spot);
    }

    /// Upstream misses only the branches that a macro hides, and the port all its logic.
    fn hidden(&mut self, hidden: &Hidden<'_>) {
        if !hidden.has_branches && !self.mutates {
            return;
        }
        let name = hidden.macro_name.unwrap_or("#include");
        self.blind_spot(Unmutated::Macro, name, hidden.offset);
        let preprocessed = &self.definition.unit.preprocessed;
        let is_own =
            |file: &PathBuf| preprocessed.own_files.contains(file) || file == self.definition.file;
        let Some(defined) = preprocessed.macros.get(name).filter(|it| is_own(&it.file)) else {
            return;
        };
        // The gap is at the definition, where a patch can stand in for its mutants.
        let file = self.rewriter.file_at(
            &defined.file,
            self.rewriter.job.scope.library(self.definition),
        );
        let lines = self.rewriter.inventory.files[file]
            .text
            .lines()
            .skip(defined.line - 1);
        let continued = lines
            .take_while(|line| line.trim_end().ends_with('\\'))
            .count();
        if let Some(spot) = self.rewriter.inventory.blind_spots.last_mut() {
            (spot.file, spot.line, spot.last_line) =
                (file, defined.line, Some(defined.line + continued));
        }
    }
}
