//! Turns the `PAIRS` of the command line into recipes.
//!
//! The words are either two targets, as `up.py:f port.rs:f`, or name manifests: by a pair's name,
//! by a folder, or as `pair/function`. No words mean every manifest in `harnesses/`.

use super::recipe::{self, Selection};
use super::target::is_target;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result, suggestion};
use twinfuzz_base::files::current_folder;
use twinfuzz_side::BuildContext;

const HARNESSES: &str = "harnesses";
const MANIFEST: &str = "pair.toml";

/// The nearest folder, from `folder` up, that holds `harnesses/`, else `folder`.
pub fn root_from(folder: &Path) -> PathBuf {
    folder
        .ancestors()
        .find(|folder| folder.join(HARNESSES).is_dir())
        .unwrap_or(folder)
        .to_owned()
}

/// Finds the pairs that `words` name. A target or manifest that cannot be read is no `Err`: it is a
/// recipe that fails to build, so that it stops no other.
pub fn select(words: &[String], context: &BuildContext) -> Result<Selection> {
    let finder = Finder {
        here: current_folder()?,
        harnesses: context.root.join(HARNESSES),
        context,
    };
    let names_code =
        |word: &String| is_target(word, context.languages) && !finder.harnesses.join(word).is_dir();
    let mut selection = Selection::default();
    match words {
        [upstream, port] if names_code(upstream) || names_code(port) => {
            return Ok(recipe::of_targets([upstream, port], &finder.here, context));
        }
        _ if words.iter().any(names_code) => {
            let count = words.len();
            return Err(Error::Usage(format!(
                "give two targets, as `upstream.py:f port.rs:f`, not {count}. To compare code with \
                 its own past, add `--against REV`"
            )));
        }
        [] => finder.add_all(&finder.harnesses, &mut selection)?,
        _ => {
            for word in words {
                finder.add(word, &mut selection)?;
            }
        }
    }
    // Several words may name one pair.
    let mut seen = BTreeSet::new();
    selection
        .recipes
        .retain(|recipe| seen.insert((recipe.manifest.clone(), recipe.name.clone())));
    selection
        .unpaired_members
        .retain(|member| seen.insert((None, member.name.clone())));
    tracing::debug!(?words, pairs = selection.recipes.len(), "selected pairs");
    Ok(selection)
}

/// As [`select`], for `record`. It needs no port, so it also takes one target alone.
pub fn select_for_recording(words: &[String], context: &BuildContext) -> Result<Selection> {
    match words {
        [word]
            if is_target(word, context.languages)
                && !context.root.join(HARNESSES).join(word).is_dir() =>
        {
            select(&[word.clone(), word.clone()], context)
        }
        _ => select(words, context),
    }
}

/// Looks for manifests, first in `harnesses/` and then in the current folder.
struct Finder<'a> {
    here: PathBuf,
    harnesses: PathBuf,
    context: &'a BuildContext,
}

