//! The state of one pass over the sources: the edits so far, and the numbering of probes and mutants.
//!
//! Numbers are given out whether or not a site is withdrawn, so they mean the same in every round of a build.
//!
//! An expression that is moved to the start of a block goes in parentheses. Else one that begins with a block, as
//! `if a { b } else { c } as u32` does, would be read as a statement that ends there.

use super::blame::Withdrawn;
use super::facts::Facts;
use super::generated::Generated;
use super::initialisers::Treatment;
use super::marks::Mark;
use super::syntax::one_line;
use super::unprobed::Unprobed;
use super::{RUNTIME, Rewriter, Source};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use twinfuzz_side::{BlindSpot, Inventory, Mutant, Opaque, ProbedFunction, Unmutated};

/// One mutant, as the user sees it, and the code that stands for `replacement` in the build.
#[derive(Clone)]
pub struct Change {
    pub operator: &'static str,
    pub span: Range<usize>,
    pub replacement: String,
    pub code: String,
    /// What its id is made from, in place of the code around it.
    pub label: Option<String>,
}

impl Change {
    pub fn new(operator: &'static str, span: Range<usize>, replacement: impl Into<String>) -> Self {
        let replacement = replacement.into();
        Self {
            operator,
            span,
            code: replacement.clone(),
            replacement,
            label: None,
        }
    }

    pub fn built_as(self, code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            ..self
        }
    }

    /// The part `whole` of `text` with this change, on one line.
    pub fn applied(&self, text: &str, whole: &Range<usize>) -> String {
        let (before, after) = (
            &text[whole.start..self.span.start],
            &text[self.span.end..whole.end],
        );
        one_line(&format!("{before} {} {after}", self.code))
    }
}

/// Mutants that share a place, and so a probe.
#[derive(Clone)]
pub struct Site {
    pub mark: Mark,
    pub probe: u32,
    runtime: String,
    count: usize,
    viable: Vec<(u32, Change)>,
}

impl Site {
    /// Code that hits the probe and tells whether one of the mutants is on.
    pub fn on(&self) -> String {
        format!("{}::on({}, {})", self.runtime, self.probe, self.count)
    }

    /// As `on`, where to run the mutant is to differ.
    pub fn hot(&self) -> String {
        format!("{}::hot({}, {})", self.runtime, self.probe, self.count)
    }

    /// `code` for each mutant, which is given the test of whether it is on.
    pub fn each(&self, code: impl Fn(&Change, String) -> String) -> String {
        let is_on = |switch| format!("{}::is({switch})", self.runtime);
        self.viable
            .iter()
            .map(|(switch, change)| Mark::Mutant(*switch).around(&code(change, is_on(switch))))
            .collect()
    }

    /// A block that evaluates `code` for the mutant that is on.
    pub fn choose(&self, code: impl Fn(&Change) -> String) -> String {
        let mut chain = String::new();
        for (at, (switch, change)) in self.viable.iter().enumerate() {
            if at + 1 < self.viable.len() {
                chain += &format!("if {}::is({switch}) ", self.runtime);
            }
            chain += &Mark::Mutant(*switch).around(&format!("{{ {} }}", code(change)));
            chain += if at + 1 < self.viable.len() {
                " else "
            } else {
                ""
            };
        }
        format!("{{ {chain} }}")
    }
}

/// Where in a function the walk is.
#[derive(Clone, Default)]
pub struct Place {
    /// In the inventory.
    pub function: usize,
    /// The edit at the function's entry.
    pub entry: usize,
    pub body: Range<usize>,
    /// The function is left exactly as it is.
    pub frozen: bool,
    pub mutating: bool,
    /// Text here is for people to read.
    pub in_message: bool,
    /// This is evaluated for a constant, so what it borrows must live for ever.
    pub in_recipe: bool,
    /// The expression around what is being walked.
    pub context: Option<Range<usize>>,
    /// What the `cfg`s around here require.
    pub cfg: Option<String>,
}

