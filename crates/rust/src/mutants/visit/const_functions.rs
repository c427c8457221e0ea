//! Probes and mutates `const fn`s that run at compile time, where no probe can be called.
//!
//! The function's own text becomes a probed copy, which rewritten code calls instead. A plain copy
//! follows under the old name, for the compiler:
//!
//! ```text
//! const fn double(n: u32) -> u32 { n * 2 }
//!
//! fn __probed_double(n: u32) -> u32 { hit(1); … } const fn double(n: u32) -> u32 { n * 2 }
//! ```

use crate::mutants::facts::ConstFunction;
use crate::mutants::marks::Mark;
use crate::mutants::site::PROBED_PREFIX;
use crate::mutants::syntax::{last_name, one_line, range};
use crate::mutants::walker::Walker;
use std::ops::Range;
use syn::{Ident, Path, Signature};
use twinfuzz_side::Unmutated;

impl<'a> Walker<'a> {
    pub fn needs_probed_copy(&self, signature: &Signature) -> bool {
        signature.constness.is_some() && self.has_probed_copy(&signature.ident.to_string())
    }

    fn has_probed_copy(&self, name: &str) -> bool {
        // A raw identifier cannot take a prefix.
        self.runs_at_compile_time(name) && !name.contains('#')
    }

    fn const_functions(&self, name: &str) -> &'a [ConstFunction] {
        self.facts()
            .const_functions
            .get(name)
            .map_or(&[], Vec::as_slice)
    }

    /// Renames the rewritten function, and adds the plain one. `whole` includes its attributes.
    pub fn make_probed_copy(&mut self, signature: &Signature, whole: Range<usize>) {
        self.insert_for_item(range(&signature.ident).start, PROBED_PREFIX);
        self.insert_for_item(whole.end, one_line(&self.text()[whole]));
    }

    /// Makes `name` that of the probed copy, after `prefix`. Returns false if the compiler has
    /// refused that.
    fn rename(&mut self, name: &Ident, prefix: &str) -> bool {
        let number = self.new_probe();
        let resolves = !self.is_site_withdrawn(number);
        if resolves && self.has_probed_copy(&name.to_string()) {
            self.replace(
                range(name),
                Mark::Site(number).around(&format!("{prefix}{PROBED_PREFIX}{name}")),
            );
        }
        resolves
    }

    /// Redirects a path that names a `const fn` to its probed copy. If the path `is_called`, it is
    /// taken not to be a variable that has the function's name.
    pub fn redirect_call(&mut self, path: &Path, is_called: bool) {
        let name = last_name(path);
        let namesakes = self.const_functions(&name);
        if namesakes.is_empty() {
            return;
        }
        let is_bare = path.segments.len() == 1;
        let may_be_variable = self.facts().variables.contains(&name);
        if is_bare && !is_called && may_be_variable {
            return;
        }
        let callee = self.candidates(path, namesakes, |it| &it.defined).pop();
        let (Some(last), Some(ConstFunction { defined, .. })) = (path.segments.last(), callee)
        else {
            return;
        };
        // A `use` brings in only the plain function, so the copy needs its whole path.
        let mut module = String::new();
        if is_bare
            && !self.is_in_scope(defined, path)
            && let Some(import) = self.imports_of(&name).next()
        {
            module = import[..import.len() - 1].join("::") + "::";
        }
        if self.rename(&last.ident, &module) {
            return;
        }
        // The compiler found no such copy. A type's copy is found wherever its function is, so that
        // was another function. But a re-export leaves a free function's copy behind.
        let all_are_const = self.facts().function_names[&name] == namesakes.len();
        if !defined.is_associated && !may_be_variable && all_are_const {
            self.blind_spot(Unmutated::ConstFunction, name, defined.file, defined.line);
        }
    }

    /// Redirects a method call that is likely to be of a `const fn`. Only the compiler knows the
    /// receiver's type and each wrong guess costs a compile, so libraries get few guesses.
    pub fn redirect_method_call(&mut self, method: &Ident) {
        let name = method.to_string();
        let is_own = |file: usize| !self.is_published(file);
        let is_likely = |function: &ConstFunction| {
            if is_own(function.defined.file) {
                is_own(self.file())
            } else {
                self.facts().function_names[&name] == 1
            }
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
