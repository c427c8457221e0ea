//! Joins a pyo3 module, built from the side's `crate`, to the Python side that imports it.
//!
//! The Rust frontend builds it with probes and mutants of its own. The side's inventory lists those
//! first, and the ids of the Python code follow them.

use twinfuzz_base::error::Result;
use twinfuzz_rust::Extension;
use twinfuzz_side::Side;
use twinfuzz_value::{MemberKind, Shape, Signature};

/// Gives the first id that is left for the Python code. Id 0 means "no mutant", so it is never
/// used.
pub fn first_free_id(extension: Option<&Extension>) -> Result<u32> {
    let Some(extension) = extension else {
        return Ok(1);
    };
    let inventory = (extension.inventory)()?;
    let functions = inventory.functions.iter().map(|function| function.probe);
    let blocks = inventory.blocks.iter().map(|block| block.probe);
    let mutants = inventory
        .mutants
        .iter()
        .map(|mutant| mutant.probe.max(mutant.switch.unwrap_or(0)));
    Ok(functions.chain(blocks).chain(mutants).max().unwrap_or(0) + 1)
}

/// Adds the extension's sources and dictionary to a side. If the target is itself the extension's
/// function or class `compiled_name`, its parameters get their Rust types, since Python knows none.
pub fn merge(side: &mut Side, extension: &Extension, compiled_name: Option<&str>) {
    side.sources.extend(extension.sources.clone());
    side.scope.extend(extension.scope.iter().cloned());
    side.constants.extend(extension.constants.iter().cloned());
    side.patterns.extend(extension.patterns.iter().cloned());
    side.ships_overflow_checks = extension.ships_overflow_checks;
    let Some((signature, name)) = side.signature.as_mut().zip(compiled_name) else {
        return;
    };
    if let Some(in_rust) = extension.signatures.get(name) {
        add_types(signature, in_rust);
    }
    for member in signature.class.iter_mut().flat_map(|it| &mut it.members) {
        let in_rust = match member.kind {
            MemberKind::Constructor => extension.signatures.get(name),
            MemberKind::Setter => {
                let attribute = member.name.strip_prefix("set_").unwrap_or(&member.name);
                extension.signatures.get(&format!("{name}.{attribute}="))
            }
            _ => extension.signatures.get(&format!("{name}.{}", member.name)),
        };
        let (Ok(signature), Some(in_rust)) = (&mut member.signature, in_rust) else {
            continue;
        };
        // Python has its own names for these parameters, which follow any receiver.
        if matches!(member.kind, MemberKind::Operator | MemberKind::Setter) {
            let typed = in_rust.parameters.iter().rev();
            for (parameter, typed) in signature.parameters.iter_mut().rev().zip(typed) {
                parameter.name.clone_from(&typed.name);
            }
        }
        add_types(signature, in_rust);
    }
}

fn add_types(signature: &mut Signature, in_rust: &Signature) {
    signature.text.clone_from(&in_rust.text);
    signature.fallible = in_rust.fallible;
    for parameter in &mut signature.parameters {
        let mut in_rust = in_rust.parameters.iter();
        if matches!(parameter.shape, Shape::Any)
            && let Some(typed) = in_rust.find(|typed| typed.name == parameter.name)
        {
            // pyo3 copies a typed argument, so only an untyped one can be changed by the call.
            parameter.mutable = matches!(typed.shape, Shape::Any);
            parameter.takes_object |= typed.takes_object;
            parameter.shape = typed.shape.clone();
            parameter.unvalidated = typed.shape.clone();
        }
    }
}
