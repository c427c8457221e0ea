//! Follows the imports of a Lean file, as Lean's own parser reads them.

use crate::toolchain::{Runner, Toolchain};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::write;
use twinfuzz_side::driven::Source;

pub struct Module {
    /// With dots.
    pub name: String,
    pub source: Source,
}

#[derive(Default)]
pub struct Imports {
    /// The user's own modules, each after its imports.
    pub own: Vec<Module>,
    /// The other modules that the file or one of `own` names.
    pub external: BTreeSet<String>,
}

/// What `lean --deps-json` prints.
#[derive(Deserialize)]
struct Printed {
    imports: [Parsed; 1],
}

#[derive(Deserialize)]
struct Parsed {
    result: Option<Header>,
}

#[derive(Deserialize)]
struct Header {
    imports: Vec<Import>,
}

#[derive(Deserialize)]
struct Import {
    module: String,
}

/// The module's file, below a source folder or a build folder.
pub fn module_path(name: &str, extension: &str) -> PathBuf {
    format!("{}.{extension}", components(name).join("/")).into()
}

/// A dot between `«` and `»` belongs to its component.
fn components(name: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_separator = |c| {
        is_quoted = (is_quoted || c == '«') && c != '»';
        c == '.' && !is_quoted
    };
    name.split(is_separator)
        .map(|component| component.replace(['«', '»'], ""))
        .collect()
}

/// The module's source in the first of `folders` that has it.
pub fn find_source(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders
        .iter()
        .map(|folder| folder.join(module_path(name, "lean")))
        .find(|path| path.is_file())
}

impl Imports {
    /// `own_source` gives a module's source if it is the user's. It is not asked about Lean's own modules.
    pub fn of(
        file: &Source,
        toolchain: &Toolchain,
        runner: &Runner,
        own_source: impl Fn(&str) -> Result<Option<Source>>,
    ) -> Result<Self> {
        let mut imports = Self::default();
        let mut seen = BTreeSet::new();
        // A depth-first search. Each level holds a module and the imports of it that are still to visit.
        let mut stack = vec![(None, direct_imports(file, toolchain, runner)?)];
        while let Some((_, waiting)) = stack.last_mut() {
            let Some(name) = waiting.pop() else {
                imports
                    .own
                    .extend(stack.pop().and_then(|(module, _)| module));
                continue;
            };
            if !seen.insert(name.clone()) {
                continue;
            }
            let source = if toolchain.has(&name) {
                None
            } else {
                own_source(&name)?
            };
            if let Some(source) = source {
                let waiting = direct_imports(&source, toolchain, runner)?;
                stack.push((Some(Module { name, source }), waiting));
            } else {
                imports.external.insert(name);
            }
        }
        Ok(imports)
    }
}

/// A header that does not parse has none; the compiler will say what is wrong with it.
fn direct_imports(source: &Source, toolchain: &Toolchain, runner: &Runner) -> Result<Vec<String>> {
    // The text may be that of a patch, and so not what is on disk.
    let copy = tempfile::NamedTempFile::new().context(|| "cannot make a temporary file")?;
    write(copy.path(), source.code())?;
    let command = toolchain
        .lean(&[], ["--deps-json".into(), copy.path().into()])?
        .command();
    let Printed { imports: [parsed] } = serde_json::from_str(
        &runner.ask(command, "Lean cannot list imports")?,
    )
    .context(|| "twinfuzz is made for Lean 4.33, and cannot read this one's list of imports")?;
    let imports = parsed.result.into_iter().flat_map(|header| header.imports);
    imports
        .map(|import| checked_name(import.module, &source.path))
        .collect()
}

/// Lean makes a path of a module's name, so a name such as `«..».Other` would leave the folders that are searched.
fn checked_name(name: String, importer: &Path) -> Result<String> {
    let is_path = |component: &String| {
        ["", ".", ".."].contains(&component.as_str()) || component.contains('/')
    };
    if components(&name).iter().any(is_path) {
        return Err(Error::Build(format!(
            "{} imports {name}, which is a path and no module",
            importer.display()
        )));
    }
    Ok(name)
}
