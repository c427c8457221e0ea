//! Compiles one Lean module from a copy of its source, and words its errors.

use crate::modules::{Module, module_path};
use crate::toolchain::{Runner, Toolchain};
use serde::Deserialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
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

#[derive(Deserialize)]
struct Message {
    severity: String,
    pos: Position,
    data: String,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

impl Compiler<'_> {
    /// Compiles `module` into the folder `output`, and gives its `.olean` file.
    pub fn compile(
        &self,
        module: &Module,
        flags: &[OsString],
        output: &Path,
        runner: &Runner,
    ) -> Result<PathBuf> {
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
        if finished.status.success() && compiled.is_file() {
            return Ok(compiled);
        }
        let (file, all) = (module.source.shown(self.root), printed(&finished));
        let messages = all
            .lines()
            .filter_map(|line| serde_json::from_str::<Message>(line).ok());
        let errors: String = messages
            .filter(|message| message.severity == "error")
            .map(|Message { pos, data, .. }| {
                format!("{file}:{}:{}: {data}\n", pos.line, pos.column)
            })
            .collect();
        let errors = abridged(if errors.is_empty() { &all } else { &errors });
        Err(Error::Build(format!("{file} does not compile:\n{errors}")))
    }
}
