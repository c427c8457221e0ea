//! Builds the sides of a request: reads the program, binds each function, rewrites and compiles.

use crate::binding::{Binding, unseen};
use crate::flags::{Project, is_header};
use crate::library::Library;
use crate::program::{self, Definition, Program, Reach};
use crate::rewriting::{self, Guards, Job};
use crate::sanitizer::Sanitizers;
use crate::scope::Scope;
use crate::toolchain::Toolchain;
use crate::types::Types;
use crate::unit::Replacements;
use crate::{constants, harness};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_base::{cache, files};
use twinfuzz_side::worker::Hosted;
use twinfuzz_side::{
    BuildContext, BuildRequest, Execution, Inventory, Location, Members, Opaque, Side, Target,
};
use twinfuzz_value::Signature;

fn file_of(target: &Target) -> Result<&Path> {
    match &target.location {
        Location::File(path) => Ok(path),
        other => Err(Error::Bug(format!("{other:?} is no file"))),
    }
}

/// The functions of the target's own file. In a header, static ones are public too.
pub fn members(target: &Target, context: &BuildContext) -> Result<Members> {
    let file = file_of(target)?;
    let (project, toolchain) = (Project::of(target, file)?, Toolchain::find(context)?);
    let program = Program::read(file, target, &project, Replacements::new(), &toolchain)?;
    let mut members = Members::default();
    for it in program::definitions(&program.units[0]) {
        if it.file != file || it.node.kind != "FunctionDecl" || it.name == "main" {
            continue;
        }
        if it.has_c_linkage && (!it.is_static() || is_header(file)) {
            members.functions.push(it.node.name.clone());
        } else {
            members.private_functions.push(it.node.name.clone());
        }
    }
    Ok(members)
}

pub fn sides(request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
    let (target, functions) = (&request.target, &request.functions);
    let file = file_of(target)?;
    let (project, toolchain) = (Project::of(target, file)?, Toolchain::find(context)?);
    let mut program = Program::read(
        file,
        target,
        &project,
        overlay(request, context)?,
        &toolchain,
    )?;
    program.complete(functions, &project, &toolchain)?;
    let scope = Scope {
        target,
        root: &context.root,
    };
    let types = Types::of(&program.units[0]);
    let bindings = functions
        .iter()
        .map(|name| bind(name, &program, &types, request, &scope));
    let bindings: Vec<_> = bindings.collect();
    let bound = Vec::from_iter(
        bindings
            .iter()
            .flatten()
            .map(|it| it.function.node.name.clone()),
    );
    let Reach {
        definitions,
        undefined,
    } = program.reach(&bound);
    let library = Library {
        program: &program,
        toolchain: &toolchain,
        harness: &harness::write(bindings.iter().flatten()),
        needed: &undefined,
        is_port: request.conventions.is_port,
    };
    let guards = bindings
        .iter()
        .flatten()
        .map(|it| (it.function.place(), Guards::of(it)));
    let job = Job {
        program: &program,
        definitions: &definitions,
        scope: &scope,
        instrumentation: request.instrumentation,
        guards: &guards.collect(),
        withdrawn: &HashSet::new(),
    };
    let (path, mut inventory) = compile(&job, &library)?;
    inventory.opaque.extend(
        program.units[0]
            .compilation
            .flags
            .libraries()
            .map(|name| Opaque {
                file: None,
                reason: format!("it links with `{name}`, which is compiled already"),
            }),
    );

    let sanitizer = Arc::new(Sanitizers::new(
        &toolchain.sanitizer,
        &path,
        &program,
        &definitions,
        &scope,
    ));
    let inventory = Arc::new(inventory);
    let in_scope = definitions
        .iter()
        .filter(|it| it.is_function() && scope.has(it));
    let names = in_scope.map(|it| scope.library(it).unwrap_or_else(|| scope.shown(it.file)));
    let names = BTreeSet::from_iter(names);
    let sources = digests(&program, &definitions, &scope);
    let side = |binding: Result<Binding<'_>>| {
        let binding = binding?;
        let function = binding.function.node.name.clone();
        let inventory = inventory.clone();
        let reached = program.reach(std::slice::from_ref(&function)).definitions;
        let has_partner = request.conventions.partners.contains_key(&function);
        let mut signature =
            Signature::from_description(&binding.description()).map_err(Error::Bug)?;
        signature.unseen = unseen::of(&binding, &reached, has_partner);
        Ok(Side {
            language: target.language,
            signature: Some(signature),
            constants: constants::mine(&reached),
            execution: Execution::Hosted {
                side: Hosted::Sanitized {
                    library: path.clone(),
                    function,
                    sanitizer: sanitizer.clone(),
                },
                host: None,
            },
            sources: sources.clone(),
            scope: names.iter().cloned().collect(),
            patterns: Vec::new(),
            ships_overflow_checks: false,
            inventory: Arc::new(move || Ok(Inventory::clone(&inventory))),
        })
    };
    Ok(bindings.into_iter().map(side).collect())
}

