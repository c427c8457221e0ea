//! Finds the functions, gives each a probe, and replaces each body by a constant.

use super::marks::Mark;
use super::syntax;
use super::syntax::{last_name, names_an_error, range, tokens};
use super::walker::{Change, Place, Walker};
use std::ops::Range;
use syn::{
    AttrStyle, Attribute, Block, GenericArgument, ImplItem, Item, PathArguments, ReturnType,
    Signature,
};
use syn::{TraitItem, Type};

/// What a function's mutants could show.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Logic,
    /// It words an error or manages memory, which no outcome shows.
    Unobservable,
}

pub const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

pub fn type_name(of: &Type) -> String {
    match of {
        Type::Path(named) => last_name(&named.path),
        Type::Reference(reference) => type_name(&reference.elem),
        other => tokens(other).replace(' ', ""),
    }
}

impl Walker<'_> {
    pub fn item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => {
                self.function(
                    &function.attrs,
                    &function.sig,
                    &function.block,
                    Role::Logic,
                    false,
                    range(function),
                );
            }
            Item::Const(constant) => self.initialiser(&constant.ident),
            Item::Static(constant) => self.initialiser(&constant.ident),
            Item::Macro(call) if !syntax::is_test(&call.attrs) && !self.lazy_statics(&call.mac) => {
                self.functions_in_macro(call);
            }
            Item::Mod(module) if !syntax::is_test(&module.attrs) => {
                self.inside(module.ident.to_string(), |walker| {
                    module
                        .content
                        .iter()
                        .flat_map(|(_, items)| items)
                        .for_each(|item| walker.item(item));
                })
            }
            Item::Impl(block) if !syntax::is_test(&block.attrs) => self.implementation(block),
            Item::Trait(block) => self.inside(block.ident.to_string(), |walker| {
                for item in &block.items {
                    if let TraitItem::Fn(syn::TraitItemFn {
                        attrs,
                        sig,
                        default: Some(body),
                        ..
                    }) = item
                    {
                        walker.function(attrs, sig, body, Role::Logic, true, range(item));
                    } else if let TraitItem::Const(constant) = item {
                        walker.initialiser(&constant.ident);
                    }
                }
            }),
            _ => {}
        }
    }

    pub fn inside(&mut self, name: String, walk: impl FnOnce(&mut Self)) {
        self.path.push(name);
        walk(self);
        self.path.pop();
    }

    fn implementation(&mut self, block: &syn::ItemImpl) {
        let on = type_name(&block.self_ty);
        let implemented = block
            .trait_
            .as_ref()
            .map(|(path, _)| last_name(path))
            .unwrap_or_default();
        let is_error = names_an_error(&on) || self.facts.errors.contains(&on);
        let role = match implemented.as_str() {
            "Display" | "Debug" | "Error" if is_error => Role::Unobservable,
            "Drop" => Role::Unobservable,
            _ => Role::Logic,
        };
        self.inside(on, |walker| {
            for item in &block.items {
                if let ImplItem::Fn(method) = item {
                    let role = if method.sig.ident == "size_hint" {
                        Role::Unobservable
                    } else {
                        role
                    };
                    walker.function(
                        &method.attrs,
                        &method.sig,
                        &method.block,
                        role,
                        block.trait_.is_some(),
                        range(method),
                    );
                } else if let ImplItem::Const(constant) = item {
                    walker.initialiser(&constant.ident);
                }
            }
        });
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        signature: &Signature,
        body: &Block,
        role: Role,
        is_of_trait: bool,
        item: Range<usize>,
    ) {
        if syntax::is_test(attributes) {
            return;
        }
        let own_name = signature.ident.to_string();
        self.path.push(own_name.clone());
        let probe = self.new_probe();
        let function = self.list_function(self.path.join("::"), self.file, probe);
        let refused = self.is_withdrawn(probe);
        let is_twin = !refused && self.needs_twin(signature);
        self.note_if_unprobed(function, (!is_of_trait).then_some(&signature.ident));
        if role == Role::Logic {
            self.inventory.blind_spots.extend(self.generated.used_by(
                function,
                self.file,
                &self.text[range(body)],
            ));
        }
        let returns = match &signature.output {
            ReturnType::Type(_, of) if tokens(of) != "()" => Some(&**of),
            _ => None,
        };
        let place = Place {
            function,
            body: range(body),
            frozen: refused
                || !is_twin
                    && signature.constness.is_some()
                    && self.needed_by_constants.contains(&own_name),
            mutating: self.with_mutants && role == Role::Logic,
            in_message: returns.is_some_and(|of| names_an_error(&type_name(of))),
            ..Place::default()
        };
        if !place.frozen {
            self.bodies.push((function, range(body)));
        }
        let outer_deferred = std::mem::take(&mut self.deferred);
        self.within(
            |outer| *outer = place,
            |walker| {
                let whole = range(signature).start..range(body).end;
                let inner = attributes
                    .iter()
                    .rfind(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
                let entry = inner.map_or(range(body).start + 1, |attribute| range(attribute).end);
                walker.wrap(
                    whole,
                    Some((Mark::Function(probe), String::new(), String::new())),
                    |walker| {
                        // Probes cannot be called at compile time.
                        signature
                            .constness
                            .iter()
                            .for_each(|keyword| walker.replace(range(keyword), ""));
                        walker.place.entry = walker.edits.len();
                        walker.insert(entry, walker.hit(probe));
                        walker.constant_body(returns, body, entry);
                        walker.block(body, returns.is_none());
                    },
                );
            },
        );
        self.deferred = outer_deferred;
        self.path.pop();
        if is_twin {
            self.make_twin(signature, item);
        }
    }

    /// Walks code that `cfg` may switch off. It is listed as a function of its own, which is entered with the
    /// function around it only if `condition` holds; so the compiler decides whether its mutants count.
    pub fn under_cfg(&mut self, condition: Option<String>, walk: impl FnOnce(&mut Self)) {
        let Some(condition) = condition else {
            return walk(self);
        };
        let probe = self.new_probe();
        let name = format!("{}[{}]", self.path.join("::"), condition.replace(' ', ""));
        let function = self.list_function(name, self.file, probe);
        let all = self
            .place
            .cfg
            .iter()
            .fold(format!("({condition})"), |inner, outer| {
                format!("{outer} && {inner}")
            });
        if !self.place.frozen {
            let entering = format!("if {all} {{ {}}} ", self.hit(probe));
            self.edits[self.place.entry].1 += &entering;
        }
        self.within(
            |place| (place.function, place.cfg) = (function, Some(all)),
            walk,
        );
    }

    fn constant_body(&mut self, returns: Option<&Type>, body: &Block, entry: usize) {
        let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) else {
            return;
        };
        let span = range(first).start..range(last).end;
        let code = &self.text[span.clone()];
        let constants = returns.map_or_else(|| vec!["()".to_owned()], |of| self.constants_of(of));
        let bare = |code: &str| code.replace(char::is_whitespace, "");
        let constants = constants
            .into_iter()
            .filter(|constant| bare(constant) != bare(code));
        let changes = constants
            .map(|constant| Change::new("body", span.clone(), constant))
            .collect();
        if let Some(site) = self.site(None, changes) {
            let leave = site.choose(|change| format!("return {};", change.code));
            self.insert(
                entry,
                site.mark.around(&format!("if {} {leave} ", site.hot())),
            );
        }
    }

    /// A value of the type, if one is known; for a boolean, both.
    fn constants_of(&self, of: &Type) -> Vec<String> {
        let one = |code: &str| vec![code.to_owned()];
        let named = match of {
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
                let variant = self.facts.unit_variants.get(&(self.file, name.to_owned()));
                variant
                    .map(|variant| format!("{}::{variant}", tokens(named).replace(' ', "")))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}
