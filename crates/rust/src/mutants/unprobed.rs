//! Functions that do not compile even with the probe at their entry. Nothing tells whether such a one runs, so it is a
//! blind spot of the functions that name it. If it may be called from anywhere else, it is opaque.

use super::marks::Mark;
use super::syntax::{range, words};
use super::walker::Walker;
use syn::ext::IdentExt;
use twinfuzz_side::{BlindSpot, ProbedFunction, Unmutated};

pub struct Unprobed {
    /// In the inventory.
    function: usize,
    /// `None` if it may run without being named, as a trait's method may.
    name: Option<syn::Ident>,
}

impl Walker<'_> {
    /// Notes the function with this index if it has been withdrawn.
    pub fn note_if_unprobed(&mut self, function: usize, name: Option<&syn::Ident>) {
        if self
            .withdrawn
            .has(Mark::Function(self.inventory.functions[function].probe))
        {
            self.unprobed.push(Unprobed {
                function,
                name: name.cloned(),
            });
        }
    }

    /// `outside` is `Surroundings::callers`.
    pub fn list_unprobed(&mut self, outside: Option<&[String]>) {
        for Unprobed { function, name } in std::mem::take(&mut self.unprobed) {
            let ProbedFunction {
                name: path, file, ..
            } = self.inventory.functions[function].clone();
            let callers = name
                .as_ref()
                .zip(outside)
                .and_then(|(name, outside)| self.callers(name, file, outside));
            let (Some(name), Some(callers)) = (name, callers) else {
                self.opaque(file, format!("`{path}` does not compile with probes"));
                continue;
            };
            for function in callers {
                let (kind, line) = (Unmutated::Unprobed, name.span().start().line);
                self.inventory.blind_spots.push(BlindSpot {
                    function,
                    kind,
                    name: path.clone(),
                    file,
                    line,
                    last_line: None,
                });
            }
        }
    }

    /// The functions that have `name`, which `home` defines, in their bodies. `None` if any other code has it.
    fn callers(&self, name: &syn::Ident, home: usize, outside: &[String]) -> Option<Vec<usize>> {
        let spelt = name.unraw().to_string();
        if outside
            .iter()
            .any(|text| words(text).any(|word| word == spelt))
        {
            return None;
        }
        let mut callers = Vec::new();
        for (file, source) in self.sources.iter().enumerate() {
            let text = &source.file.text;
            for word in words(text).filter(|word| *word == spelt) {
                let at = word.as_ptr().addr() - text.as_ptr().addr();
                if file == home && range(name).contains(&at) {
                    continue;
                }
                let mut bodies = self.bodies.iter();
                let caller = bodies.rfind(|(it, body)| {
                    self.inventory.functions[*it].file == file && body.contains(&at)
                })?;
                callers.push(caller.0);
            }
        }
        Some(callers)
    }
}
