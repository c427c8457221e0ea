//! Which files get probes and mutants.

use super::compile::Probed;
use super::mutants::Source;
use super::project::Crate;
use super::shown;
use super::tree::{File, Overlay};
use crate::error::{Error, Result, suggestion};
use crate::side::SourceFile;
use std::path::Path;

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
    /// Everything, unless the manifest names crates or modules. The side's own crate then stays, unless modules of
    /// it are named.
    pub fn new(names: &[String], crates: &'a [Crate], overlay: &'a Overlay) -> Result<Self> {
        let mut scope = Self { crates, overlay, parts: Vec::new() };
        for name in names {
            let parts = scope.named(name)?;
            scope.parts.extend(parts);
        }
        if names.is_empty() {
            // Bindings are left out, with the libraries that only they need.
            let mut pending = vec![0];
            while let Some(home) = pending.pop() {
                if (home == 0 || !crates[home].is_binding()) && scope.parts.iter().all(|part| part.home != home) {
                    scope.parts.push(Part { home, module: Vec::new() });
                    pending.extend(crates[home].dependencies.iter().map(|(_, library)| library));
                }
            }
        } else if scope.parts.iter().all(|part| part.home != 0) {
            scope.parts.push(Part { home: 0, module: Vec::new() });
        }
        scope.parts.sort_by_key(|part| part.home);
        Ok(scope)
    }

    fn named(&self, name: &str) -> Result<Vec<Part>> {
        let path: Vec<_> = name.split([':', '.']).filter(|it| !it.is_empty()).map(|it| it.replace('-', "_")).collect();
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
            if module.is_empty() || home.files(self.overlay).iter().any(|file| file.module == module) {
                parts.push(Part { home: at, module: module.to_vec() });
            }
        }
        if parts.is_empty() {
            let modules = self.crates[0].files(self.overlay).iter().skip(1).map(|file| file.module.join("::"));
            let known = self.crates.iter().filter_map(|home| home.package.clone()).chain(modules);
            let hint = suggestion(name, &Vec::from_iter(known));
            return Err(Error::User(format!(
                "`scope` names `{name}`, which is neither a crate of this side nor a module with its own file{hint}"
            )));
        }
        Ok(parts)
    }

    /// For the report.
    pub fn names(&self, root: &Path) -> Vec<String> {
        let name = |part: &Part| {
            let home = &self.crates[part.home];
            let whole = home.package.clone().unwrap_or_else(|| shown(&home.root, root));
            [&[whole], &part.module[..]].concat().join("::")
        };
        let mut names: Vec<_> = self.parts.iter().map(name).collect();
        names.dedup();
        names
    }

    /// Why the side's logic may be beyond mutants: its own crate calls foreign code that a build script provides.
    pub fn foreign_code(&self, builds_code: bool) -> Option<String> {
        let own = &self.crates[0];
        let mut items = own.files(self.overlay).iter().flat_map(|file| file.items());
        let calls_foreign = builds_code && items.any(|placed| matches!(placed.item, syn::Item::ForeignMod(_)));
        calls_foreign.then(|| format!("{} calls foreign code that its build script links", own.name))
    }

    /// The file of the side's function is always among them, and glue never is.
    pub fn files(&self, own: Option<&Path>, is_glue: impl Fn(&File) -> bool, root: &Path) -> Vec<Probed<'a>> {
        let mut probed: Vec<Probed<'_>> = Vec::new();
        for (at, home) in self.crates.iter().enumerate().filter(|(at, _)| self.parts.iter().any(|it| it.home == *at)) {
            for file in home.files(self.overlay) {
                let named = self.parts.iter().any(|part| part.home == at && file.module.starts_with(&part.module));
                let wanted = named || own.is_some_and(|own| file.is(own));
                if !wanted || at == 0 && is_glue(file) || probed.iter().any(|known| known.file.path == file.path) {
                    continue;
                }
                let path = match (&home.published, file.path.strip_prefix(&home.folder)) {
                    (Some(folder), Ok(below)) => format!("{folder}/{}", below.display()),
                    _ => shown(&file.path, root),
                };
                let module = (at > 0).then_some(&home.name).into_iter().chain(&file.module).map(String::as_str);
                let module = module.collect::<Vec<_>>().join("::");
                probed.push(Probed {
                    home: at,
                    file,
                    source: Source {
                        file: SourceFile {
                            path,
                            text: file.text.clone(),
                            library: home.published.as_ref().and(home.package.clone()),
                        },
                        module,
                        is_published: home.published.is_some(),
                    },
                });
            }
        }
        probed
    }
}
