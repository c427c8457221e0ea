//! The interface by which the engine has a proof assistant write, run and prove its models.

use crate::{BuildContext, Unsupported};
use std::path::Path;
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Datum, Program};

pub trait Assistant: Sync {
    /// Translates a theory. The same theory always gives the same files.
    fn develop(&self, theory: &Theory<'_>) -> Result<Development, Unsupported>;
}

/// The models of a pair, and the claim about them.
pub struct Theory<'a> {
    /// Its entry takes the input's parts, and is a conjunction of all that is claimed of them. The
    /// functions that the other fields name take the same, apart from `entries`.
    pub program: &'a Program,
    /// Upstream's function, and the port's if there is one. All the functions of a side have the
    /// prefix `Upstream.` or `Port.`.
    pub entries: Vec<String>,
    /// For each side, the function that gives how its model ends.
    pub runs: &'a [&'a str],
    /// Whether an input is in the domain.
    pub domain: &'a str,
    /// Functions that the entry may call, each with the name of its theorem.
    pub theorems: &'a [(&'a str, &'a str)],
    pub over_reals: bool,
}

/// A project in the assistant's language.
pub struct Development {
    /// All but the proof, which is the user's.
    pub files: Vec<ModelFile>,
    /// The name of the proof's file.
    pub proof: &'static str,
    pub workbench: Box<dyn Workbench>,
}

#[derive(Clone, Debug)]
pub struct ModelFile {
    pub name: String,
    pub text: String,
}

/// What can be done with the files of one development.
pub trait Workbench {
    /// Whether two versions of a file differ only in comments.
    fn means_the_same(&self, file: &ModelFile, other: &str) -> bool;

    /// Whether a file is as some run of twinfuzz wrote it.
    fn is_unedited(&self, text: &str) -> bool;

    /// Compiles the files, and runs them on the inputs, or on the first ones if they are slow.
    ///
    /// Over the reals an input has two evaluations: with exact numbers, and with floats.
    fn run(
        &self,
        files: &[ModelFile],
        inputs: &[Vec<Datum>],
        context: &BuildContext,
    ) -> Result<Vec<Vec<Evaluation>>>;

    /// Tries the stock tactics, and gives the text of a proof, with gaps where they fail. It also
    /// says what is left, if it knows that without an audit.
    fn attempt(
        &self,
        files: &[ModelFile],
        context: &BuildContext,
    ) -> Result<(String, Option<Rejection>)>;

    /// Audits the proof in a folder against `files`, whatever the folder's own copies of them say.
    /// The inner error says what is left to do.
    fn audit(
        &self,
        files: &[ModelFile],
        folder: &Path,
        context: &BuildContext,
    ) -> Result<Result<(), Rejection>>;
}

/// What the compiled files make of one input.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The result of each of the theory's `runs`. It is `None` where that is no real number.
    pub runs: Vec<Option<Datum>>,
    /// Whether the theorems' hypotheses hold, and whether their conclusions do.
    pub is_assumed: bool,
    pub is_concluded: bool,
}

/// Why a proof is not accepted.
#[derive(Clone, Debug)]
pub struct Rejection {
    /// In whole sentences.
    pub message: String,
    pub line: Option<usize>,
    /// The goals that are left, as the assistant shows them.
    pub goals: Vec<String>,
}
