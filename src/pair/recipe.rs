//! A pair that is found but not yet built. Two files, or one manifest, give one for each function.

use super::built::Builder;
use super::likeness::pair_fields;
use super::manifest::{Manifest, Origin, Section};
use super::selection::Selection;
use super::target::Written;
use super::{Pair, assembly};
use crate::error::{Error, Result, suggestion};
use crate::side::{self, Workshop};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Recipe {
    pub name: String,
    /// The name without `/function`.
    pub family: String,
    /// How many pairs the family has.
    pub family_size: usize,
    /// As the user wrote them; empty if the manifest could not be read.
    pub targets: Vec<String>,
    /// The words that select this pair alone.
    pub words: Vec<String>,
    pub manifest: Option<PathBuf>,
    parts: Result<Parts>,
}

pub(super) struct Parts {
    /// Upstream's, then the port's if there is one.
    pub builders: Vec<Arc<Builder>>,
    pub function: usize,
    pub section: Section,
}

/// A function that was not compared, as only one of two files has it.
#[derive(Clone, Debug, Serialize)]
pub struct Unpaired {
    pub function: String,
    /// The file or module that has it.
    pub only_in: String,
}

impl Recipe {
    fn new(name: &str, words: Vec<String>, parts: Result<Parts>) -> Self {
        Self {
            name: name.into(),
            family: name.into(),
            family_size: 1,
            targets: Vec::new(),
            words,
            manifest: None,
            parts,
        }
    }

    fn alone(self) -> Selection {
        Selection { recipes: vec![self], unpaired: Vec::new() }
    }

    pub fn build(&self, workshop: &Workshop) -> Result<Pair> {
        assembly::assemble(self, self.parts.as_ref().map_err(Error::clone)?, workshop)
    }

    /// Builds each side, without matching their signatures.
    pub fn build_sides(&self, workshop: &Workshop) -> Result<()> {
        let Parts { builders, function, .. } = self.parts.as_ref().map_err(Error::clone)?;
        builders
            .iter()
            .try_for_each(|builder| builder.side(workshop, side::Instrumentation::Plain, *function).map(drop))
    }

    pub(super) fn is_broken(&self) -> bool {
        self.parts.is_err()
    }
}

/// The functions of each side, in step.
struct Lineup {
    names: Vec<Vec<String>>,
    unpaired: Vec<Unpaired>,
}

impl Lineup {
    fn of_one(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().map(|name| vec![name]).collect(), unpaired: Vec::new() }
    }

    /// Every function that all of `sides` have.
    fn of_all(sides: &[Written], workshop: &Workshop) -> Result<Self> {
        let all = sides.iter().map(|side| side::functions(&side.target, workshop)).collect::<Result<Vec<_>>>()?;
        let (ours, theirs) = (&all[0], &all[all.len() - 1]);
        let shared = ours.iter().zip(pair_fields(ours, theirs));
        let shared = shared.filter_map(|(name, partner)| Some((name.clone(), theirs[partner?].clone())));
        let names: Vec<Vec<String>> =
            <[_; 2]>::from(shared.collect::<(Vec<_>, Vec<_>)>()).into_iter().take(sides.len()).collect();
        if names[0].is_empty() {
            let has = |(side, all): (&Written, &Vec<String>)| match all.is_empty() {
                true => format!("{} has no public function", side.file),
                false => format!("{} has {}", side.file, all.join(", ")),
            };
            let found = sides.iter().zip(&all).map(has).collect::<Vec<_>>().join("; ");
            return Err(Error::User(format!("no function to compare: {found}. Name each side as FILE:FUNCTION")));
        }
        let mut unpaired = Vec::new();
        for ((side, all), paired) in sides.iter().zip(all).zip(&names) {
            let lone = all.into_iter().filter(|function| !paired.contains(function));
            unpaired.extend(lone.map(|function| Unpaired { function, only_in: side.file.clone() }));
        }
        Ok(Self { names, unpaired })
    }

    /// `listed`, in each side's own spelling. A name that a side does not list may be private, or a method.
    fn of_listed(sides: &[Written], listed: &[String], origin: &Origin, workshop: &Workshop) -> Result<Self> {
        if listed == ["*"] {
            return Self::of_all(sides, workshop);
        }
        let is_odd = |(at, name): (usize, &String)| name == "*" || listed[..at].contains(name);
        if listed.is_empty() || listed.iter().enumerate().any(is_odd) {
            return Err(origin.error("`functions` must list each name once, or be [\"*\"]"));
        }
        let spelt = |side: &Written| {
            let own = side::functions(&side.target, workshop)?;
            let names = listed.iter().zip(pair_fields(listed, &own));
            Ok(names.map(|(name, partner)| partner.map_or(name, |at| &own[at]).clone()).collect())
        };
        Ok(Self { names: sides.iter().map(spelt).collect::<Result<_>>()?, unpaired: Vec::new() })
    }

    /// Each recipe is named after upstream's function, and selected by its two targets.
    fn recipes(self, sides: &[Written], section: impl Fn(&str) -> Section) -> Selection {
        let builder = |(side, names): (&Written, &Vec<String>)| Arc::new(Builder::new(side.clone(), names.clone()));
        let builders: Vec<_> = sides.iter().zip(&self.names).map(builder).collect();
        let recipe = |(function, name): (usize, &String)| {
            let targets = sides.iter().zip(&self.names).map(|(side, names)| side.naming(&names[function]));
            let parts = Parts { builders: builders.clone(), function, section: section(name) };
            Recipe { targets: targets.clone().collect(), ..Recipe::new(name, targets.collect(), Ok(parts)) }
        };
        Selection { recipes: self.names[0].iter().enumerate().map(recipe).collect(), unpaired: self.unpaired }
    }
}

