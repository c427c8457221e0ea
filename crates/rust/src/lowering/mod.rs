//! Translates Rust to the intermediate language, from the compiler's own typed trees.
//!
//! | module | job |
//! |---|---|
//! | `models` | compiles `models/`, and finds the model of a standard function or type |
//! | `mutant` | applies a mutant to a body |
//! | `resolve` | finds the body that a call runs, and associated types |
//! | `layout` | gives each Rust type its type in the intermediate language |
//! | `translate` | walks the bodies |
//! | `simplify` | tidies what inlining leaves behind |
//!
//! `docs/subset-rust.md` says what is translated, and how to add a model.

mod layout;
mod models;
mod mutant;
mod resolve;
mod simplify;
#[cfg(test)]
mod tests;
mod translate;

use crate::builder::{self, Product, Subject, TreeIndex};
use crate::toolchain::Toolchain;
use crate::trees::Trees;
use crate::trees::syntax::Span;
use models::Models;
use resolve::World;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_ir::Program;
use twinfuzz_side::{BuildContext, BuildRequest, Instrumentation, LoweringJob, Root, Unsupported};

/// Inlining recurses deeply, and the caller's thread may have a small stack.
const STACK: usize = 256 << 20;

type Outcome = Result<Program, Unsupported>;

pub fn lower(
    subject: &Subject,
    request: &BuildRequest,
    jobs: &[LoweringJob<'_>],
    context: &BuildContext,
) -> Result<Vec<Outcome>> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK);
        let running = thread.spawn_scoped(scope, || lower_all(subject, request, jobs, context));
        let ended = running.context(|| "cannot start a thread")?.join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn lower_all(
    subject: &Subject,
    request: &BuildRequest,
    jobs: &[LoweringJob<'_>],
    context: &BuildContext,
) -> Result<Vec<Outcome>> {
    let request = &BuildRequest {
        instrumentation: Instrumentation::Plain,
        ..request.clone()
    };
    let obtain = |index| builder::obtain_product(subject, Product::Trees(index), request, context);
    let own = obtain(0)?;
    let start = subject.start();
    let toolchain = Toolchain::of(start.parent().unwrap_or(start), &context.control)?;
    let models = match Models::obtain(&toolchain, context)? {
        Ok(models) => models,
        Err(reason) => return Ok(vec![Err(unsupported(reason)); jobs.len()]),
    };
    let mut crates = BTreeMap::from([(0, Trees::load(&own.folder)?)]);
    let mut outcomes: Vec<Outcome> = Vec::new();
    // Many mutants are in one function, whose own program is lowered once.
    let mut unmutated = BTreeMap::new();
    for job in jobs {
        context.control.check()?;
        let Some((index, file, offset)) = locate(job.root, &own.metadata.trees) else {
            outcomes.push(Err(unsupported("code that is no plain function")));
            continue;
        };
        let trees = match crates.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(missing) => missing.insert(Trees::load(&obtain(index)?.folder)?),
        };
        let root = trees.span(file, offset..offset);
        let body = root
            .and_then(|it| trees.body_around(it))
            .filter(|_| job.mutant.is_none());
        let key = body.map(|it| {
            (
                index,
                it.to_owned(),
                matches!(job.root, Root::Target { .. }),
            )
        });
        let first = key.map(|key| *unmutated.entry(key).or_insert(outcomes.len()));
        let known = first.and_then(|at| outcomes.get(at).cloned());
        outcomes.push(known.unwrap_or_else(|| lower_job(job, root, trees, &models)));
    }
    tracing::trace!(unused = ?models.unused(), "lowered Rust");
    Ok(outcomes)
}

/// The crate, the file and a byte of a root's body.
fn locate<'a>(root: Root<'a>, index: &'a TreeIndex) -> Option<(usize, &'a str, usize)> {
    match root {
        Root::Target { function, .. } => {
            let (file, offset) = index.functions.get(function)?;
            Some((0, file, *offset))
        }
        Root::Enclosing { file, offset } => Some((*index.crates.get(file)?, file, offset)),
    }
}

fn lower_job(job: &LoweringJob<'_>, root: Option<Span>, trees: &Trees, models: &Models) -> Outcome {
    let at = |reason: String, span: Option<Span>| Unsupported {
        reason,
        file: span.map(|it| trees.sources[it.file].shown.clone()),
        line: span.map(|it| it.line),
    };
    let path = root.and_then(|it| trees.body_around(it));
    let Some(path) = path.filter(|_| trees.are_readable()) else {
        return Err(at(
            "code for which the compiler printed no readable tree".into(),
            root,
        ));
    };
    let mutated = job.mutant.map(|(file, mutant)| {
        mutant::apply(trees, file, mutant).ok_or_else(|| at("this mutant".into(), root))
    });
    let world = World::new(trees, models, mutated.transpose()?);
    let is_target = matches!(job.root, Root::Target { .. });
    let program = translate::program(&world, resolve::owner(path), is_target);
    let program = program.map_err(|refusal| at(refusal.reason, refusal.span.or(root)))?;
    // Some code has no well-typed model, such as a variable that is not set on every path.
    match program.check() {
        Ok(()) => Ok(program),
        Err(problem) => {
            tracing::debug!(%program, "a model is not well formed");
            Err(at(
                format!("code whose model is not well formed ({problem})"),
                root,
            ))
        }
    }
}

fn unsupported(reason: impl Into<String>) -> Unsupported {
    Unsupported {
        reason: reason.into(),
        file: None,
        line: None,
    }
}
