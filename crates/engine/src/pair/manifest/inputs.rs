//! Reads `[inputs]`, whose rules each narrow one part of the input. `domain::narrowing` applies
//! them.

use super::document::{ManifestLine, Node, TOP_KEYS};
use crate::pair::settings::Segment;
use num_bigint::BigInt;
use std::fmt::Display;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Pattern, same_name};

const KEYS: [&str; 6] = ["min", "max", "min_len", "max_len", "pattern", "type"];
/// Anything longer would not fit in one input.
const LARGEST_MIN_LEN: usize = 1 << 20;

/// What the manifest says of one part of the input.
#[derive(Clone)]
pub struct InputRule {
    pub line: ManifestLine,
    /// The path as the user wrote it.
    pub name: String,
    pub path: Vec<Segment>,
    /// Whether it is for every function of the manifest that has such a parameter.
    pub is_common: bool,
    /// `min` and `max`.
    pub bounds: [Option<Bound>; 2],
    /// `min_len` and `max_len`.
    pub lengths: [Option<usize>; 2],
    pub pattern: Option<Pattern>,
    /// `type`, which is an annotation in the scripting language.
    pub annotation: Option<String>,
}

#[derive(Clone)]
pub struct Bound {
    /// The nearest float.
    pub nearest: f64,
    /// The exact number, if it was written as an integer.
    pub whole: Option<BigInt>,
}

pub(super) fn read(table: Node<'_>, rules: &mut Vec<InputRule>) -> Result<()> {
    for entry in table.entries()? {
        if TOP_KEYS.contains(&entry.key) && !entry.value.is_table() {
            return Err(entry.unknown(table.key, &[]));
        }
        read_rule(entry.key.to_owned(), entry, rules)?;
    }
    Ok(())
}

/// A dotted key without quotes makes nested tables, so a table inside a rule is a field, whatever
/// its name.
fn read_rule(name: String, node: Node<'_>, rules: &mut Vec<InputRule>) -> Result<()> {
    let entries = node
        .entries()
        .map_err(|_| node.expected("a table such as { min = 0, max = 9 }"))?;
    let (fields, settings): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| entry.value.is_table());
    if !settings.is_empty() || fields.is_empty() {
        let path = Segment::path(&name).filter(|path| matches!(path[0], Segment::Name(_)));
        let problem =
            format!("`{name}` is no path such as `order`, `order.price` or `orders[].price`");
        let mut rule = InputRule {
            line: node.line(),
            name: name.clone(),
            path: path.ok_or_else(|| node.error(problem))?,
            is_common: false,
            bounds: [None, None],
            lengths: [None, None],
            pattern: None,
            annotation: None,
        };
        for setting in settings {
            rule.set(setting)?;
        }
        // A function's own rule takes the place of the one for all functions.
        rules.retain(|earlier| !earlier.is_common || earlier.path != rule.path);
        rules.push(rule);
    }
    for field in fields {
        read_rule(format!("{name}.{}", field.key), field, rules)?;
    }
    Ok(())
}

impl InputRule {
    /// Whether the rule is about this parameter, or a part of it.
    pub fn is_for(&self, parameter: &str) -> bool {
        matches!(&self.path[0], Segment::Name(own) if same_name(own, parameter))
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.line
            .error(format!("in [inputs], `{}`: {problem}", self.name))
    }

    fn set(&mut self, node: Node<'_>) -> Result<()> {
        let bound = || {
            Ok(Some(Bound {
                nearest: node.number()?,
                whole: node.as_integer(),
            }))
        };
        match node.key {
            "min" => self.bounds[0] = bound()?,
            "max" => self.bounds[1] = bound()?,
            "min_len" if node.count()? > LARGEST_MIN_LEN => {
                return Err(node.expected(&format!("at most {LARGEST_MIN_LEN}")));
            }
            "min_len" => self.lengths[0] = Some(node.count()?),
            "max_len" => self.lengths[1] = Some(node.count()?),
            "pattern" => {
                let invalid = |error| {
                    node.error(format!(
                        "this is no pattern that the regex crate reads:\n{error}"
                    ))
                };
                self.pattern = Some(Pattern::new(&node.text()?).map_err(invalid)?);
            }
            "type" => self.annotation = Some(node.words()?),
            _ => return Err(node.unknown(&self.name, &KEYS)),
        }
        Ok(())
    }
}
