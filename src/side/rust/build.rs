//! Makes a side's library from the user's code, and finds out what its functions take.

use super::additions::{Addition, Purpose};
use super::cargo::Cargo;
use super::compile::{Compiled, Compiler, Tools, compile};
use super::function::{self, Function};
use super::inputs::{Inputs, digest};
use super::lone::Lone;
use super::product::{Described, LIBRARY, Receipt};
use super::project::{Crate, Home};
use super::scope::Scope;
use super::shadow::Shadow;
use super::support::Support;
use super::toolchain::Toolchain;
use super::tree::{self, File, normal};
use super::workspace::Workspace;
use super::{Subject, cfg, export, mining, pyo3, shown, signature, types};
use crate::control::Progress;
use crate::error::{Context, Error, Result};
use crate::side::cache::key;
use crate::side::{Instrumentation, Inventory, Order, Workshop};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The module that glue becomes.
const GLUE: &str = "twinfuzz_glue";

/// Leaves the library in `folder`.
pub fn build(
    order: &Order,
    subject: &Subject,
    toolchain: &Toolchain,
    workshop: &Workshop,
    folder: &Path,
) -> Result<(Receipt, Inventory)> {
    let (started, overlay) = (SystemTime::now(), &order.overlay);
    let shown = shown(subject.own_file().unwrap_or(subject.start()), &workshop.root);
    let with = if order.instrumentation == Instrumentation::Mutants { " with its mutants" } else { "" };
    workshop.control.report(Progress::Step(format!("building {shown}{with}")));

    let mut home = match subject {
        Subject::Extension(manifest) => Home::of_library(manifest.parent().unwrap_or(manifest), toolchain)?,
        _ => Home::of_file(subject.start(), toolchain, overlay)?,
    };
    let parent_of_glue = attach_glue(&mut home.own, subject, order)?;
    let features = needed_features(&home.own, subject, order);
    home.enable(features.clone());
    let Home { own, member, consulted } = home;

    let place = member.as_ref().map_or(&own.root, |member| &member.workspace);
    let name = format!("rust/shadows/{}", key([place.as_os_str().as_encoded_bytes()]));
    let _lock = workshop.cache.lock(&name, &workshop.control)?;
    let (support, shadow) = (Support::build(toolchain, workshop)?, Shadow::new(&workshop.cache.folder.join(name))?);
    let output = tempfile::tempdir_in(folder).context(|| format!("cannot write to {}", folder.display()))?;
    let tools = Tools { workshop, toolchain, support, shadow, output: output.path(), shown: &shown, started };
    tools.shadow.write_all(overlay)?;
    let mut additions = Vec::new();
    if let Some((parent, glue)) = parent_of_glue.zip(subject.own_file()) {
        let (module, path) = (quote::format_ident!("{GLUE}"), tools.shadow.place(glue).display().to_string());
        additions.push(Addition::at_end(0, &parent, quote::quote!(#[path = #path] mod #module;), Purpose::Wiring));
        tools.shadow.open_around(glue)?;
    }

    let mut crates = vec![own];
    let workspace =
        member.as_ref().map(|member| Workspace::resolve(member, &features, &mut crates, &tools)).transpose()?;
    let found = find_functions(&crates[0], subject, order, &shown);
    let unparsed = crates[0].files(overlay).iter().any(|file| file.syntax.is_err());
    if let [Err(message)] = &found[..]
        && !unparsed
    {
        return Err(Error::User(message.clone()));
    }
    let mut problems = BTreeMap::new();
    for (at, function) in found.iter().enumerate().filter_map(|(at, found)| Some((at, found.as_ref().ok()?))) {
        match export::call(function, &order.functions[at]) {
            Ok(call) => additions.push(Addition::beside(0, &function.placed, call, Purpose::Export(at))),
            Err(generic) => drop(problems.insert(at, signature::no_stand_in(function, &generic))),
        }
    }
    additions.extend(types::additions(&found.iter().flatten().collect::<Vec<_>>(), &crates, overlay));

    let scope = Scope::new(&order.target.scope, &crates, overlay)?;
    let probed = match order.instrumentation {
        Instrumentation::Plain => Vec::new(),
        _ => scope.files(subject.own_file(), |file| file.module.iter().any(|it| it == GLUE), &workshop.root),
    };
    let mut compiler: Box<dyn Compiler> = match member.as_ref().zip(workspace.as_ref()) {
        Some((member, workspace)) => {
            Box::new(Cargo::new(&tools, member, workspace, &crates, pyo3::environment(subject, workshop))?)
        }
        None => {
            let plain = crates[0].files(overlay).iter().map(|file| (file.path.clone(), file.text.clone()));
            Box::new(Lone::new(&tools, &crates[0].root, plain.collect()))
        }
    };
    let Compiled { library, mut read, mut inventory, refused } =
        compile(compiler.as_mut(), order, &crates, &probed, additions, &tools)?;
    std::fs::copy(library, folder.join(LIBRARY)).context(|| format!("cannot write to {}", folder.display()))?;
    drop(compiler);
    let has_script = member.iter().flat_map(|it| &it.package.targets).any(|target| target.is_custom_build());
    inventory.opaque = inventory.opaque.or_else(|| scope.foreign_code(has_script));

    let published = |path: &Path| crates.iter().any(|home| home.published.is_some() && path.starts_with(&home.folder));
    read.paths.retain(|path| !published(path));
    let sources = read.paths.iter().filter(|path| path.is_file());
    let sources = sources.map(|path| (super::shown(&normal(path), &workshop.root), digest(path))).collect();
    read.paths.extend(consulted);

    let mine = mining::Mine::new(&crates, overlay);
    let mut functions = BTreeMap::new();
    for (at, (name, function)) in order.functions.iter().zip(found).enumerate() {
        let described = match (function, problems.remove(&at), refused.get(&at)) {
            (Err(message), ..) | (_, Some(message), _) => Err(message),
            (Ok(function), _, Some(error)) => Err(signature::cannot_call(&function, error)),
            (Ok(function), ..) => signature::describe(&function, name, &folder.join(LIBRARY), &workshop.control)?
                .map(|signature| Described { signature, mined: mine.around(&function) }),
        };
        functions.insert(name.clone(), described);
    }
    let mut module = None;
    if let Subject::Extension(_) = subject {
        module = Some(pyo3::module_name(&crates[0], overlay));
        functions = pyo3::functions(&crates[0], overlay, &mine);
    }
    let start = subject.start();
    let inputs = Inputs::note(&read, start.parent().unwrap_or(start), started);
    Ok((Receipt { inputs, sources, scope: scope.names(&workshop.root), functions, module }, inventory))
}

/// Makes the glue, with its own modules, part of the crate. Gives the file that is to declare it.
fn attach_glue(own: &mut Crate, subject: &Subject, order: &Order) -> Result<Option<PathBuf>> {
    let Subject::Glue { glue, inside } = subject else { return Ok(None) };
    let files = own.files(&order.overlay);
    if files.iter().any(|file| file.is(glue)) {
        return Err(Error::User(format!("{} is already a module of that crate: leave `inside` out", glue.display())));
    }
    let parent = file_at(files, inside).map_err(Error::User)?;
    let glue = tree::read(glue, [&parent.module[..], &[GLUE.to_owned()]].concat(), &order.overlay);
    let parent = parent.path.clone();
    if let Some(files) = own.files.get_mut() {
        files.extend(glue);
    }
    Ok(Some(parent))
}

fn file_at<'a>(files: &'a [File], path: &Path) -> Result<&'a File, String> {
    let unreadable = || format!("cannot read {}: Rust source must be UTF-8", path.display());
    files.iter().find(|file| file.is(path)).ok_or_else(unreadable)
}

fn find_functions<'a>(
    own: &'a Crate,
    subject: &Subject,
    order: &Order,
    shown: &str,
) -> Vec<Result<Function<'a>, String>> {
    let Some(path) = subject.own_file() else { return Vec::new() };
    let files = own.files(&order.overlay);
    let find = |name: &String| {
        let file = file_at(files, path)?;
        file.syntax.as_ref().map_err(|error| format!("{shown}:{}: {error}", error.span().start().line))?;
        function::find(name, file, files, &own.features, shown)
    };
    order.functions.iter().map(find).collect()
}

/// Beyond the default ones: those without which a function would not be there.
fn needed_features(own: &Crate, subject: &Subject, order: &Order) -> Vec<String> {
    let mut features = own.features.clone();
    if own.package.is_some() {
        let functions = find_functions(own, subject, order, "").into_iter().flatten();
        functions.flat_map(|function| function.conditions()).for_each(|it| cfg::satisfy(&it, &mut features));
    }
    if let Subject::Extension(manifest) = subject {
        features.extend(pyo3::features(manifest));
    }
    features.into_iter().filter(|feature| feature != "default").collect()
}
