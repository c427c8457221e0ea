//! Collects the literals of the code that a function may run, following names outwards from it.

use crate::function::Function;
use crate::project::Crate;
use crate::tree::Overlay;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::{ImplItem, Item, Lit, TraitItem};
use twinfuzz_value::Value;

const MAX_CONSTANTS: usize = 1500;
/// Of one item, so that a table does not crowd out the rest.
const MAX_PER_ITEM: usize = 300;
const MAX_TEXT: usize = 200;
/// The crates nearest to the function are read, as far as this many.
const MAX_CRATES: usize = 8;
/// Their literals are about their own workings, not about inputs.
const MACHINERY: &str = "regex regex_automata regex_syntax regex_lite fancy_regex aho_corasick memchr libc serde \
    serde_core once_cell lazy_static hashbrown indexmap smallvec itertools either anyhow thiserror log tracing tokio \
    num_bigint num_traits num_integer";
/// What follows these is a message.
const MESSAGES: &str =
    "panic unreachable unimplemented todo expect bail anyhow eprintln println context";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Constant {
    /// In decimal.
    Int(String),
    /// Its bits.
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Mined {
    constants: Vec<Constant>,
    pub patterns: Vec<String>,
}

impl Mined {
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

pub struct Mine<'a> {
    crates: Vec<(&'a Crate, OnceCell<Code<'a>>)>,
    overlay: &'a Overlay,
}

impl<'a> Mine<'a> {
    pub fn new(crates: &'a [Crate], overlay: &'a Overlay) -> Self {
        let is_machinery =
            |home: &Crate| home.is_binding() || MACHINERY.split(' ').any(|name| name == home.name);
        let worthwhile = crates
            .iter()
            .filter(|home| home.published.is_none() || !is_machinery(home));
        Self {
            crates: worthwhile
                .take(MAX_CRATES)
                .map(|home| (home, OnceCell::new()))
                .collect(),
            overlay,
        }
    }

    pub fn around(&self, function: &Function<'_>) -> Mined {
        let (mut mined, mut known, mut visited) =
            (Mined::default(), BTreeSet::new(), BTreeSet::new());
        let mut pending = VecDeque::from([(0, function.body.to_token_stream())]);
        while let Some((at, tokens)) = pending
            .pop_front()
            .filter(|_| mined.constants.len() < MAX_CONSTANTS)
        {
            let mut found = Found::default();
            found.scan(tokens, false);
            mined.constants.extend(
                found
                    .constants
                    .into_iter()
                    .filter(|it| known.insert(it.clone()))
                    .take(MAX_PER_ITEM),
            );
            found
                .patterns
                .retain(|pattern| !mined.patterns.contains(pattern));
            mined.patterns.append(&mut found.patterns);
            // Crates come after those that depend on them, so names lead only onwards.
            for (at, (home, code)) in self.crates.iter().enumerate().skip(at) {
                let code = code.get_or_init(|| index(home, self.overlay));
                let new = found
                    .names
                    .iter()
                    .filter(|name| visited.insert((at, (*name).clone())));
                pending.extend(
                    new.filter_map(|name| code.get(name))
                        .flatten()
                        .map(|it| (at, it.to_token_stream())),
                );
            }
        }
        mined
    }
}

fn index<'a>(home: &'a Crate, overlay: &Overlay) -> Code<'a> {
    let mut code = Code::new();
    let mut add = |name: &dyn ToString, tokens: &'a dyn ToTokens| {
        code.entry(name.to_string()).or_default().push(tokens)
    };
    for placed in home.files(overlay).iter().flat_map(|file| file.items()) {
        match placed.item {
            Item::Fn(it) => add(&it.sig.ident, &it.block),
            Item::Const(it) => add(&it.ident, &it.expr),
            Item::Static(it) => add(&it.ident, &it.expr),
            Item::Macro(it) => match &it.ident {
                Some(name) => add(name, &it.mac.tokens),
                // Such as `lazy_static!`, which defines what comes before a colon.
                None => {
                    let tokens = Vec::from_iter(it.mac.tokens.clone());
                    let defined = tokens.windows(2).filter(|pair| pair[1].to_string() == ":");
                    defined.for_each(|pair| add(&pair[0], &it.mac.tokens));
                }
            },
            Item::Trait(it) => it.items.iter().for_each(|item| {
                if let TraitItem::Fn(method) = item {
                    add(&method.sig.ident, &method.default);
                }
            }),
            Item::Impl(it) => {
                // Operators, loops and `parse` call a trait's methods without naming them.
                let owner = it
                    .trait_
                    .as_ref()
                    .and(super::function::type_name(&it.self_ty));
                for item in &it.items {
                    match item {
                        ImplItem::Const(constant) => add(&constant.ident, &constant.expr),
                        ImplItem::Fn(method) if method.sig.ident != "fmt" => {
                            add(&method.sig.ident, &method.block);
                            owner.iter().for_each(|owner| add(owner, &method.block));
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

#[derive(Default)]
struct Found {
    constants: Vec<Constant>,
    patterns: Vec<String>,
    names: Vec<String>,
}

impl Found {
    /// `in_error`: whether the tokens make an error, whose sentences are messages.
    fn scan(&mut self, tokens: TokenStream, in_error: bool) {
        let (mut last_name, mut last_mark) = (String::new(), ' ');
        for token in tokens {
            match &token {
                TokenTree::Ident(name) => {
                    last_name = name.to_string();
                    self.names.push(last_name.clone());
                }
                TokenTree::Group(_)
                    if last_mark == '#' || MESSAGES.split(' ').any(|it| it == last_name) => {}
                TokenTree::Group(group) => {
                    let errs =
                        ["Err", "ok_or", "ok_or_else", "map_err"].contains(&last_name.as_str());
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

/// Patterns are often constants that are compiled elsewhere, so they are known by their looks.
fn is_pattern(text: &str) -> bool {
    let marks = [
        r"\d", r"\w", r"\s", r"\b", r"\p", r"\.", "]+", "]*", "]{", "]?", ")+", ")*", ")?", "(?",
        ".*", ".+", "a-z", "0-9",
    ];
    let anchored =
        text.starts_with('^') && text.ends_with('$') || text.contains('|') && text.contains(')');
    text.len() > 3
        && (anchored || marks.iter().any(|mark| text.contains(mark)))
        && text.contains(char::is_alphanumeric)
        && regex_syntax::ast::parse::Parser::new().parse(text).is_ok()
}
