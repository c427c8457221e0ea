//! Puts a side's inventory together from those of the modules that its workers have loaded.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::{BlindSpot, Block, Inventory, Mutant, Opaque, ProbedFunction, SourceFile};

/// A line of the file that `twinfuzz_host/ledger.py` keeps.
#[derive(Deserialize)]
struct Entry {
    module: String,
    path: PathBuf,
    digest: String,
    library: Option<String>,
    first: u32,
    /// Only for a module in scope.
    inventory: Option<PathBuf>,
}

pub struct Ledger {
    pub file: PathBuf,
    pub root: PathBuf,
    pub overlay: BTreeMap<PathBuf, String>,
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let reading = || format!("cannot read {} in the cache", path.display());
    serde_json::from_slice(&fs::read(path).context(reading)?).context(reading)
}

impl Ledger {
    /// Adds to `whole`, whose probes and switches are all below the ledger's first number.
    /// The files in `opaque` are absolute.
    pub fn extend(&self, whole: &mut Inventory, opaque: &[Opaque]) -> Result<()> {
        let mut entries: Vec<Entry> = Vec::new();
        for entry in read::<Vec<Entry>>(&self.file)? {
            // A module that is loaded late has an entry for each text that it has had.
            match entries
                .iter_mut()
                .find(|earlier| earlier.path == entry.path)
            {
                Some(earlier) if self.is_current(earlier) => {}
                Some(earlier) => *earlier = entry,
                None => entries.push(entry),
            }
        }
        for Opaque { file, reason } in opaque {
            let entry = file
                .as_ref()
                .and_then(|file| entries.iter().find(|entry| entry.path == Path::new(file)));
            let file = entry.map(|entry| self.shown(entry));
            let reason = file
                .as_ref()
                .map_or_else(|| reason.clone(), |file| format!("in {file}, {reason}"));
            whole.opaque.push(Opaque { file, reason });
        }
        for entry in entries {
            if let Some(path) = &entry.inventory {
                self.append(whole, read(path)?, &entry);
            }
        }
        Ok(())
    }

    fn is_current(&self, entry: &Entry) -> bool {
        let overlaid = self
            .overlay
            .get(&entry.path)
            .map(|text| text.clone().into_bytes());
        overlaid
            .or_else(|| fs::read(&entry.path).ok())
            .is_some_and(|text| sha256(&text) == entry.digest)
    }

    /// The user's files from the root, and a library's from the folder that it is imported from.
    fn shown(&self, entry: &Entry) -> String {
        let is_installed = entry
            .path
            .iter()
            .any(|part| part == "site-packages" || part == "dist-packages");
        if let Some(inside) = entry
            .path
            .strip_prefix(&self.root)
            .ok()
            .filter(|_| !is_installed)
        {
            return inside.display().to_string();
        }
        let depth =
            entry.module.split('.').count() + usize::from(entry.path.ends_with("__init__.py"));
        let parts: Vec<_> = entry.path.iter().collect();
        parts[parts.len().saturating_sub(depth)..]
            .iter()
            .collect::<PathBuf>()
            .display()
            .to_string()
    }

    fn append(&self, whole: &mut Inventory, part: Inventory, entry: &Entry) {
        let (file, functions, path) = (whole.files.len(), whole.functions.len(), self.shown(entry));
        whole
            .files
            .extend(part.files.into_iter().map(|source| SourceFile {
                path: path.clone(),
                library: entry.library.clone(),
                ..source
            }));
        whole
            .functions
            .extend(part.functions.into_iter().map(|function| ProbedFunction {
                name: format!("{}.{}", entry.module, function.name),
                file,
                probe: entry.first + function.probe,
                ..function
            }));
        whole
            .blind_spots
            .extend(part.blind_spots.into_iter().map(|spot| BlindSpot {
                function: functions + spot.function,
                name: format!("{}.{}", entry.module, spot.name),
                file,
                ..spot
            }));
        whole
            .blocks
            .extend(part.blocks.into_iter().map(|block| Block {
                function: functions + block.function,
                probe: entry.first + block.probe,
                ..block
            }));
        whole
            .mutants
            .extend(part.mutants.into_iter().map(|mutant| Mutant {
                function: functions + mutant.function,
                switch: mutant.switch.map(|switch| entry.first + switch),
                probe: entry.first + mutant.probe,
                ..mutant
            }));
    }
}
