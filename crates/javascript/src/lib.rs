//! JavaScript and TypeScript as a side of a pair.
//!
//! No compiler is needed. `project` parses the target's file and all that it imports (`source`,
//! `resolve`, `survey`), and `rewriting` strips the types and adds probes and mutants. `build` puts
//! the result into the cache as one bundle. The guest in `guest/` loads that in `node`, tells which
//! definition each target is, and then answers inputs in binary frames. `signature` reads the
//! annotations of those definitions.

mod build;
mod members;
mod node;
mod outline;
mod project;
mod resolve;
mod rewriting;
mod script;
mod signature;
mod source;
mod survey;
mod syntax;

use build::Build;
use oxc_allocator::Allocator;
use source::Sources;
use std::path::PathBuf;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::{
    BuildContext, BuildRequest, Frontend, Instrumentation, Language, Members, Outline, Quirks,
    Side, Target,
};

/// TypeScript is the same language here, as a port from one to the other keeps its callers.
pub static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    extensions: &[".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"],
    frontend: &JavaScript,
    quirks: Quirks {
        is_dynamic: true,
        has_defaults: true,
        errors_are_classes: true,
        has_one_number_type: true,
        has_plain_objects: true,
        ..Quirks::NONE
    },
    syntax: &syntax::SYNTAX,
};

/// Generated code can nest deeply, as a sum of a thousand texts does.
const STACK_BYTES: usize = 256 << 20;

struct JavaScript;

fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread
            .spawn_scoped(scope, work)
            .context(|| "cannot start a thread")?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn with_build<T: Send>(
    request: &BuildRequest,
    context: &BuildContext,
    read: fn(&Build<'_, '_>) -> T,
) -> Result<T> {
    with_deep_stack(|| {
        let allocator = Allocator::default();
        let sources = Sources::new(
            &allocator,
            &request.overlay,
            request.target.snapshot.as_ref(),
        );
        Ok(read(&Build::new(request, context, &sources)?))
    })?
}

impl Frontend for JavaScript {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        let request = BuildRequest {
            target: target.clone(),
            functions: Vec::new(),
            manifest_types: Default::default(),
            conventions: Default::default(),
            instrumentation: Instrumentation::Plain,
            overlay: Default::default(),
        };
        with_build(&request, context, members::members)
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        with_build(request, context, |build| build.sides())
    }

    fn outlines(
        &self,
        files: &[(PathBuf, PathBuf)],
        _: &BuildContext,
    ) -> Result<Option<Vec<Outline>>> {
        let outlines = files
            .iter()
            .map(|(path, shown)| outline::outline(path, shown));
        with_deep_stack(|| Some(outlines.collect()))
    }
}
