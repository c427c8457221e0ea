//! Finds the body that a call runs, and what an associated type is, as the compiler would once all
//! generic arguments are known. Where that is in doubt, there is no answer.

use super::models::Models;
use crate::trees::Trees;
use crate::trees::items::{Impl, last_word};
use crate::trees::syntax::Body;
use crate::trees::ty::{Bindings, MODELS, Sort, Ty};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use twinfuzz_ir::Type;

pub const ITERATOR: &str = "core::iter::traits::iterator::Iterator";
const INTO_ITERATOR: &str = "core::iter::traits::collect::IntoIterator";
/// How far associated types that are defined by others are followed.
const DEEPEST_ALIAS: usize = 64;

/// The user's crate, perhaps with a mutant, and the models.
pub struct World<'a> {
    pub trees: &'a Trees,
    pub models: &'a Models,
    /// The body that stands in for the one with its path.
    pub mutated: Option<Rc<Body>>,
    /// Whether a `Formatter` may be a caller's, and so have options and fail.
    pub has_foreign_formatter: Cell<bool>,
    pub layouts: RefCell<HashMap<Ty, Layout>>,
    aliases: RefCell<HashMap<Ty, Ty>>,
    depth: Cell<usize>,
}

/// What `layout` has found for a type.
#[derive(Clone)]
pub struct Layout {
    pub ty: Type,
    /// Whether it holds a `&mut` or a closure.
    pub has_links: bool,
    /// Whether it holds something opaque that may hold a `&mut`.
    pub may_borrow: bool,
}

impl Layout {
    pub fn is_data(&self) -> bool {
        !self.has_links && !self.may_borrow
    }
}

/// A body with its generic arguments.
#[derive(Clone)]
pub struct Instance {
    pub body: Rc<Body>,
    pub generics: Rc<[Ty]>,
}

/// The types of a call's arguments, and of its result if that is known.
#[derive(Clone, Copy)]
pub struct Signature<'a>(pub &'a [Ty], pub Option<&'a Ty>);

/// The path of the function that a closure is in. Any other path is returned as it is.
pub fn owner(mut path: &str) -> &str {
    while last_word(path).starts_with("{closure#") {
        path = parent(path);
    }
    path
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once("::").map_or("", |(parent, _)| parent)
}

impl Instance {
    pub fn is_model(&self) -> bool {
        self.body.path.starts_with(MODELS)
    }
}

impl<'a> World<'a> {
    pub fn new(trees: &'a Trees, models: &'a Models, mutated: Option<Rc<Body>>) -> Self {
        Self {
            trees,
            models,
            mutated,
            has_foreign_formatter: Cell::new(false),
            layouts: RefCell::default(),
            aliases: RefCell::default(),
            depth: Cell::new(0),
        }
    }

    pub fn body(&self, path: &str) -> Option<Rc<Body>> {
        match &self.mutated {
            Some(mutated) if mutated.path == path => Some(mutated.clone()),
            _ if path.starts_with(MODELS) => self.models.body(path),
            _ => self.trees.body(path),
        }
    }

    pub fn instance(&self, path: &str, generics: &[Ty]) -> Option<Instance> {
        let (body, generics) = (self.body(path)?, generics.into());
        Some(Instance { body, generics })
    }

    /// The user's impls of a trait that may be for these arguments, with their own arguments.
    pub fn impls(&self, of_trait: &str, args: &[Ty]) -> Vec<(&'a Impl, Vec<Ty>)> {
        let mut found = Vec::new();
        for block in &self.trees.items.impls {
            let mut bindings = Bindings::default();
            if block.of_trait.as_deref() == Some(of_trait)
                && let Some(args) = args.get(..block.header.len())
                && bindings.unify_all(&block.header, args)
            {
                let mut generics = bindings.generics();
                generics.resize(block.parameters, Ty::unknown());
                found.push((block, generics));
            }
        }
        found
    }

