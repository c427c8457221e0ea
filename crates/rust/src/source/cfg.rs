//! Evaluates `#[cfg]` conditions.
//!
//! Before a build, only some options are known, so a condition is true, false or unknown, and
//! `possible` keeps all code that is not surely off. After a build, rustc has reported every
//! option, and `holds` is exact.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use std::collections::BTreeSet;
use std::env::consts;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token};

/// The features of a crate that are on.
pub type Features = BTreeSet<String>;

/// The configuration options of a crate, as `rustc --print cfg` gives them: `unix`,
/// `feature="std"`.
pub type Options = BTreeSet<String>;

/// Spells an option as rustc prints it.
pub fn option(name: &str, value: Option<&str>) -> String {
    value.map_or_else(|| name.to_owned(), |value| format!("{name}=\"{value}\""))
}

/// The conditions of the `cfg` attributes among these.
pub fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = Meta> {
    let lists = attributes
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok());
    let conditions = lists
        .filter(|list| list.path.is_ident("cfg"))
        .map(|list| without_literals(list.tokens.clone()));
    conditions.filter_map(|condition| syn::parse2(quote!(all(#condition))).ok())
}

/// Spells `true` and `false` as conditions that can be parsed like any other.
fn without_literals(tokens: TokenStream) -> TokenStream {
    let spelt = |token| match token {
        TokenTree::Ident(word) if word == "true" => quote!(all()),
        TokenTree::Ident(word) if word == "false" => quote!(any()),
        TokenTree::Group(group) => TokenTree::from(Group::new(
            group.delimiter(),
            without_literals(group.stream()),
        ))
        .into(),
        other => other.into(),
    };
    tokens.into_iter().flat_map(spelt).collect()
}

pub fn enabled(attributes: &[Attribute], options: &Options) -> bool {
    conditions(attributes).all(|condition| holds(&condition, options))
}

pub fn holds(condition: &Meta, options: &Options) -> bool {
    decide(condition, &|name, value| {
        Some(options.contains(&option(name, value)))
    }) == Some(true)
}

/// Whether any features, flags or build script could make the condition hold. None can for tests,
/// or for another platform's code.
pub fn possible(condition: &Meta) -> bool {
    decide(condition, &fixed) != Some(false)
}

/// Whether all the `cfg` attributes among these are [`possible`].
pub fn may_be_enabled(attributes: &[Attribute]) -> bool {
    conditions(attributes).all(|condition| possible(&condition))
}

/// Like [`possible`], once the features are chosen.
pub fn possible_with(condition: &Meta, features: &Features) -> bool {
    let is_set = |name: &str, value: Option<&str>| match (name, value) {
        ("feature", Some(feature)) => Some(features.contains(feature)),
        _ => fixed(name, value),
    };
    decide(condition, &is_set) != Some(false)
}

/// Whether an option is set, if that is the same for every library that twinfuzz can load.
fn fixed(name: &str, value: Option<&str>) -> Option<bool> {
    match (name, value) {
        ("target_os", Some(name)) => Some(name == consts::OS),
        ("target_arch", Some(name)) => Some(name == consts::ARCH),
        ("target_family", Some(name)) => Some(name == consts::FAMILY),
        ("target_pointer_width", Some(bits)) => Some(bits == usize::BITS.to_string()),
        ("target_endian", Some(order)) => {
            Some((order == "little") == cfg!(target_endian = "little"))
        }
        ("panic", Some(strategy)) => Some(strategy == "unwind"),
        ("unix", None) => Some(true),
        ("windows" | "test" | "doc" | "doctest", None) => Some(false),
        _ => None,
    }
}

/// Evaluates a condition in three-valued logic. It returns `None` if the answer depends on an
/// option for which `is_set` does.
fn decide(condition: &Meta, is_set: &dyn Fn(&str, Option<&str>) -> Option<bool>) -> Option<bool> {
    let parts: Vec<_> = arguments(condition)
        .iter()
        .map(|part| decide(part, is_set))
        .collect();
    // One false part settles `all`, and one true part settles `any`, whatever the others are.
    let settled_by = |answer: bool| {
        if parts.contains(&Some(answer)) {
            Some(answer)
        } else if parts.contains(&None) {
            None
        } else {
            Some(!answer)
        }
    };
    match condition.path().get_ident()?.to_string().as_str() {
        "all" => settled_by(false),
        "any" => settled_by(true),
        "not" => parts.first()?.map(|holds| !holds),
        name => is_set(name, text(condition).as_deref()),
    }
}

/// Switches on features that the condition asks for, if it cannot hold without them.
pub fn satisfy(condition: &Meta, features: &mut Features) {
    if possible_with(condition, features) {
        return;
    }
    if condition.path().is_ident("feature") {
        features.extend(text(condition));
    } else if !condition.path().is_ident("not") {
        for part in arguments(condition) {
            if !possible_with(condition, features) {
                satisfy(&part, features);
            }
        }
    }
}

/// Returns the attributes, with each `cfg_attr` replaced by all that it holds, whatever its
/// condition.
pub fn expand_cfg_attr(attributes: &[Attribute]) -> impl Iterator<Item = Meta> {
    attributes.iter().flat_map(|attribute| {
        if attribute.path().is_ident("cfg_attr") {
            arguments(&attribute.meta)
        } else {
            vec![attribute.meta.clone()]
        }
    })
}

/// What is between the parentheses of `name(…)`.
pub fn arguments(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else {
        return Vec::new();
    };
    list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .map(Vec::from_iter)
        .unwrap_or_default()
}

/// The text of `name = "text"`.
pub fn text(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_options_that_rustc_reports_are_set() {
        let options = Options::from(["target_env=\"gnu\"".to_owned(), "scripted".to_owned()]);
        let cases = [
            (quote!(target_env = "gnu"), true),
            (quote!(target_has_atomic = "128"), false),
            (quote!(all(scripted, not(debug_assertions)),), true),
            (quote!(false), false),
            (quote!(any(false, scripted)), true),
        ];
        for (condition, expected) in cases {
            assert_eq!(
                enabled(&[syn::parse_quote!(#[cfg(#condition)])], &options),
                expected,
                "{condition}"
            );
        }
    }

    #[test]
    fn before_a_build_only_what_is_surely_off_is_impossible() {
        let cases = [
            (quote!(test), false),
            (quote!(not(unix)), false),
            (quote!(feature = "a"), true),
            (quote!(not(scripted)), true),
            (quote!(all(scripted, windows)), false),
            (quote!(any(test, scripted)), true),
            (quote!(not(any(unix, scripted))), false),
        ];
        for (condition, expected) in cases {
            let attribute = syn::parse_quote!(#[cfg(#condition)]);
            assert_eq!(may_be_enabled(&[attribute]), expected, "{condition}");
        }
    }

    #[test]
    fn only_the_features_that_a_condition_needs_are_switched_on() {
        let needed = |condition: &str| {
            let mut features = Features::new();
            satisfy(&syn::parse_str(condition).unwrap(), &mut features);
            Vec::from_iter(features).join(" ")
        };
        assert_eq!(needed(r#"all(feature = "a", feature = "b")"#), "a b");
        assert_eq!(needed(r#"any(feature = "a", feature = "b")"#), "a");
        assert_eq!(needed(r#"any(unix, feature = "a")"#), "");
        assert_eq!(needed(r#"not(feature = "a")"#), "");
    }
}
