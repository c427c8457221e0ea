//! Finds the functions and classes that a change affects, from the outlines of two revisions.
//!
//! A definition is *affected* if its code changed, or if it uses one that is. Names are not resolved:
//! a use of `total` from another file counts for every definition of that name. That errs towards
//! comparing too much.
//!
//! Say `vat` in tax.py changes. `from tax import vat` in price.py uses it, and `total` uses that
//! import. So `vat` and `total` are compared. A private helper is compared through its callers, or
//! by itself if it changed and none of them is compared.
//!
//! Code that *fills* a definition, as a plugin fills a registry, counts as used by it. That
//! definition is affected too where the plugin's import comes or goes.

use super::files::{SourceFile, loaded_by};
use std::collections::{BTreeMap, BTreeSet};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{Definition, DefinitionKind};

/// The name that stands for all that a file offers through glob imports.
pub const ALL_IMPORTED: &str = "*";

#[derive(Debug, PartialEq)]
pub struct Affected {
    pub name: String,
    pub fate: Fate,
    /// If not, it is an import or a computed value, and counts only if its file offers it as a
    /// function or class.
    pub is_runnable: bool,
}

#[derive(Debug, PartialEq)]
pub enum Fate {
    Compared,
    /// The revision lacks it, so there is nothing to compare it with.
    Added,
    Removed,
    /// It acts on the world outside the process, so it runs only if the user names it.
    Withheld {
        effect: String,
    },
}

/// All the definitions of one name in one file.
#[derive(Default)]
struct Node<'a> {
    file: usize,
    name: &'a str,
    then: Vec<&'a Definition>,
    now: Vec<&'a Definition>,
}

impl<'a> Node<'a> {
    fn definitions(&self) -> impl Iterator<Item = &'a Definition> {
        self.then.iter().chain(&self.now).copied()
    }

    fn has_changed(&self) -> bool {
        let code =
            |definitions: &[&'a Definition]| Vec::from_iter(definitions.iter().map(|it| &it.code));
        code(&self.then) != code(&self.now)
    }

    /// Its definitions at the revision, unless it is new.
    fn earliest(&self) -> &[&'a Definition] {
        if self.then.is_empty() {
            &self.now
        } else {
            &self.then
        }
    }

    fn is_runnable(&self) -> bool {
        self.earliest().iter().any(is_runnable)
    }

    /// Whether callers can use it, given that it is affected. A re-export stands for a function
    /// that is compared where it is defined, so it counts only if it changed itself.
    fn is_to_compare(&self, has_changed: bool) -> bool {
        let is_lost = |then: &&Definition| self.now.iter().all(|now| now.code != then.code);
        let counts = |it: &&Definition| match it.kind {
            DefinitionKind::Import if self.name == ALL_IMPORTED => self.then.iter().any(is_lost),
            DefinitionKind::Import => has_changed && !self.then.is_empty(),
            DefinitionKind::Computed => !self.then.is_empty(),
            _ => is_runnable(it),
        };
        let mut public = self.earliest().iter().filter(|it| it.is_public);
        !self.name.is_empty() && public.any(counts)
    }

    /// What other code calls it, without the path of an inline module.
    fn short_name(&self) -> &'a str {
        self.name.rsplit(':').next().unwrap_or_default()
    }
}

fn is_runnable(definition: &&Definition) -> bool {
    let is_code = matches!(
        definition.kind,
        DefinitionKind::Function | DefinitionKind::Class
    );
    is_code && !definition.name.is_empty()
}

/// Whether a text in the code may name a file, whole or by an ending as in `*.json` or `{}.json`.
fn may_name(text: &str, file: &str) -> bool {
    let ending = text.rsplit(['*', '}']).next().unwrap_or_default();
    text == file || (ending.len() > 1 && ending.starts_with('.') && file.ends_with(ending))
}

/// The nodes whose own code changed, or a file that they read or import.
fn changed(nodes: &[Node<'_>], files: &[SourceFile], changed_files: &[String]) -> BTreeSet<usize> {
    let former_modules: BTreeSet<_> = files.iter().filter_map(SourceFile::former_module).collect();
    let reads_changed_file = |it: &Definition| {
        let mut texts = it.foreign_names.iter().filter(|it| it.contains('.'));
        texts.any(|text| changed_files.iter().any(|file| may_name(text, file)))
    };
    let imports_former_module =
        |it: &&Definition| it.modules.iter().any(|name| former_modules.contains(name));
    let is_changed = |node: &Node<'_>| {
        node.has_changed()
            || node.definitions().any(reads_changed_file)
            || node.now.iter().any(imports_former_module)
    };
    (0..nodes.len())
        .filter(|&at| is_changed(&nodes[at]))
        .collect()
}

