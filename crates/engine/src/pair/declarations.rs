//! Compares what the two sides' definitions of one type tell their users, where no call shows it.
//!
//! A port can return the right variant every time, while its `derive(Ord)` sorts the variants
//! otherwise. Types match by name.

use super::Pair;
use crate::gap::{Gap, GapKind};
use serde_json::Value;
use twinfuzz_value::{Signature, TypeDeclaration, same_name};

/// There are none unless both sides have a signature.
pub(super) fn of_pair(pair: &Pair) -> Vec<Gap> {
    let port = pair.port.as_ref().and_then(|port| port.signature.as_ref());
    let (Some(upstream), Some(port)) = (&pair.upstream.signature, port) else {
        return Vec::new();
    };
    let runs_defaults = pair.sides().all(|side| side.language.quirks.has_defaults);
    gaps([upstream, port], runs_defaults)
}

/// With `runs_defaults`, inputs leave out the fields that have defaults, which compares those.
fn gaps([upstream, port]: [&Signature; 2], runs_defaults: bool) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for ours in &upstream.declarations {
        let mut namesakes = port.declarations.iter();
        let Some(theirs) = namesakes.find(|it| same_name(&it.name, &ours.name)) else {
            continue;
        };
        gaps.extend(order_of_sorting(ours, theirs));
        gaps.extend(other_equality(ours, theirs));
        gaps.extend(lost_aliases(ours, theirs));
        gaps.extend(order_of_arguments(ours, theirs));
        if !runs_defaults {
            gaps.extend(other_defaults(ours, theirs));
        }
    }
    gaps
}

/// Whether the names that both lists have come in another order.
fn are_reordered(ours: &[String], theirs: &[String]) -> bool {
    let position = |name: &String| theirs.iter().position(|other| same_name(name, other));
    !ours.iter().filter_map(position).is_sorted()
}

fn order_of_sorting(ours: &TypeDeclaration, theirs: &TypeDeclaration) -> Option<Gap> {
    if !are_reordered(&ours.sorted_by, &theirs.sorted_by) {
        return None;
    }
    let message = format!(
        "Values of `{}` have `<` on both sides, and the port's definition makes them sort in \
         another order. Give it upstream's:\n  {}",
        ours.name,
        ours.sorted_by.join(", ")
    );
    let subject = format!("{}:order", ours.name);
    Some(Gap::omission(GapKind::Uncompared, subject, message))
}

fn other_equality(ours: &TypeDeclaration, theirs: &TypeDeclaration) -> Option<Gap> {
    let upstreams = ours.ignored_by_equality.as_ref()?;
    let ports = theirs.ignored_by_equality.as_ref()?;
    let only_in = |fields: &[String], others: &[String]| {
        let is_shared = |field: &&String| others.iter().any(|other| same_name(field, other));
        fields.iter().find(|field| !is_shared(field)).cloned()
    };
    let (side, field) = match (only_in(upstreams, ports), only_in(ports, upstreams)) {
        (Some(field), _) => ("upstream", field),
        (None, Some(field)) => ("the port", field),
        (None, None) => return None,
    };
    let name = &ours.name;
    let message = format!(
        "Only in {side} does `==` of `{name}` leave `{field}` out, so other values are equal in the \
         port. Let it compare the fields that upstream compares."
    );
    Some(Gap::omission(
        GapKind::Uncompared,
        format!("{name}:equality"),
        message,
    ))
}

/// Inputs name each member once, so no input shows that a second name is gone.
fn lost_aliases(ours: &TypeDeclaration, theirs: &TypeDeclaration) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let kept = &theirs.member_names;
    for (alias, is_alias) in &ours.member_names {
        if *is_alias && !kept.is_empty() && kept.iter().all(|(name, _)| name != alias) {
            let member = format!("{}.{alias}", ours.name);
            let message = format!(
                "Upstream's callers may write `{member}`, another name for one of its members, and \
                 the port's may not. Add it to the port:\n  {alias} = …"
            );
            gaps.push(Gap::omission(GapKind::Missing, member, message));
        }
    }
    gaps
}

fn order_of_arguments(ours: &TypeDeclaration, theirs: &TypeDeclaration) -> Option<Gap> {
    if !are_reordered(&ours.positional, &theirs.positional) {
        return None;
    }
    let name = &ours.name;
    let message = format!(
        "The port's `{name}` takes its arguments in another order, so callers that pass them by \
         position get another value. Give it upstream's:\n  {name}({})",
        ours.positional.join(", ")
    );
    let subject = format!("{name}:arguments");
    Some(Gap::omission(GapKind::Uncompared, subject, message))
}

fn other_defaults(ours: &TypeDeclaration, theirs: &TypeDeclaration) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for (field, default) in &ours.defaults {
        let mut others = theirs.defaults.iter();
        if let Some((_, other)) = others.find(|(name, _)| same_name(name, field))
            && differ(default, other)
        {
            let member = format!("{}.{field}", ours.name);
            let message = format!(
                "The default of `{member}` is {default} in upstream and {other} in the port. No \
                 input leaves it out. Let the port have upstream's default:\n  {field}: {default}"
            );
            gaps.push(Gap::omission(
                GapKind::Uncompared,
                format!("{member}="),
                message,
            ));
        }
    }
    gaps
}

/// Defaults of two kinds, such as a text and a number, may stand for each other.
fn differ(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() != b.as_f64(),
        (Value::Bool(a), Value::Bool(b)) => a != b,
        (Value::String(a), Value::String(b)) => a != b,
        _ => false,
    }
}
