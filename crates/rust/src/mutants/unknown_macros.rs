//! Macros that might quote or match their tokens, so that nothing may be planted among those.

use super::constants::MOST_COPIES;
use super::generated::{flattened, has_branches, has_logic, has_operators};
use super::literals;
use super::marks::Mark;
use super::syntax;
use super::syntax::{last_name, range};
use super::walker::{Change, Walker};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::{ItemMacro, Lit, Macro};
use twinfuzz_side::Unmutated;

/// A macro with one of these words in its name only tells people something.
const REPORTING: [&str; 6] = ["err", "error", "log", "debug", "trace", "assert"];

fn literal_changes(tokens: TokenStream) -> Vec<Change> {
    let (mut changes, mut is_field) = (Vec::new(), false);
    for token in tokens {
        match &token {
            TokenTree::Group(group) => changes.extend(literal_changes(group.stream())),
            TokenTree::Literal(literal) if !is_field => {
                changes.extend(literals::changes(&Lit::new(literal.clone()), false));
            }
            _ => {}
        }
        is_field = matches!(token, TokenTree::Punct(dot) if dot.as_char() == '.');
    }
    // A macro may want a bare literal.
    changes
        .into_iter()
        .map(|change| Change::new(change.operator, change.span, change.replacement))
        .collect()
}

/// The bodies of the functions among `tokens`, but for `const fn`s.
fn bodies(tokens: TokenStream) -> Vec<Group> {
    let (mut found, mut is_const, mut in_signature) = (Vec::new(), false, false);
    for token in tokens {
        match token {
            TokenTree::Ident(word) if word == "const" && !in_signature => is_const = true,
            TokenTree::Ident(word) if word == "fn" => in_signature = true,
            TokenTree::Punct(end) if ";=".contains(end.as_char()) => {
                (is_const, in_signature) = (false, false)
            }
            TokenTree::Group(body) if in_signature && body.delimiter() == Delimiter::Brace => {
                found.extend((!is_const).then_some(body));
                (is_const, in_signature) = (false, false);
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
    /// Each literal is changed in a copy of the whole call. A statement may declare things, so it cannot be copied.
    pub fn unknown_macro(&mut self, call: &Macro, is_statement: bool) {
        let (name, all) = (last_name(&call.path), flattened(call.tokens.clone()));
        if self.place.in_message || name.split('_').any(|word| REPORTING.contains(&word)) {
            return;
        }
        if !self.with_mutants {
            return self.unread_arguments(call);
        }
        let changes = literal_changes(call.tokens.clone());
        let is_included = name.starts_with("include_");
        let is_copied = !is_statement && !is_included && changes.len() <= MOST_COPIES;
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
                |place| place.context = None,
                |walker| walker.copies(range(call), changes, |_| {}),
            );
        }
    }

    /// Notes the arguments of a call in which nothing is planted, if they hold what the build is to observe.
    pub fn unread_arguments(&mut self, call: &Macro) {
        let hides = if self.with_mutants {
            has_operators
        } else {
            has_branches
        };
        if !self.place.in_message && hides(&flattened(call.tokens.clone())) {
            let name = format!("{}!", last_name(&call.path));
            self.blind_macro(
                Unmutated::MacroArguments,
                name,
                call.delimiter.span().join(),
            );
        }
    }

    /// Gives a probe to each function with logic that a macro defines or is given, to tell whether it ever runs.
    pub fn functions_in_macro(&mut self, item: &ItemMacro) {
        // It may be expanded in a crate that cannot call probes.
        let is_exported = item
            .attrs
            .iter()
            .any(|attribute| syntax::tokens(attribute).contains("macro_export"));
        let (tokens, is_published) = (
            item.mac.tokens.clone(),
            self.sources[self.file].is_published(),
        );
        if is_exported || is_published && !self.with_mutants {
            return;
        }
        let hides = if self.with_mutants {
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
            let (probe, opening) = (self.new_probe(), body.span_open());
            let function = self.list_function(name.clone(), self.file, probe);
            self.within(
                |place| (place.function, place.mutating) = (function, true),
                |walker| walker.blind_macro(kind, name.clone(), body.span()),
            );
            if !self.withdrawn.has_site(probe) {
                self.insert(
                    opening.byte_range().end,
                    Mark::Site(probe).around(&self.hit(probe)),
                );
            }
        }
    }
}
