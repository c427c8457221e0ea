//! Compares facets: what callers in a dynamic language see of a result beyond its value.
//!
//! `[1]` and `(1,)` have the same content, but under the label `type(returned)` one shows `list`
//! and the other `tuple`. A label such as `type(returned[])` has one value for each element, so
//! each label compares two lists.

use super::diff_path::DiffPath;
use super::unordered::Unordered;
use super::values::Comparator;
use crate::pair::Segment;
use std::collections::BTreeMap;
use twinfuzz_value::{Facet, FacetRule, Value};

/// What the two sides show under one label.
struct FacetGroup {
    rule: FacetRule,
    /// Whether it is of the elements of a set, which come in no order.
    is_in_set: bool,
    values: [Vec<Value>; 2],
}

/// The first label under which the two outcomes' facets differ.
pub(super) fn first_difference(
    comparator: Comparator<'_>,
    facets: [&[Facet]; 2],
    unordered: &Unordered,
) -> Option<DiffPath> {
    let mut by_label = BTreeMap::<String, FacetGroup>::new();
    for (side, facets) in facets.into_iter().enumerate() {
        for Facet { label, rule, value } in facets {
            let new = FacetGroup {
                rule: *rule,
                is_in_set: false,
                values: Default::default(),
            };
            // A set's elements, at `{}`, are grouped with those of a list on the other side.
            let group = by_label.entry(label.replace("{}", "[]")).or_insert(new);
            group.is_in_set |= label.contains("{}");
            group.values[side].push(value.clone());
        }
    }
    let (label, group) = by_label
        .into_iter()
        .find(|(label, group)| !agree(comparator, label, group, unordered))?;
    let [upstream, port] = group.values.map(shown);
    Some(DiffPath {
        path: label,
        upstream,
        port,
    })
}

fn agree(
    comparator: Comparator<'_>,
    label: &str,
    group: &FacetGroup,
    unordered: &Unordered,
) -> bool {
    let (aspect, path) = label
        .trim_end_matches(')')
        .split_once('(')
        .unwrap_or((label, ""));
    let path = Segment::path(path).unwrap_or_default();
    let [ours, theirs] = &group.values;
    match group.rule {
        FacetRule::Kept | FacetRule::Shared if ours.is_empty() => true,
        FacetRule::Shared if theirs.is_empty() => true,
        // Where the manifest says that order does not count, a set will do for a list.
        FacetRule::Equal
            if unordered.names(&path) && ours.iter().chain(theirs).all(is_list_or_set) =>
        {
            true
        }
        // An object's text has its floats in it, which a tolerance lets differ.
        FacetRule::Kept if aspect == "str" && comparator.tolerance.is_some() => !theirs.is_empty(),
        _ if group.is_in_set || unordered.names_a_prefix_of(&path) => {
            comparator.sets_agree(ours, theirs, Unordered::NOWHERE)
        }
        _ => comparator.sequences_agree(ours, theirs, Unordered::NOWHERE),
    }
}

fn is_list_or_set(type_name: &Value) -> bool {
    const NAMES: [&str; 4] = ["list", "tuple", "set", "frozenset"];
    matches!(type_name, Value::Text(name) if NAMES.contains(&name.as_str()))
}

/// One side's values under a label, as the report shows them.
fn shown(mut values: Vec<Value>) -> Option<Value> {
    if values.len() > 1 {
        Some(Value::List(values))
    } else {
        values.pop()
    }
}
