//! Makes the recipes of `--against REV`: each target's upstream is that target as it was at REV.
//!
//! A word that names a function is a pair. For a file, a folder or no word at all, `uses` finds the
//! functions that changed or use code that did.

mod files;
mod uses;

use super::functions::{FunctionPairing, Unpaired};
use super::manifest::Section;
use super::recipe::{self, Recipe, Selection, UnpairedMember};
use super::target::{TargetSpec, is_target, snapshot_for};
use crate::gap::{Gap, GapKind};
use crate::git::Repository;
use files::SourceFile;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::files::current_folder;
use twinfuzz_base::linux::Sandbox;
use twinfuzz_side::{Behaviour, BuildContext, Language, Location, Snapshot};
use uses::{ALL_IMPORTED, Affected, Fate};

/// The module of the pairs, unless one word gives it a name.
const MODULE: &str = "changes";

struct Against<'a> {
    revision: &'a str,
    here: PathBuf,
    context: &'a BuildContext,
}

/// Code that twinfuzz chooses to run, and the user did not name, must not change the user's files.
pub fn confine_unless_named(words: &[String], context: &mut BuildContext) -> Result<()> {
    let here = current_folder()?;
    let names_function = |word: &String| {
        TargetSpec::parse(word, &here, context.languages).is_ok_and(|it| it.function.is_some())
    };
    if words.is_empty() || !words.iter().all(names_function) {
        let sandbox = Sandbox::new(context.languages.scripting.cache_folder(context))?;
        context.control.sandbox = Some(Arc::new(sandbox));
    }
    Ok(())
}

pub fn select_against(
    revision: &str,
    words: &[String],
    context: &BuildContext,
) -> Result<Selection> {
    let here = current_folder()?;
    let against = Against {
        revision,
        here: here.canonicalize().context(|| here.display())?,
        context,
    };
    let mut selection = Selection::default();
    let mut places = Vec::new();
    let mut module = MODULE.to_owned();
    for word in words {
        let folder = here.join(word);
        if folder.is_dir() && !folder.join("pair.toml").exists() {
            places.push(folder.canonicalize().context(|| word)?);
            continue;
        }
        let port = against.read_target(word)?;
        if words.len() == 1 {
            module = port.function.clone().unwrap_or_else(|| port.module_name());
        }
        match (&port.function, &port.target.location) {
            (None, Location::File(path)) => places.push(path.clone()),
            _ => selection.append(against.of_target(word, port)?),
        }
    }
    if words.is_empty() || !places.is_empty() {
        selection.append(against.of_changes(&places)?);
    }
    if selection.recipes.is_empty() && selection.unpaired_members.is_empty() {
        return Err(Error::Usage(format!(
            "no function that `{revision}` has too has changed since then, or uses code that did. \
             To compare one all the same, name it as FILE:FUNCTION"
        )));
    }
    let mut named = std::collections::BTreeSet::new();
    selection
        .recipes
        .retain(|recipe| named.insert(recipe.targets.clone()));
    for words in selection.recipes.iter_mut().map(|it| &mut it.words) {
        *words = vec!["--against".into(), revision.into(), words[1].clone()];
    }
    tell_namesakes_apart(&mut selection.recipes);
    Ok(selection.into_module(&module))
}

/// Puts the file's path in front of each name that several files have.
fn tell_namesakes_apart(recipes: &mut [Recipe]) {
    let mut counts = BTreeMap::<String, usize>::new();
    for recipe in recipes.iter() {
        *counts.entry(recipe.name.clone()).or_default() += 1;
    }
    for recipe in recipes.iter_mut().filter(|it| counts[&it.name] > 1) {
        let parts = recipe.targets[1]
            .split(['/', ':'])
            .filter(|part| !part.is_empty() && !part.starts_with('.'));
        recipe.name = Vec::from_iter(parts).join("-");
        recipe.family.clone_from(&recipe.name);
    }
}

