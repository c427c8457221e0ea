//! Builds Python sides. There is nothing to compile: building is importing the target once, in a
//! process of its own, and asking the guest to describe it.

use crate::inventory::IdRanges;
use crate::{extension, guest, interpreter, lowering, query, recording, syntax};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_rust::Extension;
use twinfuzz_side::worker::{Hosted, Program};
use twinfuzz_side::{
    BuildContext, BuildRequest, Execution, Frontend, Instrumentation, Inventory, Language,
    Location, Lowering, LoweringJob, Members, Opaque, Outline, Quirks, Recorder, Scripting, Side,
    Target, Unsupported,
};
use twinfuzz_value::{Json, Shape, Signature, Value};

pub static PYTHON: Language = Language {
    name: "Python",
    extensions: &[".py"],
    frontend: &Python,
    quirks: Quirks {
        is_dynamic: true,
        has_defaults: true,
        errors_are_classes: true,
        can_inspect: true,
        takes_crate: true,
        ..Quirks::NONE
    },
    syntax: &syntax::SYNTAX,
};

pub struct Python;

/// What `describe` in `twinfuzz_host/queries.py` says of an imported target.
#[derive(Deserialize)]
struct SideDescription {
    /// The file of the completed spec, from which workers import the same modules.
    side: PathBuf,
    id_ranges: PathBuf,
    /// The digest of each of the user's files that was imported.
    sources: BTreeMap<String, String>,
    scope: Vec<String>,
    /// One for each function that was asked for, or a message that says why it cannot be used.
    functions: Vec<Result<FunctionDescription, String>>,
}

#[derive(Deserialize)]
struct FunctionDescription {
    signature: String,
    /// The dictionary, as the arguments of [`constant`].
    constants: Vec<(String, String)>,
    patterns: Vec<String>,
    /// Their files are absolute paths.
    opaque: Vec<Opaque>,
    /// The function's own name, if it is compiled.
    compiled_name: Option<String>,
}