/// Writes the texts of a patch to the cache, where the compiler can read them.
fn overlay(request: &BuildRequest, context: &BuildContext) -> Result<Replacements> {
    let mut replacements = Replacements::new();
    for (path, text) in &request.overlay {
        let name = format!("c/patched-{}", cache::key([text]));
        let write = |folder: &Path| files::write(&folder.join("text"), text);
        let folder = context.cache.entry(&name, &context.control, write)?;
        replacements.insert(path.clone(), folder.join("text"));
    }
    Ok(replacements)
}

fn bind<'a>(
    name: &str,
    program: &'a Program,
    types: &Types<'a>,
    request: &BuildRequest,
    scope: &Scope<'_>,
) -> Result<Binding<'a>> {
    let unit = &program.units[0];
    let mut functions = program::definitions(unit);
    functions.retain(|it| it.node.kind == "FunctionDecl");
    let namesakes = functions.iter().filter(|it| it.node.name == name);
    let Some(function) = namesakes.min_by_key(|it| !it.has_c_linkage) else {
        let own = functions
            .iter()
            .filter(|it| unit.preprocessed.own_files.contains(it.file));
        let hint = suggestion(name, &Vec::from_iter(own.map(|it| &it.node.name)));
        let file = scope.shown(&unit.compilation.path);
        return Err(Error::Usage(format!(
            "{file} defines no function `{name}`{hint}"
        )));
    };
    let conventions = &request.conventions;
    let success = conventions.success.get(name).map_or(&[][..], Vec::as_slice);
    let text = &program.source(function.file).text;
    Binding::of(
        function.clone(),
        text,
        types,
        conventions.partners.get(name),
        success,
    )
}

/// Compiles the rewritten program. A function that then does not compile is left as it was.
fn compile(job: &Job<'_>, library: &Library<'_>) -> Result<(PathBuf, Inventory)> {
    let mut withdrawn = HashSet::new();
    loop {
        let job = Job {
            withdrawn: &withdrawn,
            ..*job
        };
        let rewritten = rewriting::rewrite(&job);
        let (error, places) = match library.build(&rewritten.files)? {
            Ok(path) => return Ok((path, rewritten.inventory)),
            Err(refusal) => refusal,
        };
        if rewritten.files.is_empty() {
            return Err(error);
        }
        tracing::debug!(%error, "rewritten code does not compile");
        let has_error = |it: &&Definition<'_>| {
            let source = job.program.source(it.file);
            let [first, last] = it
                .node
                .ends
                .map_or([0; 2], |ends| ends.map(|it| source.line(it.at.offset)));
            places
                .iter()
                .any(|(file, line)| file == it.file && (first..=last).contains(line))
        };
        let remaining = job
            .definitions
            .iter()
            .filter(|it| !withdrawn.contains(&it.place()));
        let mut blamed: Vec<_> = remaining
            .clone()
            .filter(has_error)
            .map(Definition::place)
            .collect();
        if blamed.is_empty() {
            blamed.extend(remaining.map(Definition::place));
        }
        withdrawn.extend(blamed);
    }
}

/// The SHA-256 of each of the user's own files.
fn digests(
    program: &Program,
    definitions: &[Definition<'_>],
    scope: &Scope<'_>,
) -> BTreeMap<String, String> {
    let published = definitions.iter().filter(|it| scope.library(it).is_some());
    let published: HashSet<_> = published.map(|it| it.file).collect();
    let files = program
        .units
        .iter()
        .flat_map(|it| &it.preprocessed.own_files);
    let own = files.filter(|it| !published.contains(it.as_path()));
    own.map(|it| (scope.shown(it), sha256(&program.source(it).bytes)))
        .collect()
}
