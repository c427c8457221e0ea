//! Matches the parameters of two signatures.

use super::Signed;
use super::lacks::Lacking;
use crate::pair::likeness::pair_fields;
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
    let (ours, theirs) = (names(upstream), names(port));
    let count = ours.len().min(theirs.len());
    // Names that both have, but in different places. `(x1, x2)` with `(x0, x1)` is only another way to count.
    let is_moved = |&(at, _): &(usize, usize)| {
        !theirs
            .get(at)
            .is_some_and(|name| same_name(name, &ours[at]))
    };
    let both: Vec<_> = pair_fields(&ours, &theirs)
        .into_iter()
        .enumerate()
        .filter_map(|(at, to)| Some((at, to?)))
        .collect();
    let moved: Vec<_> = both.iter().copied().filter(is_moved).collect();
    let crossed = !moved.is_empty() && !both.is_sorted_by_key(|&(_, partner)| partner);
    let is_required = |signature: &Signature, at: usize| !signature.parameters[at].has_default;
    let extra = [upstream, port]
        .map(|signature| (count..signature.parameters.len()).any(|at| is_required(signature, at)));
    let (ours, theirs) = (ours.join(", "), theirs.join(", "));
    if extra.contains(&true) {
        Err(format!(
            "upstream takes ({ours}) and the port takes ({theirs}), and what one lacks has no default"
        ))
    } else if crossed || moved.iter().any(|&(at, partner)| at.max(partner) >= count) {
        Err(format!(
            "parameters match by position, but upstream takes ({ours}) and the port takes ({theirs})"
        ))
    } else {
        Ok(count)
    }
}

/// Whether the port is to take upstream's place under the same name, so that calls stay as written.
pub(super) fn has_same_callers(upstream: &Signed<'_>, port: &Signed<'_>) -> bool {
    upstream.language == port.language && upstream.function == port.function
}

/// The ways in which callers can pass upstream's parameter and not the port's.
pub(super) fn lost_ways_to_pass(upstream: &Parameter, port: &Parameter) -> Vec<Lacking> {
    let mut lost = Vec::new();
    let has_public_name = upstream.by_name && !upstream.name.starts_with('_');
    if has_public_name && !(port.by_name && port.name == upstream.name) {
        lost.push(Lacking::Name);
    }
    if port.only_by_name && !upstream.only_by_name {
        lost.push(Lacking::Position);
    }
    lost
}

/// Whether `shape` takes values of this kind, but not this one.
pub(super) fn is_too_narrow_for(shape: &Shape, value: &Value) -> bool {
    match (shape.resolved(), value) {
        (Shape::Option(content), _) => is_too_narrow_for(content, value),
        (Shape::Text(_), Value::Text(_)) => !shape.contains(value),
        (Shape::Int(_), value) if !matches!(value, Value::Text(_)) => !shape.contains(value),
        _ => false,
    }
}

/// Whether a side that gets a value of `domain` for its parameter `at` can change it where the caller sees it.
pub fn can_change(language: &Language, signature: &Signature, at: usize, domain: &Shape) -> bool {
    let parameter = &signature.parameters[at];
    let takes_anything = matches!(parameter.shape, Shape::Any | Shape::Unsupported(_));
    if language.quirks.is_dynamic && takes_anything {
        holds_a_container(domain)
    } else {
        parameter.mutable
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

pub fn names(domain: &Shape) -> &[String] {
    if let Shape::Record(of, _) = domain {
        &of.fields
    } else {
        &[]
    }
}
