//! What the languages that a driver serves have in common, such as F# and Lean.
//!
//! Such a language compiles the user's file with its own compiler, beside a driver of ours. The
//! driver describes the file's functions once, and then serves one of them over the [line
//! protocol](crate::process). [`Driven`] makes sides of that.

mod literals;
mod source;

pub use source::Source;

use crate::inventory::Inventory;
use crate::language::{
    BuildContext, BuildRequest, Execution, Frontend, Instrumentation, Side, Target,
};
use crate::members::Members;
use crate::process::{Protocol, Server};
use crate::worker::Program;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_value::Signature;

/// The frontend of a language that supplies only a function which compiles a file and a driver for
/// it.
pub struct Driven(pub fn(&BuildRequest, &BuildContext) -> Result<Compiled>);

impl Frontend for Driven {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        // A build of no function still tells which there are.
        let request = BuildRequest {
            manifest_types: Default::default(),
            conventions: Default::default(),
            target: target.clone(),
            functions: Vec::new(),
            instrumentation: Instrumentation::Plain,
            overlay: BTreeMap::new(),
        };
        let functions = self.0(&request, context)?.description.functions;
        Ok(Members {
            functions,
            ..Members::default()
        })
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        let compiled = self.0(request, context)?;
        let functions = request
            .functions
            .iter()
            .zip(&compiled.description.signatures);
        let sides = functions
            .zip(&compiled.drivers)
            .map(|((function, signature), driver)| {
                compiled.side(function, signature, driver, &request.target, &context.root)
            });
        Ok(sides.collect())
    }
}

/// What a language makes of a request.
pub struct Compiled {
    /// A regular expression for the language's comments, whose numbers and texts are no constants.
    pub comments: &'static str,
    /// The user's files, with the target's first.
    pub sources: Vec<Source>,
    pub description: Description,
    /// A driver for each of the request's functions, in their order, even for one that has no
    /// signature.
    pub drivers: Vec<Program>,
}

/// What a driver says of a file, in JSON such as
/// `{"functions": ["f", "g"], "signatures": [{"Ok": SIGNATURE}, {"Err": "why g has none"}]}`.
#[derive(Deserialize)]
pub struct Description {
    /// The names of its public functions.
    pub functions: Vec<String>,
    /// For each of the request's functions, its signature or why it has none.
    signatures: Vec<Result<serde_json::Value, String>>,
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
    fn side(
        &self,
        function: &str,
        signature: &Result<serde_json::Value, String>,
        driver: &Program,
        target: &Target,
        root: &Path,
    ) -> Result<Side> {
        let sources = &self.sources;
        let file = sources[0].shown(root);
        let signature = signature.clone().context(|| &file)?;
        let signature = Signature::from_description(&signature.to_string()).map_err(Error::Bug)?;
        let (constants, patterns) = literals::mine(self.comments, sources, function);
        let program = Program {
            folder: Some(target.folder.clone()),
            ..driver.clone()
        };
        let server = Server {
            program,
            protocol: Protocol::Tokens,
            _mirror: None,
        };
        let inventory = Inventory::of_opaque_side(format!("{file} is {}", target.language.name));
        Ok(Side {
            language: target.language,
            signature: Some(signature),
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
    }
}
