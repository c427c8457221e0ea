//! Takes a build through its steps, from the user's file to a library with its metadata. The parent
//! module lists them.

use super::artifact::{ArtifactMetadata, FunctionMetadata, LIBRARY};
use super::cargo::Cargo;
use super::compile_loop::{CompileLoop, Compiled};
use super::compiler::Compiler;
use super::features::Unification;
use super::fingerprint::{BuildInputs, InputFingerprints, digest};
use super::manifest::CargoSettings;
use super::mirror::Mirror;
use super::opaque::OpaqueSearch;
use super::pyo3;
use super::scope::{ProbedFile, Scope};
use super::single_file::SingleFileCompiler;
use super::subject::Subject;
use super::support::Support;
use super::tools::Tools;
use super::trees::{self, Dumping, Product, TreeIndex};
use super::workspace::Workspace;
use crate::harness::additions::{Addition, Exported, Purpose};
use crate::harness::signature::Library;
use crate::harness::target::TargetDef;
use crate::harness::types;
use crate::mutants::{Rewriter, Surroundings};
use crate::paths::{normalized, shown};
use crate::source::cfg;
use crate::source::mining::Miner;
use crate::source::project::{Crate, Member, OwningCrate};
use crate::source::tree::{self, File};
use crate::toolchain::Toolchain;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use syn::Meta;
use tracing::debug;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Instrumentation, Inventory, Opaque};

/// The module that glue becomes.
const GLUE: &str = "twinfuzz_glue";

/// Builds the request, and leaves the library in `folder`.
pub fn build(
    request: &BuildRequest,
    product: Product,
    subject: &Subject,
    toolchain: &Toolchain,
    context: &BuildContext,
    folder: &Path,
) -> Result<(ArtifactMetadata, Inventory)> {
    let started = SystemTime::now();
    let shown = shown(subject.own_file().unwrap_or(subject.start()), &context.root);
    let mut step = format!("building {shown}");
    if request.instrumentation == Instrumentation::Mutants {
        step += " with its mutants";
    } else if product != Product::Side {
        step += " for its model";
    }
    context.control.report(Progress::Step(step));

    let mut owning = match subject {
        Subject::Extension(manifest) => {
            OwningCrate::of_library(manifest.parent().unwrap_or(manifest), toolchain)?
        }
        _ => OwningCrate::of_file(subject.start(), toolchain, &request.overlay)?,
    };
    let parent_of_glue = attach_glue(&mut owning.own, subject, request)?;
    let settings = settings(&owning, subject, request);
    let OwningCrate {
        own,
        member,
        consulted,
    } = owning;

    // A workspace always has the same mirror, as cargo reuses nothing that was built elsewhere.
    let mirrored = member.as_ref().map_or(&own.root, |it| &it.workspace);
    let name = format!(
        "rust/shadows/{}",
        key([mirrored.as_os_str().as_encoded_bytes()])
    );
    let _lock = context.cache.lock(&name, &context.control)?;
    let support = Support::build(toolchain, context)?;
    let mirror = Mirror::new(&context.cache.folder.join(name))?;
    mirror.write_all(&request.overlay)?;
    let mut wiring = Vec::new();
    if let Some((parent, glue)) = parent_of_glue.zip(subject.own_file()) {
        wiring.push(declare_glue(&parent, glue, &mirror)?);
    }
    let output =
        tempfile::tempdir_in(folder).context(|| format!("cannot write to {}", folder.display()))?;
    let tools = Tools {
        context,
        toolchain,
        support,
        mirror,
        output: output.path(),
        shown: &shown,
        started,
    };
    let plan = Plan {
        request,
        product,
        subject,
        tools: &tools,
        wiring,
        consulted,
        library: folder.join(LIBRARY),
    };
    match member {
        Some(member) => plan.build_member(own, member, settings),
        None => plan.build(&[own], None),
    }
}

/// What is settled before the crates are resolved.
struct Plan<'a> {
    request: &'a BuildRequest,
    product: Product,
    subject: &'a Subject,
    tools: &'a Tools<'a>,
    /// The declaration of the glue, if there is any.
    wiring: Vec<Addition>,
    /// `OwningCrate::consulted`.
    consulted: Vec<PathBuf>,
    /// Where the library is to be left.
    library: PathBuf,
}

