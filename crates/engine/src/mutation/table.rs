//! The one table of mutants and lines that the members of a module share.
//!
//! A mutant that any member catches is caught, and a line that any member reaches is reached.
//! Members may come from several builds, which number their probes differently, so everything here
//! is known by its file and its name.

use super::ids;
use super::survivors::{Excuse, SurvivalReason};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;
use twinfuzz_side::{Block, Inventory, Mutant};

/// The mutated side's inventory, with the id of each of its mutants.
#[derive(Default)]
pub struct Catalog {
    pub inventory: Inventory,
    pub ids: Vec<String>,
}

/// What the members together know of one mutant.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub is_caught: bool,
    /// The solver proved that it changes nothing.
    pub is_equivalent: bool,
    /// Some member has inputs that reach it and that it has not met.
    pub is_untried: bool,
    /// The most that any member saw of it. It is set once the member has finished.
    pub reason: Option<SurvivalReason>,
    pub excuse: Option<Excuse>,
    /// The member in whose counts it is, if it does not compile or is equivalent.
    pub counted_by: Option<String>,
}

impl Entry {
    /// Whether a run showed a change that was excused. What a run shows outweighs a proof.
    pub fn changes_an_outcome(&self) -> bool {
        self.excuse.is_some() || self.reason == Some(SurvivalReason::OtherError)
    }
}

/// A block's file, function, lines and operand, and how many blocks like that come before it.
type BlockName = (String, String, Range<usize>, Option<Range<usize>>, usize);

#[derive(Default)]
pub struct Table {
    /// By the file's path, and then by the mutant's id.
    mutants: FxHashMap<String, FxHashMap<String, Entry>>,
    reached_blocks: [FxHashSet<BlockName>; 2],
    /// For each side, the file and name of each function that was entered.
    entered: [FxHashSet<(String, String)>; 2],
    /// Likewise, the functions that a note has named as never entered.
    missed: [FxHashSet<(String, String)>; 2],
    /// The mutated side's functions that every shard enters.
    commonly_entered: FxHashSet<(String, String)>,
    /// The file and id of the code of upstream that the solver proved unreachable.
    dead: FxHashSet<(String, String)>,
    catalogs: Vec<Rc<Catalog>>,
}

impl Table {
    /// Members with equal inventories share one catalog, as a library's takes megabytes.
    pub fn catalog_of(&mut self, inventory: Inventory) -> Rc<Catalog> {
        self.catalogs
            .retain(|catalog| Rc::strong_count(catalog) > 1);
        if let Some(known) = self.catalogs.iter().find(|it| it.inventory == inventory) {
            return known.clone();
        }
        let ids = ids::of_mutants(&inventory);
        let catalog = Rc::new(Catalog { inventory, ids });
        self.catalogs.push(catalog.clone());
        catalog
    }

    pub fn entry(&self, inventory: &Inventory, id: &str, mutant: &Mutant) -> Option<&Entry> {
        self.mutants
            .get(path_of(inventory, mutant.function))?
            .get(id)
    }

    pub fn entry_mut(&mut self, inventory: &Inventory, id: &str, mutant: &Mutant) -> &mut Entry {
        let path = path_of(inventory, mutant.function).to_owned();
        self.mutants
            .entry(path)
            .or_default()
            .entry(id.to_owned())
            .or_default()
    }

    /// Adds the blocks and functions of one side whose probes a member has hit.
    pub fn add_reached(
        &mut self,
        side: usize,
        inventory: &Inventory,
        is_hit: impl Fn(u32) -> bool,
    ) {
        let hit = named_blocks(inventory).filter(|(_, block)| is_hit(block.probe));
        self.reached_blocks[side].extend(hit.map(|(name, _)| name));
        for (index, function) in inventory.functions.iter().enumerate() {
            if is_hit(function.probe) {
                self.entered[side].insert(function_name(inventory, index));
            }
        }
    }

    /// The probes, as `inventory` numbers them, of the blocks that any member has reached.
    pub fn reached_probes(&self, side: usize, inventory: &Inventory) -> FxHashSet<u32> {
        let reached =
            named_blocks(inventory).filter(|(name, _)| self.reached_blocks[side].contains(name));
        reached.map(|(_, block)| block.probe).collect()
    }

    /// Whether no member entered a function. It is true only once, so that one member tells of it.
    pub fn is_newly_missed(&mut self, side: usize, inventory: &Inventory, function: usize) -> bool {
        let name = function_name(inventory, function);
        !self.entered[side].contains(&name) && self.missed[side].insert(name)
    }

    /// If an input caught a mutant that was proved equivalent, no proof can be trusted. Gives the ids
    /// of such mutants.
    pub fn take_back_refuted_proofs(&mut self) -> Vec<String> {
        let entries = self.mutants.values().flatten();
        let refuted = entries.filter(|(_, it)| it.is_caught && it.is_equivalent);
        let mut ids = Vec::from_iter(refuted.map(|(id, _)| id.clone()));
        if !ids.is_empty() {
            self.dead.clear();
            for entry in self.mutants.values_mut().flat_map(|it| it.values_mut()) {
                entry.is_equivalent = false;
            }
        }
        ids.sort();
        ids
    }

    pub fn add_dead(&mut self, file: &str, id: &str) {
        self.dead.insert((file.to_owned(), id.to_owned()));
    }

    pub fn is_dead(&self, file: &str, id: &str) -> bool {
        self.dead.contains(&(file.to_owned(), id.to_owned()))
    }

    pub fn add_commonly_entered(&mut self, inventory: &Inventory, function: usize) {
        self.commonly_entered
            .insert(function_name(inventory, function));
    }

    pub fn is_commonly_entered(&self, inventory: &Inventory, function: usize) -> bool {
        self.commonly_entered
            .contains(&function_name(inventory, function))
    }
}

fn path_of(inventory: &Inventory, function: usize) -> &str {
    &inventory.files[inventory.functions[function].file].path
}

fn function_name(inventory: &Inventory, function: usize) -> (String, String) {
    let name = inventory.functions[function].name.clone();
    (path_of(inventory, function).to_owned(), name)
}

fn named_blocks(inventory: &Inventory) -> impl Iterator<Item = (BlockName, &Block)> {
    let mut counts = FxHashMap::default();
    inventory.blocks.iter().map(move |block| {
        let lines = block.first_line..block.last_line;
        let place = (block.function, lines.clone(), block.operand.clone());
        let earlier: &mut usize = counts.entry(place).or_default();
        *earlier += 1;
        let (path, function) = function_name(inventory, block.function);
        (
            (path, function, lines, block.operand.clone(), *earlier - 1),
            block,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_block_is_reached_in_another_build_and_its_twin_on_the_same_line_is_not() {
        let build = |first: u32| -> Inventory {
            let block =
                |probe| json!({"function": 0, "probe": probe, "first_line": 1, "last_line": 1});
            let inventory = json!({
                "files": [{"path": "a.rs", "text": "if a { b } else { c }"}],
                "functions": [{"name": "f", "file": 0, "probe": first}],
                "blocks": [block(first + 1), block(first + 2)],
                "mutants": [],
            });
            serde_json::from_value(inventory).unwrap()
        };
        let mut table = Table::default();
        table.add_reached(0, &build(0), |probe| probe != 1);
        assert_eq!(Vec::from_iter(table.reached_probes(0, &build(10))), [12]);
        assert!(table.reached_probes(1, &build(10)).is_empty());
    }
}
