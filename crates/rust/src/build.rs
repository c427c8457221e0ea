//! Makes a side's library from the user's code, and finds out what its functions take.

use crate::additions::{Addition, Purpose};
use crate::cargo::Cargo;
use crate::compile::{Built, Compiled, Compiler, Draft, Probed, Tools};
use crate::features::Unification;
use crate::function;
use crate::function::Function;
use crate::inputs::{Inputs, digest};
use crate::lone::Lone;
use crate::mutants::{Rewriter, Surroundings};
use crate::opaque::Survey;
use crate::product::{Described, LIBRARY, Receipt};
use crate::project::{Crate, Home};
use crate::scope::Scope;
use crate::shadow::Shadow;
use crate::support::Support;
use crate::toolchain::Toolchain;
use crate::tree;
use crate::tree::{File, normal};
use crate::workspace::{Settings, Workspace};
use crate::{Subject, cfg, export, mining, pyo3, shown, signature, types};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use syn::Meta;
use twinfuzz_base::cache::key;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{BuildContext, BuildRequest, Instrumentation, Inventory, Opaque};

/// The module that glue becomes.
const GLUE: &str = "twinfuzz_glue";

/// Leaves the library in `folder`.
pub fn build(
    request: &BuildRequest,
    subject: &Subject,
    toolchain: &Toolchain,
    context: &BuildContext,
    folder: &Path,
) -> Result<(Receipt, Inventory)> {
    let (started, overlay) = (SystemTime::now(), &request.overlay);
    let shown = shown(subject.own_file().unwrap_or(subject.start()), &context.root);
    let with = if request.instrumentation == Instrumentation::Mutants {
        " with its mutants"
    } else {
        ""
    };
    context
        .control
        .report(Progress::Step(format!("building {shown}{with}")));

    let mut home = match subject {
        Subject::Extension(manifest) => {
            Home::of_library(manifest.parent().unwrap_or(manifest), toolchain)?
        }
        _ => Home::of_file(subject.start(), toolchain, overlay)?,
    };
    let parent_of_glue = attach_glue(&mut home.own, subject, request)?;
    let settings = settings(&home, subject, request);
    let Home {
        own,
        member,
        consulted,
    } = home;

    let place = member
        .as_ref()
        .map_or(&own.root, |member| &member.workspace);
    let name = format!(
        "rust/shadows/{}",
        key([place.as_os_str().as_encoded_bytes()])
    );
    let _lock = context.cache.lock(&name, &context.control)?;
    let (support, shadow) = (
        Support::build(toolchain, context)?,
        Shadow::new(&context.cache.folder.join(name))?,
    );
    let output =
        tempfile::tempdir_in(folder).context(|| format!("cannot write to {}", folder.display()))?;
    let tools = Tools {
        context,
        toolchain,
        support,
        shadow,
        output: output.path(),
        shown: &shown,
        started,
    };
    tools.shadow.write_all(overlay)?;
    let mut wiring = Vec::new();
    if let Some((parent, glue)) = parent_of_glue.zip(subject.own_file()) {
        let (module, path) = (
            quote::format_ident!("{GLUE}"),
            tools.shadow.place(glue).display().to_string(),
        );
        wiring.push(Addition::at_end(
            0,
            &parent,
            quote::quote!(#[path = #path] mod #module;),
            Purpose::Wiring,
        ));
        tools.shadow.open_around(glue)?;
    }
    let run = |crates: &[Crate], workspace: Option<&Workspace>| {
        let build = Build {
            request,
            subject,
            crates,
            workspace,
            tools: &tools,
            wiring: &wiring,
        };
        build.run(&consulted, &folder.join(LIBRARY))
    };
    let mut crates = vec![own];
    let Some(member) = member else {
        return run(&crates, None);
    };
    let workspace = Workspace::resolve(member.clone(), settings.clone(), &mut crates, &tools)?;
    let (receipt, mut inventory) = match (run(&crates, Some(&workspace)), workspace.unification) {
        // Members that are never built together may ask for features that exclude each other.
        (Err(error), Unification::Done) if error.is_users() => {
            crates.truncate(1);
            crates[0].dependencies.clear();
            let workspace = Workspace::resolve(
                member,
                Settings {
                    alone: true,
                    ..settings
                },
                &mut crates,
                &tools,
            )?;
            run(&crates, Some(&workspace))?
        }
        (built, Unification::Failed) => built?,
        (built, _) => return built,
    };
    let reason = format!(
        "{shown} does not build with the features that its workspace switches on, so the code behind them was left out"
    );
    inventory.opaque.push(Opaque { file: None, reason });
    Ok((receipt, inventory))
}

/// A build whose crates are known.
struct Build<'a> {
    request: &'a BuildRequest,
    subject: &'a Subject,
    crates: &'a [Crate],
    workspace: Option<&'a Workspace>,
    tools: &'a Tools<'a>,
    /// What attaches the glue.
    wiring: &'a [Addition],
}

