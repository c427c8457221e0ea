//! Mines the numbers and texts of the code that a function reaches, for the search.

use crate::ast::Node;
use crate::program::Definition;
use crate::tokens;
use crate::types::enumerators;
use std::collections::{HashMap, HashSet};
use twinfuzz_value::Value;

const MOST_CONSTANTS: usize = 2000;

/// The constants of `definitions`, in their order and without repeats.
pub fn mine(definitions: &[Definition<'_>]) -> Vec<Value> {
    let mut enumerated = HashMap::new();
    let mut units = HashSet::new();
    for definition in definitions.iter().filter(|it| units.insert(&it.unit.key)) {
        let declarations = definition
            .unit
            .tree
            .declarations
            .iter()
            .flat_map(Node::descendants);
        let values = declarations
            .filter(|it| it.kind == "EnumDecl")
            .flat_map(enumerators);
        enumerated.extend(values.map(|(name, value, _)| (name, value)));
    }
    let nodes = definitions.iter().flat_map(|it| it.node.descendants());
    let values = nodes.flat_map(|node| values_of(node, &enumerated));
    let mut seen = HashSet::new();
    values
        .filter(|it| seen.insert(it.clone()))
        .take(MOST_CONSTANTS)
        .collect()
}

fn values_of(node: &Node, enumerated: &HashMap<&str, i128>) -> Vec<Value> {
    let number = |node: &Node| match &*node.kind {
        "IntegerLiteral" | "CharacterLiteral" => node.value.parse().ok().map(Value::Int),
        "FloatingLiteral" => node.value.parse().ok().map(Value::Float),
        "DeclRefExpr" if node.is_constant() => enumerated.get(&*node.name).copied().map(Value::Int),
        _ => None,
    };
    match (&*node.kind, &node.inner[..]) {
        ("StringLiteral", _) => {
            let text = String::from_utf8(tokens::unquoted(&node.value));
            vec![text.map_or_else(|it| Value::Bytes(it.into_bytes()), Value::Text)]
        }
        ("CharacterLiteral", _) => {
            let letter = node.value.parse().ok().filter(u8::is_ascii);
            let text = letter.map(|it| Value::Text(char::from(it).into()));
            text.into_iter().chain(number(node)).collect()
        }
        ("UnaryOperator", [operand]) if node.detail == "-" => match number(operand.bare()) {
            Some(Value::Int(it)) => vec![Value::Int(-it)],
            Some(Value::Float(it)) => vec![Value::Float(-it)],
            _ => Vec::new(),
        },
        _ => Vec::from_iter(number(node)),
    }
}
