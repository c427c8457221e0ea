//! The interface by which a language translates its code to the intermediate language.

use crate::{BuildContext, BuildRequest, Mutant};
use twinfuzz_base::error::Result;
use twinfuzz_ir::{Program, Type};

/// Translates code to [`Program`]s. The same sources always give the same programs.
pub trait Lowering: Sync {
    /// Gives a program for each job. The request is that of the side's plain build.
    ///
    /// A construct outside the subset becomes an `Unknown` in the program, so a job is
    /// [`Unsupported`] only if not even its function's outline can be had.
    fn lower(
        &self,
        request: &BuildRequest,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<Program, Unsupported>>>;
}

#[derive(Clone, Copy, Debug)]
pub struct LoweringJob<'a> {
    pub root: Root<'a>,
    /// A mutant to switch on, with its file as the inventory names it. The program must do what
    /// the side does with that mutant, and keep the lines of all other code.
    pub mutant: Option<(&'a str, &'a Mutant)>,
}

/// The function that becomes a program's entry.
#[derive(Clone, Copy, Debug)]
pub enum Root<'a> {
    /// One of the request's functions. The entry has a parameter for each of its signature's, in
    /// that order, and returns what the function returns. A `Result` stays a result.
    Target {
        function: &'a str,
        /// For each parameter, the type of what the pair gives it, or `None` if it is always left
        /// out. A dynamic language goes by this where its code declares no type.
        given: &'a [Option<Type>],
    },
    /// The function whose code is at this byte of a file in the inventory, for any caller at all.
    /// Where a language cannot know a parameter's type, that is opaque.
    Enclosing { file: &'a str, offset: usize },
}

/// Why there is no model.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct Unsupported {
    /// What is not modelled, as in "the decorator `cache`".
    pub reason: String,
    /// As reports show it.
    pub file: Option<String>,
    pub line: Option<usize>,
}
