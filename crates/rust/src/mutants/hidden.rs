//! Finds the logic that the rewriter cannot reach: in the bodies of macros, in what procedural
//! macros write, and in included files.
//!
//! It becomes a blind spot of each function that may use it, so that a pair cannot pass on code
//! that had no mutants. Uses are found by name, which errs towards too many. In a build without
//! mutants only branches count, and only those of the user's own code.

use super::facts::Facts;
use super::input::{FileInScope, Input};
use super::known_macros;
use super::syntax::{self, INTEGERS, last_name, words};
use super::token_scan::{computes, flattened, has_branches, has_logic, macros_called};
use proc_macro2::Span;
use std::collections::HashSet;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use twinfuzz_side::{BlindSpot, Unmutated};

/// One macro or included file that holds logic.
struct HiddenCode {
    /// As reports show it, such as `clamp!`.
    name: String,
    file: usize,
    line: usize,
    last_line: usize,
    /// A function that has one of these words uses it.
    words: HashSet<String>,
    /// So does any function of these files.
    users: HashSet<usize>,
    is_published: bool,
}

impl HiddenCode {
    fn is_used_by(&self, file: usize, body: &str) -> bool {
        if self.users.contains(&file) {
            true
        } else if self.is_published {
            // A library has too many words in common with any code, so only a call counts.
            body.contains(&self.name) && words(body).any(|word| self.name == format!("{word}!"))
        } else {
            words(body).any(|word| self.words.contains(word))
        }
    }

    /// Adds the words that lead here indirectly: the macros that call this one, and the names that
    /// any of them is given, such as `half` in `define!(half)`.
    fn add_indirect_uses(&mut self, wrappers: &[Wrapper], expansions: &[(String, Vec<String>)]) {
        let mut macros = vec![self.name.trim_end_matches('!')];
        let mut at = 0;
        while let Some(&name) = macros.get(at) {
            for wrapper in wrappers {
                let calls_it = wrapper.calls.iter().any(|called| called == name);
                if calls_it && !macros.contains(&wrapper.name.as_str()) {
                    macros.push(&wrapper.name);
                    self.words.extend(wrapper.words.iter().cloned());
                }
            }
            at += 1;
        }
        for (name, given) in expansions {
            if macros.contains(&name.as_str()) {
                self.words.extend(given.iter().cloned());
            }
        }
    }

    /// What an included file defines has no known name, so any file that imports from its module
    /// may use it.
    fn add_importers(&mut self, sources: &[FileInScope], facts: &Facts<'_>) {
        self.users = HashSet::from([self.file]);
        if self.is_published {
            return;
        }
        let is_in_root = self.words.is_empty();
        for (file, source) in sources.iter().enumerate() {
            let mut imported = facts.imports.get(&file).into_iter().flatten().flatten();
            if !source.is_published()
                && (is_in_root || imported.any(|step| self.words.contains(step)))
            {
                self.users.insert(file);
            }
        }
    }
}

/// All the hidden code of one side.
pub struct HiddenLogic(Vec<HiddenCode>);

impl HiddenLogic {
    pub fn find(input: &Input, facts: &Facts<'_>) -> Self {
        let mut finder = Finder {
            procedural: &input.surroundings.procedural,
            with_mutants: input.with_mutants,
            ..Finder::default()
        };
        for (file, (source, tree)) in input.sources.iter().zip(&input.parsed).enumerate() {
            if source.is_published() && !input.with_mutants {
                continue;
            }
            finder.is_published = source.is_published();
            finder.file = file;
            finder.module = words(&source.module).last().map(str::to_owned);
            if let Ok(tree) = tree {
                finder.visit_file(tree);
            }
        }
        for code in &mut finder.found {
            if !code.is_published {
                code.add_indirect_uses(&finder.wrappers, &finder.expansions);
            }
            if code.name == BlindSpot::INCLUDED_CODE {
                code.add_importers(&input.sources, facts);
            }
        }
        Self(finder.found)
    }

    /// Returns a blind spot for all that `body` may run. It is the text of `function`, in `file`.
    pub fn used_by(&self, function: usize, file: usize, body: &str) -> Vec<BlindSpot> {
        let spot = |code: &HiddenCode| BlindSpot {
            function,
            kind: if code.is_published {
                Unmutated::PublishedMacro
            } else {
                Unmutated::Macro
            },
            name: code.name.clone(),
            file: code.file,
            line: code.line,
            last_line: Some(code.last_line),
        };
        self.0
            .iter()
            .filter(|code| code.is_used_by(file, body))
            .map(spot)
            .collect()
    }
}