/// A side that names no function has the other's; if neither names one, all are compared.
pub(super) fn of_targets(words: [&str; 2], folder: &Path, workshop: &Workshop) -> Selection {
    let read = || {
        let sides = words.iter().map(|word| Written::parse(word, folder).map_err(Error::User));
        let sides = sides.collect::<Result<Vec<_>>>()?;
        let lineup = match sides.iter().find_map(|side| side.function.as_ref()) {
            Some(named) => Lineup::of_one(sides.iter().map(|side| side.function.as_ref().unwrap_or(named).clone())),
            None => Lineup::of_all(&sides, workshop)?,
        };
        Ok(lineup.recipes(&sides, |_| Section::default()))
    };
    read().unwrap_or_else(|error| {
        let name = words[0].split_once(':').map_or(words[0], |(_, function)| function);
        let words = words.map(str::to_owned).to_vec();
        Recipe { targets: words.clone(), ..Recipe::new(name, words, Err(error)) }.alone()
    })
}

/// At least one recipe. `word` is what selects the manifest on the command line.
pub(super) fn of_manifest(path: &Path, family: String, word: String, workshop: &Workshop) -> Selection {
    let shown = path.strip_prefix(&workshop.root).unwrap_or(path).display().to_string();
    let read = Manifest::read(path, &shown).and_then(|manifest| Ok((expand(&manifest, workshop)?, manifest)));
    let whole = |parts| Recipe { manifest: Some(path.to_owned()), ..Recipe::new(&family, vec![word.clone()], parts) };
    let (found, manifest) = match read {
        Ok(read) => read,
        Err(error) => return whole(Err(error)).alone(),
    };
    let family_size = found.recipes.len();
    let renamed = |recipe: Recipe| {
        let suffix = if manifest.functions.is_some() { format!("/{}", recipe.name) } else { String::new() };
        let (name, words) = (format!("{family}{suffix}"), vec![format!("{word}{suffix}")]);
        Recipe { name, words, family_size, targets: recipe.targets, ..whole(recipe.parts) }
    };
    Selection { recipes: found.recipes.into_iter().map(renamed).collect(), unpaired: found.unpaired }
}

fn expand(manifest: &Manifest, workshop: &Workshop) -> Result<Selection> {
    let sides: Vec<_> = [&manifest.upstream].into_iter().chain(&manifest.port).cloned().collect();
    let lineup = match &manifest.functions {
        Some((listed, origin)) => Lineup::of_listed(&sides, listed, origin, workshop)?,
        None => Lineup::of_one(sides.iter().filter_map(|side| side.function.clone())),
    };
    let names = lineup.names[0].clone();
    let tables: Vec<_> = manifest.particular.iter().map(|(name, ..)| name.clone()).collect();
    let owners = pair_fields(&tables, &names);
    if let Some(((name, origin, _), _)) = manifest.particular.iter().zip(&owners).find(|(_, owner)| owner.is_none()) {
        return Err(origin.error(format!("`{name}` is not among the `functions`{}", suggestion(name, &names))));
    }
    Ok(lineup.recipes(&sides, |function| {
        let own = owners.iter().position(|owner| owner.is_some_and(|at| names[at] == function));
        own.map_or(&manifest.common, |at| &manifest.particular[at].2).clone()
    }))
}
