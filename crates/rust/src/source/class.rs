//! Finds the struct or enum that the user names as a target, and lists what its values offer.
//!
//! Every member is given as a function. For those that nobody wrote as one, such as a derived `==`
//! or a public field, the `impl` block is made up.

use super::declarations::derives;
use super::function::{self, FunctionDef};
use super::names::{last_name, type_name, words};
use super::tree::{File, LocatedItem};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Fields, ImplItem, Item, ItemImpl, ItemStruct, Meta, TraitItem, Visibility};
use twinfuzz_value::MemberKind;

/// The methods of these traits serve the language, and show callers nothing that can be compared.
const SILENT_TRAITS: &str =
    "Debug Drop Hash Error Eq Ord Deref DerefMut IndexMut Borrow BorrowMut Serialize Deserialize";
/// The role of a method of a standard trait, by the method's name.
const TRAIT_ROLES: [(&str, &str); 17] = [
    ("into_iter", "iter"),
    ("next", "next"),
    ("index", "getitem"),
    ("add", "add"),
    ("sub", "sub"),
    ("mul", "mul"),
    ("div", "truediv"),
    ("rem", "mod"),
    ("neg", "neg"),
    ("not", "invert"),
    ("bitand", "and"),
    ("bitor", "or"),
    ("bitxor", "xor"),
    ("shl", "lshift"),
    ("shr", "rshift"),
    ("to_string", "str"),
    ("clone", "copy"),
];
/// The role of an inherent method that has the usual name for one.
const USUAL_ROLES: [(&str, &str); 5] = [
    ("len", "len"),
    ("contains", "contains"),
    ("contains_key", "contains"),
    ("iter", "iter"),
    ("to_string", "str"),
];
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
/// The usual constructors, the preferred one first.
const CONSTRUCTORS: [&str; 3] = ["new", "default", "from_str"];

pub struct ClassDef<'a> {
    pub name: String,
    /// The constructors come first.
    pub members: Vec<MemberDef<'a>>,
    /// Whether a method that takes `self` leaves the caller a copy.
    pub is_copy: bool,
    /// For each type or const parameter, what an alias or its default says that it is.
    pub arguments: Vec<Option<proc_macro2::TokenStream>>,
}

#[derive(Clone)]
pub struct MemberDef<'a> {
    pub function: FunctionDef<'a>,
    /// A `Constructor` is the literal of a struct whose fields are all public.
    pub kind: MemberKind,
    pub role: Option<&'static str>,
    pub constructs: bool,
    pub is_implied: bool,
}

impl MemberDef<'_> {
    pub fn name(&self) -> String {
        self.function.signature.ident.unraw().to_string()
    }
}

impl<'a> ClassDef<'a> {
    /// Whether a parameter or result of this type is an object of the class.
    pub fn is_own(&self, written: &syn::Type) -> bool {
        type_name(written).is_some_and(|name| name == "Self" || name == self.name)
    }

    /// The function that the type stands for where one is needed: its constructor, or else one that
    /// the manifest could name as that.
    pub fn maker(&self) -> Option<&MemberDef<'a>> {
        let makes_one = |member: &&MemberDef<'_>| {
            let returned = words(member.function.signature.output.to_token_stream());
            let is_own = returned.iter().any(|it| it == "Self" || *it == self.name);
            member.constructs || (member.kind == MemberKind::Static && is_own)
        };
        self.members.iter().find(makes_one)
    }
}

fn definition<'a>(located: &LocatedItem<'a>) -> Option<(&'a syn::Ident, &'a [syn::Attribute])> {
    match located.item {
        Item::Struct(defined) => Some((&defined.ident, &defined.attrs)),
        Item::Enum(defined) => Some((&defined.ident, &defined.attrs)),
        _ => None,
    }
}

/// The name of a struct, an enum or a type alias.
fn name_of(located: &LocatedItem<'_>) -> Option<String> {
    let name = match located.item {
        Item::Type(alias) => &alias.ident,
        _ => definition(located)?.0,
    };
    Some(name.unraw().to_string())
}

/// The generic arguments of a type, without its lifetimes.
pub fn generic_arguments(written: &syn::Type) -> Vec<proc_macro2::TokenStream> {
    let last = match written {
        syn::Type::Reference(reference) => return generic_arguments(&reference.elem),
        syn::Type::Path(named) => named.path.segments.last(),
        _ => None,
    };
    let Some(syn::PathArguments::AngleBracketed(given)) = last.map(|it| &it.arguments) else {
        return Vec::new();
    };
    let given = given.args.iter();
    let given = given.filter(|it| !matches!(it, syn::GenericArgument::Lifetime(_)));
    given.map(ToTokens::to_token_stream).collect()
}

