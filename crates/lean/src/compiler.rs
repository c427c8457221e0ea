//! Compiles one Lean module from a copy of its source, which may be patched. Errors name the user's
//! file, and not the copy.

use crate::imports::Module;
use crate::module_names::module_path;
use crate::runner::Runner;
use crate::toolchain::Toolchain;
use serde::Deserialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_base::tool::{abridged, printed};

pub struct Compiler<'a> {
    pub toolchain: &'a Toolchain,
    pub search_path: &'a [PathBuf],
    /// Where the copies of sources go.
    pub copies: &'a Path,
    /// Paths are shown from here.
    pub root: &'a Path,
}

/// One line of what `lean --json` prints.
#[derive(Deserialize)]
pub struct Message {
    severity: String,
    pos: Position,
    pub data: String,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

impl Compiler<'_> {
    /// Compiles `module` into the folder `output`.
    pub fn compile(
        &self,
        module: &Module,
        flags: &[OsString],
        output: &Path,
        runner: &Runner,
    ) -> Result<()> {
        let start = Instant::now();
        let copy = self.copies.join(module_path(&module.name, "lean"));
        let compiled = output.join(module_path(&module.name, "olean"));
        write(&copy, module.source.code())?;
        std::fs::create_dir_all(compiled.parent().unwrap_or(output))
            .context(|| output.display())?;
        // A constant that Lean hoists out of a function would panic on its first call only.
        let fixed = ["--json", "-Dcompiler.extract_closed=false", "-R"].map(OsString::from);
        let files = [self.copies, Path::new("-o"), &compiled, &copy].map(OsString::from);
        let arguments = flags.iter().cloned().chain(fixed).chain(files);
        let finished = runner.run(self.toolchain.lean(self.search_path, arguments)?.command())?;
        tracing::debug!(
            module = module.name,
            status = %finished.status,
            elapsed = ?start.elapsed(),
            "compiled a Lean module"
        );
        if finished.status.success() && compiled.is_file() {
            return Ok(());
        }
        let file = module.source.shown(self.root);
        let errors = abridged(&errors_in(&printed(&finished), &file));
        Err(Error::Build(format!("{file} does not compile:\n{errors}")))
    }
}

/// The errors among what `lean --json` printed.
pub fn errors(printed: &str) -> Vec<Message> {
    printed
        .lines()
        .filter_map(|line| serde_json::from_str::<Message>(line).ok())
        .filter(|message| message.severity == "error")
        .collect()
}

/// The errors among what `lean --json` printed for `file`. If there is none, as after a crash, all
/// that it printed.
fn errors_in(printed: &str, file: &str) -> String {
    let errors: String = errors(printed)
        .into_iter()
        .map(|Message { pos, data, .. }| format!("{file}:{}:{}: {data}\n", pos.line, pos.column))
        .collect();
    if errors.is_empty() {
        printed.to_owned()
    } else {
        errors
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_are_shown_unless_there_is_none() {
        let printed = r#"{"severity":"warning","pos":{"line":1,"column":0},"data":"unused"}
{"severity":"error","pos":{"line":2,"column":4},"data":"unknown x"}"#;
        assert_eq!(errors_in(printed, "A.lean"), "A.lean:2:4: unknown x\n");
        assert_eq!(errors_in("Stack overflow", "A.lean"), "Stack overflow");
    }
}
