//! The state of one pass over the files in scope: where the walk is, the edits so far, and the
//! inventory of what was planted.
//!
//! The modules of `visit` decide what to plant, and do it through this interface:
//!
//! - **ask**: [`Walker::text`], [`Walker::facts`], [`Walker::position`];
//! - **descend**: [`Walker::within`], [`Walker::inside`], [`Walker::in_function`];
//! - **plant mutants**: [`Walker::copies`], or [`Walker::site`] with code of their own;
//! - **edit**: [`Walker::insert`], [`Walker::replace`], [`Walker::wrap`];
//! - **list**: [`Walker::list_function`], [`Walker::list_block`], [`Walker::blind_spot`].
//!
//! Numbers are given out whether or not their probe or mutant is withdrawn, so a number means the
//! same in every round of a build.

use super::blame::Withdrawn;
use super::facts::{Facts, Treatment};
use super::hidden::HiddenLogic;
use super::input::{FileInScope, Input};
use super::marks::Mark;
use super::operator::{Mutation, Operator};
use super::site::{Site, Wrapping};
use super::syntax::one_line;
use super::unprobed::UnprobedFunctions;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use twinfuzz_side::{BlindSpot, Block, Inventory, Mutant, Opaque, ProbedFunction, Unmutated};

/// Where in a function the walk is, and what may be planted there.
#[derive(Clone, Default)]
pub struct Position {
    /// The function's index in the inventory.
    pub function: usize,
    /// The index of the edit that holds the probe at the function's entry.
    pub entry: usize,
    /// The bytes of the function's body.
    pub body: Range<usize>,
    /// Edits are dropped here, so that the function stays exactly as it is. Its mutants are listed
    /// as unviable.
    pub frozen: bool,
    /// Whether mutants are planted here at all.
    pub mutating: bool,
    /// Text here is a message for people, which no comparison reads.
    pub in_message: bool,
    /// This is the initialiser of a constant, so what it borrows must live for ever.
    pub in_recipe: bool,
    /// The expression around what is being walked, from which mutant ids are made.
    pub context: Option<Range<usize>>,
    /// The condition that the `cfg`s around here require.
    pub cfg: Option<String>,
}

pub struct Walker<'a> {
    sources: &'a [FileInScope],
    with_mutants: bool,
    withdrawn: &'a Withdrawn,
    facts: &'a Facts<'a>,
    hidden: &'a HiddenLogic,
    /// The names of the functions that run during compilation.
    compile_time_functions: HashSet<String>,

    file: usize,
    /// The names of the modules, type and functions around the walk.
    path: Vec<String>,
    position: Position,
    /// The current function's variables that were declared without a value.
    deferred: HashSet<String>,
    /// Replacements of bytes of the current file.
    edits: Vec<(Range<usize>, String)>,

    inventory: Inventory,
    unprobed: UnprobedFunctions,
    /// How many listed functions have each name.
    name_counts: HashMap<String, usize>,
    last_number: u32,
    /// The treatment of each constant, by its probe.
    treatments: HashMap<u32, Treatment>,
    /// The sites that all uses of a table share, by the table's name.
    shared_sites: HashMap<String, Option<Site>>,
}

// The start and end of a pass.
impl<'a> Walker<'a> {
    pub fn new(
        input: &'a Input,
        withdrawn: &'a Withdrawn,
        facts: &'a Facts<'a>,
        hidden: &'a HiddenLogic,
    ) -> Self {
        let files = input.sources.iter().map(|it| it.file.clone()).collect();
        Self {
            sources: &input.sources,
            with_mutants: input.with_mutants,
            withdrawn,
            facts,
            hidden,
            compile_time_functions: facts.compile_time_functions(&withdrawn.const_functions),
            file: 0,
            path: Vec::new(),
            position: Position::default(),
            deferred: HashSet::new(),
            edits: Vec::new(),
            inventory: Inventory {
                files,
                ..Inventory::default()
            },
            unprobed: UnprobedFunctions::default(),
            name_counts: HashMap::new(),
            // Constants have the first numbers, since a use may come before the definition.
            last_number: facts.constant_count,
            treatments: HashMap::new(),
            shared_sites: HashMap::new(),
        }
    }

    /// Returns the text of a file with the edits that `walk` makes.
    pub fn rewrite_file(&mut self, file: usize, walk: impl FnOnce(&mut Self)) -> String {
        self.file = file;
        self.path.clear();
        let module = &self.sources[file].module;
        if !module.is_empty() {
            self.path.push(module.clone());
        }
        walk(self);
        let edits = std::mem::take(&mut self.edits);
        if self.is_file_withdrawn() {
            return self.skip_file(file, "does not compile with probes");
        }
        apply_edits(self.text(), edits)
    }

