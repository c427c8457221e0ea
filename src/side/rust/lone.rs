//! Compiles a file that belongs to no crate, with rustc alone.

use super::compile::{Attempt, Compiler, Files, Tools, errors_among};
use super::inputs::Read;
use super::toolchain::failure;
use crate::error::{Error, Result};
use cargo_metadata::diagnostic::Diagnostic;
use std::path::{Path, PathBuf};

/// In the order in which they are tried.
const EDITIONS: [&str; 4] = ["2021", "2024", "2018", "2015"];
/// The codes of imports, paths and crates that were not found.
const UNRESOLVED: [&str; 3] = ["E0432", "E0433", "E0463"];

pub struct Lone<'a> {
    tools: &'a Tools<'a>,
    root: PathBuf,
    /// The user's text of each file.
    plain: Files,
    /// `None` until a failure has made it worth finding out.
    edition: Option<&'static str>,
}

impl<'a> Lone<'a> {
    pub fn new(tools: &'a Tools<'a>, root: &Path, plain: Files) -> Self {
        Self { tools, root: root.to_owned(), plain, edition: None }
    }

    /// The errors, if any.
    fn rustc(&self, files: &Files, edition: &str, emit: &str) -> Result<Vec<Diagnostic>> {
        let Tools { toolchain, support, shadow, .. } = self.tools;
        shadow.write_all(&self.plain)?;
        shadow.write_all(files)?;
        let mut rustc = toolchain.command("rustc");
        rustc.args(["--crate-type=cdylib", "--crate-name=twinfuzz_side", "--error-format=json", emit]);
        rustc.args(["--edition", edition]).args(support.flags()).arg("--out-dir").arg(self.tools.output);
        rustc.arg(shadow.place(&self.root));
        let output = toolchain.run(rustc)?;
        let said = String::from_utf8_lossy(&output.stderr);
        let errors = errors_among(said.lines().filter_map(|line| serde_json::from_str(line).ok()));
        if errors.is_empty() && !output.status.success() { Err(failure("rustc", &output)) } else { Ok(errors) }
    }

    /// The first edition in which the user's text compiles.
    fn find_edition(&self) -> Result<&'static str> {
        let mut failures = Vec::new();
        for edition in EDITIONS {
            match self.rustc(&Files::new(), edition, "--emit=metadata")? {
                errors if errors.is_empty() => return Ok(edition),
                errors => failures.push(errors),
            }
        }
        // Old editions stop at the first new syntax, so their few errors are not the user's.
        let errors = failures.into_iter().take(2).min_by_key(Vec::len).unwrap_or_default();
        let unresolved =
            |error: &Diagnostic| error.code.as_ref().is_some_and(|it| UNRESOLVED.contains(&it.code.as_str()));
        Err(match self.tools.does_not_compile(&errors) {
            Error::User(message) if errors.iter().any(unresolved) => Error::User(format!(
                "{message}\n\nNo crate's modules reach {}, so it was built alone, without dependencies. If it needs \
                 any, make it a module of a crate, or set `inside` in the manifest to a file of one.",
                self.tools.shown
            )),
            other => other,
        })
    }
}

impl Compiler for Lone<'_> {
    fn compile(&mut self, files: &Files) -> Result<Attempt> {
        let errors = self.rustc(files, self.edition.unwrap_or(EDITIONS[0]), "--emit=link,dep-info")?;
        if errors.is_empty() {
            let mut read = Read::default();
            read.add_listed(&self.tools.output.join("twinfuzz_side.d"), |path| self.tools.shadow.real(path.as_ref()));
            return Ok(Attempt::Built { library: self.tools.output.join("libtwinfuzz_side.so"), read });
        }
        if self.edition.is_none() {
            if *self.edition.insert(self.find_edition()?) != EDITIONS[0] {
                return self.compile(files);
            }
            // Blame reads the files as they were compiled.
            self.tools.shadow.write_all(files)?;
        }
        Ok(Attempt::Failed(errors))
    }
}
