//! Mines the fuzzer's dictionary: the literals of the code that a function may run.
//!
//! It starts in the function's body and follows names outwards, breadth first, so the nearest
//! literals come first and survive the limits. Texts that look like regular expressions are kept
//! apart, for the search to make matching inputs from.

use super::function::FunctionDef;
use super::names::type_name;
use super::project::Crate;
use super::tree::{File, Overlay};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::{ImplItem, Item, Lit, TraitItem};
use twinfuzz_value::Value;

const MAX_CONSTANTS: usize = 1500;
/// The most constants from one item, so that a table does not crowd out the rest.
const MAX_PER_ITEM: usize = 300;
/// The most bytes in one text.
const MAX_TEXT: usize = 200;
/// The crates nearest to the function are read, as far as this many.
const MAX_CRATES: usize = 8;
/// Crates whose literals are about their own workings, and not about inputs.
const MACHINERY: &str = "regex regex_automata regex_syntax regex_lite fancy_regex aho_corasick \
    memchr libc serde serde_core once_cell lazy_static hashbrown indexmap smallvec itertools \
    either anyhow thiserror log tracing tokio num_bigint num_traits num_integer";
/// The arguments of these make an error, so the strings among them are messages.
const ERROR_MAKERS: [&str; 4] = ["Err", "ok_or", "ok_or_else", "map_err"];
/// A shorter text is not taken for a regular expression.
const MIN_PATTERN: usize = 4;
/// The arguments of these macros and methods are messages.
const MESSAGES: &str =
    "panic unreachable unimplemented todo expect bail anyhow eprintln println context";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Constant {
    /// In decimal.
    Int(String),
    /// Its bits.
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
}

/// The literals that one function may meet.
#[derive(Default, Serialize, Deserialize)]
pub struct Dictionary {
    constants: Vec<Constant>,
    /// Regular expressions.
    pub patterns: Vec<String>,
}

impl Dictionary {
    pub fn constants(&self) -> Vec<Value> {
        let value = |constant: &Constant| match constant {
            Constant::Int(digits) => digits.parse::<num_bigint::BigInt>().ok().map(Value::from),
            Constant::Float(bits) => Some(Value::Float(f64::from_bits(*bits))),
            Constant::Text(text) => Some(Value::Text(text.clone())),
            Constant::Bytes(bytes) => Some(Value::Bytes(bytes.clone())),
        };
        self.constants.iter().filter_map(value).collect()
    }
}

/// The code of a crate's functions, constants and macros, by each name that may lead to it.
type Code<'a> = BTreeMap<String, Vec<&'a dyn ToTokens>>;

pub struct Miner<'a> {
    crates: Vec<(&'a Crate, OnceCell<Code<'a>>)>,
    overlay: &'a Overlay,
}

impl<'a> Miner<'a> {
    pub fn new(crates: &'a [Crate], overlay: &'a Overlay) -> Self {
        let is_machinery = |krate: &Crate| {
            krate.is_binding() || MACHINERY.split(' ').any(|name| name == krate.name)
        };
        let worthwhile = crates
            .iter()
            .filter(|krate| krate.published.is_none() || !is_machinery(krate));
        Self {
            crates: worthwhile
                .take(MAX_CRATES)
                .map(|krate| (krate, OnceCell::new()))
                .collect(),
            overlay,
        }
    }