impl Plan<'_> {
    /// Builds a workspace's member with the features that the workspace gives it. If that fails, it
    /// is built with only its own, and the inventory says so.
    fn build_member(
        &self,
        own: Crate,
        member: Member,
        settings: CargoSettings,
    ) -> Result<(ArtifactMetadata, Inventory)> {
        let (workspace, mut crates) =
            Workspace::resolve(member.clone(), settings.clone(), own, self.tools)?;
        let built = self.build(&crates, Some(&workspace));
        let (metadata, mut inventory) = match (built, workspace.unification) {
            // Members that are never built together may ask for features that exclude each other.
            (Err(error), Unification::Done) if error.is_users() => {
                debug!(%error, "building again without the features of the workspace");
                let alone = CargoSettings {
                    alone: true,
                    ..settings
                };
                let own = crates.swap_remove(0);
                let (workspace, crates) = Workspace::resolve(member, alone, own, self.tools)?;
                self.build(&crates, Some(&workspace))?
            }
            (built, Unification::Failed) => built?,
            (built, _) => return built,
        };
        let reason = format!(
            "{} does not build with the features that its workspace switches on, \
             so the code behind them was left out",
            self.tools.shown
        );
        inventory.opaque.push(Opaque { file: None, reason });
        Ok((metadata, inventory))
    }

    fn build(
        &self,
        crates: &[Crate],
        workspace: Option<&Workspace>,
    ) -> Result<(ArtifactMetadata, Inventory)> {
        Build {
            plan: self,
            crates,
            workspace,
        }
        .run()
    }
}

/// A build whose crates are known.
struct Build<'a> {
    plan: &'a Plan<'a>,
    crates: &'a [Crate],
    workspace: Option<&'a Workspace>,
}

/// The definition of each of the request's functions. An `Err` is a message for the user.
type Found<'a> = Vec<Result<TargetDef<'a>, String>>;

impl<'a> Build<'a> {
    fn run(&self) -> Result<(ArtifactMetadata, Inventory)> {
        let Plan {
            request,
            subject,
            tools,
            ..
        } = *self.plan;
        let root = &tools.context.root;
        self.guess_options()?;
        let scope = Scope::new(
            request.target.scope.as_deref(),
            self.crates,
            &request.overlay,
        )?;
        if let (Some([]), Some(workspace)) = (request.target.scope.as_deref(), self.workspace) {
            scope.refuse_if_ambiguous(&workspace.member.workspace)?;
        }
        if let Product::Trees(index) = self.plan.product {
            return Ok((self.dump(index, &scope)?, Inventory::default()));
        }
        let is_probed = request.instrumentation != Instrumentation::Plain;
        let is_glue = |file: &File| file.module.iter().any(|it| it == GLUE);
        let probed = if is_probed {
            scope.files(subject.own_file(), is_glue, root)
        } else {
            Vec::new()
        };
        debug!(scope = ?scope.names(root), probed_files = probed.len(), "chose the scope");

        let (mut found, compiled) = self.compile(&probed)?;
        let Compiled {
            built,
            mut inventory,
            refused,
        } = compiled;
        for (Exported { target, member }, error) in refused {
            if let Ok(defined) = &mut found[target]
                && let Err(message) = defined.refuse(member, &error)
            {
                found[target] = Err(message);
            }
        }
        if is_probed {
            let search = OpaqueSearch {
                scope: &scope,
                probed: &probed,
                packages: self.workspace.map_or(&[], |it| &it.packages),
                invocations: &built.invocations,
                overlay: &request.overlay,
                root,
            };
            search.complete(&mut inventory.opaque);
        }

        let (inputs, sources) = self.fingerprint(built.read);
        let checks_overflow = |at| {
            built
                .invocations
                .get(&at)
                .is_some_and(|it| it.checks_overflow())
        };
        let mut own = (0..self.crates.len()).filter(|&at| self.crates[at].published.is_none());
        let metadata = ArtifactMetadata {
            inputs,
            sources,
            scope: scope.names(root),
            functions: self.describe(found)?,
            module: subject
                .is_extension()
                .then(|| pyo3::module_name(&self.crates[0], &request.overlay)),
            ships_overflow_checks: own.all(checks_overflow),
            trees: TreeIndex::default(),
        };
        Ok((metadata, inventory))
    }

