//! Puts a side's inventory together from those of the modules that its workers have loaded.
//!
//! Each module is rewritten and cached by itself, with probes and mutants numbered from 0. The
//! first process of a side to load it claims a range of ids, in a file that
//! `twinfuzz_host/importing/id_ranges.py` keeps. If `up.py` has 1 to 8 and `rules.py` has 9 to 20,
//! then probe 2 of `rules.py` is the side's probe 11.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::{Inventory, Opaque};

/// The range of ids of one text of one module.
#[derive(Deserialize)]
struct ModuleRange {
    module: String,
    path: PathBuf,
    digest: String,
    /// The library that it belongs to, as `scope` would name it.
    library: Option<String>,
    first: u32,
    end: u32,
    /// The file of the module's own inventory, if the module is in scope.
    inventory: Option<PathBuf>,
    /// Each mutant or probe that the rewriter had to withdraw, with the reason.
    withdrawals: Vec<(String, String)>,
}

/// The file of one side's ranges, which only ever grows.
pub struct IdRanges {
    file: PathBuf,
    /// Reports show the user's files from here.
    root: PathBuf,
    /// The patched texts that stand in for files.
    overlay: BTreeMap<PathBuf, String>,
    /// How many of the ranges are in the log.
    logged: AtomicUsize,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let reading = || format!("cannot read {} in the cache", path.display());
    serde_json::from_slice(&fs::read(path).context(reading)?).context(reading)
}

impl IdRanges {
    pub fn new(file: PathBuf, root: PathBuf, overlay: BTreeMap<PathBuf, String>) -> Self {
        Self {
            file,
            root,
            overlay,
            logged: AtomicUsize::new(0),
        }
    }

    /// Logs the modules that have been rewritten since the last call, and what they had withdrawn.
    pub fn log_new_modules(&self) -> Result<()> {
        self.read().map(drop)
    }

    fn read(&self) -> Result<Vec<ModuleRange>> {
        let ranges: Vec<ModuleRange> = read_json(&self.file)?;
        let logged = self.logged.fetch_max(ranges.len(), Ordering::Relaxed);
        for range in ranges.iter().skip(logged) {
            let module = &range.module;
            let is_listed = range.inventory.is_some();
            tracing::trace!(
                module,
                range.first,
                range.end,
                is_listed,
                "a Python module has ids"
            );
            for (what, reason) in &range.withdrawals {
                tracing::debug!(module, what, reason, "withdrew Python instrumentation");
            }
        }
        Ok(ranges)
    }

    /// Adds the Python modules to `whole`, whose own ids are all below the first range. The files
    /// in `opaque` are absolute paths.
    pub fn extend(&self, whole: &mut Inventory, opaque: &[Opaque]) -> Result<()> {
        let ranges = self.current_ranges()?;
        for Opaque { file, reason } in opaque {
            let path = file.as_deref().map(Path::new);
            let range = ranges.iter().find(|range| Some(&*range.path) == path);
            let file = range.map(|range| self.display_path(range));
            let reason = match &file {
                Some(file) => format!("in {file}, {reason}"),
                None => reason.clone(),
            };
            whole.opaque.push(Opaque { file, reason });
        }
        for range in ranges {
            if let Some(path) = &range.inventory {
                self.append(whole, read_json(path)?, &range);
            }
        }
        Ok(())
    }

    /// Gives one range for each file. The cached list outlives edits to a module that is imported
    /// late, so such a module has a range for each text that it has had.
    fn current_ranges(&self) -> Result<Vec<ModuleRange>> {
        let mut ranges: Vec<ModuleRange> = Vec::new();
        for range in self.read()? {
            match ranges.iter_mut().find(|earlier| earlier.path == range.path) {
                Some(earlier) if self.is_current(earlier) => {}
                Some(earlier) => *earlier = range,
                None => ranges.push(range),
            }
        }
        Ok(ranges)
    }

    fn is_current(&self, range: &ModuleRange) -> bool {
        match self.overlay.get(&range.path) {
            Some(patched) => sha256(patched.as_bytes()) == range.digest,
            None => fs::read(&range.path).is_ok_and(|text| sha256(&text) == range.digest),
        }
    }

