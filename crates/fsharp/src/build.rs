//! Builds the assembly of a request, and has the driver describe its functions.

use crate::assembly::Assembly;
use crate::files::Files;
use crate::project::Project;
use crate::sdk::Sdk;
use crate::{msbuild, standalone};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Instant;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::write;
use twinfuzz_side::driven::{Compiled, Description, Source};
use twinfuzz_side::worker::Program;
use twinfuzz_side::{BuildContext, BuildRequest};

/// A regular expression for the text that holds no constants of the code.
const COMMENTS: &str = r"//.*|\(\*[^)](?s:.*?)\*\)|#(?:load|r) .*";

pub struct Build {
    pub sdk: Sdk,
    pub assembly: Assembly,
    driver: PathBuf,
    /// The folder of the driver's description.
    described: PathBuf,
}

/// The method that the driver runs for a function, and how it calls that.
#[derive(Deserialize)]
pub struct Layout {
    /// Its compiled name, after that of its type.
    pub method: String,
    /// How many arguments the method takes. Any others go to the function that it returns.
    pub arity: usize,
    pub parameters: Vec<LaidOut>,
}

/// A parameter of the signature.
#[derive(Deserialize)]
pub struct LaidOut {
    pub name: String,
    /// How many arguments it gives. The compiler takes a tuple apart.
    pub parts: usize,
}

impl Build {
    pub fn of(request: &BuildRequest, context: &BuildContext) -> Result<Self> {
        let start = Instant::now();
        let target = Source::of(request)?;
        let sdk = Sdk::find(&context.control)?;
        let driver = sdk.driver(context)?;
        let assembly = match Project::of(&target, &sdk, context)? {
            Some(project) => msbuild::build(&project, target, &request.overlay, &sdk, context)?,
            None => standalone::build(&Files::of(target, &request.overlay)?, &sdk, context)?,
        };
        tracing::debug!(
            assembly = %assembly.path.display(),
            sources = assembly.sources.len(),
            elapsed = ?start.elapsed(),
            "built an F# assembly"
        );
        let mut build = Self {
            sdk,
            assembly,
            driver,
            described: PathBuf::new(),
        };
        build.described = build.describe(&request.functions, context)?;
        Ok(build)
    }

    fn driver_program(&self, verb: &str, functions: &[String]) -> Program {
        let fixed = [
            self.driver.as_os_str(),
            verb.as_ref(),
            self.assembly.path.as_os_str(),
            self.assembly.source.as_os_str(),
        ];
        self.sdk
            .program(fixed.into_iter().chain(functions.iter().map(OsStr::new)))
    }

    fn describe(&self, functions: &[String], context: &BuildContext) -> Result<PathBuf> {
        let driver = self.driver.display().to_string();
        let key = key(functions.iter().chain([&self.assembly.key, &driver]));
        let name = format!("fsharp/entry-{key}");
        context.cache.entry(&name, &context.control, |folder| {
            let shown = self.assembly.sources[0].shown(&context.root);
            let command = self.driver_program("describe", functions).command();
            let description = Sdk::run(command, &context.control)?
                .map_err(|failure| failure.abridged())
                .context(|| format!("cannot read the functions of {shown}"))?;
            write(&folder.join(Description::FILE), description)
        })
    }

    /// `functions` are those of the request.
    pub fn compiled(self, functions: &[String]) -> Result<Compiled> {
        let drivers = functions
            .iter()
            .map(|function| self.driver_program("serve", std::slice::from_ref(function)))
            .collect();
        Ok(Compiled {
            comments: COMMENTS,
            sources: self.assembly.sources,
            description: Description::read(&self.described)?,
            drivers,
        })
    }

    /// The layout of each of the request's functions that exists.
    pub fn layouts(&self) -> Result<BTreeMap<String, Layout>> {
        #[derive(Deserialize)]
        struct Described {
            layouts: BTreeMap<String, Layout>,
        }
        let path = self.described.join(Description::FILE);
        let damaged = || format!("{} is damaged: delete its folder", path.display());
        let bytes = std::fs::read(&path).context(damaged)?;
        let described: Described = serde_json::from_slice(&bytes).context(damaged)?;
        Ok(described.layouts)
    }
}
