//! Compares what two Python callers see of a result beyond its value.

use super::place::Place;
use super::unordered::Unordered;
use super::values::Comparer;
use crate::value::{Facet, FacetRule, Value};
use std::collections::BTreeMap;

/// The first label under which the two outcomes' facets differ. `in_any_order`: some list's order does not count.
pub(super) fn first_difference(comparer: Comparer<'_>, facets: [&[Facet]; 2], in_any_order: bool) -> Option<Place> {
    let mut by_label = BTreeMap::<&str, (FacetRule, [Vec<Value>; 2])>::new();
    for (side, facets) in facets.into_iter().enumerate() {
        for facet in facets {
            by_label.entry(&facet.label).or_insert((facet.rule, Default::default())).1[side].push(facet.value.clone());
        }
    }
    by_label.into_iter().find_map(|(label, (rule, [ours, theirs]))| {
        let agree = match rule {
            FacetRule::Kept | FacetRule::Shared if ours.is_empty() => true,
            FacetRule::Shared if theirs.is_empty() => true,
            // An object's text has its floats in it, which a tolerance lets differ.
            FacetRule::Kept if comparer.tolerance.is_some() && label.starts_with("str(") => !theirs.is_empty(),
            _ if in_any_order || label.contains("{}") => comparer.sets(&ours, &theirs, Unordered::NOWHERE),
            _ => comparer.sequences(&ours, &theirs, Unordered::NOWHERE),
        };
        (!agree).then(|| Place { path: label.to_owned(), upstream: shown(ours), port: shown(theirs) })
    })
}

fn shown(mut values: Vec<Value>) -> Option<Value> {
    if values.len() > 1 { Some(Value::List(values)) } else { values.pop() }
}
