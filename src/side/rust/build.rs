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
    let workspace = member.map(|member| Workspace::resolve(member, &features, &mut crates, &tools)).transpose()?;
    let build = Build { order, subject, crates: &crates, workspace: workspace.as_ref(), tools: &tools };
    build.run(additions, consulted, &folder.join(LIBRARY))
}

/// A build whose crates are known.
struct Build<'a> {
    order: &'a Order,
    subject: &'a Subject,
    crates: &'a [Crate],
    workspace: Option<&'a Workspace>,
    tools: &'a Tools<'a>,
}

/// One for each of the order's functions. An `Err` is a message for the user.
type Found<'a> = Vec<Result<Function<'a>, String>>;

impl<'a> Build<'a> {
    fn run(
        &self,
        mut additions: Vec<Addition>,
        consulted: Vec<PathBuf>,
        library: &Path,
    ) -> Result<(Receipt, Inventory)> {
        let (&Self { order, subject, crates, tools, .. }, root) = (self, &self.tools.workshop.root);
        let mut found = self.export(&mut additions)?;
        let scope = Scope::new(order.target.scope.as_deref().unwrap_or_default(), crates, &order.overlay)?;
        let probed = match order.instrumentation {
            Instrumentation::Plain => Vec::new(),
            _ => scope.files(subject.own_file(), |file| file.module.iter().any(|it| it == GLUE), root),
        };

        let mut compiler = self.compiler()?;
        let Compiled { library: built, mut read, mut inventory, refused } =
            compile(compiler.as_mut(), order, crates, &probed, additions, tools)?;
        std::fs::copy(built, library).context(|| format!("cannot write {}", library.display()))?;
        // Other runs may use its target folder now.
        drop(compiler);
        for (at, error) in refused {
            found[at] = found[at].clone().and_then(|function| Err(signature::cannot_call(&function, &error)));
        }
        let mut targets = self.workspace.iter().flat_map(|workspace| &workspace.member.package.targets);
        let foreign = scope.foreign_code(targets.any(|it| it.is_custom_build()));
        inventory.opaque.extend(foreign.map(|reason| crate::side::Opaque { file: None, reason }));

        read.paths.retain(|path| !crates.iter().any(|home| home.published.is_some() && path.starts_with(&home.folder)));
        let sources = read.paths.iter().filter(|path| path.is_file());
        let sources = sources.map(|path| (shown(&normal(path), root), digest(path))).collect();
        read.paths.extend(consulted);
        let inputs = Inputs::note(&read, subject.start().parent().unwrap_or(root), tools.started);
        let module = matches!(subject, Subject::Extension(_)).then(|| pyo3::module_name(&crates[0], &order.overlay));
        let functions = self.describe(found, library)?;
        Ok((Receipt { inputs, sources, scope: scope.names(root), functions, module }, inventory))
    }

    /// Finds the functions, and adds what it takes to call them.
    fn export(&self, additions: &mut Vec<Addition>) -> Result<Found<'a>> {
        let &Self { order, subject, crates, tools, .. } = self;
        let mut found = find_functions(&crates[0], subject, order, tools.shown);
        // If a file could not be parsed, the compiler will say best why.
        let parsed = crates[0].files(&order.overlay).iter().all(|file| file.syntax.is_ok());
        if let ([Err(message)], true) = (&found[..], parsed) {
            return Err(Error::User(message.clone()));
        }
        for (at, entry) in found.iter_mut().enumerate() {
            let Ok(function) = &*entry else { continue };
            match export::call(function, &order.functions[at]) {
                Ok(call) => additions.push(Addition::beside(0, &function.placed, call, Purpose::Export(at))),
                Err(generic) => *entry = Err(signature::no_stand_in(function, &generic)),
            }
        }
        additions.extend(types::additions(&found.iter().flatten().collect::<Vec<_>>(), crates, &order.overlay));
        Ok(found)
    }

    fn compiler(&self) -> Result<Box<dyn Compiler + 'a>> {
        let &Self { order, subject, crates, tools, .. } = self;
        Ok(match self.workspace {
            Some(workspace) => {
                Box::new(Cargo::new(tools, workspace, crates, pyo3::environment(subject, tools.workshop))?)
            }
            None => {
                let plain = crates[0].files(&order.overlay).iter().map(|file| (file.path.clone(), file.text.clone()));
                Box::new(Lone::new(tools, &crates[0].root, plain.collect()))
            }
        })
    }

    fn describe(&self, found: Found<'_>, library: &Path) -> Result<BTreeMap<String, Result<Described, String>>> {
        let mine = mining::Mine::new(self.crates, &self.order.overlay);
        if let Subject::Extension(_) = self.subject {
            return Ok(pyo3::functions(&self.crates[0], &self.order.overlay, &mine));
        }
        let describe = |(name, function): (&String, Result<Function<'_>, String>)| {
            let described = match function {
                Ok(function) => signature::describe(&function, name, library, &self.tools.workshop.control)?
                    .map(|signature| Described { signature, mined: mine.around(&function) }),
                Err(message) => Err(message),
            };
            Ok((name.clone(), described))
        };
        self.order.functions.iter().zip(found).map(describe).collect()
    }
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

fn find_functions<'a>(own: &'a Crate, subject: &Subject, order: &Order, shown: &str) -> Found<'a> {
    let Some(path) = subject.own_file() else { return Vec::new() };
    let files = own.files(&order.overlay);
    let find = |name: &String| {
        let file = file_at(files, path)?;
        file.syntax.as_ref().map_err(|error| super::unparsed(shown, error))?;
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