    /// Returns the dictionary of some functions in the first crate.
    pub fn around(&self, functions: &[&FunctionDef<'_>]) -> Dictionary {
        let mut dictionary = Dictionary::default();
        let mut known = BTreeSet::new();
        let mut visited = BTreeSet::new();
        let mut pending =
            VecDeque::from_iter(functions.iter().map(|it| (0, it.body.to_token_stream())));
        while dictionary.constants.len() < MAX_CONSTANTS
            && let Some((from, tokens)) = pending.pop_front()
        {
            let mut found = Found::default();
            found.scan(tokens, false);
            let new = found
                .constants
                .into_iter()
                .filter(|it| known.insert(it.clone()));
            dictionary.constants.extend(new.take(MAX_PER_ITEM));
            found
                .patterns
                .retain(|pattern| !dictionary.patterns.contains(pattern));
            dictionary.patterns.append(&mut found.patterns);
            // Crates come after those that depend on them, so names lead only onwards.
            for (at, (krate, code)) in self.crates.iter().enumerate().skip(from) {
                let code = code.get_or_init(|| index(krate.files(self.overlay)));
                for name in &found.names {
                    if visited.insert((at, name.clone()))
                        && let Some(definitions) = code.get(name)
                    {
                        pending.extend(definitions.iter().map(|it| (at, it.to_token_stream())));
                    }
                }
            }
        }
        dictionary
    }
}

fn index<'a>(files: &'a [File]) -> Code<'a> {
    let mut code = Code::new();
    let mut add = |name: &dyn ToString, tokens: &'a dyn ToTokens| {
        code.entry(name.to_string()).or_default().push(tokens)
    };
    for located in files.iter().flat_map(File::items) {
        match located.item {
            Item::Fn(it) => add(&it.sig.ident, &it.block),
            Item::Const(it) => add(&it.ident, &it.expr),
            Item::Static(it) => add(&it.ident, &it.expr),
            Item::Macro(it) => match &it.ident {
                Some(name) => add(name, &it.mac.tokens),
                // Such as `lazy_static!`, which defines what comes before a colon.
                None => {
                    let tokens = Vec::from_iter(it.mac.tokens.clone());
                    for pair in tokens.windows(2) {
                        if pair[1].to_string() == ":" {
                            add(&pair[0], &it.mac.tokens);
                        }
                    }
                }
            },
            Item::Trait(it) => {
                for item in &it.items {
                    if let TraitItem::Fn(method) = item {
                        add(&method.sig.ident, &method.default);
                    }
                }
            }
            Item::Impl(it) => {
                // Operators, loops and `parse` call a trait's methods without naming them.
                let owner = it.trait_.as_ref().and(type_name(&it.self_ty));
                for item in &it.items {
                    match item {
                        ImplItem::Const(constant) => add(&constant.ident, &constant.expr),
                        ImplItem::Fn(method) if method.sig.ident != "fmt" => {
                            add(&method.sig.ident, &method.block);
                            if let Some(owner) = &owner {
                                add(owner, &method.block);
                            }
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    code
}

/// The literals and names in one item.
#[derive(Default)]
struct Found {
    constants: Vec<Constant>,
    patterns: Vec<String>,
    names: Vec<String>,
}

impl Found {
    /// Takes in the tokens. If they are `in_error`, their strings are messages and are left out.
    fn scan(&mut self, tokens: TokenStream, in_error: bool) {
        let mut last_name = String::new();
        let mut last_mark = ' ';
        for token in tokens {
            match &token {
                TokenTree::Ident(name) => {
                    last_name = name.to_string();
                    self.names.push(last_name.clone());
                }
                // Attributes and messages are skipped.
                TokenTree::Group(_)
                    if last_mark == '#' || MESSAGES.split(' ').any(|it| it == last_name) => {}
                TokenTree::Group(group) => {
                    let errs = ERROR_MAKERS.contains(&last_name.as_str());
                    self.scan(
                        group.stream(),
                        in_error || errs && group.delimiter() == Delimiter::Parenthesis,
                    );
                }
                TokenTree::Literal(literal) => {
                    self.take(Lit::new(literal.clone()), last_mark == '-', in_error)
                }
                TokenTree::Punct(_) => {}
            }
            last_mark = if let TokenTree::Punct(mark) = &token {
                mark.as_char()
            } else {
                ' '
            };
            if !matches!(token, TokenTree::Ident(_)) && last_mark != '!' {
                last_name.clear();
            }
        }
    }

    /// Takes in a literal. One after a minus sign counts with both signs, as that may be a
    /// subtraction.
    fn take(&mut self, literal: Lit, negated: bool, in_error: bool) {
        let signs: &[&str] = if negated { &["", "-"] } else { &[""] };
        match literal {
            Lit::Int(it) => self.constants.extend(
                signs
                    .iter()
                    .map(|sign| Constant::Int(format!("{sign}{}", it.base10_digits()))),
            ),
            Lit::Float(it) => {
                let numbers = signs
                    .iter()
                    .filter_map(|sign| format!("{sign}{}", it.base10_digits()).parse().ok());
                self.constants
                    .extend(numbers.map(|number: f64| Constant::Float(number.to_bits())));
            }
            Lit::Char(it) => self.constants.push(Constant::Text(it.value().into())),
            Lit::Byte(it) if it.value().is_ascii() => self
                .constants
                .push(Constant::Text(char::from(it.value()).into())),
            Lit::Byte(it) => self.constants.push(Constant::Bytes(vec![it.value()])),
            Lit::ByteStr(it) if it.value().len() <= MAX_TEXT => {
                self.constants.push(Constant::Bytes(it.value()))
            }
            Lit::Str(it) if is_pattern(&it.value()) => self.patterns.push(it.value()),
            Lit::Str(it) if !in_error && it.value().len() <= MAX_TEXT => {
                self.constants.push(Constant::Text(it.value()))
            }
            _ => {}
        }
    }
}

/// Whether a text looks like a regular expression. Those are often constants that are compiled
/// elsewhere, so their use cannot tell.
fn is_pattern(text: &str) -> bool {
    let marks = [
        r"\d", r"\w", r"\s", r"\b", r"\p", r"\.", "]+", "]*", "]{", "]?", ")+", ")*", ")?", "(?",
        ".*", ".+", "a-z", "0-9",
    ];
    let anchored =
        text.starts_with('^') && text.ends_with('$') || text.contains('|') && text.contains(')');
    text.len() >= MIN_PATTERN
        && (anchored || marks.iter().any(|mark| text.contains(mark)))
        && text.contains(char::is_alphanumeric)
        && regex_syntax::ast::parse::Parser::new().parse(text).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{function, tree};

    /// Returns the dictionary of the first function.
    fn mine(code: &str) -> Dictionary {
        let crates = [Crate {
            files: tree::read_texts(&[("lib.rs", code)]).into(),
            ..Crate::single_file("lib.rs".as_ref())
        }];
        let overlay = Overlay::new();
        let functions = function::all(&crates[0].files(&overlay)[0]);
        Miner::new(&crates, &overlay).around(&[&functions[0]])
    }

    fn int(number: i64) -> Constant {
        Constant::Int(number.to_string())
    }

    #[test]
    fn literals_are_followed_through_names_nearest_first() {
        let code = "fn f() { g(1) - 2 } fn unused() { 9 } fn g() { LIMIT + 3 + 1 }
            const LIMIT: u8 = 4;";
        assert_eq!(mine(code).constants, [1, 2, -2, 3, 4].map(int));
    }

    #[test]
    fn messages_are_left_out_and_patterns_are_kept_apart() {
        let code = r#"fn f() { g("kept", r"\d+ kg").expect("a"); Err(("b", 7)); panic!("c") }"#;
        let dictionary = mine(code);
        assert_eq!(
            dictionary.constants,
            [Constant::Text("kept".into()), int(7)]
        );
        assert_eq!(dictionary.patterns, [r"\d+ kg"]);
    }

    #[test]
    fn a_table_does_not_crowd_out_what_comes_after_it() {
        let table = Vec::from_iter(0..2 * MAX_CONSTANTS);
        let code = format!("fn f() {{ A; B }} const A: T = {table:?}; const B: char = 'b';");
        let constants = mine(&code).constants;
        assert_eq!(constants[MAX_PER_ITEM..], [Constant::Text("b".into())]);
    }
}
