//! What the rewriter must know about all the files before it changes one. Things are known by their bare names.

use super::syntax::{self, last_name};
use std::collections::{HashMap, HashSet};
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Type};

#[derive(Clone, Copy)]
pub struct Constant<'a> {
    pub file: usize,
    pub of: &'a Type,
    pub value: &'a Expr,
}

#[derive(Default)]
pub struct Facts<'a> {
    pub constants: HashMap<String, Vec<Constant<'a>>>,
    /// The first variant without fields of each enum that has one, by file and name.
    pub unit_variants: HashMap<(usize, String), String>,
    /// Types that implement `Error`.
    pub errors: HashSet<String>,
    pub free_functions: HashSet<String>,
    /// Names of variables, and of free functions that are defined more than once.
    pub ambiguous: HashSet<String>,
    /// Macros that take only expressions and never quote them.
    pub plain_macros: HashSet<String>,
    /// What each `const fn` calls; under the empty name, what constants call.
    const_calls: HashMap<String, HashSet<String>>,
    caller: Option<String>,
    file: usize,
}

impl<'a> Facts<'a> {
    pub fn of(files: &'a [syn::Result<syn::File>]) -> Self {
        let mut facts = Self::default();
        for (index, file) in files.iter().enumerate() {
            facts.file = index;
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

    fn constant(&mut self, name: &Ident, of: &'a Type, value: &'a Expr) {
        self.constants.entry(name.to_string()).or_default().push(Constant { file: self.file, of, value });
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
        self.called_by(signature.constness.map(|_| signature.ident.to_string()), |facts| facts.visit_block(body));
    }

    fn call(&mut self, callee: String) {
        if let Some(caller) = &self.caller {
            self.const_calls.entry(caller.clone()).or_default().insert(callee);
        }
    }
}

impl<'a> Visit<'a> for Facts<'a> {
    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        if !syntax::is_test(&module.attrs) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_const(&mut self, item: &'a syn::ItemConst) {
        self.constant(&item.ident, &item.ty, &item.expr);
    }

    fn visit_impl_item_const(&mut self, item: &'a syn::ImplItemConst) {
        self.constant(&item.ident, &item.ty, &item.expr);
    }

    fn visit_item_static(&mut self, item: &'a syn::ItemStatic) {
        match item.mutability {
            syn::StaticMutability::None => self.constant(&item.ident, &item.ty, &item.expr),
            _ => self.at_compile_time(|facts| facts.visit_expr(&item.expr)),
        }
    }

    fn visit_item_enum(&mut self, item: &'a syn::ItemEnum) {
        if let Some(variant) = item.variants.iter().find(|variant| matches!(variant.fields, syn::Fields::Unit)) {
            self.unit_variants.insert((self.file, item.ident.to_string()), variant.ident.to_string());
        }
        self.at_compile_time(|facts| visit::visit_item_enum(facts, item));
    }

    fn visit_item_impl(&mut self, item: &'a syn::ItemImpl) {
        if let (Some((implemented, _)), Type::Path(on)) = (&item.trait_, &*item.self_ty)
            && last_name(implemented) == "Error"
        {
            self.errors.insert(last_name(&on.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_item_macro(&mut self, item: &'a syn::ItemMacro) {
        let rules = item.mac.tokens.to_string();
        let other_fragments = ["tt", "literal", "ident", "ty", "pat", "path", "item", "meta", "stringify", "const"];
        if let Some(name) = &item.ident
            && !syntax::words(&rules).any(|word| other_fragments.contains(&word))
        {
            self.plain_macros.insert(name.to_string());
        }
    }

    fn visit_item_fn(&mut self, item: &'a syn::ItemFn) {
        if !self.free_functions.insert(item.sig.ident.to_string()) {
            self.ambiguous.insert(item.sig.ident.to_string());
        }
        self.function(&item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'a syn::ImplItemFn) {
        self.function(&item.sig, &item.block);
    }

    fn visit_pat_ident(&mut self, variable: &'a syn::PatIdent) {
        self.ambiguous.insert(variable.ident.to_string());
        visit::visit_pat_ident(self, variable);
    }

    fn visit_type(&mut self, of: &'a Type) {
        self.at_compile_time(|facts| visit::visit_type(facts, of));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Const(inner) => return self.at_compile_time(|facts| facts.visit_block(&inner.block)),
            Expr::Closure(closure) => return self.called_by(None, |facts| facts.visit_expr(&closure.body)),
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