    /// The one among `found` that surely applies. Bounds are not looked at: the code has compiled,
    /// so some impl applies, and no two can.
    fn sure_impl(
        &self,
        mut found: Vec<(&'a Impl, Vec<Ty>)>,
        args: &[Ty],
    ) -> Option<(&'a Impl, Vec<Ty>)> {
        if found.len() > 1 {
            found.retain(|(block, _)| block.parameters == 0);
        }
        let [(block, generics)] = <[_; 1]>::try_from(found).ok()?;
        let count = block
            .of_trait
            .as_ref()
            .and_then(|it| self.trees.items.traits.get(it));
        let is_whole = count.is_none_or(|&count| count == block.header.len());
        let is_ambiguous = |ty: &Ty| self.trees.items.ambiguous.contains(&*ty.name);
        let mut header = block.header.iter();
        let is_read = header.all(|it| it.sort != Sort::Other && !it.mentions(&is_ambiguous));
        (is_whole && is_read && !self.has_rival(block, args)).then_some((block, generics))
    }

    /// Whether the impl stands for several types, and another may be the one for these arguments.
    fn has_rival(&self, block: &Impl, args: &[Ty]) -> bool {
        let is_vague = |part: &Ty| part.mentions(&|it| !it.is_concrete());
        let is_rival = |other: &Impl| {
            other.path != block.path
                && other.of_trait == block.of_trait
                && self.may_match(&other.header, args)
        };
        block.header.iter().any(is_vague) && self.trees.items.impls.iter().any(is_rival)
    }

    /// As unifying, but it allows for what a header leaves out or names otherwise than a body does.
    fn may_match(&self, header: &[Ty], args: &[Ty]) -> bool {
        header.iter().zip(args).all(|(written, ty)| {
            let is_deep = ty.name.starts_with("std::") && ty.name.matches("::").count() > 2;
            let is_unknown = ty.is_concrete() && is_deep || !ty.is("&") && self.is_foreign(ty);
            !written.is_concrete()
                || is_unknown
                || written.name == ty.name && self.may_match(&written.args, &ty.args)
        })
    }

    /// Finds the body of a function or a constant.
    pub fn resolve(&self, path: &str, args: &[Ty], call: Signature<'_>) -> Option<Instance> {
        let (of_trait, name) = (parent(path), last_word(path));
        let is_identity = path == "core::convert::From::from" && args.first() == args.get(1);
        let found = self.impls(of_trait, args);
        if !found.is_empty() && !is_identity {
            let (block, mut generics) = self.sure_impl(found, args)?;
            if block.members.iter().any(|it| it == name) {
                generics.extend_from_slice(&args[block.header.len()..]);
                return self.instance(&format!("{}::{name}", block.path), &generics);
            }
        } else if self.trees.items.traits.contains_key(of_trait) {
            return None;
        }
        if path.starts_with("crate::") {
            return self.instance(path, args);
        }
        // An impl that is out of sight may replace a trait's default method.
        let is_of_trait = last_word(of_trait).starts_with(char::is_uppercase);
        if is_of_trait && !is_identity && args.first().is_some_and(|it| self.is_foreign(it)) {
            return None;
        }
        let mut candidates = self.models.candidates(path, args).into_iter();
        let model = candidates.find_map(|(model, bindings)| self.fitted(&model, bindings, call));
        // A helper of the models has a body of its own, for the types without an overload.
        model.or_else(|| self.instance(path, args))
    }

    pub fn is_users(&self, ty: &Ty) -> bool {
        self.trees.items.types.contains_key(ty.view().0)
    }

    /// Whether it is an iterator of the user's, or one that has a model.
    pub fn is_iterator(&self, ty: &Ty) -> bool {
        match ty.view() {
            ("&mut", [target]) => self.is_iterator(target),
            _ if self.is_users(ty) => !self.impls(ITERATOR, std::slice::from_ref(ty)).is_empty(),
            _ => self
                .models
                .representation(ty)
                .is_some_and(|it| it.len() > 1),
        }
    }

    fn is_foreign(&self, ty: &Ty) -> bool {
        let name = &*ty.name;
        match ty.sort {
            Sort::Parameter(_) | Sort::Alias | Sort::Other => true,
            Sort::Closure | Sort::Function => false,
            _ if name.starts_with('&') => self.is_foreign(&ty.args[0]),
            _ => name.contains("::") && !name.starts_with("std::") && self.definition(ty).is_none(),
        }
    }

    /// The model, if it takes and gives what the call does.
    fn fitted(&self, model: &str, mut bindings: Bindings, call: Signature<'_>) -> Option<Instance> {
        let Signature(arguments, result) = call;
        let body = self.models.body(model)?;
        let parameters = Vec::from_iter(body.parameters.iter().map(|it| it.ty.clone()));
        let result = result.filter(|it| !it.mentions(&|it| it.sort == Sort::Alias));
        let fits = bindings.unify_all(&parameters, arguments)
            && result.is_none_or(|it| bindings.unify(&body.result, it));
        let generics = bindings.generics().into();
        fits.then_some(Instance { body, generics })
    }

    /// A type of a generic body, for one list of arguments.
    pub fn concrete(&self, ty: &Ty, generics: &[Ty]) -> Ty {
        self.normalized(ty.substituted(generics))
    }

    /// Replaces each alias by what it stands for, as far as that is known.
    pub fn normalized(&self, ty: Ty) -> Ty {
        if !ty.mentions(&|it| it.sort == Sort::Alias) || self.depth.get() > DEEPEST_ALIAS {
            return ty;
        }
        let ty = ty.with_args(ty.args.iter().map(|it| self.normalized(it.clone())));
        if ty.sort != Sort::Alias {
            return ty;
        }
        if let Some(known) = self.aliases.borrow().get(&ty) {
            return known.clone();
        }
        self.depth.set(self.depth.get() + 1);
        let meaning = self
            .meaning(&ty)
            .map_or(ty.clone(), |it| self.normalized(it));
        self.depth.set(self.depth.get() - 1);
        self.aliases.borrow_mut().insert(ty, meaning.clone());
        meaning
    }

    fn meaning(&self, alias: &Ty) -> Option<Ty> {
        let (of_trait, name) = (parent(&alias.name), last_word(&alias.name));
        if name.starts_with("{opaque#") {
            return self.hidden_type(alias);
        }
        let found = self.impls(of_trait, &alias.args);
        if !found.is_empty() {
            let (block, generics) = self.sure_impl(found, &alias.args)?;
            let ty = block.types.get(name)?.substituted(&generics);
            return (ty.sort != Sort::Other).then_some(ty);
        }
        let subject = alias.args.first()?;
        match (of_trait, name) {
            (ITERATOR, "Item") if subject.is("&mut") => {
                Some(alias.with_args(subject.args.to_vec()))
            }
            (ITERATOR, "Item") => self.models.representation(subject)?.into_iter().nth(1),
            ("core::ops::deref::Deref", "Target") if subject.is("&") => {
                Some(subject.args[0].clone())
            }
            (INTO_ITERATOR, "Item") => {
                let iterator = Ty::new(
                    Sort::Alias,
                    &format!("{of_trait}::IntoIter"),
                    [subject.clone()],
                );
                Some(Ty::new(
                    Sort::Alias,
                    &format!("{ITERATOR}::Item"),
                    [iterator],
                ))
            }
            (INTO_ITERATOR, "IntoIter") => {
                self.result(&format!("{of_trait}::into_iter"), &alias.args, &alias.args)
            }
            ("core::ops::function::FnOnce", "Output") => {
                self.output(subject, &alias.args.get(1)?.args)
            }
            _ => None,
        }
    }

    /// What an `impl Trait` in a result is. Its function's last expression has the real type.
    fn hidden_type(&self, alias: &Ty) -> Option<Ty> {
        fn find<'t>(declared: &Ty, real: &'t Ty, name: &str) -> Option<&'t Ty> {
            if &*declared.name == name {
                return (&*real.name != name && !real.is("!")).then_some(real);
            }
            let mut pairs = declared.args.iter().zip(real.args.iter());
            pairs.find_map(|(declared, real)| find(declared, real, name))
        }
        let body = self.trees.body(parent(&alias.name))?;
        Some(find(&body.result, &body.value.ty, &alias.name)?.substituted(&alias.args))
    }

    fn result(&self, path: &str, args: &[Ty], arguments: &[Ty]) -> Option<Ty> {
        let instance = self.resolve(path, args, Signature(arguments, None))?;
        let result = instance.body.result.substituted(&instance.generics);
        (!result.mentions(&|it| *it == Ty::unknown())).then_some(result)
    }

    /// What a closure or a function gives for these arguments.
    fn output(&self, callee: &Ty, arguments: &[Ty]) -> Option<Ty> {
        match callee.sort {
            Sort::Closure => callee.args.iter().nth_back(1)?.args.last().cloned(),
            Sort::Function => match self.constructor(callee) {
                Some((made, _)) => Some(made),
                None => self.result(&callee.name, &callee.args, arguments),
            },
            _ if callee.name.starts_with('&') => self.output(&callee.args[0], arguments),
            _ => None,
        }
    }

    /// The type and the variant that a function such as `Some` makes.
    pub fn constructor(&self, function: &Ty) -> Option<(Ty, usize)> {
        let variant = function.name.strip_suffix("::{constructor#0}")?;
        let named =
            |path: &str| Ty::nominal(path.trim_start_matches("crate::"), function.args.to_vec());
        let of_enum = named(parent(variant));
        match self.definition(&of_enum) {
            Some(defined) => {
                let mut variants = defined.variants.iter();
                Some((
                    of_enum,
                    variants.position(|it| it.name == last_word(variant))?,
                ))
            }
            None => Some((named(variant), 0)),
        }
    }
}
