//! The published libraries in a side's scope.
//!
//! Nobody can judge the survivors of someone else's library one by one. So all the findings in one
//! library form a group, which one waiver settles. A library that the manifest's `scope` names is
//! what the user is checking: its findings are listed like their own, and that waiver still holds.

use super::{Library, UPSTREAM};
use crate::pair::Pair;
use std::collections::BTreeSet;
use twinfuzz_side::Inventory;

/// The id of the group of a file's findings, if the file is a library's.
pub fn group_of(inventory: &Inventory, side: usize, file: usize) -> Option<String> {
    inventory.files[file]
        .library
        .as_deref()
        .map(|name| group_id(side, name))
}

fn group_id(side: usize, library: &str) -> String {
    if side == UPSTREAM {
        format!("upstream-library:{library}")
    } else {
        format!("library:{library}")
    }
}

/// The libraries whose findings are listed as one group each.
pub fn of_side(pair: &Pair, side: usize, inventory: &Inventory) -> Vec<Library> {
    if pair.names_scope(side) {
        return Vec::new();
    }
    let names: BTreeSet<&str> = inventory
        .files
        .iter()
        .filter_map(|file| file.library.as_deref())
        .collect();
    let scope_line = |scope: &[&str]| {
        let key = ["upstream", "port"][side];
        format!(
            "{key} = {{ target = {:?}, scope = {scope:?} }}",
            pair.target_of(side)
        )
    };
    let library = |name: &str| Library {
        name: name.to_owned(),
        group: group_id(side, name),
        scope_line: scope_line(&[]),
        naming_line: scope_line(&[name]),
    };
    names.into_iter().map(library).collect()
}
