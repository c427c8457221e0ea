//! Input-to-state replacement: finds one operand of a comparison in the input, and puts the other
//! in its place.
//!
//! If `"id=17"` led to the comparison `17 == 4096`, it proposes `"id=4096"`, and also `"id=4095"`
//! and `"id=4097"` in case the comparison was one of order. Each way to find an operand is a row of
//! `Replacement` in `strategies.rs`.

mod computed;
mod numbers;
mod strings;

use crate::search::calls::{CALLS_FIELD, MOST_CALLS, MOST_OPERAND_CALLS};
use crate::search::generate::Generator;
use crate::search::parts::{self, Part};
use crate::search::state::Proposals;
use crate::search::strategies::{Replacement, StrategySet};
use std::ops::Range;
use twinfuzz_value::{Shape, Value};
use twinfuzz_wire::operands::Operands;

const MAX_OCCURRENCES: usize = 64;
/// Guesses get at least one part in this many of the proposals, however many matches there are.
const GUESS_SHARE: usize = 4;
/// How many edits are applied for each proposal that is wanted, as some leave the domain.
const TRIES_PER_PROPOSAL: usize = 3;

/// A change to one part of the input.
enum Edit {
    Set(Value),
    /// Puts new bytes in place of a range of a string's.
    Splice(Range<usize>, Vec<u8>),
    Resize {
        length: usize,
        wanted: usize,
        pivot: usize,
    },
    /// Replaces these bytes in every text, so that parts which refer to each other still do.
    ReplaceEverywhere {
        from: Vec<u8>,
        to: Vec<u8>,
    },
    /// Sets every part that is equal to this one.
    SetAllEqual(Value),
    /// Sets the parts with these indices, whichever part the edit is filed under.
    SetSeveral(Vec<(usize, Value)>),
}

/// Edits, each with the strategy that proposed it and the index of its part.
struct Edits {
    list: Vec<(Replacement, usize, Edit)>,
    disabled: StrategySet,
}

impl Edits {
    fn push(&mut self, strategy: Replacement, part: usize, edit: Edit) {
        if !self.disabled.contains(strategy) {
            self.list.push((strategy, part, edit));
        }
    }

    fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

/// Proposes replacements in one input.
pub struct Replacer<'a> {
    domain: &'a Shape,
    input: &'a Value,
    parts: &'a [Part<'a>],
    generator: &'a mut Generator,
    /// Edits where the input holds the operand.
    matches: Edits,
    /// Less likely edits, which guess at how the operand was computed.
    guesses: Edits,
}

impl<'a> Replacer<'a> {
    pub fn new(
        domain: &'a Shape,
        input: &'a Value,
        parts: &'a [Part<'a>],
        generator: &'a mut Generator,
    ) -> Self {
        let edits = || Edits {
            list: Vec::new(),
            disabled: generator.disabled,
        };
        Self {
            domain,
            input,
            parts,
            matches: edits(),
            guesses: edits(),
            generator,
        }
    }

    /// About `most` inputs on which the comparison may be met. With `also_beside`, some of them aim
    /// just beside equality, or add what is sought beside what is there.
    pub fn propose(&mut self, operands: Operands<'_>, most: usize, also_beside: bool) -> Proposals {
        match operands {
            Operands::Integers { left, right, width } => {
                self.integers(left, right, width, also_beside)
            }
            Operands::Floats { left, right } => self.floats(left, right),
            Operands::Strings {
                left,
                right,
                relation,
            } => self.strings(left, right, relation, also_beside),
        }
        let matches = std::mem::take(&mut self.matches.list);
        let guesses = std::mem::take(&mut self.guesses.list);
        let mut proposals = self.sample(matches, most);
        let room = (most - proposals.inputs().len()).max(most.div_ceil(GUESS_SHARE));
        proposals.append(self.sample(guesses, room));
        proposals
    }

    fn sample(&mut self, mut edits: Vec<(Replacement, usize, Edit)>, most: usize) -> Proposals {
        self.generator.rng.shuffle(&mut edits);
        let mut proposals = Proposals::default();
        for (strategy, part, edit) in edits.into_iter().take(TRIES_PER_PROPOSAL * most) {
            if proposals.inputs().len() == most {
                break;
            }
            if let Some(input) = self.apply(part, edit) {
                proposals.push(input, StrategySet::of(strategy));
            }
        }
        proposals
    }

    /// How long the part at `path` may be made. Only a list of calls has a limit of its own.
    fn most_elements(&self, path: &[usize]) -> usize {
        let Some((&CALLS_FIELD, outer)) = path.split_last() else {
            return usize::MAX;
        };
        let holder = outer
            .iter()
            .try_fold(self.input, |value, &at| parts::child(value, at));
        match holder.and_then(Value::as_sequence) {
            Some(_) if outer.is_empty() => MOST_CALLS,
            Some(_) => MOST_OPERAND_CALLS,
            None => usize::MAX,
        }
    }

    /// The edited input, if it is another member of the domain.
    fn apply(&self, part: usize, edit: Edit) -> Option<Value> {
        let Part { path, value, .. } = &self.parts[part];
        let with = |new| parts::replaced(self.input, path, new);
        let edited = match edit {
            Edit::Set(new) => with(new),
            Edit::Splice(range, new) => with(parts::spliced(value, range, &new)?),
            Edit::Resize {
                length,
                wanted,
                pivot,
            } => {
                // Mutators may yet double the part.
                let copies = 2.0 * wanted as f64 / length.max(1) as f64;
                if !parts::fit_in_an_input(value, copies) || wanted > self.most_elements(path) {
                    return None;
                }
                with(parts::resized(value, length, wanted, pivot))
            }
            Edit::ReplaceEverywhere { from, to } => {
                let from = String::from_utf8(from).ok()?;
                let to = String::from_utf8(to).ok()?;
                parts::with_texts(self.input, &|text| text.replace(&from, &to))
            }
            Edit::SetSeveral(values) => {
                let mut edited = self.input.clone();
                for (part, new) in values {
                    parts::replace(&mut edited, &self.parts[part].path, new);
                }
                edited
            }
            Edit::SetAllEqual(new) => {
                let mut edited = self.input.clone();
                for equal in self.parts.iter().filter(|part| part.value == *value) {
                    parts::replace(&mut edited, &equal.path, new.clone());
                }
                edited
            }
        };
        (edited != *self.input && self.domain.contains(&edited)).then_some(edited)
    }
}

