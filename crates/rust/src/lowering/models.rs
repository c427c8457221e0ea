//! The table of models. `models/` is compiled with the user's toolchain, and each model there names
//! the real function that it stands for. So the table has the compiler's own names.

use crate::toolchain::{Toolchain, failure};
use crate::trees::items::last_word;
use crate::trees::syntax::{Body, Code, Kind};
use crate::trees::ty::{Bindings, EXACT, MODELS, Sort, Ty};
use crate::trees::{BODY_DUMP, Trees};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;
use twinfuzz_base::cache::{key, key_of_files};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::{self, embedded};
use twinfuzz_side::BuildContext;

static SOURCE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/models");
const TABLE: &str = "table.json";

pub struct Models {
    trees: Trees,
    table: Table,
    used: RefCell<HashSet<String>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Table {
    /// By the real function's path, its generic arguments as patterns, with the model's path. The
    /// most detailed come first.
    functions: BTreeMap<String, Vec<(Vec<Ty>, String)>>,
    /// By a standard type's name: the type as a pattern, what stands for it, and its item if it is
    /// an iterator.
    types: BTreeMap<String, Vec<Vec<Ty>>>,
    /// The number type that each of the standard library's `impl` blocks is for.
    numbers: BTreeMap<String, Ty>,
}

impl Models {
    /// The inner error says why this toolchain has no models.
    pub fn obtain(toolchain: &Toolchain, context: &BuildContext) -> Result<Result<Self, String>> {
        let source = embedded(&SOURCE, &["rs"], "source");
        let parts = [
            &toolchain.version,
            &key_of_files(&source),
            env!("SOURCE_HASH"),
        ];
        let name = format!("rust/support/{}", key(parts));
        let built = context.cache.entry(&name, &context.control, |folder| {
            files::write_all(&source, folder)?;
            compile(toolchain, folder)
        });
        let folder = match built {
            Err(Error::Build(message)) => {
                tracing::debug!(message, "the models do not compile");
                let release = toolchain.fact("release");
                return Ok(Err(format!("the standard library of Rust {release}")));
            }
            other => other?,
        };
        let table = std::fs::read(folder.join(TABLE)).context(|| "cannot read the models")?;
        Ok(Ok(Self {
            trees: Trees::load(&folder)?,
            used: RefCell::default(),
            table: serde_json::from_slice(&table).map_err(|it| Error::Bug(it.to_string()))?,
        }))
    }

    /// A model's body, without the line that names the real function.
    pub fn body(&self, path: &str) -> Option<Rc<Body>> {
        let mut body = self.trees.body(path)?;
        if real_function(&body).is_some() {
            Rc::make_mut(&mut Rc::make_mut(&mut body).value)
                .operands
                .remove(0);
        }
        Some(body)
    }

    /// The paths of the models that may stand for a function, the nearest first, each with what is
    /// known so far of its generic arguments.
    pub fn candidates(&self, path: &str, args: &[Ty]) -> Vec<(String, Bindings)> {
        let mut found = Vec::new();
        let mut offer = |model: String, patterns: &[Ty], args: &[Ty]| {
            let mut bindings = Bindings::default();
            if bindings.unify_all(patterns, args) {
                found.push((model, bindings));
            }
        };
        for (patterns, model) in self.table.functions.get(path).into_iter().flatten() {
            offer(model.clone(), patterns, args);
        }
        if let Some(number) = self.number_of(path) {
            let module = if number.width().is_some() {
                "integer"
            } else {
                "float"
            };
            let model = format!("{MODELS}::{module}::{}", last_word(path));
            offer(
                model,
                &[Ty::new(Sort::Parameter(0), "", [])],
                std::slice::from_ref(number),
            );
        }
        found
    }

    /// The number type that has this as a method or a constant.
    pub fn number_of(&self, path: &str) -> Option<&Ty> {
        self.table.numbers.get(path.rsplit_once("::")?.0)
    }