    /// Compiles the user's text without a harness, and leaves the trees of the crate `index`.
    fn dump(&self, index: usize, scope: &Scope<'_>) -> Result<ArtifactMetadata> {
        let Plan {
            request,
            subject,
            tools,
            library,
            ..
        } = self.plan;
        let krate = &self.crates[index];
        for file in [&self.crates[0], krate]
            .iter()
            .flat_map(|it| it.files(&request.overlay))
        {
            tools.mirror.materialize_parents(&file.path)?;
        }
        let mut compiler = self.compiler()?;
        if trees::is_small_enough(krate, &request.overlay) {
            compiler.dump(Dumping {
                root: krate.root.clone(),
                folder: tools.output.to_owned(),
            });
        }
        let Compiled { built, .. } = CompileLoop {
            compiler: compiler.as_mut(),
            tools,
            request,
            crates: self.crates,
            probed: &[],
            rewriter: &mut Rewriter::new(
                Vec::new(),
                Surroundings::default(),
                Instrumentation::Plain,
            ),
            additions: self.plan.wiring.clone(),
        }
        .compile()?;
        std::fs::copy(&built.library, library)
            .context(|| format!("cannot write {}", library.display()))?;
        trees::store(
            krate,
            &request.overlay,
            tools,
            library.parent().unwrap_or(library),
        )?;

        let own = &self.crates[0];
        if let Some(invocation) = built.invocations.get(&0) {
            own.options.replace(invocation.options.clone());
        }
        let holds = |condition: &Meta| cfg::holds(condition, &own.options.borrow());
        let found = find_functions(own, subject, request, holds, tools.shown);
        let (inputs, sources) = self.fingerprint(built.read);
        Ok(ArtifactMetadata {
            inputs,
            sources,
            scope: Vec::new(),
            functions: BTreeMap::new(),
            module: None,
            ships_overflow_checks: true,
            trees: TreeIndex::new(request, &found, scope, &tools.context.root),
        })
    }

    /// Gives each crate the `cfg` options that are known before it is compiled.
    fn guess_options(&self) -> Result<()> {
        let tools = self.plan.tools;
        let common = tools.support.options(tools.toolchain)?;
        for krate in self.crates {
            let mut options = common.clone();
            options.extend(
                krate
                    .features
                    .iter()
                    .map(|it| cfg::option("feature", Some(it))),
            );
            krate.options.replace(options);
        }
        Ok(())
    }

    /// Returns the fingerprints of the build's inputs, and the hashes of its sources for the
    /// report. Published libraries are left out, as the lockfile pins them.
    fn fingerprint(&self, mut read: BuildInputs) -> (InputFingerprints, BTreeMap<String, String>) {
        let Plan { subject, tools, .. } = *self.plan;
        let root = &tools.context.root;
        for library in self.crates.iter().filter(|it| it.published.is_some()) {
            read.paths.retain(|path| !path.starts_with(&library.folder));
        }
        let files = read.paths.iter().filter(|path| path.is_file());
        let sources = files
            .map(|path| (shown(&normalized(path), root), digest(path)))
            .collect();
        read.paths.extend_from_slice(&self.plan.consulted);
        if let Some(workspace) = self.workspace {
            read.paths.extend_from_slice(&workspace.manifests);
        }
        let folder = subject.start().parent().unwrap_or(root);
        (InputFingerprints::of(&read, folder, tools.started), sources)
    }

