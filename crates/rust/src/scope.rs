//! Which files get probes and mutants.

use crate::compile::Probed;
use crate::mutants::FileInScope;
use crate::project::Crate;
use crate::shown;
use crate::tree::{File, Overlay};
use std::collections::BTreeSet;
use std::path::Path;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::SourceFile;

/// A crate, or one of its modules with those below it.
struct Part {
    home: usize,
    module: Vec<String>,
}

pub struct Scope<'a> {
    crates: &'a [Crate],
    overlay: &'a Overlay,
    parts: Vec<Part>,
}

impl<'a> Scope<'a> {
    /// The user's own crates, and the published libraries that those depend on. If the manifest has `names`, the
    /// libraries are those that it names. So are the user's crates if it names any, but the side's own crate stays
    /// unless modules of it are named.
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
            .any(|part| crates[part.home].published.is_none());
        for (home, it) in crates.iter().enumerate() {
            let is_implied = match it.published {
                None => home == 0 || !names_own,
                Some(_) => names.is_none() && scope.is_direct(home),
            };
            if is_implied
                && (home == 0 || !it.is_binding())
                && scope.parts.iter().all(|part| part.home != home)
            {
                scope.parts.push(Part {
                    home,
                    module: Vec::new(),
                });
            }
        }
        scope.parts.sort_by_key(|part| part.home);
        Ok(scope)
    }

    /// An empty `scope` leaves out the libraries. A path dependency from outside the `workspace` folder may be one or
    /// may be the user's own code, and to guess wrong would drop its mutants unseen or keep them unasked.
    pub fn refuse_if_ambiguous(&self, workspace: &Path) -> Result<()> {
        let is_outside =
            |home: &Crate| home.published.is_none() && !home.folder.starts_with(workspace);
        let Some(outside) = self.crates.iter().find(|home| is_outside(home)) else {
            return Ok(());
        };
        let names = |with_outside: bool| {
            let homes = self
                .homes()
                .filter(|(_, home)| with_outside || !is_outside(home));
            Vec::from_iter(
                homes
                    .filter_map(|(_, home)| home.package.as_deref())
                    .collect::<BTreeSet<_>>(),
            )
        };
        Err(Error::Usage(format!(
            "`scope = []` does not say whether `{}`, a path dependency from outside the workspace, is your own code or \
             a library: write `scope = {:?}` to keep it, or `scope = {:?}` to leave it out",
            outside.name,
            names(true),
            names(false)
        )))
    }

    /// Whether one of the user's own crates depends on that crate.
    fn is_direct(&self, library: usize) -> bool {
        let own = self.crates.iter().filter(|home| home.published.is_none());
        own.flat_map(|home| &home.dependencies)
            .any(|(_, used)| *used == library)
    }

    fn named(&self, name: &str) -> Result<Vec<Part>> {
        let path: Vec<_> = name
            .split([':', '.'])
            .filter(|it| !it.is_empty())
            .map(|it| it.replace('-', "_"))
            .collect();
        let mut parts = Vec::new();
        for (at, home) in self.crates.iter().enumerate() {
            let is_named = |first: &String| {
                *first == home.name
                    || home.package.iter().any(|it| it.replace('-', "_") == *first)
                    || at == 0 && first == "crate"
            };
            let module = match path.split_first() {
                Some((first, module)) if is_named(first) => module,
                Some(_) if at == 0 => &path,
                _ => continue,
            };
            if module.is_empty()
                || home
                    .files(self.overlay)
                    .iter()
                    .any(|file| file.module == module)
            {
                parts.push(Part {
                    home: at,
                    module: module.to_vec(),
                });
            }
        }
        // The name of a library that the user's code depends on means neither another version of it, which is behind
        // some other library, nor a module of the user's with that name.
        let is_library =
            |part: &Part| self.crates[part.home].published.is_some() && self.is_direct(part.home);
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
                .filter_map(|home| home.package.clone())
                .chain(modules);
            let hint = suggestion(name, &Vec::from_iter(known));
            return Err(Error::Usage(format!(
                "`scope` names `{name}`, which is neither a crate of this side nor a module with its own file{hint}"
            )));
        }
        Ok(parts)
    }

    /// For the report.
    pub fn names(&self, root: &Path) -> Vec<String> {
        let name = |part: &Part| {
            let home = &self.crates[part.home];
            let whole = home
                .package
                .clone()
                .unwrap_or_else(|| shown(&home.root, root));
            [&[whole], &part.module[..]].concat().join("::")
        };
        let mut names: Vec<_> = self.parts.iter().map(name).collect();
        names.dedup();
        names
    }

    /// The crates that are in scope in whole or in part, with their indexes.
    pub fn homes(&self) -> impl Iterator<Item = (usize, &'a Crate)> {
        self.crates
            .iter()
            .enumerate()
            .filter(|(at, _)| self.parts.iter().any(|part| part.home == *at))
    }

    /// The crates that are in scope as a whole, with their indexes.
    pub fn whole_crates(&self) -> impl Iterator<Item = (usize, &'a Crate)> {
        self.homes().filter(|(at, _)| {
            self.parts
                .iter()
                .any(|part| part.home == *at && part.module.is_empty())
        })
    }

    /// The file of the side's function is always among them, and glue never is.
    pub fn files(
        &self,
        own: Option<&Path>,
        is_glue: impl Fn(&File) -> bool,
        root: &Path,
    ) -> Vec<Probed<'a>> {
        let mut probed: Vec<Probed<'_>> = Vec::new();
        for (at, home) in self.homes() {
            for file in home.files(self.overlay) {
                let named = self
                    .parts
                    .iter()
                    .any(|part| part.home == at && file.module.starts_with(&part.module));
                let wanted = named || own.is_some_and(|own| file.is(own));
                if !wanted
                    || at == 0 && is_glue(file)
                    || probed.iter().any(|known| known.file.path == file.path)
                {
                    continue;
                }
                let path = shown_in(home, &file.path, root);
                let module = (at > 0)
                    .then_some(&home.name)
                    .into_iter()
                    .chain(&file.module)
                    .map(String::as_str);
                let module = module.collect::<Vec<_>>().join("::");
                probed.push(Probed {
                    home: at,
                    file,
                    source: FileInScope {
                        file: SourceFile {
                            path,
                            text: file.text.clone(),
                            library: home.published.as_ref().and(home.package.clone()),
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
pub fn shown_in(home: &Crate, file: &Path, root: &Path) -> String {
    match (&home.published, file.strip_prefix(&home.folder)) {
        (Some(folder), Ok(below)) => format!("{folder}/{}", below.display()),
        _ => shown(file, root),
    }
}
