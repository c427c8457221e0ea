//! Compares what two Python callers see of a result beyond its value.

use super::path::DiffPath;
use super::unordered::Unordered;
use super::values::Comparer;
use crate::pair::Segment;
use std::collections::BTreeMap;
use twinfuzz_value::{Facet, FacetRule, Value};

/// What the two sides show under one label.
struct Seen {
    rule: FacetRule,
    /// Whether it is of the elements of a set, which come in no order.
    is_in_set: bool,
    values: [Vec<Value>; 2],
}

/// The first label under which the two outcomes' facets differ.
pub(super) fn first_difference(
    comparer: Comparer<'_>,
    facets: [&[Facet]; 2],
    unordered: &Unordered,
) -> Option<DiffPath> {
    let mut by_label = BTreeMap::<String, Seen>::new();
    for (side, facets) in facets.into_iter().enumerate() {
        for Facet { label, rule, value } in facets {
            let new = Seen {
                rule: *rule,
                is_in_set: false,
                values: Default::default(),
            };
            let seen = by_label.entry(label.replace("{}", "[]")).or_insert(new);
            seen.is_in_set |= label.contains("{}");
            seen.values[side].push(value.clone());
        }
    }
    let (label, seen) = by_label
        .into_iter()
        .find(|(label, seen)| !agree(comparer, label, seen, unordered))?;
    let [upstream, port] = seen.values.map(shown);
    Some(DiffPath {
        path: label,
        upstream,
        port,
    })
}

fn agree(comparer: Comparer<'_>, label: &str, seen: &Seen, unordered: &Unordered) -> bool {
    let (aspect, path) = label
        .trim_end_matches(')')
        .split_once('(')
        .unwrap_or((label, ""));
    let path = Segment::path(path).unwrap_or_default();
    let [ours, theirs] = &seen.values;
    match seen.rule {
        FacetRule::Kept | FacetRule::Shared if ours.is_empty() => true,
        FacetRule::Shared if theirs.is_empty() => true,
        // Where the manifest says that order does not count, a set will do for a list.
        FacetRule::Equal
            if unordered.names(&path, false) && ours.iter().chain(theirs).all(is_list_or_set) =>
        {
            true
        }
        // An object's text has its floats in it, which a tolerance lets differ.
        FacetRule::Kept if aspect == "str" && comparer.tolerance.is_some() => !theirs.is_empty(),
        _ if seen.is_in_set || unordered.names(&path, true) => {
            comparer.sets(ours, theirs, Unordered::NOWHERE)
        }
        _ => comparer.sequences(ours, theirs, Unordered::NOWHERE),
    }
}

fn is_list_or_set(type_name: &Value) -> bool {
    matches!(type_name, Value::Text(name) if ["list", "tuple", "set", "frozenset"].contains(&name.as_str()))
}

fn shown(mut values: Vec<Value>) -> Option<Value> {
    if values.len() > 1 {
        Some(Value::List(values))
    } else {
        values.pop()
    }
}
