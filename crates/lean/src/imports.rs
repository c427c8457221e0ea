//! Follows the imports of a Lean file, and tells the user's own modules from all others. Lean's own
//! parser reads each header, so that none is read differently here.

use crate::module_names::checked_name;
use crate::runner::Runner;
use crate::toolchain::Toolchain;
use serde::Deserialize;
use std::collections::BTreeSet;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::write;
use twinfuzz_side::driven::Source;

pub struct Module {
    /// As an `import` spells it, with dots.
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

impl Imports {
    /// `own_source` gives a module's source if it is the user's. It is not asked about Lean's own
    /// modules.
    pub fn of(
        file: &Source,
        toolchain: &Toolchain,
        runner: &Runner,
        own_source: impl Fn(&str) -> Result<Option<Source>>,
    ) -> Result<Self> {
        let mut imports = Self::default();
        let mut seen = BTreeSet::new();
        // A depth-first search. Each level holds a module and the imports of it that are still to
        // visit.
        let mut stack = vec![(None, direct_imports(file, toolchain, runner)?)];
        while let Some((_, waiting)) = stack.last_mut() {
            let Some(name) = waiting.pop() else {
                if let Some((Some(finished), _)) = stack.pop() {
                    imports.own.push(finished);
                }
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
        tracing::debug!(
            file = %file.path.display(),
            own = imports.own.len(),
            external = ?imports.external,
            "followed a Lean file's imports"
        );
        Ok(imports)
    }
}

/// The modules that the header of `source` names. One that does not parse names none, and the
/// compiler will say what is wrong with it.
fn direct_imports(source: &Source, toolchain: &Toolchain, runner: &Runner) -> Result<Vec<String>> {
    // The text may be that of a patch, and so not what is on disk.
    let copy = tempfile::NamedTempFile::new().context(|| "cannot make a temporary file")?;
    write(copy.path(), source.code())?;
    let command = toolchain
        .lean(&[], ["--deps-json".into(), copy.path().into()])?
        .command();
    let printed = runner.ask(command, "Lean cannot list imports")?;
    let Printed { imports: [parsed] } = serde_json::from_str(&printed)
        .context(|| "twinfuzz is made for Lean 4.33, and cannot read this one's list of imports")?;
    let imports = parsed.result.into_iter().flat_map(|header| header.imports);
    imports
        .map(|import| checked_name(import.module, &source.path))
        .collect()
}