/// A target with the interpreter that imports it.
struct Importer<'a> {
    context: &'a BuildContext,
    program: Program,
    /// The target as messages name it.
    label: String,
    /// What `Target` in `twinfuzz_host/importing/target.py` takes.
    spec: serde_json::Value,
    extension: Option<Extension>,
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl<'a> Importer<'a> {
    fn new(request: &BuildRequest, context: &'a BuildContext) -> Result<Self> {
        let target = &request.target;
        let (file, label) = match &target.location {
            Location::File(path) => {
                let label = path_text(path.strip_prefix(&context.root).unwrap_or(path));
                if !path.is_file() {
                    return Err(Error::Usage(format!(
                        "there is no file {label}: check the target's path"
                    )));
                }
                (Some(real_path(path)), label)
            }
            Location::Module(name) => (None, name.clone()),
            Location::Command(_) => return Err(Error::Bug("a command is no Python target".into())),
        };
        // A venv is in the working tree alone.
        let near = match &target.snapshot {
            Some(snapshot) => file.as_deref().map(|file| snapshot.now(file)),
            None => file.clone(),
        };
        let python = interpreter::find(context, &target.folder, near.as_deref())?;
        let mut extension = None;
        if target.extension_crate.is_some() {
            let for_python = BuildContext {
                python: Some(python.clone()),
                ..context.clone()
            };
            extension = Some(twinfuzz_rust::extension(request, &for_python)?);
        }
        let spec = spec_of(request, file.as_deref(), extension.as_ref(), &context.root)?;
        Ok(Self {
            context,
            program: guest::program(python, context)?,
            label,
            spec,
            extension,
        })
    }

    /// Makes an importer for queries that need neither probes nor mutants.
    fn plain(target: &Target, context: &'a BuildContext) -> Result<Self> {
        let request = BuildRequest {
            target: target.clone(),
            functions: Vec::new(),
            manifest_types: BTreeMap::new(),
            conventions: Default::default(),
            instrumentation: Instrumentation::Plain,
            overlay: BTreeMap::new(),
        };
        Self::new(&request, context)
    }

    fn ask<T: DeserializeOwned>(&self, mut query: serde_json::Value) -> Result<T> {
        let step = format!("importing {}", self.label);
        self.context.control.report(Progress::Step(step));
        query["side"] = self.spec.clone();
        query::ask(&self.program, &query, &self.label, self.context)
    }

    fn side(
        &self,
        name: &str,
        function: &FunctionDescription,
        description: &SideDescription,
        id_ranges: Arc<IdRanges>,
    ) -> Result<Side> {
        let spec = json!({
            "side": description.side,
            "id_ranges": description.id_ranges,
            "function": name,
        });
        let rust_inventory = self.extension.as_ref().map(|built| built.inventory.clone());
        let opaque = function.opaque.clone();
        // It is put together anew each time, since a worker may have imported more modules.
        let inventory = move || {
            let mut whole = match &rust_inventory {
                Some(inventory) => inventory()?,
                None => Inventory::default(),
            };
            id_ranges.extend(&mut whole, &opaque)?;
            Ok(whole)
        };
        let constants = function.constants.iter();
        let mut side = Side {
            language: &PYTHON,
            signature: Some(Signature::from_description(&function.signature).map_err(Error::Bug)?),
            execution: Execution::Hosted {
                side: Hosted::Interpreted {
                    spec: spec.to_string(),
                },
                host: Some(self.program.clone()),
            },
            sources: description.sources.clone(),
            scope: description.scope.clone(),
            constants: constants
                .filter_map(|(kind, text)| constant(kind, text))
                .collect(),
            patterns: function.patterns.clone(),
            ships_overflow_checks: false,
            inventory: Arc::new(inventory),
        };
        tracing::debug!(
            function = name,
            scope = ?side.scope,
            constants = side.constants.len(),
            patterns = side.patterns.len(),
            opaque = function.opaque.len(),
            "described a Python function"
        );
        if let Some(built) = &self.extension {
            extension::merge(&mut side, built, function.compiled_name.as_deref());
        }
        Ok(side)
    }
}

/// Tells the guest what to import, and how to instrument it.
fn spec_of(
    request: &BuildRequest,
    file: Option<&Path>,
    extension: Option<&Extension>,
    root: &Path,
) -> Result<serde_json::Value> {
    let target = &request.target;
    let module = match &target.location {
        Location::Module(name) => Some(name),
        Location::File(_) | Location::Command(_) => None,
    };
    let instrumentation = match request.instrumentation {
        Instrumentation::Plain => "plain",
        Instrumentation::Probes => "probes",
        Instrumentation::Mutants => "mutants",
    };
    let overlay: BTreeMap<_, _> = request
        .overlay
        .iter()
        .map(|(path, patched)| (path_text(path), patched))
        .collect();
    let built = extension.map(|built| {
        let packages: Vec<_> = built.packages.iter().map(|path| path_text(path)).collect();
        let setters = built
            .signatures
            .keys()
            .filter_map(|it| it.strip_suffix('='));
        json!({
            "module": built.module,
            "library": path_text(&built.library),
            "packages": packages,
            "setters": Vec::from_iter(setters),
        })
    });
    let snapshot = target.snapshot.as_ref();
    Ok(json!({
        "snapshot": snapshot.map(|it| [path_text(&it.working_tree), path_text(&it.copy)]),
        "file": file.map(path_text),
        "module": module,
        "folder": path_text(&real_path(&target.folder)),
        "root": path_text(&real_path(root)),
        "scope": target.scope,
        "instrumentation": instrumentation,
        "overlay": overlay,
        "manifest_types": request.manifest_types,
        "extension": built,
        "first_id": extension::first_free_id(extension)?,
    }))
}

