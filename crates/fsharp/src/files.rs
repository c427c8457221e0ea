//! Collects the files of an F# target that is in no project: its own, and those that it reaches by
//! `#load` and `#r`. They are the cache key of its build.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::driven::Source;

pub struct Files {
    /// The F# files, the target first.
    pub sources: Vec<Source>,
    /// The content of each referenced assembly.
    pub others: BTreeMap<PathBuf, Vec<u8>>,
}

impl Files {
    /// `overlay` has the patched text of any file that a mutant changes.
    pub fn of(target: Source, overlay: &BTreeMap<PathBuf, String>) -> Result<Self> {
        let mut waiting = named_by_script(&target);
        let mut files = Self {
            sources: vec![target],
            others: BTreeMap::new(),
        };
        while let Some(path) = waiting.pop() {
            // The compiler will say what is missing, and where it was asked for.
            let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) else {
                continue;
            };
            if files.others.contains_key(&path)
                || files.sources.iter().any(|source| source.path == path)
            {
                continue;
            }
            let extension = path
                .extension()
                .and_then(|extension| extension.to_str())
                .unwrap_or_default();
            if ["fs", "fsi", "fsx"].contains(&extension) {
                let source = Source::read(&path, overlay)?;
                waiting.extend(named_by_script(&source));
                files.sources.push(source);
                continue;
            }
            let bytes = fs::read(&path).context(|| format!("cannot read {}", path.display()))?;
            files.others.insert(path, bytes);
        }
        Ok(files)
    }

    /// Every file, with its content.
    pub fn contents(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        let sources = self
            .sources
            .iter()
            .map(|source| (&*source.path, source.text.as_bytes()));
        sources.chain(self.others.iter().map(|(path, bytes)| (&**path, &**bytes)))
    }
}

/// The paths in `#load` and `#r` lines.
fn named_by_script(script: &Source) -> Vec<PathBuf> {
    let lines = script
        .code()
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("#load") || line.starts_with("#r"));
    let quoted = lines.flat_map(|line| line.split('"').skip(1).step_by(2));
    quoted
        .map(|path| script.path.with_file_name(path))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_are_followed_once_each_and_through_a_patch() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().canonicalize().unwrap();
        let main = "#load \"a.fsx\" \"gone.fs\"\n  #r \"lib.dll\"\n// #load \"unused.fs\"";
        fs::write(folder.join("main.fsx"), main).unwrap();
        for name in ["a.fsx", "b.fs", "lib.dll", "unused.fs"] {
            fs::write(folder.join(name), "").unwrap();
        }
        let patch = "#load \"main.fsx\"\n#load \"b.fs\"".to_owned();
        let overlay = BTreeMap::from([(folder.join("a.fsx"), patch)]);

        let target = Source::read(&folder.join("main.fsx"), &overlay).unwrap();
        let files = Files::of(target, &overlay).unwrap();
        let names: Vec<_> = files
            .contents()
            .map(|(path, _)| path.file_name().unwrap())
            .collect();
        assert_eq!(names, ["main.fsx", "a.fsx", "b.fs", "lib.dll"]);
    }
}
