//! The published libraries in a side's scope.
//!
//! Nobody can judge the survivors of someone else's library one by one. So all the findings in one
//! library form a group, which one waiver settles.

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

pub fn of_side(pair: &Pair, side: usize, inventory: &Inventory) -> Vec<Library> {
    let names: BTreeSet<&str> = inventory
        .files
        .iter()
        .filter_map(|file| file.library.as_deref())
        .collect();
    let library = |&name: &&str| {
        let others: Vec<&str> = names
            .iter()
            .copied()
            .filter(|other| *other != name)
            .collect();
        let key = ["upstream", "port"][side];
        let scope_line = format!(
            "{key} = {{ target = {:?}, scope = {others:?} }}",
            pair.target_of(side)
        );
        Library {
            name: name.to_owned(),
            group: group_id(side, name),
            scope_line,
        }
    };
    names.iter().map(library).collect()
}
