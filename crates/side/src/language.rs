//! The one interface between the engine and a language.
//!
//! A language is a `static` [`Language`] in a crate of its own. Its [`Frontend`] lists the
//! functions of a [`Target`], and turns a [`BuildRequest`] into a [`Side`] for each. All else that
//! the engine must know of it is data: its [`Quirks`] and its [`Syntax`].

use crate::assistant::Assistant;
use crate::inventory::Inventory;
use crate::lowering::{Lowering, Unsupported};
use crate::members::Members;
use crate::outline::Outline;
use crate::process::Server;
use crate::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::worker::{Hosted, Program};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use twinfuzz_base::cache::Cache;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::Result;
use twinfuzz_value::{Json, Shape, Signature, Value};

pub struct Language {
    /// What messages call it. Two languages are equal if their names are.
    pub name: &'static str,
    /// The endings of its source files, each with its dot.
    pub extensions: &'static [&'static str],
    pub frontend: &'static dyn Frontend,
    pub quirks: Quirks,
    /// How advice spells code in it.
    pub syntax: &'static Syntax,
}

/// Reads and builds the user's code.
pub trait Frontend: Sync {
    /// Lists the public functions and classes of the target's file.
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members>;

    /// Builds the requested functions. The outer error is the whole build's, and an inner one is
    /// one function's.
    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>>;

    /// Gives the outline of each of `files`, or `None` if this language has no outlines. Each path
    /// comes with its path in the repository, which tells tests from other code.
    fn outlines(
        &self,
        _files: &[(PathBuf, PathBuf)],
        _context: &BuildContext,
    ) -> Result<Option<Vec<Outline>>> {
        Ok(None)
    }

    /// `None` if this language cannot be translated for a proof.
    fn lowering(&self) -> Option<&dyn Lowering> {
        None
    }
}

/// The ways in which a language differs from a statically typed one without default arguments.
#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// Values carry their types at run time and annotations bind nobody. So a function takes
    /// whatever it is given and can change any container in it, and its callers see the exact type
    /// of its result.
    pub is_dynamic: bool,
    /// A parameter or field can have a default, so a port that lacks upstream's default has left
    /// something out.
    pub has_defaults: bool,
    /// Errors are classes, and a port's class may have more fields than upstream's.
    pub errors_are_classes: bool,
    /// Its usual number is a float, which also serves as its integer. So that number meets an
    /// integer type in the safe integers, and a whole result is no sign of an integer.
    pub has_one_number_type: bool,
    /// One kind of object serves as its record, map and variant. So a field that is missing is
    /// null, a key is text, and a variant is told by a tag among its fields.
    pub has_plain_objects: bool,
    /// Its workers answer `Call::inspect` with what a call changed, also in private state.
    pub can_inspect: bool,
    /// It is a program in an unknown language that reads and writes JSON, and has no signature.
    pub speaks_json: bool,
    /// Its glue can be compiled as a child module of another file, which a manifest names as
    /// `inside`.
    pub takes_inside: bool,
    /// Its target can be an extension module, whose source a manifest names as `crate`.
    pub takes_crate: bool,
    /// A manifest can give its target more `sources`, and `flags` for the compiler.
    pub takes_flags: bool,
    /// Its types do not say what they stand for: a pointer may be a list or a result, and an integer
    /// a status, a boolean or a character. So a build is told the other side's signatures, in
    /// [`Conventions`], and the oracle reads its results in the other side's terms.
    pub has_conventions: bool,
}

impl Quirks {
    pub const NONE: Self = Self {
        is_dynamic: false,
        has_defaults: false,
        errors_are_classes: false,
        has_one_number_type: false,
        has_plain_objects: false,
        can_inspect: false,
        speaks_json: false,
        takes_inside: false,
        takes_crate: false,
        takes_flags: false,
        has_conventions: false,
    };
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Where a side's code is.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    /// An absolute path.
    File(PathBuf),
    /// An importable Python name.
    Module(String),
    Command(Vec<String>),
}

/// The code that a manifest or the command line names as one side.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub language: &'static Language,
    pub location: Location,
    /// The manifest's folder, else the current one: commands run here, and modules and venvs are
    /// sought from here.
    pub folder: PathBuf,
    /// Crates or modules that the manifest names as the scope. An empty list means the user's own
    /// code alone.
    pub scope: Option<Vec<String>>,
    /// The file that Rust glue is a child module of.
    pub inside: Option<PathBuf>,
    /// The crate that an extension module is built from.
    pub extension_crate: Option<PathBuf>,
    /// More files to compile with it.
    pub sources: Vec<PathBuf>,
    /// Arguments for the compiler, whose paths start at `folder`.
    pub flags: Vec<String>,
    /// The revision that the code is taken from. The paths of files are then in its copy, while
    /// `folder` stays in the working tree.
    pub snapshot: Option<Snapshot>,
}

/// What every build needs to know.
#[derive(Clone)]
pub struct BuildContext {
    /// The project's root. Reports show paths from here.
    pub root: PathBuf,
    pub cache: Cache,
    pub languages: &'static Languages,
    /// `--python`.
    pub python: Option<PathBuf>,
    pub control: Control,
}

