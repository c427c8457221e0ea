//! Decides which files get probes and mutants: by default the user's crates and their direct
//! dependencies, or else what the manifest's `scope` names.

use crate::mutants::FileInScope;
use crate::paths::shown;
use crate::source::project::Crate;
use crate::source::tree::{File, Overlay};
use std::collections::BTreeSet;
use std::path::Path;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::SourceFile;

/// A file that gets probes.
pub struct ProbedFile<'a> {
    pub crate_index: usize,
    pub file: &'a File,
    /// The same file, as the rewriter takes it.
    pub source: FileInScope,
}

/// A crate, or one of its modules with those below it.
struct Part {
    crate_index: usize,
    module: Vec<String>,
}

pub struct Scope<'a> {
    crates: &'a [Crate],
    overlay: &'a Overlay,
    parts: Vec<Part>,
}

impl<'a> Scope<'a> {
    /// Without `names`, the scope is the user's own crates and the published libraries that those
    /// depend on directly.
    ///
    /// With `names`, only the named libraries are in it. If any of the user's crates is named, the
    /// others are left out. The side's own crate always stays, whole unless modules of it are
    /// named.
    pub fn new(
        names: Option<&[String]>,
        crates: &'a [Crate],
        overlay: &'a Overlay,
    ) -> Result<Self> {
        let mut scope = Self {
            crates,
            overlay,
            parts: Vec::new(),
        };
        for name in names.unwrap_or_default() {
            let parts = scope.named(name)?;
            scope.parts.extend(parts);
        }
        let names_own = scope
            .parts
            .iter()
            .any(|part| crates[part.crate_index].published.is_none());
        for (at, krate) in crates.iter().enumerate() {
            let is_implied = match krate.published {
                None => at == 0 || !names_own,
                Some(_) => names.is_none() && scope.is_direct(at),
            };
            let is_named = scope.parts.iter().any(|part| part.crate_index == at);
            if is_implied && !is_named && (at == 0 || !krate.is_binding()) {
                scope.parts.push(Part {
                    crate_index: at,
                    module: Vec::new(),
                });
            }
        }
        scope.parts.sort_by_key(|part| part.crate_index);
        Ok(scope)
    }

    /// An empty `scope` leaves out the libraries. A path dependency from outside the `workspace`
    /// folder may be one or may be the user's own code, and to guess wrong would drop its mutants
    /// unseen or keep them unasked.
    pub fn refuse_if_ambiguous(&self, workspace: &Path) -> Result<()> {
        let is_outside =
            |krate: &Crate| krate.published.is_none() && !krate.folder.starts_with(workspace);
        let Some(outside) = self.crates.iter().find(|krate| is_outside(krate)) else {
            return Ok(());
        };
        let names = |with_outside: bool| {
            let crates_in_scope = self
                .crates_in_scope()
                .filter(|(_, krate)| with_outside || !is_outside(krate));
            Vec::from_iter(
                crates_in_scope
                    .filter_map(|(_, krate)| krate.package.as_deref())
                    .collect::<BTreeSet<_>>(),
            )
        };
        Err(Error::Usage(format!(
            "`scope = []` does not say whether `{}`, a path dependency from outside the \
             workspace, is your own code or a library: write `scope = {:?}` to keep it, or \
             `scope = {:?}` to leave it out",
            outside.name,
            names(true),
            names(false)
        )))
    }

    /// Whether one of the user's own crates depends on that crate.
    fn is_direct(&self, library: usize) -> bool {
        let own = self.crates.iter().filter(|krate| krate.published.is_none());
        own.flat_map(|krate| &krate.dependencies)
            .any(|(_, used)| *used == library)
    }

    /// Returns the parts that one name of the manifest's `scope` stands for.
    fn named(&self, name: &str) -> Result<Vec<Part>> {
        let path: Vec<_> = name
            .split([':', '.'])
            .filter(|it| !it.is_empty())
            .map(|it| it.replace('-', "_"))
            .collect();
        let mut parts = Vec::new();
        for (at, krate) in self.crates.iter().enumerate() {
            let is_named = |first: &String| {
                *first == krate.name
                    || krate
                        .package
                        .iter()
                        .any(|it| it.replace('-', "_") == *first)
                    || at == 0 && first == "crate"
            };
            let module = match path.split_first() {
                Some((first, module)) if is_named(first) => module,
                Some(_) if at == 0 => &path,
                _ => continue,
            };
            if module.is_empty()
                || krate
                    .files(self.overlay)
                    .iter()
                    .any(|file| file.module == module)
            {
                parts.push(Part {
                    crate_index: at,
                    module: module.to_vec(),
                });
            }
        }
        // The name of a library that the user's code depends on means neither another version of
        // it, which is behind some other library, nor a module of the user's with that name.
        let is_library = |part: &Part| {
            self.crates[part.crate_index].published.is_some() && self.is_direct(part.crate_index)
        };
        if parts.iter().any(is_library) {
            parts.retain(is_library);
        }
        if parts.is_empty() {
            let modules = self.crates[0]
                .files(self.overlay)
                .iter()
                .skip(1)
                .map(|file| file.module.join("::"));
            let known = self
                .crates
                .iter()
                .filter_map(|krate| krate.package.clone())
                .chain(modules);
            let hint = suggestion(name, &Vec::from_iter(known));
            return Err(Error::Usage(format!(
                "`scope` names `{name}`, which is neither a crate of this side \
                 nor a module with its own file{hint}"
            )));
        }
        Ok(parts)
    }