/// One for each of the request's functions. An `Err` is a message for the user.
type Found<'a> = Vec<Result<Function<'a>, String>>;

impl<'a> Build<'a> {
    fn run(&self, consulted: &[PathBuf], library: &Path) -> Result<(Receipt, Inventory)> {
        let (
            &Self {
                request,
                subject,
                crates,
                tools,
                ..
            },
            root,
        ) = (self, &self.tools.context.root);
        let options = tools.support.options(tools.toolchain)?;
        for home in crates {
            let features = home
                .features
                .iter()
                .map(|feature| cfg::option("feature", Some(feature)));
            home.options
                .replace(options.iter().cloned().chain(features).collect());
        }
        let scope = Scope::new(request.target.scope.as_deref(), crates, &request.overlay)?;
        if let (Some([]), Some(workspace)) = (request.target.scope.as_deref(), self.workspace) {
            scope.refuse_if_ambiguous(&workspace.member.workspace)?;
        }
        let probed = match request.instrumentation {
            Instrumentation::Plain => Vec::new(),
            _ => scope.files(
                subject.own_file(),
                |file| file.module.iter().any(|it| it == GLUE),
                root,
            ),
        };

        let (
            mut found,
            Compiled {
                built,
                mut inventory,
                refused,
            },
        ) = self.compile(&probed, library)?;
        let Built {
            mut read,
            invocations,
            ..
        } = built;
        for (at, error) in refused {
            found[at] = found[at]
                .clone()
                .and_then(|function| Err(signature::cannot_call(&function, &error)));
        }
        if request.instrumentation != Instrumentation::Plain {
            let packages = self
                .workspace
                .map_or(&[][..], |workspace| &workspace.packages);
            let (scope, probed, invocations, overlay) =
                (&scope, &probed, &invocations, &request.overlay);
            Survey {
                scope,
                probed,
                packages,
                invocations,
                overlay,
                root,
            }
            .complete(&mut inventory.opaque);
        }

        read.paths.retain(|path| {
            !crates
                .iter()
                .any(|home| home.published.is_some() && path.starts_with(&home.folder))
        });
        let sources = read.paths.iter().filter(|path| path.is_file());
        let sources = sources
            .map(|path| (shown(&normal(path), root), digest(path)))
            .collect();
        read.paths.extend(
            consulted
                .iter()
                .chain(self.workspace.iter().flat_map(|it| &it.manifests))
                .cloned(),
        );
        let mut own = crates
            .iter()
            .enumerate()
            .filter(|(_, home)| home.published.is_none());
        let receipt = Receipt {
            inputs: Inputs::note(
                &read,
                subject.start().parent().unwrap_or(root),
                tools.started,
            ),
            sources,
            scope: scope.names(root),
            functions: self.describe(found, library)?,
            module: matches!(subject, Subject::Extension(_))
                .then(|| pyo3::module_name(&crates[0], &request.overlay)),
            ships_overflow_checks: own
                .all(|(at, _)| invocations.get(&at).is_some_and(|it| it.checks_overflow())),
        };
        Ok((receipt, inventory))
    }

