//! F# sides. A copy of the user's files is compiled to an assembly, which `runtime/fsharp` reads by reflection.

mod assembly;
mod files;
mod sdk;

use super::cache::key;
use super::driven::{Compiled, Description, Source, abridged, write};
use super::{Order, Workshop};
use crate::error::{Context, Result};
use assembly::Assembly;
use files::Files;
use sdk::Sdk;
use std::ffi::OsStr;

pub(super) fn compile(order: &Order, workshop: &Workshop) -> Result<Compiled> {
    let Workshop { cache, control, root, .. } = workshop;
    let files = Files::of(Source::of(order)?, &order.overlay)?;
    let sdk = Sdk::find(control)?;
    let driver = sdk.driver(workshop)?;
    let assembly = Assembly::of(&files, &sdk, workshop)?;
    let driving = |verb: &str, functions: &[String]| {
        let fixed = [driver.as_os_str(), verb.as_ref(), assembly.path.as_os_str(), assembly.source.as_os_str()];
        sdk.program(fixed.into_iter().chain(functions.iter().map(OsStr::new)))
    };

    let content = key(order.functions.iter().chain([&assembly.key, &driver.display().to_string()]));
    let entry = cache.entry(&format!("fsharp/entry-{content}"), control, |folder| {
        let described = Sdk::run(driving("describe", &order.functions).command(), control)?;
        let reading = || format!("cannot read the functions of {}", files.sources[0].shown(root));
        write(&folder.join(Description::FILE), described.map_err(|errors| abridged(&errors)).context(reading)?)
    })?;
    let drivers = order.functions.iter().map(|function| driving("serve", std::slice::from_ref(function))).collect();
    Ok(Compiled { language_name: "F#", sources: files.sources, description: Description::read(&entry)?, drivers })
}