    /// Compiles the side, and copies the library to its place.
    ///
    /// Which functions and fields exist depends on `cfg` options, and only a build reveals those of
    /// build scripts and of cargo's configuration. So if they call for another harness, it compiles
    /// again.
    fn compile(&self, probed: &[ProbedFile<'_>]) -> Result<(Found<'a>, Compiled)> {
        let Plan { request, tools, .. } = *self.plan;
        let crates = self.crates;
        let (targets, guessed) = self.harness()?;
        // A `..` from a folder that is only a link would lead to the user's files, past the
        // rewritten ones.
        let own_files = crates[0].files(&request.overlay).iter();
        for file in own_files.chain(probed.iter().map(|it| it.file)) {
            tools.mirror.materialize_parents(&file.path)?;
        }
        tools.mirror.materialize_parents(&crates[0].root)?;
        let sources = probed.iter().map(|it| it.source.clone()).collect();
        let mut rewriter = Rewriter::new(
            sources,
            self.surroundings(probed, &targets),
            request.instrumentation,
        );
        // The compiler holds the lock on its target folder, so it must live until the library has
        // been copied from there.
        let mut compiler = self.compiler()?;
        let mut compile = |additions: Vec<Addition>| {
            CompileLoop {
                compiler: compiler.as_mut(),
                tools,
                request,
                crates,
                probed,
                rewriter: &mut rewriter,
                additions,
            }
            .compile()
        };
        let mut compiled = compile(guessed.clone())?;
        for (at, invocation) in &compiled.built.invocations {
            crates[*at].options.replace(invocation.options.clone());
        }
        let (found, needed) = self.harness()?;
        if needed != guessed {
            debug!("compiling again, as the real `cfg` options change the harness");
            compiled = compile(needed)?;
        }
        let library = &self.plan.library;
        std::fs::copy(&compiled.built.library, library)
            .context(|| format!("cannot write {}", library.display()))?;
        Ok((found, compiled))
    }

    fn surroundings(&self, probed: &[ProbedFile<'_>], targets: &Found<'_>) -> Surroundings {
        let Plan {
            request,
            subject,
            tools,
            ..
        } = *self.plan;
        let mut surroundings = Surroundings::default();
        if probed.is_empty() {
            return surroundings;
        }
        if let Some(workspace) = self.workspace {
            surroundings.procedural = workspace.procedural_macros(tools, &request.overlay);
        }
        if !subject.is_extension() {
            let own = self.crates.iter().filter(|krate| krate.published.is_none());
            let files = own.flat_map(|krate| krate.files(&request.overlay));
            let unprobed = files.filter(|file| probed.iter().all(|it| it.file.path != file.path));
            let callers = unprobed.map(|file| &file.text).chain(&request.functions);
            let exported = targets.iter().flatten().flat_map(TargetDef::functions);
            let exported = exported.map(|function| function.signature.ident.to_string());
            surroundings.callers = Some(callers.cloned().chain(exported).collect());
        }
        surroundings
    }

    /// Finds the request's functions, and what has to be added to call them.
    fn harness(&self) -> Result<(Found<'a>, Vec<Addition>)> {
        let Plan {
            request,
            subject,
            tools,
            ..
        } = *self.plan;
        let own = &self.crates[0];
        let holds = |condition: &Meta| cfg::holds(condition, &own.options.borrow());
        let mut found = find_functions(own, subject, request, holds, tools.shown);
        // If a file could not be parsed, the compiler will say best why.
        let is_parsed = own
            .files(&request.overlay)
            .iter()
            .all(|it| it.syntax.is_ok());
        if is_parsed && let [Err(message)] = &found[..] {
            return Err(Error::Usage(message.clone()));
        }
        let mut additions = self.plan.wiring.clone();
        for (at, entry) in found.iter_mut().enumerate() {
            let Ok(defined) = entry else { continue };
            match defined.additions(&request.functions[at], at) {
                Ok(exports) => additions.extend(exports),
                Err(message) => *entry = Err(message),
            }
        }
        let exported = found.iter().flatten().flat_map(TargetDef::functions);
        let exported: Vec<_> = exported.collect();
        additions.extend(types::additions(&exported, self.crates, &request.overlay));
        Ok((found, additions))
    }

    fn compiler(&self) -> Result<Box<dyn Compiler + 'a>> {
        let Plan {
            request,
            subject,
            tools,
            ..
        } = *self.plan;
        let Some(workspace) = self.workspace else {
            return Ok(Box::new(SingleFileCompiler::new(
                tools,
                &self.crates[0],
                &request.overlay,
            )));
        };
        let environment = if subject.is_extension() {
            pyo3::environment(tools.context)
        } else {
            Vec::new()
        };
        Ok(Box::new(Cargo::new(
            tools,
            workspace,
            self.crates,
            environment,
        )?))
    }

    /// Returns the signature and the dictionary of each function.
    fn describe(
        &self,
        found: Found<'_>,
    ) -> Result<BTreeMap<String, Result<FunctionMetadata, String>>> {
        let Plan {
            request,
            subject,
            tools,
            ..
        } = *self.plan;
        let miner = Miner::new(self.crates, &request.overlay);
        if subject.is_extension() {
            return Ok(pyo3::functions(&self.crates[0], &request.overlay, &miner));
        }
        let own_crates = self.crates.iter().filter(|it| it.published.is_none());
        let items: Vec<_> = own_crates
            .flat_map(|krate| krate.files(&request.overlay))
            .flat_map(|file| file.items())
            .collect();
        let library = Library {
            path: &self.plan.library,
            items: &items,
            control: &tools.context.control,
        };
        let mut all = BTreeMap::new();
        for (name, defined) in request.functions.iter().zip(found) {
            let metadata = match defined {
                Ok(defined) => {
                    defined
                        .describe(name, &library)?
                        .map(|signature| FunctionMetadata {
                            signature,
                            dictionary: miner.around(&defined.functions()),
                        })
                }
                Err(message) => Err(message),
            };
            all.insert(name.clone(), metadata);
        }
        Ok(all)
    }
}

/// Returns the item that makes the mirror's `glue` a module of the file `parent`.
fn declare_glue(parent: &Path, glue: &Path, mirror: &Mirror) -> Result<Addition> {
    mirror.materialize_parents(glue)?;
    let module = quote::format_ident!("{GLUE}");
    let path = mirror.path_of(glue).display().to_string();
    let item = quote::quote!(#[path = #path] mod #module;);
    Ok(Addition::at_end(0, parent, item, Purpose::Wiring))
}

/// Adds the glue's files to those of the crate, and returns the file that is to declare it.
fn attach_glue(
    own: &mut Crate,
    subject: &Subject,
    request: &BuildRequest,
) -> Result<Option<PathBuf>> {
    let Subject::Glue { glue, inside } = subject else {
        return Ok(None);
    };
    let files = own.files(&request.overlay);
    if files.iter().any(|file| file.is(glue)) {
        return Err(Error::Usage(format!(
            "{} is already a module of that crate: leave `inside` out",
            glue.display()
        )));
    }
    let parent = file_at(files, inside).map_err(Error::Usage)?;
    let glue = tree::read(
        glue,
        [&parent.module[..], &[GLUE.to_owned()]].concat(),
        &request.overlay,
    );
    let parent = parent.path.clone();
    if let Some(files) = own.files.get_mut() {
        files.extend(glue);
    }
    Ok(Some(parent))
}

fn file_at<'a>(files: &'a [File], path: &Path) -> Result<&'a File, String> {
    let unreadable = || format!("cannot read {}: Rust source must be UTF-8", path.display());
    files
        .iter()
        .find(|file| file.is(path))
        .ok_or_else(unreadable)
}

