//! Accounts for functions that do not compile even with just the probe at their entry.
//!
//! Nothing tells whether such a function runs, so it becomes a blind spot of each function that
//! names it. If it may be called from anywhere else, its file is opaque.

use super::syntax::{range, words};
use std::ops::Range;
use syn::Ident;
use syn::ext::IdentExt;
use twinfuzz_side::{BlindSpot, Inventory, Opaque, ProbedFunction, Unmutated};

/// Functions are known by their indexes in the inventory.
#[derive(Default)]
pub struct UnprobedFunctions {
    /// Each has its name, unless it may run without being named.
    unprobed: Vec<(usize, Option<Ident>)>,
    /// The functions that do have a probe, with their bodies. Outer ones come before inner ones.
    probed: Vec<(usize, Range<usize>)>,
}

impl UnprobedFunctions {
    pub fn add_unprobed(&mut self, function: usize, name: Option<Ident>) {
        self.unprobed.push((function, name));
    }

    pub fn add_probed(&mut self, function: usize, body: Range<usize>) {
        self.probed.push((function, body));
    }

    /// Adds the blind spots and opaque files to `inventory`. `outside` is `Surroundings::callers`.
    pub fn report(&self, outside: Option<&[String]>, inventory: &mut Inventory) {
        for (function, name) in &self.unprobed {
            let ProbedFunction {
                name: path, file, ..
            } = inventory.functions[*function].clone();
            if let Some(name) = name
                && let Some(outside) = outside
                && let Some(callers) = self.callers(name, file, outside, inventory)
            {
                for function in callers {
                    inventory.blind_spots.push(BlindSpot {
                        function,
                        kind: Unmutated::Unprobed,
                        name: path.clone(),
                        file,
                        line: name.span().start().line,
                        last_line: None,
                    });
                }
            } else {
                inventory.opaque.push(Opaque {
                    file: Some(inventory.files[file].path.clone()),
                    reason: format!("`{path}` does not compile with probes"),
                });
            }
        }
    }

    /// Returns the probed functions whose bodies mention `name`, or `None` if any other code does.
    fn callers(
        &self,
        name: &Ident,
        defining_file: usize,
        outside: &[String],
        inventory: &Inventory,
    ) -> Option<Vec<usize>> {
        let spelt = name.unraw().to_string();
        if outside
            .iter()
            .flat_map(|text| words(text))
            .any(|word| word == spelt)
        {
            return None;
        }
        let mut callers = Vec::new();
        for (file, source) in inventory.files.iter().enumerate() {
            for word in words(&source.text).filter(|word| *word == spelt) {
                let offset = word.as_ptr().addr() - source.text.as_ptr().addr();
                let is_definition = file == defining_file && range(name).contains(&offset);
                if is_definition {
                    continue;
                }
                let (innermost, _) = self.probed.iter().rfind(|(function, body)| {
                    inventory.functions[*function].file == file && body.contains(&offset)
                })?;
                callers.push(*innermost);
            }
        }
        Some(callers)
    }
}