/// The nodes that another file fills, which one revision imports in a place where the other does not.
fn filled_otherwise(
    nodes: &[Node<'_>],
    fillers: &[Vec<usize>],
    files: &[SourceFile],
) -> BTreeSet<usize> {
    let mut modules = Vec::new();
    for [then, now] in files.iter().map(SourceFile::imports) {
        modules.extend(then.symmetric_difference(&now));
    }
    let loaded = loaded_by(modules, files);
    let is_filled = |&at: &usize| {
        let mut files = fillers[at].iter().map(|&filler| nodes[filler].file);
        files.any(|file| file != nodes[at].file && loaded.contains(&file))
    };
    (0..nodes.len()).filter(is_filled).collect()
}

/// Gives the affected definitions of each wanted file that has some. `changed_files` are the names
/// of all the files that changed, which code may read as data.
pub fn affected<'f>(
    files: &'f [SourceFile],
    changed_files: &[String],
) -> Result<Vec<(&'f SourceFile, Vec<Affected>)>> {
    let nodes = nodes(files, changed_files)?;
    let uses = uses(&nodes);
    let fillers = fillers(&nodes);
    let needs: Vec<_> = uses
        .iter()
        .zip(&fillers)
        .map(|(used, fillers)| [&used[..], fillers].concat())
        .collect();
    let mut users = vec![Vec::new(); nodes.len()];
    for (user, needed) in needs.iter().enumerate() {
        for &needed in needed {
            users[needed].push(user);
        }
    }
    let changed = changed(&nodes, files, changed_files);
    let starts = &changed | &filled_otherwise(&nodes, &fillers, files);
    let affected = reachable(starts, &users, |_| true);

    // Loading a file runs its nameless code whichever function is called, so that is no call.
    let is_named = |at: usize| !nodes[at].name.is_empty();
    let effect_of = |at: usize| {
        let used = reachable([at], &uses, is_named);
        used.into_iter()
            .find_map(|at| nodes[at].definitions().find_map(|it| it.effect.clone()))
    };
    let fate_of = |at: usize| match &nodes[at] {
        node if node.then.is_empty() => Fate::Added,
        node if node.now.is_empty() => Fate::Removed,
        _ => effect_of(at).map_or(Fate::Compared, |effect| Fate::Withheld { effect }),
    };
    let is_wanted = |at: usize| {
        let file = &files[nodes[at].file];
        file.is_wanted && !file.is_support()
    };
    let mut fates = BTreeMap::new();
    for &at in affected.iter().filter(|&&at| is_wanted(at)) {
        if nodes[at].is_to_compare(changed.contains(&at)) {
            fates.insert(at, fate_of(at));
        }
    }
    let compared = fates
        .iter()
        .filter(|(at, fate)| **fate == Fate::Compared && nodes[**at].is_runnable());
    let covered = reachable(compared.map(|(&at, _)| at), &needs, is_named);
    for &at in changed.difference(&covered) {
        let node = &nodes[at];
        let is_in_both = [&node.then, &node.now]
            .iter()
            .all(|it| it.iter().any(is_runnable));
        if is_wanted(at) && is_in_both {
            fates.insert(at, fate_of(at));
        }
    }
    let mut by_file = BTreeMap::<usize, Vec<Affected>>::new();
    for (at, fate) in fates {
        by_file.entry(nodes[at].file).or_default().push(Affected {
            name: nodes[at].name.to_owned(),
            fate,
            is_runnable: nodes[at].is_runnable(),
        });
    }
    Ok(by_file
        .into_iter()
        .map(|(file, affected)| (&files[file], affected))
        .collect())
}

fn nodes<'a>(files: &'a [SourceFile], changed_files: &[String]) -> Result<Vec<Node<'a>>> {
    let mut nodes = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let mut positions = BTreeMap::new();
        for (is_now, version) in [(false, &file.then), (true, &file.now)] {
            let definitions = match version {
                Some((_, Ok(definitions))) => &definitions[..],
                // A project may keep templates or broken examples. They matter only if they changed.
                Some((path, Err(problem)))
                    if is_now && changed_files.iter().any(|name| path.ends_with(name)) =>
                {
                    return Err(Error::Usage(format!(
                        "cannot tell what changed in {}: {problem}",
                        path.display()
                    )));
                }
                _ => &[],
            };
            for definition in definitions {
                let at = *positions.entry(&definition.name).or_insert(nodes.len());
                if at == nodes.len() {
                    nodes.push(Node {
                        file: index,
                        name: &definition.name,
                        ..Node::default()
                    });
                }
                let node = &mut nodes[at];
                let version = if is_now {
                    &mut node.now
                } else {
                    &mut node.then
                };
                version.push(definition);
            }
        }
    }
    Ok(nodes)
}

