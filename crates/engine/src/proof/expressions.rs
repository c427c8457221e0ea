//! What a manifest's expressions see: `input`, `upstream` and `port`, as plain data.
//!
//! A unit variant is its name there, a char is text, and an option within an option is one.

use super::errors::Sampler;
use super::runs::{Ending, SideRun};
use super::types::undeclared_type;
use super::views::Viewer;
use super::writer::{self, Writer, cast, make, parts, unknown, variant};
use crate::pair::Pair;
use num_bigint::BigInt;
use regex::Regex;
use std::sync::Arc;
use twinfuzz_ir::{Expr, Field, ListKind, Precision, RecordType, Type};

/// The attributes of a failure that no model has.
const UNMODELLED: [&str; 2] = ["message", "value"];

/// The name of the one opaque type that an expression's model takes.
const OPAQUE: &str = "object";

/// Where a value comes from, on which its plain form depends.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// An input or a key, in which a tuple stays one.
    Input,
    StaticResult,
    /// A member of a union is bare there.
    DynamicResult,
}

/// Whether the expression has this word.
pub(super) fn mentions(text: &str, word: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    words.any(|it| it == word)
}

/// The attribute of a failure that the expression may read, and that no model has.
pub(super) fn unmodelled_attribute(text: &str) -> Option<&'static str> {
    UNMODELLED.into_iter().find(|name| {
        let pattern = format!(r"\bfailed\s*\.\s*{name}\b");
        Regex::new(&pattern).is_ok_and(|it| it.is_match(text))
    })
}

/// `input`, in a function of the domain's parameters.
pub(super) fn input(writer: &Writer, pair: &Pair, text: &str) -> Expr {
    // The expression may use the input as a whole, as in `input.values()`.
    let by_name = pair.parameters().iter().map(|it| regex::escape(it));
    let by_name = format!(r"\binput\.({})\b", Vec::from_iter(by_name).join("|"));
    let is_whole =
        Regex::new(&by_name).map_or(true, |it| mentions(&it.replace_all(text, ""), "input"));
    let whole = undeclared_type(&pair.domain);
    let types = whole.parts().unwrap_or_default();
    let mut fields = Vec::new();
    for ((name, value), ty) in pair.parameters().iter().zip(writer.parameters()).zip(types) {
        let ty = plain_type(ty, Source::Input);
        let is_opaque = ty.contains(&|it| matches!(it, Type::Opaque(_)));
        if !is_opaque || is_whole || mentions(text, name) {
            fields.push((name.as_str(), plain(writer, &value, &ty)));
        }
    }
    record("Input", fields)
}

/// `upstream` or `port`, from the result of that side's run.
pub(super) fn outcome(viewer: Viewer<'_>, run: &SideRun<'_>, result: &Expr, text: &str) -> Expr {
    let name = Type::option(Type::text());
    let failure =
        |kind: &str, name: Expr| record("Failed", vec![("kind", Expr::text(kind)), ("type", name)]);
    let failed = Type::option(failure("", none(&name)).ty);
    let mut returned = match (mentions(text, "returned"), viewer.is_dynamic) {
        (false, _) => Type::UNIT,
        (true, false) => plain_type(run.returned_type(), Source::StaticResult),
        (true, true) => plain_type(run.returned_type(), Source::DynamicResult),
    };
    if run.can_fail() {
        returned = optional(returned);
    }
    let outcome =
        |returned, failed| record("Outcome", vec![("returned", returned), ("failed", failed)]);
    let nothing = match returned {
        Type::Option(_) => none(&returned),
        Type::Tuple(ref parts) if parts.is_empty() => Expr::unit(),
        _ => unknown("a result that no call gives", &returned),
    };
    let unreachable = &outcome(nothing.clone(), none(&failed));
    let sampler = Sampler::new(Viewer {
        unreachable,
        ..viewer
    });
    run.split(result, &sampler, &|ending| match ending {
        Ending::Returned(value) => outcome(plain(viewer.writer, &value, &returned), none(&failed)),
        Ending::Failed(sample) => {
            let named = sample.name.as_ref().map(|it| some(Expr::text(it), &name));
            let failure = failure(sample.kind.word(), named.unwrap_or(none(&name)));
            outcome(nothing.clone(), some(failure, &failed))
        }
    })
}

fn record(name: &str, fields: Vec<(&str, Expr)>) -> Expr {
    let field = |(name, value): &(&str, Expr)| Field {
        name: Some((*name).to_owned()),
        ty: value.ty.clone(),
    };
    let of = RecordType {
        name: name.into(),
        fields: fields.iter().map(field).collect(),
    };
    let values = fields.into_iter().map(|it| it.1);
    make(values.collect(), &Type::Record(Arc::new(of)))
}

fn none(ty: &Type) -> Expr {
    variant(Type::NONE, Vec::new(), ty)
}