impl Finder<'_> {
    fn add(&self, word: &str, selection: &mut Selection) -> Result<()> {
        let path = Path::new(word);
        let path = if path.ends_with(MANIFEST) {
            path.parent().unwrap_or(path)
        } else {
            path
        };
        // `.` is the current folder, never `harnesses/.`.
        let is_name = matches!(path.components().next(), Some(Component::Normal(_)));
        let starts = if is_name {
            vec![&self.harnesses, &self.here]
        } else {
            vec![&self.here]
        };
        for start in starts {
            let folder = start.join(path);
            if folder.join(HARNESSES).is_dir() && !folder.join(MANIFEST).exists() {
                return self.add_all(&folder.join(HARNESSES), selection);
            }
            if !manifests_under(&folder)?.is_empty() {
                return self.add_all(&folder, selection);
            }
            // As in `pair/function`.
            if is_name
                && path.components().count() > 1
                && let Some(parent) = folder.parent()
                && parent.join(MANIFEST).is_file()
            {
                let function = folder.file_name().unwrap_or_default().to_string_lossy();
                return self.add_function(parent, &function, selection);
            }
        }
        let known: Vec<_> = manifests_under(&self.harnesses)?
            .iter()
            .map(|folder| self.name_of(folder))
            .collect();
        Err(if known.is_empty() {
            let hint = if self.here.join(word).is_dir() {
                ". A package is named by its __init__.py or lib.rs"
            } else {
                ""
            };
            self.nothing_found(&format!("there is no pair `{word}`{hint}"))
        } else {
            Error::Usage(format!(
                "there is no pair `{word}` in {}{}",
                self.harnesses.display(),
                suggestion(word, &known)
            ))
        })
    }

    fn add_all(&self, under: &Path, selection: &mut Selection) -> Result<()> {
        let folders = manifests_under(under)?;
        if folders.is_empty() {
            return Err(self.nothing_found(&format!(
                "no pair was found, as {} holds no {MANIFEST}",
                under.display()
            )));
        }
        for folder in folders {
            selection.append(self.read(&folder));
        }
        Ok(())
    }

    fn add_function(&self, folder: &Path, function: &str, selection: &mut Selection) -> Result<()> {
        let mut recipes = self.read(folder).recipes;
        let name = format!("{}/{function}", recipes[0].family);
        let names: Vec<_> = recipes.iter().map(|recipe| recipe.name.clone()).collect();
        recipes.retain(|recipe| recipe.name == name || recipe.is_broken());
        if recipes.is_empty() {
            return Err(Error::Usage(format!(
                "there is no pair `{name}`{}",
                suggestion(&name, &names)
            )));
        }
        selection.recipes.extend(recipes);
        Ok(())
    }

    fn read(&self, folder: &Path) -> Selection {
        let name = self.name_of(folder);
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let is_named = self
            .harnesses
            .join(&name)
            .canonicalize()
            .is_ok_and(|named| named == folder);
        let word = if is_named {
            name.clone()
        } else {
            folder.display().to_string()
        };
        recipe::of_manifest(&folder.join(MANIFEST), &name, &word, self.context)
    }

    /// A pair's name: the path of its folder below `harnesses/`, or else the folder's own name.
    fn name_of(&self, folder: &Path) -> String {
        let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let is_plain = |name: &&Path| {
            name.components()
                .all(|part| matches!(part, Component::Normal(_)))
        };
        let inside = [folder, &whole]
            .into_iter()
            .find_map(|path| path.strip_prefix(&self.harnesses).ok().filter(is_plain));
        let name = inside
            .filter(|name| name.file_name().is_some())
            .or(whole.file_name().map(Path::new));
        name.unwrap_or(&whole).display().to_string()
    }

    fn nothing_found(&self, problem: &str) -> Error {
        Error::Usage(format!(
            "{problem}. Give two targets, as `upstream.py:f port.rs:f`, or make a pair with \
             `twinfuzz init UPSTREAM PORT`"
        ))
    }
}

/// The folders at or below `folder` that hold a manifest, by name. What is inside a pair's folder
/// is its own.
fn manifests_under(folder: &Path) -> Result<Vec<PathBuf>> {
    const DEEPEST: usize = 4;
    let mut found = Vec::new();
    if !folder.is_dir() {
        return Ok(found);
    }
    let walk = walkdir::WalkDir::new(folder)
        .max_depth(DEEPEST)
        .follow_links(true)
        .sort_by_file_name();
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut walk = walk
        .into_iter()
        .filter_entry(|entry| entry.file_type().is_dir() && !is_hidden(entry));
    while let Some(entry) = walk.next() {
        let entry = entry.context(|| format!("cannot list {}", folder.display()))?;
        if entry.path().join(MANIFEST).symlink_metadata().is_ok() {
            found.push(entry.into_path());
            walk.skip_current_dir();
        }
    }
    Ok(found)
}
