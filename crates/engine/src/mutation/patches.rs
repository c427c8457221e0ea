//! Reads the user's own broken ports, `mutants/<pair>/*.patch`.
//!
//! Each is applied in memory, so the user's files never change. `patching` builds and tries them.

use crate::pair::Pair;
use diffy::Line;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_side::{Block, Inventory};

#[derive(Default)]
pub struct Patch {
    /// The file's name.
    pub id: String,
    /// The file's path from the root.
    pub path: String,
    /// It is for all the functions of a manifest, rather than for this one.
    pub is_shared: bool,
    /// The new text of each file that it changes.
    pub overlay: BTreeMap<PathBuf, String>,
    /// Each file and line that it removes, or that it adds a line before.
    pub changed_lines: Vec<(String, usize)>,
    /// The changed lines, each after its sign.
    pub diff: Vec<String>,
}

/// Loads the patches of the pair's folder and, for one function of a manifest, of that function's
/// folder.
pub fn load(root: &Path, pair: &Pair) -> Result<Vec<Patch>> {
    let mut patches = Vec::new();
    for owner in BTreeSet::from([&pair.family, &pair.name]) {
        let folder = format!("mutants/{owner}");
        if !root.join(&folder).is_dir() {
            continue;
        }
        for id in patch_names(&root.join(&folder)).context(|| format!("cannot read {folder}"))? {
            let path = format!("{folder}/{id}");
            let mut patch = Patch {
                id,
                path: path.clone(),
                is_shared: *owner != pair.name,
                ..Patch::default()
            };
            patch.apply(root).context(|| path)?;
            patches.push(patch);
        }
    }
    Ok(patches)
}

fn patch_names(folder: &Path) -> std::io::Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".patch") && !name.starts_with('.') {
            names.insert(name);
        }
    }
    Ok(names)
}

/// The path from the root that a patch means. Git puts `a/` before each, unless it is told not to.
fn without_prefix<'a>(root: &Path, written: &'a str) -> &'a str {
    match written.split_once('/') {
        Some((_, bare)) if root.join(bare).is_file() && !root.join(written).is_file() => bare,
        _ => written,
    }
}

/// Line endings and byte-order marks differ between checkouts, and mean nothing to a compiler.
fn read(path: &Path) -> std::io::Result<String> {
    Ok(fs::read_to_string(path)?
        .replace("\r\n", "\n")
        .replace('\u{feff}', ""))
}

impl Patch {
    /// For each changed line, the innermost block around it, if it is in one. A line that is added
    /// just after a block counts as that block's if no other holds it.
    pub fn changed_blocks<'a>(
        &self,
        inventory: &'a Inventory,
    ) -> impl Iterator<Item = Option<&'a Block>> {
        self.changed_lines.iter().map(|(path, line)| {
            let is_around = |block: &&Block| {
                let file = &inventory.files[inventory.functions[block.function].file];
                file.path == *path && (block.first_line..=block.last_line + 1).contains(line)
            };
            let around = inventory.blocks.iter().filter(is_around);
            around.min_by_key(|block| (block.last_line < *line, block.last_line - block.first_line))
        })
    }

    fn apply(&mut self, root: &Path) -> Result<()> {
        let mut text = read(&root.join(&self.path)).context(|| "cannot read it as UTF-8 text")?;
        if !text.ends_with('\n') {
            text.push('\n');
        }
        for part in PatchSet::parse(&text, ParseOptions::unidiff()) {
            let part = part.context(|| "it is not a patch as `git diff` writes one")?;
            let (FileOperation::Modify { original, .. }, Some(changes)) =
                (part.operation(), part.patch().as_text())
            else {
                return Err(Error::Usage(
                    "it adds or deletes a file, but a patch may only change files".into(),
                ));
            };
            let name = without_prefix(root, original.trim_end());
            let file = root.join(name).canonicalize().context(|| {
                format!(
                    "it changes {name}, but a patch's paths start at {} (see `git diff \
                     --relative`)",
                    root.display()
                )
            })?;
            let before = match self.overlay.remove(&file) {
                Some(patched_already) => patched_already,
                None => read(&file).context(|| name)?,
            };
            let after = diffy::apply(&before, changes).context(|| {
                format!(
                    "it no longer applies to {name}. Make it again with `git diff`, or delete it"
                )
            })?;
            self.note_changes(name, &before, &after);
            self.overlay.insert(file, after);
        }
        if self.diff.is_empty() {
            Err(Error::Usage("it changes nothing".into()))
        } else {
            Ok(())
        }
    }

    /// Notes the changed lines by comparing the two texts, as the patch's own numbers may be old.
    fn note_changes(&mut self, name: &str, before: &str, after: &str) {
        for hunk in diffy::create_patch(before, after).hunks() {
            let mut number = hunk.old_range().start();
            for line in hunk.lines() {
                match line {
                    Line::Context(_) => number += 1,
                    Line::Delete(code) => {
                        self.changed_lines.push((name.to_owned(), number));
                        self.diff.push(format!("-{}", code.trim_end()));
                        number += 1;
                    }
                    Line::Insert(code) => {
                        self.changed_lines.push((name.to_owned(), number));
                        self.diff.push(format!("+{}", code.trim_end()));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_lines_are_numbered_as_in_the_old_text() {
        let mut patch = Patch::default();
        patch.note_changes("f", "a\nb\nc\nd\n", "a\nc\nnew\nd\n");
        assert_eq!(patch.diff, ["-b", "+new"]);
        assert_eq!(
            patch.changed_lines,
            [("f".to_owned(), 2), ("f".to_owned(), 4)]
        );
    }
}
