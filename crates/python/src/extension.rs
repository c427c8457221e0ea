//! Joins what is known of an extension module's Rust to the Python side that imports it.

use twinfuzz_base::error::Result;
use twinfuzz_rust::Extension;
use twinfuzz_side::Side;
use twinfuzz_value::Shape;

/// The first number that the extension uses for no probe and no mutant.
pub fn first_free_number(extension: &Extension) -> Result<u32> {
    let inventory = (extension.inventory)()?;
    let functions = inventory.functions.iter().map(|function| function.probe);
    let blocks = inventory.blocks.iter().map(|block| block.probe);
    let mutants = inventory
        .mutants
        .iter()
        .map(|mutant| mutant.probe.max(mutant.switch.unwrap_or(0)));
    Ok(functions.chain(blocks).chain(mutants).max().unwrap_or(0) + 1)
}

/// `compiled_name` is the function's own name, if it is one of the extension's.
pub fn merge(side: &mut Side, extension: &Extension, compiled_name: Option<&str>) {
    side.sources.extend(extension.sources.clone());
    side.scope.extend(extension.scope.iter().cloned());
    side.constants.extend(extension.constants.iter().cloned());
    side.patterns.extend(extension.patterns.iter().cloned());
    side.ships_overflow_checks = extension.ships_overflow_checks;
    let in_rust = compiled_name.and_then(|name| extension.signatures.get(name));
    let Some((signature, in_rust)) = side.signature.as_mut().zip(in_rust) else {
        return;
    };
    signature.text.clone_from(&in_rust.text);
    signature.fallible = in_rust.fallible;
    for parameter in signature
        .parameters
        .iter_mut()
        .filter(|parameter| matches!(parameter.shape, Shape::Any))
    {
        if let Some(typed) = in_rust
            .parameters
            .iter()
            .find(|typed| typed.name == parameter.name)
        {
            parameter.mutable = matches!(typed.shape, Shape::Any);
            parameter.shape = typed.shape.clone();
            parameter.unvalidated = typed.shape.clone();
        }
    }
}
