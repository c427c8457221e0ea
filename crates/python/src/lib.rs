//! Python sides. They run in the user's interpreter, which the code in `guest/` turns into a worker.

mod extension;
mod host;
mod interpreter;
mod inventory;
mod question;
mod recording;
mod syntax;

use inventory::Ledger;
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_rust as rust;
use twinfuzz_rust::Extension;
use twinfuzz_side::worker::{Hosted, Program};
use twinfuzz_side::{
    BuildContext, BuildRequest, Execution, Frontend, Instrumentation, Inventory, Language,
    Location, Members, Opaque, Quirks, Recorder, Scripting, Side, Target,
};
use twinfuzz_value::{Shape, Signature, Value};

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

#[derive(Deserialize)]
struct Description {
    side: PathBuf,
    ledger: PathBuf,
    sources: BTreeMap<String, String>,
    scope: Vec<String>,
    functions: Vec<Result<Function, String>>,
}

#[derive(Deserialize)]
struct Function {
    signature: String,
    /// Each with its kind. Bytes are text with a char for each.
    constants: Vec<(String, String)>,
    patterns: Vec<String>,
    /// Their files are absolute.
    opaque: Vec<Opaque>,
    compiled_name: Option<String>,
}

/// A target with the interpreter that imports it.
struct Importer<'a> {
    context: &'a BuildContext,
    host: Program,
    label: String,
    /// What `twinfuzz_host/target.py` takes.
    spec: serde_json::Value,
    extension: Option<Extension>,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl<'a> Importer<'a> {
    fn new(request: &BuildRequest, context: &'a BuildContext) -> Result<Self> {
        let target = &request.target;
        let (file, module, label) = match &target.location {
            Location::File(path) => {
                let label = path
                    .strip_prefix(&context.root)
                    .unwrap_or(path)
                    .display()
                    .to_string();
                if !path.is_file() {
                    return Err(Error::Usage(format!(
                        "there is no file {label}: check the target's path"
                    )));
                }
                (Some(real(path)), None, label)
            }
            Location::Module(name) => (None, Some(name), name.clone()),
            Location::Command(_) => return Err(Error::Bug("a command is no Python target".into())),
        };
        let python = interpreter::find(context, &target.folder, file.as_deref())?;
        let for_python = BuildContext {
            python: Some(python.clone()),
            ..context.clone()
        };
        let extension = target
            .extension_crate
            .as_ref()
            .map(|_| rust::extension(request, &for_python))
            .transpose()?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let built = extension.as_ref().map(|built| {
            let packages: Vec<_> = built.packages.iter().map(|folder| text(folder)).collect();
            json!({"module": built.module, "library": text(&built.library), "packages": packages})
        });
        let spec = json!({
            "file": file.as_deref().map(text),
            "module": module,
            "folder": text(&real(&target.folder)),
            "root": text(&real(&context.root)),
            "scope": target.scope,
            "instrumentation": match request.instrumentation {
                Instrumentation::Plain => "plain",
                Instrumentation::Probes => "probes",
                Instrumentation::Mutants => "mutants",
            },
            "overlay": request.overlay.iter().map(|(path, patched)| (text(path), patched)).collect::<BTreeMap<_, _>>(),
            "extension": built,
            "first_number": extension.as_ref().map_or(Ok(1), extension::first_free_number)?,
        });
        Ok(Self {
            context,
            host: host::program(python, context)?,
            label,
            spec,
            extension,
        })
    }

    fn plain(target: &Target, context: &'a BuildContext) -> Result<Self> {
        let (functions, overlay) = Default::default();
        Self::new(
            &BuildRequest {
                target: target.clone(),
                functions,
                instrumentation: Instrumentation::Plain,
                overlay,
            },
            context,
        )
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, mut question: serde_json::Value) -> Result<T> {
        self.context
            .control
            .report(Progress::Step(format!("importing {}", self.label)));
        question["side"] = self.spec.clone();
        question::ask(&self.host, &question, &self.label, self.context)
    }

    fn side(
        &self,
        name: &str,
        function: &Function,
        description: &Description,
        request: &BuildRequest,
    ) -> Result<Side> {
        let spec =
            json!({"side": description.side, "ledger": description.ledger, "function": name})
                .to_string();
        let root = real(&self.context.root);
        let ledger = Ledger {
            file: description.ledger.clone(),
            root,
            overlay: request.overlay.clone(),
        };
        let (compiled, opaque) = (
            self.extension.as_ref().map(|built| built.inventory.clone()),
            function.opaque.clone(),
        );
        let inventory = move || {
            let mut whole = compiled
                .as_ref()
                .map_or_else(|| Ok(Inventory::default()), |inventory| inventory())?;
            ledger.extend(&mut whole, &opaque).map(|()| whole)
        };
        let mut side = Side {
            language: &PYTHON,
            signature: Some(Signature::from_description(&function.signature).map_err(Error::Bug)?),
            execution: Execution::Hosted {
                side: Hosted::Interpreted { spec },
                host: Some(self.host.clone()),
            },
            sources: description.sources.clone(),
            scope: description.scope.clone(),
            constants: function
                .constants
                .iter()
                .filter_map(|(kind, text)| constant(kind, text))
                .collect(),
            patterns: function.patterns.clone(),
            ships_overflow_checks: false,
            inventory: Arc::new(inventory),
        };
        if let Some(built) = &self.extension {
            extension::merge(&mut side, built, function.compiled_name.as_deref());
        }
        Ok(side)
    }
}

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
        let description: Description = importer.ask(json!({"functions": request.functions}))?;
        let side = |(name, function): (&String, &Result<Function, String>)| match function {
            Ok(function) => importer.side(name, function, &description, request),
            Err(message) => Err(Error::Signature(message.clone())),
        };
        Ok(request
            .functions
            .iter()
            .zip(&description.functions)
            .map(side)
            .collect())
    }

    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        Importer::plain(target, context)?.ask(json!({}))
    }
}

impl Scripting for Python {
    fn language(&self) -> &'static Language {
        &PYTHON
    }

    fn worker(&self, context: &BuildContext, folder: &Path) -> Result<Program> {
        host::program(interpreter::find(context, folder, None)?, context)
    }

    fn shape_of(
        &self,
        text: &str,
        context: &BuildContext,
        folder: &Path,
        scope: Option<&Target>,
    ) -> Result<Shape> {
        let description: String = match scope {
            Some(target) => Importer::plain(target, context)?.ask(json!({"type": text}))?,
            None => question::ask(
                &self.worker(context, folder)?,
                &json!({"type": text, "side": null}),
                text,
                context,
            )?,
        };
        let parameter = Signature::from_description(&description)
            .map_err(Error::Bug)?
            .parameters
            .pop();
        parameter
            .map(|parameter| parameter.shape)
            .ok_or_else(|| Error::Bug("a type without a shape".into()))
    }

    fn recorder(&self, context: &BuildContext) -> Result<Box<dyn Recorder>> {
        Ok(Box::new(recording::CallRecorder::new(context)?))
    }
}
