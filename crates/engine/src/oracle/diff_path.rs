//! Finds where two values first differ, so that a report can point into a large result.

use super::collections::{below_key, named_entries};
use super::unordered::Unordered;
use super::values::Comparator;
use crate::pair::pair_fields;
use serde::Serialize;
use twinfuzz_value::{Value, same_name};

/// The innermost parts of two outcomes that differ, and the path to them.
#[derive(Clone, Debug, Serialize)]
pub struct DiffPath {
    /// A path such as `returned[3].name` or `changed.xs[0]`.
    pub path: String,
    /// Each side's part, or `None` where that side has nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Value>,
}

/// One step into two values, with the part that each has there.
struct Step<'a> {
    label: String,
    parts: [Option<&'a Value>; 2],
    unordered: &'a Unordered,
}

impl Step<'_> {
    fn differs(&self, comparator: Comparator<'_>) -> bool {
        match self.parts {
            [Some(a), Some(b)] => !comparator.agree(a, b, self.unordered),
            _ => true,
        }
    }
}

/// Descends from `path` into `a` and `b`, which do not agree, for as long as a part of them
/// differs.
pub(super) fn find(
    comparator: Comparator<'_>,
    path: String,
    a: &Value,
    b: &Value,
    unordered: &Unordered,
) -> DiffPath {
    if let Some(step) = first_step(comparator, a, b, unordered) {
        let path = path + &step.label;
        return match step.parts {
            [Some(a), Some(b)] => find(comparator, path, a, b, step.unordered),
            [a, b] => DiffPath {
                path,
                upstream: a.cloned(),
                port: b.cloned(),
            },
        };
    }
    // Two variants of one name can differ only in the values that the sources give them.
    if let (Value::Variant(x, None), Value::Variant(y, None)) = (a, b)
        && same_name(x, y)
    {
        let conflict = comparator.conflict_of(x);
        let [upstream, port] = [0, 1].map(|side| conflict.map(|it| it.values[side].clone()));
        return DiffPath {
            path: path + ".value",
            upstream,
            port,
        };
    }
    DiffPath {
        path,
        upstream: Some(a.clone()),
        port: Some(b.clone()),
    }
}

/// The step to the first parts that differ, or `None` if the values differ as wholes.
fn first_step<'a>(
    comparator: Comparator<'_>,
    a: &'a Value,
    b: &'a Value,
    unordered: &'a Unordered,
) -> Option<Step<'a>> {
    match (a, b) {
        (Value::List(a), Value::List(b)) if !unordered.here => (0..a.len().max(b.len()))
            .map(|at| Step {
                label: format!("[{at}]"),
                parts: [a.get(at), b.get(at)],
                unordered: unordered.index(at),
            })
            .find(|step| step.differs(comparator)),
        (Value::List(a) | Value::Set(a), Value::List(b) | Value::Set(b)) => {
            let element = unordered.element();
            let parts = match comparator.partners(a, b, element) {
                Err(unmatched) => [Some(&a[unmatched]), None],
                Ok(_) => {
                    let unmatched = comparator.flipped().partners(b, a, element).err()?;
                    [None, Some(&b[unmatched])]
                }
            };
            Some(Step {
                label: "[]".into(),
                parts,
                unordered,
            })
        }
        (Value::Map(a), Value::Map(b)) => step_into_maps(comparator, a, b, unordered),
        (Value::Variant(x, Some(a)), Value::Variant(y, Some(b))) if same_name(x, y) => Some(Step {
            label: format!(".{x}"),
            parts: [Some(a), Some(b)],
            unordered: unordered.variant(x),
        }),
        _ => step_into_records(comparator, a, b, unordered),
    }
}

/// A key that only one map has comes before a key whose values differ.
fn step_into_maps<'a>(
    comparator: Comparator<'_>,
    a: &'a [(Value, Value)],
    b: &'a [(Value, Value)],
    unordered: &'a Unordered,
) -> Option<Step<'a>> {
    let step = |key: &Value, parts| Step {
        label: format!("[{}]", key.to_json()),
        parts,
        unordered: below_key(unordered, key),
    };
    let partners = match comparator.key_partners(a, b, unordered) {
        Ok(partners) => partners,
        Err(at) => return Some(step(&a[at].0, [Some(&a[at].1), None])),
    };
    if let Err(at) = comparator.flipped().key_partners(b, a, unordered) {
        return Some(step(&b[at].0, [None, Some(&b[at].1)]));
    }
    a.iter()
        .zip(partners)
        .map(|((key, a), at)| step(key, [Some(a), Some(&b[at].1)]))
        .find(|step| step.differs(comparator))
}

/// Either value may also be a map that stands for a record.
fn step_into_records<'a>(
    comparator: Comparator<'_>,
    a: &'a Value,
    b: &'a Value,
    unordered: &'a Unordered,
) -> Option<Step<'a>> {
    let (our_names, ours) = fields(comparator, a, b)?;
    let (their_names, theirs) = fields(comparator.flipped(), b, a)?;
    let step = |name: &str, parts| Step {
        label: format!(".{name}"),
        parts,
        unordered: unordered.field(name),
    };
    let partners = pair_fields(&our_names, &their_names);
    let our_steps = partners.iter().enumerate().map(|(at, partner)| {
        let their_part = partner.map(|partner| theirs[partner]);
        step(our_names[at], [Some(ours[at]), their_part])
    });
    let their_steps = (0..theirs.len())
        .filter(|&at| !partners.contains(&Some(at)))
        .map(|at| step(their_names[at], [None, Some(theirs[at])]));
    our_steps
        .chain(their_steps)
        .find(|step| step.differs(comparator))
}

/// The fields of the first value that count against `other`.
fn fields<'a>(
    comparator: Comparator<'_>,
    value: &'a Value,
    other: &Value,
) -> Option<(Vec<&'a str>, Vec<&'a Value>)> {
    let other_has = |wanted: &str| match other {
        Value::Record(record) => record.fields().any(|(name, _)| same_name(name, wanted)),
        Value::Map(entries) => named_entries(entries).any(|(name, _)| same_name(name, wanted)),
        _ => false,
    };
    match value {
        Value::Record(record) => Some(comparator.fields_of(record, other_has).into_iter().unzip()),
        Value::Map(entries) => Some(named_entries(entries).unzip()),
        _ => None,
    }
}
