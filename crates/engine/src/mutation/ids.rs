//! Names for mutants and unreached code that outlive reformatting, moved lines and edits elsewhere.

use std::collections::HashMap;
use twinfuzz_base::digest::sha256;
use twinfuzz_side::{Inventory, Mutant};

/// Longer code is cut, and ends in a hash of the whole.
const LONGEST_CODE: usize = 56;

/// Without what a formatter may change, and without double quotes, which would need escaping in a waiver.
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
    format!(
        "{}~{}",
        code.chars().take(LONGEST_CODE - 7).collect::<String>(),
        &sha256(code.as_bytes())[..6]
    )
}

/// Adds `#2`, `#3` and so on to repeats.
pub fn numbered(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashMap::new();
    let number = |name: String| match *seen
        .entry(name.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => name,
        count => format!("{name}#{count}"),
    };
    names.into_iter().map(number).collect()
}

pub fn of_code(function: &str, kind: &str, code: &str) -> String {
    let code = shorten(squeeze(code));
    if code.is_empty() {
        format!("{function}:{kind}")
    } else {
        format!("{function}:{kind}:{code}")
    }
}

/// One for each mutant, as `price:boundary:age>=65` or `price:plus-one:65@age>=65`.
pub fn of_mutants(inventory: &Inventory) -> Vec<String> {
    let name = |mutant: &Mutant| {
        let function = &inventory.functions[mutant.function];
        let original = squeeze(
            inventory.files[function.file]
                .text
                .get(mutant.span.clone())
                .unwrap_or_default(),
        );
        let context = squeeze(if mutant.operator == "body" {
            &mutant.replacement
        } else {
            &mutant.context
        });
        // An operator is named by its expression; one of several operands, by itself too.
        let is_operand = matches!(
            &*mutant.operator,
            "minus-one" | "plus-one" | "text" | "flip"
        );
        let is_part = is_operand && original.len() < context.len();
        of_code(
            &function.name,
            &mutant.operator,
            &if is_part {
                format!("{original}@{context}")
            } else {
                context
            },
        )
    };
    numbered(inventory.mutants.iter().map(name))
}

/// Whether part `index` of `count` tries `id`. It depends on nothing that the shards' searches found.
pub fn is_in_shard(id: &str, (index, count): (usize, usize)) -> bool {
    usize::from_str_radix(&sha256(id.as_bytes())[..7], 16)
        .is_ok_and(|hash| hash % count + 1 == index)
}
