//! Reads `[inputs]`.

use super::document::{Node, Origin};
use crate::pair::Segment;
use num_bigint::BigInt;
use twinfuzz_base::error::Result;
use twinfuzz_value::Pattern;

const KEYS: [&str; 6] = ["min", "max", "min_len", "max_len", "pattern", "type"];
/// Anything longer would not fit in one input.
const LONGEST: usize = 1 << 20;

/// What the manifest says of one place in the input.
#[derive(Clone)]
pub struct InputRule {
    pub origin: Origin,
    /// As written.
    pub name: String,
    pub path: Vec<Segment>,
    /// Whether it is for every function of the manifest that has such a parameter.
    pub shared: bool,
    pub bounds: [Option<Bound>; 2],
    pub lengths: [Option<usize>; 2],
    pub pattern: Option<Pattern>,
    /// A Python annotation.
    pub annotation: Option<String>,
}

#[derive(Clone)]
pub struct Bound {
    pub nearest: f64,
    /// Set if it was written as an integer.
    pub whole: Option<BigInt>,
}

pub(super) fn read(table: Node<'_>, rules: &mut Vec<InputRule>) -> Result<()> {
    for entry in table.entries()? {
        if super::TOP_KEYS.contains(&entry.key) && !entry.value.is_table() {
            return Err(entry.unknown(table.key, &[]));
        }
        read_place(entry.key.to_owned(), entry, rules)?;
    }
    Ok(())
}

/// A dotted key without quotes makes nested tables, so a table inside a rule is a field, whatever its name.
fn read_place(name: String, node: Node<'_>, rules: &mut Vec<InputRule>) -> Result<()> {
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
            origin: node.origin(),
            name: name.clone(),
            path: path.ok_or_else(|| node.error(problem))?,
            shared: false,
            bounds: [None, None],
            lengths: [None, None],
            pattern: None,
            annotation: None,
        };
        settings
            .into_iter()
            .try_for_each(|setting| rule.set(setting))?;
        // A function's own rule takes the place of the one for all functions.
        rules.retain(|earlier| !earlier.shared || earlier.path != rule.path);
        rules.push(rule);
    }
    fields
        .into_iter()
        .try_for_each(|field| read_place(format!("{name}.{}", field.key), field, rules))
}

impl InputRule {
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
            "min_len" if node.count()? > LONGEST => {
                return Err(node.expected(&format!("at most {LONGEST}")));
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
