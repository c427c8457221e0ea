//! Points at the first place where two values differ.

use super::collections::{below_key, named_entries};
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::pair_fields;
use serde::Serialize;
use twinfuzz_value::{Value, same_name};

#[derive(Clone, Debug, Serialize)]
pub struct DiffPath {
    /// Such as `returned[3].name` or `changed.xs[0]`.
    pub path: String,
    /// `None` where that side has nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Value>,
}

/// One step into two values.
struct Step<'a> {
    label: String,
    parts: [Option<&'a Value>; 2],
    order: &'a Unordered,
}

/// `a` and `b` do not agree.
pub(super) fn find(
    comparer: Comparer<'_>,
    path: String,
    a: &Value,
    b: &Value,
    order: &Unordered,
) -> DiffPath {
    match first_step(comparer, a, b, order) {
        Some(Step {
            label,
            parts: [Some(a), Some(b)],
            order,
        }) => find(comparer, path + &label, a, b, order),
        Some(Step {
            label,
            parts: [a, b],
            ..
        }) => DiffPath {
            path: path + &label,
            upstream: a.cloned(),
            port: b.cloned(),
        },
        None => match (a, b) {
            (Value::Variant(x, None), Value::Variant(y, None)) if same_name(x, y) => {
                let [upstream, port] =
                    [0, 1].map(|side| comparer.conflict_of(x).map(|it| it.values[side].clone()));
                DiffPath {
                    path: path + ".value",
                    upstream,
                    port,
                }
            }
            _ => DiffPath {
                path,
                upstream: Some(a.clone()),
                port: Some(b.clone()),
            },
        },
    }
}

fn first_step<'a>(
    comparer: Comparer<'_>,
    a: &'a Value,
    b: &'a Value,
    order: &'a Unordered,
) -> Option<Step<'a>> {
    let differs = |step: &Step<'_>| match step.parts {
        [Some(a), Some(b)] => !comparer.agree(a, b, step.order),
        _ => true,
    };
    match (a, b) {
        (Value::List(a), Value::List(b)) if !order.here => (0..a.len().max(b.len()))
            .map(|at| Step {
                label: format!("[{at}]"),
                parts: [a.get(at), b.get(at)],
                order: order.index(at),
            })
            .find(differs),
        (Value::List(x) | Value::Set(x), Value::List(y) | Value::Set(y)) => {
            let parts = match comparer.partners(x, y, order.element()) {
                Err(lone) => [Some(&x[lone]), None],
                Ok(_) => [
                    None,
                    Some(&y[comparer.flipped().partners(y, x, order.element()).err()?]),
                ],
            };
            Some(Step {
                label: "[]".into(),
                parts,
                order,
            })
        }
        (Value::Map(a), Value::Map(b)) => {
            let step = |key: &Value, parts| Step {
                label: format!("[{}]", key.to_json()),
                parts,
                order: below_key(order, key),
            };
            match (
                comparer.key_partners(a, b, order),
                comparer.flipped().key_partners(b, a, order),
            ) {
                (Err(lone), _) => Some(step(&a[lone].0, [Some(&a[lone].1), None])),
                (_, Err(lone)) => Some(step(&b[lone].0, [None, Some(&b[lone].1)])),
                (Ok(partners), _) => a
                    .iter()
                    .zip(partners)
                    .map(|((key, a), at)| step(key, [Some(a), Some(&b[at].1)]))
                    .find(differs),
            }
        }
        (Value::Variant(x, Some(a)), Value::Variant(y, Some(b))) if same_name(x, y) => Some(Step {
            label: format!(".{x}"),
            parts: [Some(a), Some(b)],
            order: order.variant(x),
        }),
        _ => {
            let ((our_names, ours), (their_names, theirs)) =
                (fields(comparer, a, b)?, fields(comparer.flipped(), b, a)?);
            let step = |name: &str, parts| Step {
                label: format!(".{name}"),
                parts,
                order: order.field(name),
            };
            let partners = pair_fields(&our_names, &their_names);
            let shared = partners.iter().enumerate().map(|(at, partner)| {
                step(
                    our_names[at],
                    [Some(ours[at]), partner.map(|partner| theirs[partner])],
                )
            });
            let extra = (0..theirs.len()).filter(|&at| !partners.contains(&Some(at)));
            shared
                .chain(extra.map(|at| step(their_names[at], [None, Some(theirs[at])])))
                .find(differs)
        }
    }
}

/// The fields of the first value that count against `other`.
fn fields<'a>(
    comparer: Comparer<'_>,
    value: &'a Value,
    other: &Value,
) -> Option<(Vec<&'a str>, Vec<&'a Value>)> {
    let other_has = |wanted: &str| match other {
        Value::Record(record) => record.fields().any(|(name, _)| same_name(name, wanted)),
        Value::Map(entries) => named_entries(entries).any(|(name, _)| same_name(name, wanted)),
        _ => false,
    };
    match value {
        Value::Record(record) => Some(comparer.fields_of(record, other_has).into_iter().unzip()),
        Value::Map(entries) => Some(named_entries(entries).unzip()),
        _ => None,
    }
}
