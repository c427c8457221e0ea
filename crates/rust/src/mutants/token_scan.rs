//! Tells from bare tokens, where nothing can be parsed, whether a macro holds logic.

use proc_macro2::{Spacing, TokenStream, TokenTree};

/// Signs of what would get mutants in a function. `<`, `*`, `&` and `-` are left out, as types and
/// borrows have them.
const LOGIC: [&str; 12] = [
    "if", "match", "while", "==", "!=", "<=", ">=", "&&", "+", "/", "%", "^",
];

/// Signs of code that may not run.
const BRANCHES: [&str; 7] = ["if", "else", "match", "while", "in", "&&", "||"];

/// Returns the words, literals and operators, whatever brackets they are in. Each closing bracket
/// leaves an empty string. The signs of a repetition, as in `$(…),+`, are left out.
pub fn flattened(tokens: TokenStream) -> Vec<String> {
    let mut all = Vec::<String>::new();
    // Whether the last sign joins the next, as the first of `==` does.
    let mut is_joined = false;
    let mut in_repetition = false;
    for token in tokens {
        let was_joined = std::mem::take(&mut is_joined);
        let was_repeating = std::mem::take(&mut in_repetition);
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
                is_joined = sign.spacing() == Spacing::Joint;
                match all.last_mut() {
                    Some(operator) if was_joined && sign.as_char() != '$' => {
                        operator.push(sign.as_char())
                    }
                    _ => all.push(sign.to_string()),
                }
            }
            other => all.push(other.to_string()),
        }
    }
    all
}

pub fn macros_called(tokens: &[String]) -> Vec<String> {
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
pub fn computes(tokens: &[String]) -> bool {
    tokens
        .iter()
        .any(|token| token != "match" && has_logic(std::slice::from_ref(token)))
}