    /// Lists a file as opaque because of `problem`, and returns its text unchanged.
    pub fn skip_file(&mut self, file: usize, problem: &str) -> String {
        let source = &self.sources[file].file;
        self.inventory.opaque.push(Opaque {
            file: Some(source.path.clone()),
            reason: format!("{} {problem}", source.path),
        });
        source.text.clone()
    }

    /// Ends the pass. `outside` is `Surroundings::callers`.
    pub fn finish(mut self, outside: Option<&[String]>) -> Inventory {
        self.unprobed.report(outside, &mut self.inventory);
        self.inventory
    }
}

// Asking.
impl<'a> Walker<'a> {
    /// Whether this build has mutants, and not only probes.
    pub fn with_mutants(&self) -> bool {
        self.with_mutants
    }

    pub fn facts(&self) -> &'a Facts<'a> {
        self.facts
    }

    /// The index of the current file.
    pub fn file(&self) -> usize {
        self.file
    }

    /// The original text of the current file.
    pub fn text(&self) -> &'a str {
        self.text_of(self.file)
    }

    pub fn text_of(&self, file: usize) -> &'a str {
        &self.sources[file].file.text
    }

    pub fn is_published(&self, file: usize) -> bool {
        self.sources[file].is_published()
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The names of the modules, type and functions around the walk, outermost first.
    pub fn path(&self) -> &[String] {
        &self.path
    }

    pub fn qualified_name(&self) -> String {
        self.path.join("::")
    }

    pub fn runs_at_compile_time(&self, function: &str) -> bool {
        self.compile_time_functions.contains(function)
    }

    /// Whether a variable was declared without a value, so that its assignment cannot be deleted.
    pub fn is_deferred(&self, variable: &str) -> bool {
        self.deferred.contains(variable)
    }

    /// Whether the function with this probe is to be left exactly as it is.
    pub fn is_function_withdrawn(&self, probe: u32) -> bool {
        self.is_file_withdrawn() || self.withdrawn.has(Mark::Function(probe))
    }

    pub fn is_block_withdrawn(&self, probe: u32) -> bool {
        self.withdrawn.has(Mark::Block(probe))
    }

    pub fn is_site_withdrawn(&self, probe: u32) -> bool {
        self.withdrawn.has(Mark::Site(probe)) || self.withdrawn.has(Mark::Flow(probe))
    }

    fn is_file_withdrawn(&self) -> bool {
        self.withdrawn.has(Mark::File(self.file as u32))
    }

    /// Returns the treatment of the constant with this probe, which `decide` is asked for only
    /// once.
    pub fn cached_treatment(
        &mut self,
        probe: u32,
        decide: impl FnOnce(&Self) -> Treatment,
    ) -> Treatment {
        if let Some(&known) = self.treatments.get(&probe) {
            return known;
        }
        let treatment = decide(self);
        self.treatments.insert(probe, treatment);
        treatment
    }
}

// Descending.
impl Walker<'_> {
    /// Walks with a changed position, and then restores it.
    pub fn within<T>(
        &mut self,
        change: impl FnOnce(&mut Position),
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.position.clone();
        change(&mut self.position);
        let result = walk(self);
        self.position = outer;
        result
    }

    /// Walks the module, type or function that has this name.
    pub fn inside(&mut self, name: String, walk: impl FnOnce(&mut Self)) {
        self.path.push(name);
        walk(self);
        self.path.pop();
    }

    /// Walks a function's body, which has variables of its own.
    pub fn in_function(&mut self, position: Position, walk: impl FnOnce(&mut Self)) {
        if !position.frozen {
            self.unprobed
                .add_probed(position.function, position.body.clone());
        }
        let outer_deferred = std::mem::take(&mut self.deferred);
        self.within(|outer| *outer = position, walk);
        self.deferred = outer_deferred;
    }

    pub fn declare_deferred(&mut self, variable: &str) {
        self.deferred.insert(variable.to_owned());
    }
}

