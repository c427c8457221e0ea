//! Walks items to find the functions. Each gets a probe at its entry, and a mutant that replaces
//! its body by a constant.

use crate::mutants::marks::Mark;
use crate::mutants::operator::{Mutation, Operator};
use crate::mutants::site::{Wrapping, hit};
use crate::mutants::syntax::{self, INTEGERS, last_name, names_an_error, range, tokens, type_name};
use crate::mutants::walker::{Position, Walker};
use std::ops::Range;
use syn::{
    AttrStyle, Attribute, Block, GenericArgument, ImplItem, Item, PathArguments, ReturnType,
    Signature, TraitItem, Type,
};

/// What a function's mutants could show.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Logic,
    /// It words an error or manages memory, which no outcome shows.
    Unobservable,
}

/// A free function, a method or a trait's default method.
struct FunctionItem<'t> {
    attributes: &'t [Attribute],
    signature: &'t Signature,
    body: &'t Block,
    /// The bytes of the item, with its attributes.
    whole: Range<usize>,
    role: Role,
    /// A trait's method may run without being named, as by an operator.
    is_of_trait: bool,
    is_public_method: bool,
}

impl Walker<'_> {
    pub fn items_of_file(&mut self, file: &syn::File) {
        if !syntax::is_test(&file.attrs) {
            self.items(&file.items);
        }
    }

    fn items(&mut self, items: &[Item]) {
        for item in items {
            self.item(item);
        }
    }

    pub fn item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => self.function(FunctionItem {
                attributes: &function.attrs,
                signature: &function.sig,
                body: &function.block,
                whole: range(function),
                role: Role::Logic,
                is_of_trait: false,
                is_public_method: false,
            }),
            Item::Const(constant) => self.initialiser(&constant.ident),
            Item::Static(constant) => self.initialiser(&constant.ident),
            Item::Macro(call) if !syntax::is_test(&call.attrs) => {
                let declares_statics = self.lazy_statics(&call.mac);
                if !declares_statics {
                    self.functions_in_macro(call);
                }
            }
            Item::Mod(module) if !syntax::is_test(&module.attrs) => {
                if let Some((_, items)) = &module.content {
                    self.inside(module.ident.to_string(), |walker| walker.items(items));
                }
            }
            Item::Impl(block) if !syntax::is_test(&block.attrs) => self
                .inside(type_name(&block.self_ty), |walker| {
                    walker.implementation(block)
                }),
            Item::Trait(block) => self.inside(block.ident.to_string(), |walker| {
                walker.trait_defaults(block)
            }),
            _ => {}
        }
    }

    fn trait_defaults(&mut self, block: &syn::ItemTrait) {
        for item in &block.items {
            if let TraitItem::Fn(method) = item
                && let Some(body) = &method.default
            {
                self.function(FunctionItem {
                    attributes: &method.attrs,
                    signature: &method.sig,
                    body,
                    whole: range(item),
                    role: Role::Logic,
                    is_of_trait: true,
                    is_public_method: false,
                });
            } else if let TraitItem::Const(constant) = item {
                self.initialiser(&constant.ident);
            }
        }
    }

    fn implementation(&mut self, block: &syn::ItemImpl) {
        let on = type_name(&block.self_ty);
        let implemented = block
            .trait_
            .as_ref()
            .map(|(path, _)| last_name(path))
            .unwrap_or_default();
        let is_error = names_an_error(&on) || self.facts().errors.contains(&on);
        let role = match implemented.as_str() {
            "Display" | "Debug" | "Error" if is_error => Role::Unobservable,
            "Drop" => Role::Unobservable,
            _ => Role::Logic,
        };
        for item in &block.items {
            match item {
                ImplItem::Fn(method) => self.function(FunctionItem {
                    attributes: &method.attrs,
                    signature: &method.sig,
                    body: &method.block,
                    whole: range(method),
                    role: if method.sig.ident == "size_hint" {
                        Role::Unobservable
                    } else {
                        role
                    },
                    is_of_trait: block.trait_.is_some(),
                    is_public_method: matches!(method.vis, syn::Visibility::Public(_)),
                }),
                ImplItem::Const(constant) => self.initialiser(&constant.ident),
                _ => {}
            }
        }
    }

    fn function(&mut self, item: FunctionItem<'_>) {
        if !syntax::is_test(item.attributes) {
            self.inside(item.signature.ident.to_string(), |walker| {
                walker.list_and_rewrite(item)
            });
        }
    }

    fn list_and_rewrite(&mut self, item: FunctionItem<'_>) {
        let FunctionItem {
            signature,
            body,
            role,
            ..
        } = item;
        let probe = self.new_probe();
        let function = self.list_function(self.qualified_name(), self.file(), probe);
        if item.is_public_method {
            self.mark_as_public_method(function);
        }
        self.note_if_unprobed(function, (!item.is_of_trait).then_some(&signature.ident));
        if role == Role::Logic {
            self.list_hidden_logic(function, range(body));
        }
        let returns = match &signature.output {
            ReturnType::Type(_, ty) if tokens(ty) != "()" => Some(&**ty),
            _ => None,
        };
        let is_withdrawn = self.is_function_withdrawn(probe);
        let is_copied = !is_withdrawn && self.needs_probed_copy(signature);
        let must_stay_const = !is_copied
            && signature.constness.is_some()
            && self.runs_at_compile_time(&signature.ident.to_string());
        let position = Position {
            function,
            body: range(body),
            frozen: is_withdrawn || must_stay_const,
            mutating: self.with_mutants() && role == Role::Logic,
            in_message: returns.is_some_and(|ty| names_an_error(&type_name(ty))),
            ..Position::default()
        };
        // Inner attributes must stay first in the body.
        let mut attributes = item.attributes.iter();
        let entry = match attributes.rfind(|it| matches!(it.style, AttrStyle::Inner(_))) {
            Some(attribute) => range(attribute).end,
            None => range(body).start + 1,
        };
        let marked = range(signature).start..range(body).end;
        let wrapping = Wrapping::new(Mark::Function(probe), "", "");
        self.in_function(position, |walker| {
            walker.wrap(marked, Some(wrapping), |walker| {
                // A `const fn` cannot call probes.
                if let Some(keyword) = &signature.constness {
                    walker.replace(range(keyword), "");
                }
                walker.insert_entry(entry, hit(probe));
                walker.constant_body(returns, body, entry);
                walker.block(body, returns.is_none());
            });
        });
        if is_copied {
            self.make_probed_copy(signature, item.whole);
        }
    }

    /// Walks code that `cfg` may switch off. It is listed as a function of its own, which is
    /// entered with the function around it only if `condition` holds; so the compiler decides
    /// whether its mutants count.
    pub fn under_cfg(&mut self, condition: Option<String>, walk: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else {
            return walk(self);
        };
        let probe = self.new_probe();
        let name = format!("{}[{}]", self.qualified_name(), condition.replace(' ', ""));
        let function = self.list_function(name, self.file(), probe);
        let required = match &self.position().cfg {
            Some(outer) => format!("{outer} && ({condition})"),
            None => format!("({condition})"),
        };
        self.extend_entry(&format!("if {required} {{ {}}} ", hit(probe)));
        let enter = |position: &mut Position| {
            position.function = function;
            position.cfg = Some(required);
        };
        self.within(enter, walk);
    }

    /// Plants the mutants that return a constant at `entry`, unless the body is that constant
    /// already.
    fn constant_body(&mut self, returns: Option<&Type>, body: &Block, entry: usize) {
        let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) else {
            return;
        };
        let span = range(first).start..range(last).end;
        let code = &self.text()[span.clone()];
        let constants = returns.map_or_else(|| vec!["()".to_owned()], |ty| self.constants_of(ty));
        let bare = |code: &str| code.replace(char::is_whitespace, "");
        let constants = constants
            .into_iter()
            .filter(|constant| bare(constant) != bare(code));
        let mutations =
            constants.map(|constant| Mutation::new(Operator::Body, span.clone(), constant));
        if let Some(site) = self.site(None, mutations) {
            let leave = site.choose(|mutation| format!("return {};", mutation.code));
            self.insert(
                entry,
                site.mark()
                    .around(&format!("if {} {leave} ", site.infects())),
            );
        }
    }

    /// Returns code for a value of the type, if one is known. For a boolean it returns both.
    fn constants_of(&self, ty: &Type) -> Vec<String> {
        let one = |code: &str| vec![code.to_owned()];
        let named = match ty {
            Type::Path(named) => named,
            Type::Reference(reference) if reference.mutability.is_none() => {
                return match &*reference.elem {
                    Type::Slice(_) => one("&[]"),
                    other if type_name(other) == "str" => one("\"\""),
                    _ => Vec::new(),
                };
            }
            Type::Tuple(tuple) => {
                let parts: Option<Vec<_>> = tuple
                    .elems
                    .iter()
                    .map(|part| self.constants_of(part).into_iter().next())
                    .collect();
                return parts
                    .map(|parts| format!("({})", parts.join(", ")))
                    .into_iter()
                    .collect();
            }
            _ => return Vec::new(),
        };
        let first_argument = match named.path.segments.last().map(|segment| &segment.arguments) {
            Some(PathArguments::AngleBracketed(list)) => list.args.first(),
            _ => None,
        };
        match (last_name(&named.path).as_str(), first_argument) {
            ("bool", _) => vec!["false".into(), "true".into()],
            (name, _) if INTEGERS.contains(&name) => one("0"),
            ("f32" | "f64", _) => one("0.0"),
            ("char", _) => one("'X'"),
            ("Option", _) => one("None"),
            ("Ordering", _) => one(&format!("{}::Equal", tokens(named).replace(' ', ""))),
            (
                "String" | "Vec" | "VecDeque" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet"
                | "Cow",
                _,
            ) => one("Default::default()"),
            (name, Some(GenericArgument::Type(inner))) if name.ends_with("Result") => self
                .constants_of(inner)
                .iter()
                .map(|constant| format!("Ok({constant})"))
                .collect(),
            ("Result", None) => one("Ok(())"),
            (name, None) => {
                let variant = self
                    .facts()
                    .unit_variants
                    .get(&(self.file(), name.to_owned()));
                variant
                    .map(|variant| format!("{}::{variant}", tokens(named).replace(' ', "")))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