    /// What stands for a standard type, and then its item if it is an iterator.
    pub fn representation(&self, ty: &Ty) -> Option<Vec<Ty>> {
        self.table.types.get(ty.view().0)?.iter().find_map(|row| {
            let mut bindings = Bindings::default();
            let generics = bindings.unify(&row[0], ty).then(|| bindings.generics())?;
            Some(Vec::from_iter(
                row[1..].iter().map(|it| it.substituted(&generics)),
            ))
        })
    }

    pub fn note_use(&self, path: &str) {
        self.used.borrow_mut().insert(path.to_owned());
    }

    /// The models that have not been lowered. A test makes sure that its code leaves none.
    pub fn unused(&self) -> Vec<&str> {
        let used = self.used.borrow();
        Vec::from_iter(self.paths().into_iter().filter(|it| !used.contains(*it)))
    }

    /// The paths of all models that stand for a real function.
    fn paths(&self) -> BTreeSet<&str> {
        let named = self
            .table
            .functions
            .values()
            .flatten()
            .map(|(_, path)| path.as_str());
        let is_of_numbers = |path: &&str| {
            let mut words = path.split("::").skip(1);
            matches!(words.next(), Some("integer" | "float"))
                && words.count() == 1
                && last_word(path) != "number_blocks"
        };
        named
            .chain(self.trees.paths().filter(is_of_numbers))
            .collect()
    }
}

fn compile(toolchain: &Toolchain, folder: &Path) -> Result<()> {
    let mut rustc = toolchain.command("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=lib",
        "--crate-name=models",
        "--cap-lints=allow",
    ]);
    rustc
        .arg(format!("-Zunpretty={BODY_DUMP}"))
        .arg(folder.join("source/lib.rs"));
    rustc.env("RUSTC_BOOTSTRAP", "1");
    let output = toolchain.run(rustc)?;
    if !output.status.success() {
        return Err(failure("rustc", &output));
    }
    files::write(&folder.join(BODY_DUMP), output.stdout)?;
    let trees = Trees::from_dumps(folder, MODELS, Vec::new());
    let mut table = Table::default();
    for body in trees.paths().filter_map(|path| trees.body(path)) {
        table.add(&body);
    }
    for models in table.functions.values_mut() {
        models.sort_by_key(|(patterns, _)| Reverse(patterns.iter().map(Ty::detail).sum::<usize>()));
    }
    let table = serde_json::to_vec(&table).map_err(|it| Error::Bug(it.to_string()))?;
    files::write(&folder.join(TABLE), table)?;
    trees.store(folder)
}

impl Table {
    fn add(&mut self, body: &Body) {
        if let Some((path, args)) = real_function(body) {
            let models = self.functions.entry(path).or_default();
            models.push((args, body.path.clone()));
        }
        match last_word(&body.path) {
            "represented" => {
                let row = Vec::from_iter(body.parameters.iter().map(|it| it.ty.clone()));
                self.types
                    .entry(row[0].name.to_string())
                    .or_default()
                    .push(row);
            }
            "number_blocks" => {
                for callee in body.value.operands.iter().filter_map(|it| it.callee()) {
                    if let [number, member] = &callee.args[..]
                        && let Some((block, _)) = member.name.rsplit_once("::")
                    {
                        // Here alone, a model's `i128` is the real one.
                        let name = if number.is(EXACT) {
                            "i128"
                        } else {
                            &number.name
                        };
                        self.numbers.insert(block.to_owned(), Ty::plain(name, []));
                    }
                }
            }
            _ => {}
        }
    }
}

/// The path and the generic arguments of what the body's `real!` names.
fn real_function(body: &Body) -> Option<(String, Vec<Ty>)> {
    let first = body.value.operands.first()?;
    let (Kind::If, [condition, branch]) = (&first.kind, &first.operands[..]) else {
        return None;
    };
    if last_word(&condition.callee()?.name) != "is_real" {
        return None;
    }
    let named = branch.find(&|it: &Code| matches!(it.kind, Kind::Call | Kind::Constant(..)))?;
    match &named.kind {
        Kind::Constant(path, args) => Some((path.clone(), args.clone())),
        _ => named
            .callee()
            .map(|it| (it.name.to_string(), it.args.to_vec())),
    }
}
