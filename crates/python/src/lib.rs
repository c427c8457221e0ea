//! Python sides. They run in the user's interpreter, which the code in `guest/` turns into a worker.

mod extension;
mod host;
mod interpreter;
mod inventory;
mod question;
mod recording;
mod syntax;

use twinfuzz_rust as rust;
use twinfuzz_rust::Extension;
use twinfuzz_side::{Execution, Frontend, Instrumentation, Inventory, Language, Location, Members, Opaque, Order, Quirks, Recorder, Scripting, Side, Target, Workshop};
use twinfuzz_base::control::Progress;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_value::{Shape, Signature, Value};
use twinfuzz_side::worker::{Hosted, Program};
use inventory::Ledger;
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub static PYTHON: Language = Language {
    name: "Python",
    extensions: &[".py"],
    frontend: &Python,
    quirks: Quirks { is_dynamic: true, has_defaults: true, errors_are_classes: true, can_inspect: true, takes_crate: true, ..Quirks::NONE },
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
    workshop: &'a Workshop,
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
    fn new(order: &Order, workshop: &'a Workshop) -> Result<Self> {
        let target = &order.target;
        let (file, module, label) = match &target.location {
            Location::File(path) => {
                let label = path.strip_prefix(&workshop.root).unwrap_or(path).display().to_string();
                if !path.is_file() {
                    return Err(Error::Usage(format!("there is no file {label}: check the target's path")));
                }
                (Some(real(path)), None, label)
            }
            Location::Module(name) => (None, Some(name), name.clone()),
            Location::Command(_) => return Err(Error::Bug("a command is no Python target".into())),
        };
        let python = interpreter::find(workshop, &target.folder, file.as_deref())?;
        let for_python = Workshop { python: Some(python.clone()), ..workshop.clone() };
        let extension = target.extension_crate.as_ref().map(|_| rust::extension(order, &for_python)).transpose()?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let built = extension.as_ref().map(|built| {
            let packages: Vec<_> = built.packages.iter().map(|folder| text(folder)).collect();
            json!({"module": built.module, "library": text(&built.library), "packages": packages})
        });
        let spec = json!({
            "file": file.as_deref().map(text),
            "module": module,
            "folder": text(&real(&target.folder)),
            "root": text(&real(&workshop.root)),
            "scope": target.scope,
            "instrumentation": match order.instrumentation {
                Instrumentation::Plain => "plain",
                Instrumentation::Probes => "probes",
                Instrumentation::Mutants => "mutants",
            },
            "overlay": order.overlay.iter().map(|(path, patched)| (text(path), patched)).collect::<BTreeMap<_, _>>(),
            "extension": built,
            "first_number": extension.as_ref().map_or(Ok(1), extension::first_free_number)?,
        });
        Ok(Self { workshop, host: host::program(python, workshop)?, label, spec, extension })
    }

    fn plain(target: &Target, workshop: &'a Workshop) -> Result<Self> {
        let (functions, overlay) = Default::default();
        Self::new(
            &Order { target: target.clone(), functions, instrumentation: Instrumentation::Plain, overlay },
            workshop,
        )
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, mut question: serde_json::Value) -> Result<T> {
        self.workshop.control.report(Progress::Step(format!("importing {}", self.label)));
        question["side"] = self.spec.clone();
        question::ask(&self.host, &question, &self.label, self.workshop)
    }

    fn side(&self, name: &str, function: &Function, description: &Description, order: &Order) -> Result<Side> {
        let spec = json!({"side": description.side, "ledger": description.ledger, "function": name}).to_string();
        let root = real(&self.workshop.root);
        let ledger = Ledger { file: description.ledger.clone(), root, overlay: order.overlay.clone() };
        let (compiled, opaque) =
            (self.extension.as_ref().map(|built| built.inventory.clone()), function.opaque.clone());
        let inventory = move || {
            let mut whole = compiled.as_ref().map_or_else(|| Ok(Inventory::default()), |inventory| inventory())?;
            ledger.extend(&mut whole, &opaque).map(|()| whole)
        };
        let mut side = Side {
            language: &PYTHON,
            signature: Some(Signature::from_description(&function.signature).map_err(Error::Bug)?),
            execution: Execution::Hosted { side: Hosted::Interpreted { spec }, host: Some(self.host.clone()) },
            sources: description.sources.clone(),
            scope: description.scope.clone(),
            constants: function.constants.iter().filter_map(|(kind, text)| constant(kind, text)).collect(),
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
fn build(&self, order: &Order, workshop: &Workshop) -> Result<Vec<Result<Side>>> {
    let importer = Importer::new(order, workshop)?;
    let description: Description = importer.ask(json!({"functions": order.functions}))?;
    let side = |(name, function): (&String, &Result<Function, String>)| match function {
        Ok(function) => importer.side(name, function, &description, order),
        Err(message) => Err(Error::Signature(message.clone())),
    };
    Ok(order.functions.iter().zip(&description.functions).map(side).collect())
}

fn members(&self, target: &Target, workshop: &Workshop) -> Result<Members> {
    Importer::plain(target, workshop)?.ask(json!({}))
}
}

impl Scripting for Python {
fn language(&self) -> &'static Language {
    &PYTHON
}

fn worker(&self, workshop: &Workshop, folder: &Path) -> Result<Program> {
    host::program(interpreter::find(workshop, folder, None)?, workshop)
}

fn shape_of(&self, text: &str, workshop: &Workshop, folder: &Path, context: Option<&Target>) -> Result<Shape> {
    let description: String = match context {
        Some(target) => Importer::plain(target, workshop)?.ask(json!({"type": text}))?,
        None => question::ask(&self.worker(workshop, folder)?, &json!({"type": text, "side": null}), text, workshop)?,
    };
    let parameter = Signature::from_description(&description).map_err(Error::Bug)?.parameters.pop();
    parameter.map(|parameter| parameter.shape).ok_or_else(|| Error::Bug("a type without a shape".into()))
}

fn recorder(&self, workshop: &Workshop) -> Result<Box<dyn Recorder>> {
    Ok(Box::new(recording::CallRecorder::new(workshop)?))
}
}
