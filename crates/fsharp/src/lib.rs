//! F# as a side of a pair.
//!
//! The user's code is compiled to an assembly: by MSBuild if a project has the file (`project`,
//! `msbuild`), else by the compiler alone (`files`, `standalone`). The driver in `guest/` loads
//! that assembly, reads its functions by reflection, and serves each over the line protocol.
//!
//! For a proof, `reader` gets the compiler's `typed` tree, and `lowering` translates that.

mod assembly;
mod build;
mod files;
mod lowering;
mod msbuild;
mod project;
mod reader;
mod sdk;
mod standalone;
mod syntax;
mod typed;

use build::Build;
use twinfuzz_base::error::Result;
use twinfuzz_side::driven::{Compiled, Driven};
use twinfuzz_side::{
    BuildContext, BuildRequest, Frontend, Language, Lowering, Members, Quirks, Side, Target,
};

pub static FSHARP: Language = Language {
    name: "F#",
    extensions: &[".fs", ".fsx"],
    frontend: &FSharp,
    quirks: Quirks::NONE,
    syntax: &syntax::SYNTAX,
};

struct FSharp;

impl Frontend for FSharp {
    fn members(&self, target: &Target, context: &BuildContext) -> Result<Members> {
        Driven(compile).members(target, context)
    }

    fn build(&self, request: &BuildRequest, context: &BuildContext) -> Result<Vec<Result<Side>>> {
        Driven(compile).build(request, context)
    }

    fn lowering(&self) -> Option<&dyn Lowering> {
        Some(&lowering::FromTypedTree)
    }
}

fn compile(request: &BuildRequest, context: &BuildContext) -> Result<Compiled> {
    Build::of(request, context)?.compiled(&request.functions)
}