/// What a build has beside coverage and compared operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instrumentation {
    Plain,
    /// Probes for functions and blocks.
    Probes,
    /// Probes, and all mutants in one build with a switch for each (mutant schemata).
    Mutants,
}

pub type ManifestTypes = BTreeMap<String, BTreeMap<String, String>>;

/// What a language with [`Quirks::has_conventions`] needs to read its signatures.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub is_port: bool,
    /// For each function, the signature of its partner. It is missing if that is a command, cannot
    /// be built, or is the one that adapts.
    pub partners: BTreeMap<String, Signature>,
    /// For each function, the manifest's `success`: any of these statuses or conditions.
    pub success: BTreeMap<String, Vec<String>>,
}

/// One build, which serves all of `functions`.
#[derive(Clone, Debug)]
pub struct BuildRequest {
    pub target: Target,
    pub functions: Vec<String>,
    /// The `type`s that the manifest gives to parameters: by function, then by parameter.
    pub manifest_types: ManifestTypes,
    pub conventions: Conventions,
    pub instrumentation: Instrumentation,
    /// Text that stands in for files, by canonical path. This is how a user's patch is built
    /// without touching a source.
    pub overlay: BTreeMap<PathBuf, String>,
}

/// Where a side runs.
#[derive(Clone, Debug)]
pub enum Execution {
    /// In a worker. `host` is the Python interpreter that it needs, if any.
    Hosted { side: Hosted, host: Option<Program> },
    /// In a process of its own that speaks the line protocol. With `own_names`, inputs use this
    /// side's spelling and the order of its signature; otherwise they are as in the report.
    Process { program: Server, own_names: bool },
}

/// One function, built and ready to run.
#[derive(Clone)]
pub struct Side {
    pub language: &'static Language,
    /// `None` for a command, which takes what the other side takes.
    pub signature: Option<Signature>,
    pub execution: Execution,
    /// The SHA-256, in hex, of each of the user's own source files, by the path that reports show.
    pub sources: BTreeMap<String, String>,
    /// The files, packages and crates in scope, for the report.
    pub scope: Vec<String>,
    /// Numbers, texts and bytes mined from the code that it runs, the nearest to the function
    /// first.
    pub constants: Vec<Value>,
    /// Regular expressions mined likewise, in the syntax of the `regex` crate as far as that goes.
    pub patterns: Vec<String>,
    /// Whether the Rust that ships has overflow checks, as the build that twinfuzz runs always
    /// does.
    pub ships_overflow_checks: bool,
    /// Lists its probes and mutants. Call it after running inputs, because a language that loads
    /// code late knows more by then.
    pub inventory: Arc<dyn Fn() -> Result<Inventory> + Send + Sync>,
}

/// The languages that a front end hands to the engine.
pub struct Languages {
    pub all: &'static [&'static Language],
    pub scripting: &'static dyn Scripting,
    /// The proof assistant that `model` writes for.
    pub assistant: Option<&'static dyn Assistant>,
}

impl Languages {
    /// The language that a file's ending names.
    pub fn of_file(&self, path: &str) -> Option<&'static Language> {
        let has_it = |language: &&Language| language.extensions.iter().any(|it| path.ends_with(it));
        self.all.iter().copied().find(has_it)
    }
}

/// The one language in which manifests write their expressions and types, and which a target
/// without a file is in.
pub trait Scripting: Sync {
    fn language(&self) -> &'static Language;

    /// A worker that can evaluate expressions, for a pair that has no side in this language.
    fn worker(&self, context: &BuildContext, folder: &Path) -> Result<Program>;

    /// What a type annotation means, with the names of `scope`'s module in reach.
    fn shape_of(
        &self,
        annotation: &str,
        context: &BuildContext,
        folder: &Path,
        scope: Option<&Target>,
    ) -> Result<Shape>;

    /// Translates one of a manifest's expressions, in which each of `names` has a value of its
    /// type. The program's entry takes those values, and returns the expression's truth.
    fn lower_expression(
        &self,
        text: &str,
        names: &[(&str, twinfuzz_ir::Type)],
        context: &BuildContext,
        folder: &Path,
    ) -> Result<Result<twinfuzz_ir::Program, Unsupported>>;

    /// An annotation that all of `values` fit, or `None` if they do not show enough of a type.
    fn annotation_of(&self, values: &[&Json]) -> Option<String>;

    /// The part of the cache that its workers write to.
    fn cache_folder(&self, context: &BuildContext) -> PathBuf;

    fn recorder(&self, context: &BuildContext) -> Result<Box<dyn Recorder>>;
}

/// Makes a command, such as a test suite, write down its calls to some functions.
pub trait Recorder {
    /// Adds a function, and gives the folder in which each process will leave a file of the calls
    /// to it. With `as_object`, the side is a class and the calls are those on its objects.
    fn watch(&mut self, side: &Side, as_object: bool, context: &BuildContext) -> Result<PathBuf>;

    /// Switches the recording on for the command and for the processes that it starts.
    fn attach(&self, command: &mut Command) -> Result<()>;
}
