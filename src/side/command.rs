//! A side that is the user's own command, in any language.

use super::cache::sha256;
use super::{Execution, Inventory, Language, Location, Order, Side, Workshop};
use crate::error::{Error, Result};
use crate::worker::Program;
use std::sync::Arc;

pub fn build(order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
    let folder = &order.target.folder;
    let words = match &order.target.location {
        Location::Command(words) if !words.is_empty() => words,
        _ => return Err(Error::User("the command is empty: write it as [\"node\", \"driver.js\"]".into())),
    };
    if !order.overlay.is_empty() {
        return Err(Error::User("a patch cannot be applied to a command, as twinfuzz does not build it".into()));
    }
    let program = Program {
        path: if words[0].contains('/') { folder.join(&words[0]) } else { words[0].clone().into() },
        arguments: words[1..].iter().map(Into::into).collect(),
        environment: vec![("PYTHONHASHSEED".into(), "0".into()), ("PYTHONUNBUFFERED".into(), "1".into())],
        folder: Some(folder.clone()),
    };
    // The files that the command line names are all that is known of its sources.
    let files = words.iter().filter_map(|word| folder.join(word).canonicalize().ok()).filter(|path| path.is_file());
    let sources = files.filter_map(|path| {
        let shown = path.strip_prefix(&workshop.root).ok()?.display().to_string();
        Some((shown, sha256(&std::fs::read(&path).ok()?)))
    });
    let opaque = format!("the command `{}` cannot be mutated", words.join(" "));
    let side = Side {
        language: Language::Command,
        signature: None,
        execution: Execution::Process { program, own_names: false },
        sources: sources.collect(),
        scope: vec![words.join(" ")],
        constants: Vec::new(),
        patterns: Vec::new(),
        inventory: Arc::new(move || Ok(Inventory { opaque: Some(opaque.clone()), ..Inventory::default() })),
    };
    Ok(vec![Ok(side); order.functions.len().max(1)])
}
