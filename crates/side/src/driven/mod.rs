//! What F# and Lean sides share: each is compiled by its own compiler, and served by a driver of ours.

mod source;

pub use source::Source;

use crate::process::{Protocol, Server};
use crate::worker::Program;
use crate::{
    BuildContext, BuildRequest, Execution, Frontend, Instrumentation, Inventory, Members, Side,
    Target, literals,
};
use serde::Deserialize;
use std::path::Path;
use std::sync::Arc;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_value::Signature;

/// The frontend of a language that supplies only a function which compiles a file and a driver for it.
pub struct Driven(pub fn(&BuildRequest, &BuildContext) -> Result<Compiled>);

impl Frontend for Driven {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        let functions = self.0(&listing(target), context)?.description.functions;
        Ok(Members {
            functions,
            ..Members::default()
        })
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        Ok(self.0(request, context)?.sides(request, context))
    }
}

/// What a language makes of a request.
pub struct Compiled {
    /// A regular expression for the language's comments, whose numbers and texts are no constants.
    pub comments: &'static str,
    /// The target's file first.
    pub sources: Vec<Source>,
    pub description: Description,
    /// A driver for each of the request's functions.
    pub drivers: Vec<Program>,
}

/// What a driver says of a file.
#[derive(Deserialize)]
pub struct Description {
    /// The public ones.
    pub functions: Vec<String>,
    /// Of the request's functions.
    signatures: Vec<Result<serde_json::Value, String>>,
}

/// A request for no function. Its build still tells which there are.
fn listing(target: &Target) -> BuildRequest {
    let (functions, overlay) = Default::default();
    BuildRequest {
        target: target.clone(),
        functions,
        instrumentation: Instrumentation::Plain,
        overlay,
    }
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
    /// One for each of the request's functions.
    fn sides(self, request: &BuildRequest, context: &BuildContext) -> Vec<Result<Side>> {
        let Self {
            comments,
            sources,
            description,
            drivers,
        } = self;
        let (language, root) = (request.target.language, &context.root);
        let file = sources[0].shown(root);
        let opaque = format!("{file} is {}", language.name);
        let side =
            |function: &str, described: Result<serde_json::Value, String>, driver: Program| {
                let described = described.context(|| &file)?;
                let (constants, patterns) = literals::mine(comments, &sources, function);
                let program = Program {
                    folder: Some(request.target.folder.clone()),
                    ..driver
                };
                let server = Server {
                    program,
                    protocol: Protocol::Tokens,
                    _mirror: None,
                };
                let inventory = Inventory::of_opaque_side(opaque.clone());
                Ok(Side {
                    language,
                    signature: Some(
                        Signature::from_description(&described.to_string()).map_err(Error::Bug)?,
                    ),
                    execution: Execution::Process {
                        program: server,
                        own_names: true,
                    },
                    sources: sources.iter().map(|source| source.digest(root)).collect(),
                    scope: sources.iter().map(|source| source.shown(root)).collect(),
                    constants,
                    patterns,
                    ships_overflow_checks: false,
                    inventory: Arc::new(move || Ok(inventory.clone())),
                })
            };
        let functions = request
            .functions
            .iter()
            .zip(description.signatures)
            .zip(drivers);
        functions
            .map(|((function, described), driver)| side(function, described, driver))
            .collect()
    }
}
