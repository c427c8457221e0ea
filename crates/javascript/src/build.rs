//! Makes the sides of a request: rewrites the target's files into one bundle in the cache, has Node
//! load it, and describes each function.

use crate::node::{Callable, Description, Node};
use crate::project::Project;
use crate::rewriting::{Rewritten, rewrite};
use crate::signature::{Describer, describe_class, private_names};
use crate::source::Sources;
use crate::survey::Mentions;
use oxc_ast_visit::Visit;
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use twinfuzz_base::cache::key;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_base::files::write;
use twinfuzz_side::process::{Protocol, Server};
use twinfuzz_side::{BuildContext, BuildRequest, Execution, Inventory, Location, Opaque, Side};
use twinfuzz_value::{Signature, Value};

const MOST_CONSTANTS: usize = 2000;
/// Every plain object seems to have these, which code that uses one as a map often forgets.
const INHERITED_KEYS: [&str; 2] = ["constructor", "__proto__"];

pub struct Build<'b, 'a> {
    request: &'b BuildRequest,
    context: &'b BuildContext,
    sources: &'b Sources<'a>,
    pub project: Project<'a>,
    pub rewritten: Rewritten<'a>,
    pub description: Description,
    node: Node,
    bundle: PathBuf,
}

/// Puts a document into the cache, and gives its path.
fn store(kind: &str, document: &Json, context: &BuildContext) -> Result<PathBuf> {
    let text = document.to_string();
    let (name, file) = (
        format!("javascript/{kind}-{}", key([&text])),
        format!("{kind}.json"),
    );
    let fill = |folder: &std::path::Path| write(&folder.join(&file), &text);
    Ok(context
        .cache
        .entry(&name, &context.control, fill)?
        .join(file))
}

/// All that the guest needs to know of the code, whichever function it serves.
fn bundle(project: &Project<'_>, rewritten: &Rewritten<'_>) -> Json {
    let files = project
        .files
        .iter()
        .zip(&rewritten.codes)
        .map(|(file, code)| {
            json!({
                "path": file.parsed.path.to_string_lossy(),
                "format": file.parsed.format,
                "is_typescript": file.parsed.is_typescript(),
                "code": code,
                "links": file.links,
            })
        });
    let in_scope = project.files.iter().filter(|file| file.is_in_scope);
    let properties =
        BTreeSet::from_iter(in_scope.flat_map(|file| file.survey.mentions.properties()));
    let classes = rewritten.classes.iter();
    let hidden =
        classes.map(|((file, offset), class)| (format!("{file}:{offset}"), private_names(class)));
    json!({
        "files": Vec::from_iter(files),
        "probe_count": rewritten.probe_count,
        "reads": rewritten.reads,
        "properties": properties,
        "private_names": BTreeMap::from_iter(hidden),
    })
}

impl<'b, 'a> Build<'b, 'a> {
    pub fn new(
        request: &'b BuildRequest,
        context: &'b BuildContext,
        sources: &'b Sources<'a>,
    ) -> Result<Self> {
        let target = &request.target;
        let Location::File(path) = &target.location else {
            return Err(Error::Bug(format!("{:?} is no file", target.location)));
        };
        let node = Node::find(context)?;
        let project = Project::load(sources, path, target.scope.as_deref())?;
        let packages =
            BTreeSet::from_iter(project.files.iter().filter_map(|it| it.package.as_ref()));
        if let Some(name) = target
            .scope
            .iter()
            .flatten()
            .find(|it| !packages.contains(it))
        {
            let hint = suggestion(name, &Vec::from_iter(packages));
            return Err(Error::Usage(format!(
                "`scope` names `{name}`, and the target loads no such package{hint}"
            )));
        }
        let rewritten = rewrite(&project, request.instrumentation, &context.root)?;
        let bundle = store("bundle", &bundle(&project, &rewritten), context)?;
        let file = project.files[0].shown(&context.root);
        let description = node.describe(
            &bundle,
            &request.functions,
            (&file, &target.folder),
            context,
        )?;
        Ok(Self {
            request,
            context,
            sources,
            project,
            rewritten,
            description,
            node,
            bundle,
        })
    }

    pub fn sides(&self) -> Vec<Result<Side>> {
        let inventory = Arc::new(self.inventory());
        let targets = self.request.functions.iter().zip(&self.description.targets);
        let side = |(name, callable): (&String, &Option<Callable>)| match callable {
            Some(callable) => self.side(name, callable, inventory.clone()),
            None => Err(self.not_found(name)),
        };
        targets.map(side).collect()
    }

