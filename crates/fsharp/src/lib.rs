//! F# as a side of a pair.
//!
//! The user's code is compiled to an assembly: by MSBuild if a project has the file (`project`,
//! `msbuild`), else by the compiler alone (`files`, `standalone`). The driver in `guest/` loads
//! that assembly, reads its functions by reflection, and serves each over the line protocol.

mod assembly;
mod files;
mod msbuild;
mod project;
mod sdk;
mod standalone;
mod syntax;

use files::Files;
use project::Project;
use sdk::Sdk;
use std::ffi::OsStr;
use std::time::Instant;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::write;

use twinfuzz_side::driven::{Compiled, Description, Driven, Source};
use twinfuzz_side::{BuildContext, BuildRequest, Language, Quirks};

pub static FSHARP: Language = Language {
    name: "F#",
    extensions: &[".fs", ".fsx"],
    frontend: &Driven(compile),
    quirks: Quirks::NONE,
    syntax: &syntax::SYNTAX,
};

/// A regular expression for the text that holds no constants of the code.
const COMMENTS: &str = r"//.*|\(\*[^)](?s:.*?)\*\)|#(?:load|r) .*";

fn compile(request: &BuildRequest, context: &BuildContext) -> Result<Compiled> {
    let BuildContext {
        cache,
        control,
        root,
        ..
    } = context;
    let start = Instant::now();
    let target = Source::of(request)?;
    let sdk = Sdk::find(control)?;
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
    let driver_program = |verb: &str, functions: &[String]| {
        let fixed = [
            driver.as_os_str(),
            verb.as_ref(),
            assembly.path.as_os_str(),
            assembly.source.as_os_str(),
        ];
        sdk.program(fixed.into_iter().chain(functions.iter().map(OsStr::new)))
    };

    let driver_name = driver.display().to_string();
    let entry_key = key(request
        .functions
        .iter()
        .chain([&assembly.key, &driver_name]));
    let entry = cache.entry(&format!("fsharp/entry-{entry_key}"), control, |folder| {
        let shown = assembly.sources[0].shown(root);
        let description = Sdk::run(
            driver_program("describe", &request.functions).command(),
            control,
        )?
        .map_err(|failure| failure.abridged())
        .context(|| format!("cannot read the functions of {shown}"))?;
        write(&folder.join(Description::FILE), description)
    })?;
    let drivers = request
        .functions
        .iter()
        .map(|function| driver_program("serve", std::slice::from_ref(function)))
        .collect();
    Ok(Compiled {
        comments: COMMENTS,
        sources: assembly.sources,
        description: Description::read(&entry)?,
        drivers,
    })
}