/// The default of each type or const parameter of a struct or enum.
fn defaults(item: &Item) -> Vec<Option<proc_macro2::TokenStream>> {
    let generics = match item {
        Item::Struct(defined) => &defined.generics,
        Item::Enum(defined) => &defined.generics,
        _ => return Vec::new(),
    };
    let default = |parameter: &syn::GenericParam| match parameter {
        syn::GenericParam::Type(it) => Some(it.default.as_ref().map(|(_, it)| quote!(#it))),
        syn::GenericParam::Const(it) => Some(it.default.as_ref().map(|(_, it)| quote!(#it))),
        syn::GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(default).collect()
}

/// The generic type of the crate that an alias chooses the arguments of.
fn aliased<'a>(
    alias: &syn::ItemType,
    files: &'a [File],
    holds: &dyn Fn(&Meta) -> bool,
) -> Option<ClassDef<'a>> {
    let given = generic_arguments(&alias.ty);
    if given.is_empty() || alias.generics.type_params().next().is_some() {
        return None;
    }
    let name = type_name(&alias.ty)?;
    let mut items = files.iter().flat_map(File::items);
    let defined = items.find(|it| definition(it).is_some_and(|(it, _)| it.unraw() == name))?;
    let mut class = of(&defined, files, holds)?;
    for (argument, given) in class.arguments.iter_mut().zip(given) {
        *argument = Some(given);
    }
    Some(class)
}

/// Seeks the type `wanted` in `file` and in the modules below it. `holds` decides a `cfg` condition.
pub fn find<'a>(
    wanted: &str,
    file: &'a File,
    files: &'a [File],
    holds: &dyn Fn(&Meta) -> bool,
) -> Option<ClassDef<'a>> {
    let parts = function::parts_of(wanted);
    let is_wanted = |located: &LocatedItem<'_>| {
        let mut path = located.module();
        path.extend(name_of(located));
        name_of(located).is_some()
            && path.starts_with(&file.module)
            && path.ends_with(&parts)
            && located.conditions().iter().all(holds)
    };
    let found = files.iter().flat_map(File::items).filter(is_wanted);
    let nearest = found.min_by_key(|located| located.module().len())?;
    of(&nearest, files, holds)
}

/// Lists the members of a struct, an enum or an alias of one, from the `impl` blocks in all of `files`.
pub fn of<'a>(
    located: &LocatedItem<'a>,
    files: &'a [File],
    holds: &dyn Fn(&Meta) -> bool,
) -> Option<ClassDef<'a>> {
    if let Item::Type(alias) = located.item {
        return aliased(alias, files, holds);
    }
    let (name, attributes) = definition(located)?;
    let name = name.unraw().to_string();
    let items: Vec<_> = files.iter().flat_map(File::items).collect();
    // A block beside a namesake is that one's.
    let namesakes = items.iter().filter(|other| {
        definition(other).is_some_and(|(other, _)| other.unraw() == name)
            && other.module() != located.module()
    });
    let foreign: Vec<_> = namesakes.map(LocatedItem::module).collect();
    let mut lister = Lister {
        items: &items,
        holds,
        members: Vec::new(),
        private: Vec::new(),
    };
    for block in &items {
        if let Item::Impl(owner) = block.item
            && type_name(&owner.self_ty).is_some_and(|it| it == name)
            && !foreign.contains(&block.module())
            && block.conditions().iter().all(holds)
        {
            lister.add_block(block, owner);
        }
    }
    lister.add_derived(located, attributes);
    if let Item::Struct(defined) = located.item {
        lister.add_fields(located, defined);
    }
    Some(ClassDef {
        name,
        members: lister.finish(),
        is_copy: derives(attributes, "Copy"),
        arguments: defaults(located.item),
    })
}

struct Lister<'a, 'b> {
    items: &'b [LocatedItem<'a>],
    holds: &'b dyn Fn(&Meta) -> bool,
    members: Vec<MemberDef<'a>>,
    /// The inherent functions that are not public.
    private: Vec<MemberDef<'a>>,
}

