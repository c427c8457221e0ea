//! Groups a function's parameters, and tells its arguments from its results by what the other side
//! takes.

use super::names::{is_length, is_output};
use crate::ast::Node;
use crate::program::Definition;
use crate::tokens;
use crate::types::{Kind, Type, Types, enumerators};
use crate::unit::Unit;
use twinfuzz_value::{Signature, same_name};

/// A parameter, with the length that follows it if it has one.
pub struct Group<'a> {
    /// Its position among the parameters.
    pub at: usize,
    pub name: String,
    pub of: Type<'a>,
    /// The size that it is declared with, as in `uint8_t key[16]`.
    pub declared_size: Option<usize>,
    /// The most that its length can be.
    pub most: Option<i128>,
    pub is_output: bool,
}

impl<'a> Group<'a> {
    pub fn target(&self) -> Option<&Type<'a>> {
        match &self.of.kind {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// Whether the function can write to what it points to. A list of strings counts as read.
    pub fn is_writable(&self) -> bool {
        self.target().is_some_and(|it| !it.is_const)
    }
}

/// With `has_status` and no partner, the pointers at the end are results.
pub fn groups<'a>(
    function: &Definition<'a>,
    text: &str,
    types: &Types<'a>,
    partner: Option<&Signature>,
    has_status: bool,
) -> Vec<Group<'a>> {
    let nodes = function.node.children("ParmVarDecl").enumerate();
    let single = |(at, node): (usize, &Node)| Group {
        at,
        name: if node.name.is_empty() {
            format!("arg{at}")
        } else {
            node.name.clone()
        },
        of: types.of_node(node),
        declared_size: declared_size(node, text, function.unit),
        most: None,
        is_output: false,
    };
    let mut groups: Vec<_> = nodes.map(single).collect();
    let theirs = partner.map_or(&[][..], |it| &it.parameters);
    let is_theirs = |name: &str| theirs.iter().any(|it| same_name(&it.name, name));
    let is_ours = |name: &str| groups.iter().any(|it| same_name(&it.name, name));
    let wanted = theirs
        .iter()
        .filter(|it| !it.has_default || is_ours(&it.name))
        .count();

    // A string or a struct needs no length, so those are the first to leave theirs to the other side.
    let mut pairs: Vec<usize> = (1..groups.len()).collect();
    pairs.retain(|&at| {
        let (pointer, next) = (&groups[at - 1], &groups[at]);
        let is_open = pointer.target().is_some() && pointer.declared_size.is_none();
        is_open && is_length(&next.name, &next.of.kind) && !is_theirs(&next.name)
    });
    let needs_none = |at: &usize| {
        let target = groups[at - 1].target().map(|it| &it.kind);
        matches!(target, Some(Kind::Char { .. } | Kind::Struct(..)))
    };
    while groups.len() - pairs.len() < wanted
        && let Some(spared) = pairs.iter().position(needs_none)
    {
        pairs.remove(spared);
    }
    for &at in pairs.iter().rev() {
        let length = groups.remove(at);
        groups[at - 1].most = length.of.kind.range(None).map(|it| *it.end());
    }

    let surplus = match partner {
        Some(_) => groups.len().saturating_sub(wanted),
        None if has_status => groups
            .iter()
            .skip(1)
            .rev()
            .take_while(|it| it.is_writable())
            .count(),
        None => 0,
    };
    let mut candidates: Vec<_> = groups
        .iter_mut()
        .filter(|it| it.is_writable() && !is_theirs(&it.name))
        .collect();
    candidates.sort_by_key(|it| (is_output(&it.name), it.at));
    candidates
        .into_iter()
        .rev()
        .take(surplus)
        .for_each(|it| it.is_output = true);
    groups
}

/// The tree has only the pointer that an array parameter decays to, so its size is read from the
/// parameter's own tokens.
fn declared_size(parameter: &Node, text: &str, unit: &Unit) -> Option<usize> {
    let [first, last] = parameter.ends?;
    let span = first.at.offset..last.at.offset + last.at.length;
    let words: Vec<_> = tokens::within(text, &span).map(|it| it.text).collect();
    let ([.., "[", size, "]"] | [.., "[", "static", size, "]"]) = words[..] else {
        return None;
    };
    let mut size = size;
    // A macro may name another, and even itself.
    for _ in 0..8 {
        if let Some(defined) = unit.preprocessed.macros.get(size) {
            size = defined.text.trim_matches(['(', ')']);
        }
    }
    let enums = unit
        .tree
        .declarations
        .iter()
        .filter(|it| it.kind == "EnumDecl");
    match enums.flat_map(enumerators).find(|it| it.0 == size) {
        Some((_, value, _)) => value.try_into().ok(),
        None => size.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok(),
    }
}
