//! The source files of two revisions, and how they import each other.
//!
//! A module is known only by the last part of its name, so an import counts for every file of that
//! name.

use crate::pair::target::module_at;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use twinfuzz_side::{Definition, Outline};

/// A file with its path and outline at the revision and in the working tree. It has at least one.
pub struct SourceFile {
    pub then: Option<(PathBuf, Outline)>,
    pub now: Option<(PathBuf, Outline)>,
    /// Whether the command line asks for its functions.
    pub is_wanted: bool,
}

impl SourceFile {
    pub fn path(&self) -> &Path {
        let mut versions = self.now.iter().chain(&self.then);
        versions.next().map_or(Path::new(""), |(path, _)| path)
    }

    /// Its definitions at the revision, and now.
    pub fn versions(&self) -> [&[Definition]; 2] {
        [&self.then, &self.now].map(|version| match version {
            Some((_, Ok(definitions))) => &definitions[..],
            _ => &[],
        })
    }

    pub fn is_support(&self) -> bool {
        let mut definitions = self.versions().into_iter().flatten().peekable();
        definitions.peek().is_some() && definitions.all(|it| it.is_support)
    }

    /// The modules that it imports at the revision, and now.
    pub fn imports(&self) -> [BTreeSet<&str>; 2] {
        self.versions().map(|definitions| {
            let modules = definitions.iter().flat_map(|it| &it.modules);
            modules.map(String::as_str).collect()
        })
    }

    /// The name of its module at the revision, if the file is no longer there.
    pub fn former_module(&self) -> Option<String> {
        let (then, _) = self.then.as_ref()?;
        let has_left = self.now.as_ref().is_none_or(|(now, _)| now != then);
        has_left.then(|| module_at(then))
    }
}

/// The indices of the files that importing `modules` loads, at either revision.
pub fn loaded_by<'a>(
    modules: impl IntoIterator<Item = &'a str>,
    files: &'a [SourceFile],
) -> BTreeSet<usize> {
    let mut unloaded = BTreeMap::<String, Vec<usize>>::new();
    for (index, file) in files.iter().enumerate() {
        for (path, _) in file.then.iter().chain(&file.now) {
            unloaded.entry(module_at(path)).or_default().push(index);
        }
    }
    let mut waiting = Vec::from_iter(modules);
    let mut loaded = BTreeSet::new();
    while let Some(module) = waiting.pop() {
        for index in unloaded.remove(module).unwrap_or_default() {
            loaded.insert(index);
            waiting.extend(files[index].imports().into_iter().flatten());
        }
    }
    loaded
}

/// Leaves out the files that only test or build the others.
pub fn without_support(files: Vec<SourceFile>) -> Vec<SourceFile> {
    let shipped = files.iter().filter(|file| !file.is_support());
    let imported = loaded_by(shipped.flat_map(SourceFile::imports).flatten(), &files);
    let numbered = files.into_iter().enumerate();
    numbered
        .filter(|(index, file)| !file.is_support() || imported.contains(index))
        .map(|(_, file)| file)
        .collect()
}
