//! A first pass, which gathers what the rewriter must know about all the files before it changes
//! one: constants, `const fn`s, enums and imports.
//!
//! There is no name resolution here. Things are known by their bare names, and `visit::names` picks
//! among those that share one.

use super::input::Input;
use super::syntax::{self, last_name, range, type_name};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Type, UseTree};
use twinfuzz_side::Unmutated;

/// The key in `Facts::const_calls` for constants, array lengths and whatever else the compiler
/// evaluates. No function has this name.
const COMPILER: &str = "";
/// A `macro_rules!` with one of these words may do more with an argument than evaluate it.
const NOT_PLAIN: [&str; 10] = [
    "tt",
    "literal",
    "ident",
    "ty",
    "pat",
    "path",
    "item",
    "meta",
    "stringify",
    "const",
];

/// Where something is defined.
#[derive(Clone, Default)]
pub struct Definition {
    pub file: usize,
    /// The byte offset of its name.
    pub start: usize,
    pub line: usize,
    /// The bare name of its module or type.
    pub owner: String,
    pub is_associated: bool,
    /// It may be named through a trait, so by `Self` or a type parameter.
    pub is_of_trait: bool,
    /// The part of the file in which its bare name means it.
    pub scope: Range<usize>,
}

/// A `const` or a `static`.
pub struct Constant<'a> {
    pub defined: Definition,
    pub ty: &'a Type,
    pub value: &'a Expr,
    /// The probe that a read of it hits. Constants are numbered from 1.
    pub probe: u32,
    /// The type that an associated constant belongs to.
    pub implemented_for: Option<&'a Type>,
    /// It depends on generic parameters or is a trait's default, so no recipe can name its one
    /// value.
    pub is_beyond_recipes: bool,
}

/// How a constant or static gets its mutants. `visit::initialisers` decides it.
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    /// The definition stays as it is, and each use has the mutants, if there are any.
    AtUses,
    /// Only the closures in it are rewritten, since they run at run time.
    Lazy,
    /// The initialiser is rewritten into a recipe, which is evaluated again at run time.
    Recipe,
    /// It gets none, and is a blind spot of this kind.
    Unmutated(Unmutated),
}

pub struct ConstFunction {
    pub defined: Definition,
    pub has_receiver: bool,
}

#[derive(Default)]
pub struct Facts<'a> {
    pub constants: HashMap<String, Vec<Constant<'a>>>,
    /// Each `static mut`.
    pub variable_statics: HashMap<String, Vec<Constant<'a>>>,
    pub constant_count: u32,
    /// The capitalised names in the bodies of functions.
    pub read_by_functions: HashSet<String>,
    pub const_functions: HashMap<String, Vec<ConstFunction>>,
    /// How many functions and methods have each name.
    pub function_names: HashMap<String, usize>,
    /// What each name after `as` in a `use` stands for.
    pub renamed: HashMap<String, String>,
    /// The paths that each file imports.
    pub imports: HashMap<usize, Vec<Vec<String>>>,
    /// The first variant without fields of each enum that has one, by file and name.
    pub unit_variants: HashMap<(usize, String), String>,
    /// Enums with a variant that is given a number, with their files.
    pub numbered_enums: Vec<(usize, &'a syn::ItemEnum)>,
    /// Types that implement `Error`.
    pub errors: HashSet<String>,
    pub free_functions: HashSet<String>,
    /// Every name that a pattern binds.
    pub variables: HashSet<String>,
    /// Macros that take only expressions and never quote them.
    pub plain_macros: HashSet<String>,
    /// What each `const fn` calls, and what the `COMPILER` calls.
    const_calls: HashMap<String, HashSet<String>>,
    /// The key in `const_calls` for the code being visited, or `None` if that runs only at run
    /// time.
    caller: Option<String>,
    here: Definition,
    implementation: Option<&'a syn::ItemImpl>,
    in_function: bool,
}

impl<'a> Facts<'a> {
    pub fn of(input: &'a Input) -> Self {
        let mut facts = Self::default();
        for (file, (source, tree)) in input.sources.iter().zip(&input.parsed).enumerate() {
            let owner = syntax::words(&source.module).last().unwrap_or("crate");
            facts.here = Definition {
                file,
                owner: owner.to_owned(),
                scope: 0..usize::MAX,
                ..Definition::default()
            };
            if let Ok(tree) = tree {
                facts.visit_file(tree);
            }
        }
        facts
    }

