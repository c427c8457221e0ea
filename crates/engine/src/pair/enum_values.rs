//! Finds the enum variants to which the two sides' sources give different values.
//!
//! Outcomes name a variant and do not carry its value, so the oracle is told of these beforehand.

use crate::gap::{Gap, GapKind, Partial};
use rustc_hash::FxHashSet;
use std::mem::discriminant;
use twinfuzz_value::{Shape, Signature, Value, same_name};

/// A variant that has another value in the port, as with `LOW = 1` against `Low = 0`.
#[derive(Clone, Debug)]
pub struct EnumConflict {
    /// Its name, as upstream spells it.
    pub variant: String,
    /// Upstream's value and the port's.
    pub values: [Value; 2],
}

/// A conflict in a result is a difference. One in an input shows in no outcome, so it is a gap.
pub(super) fn conflicts(
    signatures: [&Signature; 2],
    is_one_language: bool,
    domain: &Shape,
) -> Partial<Vec<EnumConflict>> {
    let mut conflicts: Vec<EnumConflict> = Vec::new();
    let [upstream, port] = signatures;
    for (variant, _) in &upstream.enum_values {
        let mut theirs = value_of(&port.enum_values, variant);
        // In one language the port keeps upstream's callers, who read the value even if the port
        // left it to the language to number its variants.
        if is_one_language {
            theirs = theirs.or(value_of(&port.counted_enum_values, variant));
        }
        if let (Some(ours), Some(theirs)) = (value_of(&upstream.enum_values, variant), theirs)
            && ours != theirs
            && discriminant(ours) == discriminant(theirs)
            && conflicts.iter().all(|known| known.variant != *variant)
        {
            conflicts.push(EnumConflict {
                variant: variant.clone(),
                values: [ours.clone(), theirs.clone()],
            });
        }
    }
    let is_input = |conflict: &&EnumConflict| {
        has_variant(domain, &conflict.variant, &mut FxHashSet::default())
    };
    let gaps = conflicts.iter().filter(is_input).map(gap).collect();
    Partial::new(conflicts, gaps)
}

/// The value that a side gives `variant`. There is none if several of its enums have a variant of
/// this name, and do not give it one value.
fn value_of<'a>(values: &'a [(String, Option<Value>)], variant: &str) -> Option<&'a Value> {
    let mut values = values
        .iter()
        .filter(|(name, _)| same_name(name, variant))
        .map(|(_, value)| value);
    let first = values.next()?;
    if values.all(|other| other == first) {
        first.as_ref()
    } else {
        None
    }
}

/// Whether `shape` has a unit variant of this name. `followed` ends the walk through recursive
/// types.
fn has_variant(shape: &Shape, name: &str, followed: &mut FxHashSet<*const Shape>) -> bool {
    let shape = shape.resolved();
    if !followed.insert(shape) {
        return false;
    }
    let mut has = |part: &Shape| has_variant(part, name, followed);
    match shape {
        Shape::List(part, _)
        | Shape::Set(part, _)
        | Shape::Option(part)
        | Shape::Omittable(part) => has(part),
        Shape::Map(entry, _) => has(&entry.0) || has(&entry.1),
        Shape::Tuple(parts) | Shape::Record(_, parts) => parts.iter().any(has),
        Shape::Enum(shape) => shape.variants.iter().any(|variant| match &variant.payload {
            Some(payload) => has(payload),
            None => same_name(&variant.name, name),
        }),
        _ => false,
    }
}

fn gap(EnumConflict { variant, values }: &EnumConflict) -> Gap {
    let [ours, theirs] = values.each_ref().map(Value::to_json);
    let message = format!(
        "`{variant}` is {ours} in upstream and {theirs} in the port, so a caller that goes by the \
         value means another variant. Give the port upstream's value:\n  {variant} = {ours}"
    );
    Gap::omission(GapKind::Uncompared, format!("{variant}.value"), message)
}
