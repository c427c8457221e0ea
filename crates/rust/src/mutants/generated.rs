//! Finds the logic that the rewriter cannot see: in the bodies of macros, and in included files.
//!
//! In a build without mutants only branches count, and only those of the user's own code.

use super::facts::Facts;
use super::functions::INTEGERS;
use super::syntax;
use super::syntax::{last_name, words};
use super::{Rewriter, macros};
use proc_macro2::{Span, TokenStream, TokenTree};
use std::collections::HashSet;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use twinfuzz_side::{BlindSpot, Unmutated};

/// Signs of what would get mutants in a function. `<`, `*`, `&` and `-` are left out, as types and borrows have them.
const LOGIC: [&str; 12] = [
    "if", "match", "while", "==", "!=", "<=", ">=", "&&", "+", "/", "%", "^",
];
/// Signs of code that may not run.
const BRANCHES: [&str; 7] = ["if", "else", "match", "while", "in", "&&", "||"];

struct Origin {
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

#[derive(Default)]
pub struct Generated(Vec<Origin>);

impl Generated {
    pub fn of(rewriter: &Rewriter, facts: &Facts<'_>) -> Self {
        let Rewriter {
            sources,
            parsed,
            surroundings,
            with_mutants,
            ..
        } = rewriter;
        let procedural = &surroundings.procedural;
        let mut finder = Finder {
            procedural,
            with_mutants: *with_mutants,
            ..Finder::default()
        };
        for (file, (source, tree)) in sources.iter().zip(parsed).enumerate() {
            if source.is_published() && !with_mutants {
                continue;
            }
            finder.is_published = source.is_published();
            (finder.file, finder.module) = (file, words(&source.module).last().map(str::to_owned));
            tree.iter().for_each(|tree| finder.visit_file(tree));
        }
        let Finder {
            mut origins,
            expansions,
            wrappers,
            ..
        } = finder;
        for origin in origins.iter_mut().filter(|origin| !origin.is_published) {
            let mut macros = vec![origin.name.trim_end_matches('!')];
            let mut at = 0;
            while let Some(&name) = macros.get(at) {
                for wrapper in wrappers
                    .iter()
                    .filter(|wrapper| wrapper.calls.iter().any(|called| called == name))
                {
                    if !macros.contains(&&*wrapper.name) {
                        macros.push(&wrapper.name);
                        origin.words.extend(wrapper.words.iter().cloned());
                    }
                }
                at += 1;
            }
            let given = expansions
                .iter()
                .filter(|(name, _)| macros.contains(&&**name));
            origin
                .words
                .extend(given.flat_map(|(_, words)| words).cloned());
        }
        // What an included file defines has no known name, and may be used wherever its module is imported from.
        for origin in origins
            .iter_mut()
            .filter(|origin| origin.name == "include!")
        {
            let is_user = |file: &usize| {
                let mut imported = facts.imports.get(file).into_iter().flatten().flatten();
                let is_own = !sources[*file].is_published() && !origin.is_published;
                is_own
                    && (origin.words.is_empty() || imported.any(|step| origin.words.contains(step)))
            };
            origin.users = (0..sources.len())
                .filter(is_user)
                .chain([origin.file])
                .collect();
        }
        Self(origins)
    }

    /// What `body`, the text of the function numbered `function` in `file`, may run.
    pub fn used_by(&self, function: usize, file: usize, body: &str) -> Vec<BlindSpot> {
        let is_used = |origin: &&Origin| match origin.is_published {
            _ if origin.users.contains(&file) => true,
            // A library has too many words in common with any code.
            true => {
                body.contains(&origin.name)
                    && words(body).any(|word| origin.name == format!("{word}!"))
            }
            false => words(body).any(|word| origin.words.contains(word)),
        };
        let spot = |it: &Origin| {
            let kind = if it.is_published {
                Unmutated::PublishedMacro
            } else {
                Unmutated::Macro
            };
            BlindSpot {
                function,
                kind,
                name: it.name.clone(),
                file: it.file,
                line: it.line,
                last_line: Some(it.last_line),
            }
        };
        self.0.iter().filter(is_used).map(spot).collect()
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
    origins: Vec<Origin>,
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
    /// What a procedural macro writes is unknown, so any function of the file that uses it may run it.
    fn note_if_procedural(&mut self, name: String, at: Span) {
        if !self.is_published && self.procedural.contains(&name) {
            let (file, line) = (self.file, at.start().line);
            let (words, users) = (self.item.iter().cloned().collect(), HashSet::from([file]));
            let name = format!("{name}!");
            self.origins.push(Origin {
                name,
                file,
                line,
                last_line: line,
                words,
                users,
                is_published: false,
            });
        }
    }

    /// The call itself, and those among its tokens.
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
        self.origins.push(Origin {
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
            derived
                .iter()
                .flatten()
                .for_each(|path| self.note_if_procedural(last_name(path), path.span()));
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
                    && (macros::is_known(&name.to_string()) || !computes(&all)) => {}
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
            // The items of a file that is included by name are read as a module's are, and so have probes.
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
                "include!".into(),
                call,
                self.module.iter().cloned().collect(),
            );
        }
    }
}

/// Words, literals and operators, whatever brackets they are in. A repetition's own signs are left out.
pub fn flattened(tokens: TokenStream) -> Vec<String> {
    let (mut all, mut is_joined, mut in_repetition) = (Vec::<String>::new(), false, false);
    for token in tokens {
        let (was_joined, was_repeating) = (
            std::mem::take(&mut is_joined),
            std::mem::take(&mut in_repetition),
        );
        match token {
            TokenTree::Group(group) => {
                in_repetition = all.last().is_some_and(|last| last.ends_with('$'));
                all.extend(flattened(group.stream()));
                all.push(String::new());
            }
            TokenTree::Punct(sign) if was_repeating => {
                in_repetition = !"*+?".contains(sign.as_char())
            }
            TokenTree::Punct(sign) => {
                is_joined = sign.spacing() == proc_macro2::Spacing::Joint;
                match all
                    .last_mut()
                    .filter(|_| was_joined && sign.as_char() != '$')
                {
                    Some(operator) => operator.push(sign.as_char()),
                    None => all.push(sign.to_string()),
                }
            }
            other => all.push(other.to_string()),
        }
    }
    all
}

fn macros_called(tokens: &[String]) -> Vec<String> {
    tokens
        .windows(2)
        .filter(|pair| pair[1] == "!")
        .map(|pair| pair[0].clone())
        .collect()
}

fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit())
}

pub fn has_operators(tokens: &[String]) -> bool {
    tokens.iter().any(|token| LOGIC.contains(&token.as_str()))
}

pub fn has_branches(tokens: &[String]) -> bool {
    tokens
        .iter()
        .any(|token| BRANCHES.contains(&token.as_str()))
}

pub fn has_logic(tokens: &[String]) -> bool {
    has_operators(tokens) || tokens.iter().any(|token| is_number(token))
}

/// As `has_logic`, but a macro that only passes an error on does not count.
fn computes(tokens: &[String]) -> bool {
    tokens
        .iter()
        .any(|token| token != "match" && has_logic(std::slice::from_ref(token)))
}
