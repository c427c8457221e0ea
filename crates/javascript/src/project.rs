//! The files that a target loads, which of them are in scope, and which definitions a piece of code
//! depends on.

use crate::resolve;
use crate::source::{Parsed, Sources};
use crate::survey::{Definition, EVERY_NAME, Mentions, Survey};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::rc::Rc;
use twinfuzz_base::error::Result;

/// The endings of the files that can be rewritten. Node loads any other itself.
const READABLE: [&str; 7] = ["js", "mjs", "cjs", "ts", "mts", "cts", "json"];

pub struct File<'a> {
    pub parsed: Rc<Parsed<'a>>,
    pub survey: Survey,
    /// The installed package that it belongs to. `None` is the user's own code.
    pub package: Option<String>,
    /// The index of the file that each specifier names.
    pub links: BTreeMap<String, usize>,
    /// The specifiers of files that cannot be rewritten, such as compiled addons.
    pub unreadable: Vec<String>,
    pub is_in_scope: bool,
    /// The probe of its first top-level statement. The others follow.
    pub first_probe: u32,
}

impl<'a> File<'a> {
    pub fn new(parsed: Rc<Parsed<'a>>) -> Self {
        Self {
            survey: Survey::of(&parsed),
            package: resolve::package_of(&parsed.path).map(|(name, _)| name),
            links: BTreeMap::new(),
            unreadable: Vec::new(),
            is_in_scope: true,
            first_probe: 0,
            parsed,
        }
    }

    /// Its path as reports show it.
    pub fn shown(&self, root: &Path) -> String {
        let path = &self.parsed.path;
        match resolve::package_of(path) {
            Some((_, inside)) => inside.to_owned(),
            None => path
                .strip_prefix(root)
                .unwrap_or(path)
                .display()
                .to_string(),
        }
    }
}

/// A name to look up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Use<'p> {
    file: usize,
    name: &'p str,
    /// Whether another file asks for it.
    is_foreign: bool,
}

pub struct Project<'a> {
    /// The target's file is the first.
    pub files: Vec<File<'a>>,
    /// The first number that no top-level statement has as its probe.
    pub first_free_probe: u32,
}

impl<'a> Project<'a> {
    /// `scope` is the manifest's list of packages, if it has one.
    pub fn load(sources: &Sources<'a>, target: &Path, scope: Option<&[String]>) -> Result<Self> {
        let mut files = vec![File::new(sources.read(target)?)];
        let mut indices = BTreeMap::from([(files[0].parsed.path.clone(), 0)]);
        let mut next = 0;
        while let Some(importer) = files.get(next) {
            let importer_path = importer.parsed.path.clone();
            for (specifier, purpose) in importer.survey.specifiers.clone() {
                let Some(path) = sources.resolve(&importer_path, &specifier, purpose) else {
                    continue;
                };
                let extension = path.extension().unwrap_or_default();
                if !indices.contains_key(&path) && READABLE.iter().any(|it| extension == *it) {
                    match sources.read(&path) {
                        Ok(parsed) => {
                            indices.insert(path.clone(), files.len());
                            files.push(File::new(parsed));
                        }
                        Err(_) if resolve::package_of(&path).is_some() => {}
                        Err(error) => return Err(error),
                    }
                }
                match indices.get(&path) {
                    Some(&index) => _ = files[next].links.insert(specifier, index),
                    None => files[next].unreadable.push(specifier),
                }
            }
            next += 1;
        }
        Ok(Self::new(files, scope))
    }

    pub fn new(mut files: Vec<File<'a>>, scope: Option<&[String]>) -> Self {
        let mut packages = BTreeSet::from([None, files[0].package.clone()]);
        match scope {
            Some(named) => packages.extend(named.iter().cloned().map(Some)),
            None => {
                let own = files.iter().filter(|file| file.package.is_none());
                let imported = own.flat_map(|file| file.links.values());
                packages.extend(imported.map(|&index| files[index].package.clone()));
            }
        }
        // The probe 0 is `INFECTED_PROBE`.
        let mut first_free_probe = 1;
        for file in &mut files {
            file.is_in_scope = packages.contains(&file.package);
            file.first_probe = first_free_probe;
            first_free_probe += file.parsed.program.body.len().max(1) as u32;
        }
        Self {
            files,
            first_free_probe,
        }
    }

    /// The definitions that code in `file` leads to, each with its file and the nearest first. `of`
    /// says which mentions of a definition lead on.
    pub fn reached<'p>(
        &'p self,
        file: usize,
        start: &'p Mentions,
        of: fn(&Definition) -> &Mentions,
    ) -> Vec<(usize, &'p Definition)> {
        self.reached_by(self.uses(file, start), of)
    }

    /// The probes of the top-level statements that made what the first file offers as `name`.
    pub fn makers_of(&self, name: &str) -> BTreeSet<u32> {
        let is_unknown = self.files[0].survey.named(name).is_empty();
        let names = [name].into_iter().chain(is_unknown.then_some("default"));
        let uses = names.map(|name| Use {
            file: 0,
            name,
            is_foreign: true,
        });
        let reached = self.reached_by(uses.collect(), |it| &it.shallow);
        BTreeSet::from_iter(reached.iter().map(|(file, it)| self.probe_of(*file, it)))
    }

    pub fn probe_of(&self, file: usize, definition: &Definition) -> u32 {
        self.files[file].first_probe + definition.statement as u32
    }

    fn reached_by<'p>(
        &'p self,
        uses: Vec<Use<'p>>,
        of: fn(&Definition) -> &Mentions,
    ) -> Vec<(usize, &'p Definition)> {
        let mut waiting = VecDeque::from(uses);
        let mut looked_up = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut reached = Vec::new();
        while let Some(wanted) = waiting.pop_front() {
            if !looked_up.insert(wanted) {
                continue;
            }
            let survey = &self.files[wanted.file].survey;
            let open = if wanted.is_foreign {
                survey.named(EVERY_NAME)
            } else {
                &[]
            };
            for &index in survey.named(wanted.name).iter().chain(open) {
                let definition = &survey.definitions[index];
                let name = if open.contains(&index) {
                    wanted.name
                } else {
                    "default"
                };
                waiting.extend(self.origin(wanted.file, definition, name));
                if seen.insert((wanted.file, index)) {
                    reached.push((wanted.file, definition));
                    waiting.extend(self.uses(wanted.file, of(definition)));
                }
            }
        }
        reached
    }

    /// What an import stands for. `name` is what is wanted of it, if it is a whole file.
    fn origin<'p>(&self, file: usize, import: &'p Definition, name: &'p str) -> Option<Use<'p>> {
        let (specifier, own_name) = import.origin.as_ref()?;
        Some(Use {
            file: *self.files[file].links.get(specifier)?,
            name: own_name.as_deref().unwrap_or(name),
            is_foreign: true,
        })
    }

    fn uses<'p>(&'p self, file: usize, mentions: &'p Mentions) -> Vec<Use<'p>> {
        let survey = &self.files[file].survey;
        let local = |name| Use {
            file,
            name,
            is_foreign: false,
        };
        let mut uses = Vec::from_iter(mentions.names.iter().map(|name| local(name.as_str())));
        for (object, property) in &mentions.members {
            if object == "exports" {
                uses.push(local(property));
            }
            let imports = survey
                .named(object)
                .iter()
                .map(|&it| &survey.definitions[it]);
            uses.extend(imports.filter_map(|import| self.origin(file, import, property)));
        }
        uses
    }
}
