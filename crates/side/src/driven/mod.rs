//! What F# and Lean sides share: each is compiled by its own compiler, and served by a driver of ours.

mod source;

pub use source::Source;

use crate::process::{Protocol, Server};
use crate::{Execution, Frontend, Instrumentation, Inventory, Members, Order, Side, Target, Workshop, literals};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_value::Signature;
use crate::worker::Program;
use serde::Deserialize;
use std::path::Path;
use std::sync::Arc;

/// The frontend of a language that supplies only a function which compiles a file and a driver for it.
pub struct Driven(pub fn(&Order, &Workshop) -> Result<Compiled>);

impl Frontend for Driven {
    fn members(&self, target: &Target, workshop: &Workshop) -> Result<Members> {
        let functions = self.0(&listing(target), workshop)?.description.functions;
        Ok(Members { functions, ..Members::default() })
    }

    fn build(&self, order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
        Ok(self.0(order, workshop)?.sides(order, workshop))
    }
}

/// What a language makes of an order.
pub struct Compiled {
    /// A regular expression for the language's comments, whose numbers and texts are no constants.
    pub comments: &'static str,
    /// The target's file first.
    pub sources: Vec<Source>,
    pub description: Description,
    /// A driver for each of the order's functions.
    pub drivers: Vec<Program>,
}

/// What a driver says of a file.
#[derive(Deserialize)]
pub struct Description {
    /// The public ones.
    pub functions: Vec<String>,
    /// Of the order's functions.
    signatures: Vec<Result<serde_json::Value, String>>,
}

/// An order for no function. Its build still tells which there are.
fn listing(target: &Target) -> Order {
    let (functions, overlay) = Default::default();
    Order { target: target.clone(), functions, instrumentation: Instrumentation::Plain, overlay }
}

impl Description {
    pub const FILE: &str = "description.json";

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE);
        let damaged = || format!("{} is damaged: delete its folder", path.display());
        serde_json::from_slice(&std::fs::read(&path).context(damaged)?).context(damaged)
    }
}

impl Compiled {
    /// One for each of the order's functions.
    fn sides(self, order: &Order, workshop: &Workshop) -> Vec<Result<Side>> {
        let Self { comments, sources, description, drivers } = self;
        let (language, root) = (order.target.language, &workshop.root);
        let file = sources[0].shown(root);
        let opaque = format!("{file} is {}", language.name);
        let side = |function: &str, described: Result<serde_json::Value, String>, driver: Program| {
            let described = described.context(|| &file)?;
            let (constants, patterns) = literals::mine(comments, &sources, function);
            let program = Program { folder: Some(order.target.folder.clone()), ..driver };
            let server = Server { program, protocol: Protocol::Tokens, _mirror: None };
            let inventory = Inventory::of_opaque_side(opaque.clone());
            Ok(Side {
                language,
                signature: Some(Signature::from_description(&described.to_string()).map_err(Error::Bug)?),
                execution: Execution::Process { program: server, own_names: true },
                sources: sources.iter().map(|source| source.digest(root)).collect(),
                scope: sources.iter().map(|source| source.shown(root)).collect(),
                constants,
                patterns,
                ships_overflow_checks: false,
                inventory: Arc::new(move || Ok(inventory.clone())),
            })
        };
        let functions = order.functions.iter().zip(description.signatures).zip(drivers);
        functions.map(|((function, described), driver)| side(function, described, driver)).collect()
    }
}