impl<'a> Lister<'a, '_> {
    fn add_block(&mut self, located: &LocatedItem<'a>, owner: &'a ItemImpl) {
        let implemented = owner.trait_.as_ref().and_then(|(path, _)| last_name(path));
        let Some(implemented) = implemented else {
            return self.add_functions(located, owner, None);
        };
        let compares = |names: &[&str]| {
            let given = &owner.trait_.as_ref()?.0.segments.last()?.arguments;
            let other = match given {
                syn::PathArguments::AngleBracketed(given) => given.args.to_token_stream(),
                _ => quote!(Self),
            };
            let names = names.iter().map(|name| quote::format_ident!("{name}"));
            Some(quote!(#(fn #names(&self, other: &#other) -> bool {})*))
        };
        // Callers use other methods of these traits than the ones that are written.
        let used = match implemented.as_str() {
            "PartialEq" => compares(&COMPARISONS[..2]),
            "PartialOrd" => compares(&COMPARISONS[2..]),
            "Display" => Some(quote!(
                fn to_string(&self) -> String {}
            )),
            name if SILENT_TRAITS.split(' ').any(|silent| silent == name) => return,
            _ => None,
        };
        let Some(used) = used else {
            self.add_functions(located, owner, None);
            return self.add_provided(located, owner, &implemented);
        };
        let mut block = owner.clone();
        let made: ItemImpl = syn::parse_quote!(impl T { #used });
        block.items = made.items;
        // The body that was written is the one whose literals matter.
        let written = owner.items.iter().find_map(|item| match item {
            ImplItem::Fn(method) => Some(&method.block),
            _ => None,
        });
        self.add_functions(located, leak(block), written);
    }

    fn add_functions(
        &mut self,
        located: &LocatedItem<'a>,
        owner: &'a ItemImpl,
        body: Option<&'a syn::Block>,
    ) {
        for item in &owner.items {
            let ImplItem::Fn(method) = item else { continue };
            let function = FunctionDef {
                located: located.clone(),
                signature: &method.sig,
                body: body.unwrap_or(&method.block),
                attributes: &method.attrs,
                owner: Some(owner),
            };
            if !function.conditions().iter().all(self.holds) {
                continue;
            }
            let member = member_of(function);
            if owner.trait_.is_some() || method.vis != Visibility::Inherited {
                self.members.push(member);
            } else {
                self.private.push(member);
            }
        }
    }

    /// Adds the methods that a trait of the user's provides, and that the block does not replace.
    fn add_provided(&mut self, located: &LocatedItem<'a>, owner: &'a ItemImpl, name: &str) {
        let traits = self.items.iter().filter_map(|other| match other.item {
            Item::Trait(defined) if defined.ident == name => Some(defined),
            _ => None,
        });
        for item in traits.take(1).flat_map(|defined| &defined.items) {
            let TraitItem::Fn(method) = item else {
                continue;
            };
            let is_replacement = |item: &ImplItem| matches!(item, ImplItem::Fn(it) if it.sig.ident == method.sig.ident);
            if let Some(body) = &method.default
                && !owner.items.iter().any(is_replacement)
            {
                self.members.push(member_of(FunctionDef {
                    located: located.clone(),
                    signature: &method.sig,
                    body,
                    attributes: &method.attrs,
                    owner: Some(owner),
                }));
            }
        }
    }

    fn add_derived(&mut self, located: &LocatedItem<'a>, attributes: &[syn::Attribute]) {
        let std = quote!(::twinfuzz_support::std);
        let first = self.members.len();
        for (name, path, function) in [
            (
                "Default",
                quote!(default::Default),
                quote!(
                    fn default() -> Self {}
                ),
            ),
            (
                "Clone",
                quote!(clone::Clone),
                quote!(
                    fn clone(&self) -> Self {}
                ),
            ),
            ("PartialEq", quote!(cmp::PartialEq), quote!()),
            ("PartialOrd", quote!(cmp::PartialOrd), quote!()),
        ] {
            if derives(attributes, name) {
                self.add_block(located, made_up(located, quote!(#std::#path for), function));
            }
        }
        for member in &mut self.members[first..] {
            member.is_implied = true;
        }
    }

    fn add_fields(&mut self, located: &LocatedItem<'a>, defined: &ItemStruct) {
        if matches!(defined.fields, Fields::Unnamed(_)) {
            return;
        }
        let is_enabled = |field: &&syn::Field| {
            super::cfg::conditions(&field.attrs).all(|condition| (self.holds)(&condition))
        };
        let fields: Vec<_> = defined.fields.iter().filter(is_enabled).collect();
        let is_public = |field: &syn::Field| field.vis != Visibility::Inherited;
        let mut add = |function, kind| {
            self.add_functions(located, made_up(located, quote!(), function), None);
            if let Some(member) = self.members.last_mut() {
                member.kind = kind;
                member.role = None;
            }
        };
        for syn::Field { ident, ty, .. } in fields.iter().filter(|field| is_public(field)) {
            add(
                quote!(pub fn #ident(&self) -> &#ty {}),
                MemberKind::Attribute,
            );
        }
        if fields.iter().all(|field| is_public(field)) {
            let name = &defined.ident;
            let parameters = fields
                .iter()
                .map(|syn::Field { ident, ty, .. }| quote!(#ident: #ty));
            let literal = quote!(pub fn #name(#(#parameters),*) -> Self {});
            add(literal, MemberKind::Constructor);
        }
    }

    /// A type without public inherent functions offers all of them, and any type its `new`.
    fn finish(mut self) -> Vec<MemberDef<'a>> {
        let is_inherent = |member: &MemberDef<'_>| {
            matches!(member.kind, MemberKind::Method | MemberKind::Static)
                && member.function.trait_name().is_none()
        };
        if self.members.iter().any(is_inherent) {
            self.private.retain(|member| member.constructs);
        }
        self.members.append(&mut self.private);
        for member in &mut self.members {
            if member.kind == MemberKind::Constructor {
                member.constructs = true;
                member.is_implied = true;
            }
        }
        self.members.sort_by_key(|member| {
            let rank = CONSTRUCTORS.iter().position(|it| *it == member.name());
            let preference = member
                .constructs
                .then(|| rank.unwrap_or(CONSTRUCTORS.len()));
            // A collection's `iter` is meant before its `into_iter`, which may consume it.
            (!member.constructs, preference, !is_inherent(member))
        });
        self.members
    }
}

fn member_of(function: FunctionDef<'_>) -> MemberDef<'_> {
    let name = function.signature.ident.unraw().to_string();
    let is_of_trait = function.trait_name().is_some();
    let has_receiver = function.signature.receiver().is_some();
    let roles: &[_] = if is_of_trait {
        &TRAIT_ROLES
    } else {
        &USUAL_ROLES
    };
    let listed = roles.iter().find(|(method, _)| *method == name);
    let comparison = COMPARISONS
        .into_iter()
        .find(|it| is_of_trait && *it == name);
    let role = listed.map(|(_, role)| *role).or(comparison);
    let role = role.filter(|_| has_receiver);
    MemberDef {
        kind: match role {
            _ if !has_receiver => MemberKind::Static,
            Some(_) if is_of_trait => MemberKind::Operator,
            _ => MemberKind::Method,
        },
        role,
        constructs: !has_receiver && CONSTRUCTORS.contains(&name.as_str()),
        // A trait gives these for the one that was written, and a lint asks for `Default`.
        is_implied: is_of_trait && ["ne", "le", "gt", "ge", "default", "clone"].contains(&&*name),
        function,
    }
}

/// An `impl` block for the type, with `implemented` before the type's name.
fn made_up(
    located: &LocatedItem<'_>,
    implemented: proc_macro2::TokenStream,
    functions: proc_macro2::TokenStream,
) -> &'static ItemImpl {
    let (name, generics) = match located.item {
        Item::Struct(defined) => (&defined.ident, &defined.generics),
        Item::Enum(defined) => (&defined.ident, &defined.generics),
        _ => unreachable!("only structs and enums have members"),
    };
    let (parameters, arguments, bounds) = generics.split_for_impl();
    leak(syn::parse_quote!(impl #parameters #implemented #name #arguments #bounds { #functions }))
}

/// A made-up block must live as long as the parsed files that the others borrow from.
fn leak(block: ItemImpl) -> &'static ItemImpl {
    Box::leak(Box::new(block))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tree::read_texts;

    /// Each member of `T`, with `!` if it constructs, `?` if it is implied, and its role.
    fn members(code: &str) -> String {
        let files = read_texts(&[("lib.rs", code)]);
        let class = find("T", &files[0], &files, &|_| true).unwrap();
        let show = |member: &MemberDef<'_>| {
            let constructs = if member.constructs { "!" } else { "" };
            let implied = if member.is_implied { "?" } else { "" };
            let role = member.role.map_or(String::new(), |it| format!(":{it}"));
            format!("{}{constructs}{implied}{role}", member.name())
        };
        Vec::from_iter(class.members.iter().map(show)).join(" ")
    }

    #[test]
    fn constructors_come_first_and_private_methods_are_left_out() {
        let code = "#[derive(Default, Debug)] struct T { a: u8 }
            impl T { pub fn len(&self) {} fn hidden(&self) {} fn new() -> T {} }
            mod other { struct T; impl T { pub fn foreign(&self) {} } }";
        assert_eq!(members(code), "new! default!? len:len");
    }

    #[test]
    fn traits_offer_what_callers_use_of_them() {
        let code = "struct T(u8); trait Named { fn name(&self); fn greet(&self) {} }
            impl Named for T { fn name(&self) {} }
            impl fmt::Display for T { fn fmt(&self, f: F) {} }
            impl PartialEq for T { fn eq(&self, other: &T) {} }
            impl Drop for T { fn drop(&mut self) {} }";
        assert_eq!(members(code), "name greet to_string:str eq:eq ne?:ne");
    }

    #[test]
    fn public_fields_are_read_and_make_a_literal_if_there_are_no_others() {
        assert_eq!(members("struct T { pub a: u8, pub len: u8 }"), "T!? a len");
        assert_eq!(members("struct T { pub a: u8, b: u8 }"), "a");
    }
}