/// For each node, those that it uses.
fn uses(nodes: &[Node<'_>]) -> Vec<Vec<usize>> {
    let mut in_file = BTreeMap::<(usize, &str), Vec<usize>>::new();
    let mut exported = BTreeMap::<&str, Vec<usize>>::new();
    for (at, node) in nodes.iter().enumerate() {
        in_file
            .entry((node.file, node.short_name()))
            .or_default()
            .push(at);
        if !node.name.is_empty() && node.definitions().any(|it| !it.is_local) {
            exported.entry(node.short_name()).or_default().push(at);
        }
    }
    let used_by = |node: &Node<'_>| {
        let own = |name: &str| in_file.get(&(node.file, name)).cloned().unwrap_or_default();
        let mut used = BTreeSet::from_iter(own(""));
        for definition in node.definitions() {
            used.extend(definition.local_names.iter().flat_map(|name| own(name)));
            for name in &definition.foreign_names {
                used.extend(own(name));
                used.extend(exported.get(name.as_str()).into_iter().flatten());
            }
        }
        Vec::from_iter(used)
    };
    nodes.iter().map(used_by).collect()
}

/// For each node, those that fill it.
fn fillers(nodes: &[Node<'_>]) -> Vec<Vec<usize>> {
    let mut by_filled = BTreeMap::<&str, Vec<usize>>::new();
    for (at, node) in nodes.iter().enumerate() {
        for name in node.definitions().flat_map(|it| &it.fills) {
            by_filled.entry(name).or_default().push(at);
        }
    }
    // An import stands for its definition. If no file has that, it is a library's, as `dataclass` is.
    let fillers_of = |node: &Node<'_>| match by_filled.get(node.short_name()) {
        Some(fillers)
            if node
                .definitions()
                .any(|it| it.kind != DefinitionKind::Import) =>
        {
            fillers.clone()
        }
        _ => Vec::new(),
    };
    nodes.iter().map(fillers_of).collect()
}

/// `starts`, and the nodes that `edges` lead to from there through those that `may_enter` allows.
fn reachable(
    starts: impl IntoIterator<Item = usize>,
    edges: &[Vec<usize>],
    may_enter: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let mut waiting = Vec::from_iter(starts);
    let mut reached = BTreeSet::from_iter(waiting.iter().copied());
    while let Some(node) = waiting.pop() {
        waiting.extend(
            edges[node]
                .iter()
                .filter(|&&next| may_enter(next) && reached.insert(next)),
        );
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::PathBuf;
    use twinfuzz_side::Outline;

    /// Reads `name=code>used,used`. A name in capitals is a constant, and `!` in the code an effect.
    fn outline(text: &str) -> Option<(PathBuf, Outline)> {
        let definition = |word: &str| {
            let (name, rest) = word.split_once('=').unwrap();
            let (code, used) = rest.split_once('>').unwrap_or((rest, "nothing"));
            let is_constant = name.starts_with(char::is_uppercase);
            Definition {
                name: name.into(),
                kind: if is_constant {
                    DefinitionKind::Other
                } else {
                    DefinitionKind::Function
                },
                is_public: !name.starts_with('_'),
                code: code.into(),
                foreign_names: used.split(',').map(str::to_owned).collect(),
                effect: code.contains('!').then(|| "open".into()),
                ..Definition::default()
            }
        };
        Some(("file".into(), Ok(text.split(' ').map(definition).collect())))
    }

    fn fates(then: &str, now: &str) -> Vec<String> {
        let files = [SourceFile {
            then: outline(then),
            now: outline(now),
            is_wanted: true,
        }];
        let found = affected(&files, &["rates.csv".into()]).unwrap();
        let all = found.into_iter().flat_map(|(_, affected)| affected);
        all.map(|it| format!("{} {:?}", it.name, it.fate)).collect()
    }

    #[test]
    fn a_change_reaches_its_public_callers_and_no_others() {
        let code = |rate| format!("RATE={rate} _tax=a>RATE total=b>_tax other=c load=d>rates.csv");
        assert_eq!(
            fates(&code(1), &code(2)),
            ["total Compared", "load Compared"]
        );
    }

    #[test]
    fn a_helper_is_compared_by_itself_if_its_caller_has_an_effect() {
        let code = |body| format!("_name={body} _write=! save=b>_name,_write");
        let withheld = r#"save Withheld { effect: "open" }"#;
        assert_eq!(fates(&code(1), &code(2)), ["_name Compared", withheld]);
    }

    #[test]
    fn only_public_functions_are_missed_or_new() {
        assert_eq!(
            fates("old=a _old=a", "new=a _new=a"),
            ["old Removed", "new Added"]
        );
    }
}