    /// Names the parts for the report.
    pub fn names(&self, root: &Path) -> Vec<String> {
        let name = |part: &Part| {
            let krate = &self.crates[part.crate_index];
            let whole = krate
                .package
                .clone()
                .unwrap_or_else(|| shown(&krate.root, root));
            [&[whole], &part.module[..]].concat().join("::")
        };
        let mut names: Vec<_> = self.parts.iter().map(name).collect();
        names.dedup();
        names
    }

    /// The crates that are in scope in whole or in part, with their indexes.
    pub fn crates_in_scope(&self) -> impl Iterator<Item = (usize, &'a Crate)> {
        self.crates
            .iter()
            .enumerate()
            .filter(|(at, _)| self.parts.iter().any(|part| part.crate_index == *at))
    }

    /// The crates that are in scope as a whole, with their indexes.
    pub fn whole_crates(&self) -> impl Iterator<Item = (usize, &'a Crate)> {
        self.crates_in_scope().filter(|(at, _)| {
            self.parts
                .iter()
                .any(|part| part.crate_index == *at && part.module.is_empty())
        })
    }

    /// Returns the files in scope. The file `own`, which holds the side's function, is always among
    /// them, and glue never is.
    pub fn files(
        &self,
        own: Option<&Path>,
        is_glue: impl Fn(&File) -> bool,
        root: &Path,
    ) -> Vec<ProbedFile<'a>> {
        let mut probed: Vec<ProbedFile<'_>> = Vec::new();
        for (at, krate) in self.crates_in_scope() {
            for file in krate.files(self.overlay) {
                let named = self
                    .parts
                    .iter()
                    .any(|part| part.crate_index == at && file.module.starts_with(&part.module));
                let wanted = named || own.is_some_and(|own| file.is(own));
                if !wanted
                    || at == 0 && is_glue(file)
                    || probed.iter().any(|known| known.file.path == file.path)
                {
                    continue;
                }
                let path = shown_in(krate, &file.path, root);
                let mut module = file.module.clone();
                if at > 0 {
                    module.insert(0, krate.name.clone());
                }
                let module = module.join("::");
                probed.push(ProbedFile {
                    crate_index: at,
                    file,
                    source: FileInScope {
                        file: SourceFile {
                            path,
                            text: file.text.clone(),
                            library: krate.published.as_ref().and(krate.package.clone()),
                        },
                        module,
                    },
                });
            }
        }
        probed
    }
}

/// A file of a crate as reports show it.
pub fn shown_in(krate: &Crate, file: &Path, root: &Path) -> String {
    match (&krate.published, file.strip_prefix(&krate.folder)) {
        (Some(folder), Ok(below)) => format!("{folder}/{}", below.display()),
        _ => shown(file, root),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::tree::read_texts;

    /// Returns the scope of `app`, which uses the user's `core` and the library `semver`, which
    /// uses `serde`.
    fn scope(names: Option<&[&str]>) -> Result<Vec<String>> {
        let graph = [
            ("app", vec![1, 2]),
            ("core", vec![]),
            ("semver", vec![3]),
            ("serde", vec![]),
        ];
        let crates = graph.map(|(name, uses)| Crate {
            package: Some(name.into()),
            name: name.into(),
            published: name.starts_with("se").then(|| name.into()),
            dependencies: uses.into_iter().map(|at| (String::new(), at)).collect(),
            files: read_texts(&[("lib.rs", "mod parse;"), ("parse.rs", "")]).into(),
            ..Crate::single_file("lib.rs".as_ref())
        });
        let names = names.map(|names| Vec::from_iter(names.iter().map(|it| it.to_string())));
        Ok(Scope::new(names.as_deref(), &crates, &Overlay::new())?.names("/".as_ref()))
    }

    #[test]
    fn names_replace_the_libraries_and_narrow_the_users_crates() {
        assert_eq!(scope(None).unwrap(), ["app", "core", "semver"]);
        assert_eq!(scope(Some(&[])).unwrap(), ["app", "core"]);
        assert_eq!(scope(Some(&["serde"])).unwrap(), ["app", "core", "serde"]);
        assert_eq!(scope(Some(&["parse"])).unwrap(), ["app::parse"]);
        assert!(matches!(scope(Some(&["nothing"])), Err(Error::Usage(_))));
    }
}