    /// Which functions and fields exist depends on `cfg` options, of which only a build tells all: those of build
    /// scripts and of cargo's configuration. So if its options lead to other additions, the build is made again.
    fn compile(&self, probed: &[Probed<'_>], library: &Path) -> Result<(Found<'a>, Compiled)> {
        let &Self {
            request,
            crates,
            tools,
            ..
        } = self;
        let (_, additions) = self.export()?;
        // A `..` from a folder that is only a link would lead to the user's files, past the rewritten ones.
        for file in crates[0]
            .files(&request.overlay)
            .iter()
            .chain(probed.iter().map(|it| it.file))
        {
            tools.shadow.open_around(&file.path)?;
        }
        tools.shadow.open_around(&crates[0].root)?;
        let sources = probed.iter().map(|it| it.source.clone()).collect();
        let mut rewriter =
            Rewriter::new(sources, self.surroundings(probed), request.instrumentation);
        // It holds the lock on its target folder, in which the library is.
        let mut compiler = self.compiler()?;
        let mut compile = |additions: Vec<Addition>| {
            let (compiler, rewriter) = (compiler.as_mut(), &mut rewriter);
            Draft {
                compiler,
                tools,
                request,
                crates,
                probed,
                rewriter,
                additions,
            }
            .compile()
        };
        let mut compiled = compile(additions.clone())?;
        for (at, invocation) in &compiled.built.invocations {
            crates[*at].options.replace(invocation.options.clone());
        }
        let (found, needed) = self.export()?;
        if needed != additions {
            compiled = compile(needed)?;
        }
        std::fs::copy(&compiled.built.library, library)
            .context(|| format!("cannot write {}", library.display()))?;
        Ok((found, compiled))
    }

    fn surroundings(&self, probed: &[Probed<'_>]) -> Surroundings {
        let &Self {
            request,
            subject,
            crates,
            tools,
            ..
        } = self;
        if probed.is_empty() {
            return Surroundings::default();
        }
        let own = crates
            .iter()
            .filter(|home| home.published.is_none())
            .flat_map(|home| home.files(&request.overlay));
        let unprobed = own.filter(|file| probed.iter().all(|it| it.file.path != file.path));
        let callers = unprobed
            .map(|file| &file.text)
            .chain(&request.functions)
            .cloned()
            .collect();
        Surroundings {
            procedural: self
                .workspace
                .map(|it| it.procedural_macros(tools, &request.overlay))
                .unwrap_or_default(),
            callers: subject.own_file().is_some().then_some(callers),
        }
    }

    /// Finds the functions, and what has to be added to call them.
    fn export(&self) -> Result<(Found<'a>, Vec<Addition>)> {
        let &Self {
            request,
            subject,
            crates,
            tools,
            ..
        } = self;
        let mut additions = self.wiring.to_vec();
        let holds = |condition: &Meta| cfg::holds(condition, &crates[0].options.borrow());
        let mut found = find_functions(&crates[0], subject, request, holds, tools.shown);
        // If a file could not be parsed, the compiler will say best why.
        let parsed = crates[0]
            .files(&request.overlay)
            .iter()
            .all(|file| file.syntax.is_ok());
        if let ([Err(message)], true) = (&found[..], parsed) {
            return Err(Error::Usage(message.clone()));
        }
        for (at, entry) in found.iter_mut().enumerate() {
            let Ok(function) = &*entry else { continue };
            match export::call(function, &request.functions[at]) {
                Ok(call) => additions.push(Addition::beside(
                    0,
                    &function.placed,
                    call,
                    Purpose::Export(at),
                )),
                Err(generic) => *entry = Err(signature::no_stand_in(function, &generic)),
            }
        }
        additions.extend(types::additions(
            &found.iter().flatten().collect::<Vec<_>>(),
            crates,
            &request.overlay,
        ));
        Ok((found, additions))
    }

    fn compiler(&self) -> Result<Box<dyn Compiler + 'a>> {
        let &Self {
            request,
            subject,
            crates,
            tools,
            ..
        } = self;
        Ok(match self.workspace {
            Some(workspace) => Box::new(Cargo::new(
                tools,
                workspace,
                crates,
                pyo3::environment(subject, tools.context),
            )?),
            None => Box::new(Lone::new(tools, &crates[0], &request.overlay)),
        })
    }

    fn describe(
        &self,
        found: Found<'_>,
        library: &Path,
    ) -> Result<BTreeMap<String, Result<Described, String>>> {
        let mine = mining::Mine::new(self.crates, &self.request.overlay);
        if let Subject::Extension(_) = self.subject {
            return Ok(pyo3::functions(
                &self.crates[0],
                &self.request.overlay,
                &mine,
            ));
        }
        let describe = |(name, function): (&String, Result<Function<'_>, String>)| {
            let described = match function {
                Ok(function) => {
                    signature::describe(&function, name, library, &self.tools.context.control)?.map(
                        |signature| Described {
                            signature,
                            mined: mine.around(&function),
                        },
                    )
                }
                Err(message) => Err(message),
            };
            Ok((name.clone(), described))
        };
        self.request
            .functions
            .iter()
            .zip(found)
            .map(describe)
            .collect()
    }
}

/// Makes the glue, with its own modules, part of the crate. Gives the file that is to declare it.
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
        file.syntax
            .as_ref()
            .map_err(|error| super::unparsed(shown, error))?;
        function::find(name, file, files, &holds, shown)
    };
    request.functions.iter().map(find).collect()
}

/// The features that it names are those without which the crate or one of the functions would not be there.
fn settings(home: &Home, subject: &Subject, request: &BuildRequest) -> Settings {
    if let Subject::Extension(manifest) = subject {
        return pyo3::settings(manifest);
    }
    let (own, Some(member)) = (&home.own, &home.member) else {
        return Settings::default();
    };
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
        .flat_map(|function| function.conditions())
    {
        cfg::satisfy(&condition, &mut features);
    }
    let features = features
        .difference(&own.features)
        .chain(&member.target.required_features)
        .cloned()
        .collect();
    Settings {
        features,
        ..Settings::default()
    }
}