fn find_functions<'a>(
    own: &'a Crate,
    subject: &Subject,
    request: &BuildRequest,
    holds: impl Fn(&Meta) -> bool,
    shown: &str,
) -> Found<'a> {
    let Some(path) = subject.own_file() else {
        return Vec::new();
    };
    let files = own.files(&request.overlay);
    let find = |name: &String| {
        let file = file_at(files, path)?;
        file.check_parsed(shown)?;
        TargetDef::find(name, file, files, &holds, shown)
    };
    request.functions.iter().map(find).collect()
}

/// Returns how to ask cargo for the crate: with the features without which it, or one of the
/// functions, would not exist.
fn settings(owning: &OwningCrate, subject: &Subject, request: &BuildRequest) -> CargoSettings {
    if let Subject::Extension(manifest) = subject {
        return pyo3::settings(manifest);
    }
    let Some(member) = &owning.member else {
        return CargoSettings::default();
    };
    let own = &owning.own;
    let mut features = own.features.clone();
    let found = find_functions(
        own,
        subject,
        request,
        |condition| cfg::possible_with(condition, &own.features),
        "",
    );
    for condition in found
        .iter()
        .flatten()
        .flat_map(|defined| defined.function().conditions())
    {
        cfg::satisfy(&condition, &mut features);
    }
    let features = features
        .difference(&own.features)
        .chain(&member.target.required_features)
        .cloned()
        .collect();
    CargoSettings {
        features,
        ..CargoSettings::default()
    }
}