// Editing. Code must not hold a line break, so that every line of the file stays where it is.
impl Walker<'_> {
    pub fn replace(&mut self, span: Range<usize>, code: impl Into<String>) {
        if !self.position.frozen {
            self.edits.push((span, code.into()));
        }
    }

    pub fn insert(&mut self, at: usize, code: impl Into<String>) {
        self.replace(at..at, code);
    }

    /// Inserts even into a frozen function, for code that belongs to an item nested in it.
    pub fn insert_for_item(&mut self, at: usize, code: impl Into<String>) {
        self.edits.push((at..at, code.into()));
    }

    /// Puts code around `span`, whose inside `walk` rewrites. Without a wrapping it only walks.
    pub fn wrap(
        &mut self,
        span: Range<usize>,
        wrapping: Option<Wrapping>,
        walk: impl FnOnce(&mut Self),
    ) {
        let Some(Wrapping {
            mark,
            before,
            after,
        }) = wrapping
        else {
            return walk(self);
        };
        self.insert(span.start, mark.opening() + &before);
        walk(self);
        self.insert(span.end, after + Mark::CLOSING);
    }

    /// Inserts the code that runs when the current function is entered.
    pub fn insert_entry(&mut self, at: usize, code: String) {
        self.position.entry = self.edits.len();
        self.insert(at, code);
    }

    /// Adds to the code of [`Self::insert_entry`].
    pub fn extend_entry(&mut self, code: &str) {
        if !self.position.frozen {
            self.edits[self.position.entry].1 += code;
        }
    }
}

// Planting mutants.
impl Walker<'_> {
    /// Takes the next number. Probes and the switches of mutants share one numbering.
    pub fn new_probe(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }

    /// Lists `mutations` as the mutants of one site, and returns it unless none is to be built. The
    /// caller then inserts the code that switches between them.
    ///
    /// Their ids are made from the code at `context`, or else from the code that each replaces.
    pub fn site(
        &mut self,
        context: Option<Range<usize>>,
        mutations: impl IntoIterator<Item = Mutation>,
    ) -> Option<Site> {
        if !self.position.mutating {
            return None;
        }
        let probe = self.last_number + 1;
        let function = self.position.function;
        let text = self.text_of(self.inventory.functions[function].file);
        let is_site_built = !self.position.frozen && !self.is_site_withdrawn(probe);
        let mut count = 0;
        let mut viable = Vec::new();
        for mutation in mutations {
            count += 1;
            let switch = self.new_probe();
            let is_built = is_site_built && !self.withdrawn.has(Mark::Mutant(switch));
            let context = match &mutation.label {
                Some(label) => label.clone(),
                None => one_line(&text[context.as_ref().unwrap_or(&mutation.span).clone()]),
            };
            self.inventory.mutants.push(Mutant {
                function,
                switch: is_built.then_some(switch),
                compiler_error: None,
                probe,
                operator: mutation.operator.name().to_owned(),
                span: mutation.span.clone(),
                replacement: mutation.replacement.clone(),
                skips: None,
                context,
            });
            if is_built {
                viable.push((switch, mutation));
            }
        }
        Site::new(probe, count, viable)
    }

    /// Plants a site whose mutants are changed copies of the expression at `whole`: `a.min(b)`
    /// becomes `(if !on { a.min(b) } else { a.max(b) })`. `walk` rewrites the real expression,
    /// which keeps its own text and so its types. Each mutation's span must lie within `whole`.
    pub fn copies(
        &mut self,
        whole: Range<usize>,
        mutations: impl IntoIterator<Item = Mutation>,
        walk: impl FnOnce(&mut Self),
    ) {
        let context = self.position.context.clone().unwrap_or(whole.clone());
        let Some(site) = self.site(Some(context), mutations) else {
            return walk(self);
        };
        let text = self.text();
        // An expression may have attributes only where a statement could, so not in parentheses.
        let has_attributes = text[whole.clone()].starts_with('#');
        let (open, close) = if has_attributes { ("", "") } else { ("(", ")") };
        let mutants =
            site.choose(|mutation| format!("{open}{}{close}", mutation.applied(text, &whole)));
        let before = format!("(if !{} {{ {open}", site.infects());
        let after = format!("{close} }} else {mutants})");
        self.wrap(whole, Some(Wrapping::new(site.mark(), before, after)), walk);
    }

    /// Returns the site that all uses of the table `name` in `file` share, and plants it at the
    /// first use. The table is listed as a function, which counts as entered when the site is
    /// reached.
    pub fn shared_site(
        &mut self,
        name: &str,
        file: usize,
        is_table: bool,
        mutations: impl FnOnce() -> Vec<Mutation>,
    ) -> Option<Site> {
        if let Some(known) = self.shared_sites.get(name) {
            return known.clone();
        }
        let function = self.list_function(name.to_owned(), file, self.last_number + 1);
        self.inventory.functions[function].is_table = is_table;
        let enter = |position: &mut Position| {
            position.function = function;
            position.frozen = false;
        };
        let site = self.within(enter, |walker| walker.site(None, mutations()));
        self.shared_sites.insert(name.to_owned(), site.clone());
        site
    }
}

