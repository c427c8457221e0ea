//! Handles macros whose meaning is unknown. They might quote or match their tokens, so nothing may
//! be planted among those.
//!
//! Their literals are mutated in copies of the whole call, and any other logic in them is listed as
//! a blind spot.

use super::constants::MAX_COPIES;
use crate::mutants::literals;
use crate::mutants::marks::Mark;
use crate::mutants::operator::Mutation;
use crate::mutants::site::hit;
use crate::mutants::syntax::{self, last_name, range};
use crate::mutants::token_scan::{flattened, has_branches, has_logic, has_operators};
use crate::mutants::walker::Walker;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::{ItemMacro, Lit, Macro};
use twinfuzz_side::Unmutated;

/// A macro with one of these words in its name only tells people something.
const REPORTING: [&str; 6] = ["err", "error", "log", "debug", "trace", "assert"];

fn literal_mutations(tokens: TokenStream) -> Vec<Mutation> {
    let mut mutations = Vec::new();
    // The number in `pair.0` is no literal.
    let mut is_field = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => mutations.extend(literal_mutations(group.stream())),
            TokenTree::Literal(literal) if !is_field => {
                mutations.extend(literals::mutations(&Lit::new(literal.clone()), false));
            }
            _ => {}
        }
        is_field = matches!(token, TokenTree::Punct(dot) if dot.as_char() == '.');
    }
    // A macro may want a bare literal.
    mutations
        .into_iter()
        .map(Mutation::built_as_shown)
        .collect()
}

/// The bodies of the functions among `tokens`, but for `const fn`s.
fn bodies(tokens: TokenStream) -> Vec<Group> {
    let mut found = Vec::new();
    let mut is_const = false;
    let mut in_signature = false;
    for token in tokens {
        match token {
            TokenTree::Ident(word) if word == "const" && !in_signature => is_const = true,
            TokenTree::Ident(word) if word == "fn" => in_signature = true,
            TokenTree::Punct(end) if ";=".contains(end.as_char()) => {
                is_const = false;
                in_signature = false;
            }
            TokenTree::Group(body) if in_signature && body.delimiter() == Delimiter::Brace => {
                if !is_const {
                    found.push(body);
                }
                is_const = false;
                in_signature = false;
            }
            TokenTree::Group(group) if !in_signature => found.extend(bodies(group.stream())),
            _ => {}
        }
    }
    found
}

/// What the rules of a `macro_rules!` expand to.
fn expansions(rules: TokenStream) -> TokenStream {
    rules
        .into_iter()
        .filter(|token| matches!(token, TokenTree::Group(_)))
        .skip(1)
        .step_by(2)
        .collect()
}

impl Walker<'_> {
    /// Each literal is changed in a copy of the whole call. A statement may declare things, so it
    /// cannot be copied.
    pub fn unknown_macro(&mut self, call: &Macro, is_statement: bool) {
        let name = last_name(&call.path);
        let all = flattened(call.tokens.clone());
        if self.position().in_message || name.split('_').any(|word| REPORTING.contains(&word)) {
            return;
        }
        if !self.with_mutants() {
            return self.unread_arguments(call);
        }
        let mutations = literal_mutations(call.tokens.clone());
        let is_included = name.starts_with("include_");
        let is_copied = !is_statement && !is_included && mutations.len() <= MAX_COPIES;
        let is_hidden = if is_statement {
            has_logic(&all)
        } else {
            has_operators(&all) || !is_copied
        };
        if is_hidden {
            let kind = if is_included {
                Unmutated::File
            } else {
                Unmutated::MacroArguments
            };
            self.blind_macro(kind, format!("{name}!"), call.delimiter.span().join());
        }
        if is_copied {
            self.within(
                |position| position.context = None,
                |walker| walker.copies(range(call), mutations, |_| {}),
            );
        }
    }

    /// Notes the arguments of a call in which nothing is planted, if they hold what the build is to
    /// observe.
    pub fn unread_arguments(&mut self, call: &Macro) {
        let hides = if self.with_mutants() {
            has_operators
        } else {
            has_branches
        };
        if !self.position().in_message && hides(&flattened(call.tokens.clone())) {
            let name = format!("{}!", last_name(&call.path));
            self.blind_macro(
                Unmutated::MacroArguments,
                name,
                call.delimiter.span().join(),
            );
        }
    }

    /// Gives a probe to each function with logic that a macro defines or is given, to tell whether
    /// it ever runs.
    pub fn functions_in_macro(&mut self, item: &ItemMacro) {
        // It may be expanded in a crate that cannot call probes.
        let is_exported = item
            .attrs
            .iter()
            .any(|attribute| syntax::tokens(attribute).contains("macro_export"));
        let tokens = item.mac.tokens.clone();
        let is_published = self.is_published(self.file());
        if is_exported || is_published && !self.with_mutants() {
            return;
        }
        let hides = if self.with_mutants() {
            has_logic
        } else {
            has_branches
        };
        let (name, tokens, kind) = match &item.ident {
            Some(name) => (format!("{name}!"), expansions(tokens), Unmutated::Macro),
            None => (
                format!("{}!", last_name(&item.mac.path)),
                tokens,
                Unmutated::MacroArguments,
            ),
        };
        let kind = if is_published {
            Unmutated::PublishedMacro
        } else {
            kind
        };
        for body in bodies(tokens)
            .into_iter()
            .filter(|body| hides(&flattened(body.stream())))
        {
            let probe = self.new_probe();
            let function = self.list_function(name.clone(), self.file(), probe);
            self.within(
                |position| {
                    position.function = function;
                    position.mutating = true;
                },
                |walker| walker.blind_macro(kind, name.clone(), body.span()),
            );
            if !self.is_site_withdrawn(probe) {
                self.insert(
                    body.span_open().byte_range().end,
                    Mark::Site(probe).around(&hit(probe)),
                );
            }
        }
    }
}