    /// Returns the functions that run during compilation, and so can have no probes. `known` are
    /// those that compiler errors have revealed.
    pub fn compile_time_functions(&self, known: &HashSet<String>) -> HashSet<String> {
        let mut needed = HashSet::new();
        let mut pending: Vec<_> = known.iter().cloned().chain([COMPILER.to_owned()]).collect();
        while let Some(name) = pending.pop() {
            if needed.insert(name.clone()) {
                pending.extend(self.const_calls.get(&name).into_iter().flatten().cloned());
            }
        }
        needed
    }

    fn definition_of(&self, name: &Ident) -> Definition {
        Definition {
            start: range(name).start,
            line: name.span().start().line,
            ..self.here.clone()
        }
    }

    fn within(&mut self, change: impl FnOnce(&mut Definition), walk: impl FnOnce(&mut Self)) {
        let outer = self.here.clone();
        change(&mut self.here);
        walk(self);
        self.here = outer;
    }

    fn constant(&mut self, name: &Ident, ty: &'a Type, value: &'a Expr, is_variable: bool) {
        self.constant_count += 1;
        let implementation = self.implementation.filter(|_| self.here.is_associated);
        let constant = Constant {
            defined: self.definition_of(name),
            ty,
            value,
            probe: self.constant_count,
            implemented_for: implementation.map(|block| &*block.self_ty),
            is_beyond_recipes: self.here.is_associated
                && implementation.is_none_or(|it| !it.generics.params.is_empty()),
        };
        let all = if is_variable {
            &mut self.variable_statics
        } else {
            &mut self.constants
        };
        all.entry(name.to_string()).or_default().push(constant);
        self.at_compile_time(|facts| facts.visit_expr(value));
    }

    fn at_compile_time(&mut self, walk: impl FnOnce(&mut Self)) {
        self.called_by(Some(COMPILER.to_owned()), walk);
    }

    fn called_by(&mut self, caller: Option<String>, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.caller, caller);
        walk(self);
        self.caller = outer;
    }

    fn function(&mut self, signature: &'a syn::Signature, body: &'a syn::Block) {
        self.visit_signature(signature);
        let name = signature.ident.to_string();
        *self.function_names.entry(name.clone()).or_default() += 1;
        if signature.constness.is_some() {
            let defined = self.definition_of(&signature.ident);
            let has_receiver = signature.receiver().is_some();
            self.const_functions
                .entry(name.clone())
                .or_default()
                .push(ConstFunction {
                    defined,
                    has_receiver,
                });
        }
        let outer = std::mem::replace(&mut self.in_function, true);
        self.called_by(signature.constness.map(|_| name), |facts| {
            facts.visit_block(body)
        });
        self.in_function = outer;
    }

    fn call(&mut self, callee: String) {
        if let Some(caller) = &self.caller {
            self.const_calls
                .entry(caller.clone())
                .or_default()
                .insert(callee);
        }
    }
}

