//! Finds the code that a finished build holds and that neither probes nor mutants say anything
//! about: foreign code, modules that only rustc found, and panics that are caught only here.
//!
//! The engine reports each as a gap, so that a pair cannot pass on code that was never examined.

use super::invocation::Invocation;
use super::scope::{ProbedFile, Scope, shown_in};
use crate::paths::shown;
use crate::source::function;
use crate::source::tree::Overlay;
use cargo_metadata::Package;
use quote::ToTokens;
use std::collections::BTreeMap;
use std::path::Path;
use twinfuzz_side::Opaque;

pub struct OpaqueSearch<'a> {
    pub scope: &'a Scope<'a>,
    pub probed: &'a [ProbedFile<'a>],
    pub packages: &'a [Package],
    /// By the crate's index.
    pub invocations: &'a BTreeMap<usize, Invocation>,
    pub overlay: &'a Overlay,
    pub root: &'a Path,
}

impl OpaqueSearch<'_> {
    /// Adds to what the rewriter found, and takes out the files that `cfg` kept from the build.
    pub fn complete(&self, opaque: &mut Vec<Opaque>) {
        opaque.retain(|it| {
            it.file
                .as_deref()
                .is_none_or(|file| self.was_compiled(file))
        });
        opaque.extend(self.foreign_code());
        opaque.extend(self.missed_modules());
        opaque.extend(self.caught_panics());
    }

    fn was_compiled(&self, shown: &str) -> bool {
        let Some(probed) = self
            .probed
            .iter()
            .find(|probed| probed.source.file.path == shown)
        else {
            return true;
        };
        let is_read = |invocation: &Invocation| {
            invocation
                .canonical_files()
                .iter()
                .any(|path| probed.file.is(path))
        };
        !self.invocations.contains_key(&probed.crate_index)
            || self.invocations.values().any(is_read)
    }

    /// What crates declare as foreign and their build scripts provide.
    fn foreign_code(&self) -> Vec<Opaque> {
        let mut opaque = Vec::new();
        for (_, krate) in self.scope.crates_in_scope() {
            let builds_code = |package: &Package| match krate.published {
                // Many libraries have a script that only looks at the compiler, and declare what
                // the system provides.
                Some(_) => package.links.is_some(),
                None => package
                    .targets
                    .iter()
                    .any(|target| target.is_custom_build()),
            };
            if !self
                .packages
                .iter()
                .any(|it| krate.package.as_deref() == Some(it.name.as_str()) && builds_code(it))
            {
                continue;
            }
            let mut items = krate
                .files(self.overlay)
                .iter()
                .flat_map(|file| file.items());
            if let Some(located) =
                items.find(|located| matches!(located.item, syn::Item::ForeignMod(_)))
            {
                let reason = format!(
                    "{} calls foreign code that its build script links",
                    krate.name
                );
                // A patch of the user's would change the foreign code, whose files are unknown.
                let file = krate
                    .published
                    .is_some()
                    .then(|| shown_in(krate, &located.file.path, self.root));
                opaque.push(Opaque { file, reason });
            }
        }
        opaque
    }

    /// The user's modules that rustc read and that were not found in the source, as when a macro
    /// names them.
    fn missed_modules(&self) -> Vec<Opaque> {
        let mut opaque = Vec::new();
        for (at, krate) in self.scope.whole_crates() {
            let (None, Some(invocation)) = (&krate.published, self.invocations.get(&at)) else {
                continue;
            };
            let known = krate.files(self.overlay);
            for path in invocation
                .canonical_files()
                .iter()
                .filter(|path| path.extension() == Some("rs".as_ref()))
            {
                if known.iter().any(|file| file.is(path)) {
                    continue;
                }
                // A file that holds one expression is a blind spot of the function that includes
                // it.
                let text = std::fs::read_to_string(path).unwrap_or_default();
                if syn::parse_file(&text).is_ok_and(|module| !module.items.is_empty()) {
                    let file = shown(path, self.root);
                    let reason = format!(
                        "{file} is declared by a macro or inside a function, \
                         where it is not followed"
                    );
                    opaque.push(Opaque {
                        file: Some(file),
                        reason,
                    });
                }
            }
        }
        opaque
    }

    /// Panics always unwind here, so code that catches one runs as it never does in a release that
    /// aborts.
    fn caught_panics(&self) -> Vec<Opaque> {
        if !self
            .invocations
            .get(&0)
            .is_some_and(Invocation::aborts_on_panic)
        {
            return Vec::new();
        }
        let catches = |probed: &&ProbedFile<'_>| {
            let mut functions = function::all(probed.file).into_iter();
            probed.source.file.library.is_none()
                && functions.any(|function| {
                    function
                        .body
                        .to_token_stream()
                        .to_string()
                        .contains("catch_unwind")
                })
        };
        let reason = |probed: &ProbedFile<'_>| {
            let file = &probed.source.file.path;
            format!(
                "{file} calls `catch_unwind`, which catches nothing in its release, \
                 where panics abort"
            )
        };
        // No patch would stand in for it.
        self.probed
            .iter()
            .filter(catches)
            .map(|probed| Opaque {
                file: None,
                reason: reason(probed),
            })
            .collect()
    }
}