    /// Shows a file of the user's from the root, and a library's from the folder that it is
    /// imported from.
    fn display_path(&self, range: &ModuleRange) -> String {
        let parts: Vec<_> = range.path.iter().collect();
        let is_installed = parts
            .iter()
            .any(|&part| part == "site-packages" || part == "dist-packages");
        if !is_installed && let Ok(inside) = range.path.strip_prefix(&self.root) {
            return inside.display().to_string();
        }
        let is_package = range.path.ends_with("__init__.py");
        let depth = range.module.split('.').count() + usize::from(is_package);
        let tail: PathBuf = parts[parts.len().saturating_sub(depth)..].iter().collect();
        tail.display().to_string()
    }

    /// Moves one module's inventory to the end of the side's, and shifts its ids and indices.
    fn append(&self, whole: &mut Inventory, part: Inventory, range: &ModuleRange) {
        let file = whole.files.len();
        let first_function = whole.functions.len();
        for mut source in part.files {
            source.path = self.display_path(range);
            source.library.clone_from(&range.library);
            whole.files.push(source);
        }
        for mut function in part.functions {
            function.prefix = format!("{}.", range.module);
            function.name.insert_str(0, &function.prefix);
            function.file = file;
            function.probe += range.first;
            whole.functions.push(function);
        }
        for mut spot in part.blind_spots {
            spot.function += first_function;
            spot.name = format!("{}.{}", range.module, spot.name);
            spot.file = file;
            whole.blind_spots.push(spot);
        }
        for mut block in part.blocks {
            block.function += first_function;
            block.probe += range.first;
            whole.blocks.push(block);
        }
        for mut mutant in part.mutants {
            mutant.function += first_function;
            mutant.switch = mutant.switch.map(|switch| range.first + switch);
            mutant.probe += range.first;
            whole.mutants.push(mutant);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Joins modules that each have one function and one mutant, with the ids 0 and 1. A module is
    /// its name, its path and its text. `/project/rules.py` now has the text "new".
    fn inventory_of(modules: &[(&str, &str, &str)]) -> Inventory {
        let cache = tempfile::tempdir().unwrap();
        let part = cache.path().join("part.json");
        let inventory = json!({
            "files": [{"path": "", "text": ""}],
            "functions": [{"name": "run", "file": 0, "probe": 0}],
            "blocks": [],
            "mutants": [{
                "function": 0, "switch": 1, "probe": 1, "operator": "flip",
                "span": {"start": 0, "end": 0}, "replacement": "", "context": "",
            }],
        });
        fs::write(&part, inventory.to_string()).unwrap();
        let mut ranges = Vec::new();
        for (first, (module, path, text)) in (1..).step_by(2).zip(modules) {
            ranges.push(json!({
                "module": module, "path": path, "digest": sha256(text.as_bytes()),
                "first": first, "end": first + 2, "inventory": part, "withdrawals": [],
            }));
        }
        let file = cache.path().join("ranges.json");
        fs::write(&file, json!(ranges).to_string()).unwrap();
        let overlay = [("/project/rules.py".into(), "new".into())].into();
        let mut whole = Inventory::default();
        let id_ranges = IdRanges::new(file, "/project".into(), overlay);
        id_ranges.extend(&mut whole, &[]).unwrap();
        whole
    }

    #[test]
    fn a_later_module_is_shifted_past_the_earlier_one() {
        let whole = inventory_of(&[
            ("up", "/project/src/up.py", ""),
            ("a.b", "/project/.venv/site-packages/a/b/__init__.py", ""),
        ]);
        let paths: Vec<_> = whole.files.iter().map(|file| &file.path).collect();
        assert_eq!(paths, ["src/up.py", "a/b/__init__.py"]);
        let function = &whole.functions[1];
        assert_eq!(
            (&*function.name, function.file, function.probe),
            ("a.b.run", 1, 3)
        );
        let mutant = &whole.mutants[1];
        assert_eq!(
            (mutant.function, mutant.switch, mutant.probe),
            (1, Some(4), 4)
        );
    }

    #[test]
    fn only_the_present_text_of_a_module_is_listed() {
        let texts = ["old", "new", "undone"].map(|text| ("rules", "/project/rules.py", text));
        let whole = inventory_of(&texts);
        let probes: Vec<_> = whole
            .functions
            .iter()
            .map(|function| function.probe)
            .collect();
        assert_eq!(probes, [3]);
    }
}