    fn not_found(&self, name: &str) -> Error {
        let file = self.project.files[0].shown(&self.context.root);
        let exports = self.description.exports.iter();
        let owner = name.rsplit_once('.').map(|(owner, _)| owner);
        if let Some((class, _)) = exports
            .clone()
            .find(|(it, callable)| Some(&**it) == owner && callable.class.is_some())
        {
            return Error::Usage(format!(
                "`{name}` is no static method. To compare the methods of its objects, name the \
                 class: {file}:{class}"
            ));
        }
        let known = exports
            .map(|(name, _)| name)
            .chain(&self.description.private_names);
        let known = Vec::from_iter(BTreeSet::from_iter(known.filter(|it| *it != name)));
        Error::Usage(format!(
            "{file} has no function or class `{name}`{}",
            suggestion(name, &known)
        ))
    }

    fn inventory(&self) -> Inventory {
        let mut inventory = self.rewritten.inventory.clone();
        let mut unbundled = BTreeSet::from_iter(self.description.unbundled.clone());
        for (index, file) in self.project.files.iter().enumerate() {
            unbundled.extend(file.unreadable.iter().map(|it| (index, it.clone())));
        }
        for (importer, specifier) in unbundled {
            let importer = &self.project.files[importer];
            if importer.is_in_scope {
                let reason = format!(
                    "{} loads `{specifier}`, which twinfuzz could not rewrite",
                    importer.shown(&self.context.root)
                );
                inventory.opaque.push(Opaque { file: None, reason });
            }
        }
        inventory
    }

    fn describer(&self) -> Describer<'_, 'a> {
        Describer {
            sources: self.sources,
            project: &self.project,
            rewritten: &self.rewritten,
        }
    }

    /// What the code of a function or class mentions, and then the code that it leads to.
    pub fn mentions_of(&self, name: &str, callable: &Callable) -> Vec<Mentions> {
        let mut starts = vec![(0, Mentions::deep())];
        starts[0]
            .1
            .names
            .extend(name.split('.').next().map(str::to_owned));
        if let Some(place @ (file, _)) = callable.place {
            let mut own = Mentions::deep();
            if let Some(class) = self.rewritten.classes.get(&place) {
                own.visit_class(class);
            } else if let Some(routine) = self.rewritten.routines.get(&place) {
                own = own.with_function(routine.parameters, routine.body);
            }
            starts.insert(0, (file, own));
        }
        let mut all = Vec::new();
        for (file, start) in &starts {
            all.push(start.clone());
            let reached = self.project.reached(*file, start, |it| &it.deep);
            all.extend(
                reached
                    .into_iter()
                    .map(|(_, definition)| definition.deep.clone()),
            );
        }
        all
    }

    fn side(&self, name: &str, callable: &Callable, inventory: Arc<Inventory>) -> Result<Side> {
        let (target, root) = (&self.request.target, &self.context.root);
        let mentions = self.mentions_of(name, callable);
        let mut errors = BTreeSet::from_iter(mentions.iter().flat_map(|it| it.errors.clone()));
        // It is what all errors are, and names none of them.
        errors.remove("Error");
        let described = match &callable.class {
            Some(class) => describe_class(&self.describer(), class, &errors),
            None => self.describer().function(name, callable, &errors),
        };
        let signature = Signature::from_description(&described.to_string()).map_err(Error::Bug)?;
        let makers = self
            .project
            .makers_of(name.split('.').next().unwrap_or(name));
        let served = json!({"name": name, "signature": described, "makers": makers});
        let served = store("target", &served, self.context)?;
        let arguments = ["serve".into(), self.bundle.clone().into(), served.into()];
        let server = Server {
            program: self.node.guest(arguments, &target.folder),
            protocol: Protocol::Frames,
            _mirror: None,
        };
        let in_scope = self.project.files.iter().filter(|file| file.is_in_scope);
        let scope = in_scope.map(|file| file.package.clone().unwrap_or_else(|| file.shown(root)));
        let mut seen = HashSet::new();
        let inherited = INHERITED_KEYS.map(|key| Value::Text(key.into()));
        let inherited = inherited
            .iter()
            .filter(|_| mentions.iter().any(|it| it.looks_up_keys));
        let constants = inherited
            .chain(mentions.iter().flat_map(|it| &it.constants))
            .filter(|it| seen.insert(*it));
        let patterns = BTreeSet::from_iter(mentions.iter().flat_map(|it| it.patterns.clone()));
        let mut inventory = inventory;
        if callable.place.is_none() {
            let reason = format!("`{name}` is built in, bound or made as the file runs");
            Arc::make_mut(&mut inventory)
                .opaque
                .push(Opaque { file: None, reason });
        }
        Ok(Side {
            language: target.language,
            signature: Some(signature),
            execution: Execution::Process {
                program: server,
                own_names: true,
            },
            sources: self
                .sources
                .own()
                .iter()
                .map(|source| source.digest(root))
                .collect(),
            scope: BTreeSet::from_iter(scope).into_iter().collect(),
            constants: constants.take(MOST_CONSTANTS).cloned().collect(),
            patterns: patterns.into_iter().collect(),
            ships_overflow_checks: false,
            inventory: Arc::new(move || Ok((*inventory).clone())),
        })
    }
}
