//! Reads the user's own broken ports, `mutants/<pair>/*.patch`, and applies each to copies of its files.

use crate::pair::Pair;
use diffy::Line;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};

pub struct Patch {
    /// The file's name.
    pub id: String,
    /// From the root.
    pub path: String,
    /// It is for all the functions of a manifest, rather than for this one.
    pub is_shared: bool,
    pub overlay: BTreeMap<PathBuf, String>,
    /// Each file and line that it removes, or that it adds a line before.
    pub places: Vec<(String, usize)>,
    /// The changed lines, each after its sign.
    pub diff: Vec<String>,
}

/// Those of the pair's folder and, for one function of a manifest, of that function's folder.
pub fn load(root: &Path, pair: &Pair) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for owner in BTreeSet::from([&pair.family, &pair.name]) {
        let folder = format!("mutants/{owner}");
        if !root.join(&folder).is_dir() {
            continue;
        }
        let entries =
            fs::read_dir(root.join(&folder)).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let names = entries
            .context(|| format!("cannot read {folder}"))?
            .into_iter()
            .map(|entry| entry.file_name());
        let names: BTreeSet<_> = names
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        for id in names
            .into_iter()
            .filter(|name| name.ends_with(".patch") && !name.starts_with('.'))
        {
            let path = format!("{folder}/{id}");
            let (overlay, places, diff) = Default::default();
            let mut patch = Patch {
                id,
                path: path.clone(),
                is_shared: *owner != pair.name,
                overlay,
                places,
                diff,
            };
            patch.apply(root).context(|| path)?;
            patches.push(patch);
        }
    }
    Ok(patches)
}

/// Line endings and byte-order marks differ between checkouts, and mean nothing to a compiler.
fn read(path: &Path) -> std::io::Result<String> {
    Ok(fs::read_to_string(path)?
        .replace("\r\n", "\n")
        .replace('\u{feff}', ""))
}

impl Patch {
    fn apply(&mut self, root: &Path) -> Result<()> {
        let mut text = read(&root.join(&self.path)).context(|| "cannot read it as UTF-8 text")?;
        text.extend((!text.ends_with('\n')).then_some('\n'));
        for part in PatchSet::parse(&text, ParseOptions::unidiff()) {
            let part = part.context(|| "it is not a patch as `git diff` writes one")?;
            let (FileOperation::Modify { original, .. }, Some(changes)) =
                (part.operation(), part.patch().as_text())
            else {
                return Err(Error::Usage(
                    "it adds or deletes a file, but a patch may only change files".into(),
                ));
            };
            let original = original.trim_end();
            // Git puts `a/` before each path, unless it is told not to.
            let bare = original
                .split_once('/')
                .map(|(_, bare)| bare)
                .filter(|bare| root.join(bare).is_file());
            let name = bare
                .filter(|_| !root.join(original).is_file())
                .unwrap_or(original);
            let file = root.join(name).canonicalize().context(|| {
                format!(
                    "it changes {name}, but a patch's paths start at {} (see `git diff --relative`)",
                    root.display()
                )
            })?;
            let before = self
                .overlay
                .remove(&file)
                .map_or_else(|| read(&file), Ok)
                .context(|| name)?;
            let after = diffy::apply(&before, changes).context(|| {
                format!(
                    "it no longer applies to {name}. Make it again with `git diff`, or delete it"
                )
            })?;
            self.describe(name, &before, &after);
            self.overlay.insert(file, after);
        }
        if self.diff.is_empty() {
            Err(Error::Usage("it changes nothing".into()))
        } else {
            Ok(())
        }
    }

    /// Goes by the two texts, as the patch's own line numbers may be old.
    fn describe(&mut self, name: &str, before: &str, after: &str) {
        for hunk in diffy::create_patch(before, after).hunks() {
            let mut number = hunk.old_range().start();
            for line in hunk.lines() {
                let (signed, step) = match line {
                    Line::Context(_) => (None, 1),
                    Line::Delete(code) => (Some(format!("-{}", code.trim_end())), 1),
                    Line::Insert(code) => (Some(format!("+{}", code.trim_end())), 0),
                };
                self.places
                    .extend(signed.is_some().then(|| (name.to_owned(), number)));
                self.diff.extend(signed);
                number += step;
            }
        }
    }
}