/// A macro of the user's that has no logic itself. To use it is to use the macros that it calls.
struct Wrapper {
    name: String,
    calls: Vec<String>,
    words: HashSet<String>,
}

#[derive(Default)]
struct Finder<'a> {
    procedural: &'a [String],
    with_mutants: bool,
    found: Vec<HiddenCode>,
    wrappers: Vec<Wrapper>,
    /// Each macro that is called for items, with the names that it is given.
    expansions: Vec<(String, Vec<String>)>,
    file: usize,
    module: Option<String>,
    /// The name of the struct or enum that is being visited.
    item: Option<String>,
    is_published: bool,
}

impl Finder<'_> {
    /// What a procedural macro writes is unknown, so any function of the file that uses it may run
    /// it.
    fn note_if_procedural(&mut self, name: String, at: Span) {
        if !self.is_published && self.procedural.contains(&name) {
            let line = at.start().line;
            self.found.push(HiddenCode {
                name: format!("{name}!"),
                file: self.file,
                line,
                last_line: line,
                words: self.item.iter().cloned().collect(),
                users: HashSet::from([self.file]),
                is_published: false,
            });
        }
    }

    /// Notes the call, and each call among its tokens, that is of a procedural macro.
    fn note_procedural_calls(&mut self, call: &syn::Macro) {
        if !self.procedural.is_empty() {
            let inner = macros_called(&flattened(call.tokens.clone()));
            for name in inner.into_iter().chain([last_name(&call.path)]) {
                self.note_if_procedural(name, call.bang_token.span);
            }
        }
    }

    fn note(&mut self, name: String, at: &syn::Macro, words: HashSet<String>) {
        let line = at.bang_token.span.start().line;
        self.found.push(HiddenCode {
            name,
            file: self.file,
            line,
            last_line: at.delimiter.span().close().end().line,
            words,
            users: HashSet::new(),
            is_published: self.is_published,
        });
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        self.item = match item {
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. }) => Some(ident.to_string()),
            _ => None,
        };
        visit::visit_item(self, item);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.note_if_procedural(last_name(attribute.path()), attribute.span());
        if attribute.path().is_ident("derive") {
            let derived = attribute
                .parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated);
            for path in derived.iter().flatten() {
                self.note_if_procedural(last_name(path), path.span());
            }
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if !syntax::is_test(&module.attrs) {
            let outer = self.module.replace(module.ident.to_string());
            visit::visit_item_mod(self, module);
            self.module = outer;
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        let all = flattened(item.mac.tokens.clone());
        let hides = if self.with_mutants {
            has_logic
        } else {
            has_branches
        };
        let known_by = |name: &syn::Ident| {
            let defined = all
                .windows(2)
                .filter(|pair| pair[0] == "fn")
                .map(|pair| pair[1].clone());
            defined.chain([name.to_string()]).collect()
        };
        match &item.ident {
            Some(name)
                if self.is_published
                    && (known_macros::is_known(&name.to_string()) || !computes(&all)) => {}
            Some(name) if hides(&all) => self.note(format!("{name}!"), &item.mac, known_by(name)),
            Some(_) if self.is_published => {}
            Some(name) => {
                self.note_procedural_calls(&item.mac);
                let calls = macros_called(&all);
                self.wrappers.push(Wrapper {
                    name: name.to_string(),
                    calls,
                    words: known_by(name),
                });
            }
            None if self.is_published => self.visit_macro(&item.mac),
            // The items of a file that is included by name are read as a module's are, and so have
            // probes.
            None if !self.with_mutants && item.mac.path.is_ident("include") && all.len() == 1 => {}
            None => {
                let is_function =
                    |word: &String| word.starts_with(char::is_lowercase) && word.len() > 1;
                let given = all
                    .into_iter()
                    .filter(is_function)
                    .filter(|word| syn::parse_str::<syn::Ident>(word).is_ok());
                let given = given.filter(|word| !INTEGERS.contains(&word.as_str()));
                self.expansions
                    .push((last_name(&item.mac.path), given.collect()));
                self.visit_macro(&item.mac);
            }
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.note_procedural_calls(call);
        if last_name(&call.path) == "include" {
            self.note(
                BlindSpot::INCLUDED_CODE.into(),
                call,
                self.module.iter().cloned().collect(),
            );
        }
    }
}