pub struct Walker<'a> {
    pub with_mutants: bool,
    pub runtime: &'a str,
    pub sources: &'a [Source],
    pub withdrawn: &'a Withdrawn,
    pub facts: &'a Facts<'a>,
    pub generated: &'a Generated,
    pub needed_by_constants: HashSet<String>,
    pub inventory: Inventory,
    /// The functions that have a probe at their entry, by their indexes, with their bodies.
    pub bodies: Vec<(usize, Range<usize>)>,
    pub unprobed: Vec<Unprobed>,
    pub file: usize,
    pub text: &'a str,
    /// The modules, type and functions around the walk.
    pub path: Vec<String>,
    pub place: Place,
    /// Variables declared without a value: their assignments cannot be left out.
    pub deferred: HashSet<String>,
    /// By the constant's probe.
    pub treatments: HashMap<u32, Treatment>,
    pub tables: HashMap<String, Option<Site>>,
    pub edits: Vec<(Range<usize>, String)>,
    names: HashMap<String, usize>,
    last_number: u32,
}

impl<'a> Walker<'a> {
    pub fn new(
        rewriter: &'a Rewriter,
        withdrawn: &'a Withdrawn,
        facts: &'a Facts<'a>,
        generated: &'a Generated,
    ) -> Self {
        let files = rewriter
            .sources
            .iter()
            .map(|source| source.file.clone())
            .collect();
        Self {
            with_mutants: rewriter.with_mutants,
            runtime: RUNTIME,
            sources: &rewriter.sources,
            withdrawn,
            facts,
            generated,
            needed_by_constants: facts.needed_by_constants(&withdrawn.const_functions),
            inventory: Inventory {
                files,
                ..Inventory::default()
            },
            bodies: Vec::new(),
            unprobed: Vec::new(),
            file: 0,
            text: "",
            path: Vec::new(),
            place: Place::default(),
            deferred: HashSet::new(),
            treatments: HashMap::new(),
            tables: HashMap::new(),
            edits: Vec::new(),
            names: HashMap::new(),
            last_number: facts.constant_count,
        }
    }

