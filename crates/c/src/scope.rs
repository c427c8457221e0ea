//! Says whose code a file is, and how reports show it.

use crate::program::Definition;
use std::path::Path;
use twinfuzz_side::Target;

pub struct Scope<'a> {
    pub target: &'a Target,
    pub root: &'a Path,
}

impl Scope<'_> {
    /// The published library that a definition is in: a crate's sources, or a header of the system.
    pub fn library(&self, definition: &Definition<'_>) -> Option<String> {
        let file = definition.file;
        if let Some(inside) = in_registry(file) {
            let folder = inside.iter().next()?.to_string_lossy();
            let version = folder.match_indices('-').map(|(at, _)| at).find(|at| {
                let major = folder[at + 1..].split('.').next().unwrap_or_default();
                major.parse::<u32>().is_ok()
            });
            return Some(folder[..version.unwrap_or(folder.len())].to_owned());
        }
        let is_own = definition.unit.preprocessed.own_files.contains(file);
        let first_part = in_includes(file)
            .and_then(|it| it.iter().next())
            .map_or(file, Path::new);
        let name = first_part.file_stem()?.to_string_lossy();
        (!is_own).then(|| name.into_owned())
    }

    /// Whether a definition is the user's own, or in a library that the manifest does not leave out.
    pub fn has(&self, definition: &Definition<'_>) -> bool {
        let Some(library) = self.library(definition) else {
            return true;
        };
        // Such names are reserved for the compiler and the C library.
        let is_reserved =
            definition.node.name.starts_with('_') || definition.name.starts_with("std::");
        let names = self.target.scope.as_ref();
        !is_reserved && names.is_none_or(|names| names.contains(&library))
    }

    pub fn shown(&self, file: &Path) -> String {
        let inside = file.strip_prefix(self.root).ok();
        let published =
            || in_registry(file).or(file.strip_prefix("/usr").ok().and_then(in_includes));
        let relative = || pathdiff::diff_paths(file, self.root).unwrap_or(file.to_owned());
        let path = inside
            .or_else(published)
            .map_or_else(relative, Path::to_owned);
        path.display().to_string()
    }
}

fn in_registry(file: &Path) -> Option<&Path> {
    let is_index = |it: &&Path| it.parent().is_some_and(|it| it.ends_with("registry/src"));
    file.strip_prefix(file.ancestors().find(is_index)?).ok()
}

fn in_includes(file: &Path) -> Option<&Path> {
    let folder = file.ancestors().find(|it| it.ends_with("include"))?;
    file.strip_prefix(folder).ok()
}