fn some(content: Expr, ty: &Type) -> Expr {
    variant(Type::SOME, vec![content], ty)
}

fn optional(content: Type) -> Type {
    match content {
        Type::Option(_) => content,
        Type::Never => Type::UNIT,
        _ if content == Type::UNIT => content,
        _ => Type::option(content),
    }
}

/// In a result, a tuple is a list. One of several types stays a tuple, as a list cannot hold them.
fn plain_type(ty: &Type, source: Source) -> Type {
    let is_result = source != Source::Input;
    let inner = |ty: &Type| plain_type(ty, source);
    let tuple = |parts: Vec<Type>| match &parts[..] {
        [first, ..] if is_result && parts.iter().all(|it| it == first) => Type::list(first.clone()),
        _ => Type::Tuple(parts),
    };
    match ty {
        Type::Fixed(_) => Type::Int,
        Type::Char => Type::text(),
        Type::Float(_) => Type::Float(Precision::Double),
        Type::Option(content) => optional(inner(content)),
        Type::Tuple(parts) => tuple(parts.iter().map(inner).collect()),
        Type::List(ListKind::Text | ListKind::Bytes, _) => ty.clone(),
        Type::List(ListKind::List, item) => Type::list(inner(item)),
        // A key stays a tuple, as it must be hashed.
        Type::List(kind, item) => {
            let item = match &**item {
                Type::Tuple(entry) if *kind == ListKind::Map => {
                    Type::Tuple(vec![plain_type(&entry[0], Source::Input), inner(&entry[1])])
                }
                key => plain_type(key, Source::Input),
            };
            Type::List(*kind, Arc::new(item))
        }
        Type::Record(of) => match &of.fields[..] {
            [Field { name: None, ty }] => inner(ty),
            [Field { name: None, .. }, ..] => {
                tuple(of.fields.iter().map(|it| inner(&it.ty)).collect())
            }
            fields => {
                let field = |it: &Field| Field {
                    name: it.name.clone(),
                    ty: inner(&it.ty),
                };
                Type::Record(Arc::new(RecordType {
                    name: of.name.clone(),
                    fields: fields.iter().map(field).collect(),
                }))
            }
        },
        Type::Enum(of) if of.variants.iter().all(|it| it.fields.is_empty()) => Type::text(),
        Type::Enum(of)
            if source == Source::DynamicResult
                && of.variants.iter().all(|it| is_bare_scalar(&it.fields)) =>
        {
            ty.clone()
        }
        Type::Enum(_) | Type::Result(..) | Type::Opaque(_) => Type::Opaque(OPAQUE.into()),
        Type::Bool | Type::Int | Type::Never => ty.clone(),
    }
}

fn is_bare_scalar(fields: &[Field]) -> bool {
    let [Field { name: None, ty }] = fields else {
        return false;
    };
    matches!(ty, Type::Bool | Type::Int | Type::Float(Precision::Double)) || *ty == Type::text()
}

/// Converts a value to its plain type, or to an option of that.
fn plain(writer: &Writer, value: &Expr, to: &Type) -> Expr {
    let mut converted = match (&value.ty, to) {
        (from, Type::Opaque(_)) => unknown(format!("an expression on the type `{from}`"), to),
        (from, _) if to.accepts(from) => value.clone(),
        (Type::Record(of), _) if matches!(of.fields[..], [Field { name: None, .. }]) => {
            plain(writer, &parts(value)[0], to)
        }
        _ if *to == Type::UNIT => Expr::unit(),
        (Type::Option(_), _) => writer.by_variant(value, to, |_, held| match held.first() {
            Some(content) => plain(writer, content, to),
            None => none(to),
        }),
        (_, Type::Option(content)) => some(plain(writer, value, content), to),
        (Type::Char, _) => make(vec![value.clone()], to),
        (Type::Float(_), _) => writer::to_float(value.clone(), to),
        (Type::Enum(of), _) => writer.by_variant(value, to, |index, _| {
            let name = &of.variants[index].name;
            match name.parse::<BigInt>() {
                Ok(number) if *to == Type::Int => Expr::int(number),
                _ => Expr::text(name),
            }
        }),
        (Type::List(..), Type::List(_, item)) => {
            writer.map(value, to, |it| plain(writer, &it, item))
        }
        (Type::Tuple(_) | Type::Record(_), _) => {
            let parts = parts(value);
            let types = to.parts().or(to.item().map(|it| vec![it; parts.len()]));
            let typed = parts.iter().zip(types.unwrap_or_default());
            make(typed.map(|(it, ty)| plain(writer, it, ty)).collect(), to)
        }
        _ => cast(value.clone(), to),
    };
    // An expression may claim a wider type than its node has.
    converted.ty = to.clone();
    converted
}
