//! Writes the test that two failures agree.
//!
//! It restates none of the oracle's rules. Each form that an error can take becomes a *sample*: a
//! real [`Failure`] with a number in place of each field. The oracle then says which of two
//! samples' fields must agree.

use super::values::Comparer;
use super::views::{Test, View, Viewer};
use super::writer::{all_of, any_of, is_empty, unknown};
use crate::oracle::{ErrorParts, FieldRule, Unordered};
use std::cell::RefCell;
use std::sync::Arc;
use twinfuzz_ir::{self as ir, Expr, FailureClass, ListKind, Type};
use twinfuzz_side::{Execution, Side};
use twinfuzz_value::{Failure, FailureCause, FailureKind, Record, RecordType, Value};

/// The most fields that are tried in every order.
const MOST_UNORDERED_FIELDS: usize = 4;

/// What the side reports when it raises `failure` with these fields.
pub(super) fn raised(failure: &ir::Failure, fields: Vec<Value>) -> Failure {
    let (kind, cause) = match failure.class {
        FailureClass::Error => (FailureKind::Error, FailureCause::Ordinary),
        FailureClass::Accident => (FailureKind::Error, FailureCause::Accident),
        FailureClass::Panic => (FailureKind::Panic, FailureCause::Ordinary),
        FailureClass::Overflow => (FailureKind::Panic, FailureCause::OverflowCheck),
    };
    let names: Option<Vec<_>> = failure.fields.iter().map(|it| it.name.clone()).collect();
    let value = match names {
        Some(names) if names.is_empty() => None,
        Some(names) => Some(record("", names, fields)),
        None => Some(Value::List(fields)),
    };
    Failure {
        name: failure.name.clone(),
        value,
        cause,
        ..Failure::new(kind, "")
    }
}

/// What the side reports when it returns `error`, of type `ty`, in place of a result.
pub(super) fn returned(error: Value, ty: &Type, side: &Side) -> Failure {
    let is_hosted = matches!(side.execution, Execution::Hosted { .. });
    let (name, value) = match (error, ty) {
        (Value::Variant(name, payload), _) => (Some(name.to_string()), payload.map(|it| *it)),
        (Value::Record(record), _) => (Some(record.of.name.clone()), Some(Value::Record(record))),
        (content, Type::Record(of)) if is_hosted => (Some(of.name.clone()), Some(content)),
        (Value::Text(_) | Value::Null, _) => (None, None),
        (code, _) => (is_hosted.then(|| "Err".into()), Some(code)),
    };
    Failure {
        name,
        value: value.filter(|it| *it != Value::Null),
        ..Failure::new(FailureKind::Error, "")
    }
}

fn record(name: &str, fields: Vec<String>, values: Vec<Value>) -> Value {
    let name = name.into();
    let of = Arc::new(RecordType { name, fields });
    Value::Record(Record { of, values })
}

/// Makes the samples of one side's errors.
pub(super) struct Sampler<'a> {
    pub viewer: Viewer<'a>,
    /// The fields, by the numbers that stand for them.
    fields: RefCell<Vec<Expr>>,
}

impl<'a> Sampler<'a> {
    pub fn new(viewer: Viewer<'a>) -> Self {
        let fields = RefCell::default();
        Self { viewer, fields }
    }

    fn number_for(&self, field: &Expr) -> Value {
        let mut fields = self.fields.borrow_mut();
        fields.push(field.clone());
        Value::Int(fields.len() as i128 - 1)
    }

    fn field_of(&self, sample: &Value) -> Expr {
        match sample {
            Value::Int(number) => self.fields.borrow()[*number as usize].clone(),
            Value::Variant(_, Some(number)) => self.field_of(number),
            _ => Expr::unit(),
        }
    }

    /// Splits an error, or the payload of one, by the names and fields that it can have.
    pub fn error(&self, error: &Expr, test: Test<'_, Value>) -> Expr {
        self.viewer.split(error, &|view| match view {
            View::Variant(name, None) => test(Value::Variant(name.into(), None)),
            View::Variant(name, Some(payload)) => self.error(&payload, &|payload| {
                test(Value::Variant(
                    name.as_str().into(),
                    Some(Box::new(payload)),
                ))
            }),
            View::Record(class, fields) => {
                let named = fields.iter().map(|(name, it)| (Some(name.as_str()), it));
                self.fields(&Vec::from_iter(named), Vec::new(), &|values| {
                    let names = fields.iter().map(|it| it.0.clone());
                    test(record(&class, names.collect(), values))
                })
            }
            View::Tuple(parts) => {
                let unnamed = Vec::from_iter(parts.iter().map(|it| (None, it)));
                self.fields(&unnamed, Vec::new(), &|values| test(Value::List(values)))
            }
            View::List(list) if is_text(&list.ty) == Some(true) => test(Value::List(Vec::new())),
            View::List(_) | View::Map(_) => self.viewer.unknown("an error that is a list or a map"),
            View::Null => test(Value::Null),
            View::Text(_) => test(Value::Text(String::new())),
            _ => test(self.number_for(error)),
        })
    }

