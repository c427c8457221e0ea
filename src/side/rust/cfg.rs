//! Decides `#[cfg]` conditions, as far as that can be done before a build.

use std::collections::BTreeSet;
use std::env::consts;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, Token};

/// The features of a crate that are on.
pub type Features = BTreeSet<String>;

/// The conditions of the `cfg` attributes among these.
pub fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = Meta> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).filter_map(|cfg| cfg.parse_args().ok())
}

/// A name that only a build script could set counts as unset.
pub fn enabled(attributes: &[Attribute], features: &Features) -> bool {
    conditions(attributes).all(|condition| holds(&condition, features))
}

pub fn holds(condition: &Meta, features: &Features) -> bool {
    decide(condition, Some(features), Some(false)) == Some(true)
}

/// False only for code that no features and no build script can switch on, such as tests.
pub fn possible(condition: &Meta) -> bool {
    decide(condition, None, None) != Some(false)
}

fn decide(condition: &Meta, features: Option<&Features>, unknown: Option<bool>) -> Option<bool> {
    let parts: Vec<_> = arguments(condition).iter().map(|part| decide(part, features, unknown)).collect();
    let settled_by = |answer| match parts.contains(&Some(answer)) {
        true => Some(answer),
        false => (!parts.contains(&None)).then_some(!answer),
    };
    match (condition.path().get_ident()?.to_string().as_str(), text(condition).as_deref()) {
        ("all", _) => settled_by(false),
        ("any", _) => settled_by(true),
        ("not", _) => parts.first()?.map(|holds| !holds),
        ("feature", Some(name)) => Some(features?.contains(name)),
        ("target_os", Some(name)) => Some(name == consts::OS),
        ("target_arch", Some(name)) => Some(name == consts::ARCH),
        ("target_family", Some(name)) => Some(name == consts::FAMILY),
        ("target_pointer_width", Some(bits)) => Some(bits == usize::BITS.to_string()),
        ("target_endian", Some(order)) => Some((order == "little") == cfg!(target_endian = "little")),
        ("panic", Some(strategy)) => Some(strategy == "unwind"),
        ("unix" | "target_has_atomic", _) => Some(true),
        ("windows" | "test" | "doc" | "doctest" | "debug_assertions", _) => Some(false),
        _ => unknown,
    }
}

/// Switches on features that the condition asks for, if it does not hold without them.
pub fn satisfy(condition: &Meta, features: &mut Features) {
    if holds(condition, features) {
        return;
    }
    if condition.path().is_ident("feature") {
        features.extend(text(condition));
    } else if !condition.path().is_ident("not") {
        for part in arguments(condition) {
            if !holds(condition, features) {
                satisfy(&part, features);
            }
        }
    }
}

/// What is between the parentheses of `name(…)`.
pub fn arguments(meta: &Meta) -> Vec<Meta> {
    let Meta::List(list) = meta else { return Vec::new() };
    list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).map(Vec::from_iter).unwrap_or_default()
}

/// The text of `name = "text"`.
pub fn text(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