impl Against<'_> {
    fn read_target(&self, word: &str) -> Result<TargetSpec> {
        if !is_target(word, self.context.languages) {
            return Err(Error::Usage(format!(
                "with --against, `{word}` must be a target, a source file or a folder. A manifest \
                 names its revision itself: upstream = {{ target = \"…\", rev = {:?} }}",
                self.revision
            )));
        }
        TargetSpec::parse(word, &self.here, self.context.languages).map_err(Error::Usage)
    }

    fn of_target(&self, word: &str, port: TargetSpec) -> Result<Selection> {
        let snapshot = snapshot_for(word, self.revision, &self.here, self.context)?;
        let past = self.past(word, snapshot).map_err(|problem| {
            Error::Usage(format!(
                "{problem}. If the file has moved, name its folder, or pair the two places in a \
                 manifest with `rev`"
            ))
        })?;
        recipe::of_sides(&[past, port], self.context)
    }

    fn past(&self, word: &str, snapshot: Snapshot) -> Result<TargetSpec> {
        TargetSpec::parse_in(Some(snapshot), word, &self.here, self.context.languages)
            .map_err(Error::Usage)
    }

    /// The pairs for what changed in the files at or below `places`, or anywhere if there are none.
    fn of_changes(&self, places: &[PathBuf]) -> Result<Selection> {
        let repository =
            Repository::around(places.first().unwrap_or(&self.here), &self.context.control)?;
        if let Some(outside) = places
            .iter()
            .find(|place| !place.starts_with(&repository.top))
        {
            return Err(Error::Usage(format!(
                "{} is in another repository: check it by itself",
                outside.display()
            )));
        }
        let snapshot = repository.snapshot(self.revision, self.context)?;
        let mut changed = repository.changed_files(&repository.commit(self.revision)?)?;
        let content =
            |top: &Path, path: &Option<PathBuf>| std::fs::read(top.join(path.as_ref()?)).ok();
        changed.retain(|file| {
            file.then != file.now
                || content(&snapshot.copy, &file.then) != content(&repository.top, &file.now)
        });
        let paths = changed
            .iter()
            .flat_map(|file| file.then.iter().chain(&file.now));
        let changed_names: Vec<_> = paths
            .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()))
            .collect();

        // Each file's path at the revision, by its path now. A file that is gone has only the first.
        let mut paths: Vec<(Option<PathBuf>, Option<PathBuf>)> = Vec::new();
        let earlier: BTreeMap<_, _> = changed
            .iter()
            .filter_map(|it| Some((it.now.as_ref()?, it.then.as_ref()?)))
            .collect();
        for now in repository.files()? {
            let then = earlier.get(&now).map_or(&now, |then| then).clone();
            paths.push((
                snapshot.copy.join(&then).is_file().then_some(then),
                Some(now),
            ));
        }
        let gone = changed.iter().filter(|file| file.now.is_none());
        paths.extend(gone.map(|file| (file.then.clone(), None)));

        let is_wanted = |path: &Path| {
            places.is_empty()
                || places
                    .iter()
                    .any(|place| repository.top.join(path).starts_with(place))
        };
        let mut selection = Selection::default();
        for &language in self.context.languages.all {
            let mut files = files::without_support(self.outlines(language, &paths, &snapshot)?);
            for file in &mut files {
                file.is_wanted = is_wanted(file.path());
            }
            for (file, affected) in uses::affected(&files, &changed_names)? {
                selection.append(self.of_file(file, affected, &snapshot)?);
            }
        }
        Ok(selection)
    }

    /// The files of one language among `paths`, each with its outline then and now.
    fn outlines(
        &self,
        language: &Language,
        paths: &[(Option<PathBuf>, Option<PathBuf>)],
        snapshot: &Snapshot,
    ) -> Result<Vec<SourceFile>> {
        let is_in_language = |path: &PathBuf| {
            self.context.languages.of_file(&path.to_string_lossy()) == Some(language)
        };
        let paths: Vec<_> = paths
            .iter()
            .filter(|(then, now)| then.iter().chain(now).all(is_in_language))
            .collect();
        let mut wanted = Vec::new();
        for (then, now) in &paths {
            wanted.extend(
                then.iter()
                    .map(|path| (snapshot.copy.join(path), path.clone())),
            );
            wanted.extend(
                now.iter()
                    .map(|path| (snapshot.working_tree.join(path), path.clone())),
            );
        }
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let Some(outlines) = language.frontend.outlines(&wanted, self.context)? else {
            return Ok(Vec::new());
        };
        let mut outlines = outlines.into_iter();
        let mut with_outline = |path: &Option<PathBuf>| Some((path.clone()?, outlines.next()?));
        let files = paths.into_iter().map(|(then, now)| SourceFile {
            then: with_outline(then),
            now: with_outline(now),
            is_wanted: false,
        });
        Ok(files.collect())
    }

    /// Keeps the imports and computed values that are functions or classes, which only the front end
    /// can tell. `then` and `now` name the file.
    fn runnable(
        &self,
        affected: Vec<Affected>,
        file: &SourceFile,
        [then, now]: [&str; 2],
        snapshot: &Snapshot,
    ) -> Result<Vec<Affected>> {
        let (mut runnable, unsure): (Vec<_>, Vec<_>) =
            affected.into_iter().partition(|it| it.is_runnable);
        if unsure.is_empty() {
            return Ok(runnable);
        }
        let offered_then = self.offered(&self.past(then, snapshot.clone())?)?;
        for it in unsure {
            if offered_then.contains(&it.name) {
                runnable.push(it);
            } else if it.name == ALL_IMPORTED {
                let offered_now = match file.now {
                    Some(_) => self.offered(&self.read_target(now)?)?,
                    None => Vec::new(),
                };
                let is_imported =
                    |name: &&String| file.versions()[0].iter().all(|it| it.name != **name);
                runnable.extend(
                    offered_then
                        .iter()
                        .filter(is_imported)
                        .map(|name| Affected {
                            name: name.clone(),
                            fate: if offered_now.contains(name) {
                                Fate::Compared
                            } else {
                                Fate::Removed
                            },
                            is_runnable: true,
                        }),
                );
            }
        }
        Ok(runnable)
    }

    /// The public functions of a file, and its public classes with methods.
    fn offered(&self, file: &TargetSpec) -> Result<Vec<String>> {
        let members = file
            .target
            .language
            .frontend
            .members(&file.target, self.context)?;
        let classes = members.classes.into_iter();
        let classes = classes.filter(|it| it.behaviour == Behaviour::Methods && it.can_construct);
        Ok(members
            .functions
            .into_iter()
            .chain(classes.map(|it| it.name))
            .collect())
    }

    fn of_file(
        &self,
        file: &SourceFile,
        affected: Vec<Affected>,
        snapshot: &Snapshot,
    ) -> Result<Selection> {
        let word = |path: &Path| {
            let path = snapshot.working_tree.join(path);
            pathdiff::diff_paths(&path, &self.here)
                .unwrap_or(path)
                .display()
                .to_string()
        };
        let now = word(file.path());
        let then = file
            .then
            .as_ref()
            .map_or(now.clone(), |(path, _)| word(path));
        let mut pairing = FunctionPairing::default();
        let mut names = Vec::new();
        let mut left_out = Vec::new();
        let affected = self.runnable(affected, file, [&then, &now], snapshot)?;
        for Affected { name, fate, .. } in &affected {
            match fate {
                Fate::Compared => names.push(name.clone()),
                Fate::Added => pairing.unpaired.push(Unpaired {
                    function: name.clone(),
                    only_in: now.clone(),
                }),
                Fate::Removed => {
                    let message = format!(
                        "{} has the public `{name}`, which is gone. If it was renamed or moved, pair \
                         the two in a manifest:\n  upstream = {{ target = \"{then}:{name}\", rev = {:?} }}",
                        snapshot.shown(&then),
                        self.revision
                    );
                    left_out.push((name, Gap::omission(GapKind::Missing, "", message)));
                }
                Fate::Withheld { effect } => {
                    let message = format!(
                        "`{name}` is affected by the change, but was not run: it seems to use \
                         `{effect}`, and made-up inputs could then do harm. If that is safe, name \
                         it as the target {now}:{name}."
                    );
                    left_out.push((name, Gap::omission(GapKind::Uncompared, "", message)));
                }
            }
        }
        let mut selection = if names.is_empty() {
            Selection {
                unpaired: pairing.unpaired,
                ..Selection::default()
            }
        } else {
            pairing.names = vec![names.clone(), names];
            let sides = [self.past(&then, snapshot.clone())?, self.read_target(&now)?];
            recipe::recipes(pairing, &sides, |_| Section::default())
        };
        for (name, gap) in left_out {
            selection.unpaired_members.push(UnpairedMember {
                name: name.clone(),
                family: name.clone(),
                module: name.clone(),
                upstream: snapshot.shown(&format!("{then}:{name}")),
                words: vec!["--against".into(), self.revision.into()],
                gap,
            });
        }
        Ok(selection)
    }
}
