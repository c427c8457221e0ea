//! Compiles the units of a side, with their rewritten files and the harness, into a shared library.
//!
//! Nothing is optimised: an optimiser takes undefined behaviour away before a sanitizer can see it.

use crate::program::Program;
use crate::tokens;
use crate::toolchain::{Toolchain, wrapped_functions};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Output;
use twinfuzz_base::cache;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_base::files;
use twinfuzz_base::tool::{abridged, printed};

const COMPILING: &str = "-c -O0 -gline-tables-only -gdwarf-4 -fno-omit-frame-pointer \
    -ftrivial-auto-var-init=pattern -Wno-c++11-narrowing -ferror-limit=0 \
    -fsanitize=undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all \
    -fsanitize-address-use-after-scope -fsanitize-coverage=inline-8bit-counters,trace-cmp,no-prune";
const LINKING: &str = "-shared -Wl,-z,defs,-Bsymbolic,--version-script=exports -o side.so";
/// The user's own names stay inside, so two sides can have the same.
const EXPORTS: &str = "{ global: twinfuzz_*; local: *; };";

pub struct Library<'a> {
    pub program: &'a Program,
    pub toolchain: &'a Toolchain<'a>,
    pub harness: &'a str,
    /// The names that the functions reach and no unit defines. Any other name may stay undefined.
    pub needed: &'a BTreeSet<String>,
    /// Two sides never share a library, and with it their static variables.
    pub is_port: bool,
}

/// The library, or else the compiler's refusal with the file and line of each error.
pub type Compiled = Result<PathBuf, (Error, Vec<(PathBuf, usize)>)>;

impl Library<'_> {
    pub fn build(&self, rewritten: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Compiled> {
        let about = format!(
            "{} {COMPILING} {LINKING} {:?}",
            self.is_port,
            rewritten.keys()
        );
        let units = self.program.units.iter().map(|it| it.key.as_bytes());
        let parts = [about.as_bytes(), self.harness.as_bytes()]
            .into_iter()
            .chain(units);
        let linked = self.linker_flags().map(|it| files::stamp(Path::new(it)));
        let linked = String::from_iter(linked);
        let key = cache::key(
            parts
                .chain(rewritten.values().map(Vec::as_slice))
                .chain([linked.as_bytes()]),
        );
        let mut errors = None;
        let entry = self.toolchain.cache.entry(
            &format!("c/side-{key}"),
            self.toolchain.control,
            |folder| {
                let mut replacements = self.program.overlay.clone();
                for (at, (path, text)) in rewritten.iter().enumerate() {
                    // An included file is sought beside the one that it replaces, so any name will do.
                    let copy = folder.join(format!("rewritten-{at}"));
                    files::write(&copy, text)?;
                    replacements.insert(path.clone(), copy);
                }
                files::write(&folder.join("harness"), self.harness)?;
                for (at, unit) in self.program.units.iter().enumerate() {
                    let output = self.toolchain.run(|command| {
                        unit.compilation
                            .apply(command, &replacements)
                            .args(COMPILING.split_whitespace());
                        command
                            .arg("-include")
                            .arg(self.toolchain.header())
                            .arg("-o")
                            .arg(folder.join(format!("{at}.o")));
                        if at == 0 {
                            command
                                .arg("-include")
                                .arg(&unit.compilation.path)
                                .arg(folder.join("harness"))
                        } else {
                            command.arg(&unit.compilation.path)
                        }
                    })?;
                    if !output.status.success() {
                        errors = Some(places_of_errors(&printed(&output)));
                        return Err(unit.compilation.refusal(&output, self.toolchain.root));
                    }
                }
                self.link(folder)
            },
        );
        match (entry, errors) {
            (Err(error), Some(places)) => Ok(Err((error, places))),
            (entry, _) => Ok(Ok(entry?.join("side.so"))),
        }
    }

    fn linker_flags(&self) -> impl Iterator<Item = &String> {
        self.program.units[0].compilation.flags.linker.iter()
    }

    fn link(&self, folder: &Path) -> Result<()> {
        files::write(&folder.join("exports"), EXPORTS)?;
        let mut output = self.run_linker(folder, &BTreeSet::new())?;
        // Often the rest of a file needs other files, and the functions do not.
        let (needed, unused): (BTreeSet<_>, _) = missing_names(&printed(&output))
            .partition(|name| self.needed.contains(name) || !tokens::is_word(name));
        if !needed.is_empty() {
            return Err(Error::Build(format!(
                "nothing defines `{}`. List the files that do in the pair's manifest, or link a \
                 library with `flags`:\n  {{ target = \"…\", sources = [\"other.c\"] }}",
                Vec::from_iter(needed).join("`, `")
            )));
        }
        if !unused.is_empty() {
            output = self.run_linker(folder, &unused)?;
        }
        if !output.status.success() {
            let diagnostics = abridged(&printed(&output));
            return Err(Error::Build(format!(
                "the C side does not link:\n{diagnostics}"
            )));
        }
        Ok(())
    }

    fn run_linker(&self, folder: &Path, unused: &BTreeSet<String>) -> Result<Output> {
        let units = &self.program.units;
        let is_cpp = units.iter().any(|it| it.compilation.is_cpp);
        let flags: Vec<_> = self.linker_flags().collect();
        self.toolchain.run(|command| {
            // Its messages are read, so they must not be translated.
            command.current_dir(folder).env("LC_ALL", "C");
            command
                .args(is_cpp.then_some("--driver-mode=g++"))
                .args(LINKING.split_whitespace());
            command
                .args((0..units.len()).map(|at| format!("{at}.o")))
                .arg(self.toolchain.runtime());
            command.args(wrapped_functions().map(|name| format!("-Wl,--wrap={name}")));
            command.args(
                unused
                    .iter()
                    .map(|name| format!("-Wl,--defsym={name}=twinfuzz_missing")),
            );
            command.arg(&self.toolchain.sanitizer).args(&flags);
            for searched in flags.windows(2).filter(|it| it[0] == "-L") {
                command.args(["-Xlinker", "-rpath", "-Xlinker", searched[1]]);
            }
            command.args(["-lm", "-ldl", "-lpthread"])
        })
    }
}

/// Reads lines such as `/a/b.c:3:7: error: …`.
fn places_of_errors(diagnostics: &str) -> Vec<(PathBuf, usize)> {
    let place = |line: &str| {
        let mut parts = line.split_once(": error: ")?.0.rsplitn(3, ':').skip(1);
        let line = parts.next()?.parse().ok()?;
        Some((Path::new(parts.next()?).canonicalize().ok()?, line))
    };
    diagnostics.lines().filter_map(place).collect()
}

/// The names that the linker found no definition of.
fn missing_names(diagnostics: &str) -> impl Iterator<Item = String> {
    diagnostics.lines().filter_map(|line| {
        let (_, name) = line
            .split_once("undefined reference to ")
            .or(line.split_once("undefined symbol: "))?;
        Some(name.trim_matches(['`', '\'']).to_owned())
    })
}
