//! C as a side of a pair.
//!
//! Clang reads each `unit` of a `program` with the `flags` of its project, and prints its `ast`.
//! `binding` reads a function's parameters in the other side's terms, and `harness` writes the code
//! that calls it. `rewriting` adds probes and mutants. All that is compiled with the sanitizers and
//! the runtime in `guest/` into a `library`, which a worker loads as it does a Rust side's.

mod ast;
mod binding;
mod build;
mod constants;
mod flags;
mod harness;
mod library;
mod outline;
mod program;
mod rewriting;
mod sanitizer;
mod scope;
mod syntax;
mod tokens;
mod toolchain;
mod types;
mod unit;

use std::path::PathBuf;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::{
    BuildContext, BuildRequest, Frontend, Language, Members, Outline, Quirks, Side, Target,
};

/// Trees are walked by recursion, and a chain of `else if` is as deep as it is long.
const STACK_BYTES: usize = 256 << 20;

pub static C: Language = Language {
    name: "C",
    extensions: &[".c", ".h", ".cpp", ".cc", ".cxx", ".hpp"],
    frontend: &Clang,
    quirks: Quirks {
        takes_flags: true,
        has_conventions: true,
        ..Quirks::NONE
    },
    syntax: &syntax::SYNTAX,
};

struct Clang;

impl Frontend for Clang {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        with_deep_stack(|| build::members(target, context))
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        with_deep_stack(|| build::sides(request, context))
    }

    fn outlines(
        &self,
        files: &[(PathBuf, PathBuf)],
        _: &BuildContext,
    ) -> Result<Option<Vec<Outline>>> {
        let outline = |(path, in_repository): &(PathBuf, PathBuf)| {
            let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
            Ok(outline::of(&String::from_utf8_lossy(&bytes), in_repository))
        };
        Ok(Some(files.iter().map(outline).collect()))
    }
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let span = tracing::Span::current();
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder
            .spawn_scoped(scope, || span.in_scope(work))
            .context(|| "cannot start a thread")?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
