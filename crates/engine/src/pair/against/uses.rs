//! Finds the functions and classes that a change affects, from the outlines of two revisions.
//!
//! A definition is *affected* if its code changed, or if it uses one that is. Names are not resolved:
//! a use of `total` from another file counts for every definition of that name. That errs towards
//! comparing too much.
//!
//! Say `vat` in tax.py changes. `from tax import vat` in price.py uses it, and `total` uses that
//! import. So `vat` and `total` are compared. A private helper is compared through its callers, or
//! by itself if it changed and none of them is compared.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_side::{Definition, DefinitionKind, Outline};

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
}

#[derive(Debug, PartialEq)]
pub struct Affected {
    pub name: String,
    pub fate: Fate,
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

    /// What other code calls it, without the path of an inline module.
    fn short_name(&self) -> &'a str {
        self.name.rsplit(':').next().unwrap_or_default()
    }
}

fn is_runnable(definition: &&Definition) -> bool {
    definition.kind != DefinitionKind::Other && !definition.name.is_empty()
}

/// Gives the affected definitions of each wanted file that has some. `changed_files` are the names
/// of all the files that changed, which code may read as data.
pub fn affected<'f>(
    files: &'f [SourceFile],
    changed_files: &[String],
) -> Result<Vec<(&'f SourceFile, Vec<Affected>)>> {
    let nodes = nodes(files, changed_files)?;
    let uses = uses(&nodes);
    let mut users = vec![Vec::new(); nodes.len()];
    for (user, used) in uses.iter().enumerate() {
        for &used in used {
            users[used].push(user);
        }
    }
    let reads_changed_file = |it: &Definition| {
        it.foreign_names
            .iter()
            .any(|name| changed_files.contains(name))
    };
    let is_changed =
        |&at: &usize| nodes[at].has_changed() || nodes[at].definitions().any(reads_changed_file);
    let changed: BTreeSet<usize> = (0..nodes.len()).filter(is_changed).collect();
    let affected = reachable(changed.iter().copied(), &users, |_| true);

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
    let is_public = |node: &Node<'_>| {
        let definitions = if node.then.is_empty() {
            &node.now
        } else {
            &node.then
        };
        definitions
            .iter()
            .copied()
            .filter(is_runnable)
            .any(|it| it.is_public)
    };
    let mut fates = BTreeMap::new();
    for &at in affected
        .iter()
        .filter(|&&at| files[nodes[at].file].is_wanted && is_public(&nodes[at]))
    {
        fates.insert(at, fate_of(at));
    }
    let compared = fates.iter().filter(|(_, fate)| **fate == Fate::Compared);
    let covered = reachable(compared.map(|(&at, _)| at), &uses, is_named);
    for &at in changed.difference(&covered) {
        let node = &nodes[at];
        let is_in_both = [&node.then, &node.now]
            .iter()
            .all(|it| it.iter().any(is_runnable));
        if files[node.file].is_wanted && is_in_both {
            fates.insert(at, fate_of(at));
        }
    }
    let mut by_file = BTreeMap::<usize, Vec<Affected>>::new();
    for (at, fate) in fates {
        let name = nodes[at].name.to_owned();
        by_file
            .entry(nodes[at].file)
            .or_default()
            .push(Affected { name, fate });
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
