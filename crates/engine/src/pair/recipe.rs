//! A pair that is found but not yet built. Two files, or one manifest, give one for each function.

use super::built::Builder;
use super::likeness::pair_fields;
use super::lineup::Lineup;
use super::manifest::{Manifest, Section};
use super::selection::Selection;
use super::target::TargetSpec;
use super::{Pair, assembly};
use crate::gap::{Gap, Partial};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side as side;
use twinfuzz_side::BuildContext;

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

/// A public function or class of upstream that no pair compares. `check` lists it beside the pairs.
pub struct LoneMember {
    /// As the pair would be named.
    pub name: String,
    pub family: String,
    pub upstream: String,
    /// The words that select it, with the pairs of its file.
    pub words: Vec<String>,
    pub gap: Gap,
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
        Selection {
            recipes: vec![self],
            ..Selection::default()
        }
    }

    /// The pair, with what its signatures leave uncompared.
    pub fn assemble(&self, context: &BuildContext) -> Result<Partial<Pair>> {
        assembly::assemble(self, self.parts.as_ref().map_err(Error::clone)?, context)
    }

    /// The pair alone, for commands that give no verdict.
    pub fn build(&self, context: &BuildContext) -> Result<Pair> {
        Ok(self.assemble(context)?.take(&mut Vec::new()))
    }

    /// The function's name, if it is one of a manifest's `functions`.
    pub fn function(&self) -> Option<&str> {
        self.name.strip_prefix(&self.family)?.strip_prefix('/')
    }

    /// Builds each side, without matching their signatures.
    pub fn build_sides(&self, context: &BuildContext) -> Result<()> {
        let Parts {
            builders, function, ..
        } = self.parts.as_ref().map_err(Error::clone)?;
        builders.iter().try_for_each(|builder| {
            builder
                .side(context, side::Instrumentation::Plain, *function)
                .map(drop)
        })
    }

    pub(super) fn is_broken(&self) -> bool {
        self.parts.is_err()
    }
}

/// Each recipe is named after upstream's function, and selected by its two targets.
fn recipes(lineup: Lineup, sides: &[TargetSpec], section: impl Fn(&str) -> Section) -> Selection {
    let builder = |(side, names): (&TargetSpec, &Vec<String>)| {
        Arc::new(Builder::new(side.clone(), names.clone()))
    };
    let builders: Vec<_> = sides.iter().zip(&lineup.names).map(builder).collect();
    let recipe = |(function, name): (usize, &String)| {
        let targets = sides
            .iter()
            .zip(&lineup.names)
            .map(|(side, names)| side.naming(&names[function]));
        let parts = Parts {
            builders: builders.clone(),
            function,
            section: section(name),
        };
        Recipe {
            targets: targets.clone().collect(),
            ..Recipe::new(name, targets.collect(), Ok(parts))
        }
    };
    let recipes = lineup.names[0].iter().enumerate().map(recipe).collect();
    let lone = |(name, gap): (String, Gap)| LoneMember {
        family: name.clone(),
        upstream: sides[0].naming(&name),
        words: sides.iter().map(|side| side.file.clone()).collect(),
        name,
        gap,
    };
    Selection {
        recipes,
        unpaired: lineup.unpaired,
        lone_members: lineup.left_out.into_iter().map(lone).collect(),
    }
}

/// A side that names no function has the other's; if neither names one, all are compared.
pub(super) fn of_targets(words: [&str; 2], folder: &Path, context: &BuildContext) -> Selection {
    let read = || {
        let sides = words
            .iter()
            .map(|word| TargetSpec::parse(word, folder, context.languages).map_err(Error::Usage));
        let sides = sides.collect::<Result<Vec<_>>>()?;
        let lineup = match sides.iter().find_map(|side| side.function.as_ref()) {
            Some(named) => Lineup::of_one(
                sides
                    .iter()
                    .map(|side| side.function.as_ref().unwrap_or(named).clone()),
            ),
            None => Lineup::of_all(&sides, context)?,
        };
        Ok(recipes(lineup, &sides, |_| Section::default()))
    };
    read().unwrap_or_else(|error| {
        let name = words[0]
            .split_once(':')
            .map_or(words[0], |(_, function)| function);
        let words = words.map(str::to_owned).to_vec();
        Recipe {
            targets: words.clone(),
            ..Recipe::new(name, words, Err(error))
        }
        .alone()
    })
}

/// At least one recipe. `word` is what selects the manifest on the command line.
pub(super) fn of_manifest(
    path: &Path,
    family: String,
    word: String,
    context: &BuildContext,
) -> Selection {
    let shown = path
        .strip_prefix(&context.root)
        .unwrap_or(path)
        .display()
        .to_string();
    let read = Manifest::read(path, &shown, context.languages)
        .and_then(|manifest| Ok((expand(&manifest, context)?, manifest)));
    let whole = |parts| Recipe {
        manifest: Some(path.to_owned()),
        ..Recipe::new(&family, vec![word.clone()], parts)
    };
    let (found, manifest) = match read {
        Ok(read) => read,
        Err(error) => return whole(Err(error)).alone(),
    };
    let family_size = found.recipes.len();
    let renamed = |recipe: Recipe| {
        let suffix = if manifest.functions.is_some() {
            format!("/{}", recipe.name)
        } else {
            String::new()
        };
        let (name, words) = (format!("{family}{suffix}"), vec![format!("{word}{suffix}")]);
        Recipe {
            name,
            words,
            family_size,
            targets: recipe.targets,
            ..whole(recipe.parts)
        }
    };
    let in_family = |member: LoneMember| LoneMember {
        name: format!("{family}/{}", member.name),
        family: family.clone(),
        words: vec![word.clone()],
        ..member
    };
    Selection {
        recipes: found.recipes.into_iter().map(renamed).collect(),
        unpaired: found.unpaired,
        lone_members: found.lone_members.into_iter().map(in_family).collect(),
    }
}

fn expand(manifest: &Manifest, context: &BuildContext) -> Result<Selection> {
    let sides: Vec<_> = [&manifest.upstream]
        .into_iter()
        .chain(&manifest.port)
        .cloned()
        .collect();
    let lineup = match &manifest.functions {
        Some((listed, origin)) => Lineup::of_listed(&sides, listed, origin, context)?,
        None => Lineup::of_one(sides.iter().filter_map(|side| side.function.clone())),
    };
    let names = lineup.names[0].clone();
    let tables: Vec<_> = manifest
        .particular
        .iter()
        .map(|(name, ..)| name.clone())
        .collect();
    let owners = pair_fields(&tables, &names);
    if let Some(((name, origin, _), _)) = manifest
        .particular
        .iter()
        .zip(&owners)
        .find(|(_, owner)| owner.is_none())
    {
        return Err(origin.error(format!(
            "`{name}` is not among the `functions`{}",
            suggestion(name, &names)
        )));
    }
    Ok(recipes(lineup, &sides, |function| {
        let own = owners
            .iter()
            .position(|owner| owner.is_some_and(|at| names[at] == function));
        own.map_or(&manifest.common, |at| &manifest.particular[at].2)
            .clone()
    }))
}
