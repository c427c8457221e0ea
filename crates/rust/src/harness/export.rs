//! Writes the call of `export!` that gives a function its symbols in the library.
//!
//! A generic function is exported for one choice of types, the plainest that meet its bounds:
//! `T: Ord` becomes `i64`, and `impl AsRef<str>` becomes `&str`.

use crate::source::class::generic_arguments;
use crate::source::function::FunctionDef;
use crate::source::names::last_name;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeMap;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{
    FnArg, GenericArgument, Pat, PathArguments, ReceiverKind, ReturnType, Token, Type,
    TypeParamBound, WherePredicate,
};
use twinfuzz_executor::native::symbol_suffix;

/// Bounds that say nothing of which type is meant, and that an integer meets.
const NEUTRAL: &str = "Sized Send Sync Unpin Copy Clone Debug Default Hash Eq PartialEq Ord \
    PartialOrd Add Sub Mul Div Rem Neg AddAssign SubAssign MulAssign Sum Product From Num PrimInt \
    Signed Zero One Integer";
/// How far type parameters that are bounded by each other are followed.
const MAX_DEPTH: usize = 8;

/// Names each parameter. One that is a pattern becomes `argument1`, `argument2` and so on.
pub fn parameter_names(function: &FunctionDef<'_>) -> Vec<String> {
    fn name(pattern: &Pat) -> Option<String> {
        match pattern {
            Pat::Ident(named) => Some(named.ident.unraw().to_string()),
            Pat::Reference(reference) => name(&reference.pat),
            _ => None,
        }
    }
    let named = |(at, input): (usize, &FnArg)| match input {
        FnArg::Receiver(_) => "self".to_owned(),
        FnArg::Typed(typed) => name(&typed.pat).unwrap_or_else(|| format!("argument{}", at + 1)),
    };
    function
        .signature
        .inputs
        .iter()
        .enumerate()
        .map(named)
        .collect()
}

/// Returns the call. `wanted` is the name by which the worker will ask for the function. An `Err`
/// names a type that nothing can stand in for.
pub fn call(function: &FunctionDef<'_>, wanted: &str) -> Result<TokenStream, String> {
    let generics = Generics::of(function);
    call_by(function, &generics, &generics.path_of(function)?, wanted)
}

/// As [`call`], for a function that is called by the expression `callee`.
pub(super) fn call_by(
    function: &FunctionDef<'_>,
    generics: &Generics<'_>,
    callee: &TokenStream,
    wanted: &str,
) -> Result<TokenStream, String> {
    let types = generics.parameter_types(function)?;
    let annotation = result_annotation(function);
    let arguments = (0..types.len()).map(|at| format_ident!("twinfuzz_{at}"));
    let [describe, call] =
        ["describe", "call"].map(|role| format!("twinfuzz_{role}_{}", symbol_suffix(wanted)));
    Ok(quote!(::twinfuzz_support::export! {
        #describe #call [#callee] [#annotation] #(#arguments: #types),*
    }))
}

/// Nothing else would settle the type of a result that never comes.
pub(super) fn result_annotation(function: &FunctionDef<'_>) -> TokenStream {
    match &function.signature.output {
        ReturnType::Type(_, result) if matches!(**result, Type::Never(_)) => quote!(: ()),
        _ => TokenStream::new(),
    }
}

/// The type parameters of a function and of its `impl`, with their bounds.
pub(super) struct Generics<'a> {
    owner: Option<&'a syn::ItemImpl>,
    bounds: BTreeMap<String, Vec<&'a TypeParamBound>>,
    /// The parameters that need no stand-in, as the user has said what they are.
    chosen: BTreeMap<String, TokenStream>,
}

impl<'a> Generics<'a> {
    pub fn of(function: &FunctionDef<'a>) -> Self {
        let of_owner = function.owner.map(|owner| &owner.generics);
        let all: Vec<_> = of_owner
            .into_iter()
            .chain([&function.signature.generics])
            .collect();
        Self {
            owner: function.owner,
            bounds: bounds_of(&all),
            chosen: BTreeMap::new(),
        }
    }