/// Reads an entry of the dictionary. Bytes come as text, with one character for each.
fn constant(kind: &str, text: &str) -> Option<Value> {
    Some(match kind {
        "int" => text.parse::<num_bigint::BigInt>().ok()?.into(),
        "float" => Value::Float(text.parse().ok()?),
        "bytes" => Value::Bytes(text.chars().map(|byte| byte as u8).collect()),
        _ => Value::Text(text.to_owned()),
    })
}

impl Frontend for Python {
    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        let importer = Importer::new(request, context)?;
        let description: SideDescription = importer.ask(json!({"functions": request.functions}))?;
        let id_ranges = Arc::new(IdRanges::new(
            description.id_ranges.clone(),
            real_path(&context.root),
            request.overlay.clone(),
        ));
        id_ranges.log_new_modules()?;
        let mut sides = Vec::new();
        for (name, function) in request.functions.iter().zip(&description.functions) {
            sides.push(match function {
                Ok(function) => importer.side(name, function, &description, id_ranges.clone()),
                Err(message) => Err(Error::Signature(message.clone())),
            });
        }
        Ok(sides)
    }

    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        Importer::plain(target, context)?.ask(json!({}))
    }

    fn outlines(
        &self,
        files: &[(PathBuf, PathBuf)],
        context: &BuildContext,
    ) -> Result<Option<Vec<Outline>>> {
        let paths = files
            .iter()
            .map(|(path, in_repository)| [path_text(path), path_text(in_repository)]);
        let query = json!({"outlines": paths.collect::<Vec<_>>()});
        let program = self.worker(context, &context.root)?;
        query::ask(&program, &query, "the project's files", context).map(Some)
    }

    fn lowering(&self) -> Option<&dyn Lowering> {
        Some(self)
    }
}

impl Lowering for Python {
    fn lower(
        &self,
        request: &BuildRequest,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<twinfuzz_ir::Program, Unsupported>>> {
        let answers: Vec<lowering::Lowered> =
            Importer::new(request, context)?.ask(lowering::query(request, jobs))?;
        answers.into_iter().map(lowering::read).collect()
    }
}

impl Scripting for Python {
    fn language(&self) -> &'static Language {
        &PYTHON
    }

    fn cache_folder(&self, context: &BuildContext) -> PathBuf {
        context.cache.folder.join("python")
    }

    fn annotation_of(&self, values: &[&Json]) -> Option<String> {
        crate::inference::annotation_of(values)
    }

    fn worker(&self, context: &BuildContext, folder: &Path) -> Result<Program> {
        guest::program(interpreter::find(context, folder, None)?, context)
    }

    fn shape_of(
        &self,
        text: &str,
        context: &BuildContext,
        folder: &Path,
        scope: Option<&Target>,
    ) -> Result<Shape> {
        let query = json!({"type": text, "side": null});
        // The guest describes the type as a function with one parameter.
        let description: String = match scope {
            Some(target) => Importer::plain(target, context)?.ask(query)?,
            None => query::ask(&self.worker(context, folder)?, &query, text, context)?,
        };
        let mut signature = Signature::from_description(&description).map_err(Error::Bug)?;
        match signature.parameters.pop() {
            Some(parameter) => Ok(parameter.shape),
            None => Err(Error::Bug("a type without a shape".into())),
        }
    }

    fn lower_expression(
        &self,
        text: &str,
        names: &[(&str, twinfuzz_ir::Type)],
        context: &BuildContext,
        folder: &Path,
    ) -> Result<Result<twinfuzz_ir::Program, Unsupported>> {
        let query = json!({"expression": text, "names": names});
        let worker = self.worker(context, folder)?;
        lowering::read(query::ask(&worker, &query, text, context)?)
    }

    fn recorder(&self, context: &BuildContext) -> Result<Box<dyn Recorder>> {
        Ok(Box::new(recording::CallRecorder::new(context)?))
    }
}
