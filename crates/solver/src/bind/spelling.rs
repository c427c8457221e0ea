//! Recognises names and constructors by their spelling.
//!
//! A model's datatypes are the user's own, so only their names say that `Def(2)` is an option that
//! holds 2, or that `IntList_cons` builds a list. Where a name also fits the parameter's own type,
//! as a variant `Missing` does, that reading wins.

use crate::syntax::pattern;
use crate::term::{LIST, Node, TUPLE, Term};
use regex::Regex;
use std::sync::LazyLock;
use twinfuzz_value::{EnumShape, Shape, VariantShape, elements_of};

/// A longer name matches nothing, which bounds the search for a match.
pub const LONGEST_NAME: usize = 256;

const NONE_NAMES: [&str; 4] = ["none", "missing", "nothing", "null"];
const SOME_NAMES: [&str; 3] = ["some", "def", "just"];

/// The letters and digits of a name, in lower case: `unitPrice` and `Unit Price` are alike.
pub fn normalized(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The last part of a qualified name: `Mode.cool` gives `cool`.
pub fn short_name(name: &str) -> &str {
    if name.len() > LONGEST_NAME {
        return "";
    }
    name.rsplit('.').next().unwrap_or(name)
}

/// The item of `items`, if there is exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    match (items.next(), items.next()) {
        (first, None) => first,
        _ => None,
    }
}

/// The index of the name that is spelt as `wanted`, else of the only one that is alike.
pub fn match_name<'a>(wanted: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    if let Some(at) = names.clone().position(|name| name == wanted) {
        return Some(at);
    }
    let wanted = normalized(wanted);
    if wanted.is_empty() {
        return None;
    }
    let alike = names
        .enumerate()
        .filter(|(_, name)| normalized(name) == wanted);
    only(alike).map(|(at, _)| at)
}

pub fn without_options(shape: &Shape) -> &Shape {
    match shape.resolved() {
        Shape::Option(inner) | Shape::Omittable(inner) => without_options(inner),
        shape => shape,
    }
}

/// The variant that a constructor stands for. SMT-LIB has one namespace, so its name is often
/// prefixed with the type's, or with `mk`.
pub fn named_variant<'a>(shape: &'a EnumShape, name: &str) -> Option<&'a VariantShape> {
    let find = |name: &str| match_name(name, shape.variants.iter().map(|variant| &*variant.name));
    let word = normalized(short_name(name));
    let at = find(short_name(name))
        .or_else(|| find(word.strip_prefix(&normalized(&shape.name))?))
        .or_else(|| find(word.strip_prefix("mk")?))?;
    Some(&shape.variants[at])
}

/// Whether the term's constructor is one of those that build values of `shape`.
pub fn constructs(shape: &Shape, term: &Term) -> bool {
    match shape.resolved() {
        Shape::Enum(shape) => term
            .as_apply()
            .is_some_and(|(name, _)| named_variant(shape, name).is_some()),
        Shape::Option(inner) => is_none(inner, term) || some_content(inner, term).is_some(),
        Shape::Map(..) => sequence_parts(term).is_some(),
        shape => elements_of(shape).is_some() && sequence_parts(term).is_some(),
    }
}

/// The arguments of `term`, if it is an option's constructor with one of `names`.
///
/// The option's content, `inner`, may have a variant of the same name. Then only the usual
/// spellings (`none`, `some`, `Option.…`) are the option's.
fn option_arguments<'a>(inner: &Shape, term: &'a Term, names: &[&str]) -> Option<&'a [Term]> {
    let (name, arguments) = term.as_apply()?;
    if !names
        .iter()
        .any(|known| short_name(name).eq_ignore_ascii_case(known))
    {
        return None;
    }
    let is_usual = name.eq_ignore_ascii_case("none")
        || name.eq_ignore_ascii_case("some")
        || name.starts_with("Option.");
    if !is_usual && constructs(without_options(inner), term) {
        return None;
    }
    Some(arguments)
}

/// Whether `term` is an empty option of `inner`.
pub fn is_none(inner: &Shape, term: &Term) -> bool {
    matches!(option_arguments(inner, term, &NONE_NAMES), Some([]))
}

/// The content of `term`, if it is an option of `inner` that has one.
pub fn some_content<'a>(inner: &Shape, term: &'a Term) -> Option<&'a Term> {
    match option_arguments(inner, term, &SOME_NAMES)? {
        [content] => Some(content),
        _ => None,
    }
}

/// Whether a bare name is both one of an option's constructors and a variant of its content.
pub fn is_option_or_variant(inner: &Shape, term: &Term) -> bool {
    let is_bare = term.as_apply().is_some_and(|(name, _)| !name.contains('.'));
    let is_option = is_none(&Shape::Any, term) || some_content(&Shape::Any, term).is_some();
    is_bare && is_option && matches!(inner.resolved(), Shape::Enum(_)) && constructs(inner, term)
}

/// The content of a record with one field, which may stand for the record.
pub fn newtype_content(term: &Term) -> Option<&Term> {
    match (&**term, term.as_apply()) {
        (Node::Fields(fields), _) if fields.len() == 1 => Some(&fields[0].1),
        (_, Some((name, [content]))) if name == TUPLE || short_name(name).starts_with("mk") => {
            Some(content)
        }
        _ => None,
    }
}

/// Splits a constructor of sequences or sets into the elements that it adds and the sequences that
/// follow them. `cons(1, tail)` gives `[1]` and `[tail]`; `seq.++(a, b)` gives `[]` and `[a, b]`.
pub fn sequence_parts(term: &Term) -> Option<(&[Term], &[Term])> {
    let (name, arguments) = term.as_apply()?;
    let word = normalized(short_name(name));
    Some(match (&*word, arguments) {
        _ if name == LIST => (arguments, &[]),
        ("unit" | "singleton", [_]) => (arguments, &[]),
        ("concat" | "union" | "append", [_, ..]) | ("oflist" | "ofarray", [_]) => (&[], arguments),
        (_, [_, ..]) if name.ends_with("++") => (&[], arguments),
        ("insert", [_, _, ..]) => arguments.split_at(arguments.len() - 1),
        (_, [_, tail]) if is_cons(name, tail) => arguments.split_at(1),
        _ if is_nil(term) => (&[], &[]),
        _ => return None,
    })
}

/// A name alone does not make a list: the tail must go on with the same constructor, or be a list's
/// end or a literal.
fn is_cons(name: &str, tail: &Term) -> bool {
    let goes_on = tail
        .as_apply()
        .is_some_and(|(next, _)| short_name(next) == short_name(name) || next == LIST);
    words(name).any(|word| word.ends_with("cons")) && (goes_on || is_nil(tail))
}

fn is_nil(term: &Term) -> bool {
    match term.as_apply() {
        Some((name, [])) => {
            words(name).any(|word| word.ends_with("nil") || word.starts_with("empty"))
        }
        // z3py writes the sort as an argument.
        Some((name, [_])) => short_name(name).eq_ignore_ascii_case("empty"),
        _ => false,
    }
}

/// The words of a constructor's name, in lower case: `IntList_cons` and `consInt` both have `cons`.
fn words(name: &str) -> impl Iterator<Item = String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
    WORD.find_iter(short_name(name))
        .map(|word| word.as_str().to_lowercase())
}
