//! The gaps for default values that no input used.
//!
//! A default is code too, but it has no probe. It was compared only if some input left it out.

use super::coverage::CoverageMatrix;
use crate::gap::{Gap, GapKind, Subject};
use crate::pair::Pair;
use crate::search::parts;
use std::collections::BTreeMap;
use twinfuzz_value::{Shape, Value};

struct DefaultUse {
    /// Where it was first seen in an input, as messages show it.
    label: String,
    is_used: bool,
}

pub fn gaps(pair: &Pair, coverage: &CoverageMatrix) -> Vec<Gap> {
    let function = pair.name.rsplit('/').next().unwrap_or_default();
    let mut gaps = Vec::new();
    for ((class, field), DefaultUse { label, is_used }) in defaults(&pair.domain, coverage) {
        if is_used {
            continue;
        }
        let name = if class.is_empty() {
            field
        } else {
            format!("{class}.{field}")
        };
        let message = format!(
            "No input left out `{label}`, so its default was never compared. Add an input without \
             it to the corpus."
        );
        let id = format!("{function}:unreached:{name}=");
        gaps.push(Gap::about(GapKind::Unreached, Subject::Code(id), message));
    }
    gaps
}

/// They are keyed by class and field, so that a field of a recursive type counts once at all its
/// depths. A parameter has no class.
fn defaults(domain: &Shape, coverage: &CoverageMatrix) -> BTreeMap<(String, String), DefaultUse> {
    let mut defaults = BTreeMap::new();
    for input in 0..coverage.len() {
        let input = &coverage[input].value;
        for part in parts::parts(domain, input) {
            if matches!(part.shape, Shape::Omittable(_))
                && let Some((&position, owner)) = part.path.split_last()
                && let Some((_, Value::Record(owner))) = parts::part(domain, input, owner)
            {
                let key = (owner.of.name.clone(), owner.of.fields[position].clone());
                let default = defaults.entry(key).or_insert_with(|| DefaultUse {
                    label: parts::label(domain, input, &part.path),
                    is_used: false,
                });
                default.is_used |= *part.value == Value::Absent;
            }
        }
    }
    defaults
}