impl<'a> Visit<'a> for Facts<'a> {
    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        if !syntax::is_test(&module.attrs) {
            let enter = |here: &mut Definition| {
                here.owner = module.ident.to_string();
                here.scope = range(module);
            };
            self.within(enter, |facts| visit::visit_item_mod(facts, module));
        }
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        let scope = block.brace_token.span.join().byte_range();
        self.within(
            |here| {
                here.scope = scope;
                here.is_associated = false;
            },
            |facts| visit::visit_block(facts, block),
        );
    }

    fn visit_item_use(&mut self, item: &'a syn::ItemUse) {
        self.imports
            .entry(self.here.file)
            .or_default()
            .extend(imported(&item.tree, &[]));
        visit::visit_item_use(self, item);
    }

    fn visit_use_rename(&mut self, rename: &'a syn::UseRename) {
        self.renamed
            .insert(rename.rename.to_string(), rename.ident.to_string());
    }

    fn visit_item_const(&mut self, item: &'a syn::ItemConst) {
        self.constant(&item.ident, &item.ty, &item.expr, false);
    }

    fn visit_impl_item_const(&mut self, item: &'a syn::ImplItemConst) {
        self.constant(&item.ident, &item.ty, &item.expr, false);
    }

    fn visit_item_static(&mut self, item: &'a syn::ItemStatic) {
        self.constant(
            &item.ident,
            &item.ty,
            &item.expr,
            !matches!(item.mutability, syn::StaticMutability::None),
        );
    }

    fn visit_item_enum(&mut self, item: &'a syn::ItemEnum) {
        if let Some(variant) = item
            .variants
            .iter()
            .find(|variant| matches!(variant.fields, syn::Fields::Unit))
        {
            self.unit_variants.insert(
                (self.here.file, item.ident.to_string()),
                variant.ident.to_string(),
            );
        }
        if item
            .variants
            .iter()
            .any(|variant| matches!(variant.discriminant, Some((_, Expr::Lit(_)))))
        {
            self.numbered_enums.push((self.here.file, item));
        }
        self.at_compile_time(|facts| visit::visit_item_enum(facts, item));
    }

    fn visit_item_impl(&mut self, item: &'a syn::ItemImpl) {
        if let (Some((implemented, _)), Type::Path(on)) = (&item.trait_, &*item.self_ty)
            && last_name(implemented) == "Error"
        {
            self.errors.insert(last_name(&on.path));
        }
        let outer = self.implementation.replace(item);
        let enter = |here: &mut Definition| {
            here.owner = type_name(&item.self_ty);
            here.is_associated = true;
            here.is_of_trait = item.trait_.is_some();
        };
        self.within(enter, |facts| visit::visit_item_impl(facts, item));
        self.implementation = outer;
    }

    fn visit_item_trait(&mut self, item: &'a syn::ItemTrait) {
        let outer = self.implementation.take();
        let enter = |here: &mut Definition| {
            here.owner = item.ident.to_string();
            here.is_associated = true;
            here.is_of_trait = true;
        };
        self.within(enter, |facts| visit::visit_item_trait(facts, item));
        self.implementation = outer;
    }

    fn visit_trait_item_const(&mut self, item: &'a syn::TraitItemConst) {
        if let Some((_, value)) = &item.default {
            self.constant(&item.ident, &item.ty, value, false);
        }
    }

    fn visit_item_macro(&mut self, item: &'a syn::ItemMacro) {
        let rules = item.mac.tokens.to_string();

        if let Some(name) = &item.ident
            && !syntax::words(&rules).any(|word| NOT_PLAIN.contains(&word))
        {
            self.plain_macros.insert(name.to_string());
        }
    }

    fn visit_item_fn(&mut self, item: &'a syn::ItemFn) {
        self.free_functions.insert(item.sig.ident.to_string());
        self.function(&item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'a syn::ImplItemFn) {
        self.function(&item.sig, &item.block);
    }

    fn visit_pat_ident(&mut self, variable: &'a syn::PatIdent) {
        self.variables.insert(variable.ident.to_string());
        visit::visit_pat_ident(self, variable);
    }

    fn visit_type(&mut self, ty: &'a Type) {
        self.at_compile_time(|facts| visit::visit_type(facts, ty));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Const(inner) => {
                return self.at_compile_time(|facts| facts.visit_block(&inner.block));
            }
            Expr::Closure(closure) => {
                return self.called_by(None, |facts| facts.visit_expr(&closure.body));
            }
            Expr::Path(name) if self.in_function => {
                let name = last_name(&name.path);
                if syntax::is_capitalised(&name) {
                    self.read_by_functions.insert(name);
                }
            }
            Expr::Repeat(array) => self.at_compile_time(|facts| facts.visit_expr(&array.len)),
            Expr::MethodCall(call) => self.call(call.method.to_string()),
            Expr::Call(call) => {
                if let Expr::Path(callee) = &*call.func {
                    self.call(last_name(&callee.path));
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}

/// Each path that `tree` imports under its own name, after `prefix`. A glob's ends in `*`.
fn imported(tree: &UseTree, prefix: &[String]) -> Vec<Vec<String>> {
    let with = |last: String| [prefix, &[last]].concat();
    match tree {
        UseTree::Path(step) => imported(&step.tree, &with(step.ident.to_string())),
        UseTree::Name(name) => vec![with(name.ident.to_string())],
        UseTree::Glob(_) => vec![with("*".into())],
        UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|inner| imported(inner, prefix))
            .collect(),
        UseTree::Rename(_) => Vec::new(),
    }
}
