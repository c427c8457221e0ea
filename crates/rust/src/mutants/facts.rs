//! What the rewriter must know about all the files before it changes one. Things are known by their bare names.

use super::functions::type_name;
use super::syntax;
use super::syntax::{last_name, range};
use super::{Source, names};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Type};

/// Where something is defined.
#[derive(Clone, Default)]
pub struct Home {
    pub file: usize,
    /// Of its name.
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
    pub home: Home,
    pub of: &'a Type,
    pub value: &'a Expr,
    /// They are numbered from 1.
    pub probe: u32,
    pub implemented_for: Option<&'a Type>,
    /// It depends on generic parameters, or is a trait's default.
    pub is_beyond_recipes: bool,
}

pub struct ConstFunction {
    pub home: Home,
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
    /// By file.
    pub imports: HashMap<usize, Vec<Vec<String>>>,
    /// The first variant without fields of each enum that has one, by file and name.
    pub unit_variants: HashMap<(usize, String), String>,
    /// Enums with a variant that is given a number, with their files.
    pub numbered_enums: Vec<(usize, &'a syn::ItemEnum)>,
    /// Types that implement `Error`.
    pub errors: HashSet<String>,
    pub free_functions: HashSet<String>,
    pub variables: HashSet<String>,
    /// Macros that take only expressions and never quote them.
    pub plain_macros: HashSet<String>,
    /// What each `const fn` calls; under the empty name, what constants call.
    const_calls: HashMap<String, HashSet<String>>,
    caller: Option<String>,
    here: Home,
    implementation: Option<&'a syn::ItemImpl>,
    in_function: bool,
}

impl<'a> Facts<'a> {
    pub fn of(sources: &[Source], files: &'a [syn::Result<syn::File>]) -> Self {
        let mut facts = Self::default();
        for (index, (source, file)) in sources.iter().zip(files).enumerate() {
            let owner = syntax::words(&source.module)
                .last()
                .unwrap_or("crate")
                .to_owned();
            facts.here = Home {
                file: index,
                owner,
                scope: 0..usize::MAX,
                ..Home::default()
            };
            file.iter().for_each(|file| facts.visit_file(file));
        }
        facts
    }

    /// The functions that run during compilation, and so can have no probes. `known` are some of them.
    pub fn needed_by_constants(&self, known: &HashSet<String>) -> HashSet<String> {
        let mut needed = HashSet::new();
        let mut pending: Vec<_> = known.iter().cloned().chain([String::new()]).collect();
        while let Some(name) = pending.pop() {
            if needed.insert(name.clone()) {
                pending.extend(self.const_calls.get(&name).into_iter().flatten().cloned());
            }
        }
        needed
    }

    fn home_of(&self, name: &Ident) -> Home {
        Home {
            start: range(name).start,
            line: name.span().start().line,
            ..self.here.clone()
        }
    }

    fn within(&mut self, change: impl FnOnce(&mut Home), walk: impl FnOnce(&mut Self)) {
        let outer = self.here.clone();
        change(&mut self.here);
        walk(self);
        self.here = outer;
    }

    fn constant(&mut self, name: &Ident, of: &'a Type, value: &'a Expr, is_variable: bool) {
        self.constant_count += 1;
        let implementation = self.implementation.filter(|_| self.here.is_associated);
        let constant = Constant {
            home: self.home_of(name),
            of,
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
        self.called_by(Some(String::new()), walk);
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
            let (home, has_receiver) = (
                self.home_of(&signature.ident),
                signature.receiver().is_some(),
            );
            self.const_functions
                .entry(name.clone())
                .or_default()
                .push(ConstFunction { home, has_receiver });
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
            let enter = |here: &mut Home| {
                (here.owner, here.scope) = (module.ident.to_string(), range(module))
            };
            self.within(enter, |facts| visit::visit_item_mod(facts, module));
        }
    }

    fn visit_block(&mut self, block: &'a syn::Block) {
        let scope = block.brace_token.span.join().byte_range();
        self.within(
            |here| (here.scope, here.is_associated) = (scope, false),
            |facts| visit::visit_block(facts, block),
        );
    }

    fn visit_item_use(&mut self, item: &'a syn::ItemUse) {
        self.imports
            .entry(self.here.file)
            .or_default()
            .extend(names::imported(&item.tree, &[]));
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
        let enter = |here: &mut Home| {
            (here.owner, here.is_associated, here.is_of_trait) =
                (type_name(&item.self_ty), true, item.trait_.is_some());
        };
        self.within(enter, |facts| visit::visit_item_impl(facts, item));
        self.implementation = outer;
    }

    fn visit_item_trait(&mut self, item: &'a syn::ItemTrait) {
        let outer = self.implementation.take();
        let enter = |here: &mut Home| {
            (here.owner, here.is_associated, here.is_of_trait) =
                (item.ident.to_string(), true, true)
        };
        self.within(enter, |facts| visit::visit_item_trait(facts, item));
        self.implementation = outer;
    }

    fn visit_trait_item_const(&mut self, item: &'a syn::TraitItemConst) {
        item.default
            .iter()
            .for_each(|(_, value)| self.constant(&item.ident, &item.ty, value, false));
    }

    fn visit_item_macro(&mut self, item: &'a syn::ItemMacro) {
        let rules = item.mac.tokens.to_string();
        let other_fragments = [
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
        if let Some(name) = &item.ident
            && !syntax::words(&rules).any(|word| other_fragments.contains(&word))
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

    fn visit_type(&mut self, of: &'a Type) {
        self.at_compile_time(|facts| visit::visit_type(facts, of));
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
                self.read_by_functions
                    .extend(Some(last_name(&name.path)).filter(|it| syntax::is_capitalised(it)));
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
