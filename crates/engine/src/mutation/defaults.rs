//! The gaps for defaults that no input used. A default is code too, and such a one was never compared.

use super::ledger::Ledger;
use crate::gap::{Gap, GapKind, Subject};
use crate::pair::Pair;
use crate::search::parts;
use std::collections::BTreeMap;
use twinfuzz_value::{Shape, Value};

pub fn unused_defaults(pair: &Pair, ledger: &Ledger) -> Vec<Gap> {
    // By the class and the name, so that one field of a recursive type counts once at all its depths.
    let mut defaults = BTreeMap::<(String, String), (String, bool)>::new();
    for input in ledger.inputs.iter().map(|known| &known.input) {
        for part in parts::parts(&pair.domain, input)
            .iter()
            .filter(|part| matches!(part.shape, Shape::Omittable(_)))
        {
            let Some((&position, owner)) = part.path.split_last() else {
                continue;
            };
            let Some((_, Value::Record(owner))) = parts::part(&pair.domain, input, owner) else {
                continue;
            };
            let key = (owner.of.name.clone(), owner.of.fields[position].clone());
            let (_, is_used) = defaults
                .entry(key)
                .or_insert_with(|| (parts::label(&pair.domain, input, &part.path), false));
            *is_used |= *part.value == Value::Absent;
        }
    }
    let function = pair.name.rsplit('/').next().unwrap_or_default();
    let gap = |((class, name), (path, _)): ((String, String), (String, bool))| {
        let message = format!(
            "No input left out `{path}`, so its default was never compared. Add an input without it to the corpus."
        );
        let subject = if class.is_empty() {
            name
        } else {
            format!("{class}.{name}")
        };
        Gap::about(
            GapKind::Unreached,
            Subject::Code(format!("{function}:unreached:{subject}=")),
            message,
        )
    };
    defaults
        .into_iter()
        .filter(|(_, (_, is_used))| !is_used)
        .map(gap)
        .collect()
}