    /// Splits on each of `fields` in turn. `earlier` has the samples of those before them.
    pub fn fields(
        &self,
        fields: &[(Option<&str>, &Expr)],
        earlier: Vec<Value>,
        test: Test<'_, Vec<Value>>,
    ) -> Expr {
        let Some((&(name, field), later)) = fields.split_first() else {
            return test(earlier);
        };
        let next = |sample| self.fields(later, [earlier.clone(), vec![sample]].concat(), test);
        let text = || next(Value::Text(String::new()));
        // The variant of a field called `kind` is one of the error's names.
        if name != Some("kind") && is_text(&field.ty) == Some(false) {
            return next(self.number_for(field));
        }
        self.viewer.split(field, &|view| match view {
            View::Text(_) => text(),
            View::Variant(name, _) => {
                let number = Box::new(self.number_for(field));
                next(Value::Variant(name.into(), Some(number)))
            }
            View::Tuple(parts) => {
                match is_text(&Type::Tuple(parts.into_iter().map(|it| it.ty).collect())) {
                    Some(true) => text(),
                    Some(false) => next(self.number_for(field)),
                    None => self.viewer.unknown("an error's field that may be text"),
                }
            }
            // An empty list counts as text.
            View::List(list) => match list.ty.item().and_then(is_text) {
                Some(true) => text(),
                Some(false) => Expr::branch(is_empty(&list), text(), next(self.number_for(field))),
                None => self.viewer.unknown("an error's field that may be text"),
            },
            _ => next(self.number_for(field)),
        })
    }
}

/// Whether the oracle leaves a field of this type out as text, or `None` if its value decides.
fn is_text(ty: &Type) -> Option<bool> {
    let all = |parts: Vec<&Type>| {
        let each: Vec<_> = parts.into_iter().map(is_text).collect();
        match each.contains(&Some(false)) || each.is_empty() {
            true => Some(false),
            false => (!each.contains(&None)).then_some(true),
        }
    };
    let may_be_text = |fields: &[&Type]| matches!(fields, [only] if is_text(only) != Some(false));
    match ty {
        Type::Char | Type::List(ListKind::Text, _) => Some(true),
        Type::List(ListKind::List, item) => is_text(item).filter(|&it| it),
        Type::Option(content) => is_text(content).filter(|&it| !it),
        Type::Tuple(_) => all(ty.parts()?),
        Type::Record(of) if of.fields.iter().all(|it| it.name.is_none()) => all(ty.parts()?),
        // A member of a union may be bare text.
        Type::Enum(_) if ty.variants()?.iter().any(|it| may_be_text(it)) => None,
        _ => Some(false),
    }
}

impl Comparer<'_> {
    /// Each sample comes with the sampler that made it.
    pub fn failures_agree(self, samples: [(&Failure, &Sampler<'_>); 2]) -> Expr {
        let [ours, theirs] = samples.map(|(failure, sampler)| {
            let fields = ErrorParts::of(failure).fields;
            Vec::from_iter(fields.iter().map(|it| sampler.field_of(it.1)))
        });
        let comparer = Self {
            ignores_text: true,
            ..self
        };
        let rule = self.oracle.rule_for(samples[0].0, samples[1].0);
        comparer.fields_agree(&rule, &ours, &theirs)
    }

    fn fields_agree(self, rule: &FieldRule, ours: &[Expr], theirs: &[Expr]) -> Expr {
        match rule {
            FieldRule::Never => Expr::bool(false),
            FieldRule::Pairwise(partners) => all_of(
                partners
                    .iter()
                    .map(|&(a, b)| self.agree(&ours[a], &theirs[b], Unordered::NOWHERE)),
            ),
            FieldRule::AnyOrder if ours.len() > MOST_UNORDERED_FIELDS => {
                unknown("an error with many fields without names", &Type::Bool)
            }
            FieldRule::AnyOrder => {
                let Some((first, later)) = ours.split_first() else {
                    return Expr::bool(true);
                };
                any_of((0..theirs.len()).map(|at| {
                    let others = [&theirs[..at], &theirs[at + 1..]].concat();
                    all_of([
                        self.agree(first, &theirs[at], Unordered::NOWHERE),
                        self.fields_agree(rule, later, &others),
                    ])
                }))
            }
            FieldRule::WholeOr(rule) if ours.is_empty() && theirs.is_empty() => {
                self.fields_agree(rule, ours, theirs)
            }
            FieldRule::WholeOr(rule) => self.stricter(self.fields_agree(rule, ours, theirs)),
        }
    }
}