    pub fn rewrite(&mut self, file: usize, tree: &syn::File) -> String {
        let source = &self.sources[file];
        (self.file, self.text) = (file, &source.file.text);
        self.path = Some(source.module.clone())
            .into_iter()
            .filter(|module| !module.is_empty())
            .collect();
        if !super::syntax::is_test(&tree.attrs) {
            tree.items.iter().for_each(|item| self.item(item));
        }
        // Edits at one offset were made from the outside in and back, and the sort keeps that order.
        let mut edits = std::mem::take(&mut self.edits);
        if self.is_file_withdrawn() {
            self.opaque(
                file,
                format!("{} does not compile with probes", source.file.path),
            );
            edits.clear();
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (span, code) in edits {
            rewritten += &self.text[copied..span.start.max(copied)];
            rewritten += &code;
            rewritten.extend(self.text[span.clone()].matches('\n'));
            copied = copied.max(span.end);
        }
        rewritten + &self.text[copied..]
    }

    fn is_file_withdrawn(&self) -> bool {
        self.withdrawn.has(Mark::File(self.file as u32))
    }

    /// Whether the function with this probe is to be left exactly as it is.
    pub fn is_withdrawn(&self, probe: u32) -> bool {
        self.is_file_withdrawn() || self.withdrawn.has(Mark::Function(probe))
    }

    pub fn opaque(&mut self, file: usize, reason: String) {
        self.inventory.opaque.push(Opaque {
            file: Some(self.sources[file].file.path.clone()),
            reason,
        });
    }

    /// Walks with a changed place, and then restores it.
    pub fn within(&mut self, change: impl FnOnce(&mut Place), walk: impl FnOnce(&mut Self)) {
        let outer = self.place.clone();
        change(&mut self.place);
        walk(self);
        self.place = outer;
    }

    pub fn replace(&mut self, span: Range<usize>, code: impl Into<String>) {
        if !self.place.frozen {
            self.edits.push((span, code.into()));
        }
    }

    pub fn insert(&mut self, at: usize, code: impl Into<String>) {
        self.replace(at..at, code);
    }

    /// Puts a site's code around `span`, whose inside `walk` rewrites.
    pub fn wrap(
        &mut self,
        span: Range<usize>,
        around: Option<(Mark, String, String)>,
        walk: impl FnOnce(&mut Self),
    ) {
        let Some((mark, before, after)) = around else {
            return walk(self);
        };
        self.insert(span.start, mark.opening() + &before);
        walk(self);
        self.insert(span.end, after + Mark::CLOSING);
    }

    /// What the next site's probe will be.
    pub fn next_probe(&self) -> u32 {
        self.last_number + 1
    }

    pub fn new_probe(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    pub fn hit(&self, probe: u32) -> String {
        format!("{}::hit({probe}); ", self.runtime)
    }

    /// Gives its index.
    pub fn list_function(&mut self, name: String, file: usize, probe: u32) -> usize {
        let seen = self
            .names
            .entry(name.clone())
            .and_modify(|seen| *seen += 1)
            .or_insert(1);
        let name = if *seen == 1 {
            name
        } else {
            format!("{name}#{seen}")
        };
        self.inventory.functions.push(ProbedFunction {
            name,
            file,
            probe,
            is_table: false,
        });
        self.inventory.functions.len() - 1
    }

    /// Notes logic that the function here uses and that has no mutants or, in a build without mutants, no probes.
    pub fn blind_spot(&mut self, kind: Unmutated, name: String, file: usize, line: usize) {
        let spot = BlindSpot {
            function: self.place.function,
            kind,
            name,
            file,
            line,
            last_line: None,
        };
        let is_own = !self.sources[file].is_published();
        let hides_branches =
            is_own && matches!(kind, Unmutated::ConstFunction | Unmutated::Unprobed);
        if self.place.mutating || !self.with_mutants && hides_branches {
            self.inventory.blind_spots.push(spot);
        }
    }

    /// As `blind_spot`, for logic between the brackets of a macro in this file.
    pub fn blind_macro(&mut self, kind: Unmutated, name: String, brackets: proc_macro2::Span) {
        let (line, last_line) = (brackets.start().line, Some(brackets.end().line));
        let spot = BlindSpot {
            function: self.place.function,
            kind,
            name,
            file: self.file,
            line,
            last_line,
        };
        if self.place.mutating || !self.with_mutants && !self.sources[self.file].is_published() {
            self.inventory.blind_spots.push(spot);
        }
    }

    /// Lists `changes` as mutants. `None` if none of them is to be built. Ids are made from `context`.
    pub fn site(&mut self, context: Option<Range<usize>>, changes: Vec<Change>) -> Option<Site> {
        if !self.place.mutating {
            return None;
        }
        let (probe, count) = (self.next_probe(), changes.len());
        let function = self.place.function;
        let text = &self.sources[self.inventory.functions[function].file]
            .file
            .text;
        let mut viable = Vec::new();
        for change in changes {
            let switch = self.new_probe();
            let builds = !self.place.frozen
                && !self.withdrawn.has_site(probe)
                && !self.withdrawn.has(Mark::Mutant(switch));
            self.inventory.mutants.push(Mutant {
                function,
                switch: builds.then_some(switch),
                probe,
                operator: change.operator.to_owned(),
                span: change.span.clone(),
                replacement: change.replacement.clone(),
                context: (change.label.clone()).unwrap_or_else(|| {
                    one_line(&text[context.clone().unwrap_or(change.span.clone())])
                }),
            });
            viable.extend(builds.then_some((switch, change)));
        }
        let runtime = self.runtime.to_owned();
        (!viable.is_empty()).then_some(Site {
            mark: Mark::Site(probe),
            probe,
            runtime,
            count,
            viable,
        })
    }

    /// A site whose mutants are changed copies of `whole`. The real code keeps its own text, and so its types.
    pub fn copies(
        &mut self,
        whole: Range<usize>,
        changes: Vec<Change>,
        walk: impl FnOnce(&mut Self),
    ) {
        let around = self
            .site(self.place.context.clone().or(Some(whole.clone())), changes)
            .map(|site| {
                // An expression may have attributes only where a statement could.
                let (open, close) = if self.text[whole.clone()].starts_with('#') {
                    ("", "")
                } else {
                    ("(", ")")
                };
                let mutants = site
                    .choose(|change| format!("{open}{}{close}", change.applied(self.text, &whole)));
                (
                    site.mark,
                    format!("(if !{} {{ {open}", site.hot()),
                    format!("{close} }} else {mutants})"),
                )
            });
        self.wrap(whole, around, walk);
    }
}
