//! The note on the public methods that no input entered, in the classes that a pair's code drives.
//!
//! Mutants and `unreached` lines are only in functions that were entered. So without this note,
//! nothing would tell that glue leaves a method out.

use super::campaign::Campaign;
use std::collections::BTreeSet;
use twinfuzz_side::{Inventory, ProbedFunction};

const MOST_NAMED: usize = 12;

pub fn note(campaign: &Campaign<'_>, side: usize, inventory: &Inventory) -> Option<String> {
    let is_checked = |function: &ProbedFunction| {
        inventory.files[function.file].library.is_none() || campaign.pair().names_scope(side)
    };
    let mut driven = BTreeSet::new();
    let mut entered = BTreeSet::new();
    for function in inventory.functions.iter().filter(|it| is_checked(it)) {
        if campaign.coverage().is_reached(side, function.probe) {
            driven.extend(class_of(function));
            entered.extend(function.name.split('#').next());
        }
    }
    let mut table = campaign.table_mut();
    let mut names = Vec::new();
    for (index, function) in inventory.functions.iter().enumerate() {
        // A second definition of a name, such as an overload, is no method of its own.
        if function.is_public_method
            && !function.name.contains('#')
            && !entered.contains(function.name.as_str())
            && class_of(function).is_some_and(|class| driven.contains(class))
            && table.is_newly_missed(side, inventory, index)
        {
            names.push(format!("`{}`", function.local_name()));
        }
    }
    if names.is_empty() {
        return None;
    }
    let others = names.split_off(names.len().min(MOST_NAMED));
    if !others.is_empty() {
        names.push(format!("and {} more", others.len()));
    }
    Some(format!(
        "No input entered these public methods of {}, so they were not compared: {}.",
        ["upstream", "the port"][side],
        names.join(", ")
    ))
}

/// The start of a function's name, up to its last separator.
fn class_of(function: &ProbedFunction) -> Option<&str> {
    Some(function.name.rsplit_once(['.', ':'])?.0)
}
