//! Matches the parameters of two signatures, and tells what callers can do with upstream's and not
//! with the port's. It also tells which arguments a side can change, so that a run watches those.

use super::exclusions::Excluded;
use super::side::TypedSide;
use crate::pair::correspondence::pair_fields;
use twinfuzz_side::Language;
use twinfuzz_value::{Parameter, Shape, Signature, Value, same_name};

/// How many leading parameters the two share. An `Err` says why they do not match.
pub fn shared(upstream: &Signature, port: &Signature) -> Result<usize, String> {
    let names = |signature: &Signature| {
        signature
            .parameters
            .iter()
            .map(|p| p.name.clone())
            .collect::<Vec<_>>()
    };
    let [ours, theirs] = [upstream, port].map(names);
    let count = ours.len().min(theirs.len());
    let takes = format!(
        "upstream takes ({}) and the port takes ({})",
        ours.join(", "),
        theirs.join(", ")
    );
    let mut unshared = upstream.parameters[count..]
        .iter()
        .chain(&port.parameters[count..]);
    if unshared.any(|parameter| !parameter.has_default) {
        return Err(format!("{takes}, and what one lacks has no default"));
    }
    if are_reordered(&ours, &theirs) {
        return Err(format!("parameters match by position, but {takes}"));
    }
    Ok(count)
}

/// Whether the names show that matching by position would pair the wrong parameters.
///
/// So it is for `(a, b)` with `(b, a)`, and for `(a, b)` with `(b)`. But `(x1, x2)` with `(x0, x1)`
/// is only another way to count.
fn are_reordered(ours: &[String], theirs: &[String]) -> bool {
    let count = ours.len().min(theirs.len());
    // The two positions of each name that both have.
    let positions: Vec<_> = pair_fields(ours, theirs)
        .into_iter()
        .enumerate()
        .filter_map(|(at, partner)| Some((at, partner?)))
        .collect();
    let are_crossed = !positions.is_sorted_by_key(|&(_, partner)| partner);
    positions.iter().any(|&(at, partner)| {
        let is_in_place = theirs
            .get(at)
            .is_some_and(|name| same_name(name, &ours[at]));
        !is_in_place && (are_crossed || at.max(partner) >= count)
    })
}

/// Whether the port is to take upstream's place under the same name, so that calls stay as written.
pub(super) fn has_same_callers(upstream: &TypedSide<'_>, port: &TypedSide<'_>) -> bool {
    upstream.language == port.language && upstream.function == port.function
}

/// The ways in which callers can pass upstream's parameter and not the port's.
pub(super) fn lost_ways_to_pass(upstream: &Parameter, port: &Parameter) -> Vec<Excluded> {
    let mut lost = Vec::new();
    let has_public_name = upstream.by_name && !upstream.name.starts_with('_');
    if has_public_name && !(port.by_name && port.name == upstream.name) {
        lost.push(Excluded::Name);
    }
    if port.only_by_name && !upstream.only_by_name {
        lost.push(Excluded::Position);
    }
    lost
}

/// Whether `shape` takes values of this kind, but not this one. It is asked of upstream's default,
/// which the domain can lose to a narrower type of the port.
pub(super) fn is_too_narrow_for(shape: &Shape, value: &Value) -> bool {
    match (shape.resolved(), value) {
        (Shape::Option(content), _) => is_too_narrow_for(content, value),
        (Shape::Text(_), Value::Text(_)) => !shape.contains(value),
        (Shape::Int(_), value) if !matches!(value, Value::Text(_)) => !shape.contains(value),
        _ => false,
    }
}

/// Whether a side that gets a value of `domain` for its parameter `at` can change it where the
/// caller sees it.
pub fn can_change(language: &Language, signature: &Signature, at: usize, domain: &Shape) -> bool {
    let parameter = &signature.parameters[at];
    let takes_anything = matches!(parameter.shape, Shape::Any | Shape::Unsupported(_));
    if language.quirks.has_plain_objects && takes_anything {
        holds_an_object(domain)
    } else if language.quirks.is_dynamic && takes_anything {
        holds_a_container(domain)
    } else {
        parameter.mutable
    }
}

/// Where tuples are arrays and bytes are a typed array, those can be changed too.
fn holds_an_object(shape: &Shape) -> bool {
    match shape {
        Shape::Tuple(_) | Shape::Bytes(_) => true,
        Shape::Option(inner) | Shape::Omittable(inner) => holds_an_object(inner),
        Shape::Enum(union) => {
            let mut payloads = union.variants.iter().flat_map(|it| &it.payload);
            payloads.any(holds_an_object)
        }
        other => holds_a_container(other),
    }
}

fn holds_a_container(shape: &Shape) -> bool {
    match shape {
        Shape::List(..) | Shape::Set(..) | Shape::Map(..) | Shape::Record(..) | Shape::Link(_) => {
            true
        }
        Shape::Option(inner) | Shape::Omittable(inner) => holds_a_container(inner),
        Shape::Tuple(parts) => parts.iter().any(holds_a_container),
        _ => false,
    }
}

/// The names of a domain's parameters.
pub fn names(domain: &Shape) -> &[String] {
    if let Shape::Record(of, _) = domain {
        &of.fields
    } else {
        &[]
    }
}