// Listing.
impl Walker<'_> {
    /// Adds a function to the inventory, and returns its index. A second `name` becomes `name#2`.
    pub fn list_function(&mut self, mut name: String, file: usize, probe: u32) -> usize {
        let count = self.name_counts.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name = format!("{name}#{count}");
        }
        self.inventory.functions.push(ProbedFunction {
            name,
            prefix: String::new(),
            file,
            probe,
            is_table: false,
            is_public_method: false,
        });
        self.inventory.functions.len() - 1
    }

    pub fn mark_as_public_method(&mut self, function: usize) {
        self.inventory.functions[function].is_public_method = true;
    }

    /// Tells the latest mutant that forces `condition` in this way which branch it `skips`.
    pub fn list_skipped(
        &mut self,
        forcing: Operator,
        condition: Range<usize>,
        skips: Range<usize>,
    ) {
        let function = self.position.function;
        let latest_first = self.inventory.mutants.iter_mut().rev();
        let mut in_condition = latest_first
            .filter(|mutant| mutant.function == function)
            .take_while(|mutant| mutant.span.start >= condition.start);
        if let Some(mutant) = in_condition
            .find(|mutant| mutant.span == condition && mutant.operator == forcing.name())
        {
            mutant.skips = Some(skips);
        }
    }

    /// Lists the constant or static that the walk is inside as a function, and returns its index.
    pub fn list_table(&mut self, probe: u32) -> usize {
        let function = self.list_function(self.qualified_name(), self.file, probe);
        self.inventory.functions[function].is_table = true;
        function
    }

    pub fn list_block(&mut self, block: Block) {
        self.inventory.blocks.push(block);
    }

    /// Remembers a function if even its entry probe was withdrawn. `name` is `None` if it may run
    /// without being named, as a trait's method may.
    pub fn note_if_unprobed(&mut self, function: usize, name: Option<&syn::Ident>) {
        let probe = self.inventory.functions[function].probe;
        if self.withdrawn.has(Mark::Function(probe)) {
            self.unprobed.add_unprobed(function, name.cloned());
        }
    }

    /// Lists the logic in macros and included files that the code at `body` may run, as blind spots
    /// of `function`.
    pub fn list_hidden_logic(&mut self, function: usize, body: Range<usize>) {
        let spots = self.hidden.used_by(function, self.file, &self.text()[body]);
        self.inventory.blind_spots.extend(spots);
    }

    /// Lists logic that the current function uses and that has no mutants or, in a build without
    /// mutants, no probes.
    pub fn blind_spot(&mut self, kind: Unmutated, name: String, file: usize, line: usize) {
        let hides_branches = matches!(kind, Unmutated::ConstFunction | Unmutated::Unprobed);
        if self.position.mutating || hides_branches && self.wants_only_coverage_of(file) {
            let function = self.position.function;
            self.inventory.blind_spots.push(BlindSpot {
                function,
                kind,
                name,
                file,
                line,
                last_line: None,
            });
        }
    }

    /// Like [`Self::blind_spot`], for logic between the brackets of a macro in the current file.
    pub fn blind_macro(&mut self, kind: Unmutated, name: String, brackets: proc_macro2::Span) {
        if self.position.mutating || self.wants_only_coverage_of(self.file) {
            self.inventory.blind_spots.push(BlindSpot {
                function: self.position.function,
                kind,
                name,
                file: self.file,
                line: brackets.start().line,
                last_line: Some(brackets.end().line),
            });
        }
    }

    /// A build without mutants answers only for the coverage of the user's own code.
    fn wants_only_coverage_of(&self, file: usize) -> bool {
        !self.with_mutants && !self.is_published(file)
    }
}

/// Applies the edits, and keeps the line breaks of what they replace.
fn apply_edits(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    // Edits at one offset were made from the outside in and back, and a stable sort keeps that
    // order.
    edits.sort_by_key(|(span, _)| span.start);
    let mut rewritten = String::new();
    let mut copied = 0;
    for (span, code) in edits {
        rewritten += &text[copied..span.start.max(copied)];
        rewritten += &code;
        rewritten.extend(text[span.clone()].matches('\n'));
        copied = copied.max(span.end);
    }
    rewritten + &text[copied..]
}
