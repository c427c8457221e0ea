//! Translates F# to the intermediate language, from the compiler's typed tree.
//!
//! The intermediate language has no function values and no exception values, so those are worked
//! out while lowering (`values`). A lambda is inlined, and a named function becomes one function
//! for each set of types and closures that it is called with (`calls`).
//!
//! Most library functions are modelled in F#, in `guest/Models.fs`, and lowered like the user's
//! code. `library` finds those, and the few that are written here.

mod calls;
mod comparisons;
mod conversions;
mod copies;
mod entry;
mod exceptions;
mod failures;
mod library;
mod loops;
mod lowerer;
mod matches;
mod numbers;
mod terms;
mod text;
mod types;
mod values;

use crate::build::Build;
use crate::reader::Reader;
use lowerer::Lowerer;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_ir::Program;
use twinfuzz_side::{BuildContext, BuildRequest, Lowering, LoweringJob, Root, Unsupported};

/// The stack of the thread that lowers. Terms nest as deeply as a function has statements.
const STACK_BYTES: usize = 256 << 20;

pub struct FromTypedTree;

impl Lowering for FromTypedTree {
    fn lower(
        &self,
        request: &BuildRequest,
        jobs: &[LoweringJob<'_>],
        context: &BuildContext,
    ) -> Result<Vec<Result<Program, Unsupported>>> {
        if jobs.iter().all(|job| target_of(job).is_none()) {
            return Ok(jobs.iter().map(|_| Err(no_mutants())).collect());
        }
        let build = Build::of(request, context)?;
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || lower_all(&build, jobs, context));
            let lowered = thread.context(|| "cannot start a thread")?.join();
            lowered.map_err(|_| Error::Bug("the translation of F# panicked".into()))?
        })
    }
}

fn target_of<'a>(job: &LoweringJob<'a>) -> Option<&'a str> {
    match job.root {
        Root::Target { function, .. } if job.mutant.is_none() => Some(function),
        _ => None,
    }
}

fn no_mutants() -> Unsupported {
    Unsupported {
        reason: "a mutant of F#".into(),
        file: None,
        line: None,
    }
}

fn lower_all(
    build: &Build,
    jobs: &[LoweringJob<'_>],
    context: &BuildContext,
) -> Result<Vec<Result<Program, Unsupported>>> {
    let reader = Reader::new(&build.sdk, context)?;
    let (models, code) = (reader.models()?, reader.code(&build.assembly)?);
    let layouts = build.layouts()?;
    let sources = build.assembly.sources.iter();
    let files = Vec::from_iter(sources.map(|source| source.shown(&context.root)));
    let unsupported = |reason, line| Unsupported {
        reason,
        file: Some(files[0].clone()),
        line,
    };
    let lower = |job| {
        let function = target_of(job).ok_or_else(no_mutants)?;
        let code = code.as_ref();
        let code = code.map_err(|why| unsupported(format!("this file, as {why}"), None))?;
        let found = layouts
            .get(function)
            .and_then(|layout| Some((layout, entry::definition(code, layout)?)));
        let (layout, definition) =
            found.ok_or_else(|| unsupported(format!("a member such as `{function}`"), None))?;
        let program = Lowerer::new(code, &models, &files).program(definition, layout);
        program.map_err(|reason| unsupported(reason, definition.span.map(|it| it.at.line)))
    };
    Ok(jobs.iter().map(lower).collect())
}
