//! A `const fn` that runs at compile time can have no probes. So its text becomes a twin that has them, which
//! rewritten code calls instead, and a plain copy follows under its name.

use super::facts::ConstFunction;
use super::marks::Mark;
use super::syntax;
use super::syntax::{last_name, range};
use super::walker::Walker;
use std::ops::Range;
use syn::{Ident, Path, Signature};
use twinfuzz_side::Unmutated;

/// What a twin's name starts with.
pub const TWIN: &str = "__probed_";

impl<'a> Walker<'a> {
    pub fn needs_twin(&self, signature: &Signature) -> bool {
        signature.constness.is_some() && self.is_needed(&signature.ident.to_string())
    }

    fn is_needed(&self, name: &str) -> bool {
        self.needed_by_constants.contains(name) && !name.contains('#')
    }

    fn const_functions(&self, name: &str) -> &'a [ConstFunction] {
        self.facts
            .const_functions
            .get(name)
            .map_or(&[], Vec::as_slice)
    }

    /// `whole` is the function with its attributes.
    pub fn make_twin(&mut self, signature: &Signature, whole: Range<usize>) {
        let (name, copy) = (
            range(&signature.ident).start,
            syntax::one_line(&self.text[whole.clone()]),
        );
        self.edits
            .extend([(name..name, TWIN.to_owned()), (whole.end..whole.end, copy)]);
    }

    /// False if the compiler has found no such twin.
    fn rename(&mut self, name: &Ident, prefix: &str) -> bool {
        let number = self.new_probe();
        let resolves = !self.withdrawn.has_site(number);
        if resolves && self.is_needed(&name.to_string()) {
            self.replace(
                range(name),
                Mark::Site(number).around(&format!("{prefix}{TWIN}{name}")),
            );
        }
        resolves
    }

    /// `is_called`: it is no variable that has the function's name.
    pub fn call_twin(&mut self, path: &Path, is_called: bool) {
        let (name, is_bare) = (last_name(path), path.segments.len() == 1);
        let namesakes = self.const_functions(&name);
        let Some(last) = path.segments.last().filter(|_| !namesakes.is_empty()) else {
            return;
        };
        if is_bare && !is_called && self.facts.variables.contains(&name) {
            return;
        }
        let Some(meant) = self.meant(path, namesakes, |function| &function.home).pop() else {
            return;
        };
        let import = self
            .imports_of(&name)
            .next()
            .filter(|_| is_bare && !self.is_in(&meant.home, path));
        let prefix = import
            .map(|path| path[..path.len() - 1].join("::") + "::")
            .unwrap_or_default();
        // The compiler finds a type's own twin wherever it finds the function, but a re-export leaves the twin behind.
        let is_sure = !meant.home.is_associated && !self.facts.variables.contains(&name);
        if !self.rename(&last.ident, &prefix)
            && is_sure
            && self.facts.function_names[&name] == namesakes.len()
        {
            self.blind_spot(
                Unmutated::ConstFunction,
                name,
                meant.home.file,
                meant.home.line,
            );
        }
    }

    /// Only the compiler knows the receiver's type. Each wrong guess costs a build, so libraries get few guesses.
    pub fn call_twin_method(&mut self, method: &Ident) {
        let name = method.to_string();
        let is_own = |file: usize| !self.sources[file].is_published();
        let is_likely = |function: &ConstFunction| match is_own(function.home.file) {
            true => is_own(self.file),
            false => self.facts.function_names[&name] == 1,
        };
        if self
            .const_functions(&name)
            .iter()
            .any(|function| function.has_receiver && is_likely(function))
        {
            self.rename(method, "");
        }
    }
}
