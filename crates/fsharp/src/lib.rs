//! F# sides. The user's files are compiled to an assembly, which the driver in `guest/` reads by reflection.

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
use std::path::PathBuf;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::write;
use twinfuzz_base::tool::abridged;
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

struct Assembly {
    /// Changes when the assembly may.
    key: String,
    path: PathBuf,
    /// A copy of the target's file.
    source: PathBuf,
    /// What it was compiled from, the target's file first.
    sources: Vec<Source>,
}

fn compile(request: &BuildRequest, context: &BuildContext) -> Result<Compiled> {
    let BuildContext {
        cache,
        control,
        root,
        ..
    } = context;
    let target = Source::of(request)?;
    let sdk = Sdk::find(control)?;
    let driver = sdk.driver(context)?;
    let assembly = match Project::of(&target, &sdk, context)? {
        Some(project) => msbuild::build(&project, target, &request.overlay, &sdk, context)?,
        None => standalone::build(&Files::of(target, &request.overlay)?, &sdk, context)?,
    };
    let driving = |verb: &str, functions: &[String]| {
        let fixed = [
            driver.as_os_str(),
            verb.as_ref(),
            assembly.path.as_os_str(),
            assembly.source.as_os_str(),
        ];
        sdk.program(fixed.into_iter().chain(functions.iter().map(OsStr::new)))
    };

    let content = key(request
        .functions
        .iter()
        .chain([&assembly.key, &driver.display().to_string()]));
    let entry = cache.entry(&format!("fsharp/entry-{content}"), control, |folder| {
        let described = Sdk::run(driving("describe", &request.functions).command(), control)?;
        let reading = || {
            format!(
                "cannot read the functions of {}",
                assembly.sources[0].shown(root)
            )
        };
        write(
            &folder.join(Description::FILE),
            described
                .map_err(|errors| abridged(&errors))
                .context(reading)?,
        )
    })?;
    let drivers = request
        .functions
        .iter()
        .map(|function| driving("serve", std::slice::from_ref(function)))
        .collect();
    Ok(Compiled {
        comments: COMMENTS,
        sources: assembly.sources,
        description: Description::read(&entry)?,
        drivers,
    })
}
