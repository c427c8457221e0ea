//! Ids for mutants and unreached code.
//!
//! Waivers name findings by these ids, so an id must outlive reformatting, moved lines and edits
//! elsewhere. It is made of the function's name, the kind of finding and the code's own tokens.

use std::collections::HashMap;
use twinfuzz_base::digest::sha256;
use twinfuzz_side::{Inventory, Mutant, ProbedFunction};

/// Longer code is cut, and ends in `~` and some digits of a hash of the whole.
const LONGEST_CODE: usize = 56;
const CODE_HASH_DIGITS: usize = 6;
/// So many hexadecimal digits of an id's hash choose its shard.
const SHARD_HASH_DIGITS: usize = 7;
/// The operators that change one operand, of which an expression may have several.
const OPERAND_OPERATORS: [&str; 4] = ["minus-one", "plus-one", "text", "flip"];

/// Drops what a formatter may change, and double quotes, which a waiver would have to escape.
fn squeeze(code: &str) -> String {
    let mut bare = code
        .replace('"', "'")
        .replace("' '", r"'\x20'")
        .replace(char::is_whitespace, "");
    for closer in [")", "]", "}"] {
        bare = bare.replace(&format!(",{closer}"), closer);
    }
    bare.trim_end_matches([',', ';']).to_owned()
}

fn shorten(code: String) -> String {
    if code.chars().count() <= LONGEST_CODE {
        return code;
    }
    let start: String = code
        .chars()
        .take(LONGEST_CODE - CODE_HASH_DIGITS - 1)
        .collect();
    format!("{start}~{}", &sha256(code.as_bytes())[..CODE_HASH_DIGITS])
}

/// Adds `#2`, `#3` and so on to repeats.
pub fn numbered(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut counts = HashMap::new();
    let mut ids = Vec::new();
    for name in names {
        let count = counts.entry(name.clone()).or_insert(0);
        *count += 1;
        ids.push(if *count == 1 {
            name
        } else {
            format!("{name}#{count}")
        });
    }
    ids
}

/// The id of the gap for a function, macro or table that mutants say too little about.
pub fn of_opaque(name: &str) -> String {
    format!("opaque:{name}")
}

/// The ids of the waivers for all the findings in a function, and then for those in each class or
/// module around it, as `Cart::total:*` and `Cart:*`. `kind` comes before the star.
pub fn of_all_in(function: &ProbedFunction, kind: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for name in [function.local_name(), &function.name] {
        let places = std::iter::successors(Some(name), |name| {
            Some(name.rsplit_once(['.', ':'])?.0.trim_end_matches(':'))
        });
        ids.extend(places.map(|place| format!("{place}{kind}:*")));
    }
    ids
}

/// The id of the group that a mutant leads, or that is in a piece of unreached code.
pub fn of_group(leader: &str) -> String {
    format!("group:{leader}")
}

/// The id of the group of mutants that the deviation with this reason hides.
pub fn of_deviation(reason: &str) -> String {
    let words = reason.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    format!("deviation:{}", shorten(words.join("-").to_lowercase()))
}

pub fn of_code(function: &str, kind: &str, code: &str) -> String {
    let code = shorten(squeeze(code));
    if code.is_empty() {
        format!("{function}:{kind}")
    } else {
        format!("{function}:{kind}:{code}")
    }
}

/// One id for each mutant, as `price:boundary:age>=65` or `price:plus-one:65@age>=65`.
pub fn of_mutants(inventory: &Inventory) -> Vec<String> {
    numbered(
        inventory
            .mutants
            .iter()
            .map(|mutant| name(inventory, mutant)),
    )
}

fn name(inventory: &Inventory, mutant: &Mutant) -> String {
    let function = &inventory.functions[mutant.function];
    let text = &inventory.files[function.file].text;
    let original = squeeze(text.get(mutant.span.clone()).unwrap_or_default());
    // A whole body is named by what replaces it, so that edits inside it keep the id.
    let mut code = match mutant.operator.as_str() {
        "body" => squeeze(&mutant.replacement),
        _ => squeeze(&mutant.context),
    };
    if OPERAND_OPERATORS.contains(&mutant.operator.as_str()) && original.len() < code.len() {
        code = format!("{original}@{code}");
    }
    of_code(&function.name, &mutant.operator, &code)
}

/// Whether part `index` of `count` tries `id`. This must not depend on what a shard's search found.
pub fn is_in_shard(id: &str, (index, count): (usize, usize)) -> bool {
    if count == 1 {
        return true;
    }
    let hash = usize::from_str_radix(&sha256(id.as_bytes())[..SHARD_HASH_DIGITS], 16);
    hash.is_ok_and(|hash| hash % count + 1 == index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_outlives_reformatting_but_tells_a_space_from_an_empty_text() {
        let id = |code| of_code("f", "call", code);
        assert_eq!(id("g(\n    a,\n    \"b\",\n);"), "f:call:g(a,'b')");
        assert_ne!(id("g(' ')"), id("g('')"));
    }

    #[test]
    fn long_code_that_differs_only_at_its_end_has_two_short_ids() {
        let [first, second] = ["a", "b"].map(|end| shorten("x".repeat(200) + end));
        assert_ne!(first, second);
        assert_eq!(first.len(), LONGEST_CODE);
    }

    #[test]
    fn each_id_is_in_exactly_one_shard() {
        for id in numbered(vec!["f:flip".to_owned(); 50]) {
            let shards = (1..=3).filter(|&index| is_in_shard(&id, (index, 3)));
            assert_eq!(shards.count(), 1, "{id}");
        }
    }
}
