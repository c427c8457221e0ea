//! The query that has Python translated to the intermediate language, and its answer.
//! `twinfuzz_host/lowering` does all the work.

use serde::Deserialize;
use serde_json::json;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_ir::Program;
use twinfuzz_side::{BuildRequest, LoweringJob, Root, Unsupported};

/// A program comes as JSON within JSON, as it may be nested deeper than serde reads by default.
pub type Lowered = Result<String, Unsupported>;

pub fn read(lowered: Lowered) -> Result<Result<Program, Unsupported>> {
    let text = match lowered {
        Ok(text) => text,
        Err(unsupported) => return Ok(Err(unsupported)),
    };
    let mut reader = serde_json::Deserializer::from_str(&text);
    reader.disable_recursion_limit();
    let program = Program::deserialize(&mut reader);
    let unreadable = |error| Error::Bug(format!("cannot read a model of Python code: {error}"));
    program.map(Ok).map_err(unreadable)
}

pub fn query(request: &BuildRequest, jobs: &[LoweringJob<'_>]) -> serde_json::Value {
    let jobs = Vec::from_iter(jobs.iter().map(|job| match job.root {
        Root::Target { function, given } => {
            json!({"function": function, "given": given, "mutant": job.mutant})
        }
        Root::Enclosing { file, offset } => {
            json!({"file": file, "offset": offset, "mutant": job.mutant})
        }
    }));
    json!({"jobs": jobs, "functions": request.functions})
}
