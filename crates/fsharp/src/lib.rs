//! F# sides. The user's files are compiled to an assembly, which the driver in `guest/` reads by reflection.

mod files;
mod msbuild;
mod project;
mod sdk;
mod standalone;
mod syntax;

use twinfuzz_base::cache::key;
use twinfuzz_side::driven::{Compiled, Description, Driven, Source};
use twinfuzz_base::tool::abridged;
use twinfuzz_base::files::write;
use twinfuzz_side::{Language, Order, Quirks, Workshop};
use twinfuzz_base::error::{Context, Result};
use files::Files;
use project::Project;
use sdk::Sdk;
use std::ffi::OsStr;
use std::path::PathBuf;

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

fn compile(order: &Order, workshop: &Workshop) -> Result<Compiled> {
    let Workshop { cache, control, root, .. } = workshop;
    let target = Source::of(order)?;
    let sdk = Sdk::find(control)?;
    let driver = sdk.driver(workshop)?;
    let assembly = match Project::of(&target, &sdk, workshop)? {
        Some(project) => msbuild::build(&project, target, &order.overlay, &sdk, workshop)?,
        None => standalone::build(&Files::of(target, &order.overlay)?, &sdk, workshop)?,
    };
    let driving = |verb: &str, functions: &[String]| {
        let fixed = [driver.as_os_str(), verb.as_ref(), assembly.path.as_os_str(), assembly.source.as_os_str()];
        sdk.program(fixed.into_iter().chain(functions.iter().map(OsStr::new)))
    };

    let content = key(order.functions.iter().chain([&assembly.key, &driver.display().to_string()]));
    let entry = cache.entry(&format!("fsharp/entry-{content}"), control, |folder| {
        let described = Sdk::run(driving("describe", &order.functions).command(), control)?;
        let reading = || format!("cannot read the functions of {}", assembly.sources[0].shown(root));
        write(&folder.join(Description::FILE), described.map_err(|errors| abridged(&errors)).context(reading)?)
    })?;
    let drivers = order.functions.iter().map(|function| driving("serve", std::slice::from_ref(function))).collect();
    Ok(Compiled { comments: COMMENTS, sources: assembly.sources, description: Description::read(&entry)?, drivers })
}