    /// Gives the parameters of the `impl` the `arguments` that its type has in their places.
    pub fn choose(&mut self, arguments: &[Option<TokenStream>]) {
        let Some(owner) = self.owner else { return };
        let types = owner.generics.type_params().map(|it| &it.ident);
        let constants = owner.generics.const_params().map(|it| &it.ident);
        let parameters = Vec::from_iter(types.chain(constants).map(ToString::to_string));
        for (written, argument) in generic_arguments(&owner.self_ty).iter().zip(arguments) {
            if let Some(argument) = argument
                && parameters.contains(&written.to_string())
            {
                self.chosen.insert(written.to_string(), argument.clone());
            }
        }
    }

    /// The types of all parameters, the receiver among them.
    pub fn parameter_types(&self, function: &FunctionDef<'_>) -> Result<Vec<TokenStream>, String> {
        let types = function.signature.inputs.iter().map(|input| match input {
            FnArg::Typed(typed) => typed.ty.to_token_stream(),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(_, _, mutability) => quote!(&#mutability Self),
                ReceiverKind::Typed(_, written) => written.to_token_stream(),
                _ => quote!(Self),
            },
        });
        types.map(|written| self.concrete(written, 0)).collect()
    }

    /// The path by which the function is called from its own module.
    pub fn path_of(&self, function: &FunctionDef<'_>) -> Result<TokenStream, String> {
        let name = &function.signature.ident;
        let path = if function.implements_display() && name == "to_string" {
            let owner = self.concrete(quote!(Self), 0)?;
            quote!(<#owner as ::twinfuzz_support::std::string::ToString>::)
        } else if function.owner.is_some() {
            self.concrete(quote!(Self::), 0)?
        } else {
            quote!(self::)
        };
        Ok(quote!(#path #name))
    }

    /// Gives each type parameter of the `impl` the bounds that its namesake has in `other` too, so
    /// that all blocks of a type choose the same stand-in for it.
    pub fn unite(&mut self, other: &'a syn::ItemImpl) {
        let own = self.owner.iter().flat_map(|it| it.generics.type_params());
        let own: Vec<_> = own.map(|it| it.ident.to_string()).collect();
        for (name, bounds) in bounds_of(&[&other.generics]) {
            if own.contains(&name) {
                self.bounds.entry(name).or_default().splice(..0, bounds);
            }
        }
    }

    /// Rewrites a type so that it can be written outside the function: with no `Self`, type
    /// parameter, `impl` or named lifetime.
    pub fn concrete(&self, written: TokenStream, depth: usize) -> Result<TokenStream, String> {
        if depth > MAX_DEPTH {
            return Err(written.to_string());
        }
        let rewrite = |input: ParseStream<'_>| {
            let mut parts = Vec::new();
            while !input.is_empty() {
                parts.push(self.next_part(input, depth)?);
            }
            Ok(parts)
        };
        rewrite
            .parse2(written.clone())
            .map_err(|_| written.to_string())?
            .into_iter()
            .collect()
    }

    /// Does that for the next token, lifetime or `impl` type of the input.
    fn next_part(
        &self,
        input: ParseStream<'_>,
        depth: usize,
    ) -> syn::Result<Result<TokenStream, String>> {
        if input.peek(Token![impl]) {
            let written: syn::TypeImplTrait = input.parse()?;
            return Ok(self.stand_in(&written.bounds.iter().collect::<Vec<_>>(), depth));
        }
        if input.peek(syn::Lifetime) {
            let lifetime: syn::Lifetime = input.parse()?;
            return Ok(Ok(if lifetime.ident == "static" {
                quote!(#lifetime)
            } else {
                quote!('_)
            }));
        }
        Ok(match (input.parse()?, self.owner) {
            (TokenTree::Group(group), _) => self
                .concrete(group.stream(), depth)
                .map(|inner| Group::new(group.delimiter(), inner).into_token_stream()),
            (TokenTree::Ident(word), Some(owner)) if word == "Self" => {
                let own = &owner.self_ty;
                let implemented = owner.trait_.iter().map(|(path, _)| path);
                let written = if input.peek(Token![::]) {
                    quote!(<#own #(as #implemented)*>)
                } else {
                    quote!(#own)
                };
                self.concrete(written, depth + 1)
            }
            (TokenTree::Ident(word), _) if self.chosen.contains_key(&word.to_string()) => {
                self.concrete(self.chosen[&word.to_string()].clone(), depth + 1)
            }
            (TokenTree::Ident(word), _) if self.bounds.contains_key(&word.to_string()) => {
                self.stand_in(&self.bounds[&word.to_string()], depth)
            }
            (other, _) => Ok(other.into()),
        })
    }

    /// Returns the plainest type that meets the bounds.
    fn stand_in(&self, bounds: &[&TypeParamBound], depth: usize) -> Result<TokenStream, String> {
        let traits = bounds.iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(&bound.path),
            _ => None,
        });
        let is_neutral = |path: &&syn::Path| {
            last_name(path).is_some_and(|name| NEUTRAL.split(' ').any(|it| it == name))
        };
        let telling: Vec<_> = traits.filter(|path| !is_neutral(path)).collect();
        let chosen = if telling.is_empty() {
            Some(quote!(i64))
        } else {
            telling.into_iter().find_map(implementer)
        };
        let unmet = || {
            format!("impl {}", quote!(#(#bounds)+*))
                .replace(" (", "(")
                .replace(" < ", "<")
                .replace(" >", ">")
        };
        self.concrete(chosen.ok_or_else(unmet)?, depth + 1)
    }
}

fn bounds_of<'a>(all: &[&'a syn::Generics]) -> BTreeMap<String, Vec<&'a TypeParamBound>> {
    let mut bounds = BTreeMap::<_, Vec<_>>::new();
    for generics in all {
        bounds.extend(
            generics
                .type_params()
                .map(|it| (it.ident.to_string(), it.bounds.iter().collect())),
        );
        for predicate in generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let WherePredicate::Type(predicate) = predicate
                && let Some(known) =
                    bounds.get_mut(&predicate.bounded_ty.to_token_stream().to_string())
            {
                known.extend(&predicate.bounds);
            }
        }
    }
    bounds
}

/// Returns a type that implements a well-known trait.
fn implementer(bound: &syn::Path) -> Option<TokenStream> {
    let std = quote!(::twinfuzz_support::std);
    let last = bound.segments.last()?;
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => {
            arguments.args.iter().find_map(|argument| match argument {
                GenericArgument::Type(given) => Some(given),
                GenericArgument::AssocType(given) => Some(&given.ty),
                _ => None,
            })
        }
        _ => None,
    };
    Some(match (last.ident.to_string().as_str(), argument) {
        ("AsRef" | "Borrow", Some(given)) => quote!(&#given),
        ("Deref", Some(given)) => quote!(#std::boxed::Box<#given>),
        ("AsMut" | "BorrowMut", Some(given)) => quote!(&mut #given),
        ("Into" | "TryInto", Some(given)) => quote!(#given),
        ("IntoIterator", Some(item)) => quote!(#std::vec::Vec<#item>),
        ("Iterator" | "ExactSizeIterator" | "DoubleEndedIterator", Some(item)) => {
            quote!(#std::vec::IntoIter<#item>)
        }
        ("RangeBounds", Some(end)) => quote!(#std::ops::Range<#end>),
        ("ToString" | "Display", _) => quote!(#std::string::String),
        ("Read" | "BufRead", _) => quote!(&[u8]),
        ("Float", _) => quote!(f64),
        ("BuildHasher", _) => quote!(#std::hash::RandomState),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::source::{function, tree};

    /// Returns the path and the parameters that the first function is exported with.
    fn exported(code: &str) -> Result<String, String> {
        let files = tree::read_texts(&[("lib.rs", code)]);
        let call = super::call(&function::all(&files[0])[0], "f")?.to_string();
        let call = call.replace(' ', "").replace("twinfuzz_", "");
        Ok(call[call.find('[').unwrap()..call.len() - 1].to_owned())
    }

    #[test]
    fn type_parameters_get_the_plainest_type_that_meets_their_bounds() {
        let free = "fn f<'a, T>(a: &'a [T], b: impl AsRef<str>) where T: Ord + Copy {}";
        assert_eq!(exported(free).unwrap(), "[self::f][]0:&'_[i64],1:&str");
        let method = "impl<T: Float> S<T> { fn f(&mut self) -> ! {} }";
        assert_eq!(exported(method).unwrap(), "[<S<f64>>::f][:()]0:&mutS<f64>");
        assert_eq!(
            exported("fn f(a: impl Shape) {}").unwrap_err(),
            "impl Shape"
        );
    }
}