/// Where `string` has `sought`, in either case, since code often folds case before it compares.
fn occurrences<'a>(string: &'a [u8], sought: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    let starts = 0..(string.len() + 1).saturating_sub(sought.len());
    starts
        .map(|at| at..at + sought.len())
        .filter(|range| sought.is_empty() || string[range.start].eq_ignore_ascii_case(&sought[0]))
        .filter(|range| string[range.clone()].eq_ignore_ascii_case(sought))
        .take(MAX_OCCURRENCES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::testing::{domain_of, generator, input_of};
    use serde_json::{Value as Json, json};
    use twinfuzz_wire::operands::Relation;

    fn integers(left: i128, right: i128) -> Operands<'static> {
        Operands::Integers {
            left,
            right,
            width: 0,
        }
    }

    fn strings(left: &'static str, right: &'static str, relation: Relation) -> Operands<'static> {
        Operands::Strings {
            left: left.as_bytes(),
            right: right.as_bytes(),
            relation,
        }
    }

    #[test]
    fn each_strategy_proposes_what_it_is_for_unless_it_is_switched_off() {
        let cases: [(&str, Json, Operands<'_>, Json); _] = [
            ("integer", json!(17), integers(17, 4096), json!(4096)),
            (
                "float",
                json!(0.5),
                Operands::Floats {
                    left: 0.5,
                    right: 2.25,
                },
                json!(2.25),
            ),
            ("length", json!("xx"), integers(2, 5), json!("xxxxx")),
            (
                "numeral",
                json!("id=17"),
                integers(17, 4096),
                json!("id=4096"),
            ),
            ("encoded", json!("A"), integers(0x41, 0xe9), json!("é")),
            ("shift", json!(10), integers(110, 500), json!(400)),
            ("pieces", json!("xx-y"), integers(2, 4), json!("xxxx-y")),
            (
                "last-digits",
                json!("#5000"),
                integers(53, 90),
                json!("#5037"),
            ),
            ("factors", json!(6), integers(42, 77), json!(11)),
            (
                "string",
                json!("GET /"),
                strings("get", "PUT", Relation::Equal),
                json!("PUT /"),
            ),
            (
                "add-field",
                json!("ab:1"),
                strings("ab", "cd", Relation::Equal),
                json!("ab:1=cd:1"),
            ),
            (
                "affix",
                json!("x"),
                strings("x", ".json", Relation::Suffix),
                json!("x.json"),
            ),
            (
                "substring",
                json!("x"),
                strings("x", "draft", Relation::Contains),
                json!("draftx"),
            ),
            (
                "pattern",
                json!("x"),
                strings("x", "v{3}", Relation::Pattern),
                json!("vvv"),
            ),
        ];
        let mut untested = StrategySet::parse("replace").unwrap().names();
        for (name, argument, operands, expected) in cases {
            let name = format!("replace.{name}");
            untested.retain(|other| *other != name);
            let kind = match &argument {
                Json::String(_) => "text",
                number if number.is_f64() => "float",
                _ => "int",
            };
            let domain = domain_of(&[json!({"kind": kind})]);
            let [input, expected] =
                [argument, expected].map(|argument| input_of(&domain, &[argument]));
            let parts = parts::parts(&domain, &input);
            let proposed = |disabled: &str| {
                let mut generator = generator(&domain);
                generator.disabled = StrategySet::parse(disabled).unwrap();
                let mut replacer = Replacer::new(&domain, &input, &parts, &mut generator);
                Vec::from_iter(
                    (0..10).flat_map(|_| replacer.propose(operands, 50, true).inputs().to_vec()),
                )
            };
            let mut others = StrategySet::parse("replace").unwrap().names();
            others.retain(|other| *other != name);
            assert!(proposed(&others.join(",")).contains(&expected), "{name}");
            assert_eq!(proposed("replace"), [], "{name}");
        }
        assert_eq!(untested, [""; 0]);
    }
}
