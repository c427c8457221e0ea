//! [`Recipe`]: a pair that is found but not yet built.
//!
//! Two files, or one manifest, give a recipe for each function. A target or manifest that cannot be
//! read gives a recipe too, which holds the error, so that it stops no other pair.

use super::assembly::PairSpec;
use super::builder::SideBuilder;
use super::built::Pair;
use super::correspondence::pair_fields;
use super::functions::{FunctionPairing, Unpaired};
use super::manifest::{Manifest, Section};
use super::target::TargetSpec;
use crate::gap::{Gap, Partial};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::BuildContext;

pub struct Recipe {
    pub name: String,
    /// The name without `/function`.
    pub family: String,
    /// How many pairs the family has.
    pub family_size: usize,
    /// The sides as the user wrote them. It is empty if the manifest could not be read.
    pub targets: Vec<String>,
    /// The words that select this pair alone.
    pub words: Vec<String>,
    pub manifest: Option<PathBuf>,
    spec: Result<PairSpec>,
}

/// What the words of a command line stand for.
#[derive(Default)]
pub struct Selection {
    pub recipes: Vec<Recipe>,
    pub unpaired: Vec<Unpaired>,
    pub unpaired_members: Vec<UnpairedMember>,
}

/// A public function or class of upstream that no pair compares. `check` lists it beside the pairs.
pub struct UnpairedMember {
    /// The name that its pair would have.
    pub name: String,
    pub family: String,
    pub upstream: String,
    /// The words that select it, with the pairs of its file.
    pub words: Vec<String>,
    pub gap: Gap,
}

impl Recipe {
    fn new(name: &str, words: Vec<String>, spec: Result<PairSpec>) -> Self {
        Self {
            name: name.into(),
            family: name.into(),
            family_size: 1,
            targets: Vec::new(),
            words,
            manifest: None,
            spec,
        }
    }

    fn alone(self) -> Selection {
        Selection {
            recipes: vec![self],
            ..Selection::default()
        }
    }

    /// Builds the pair, and gives it with the gaps for what its signatures leave uncompared.
    pub fn assemble(&self, context: &BuildContext) -> Result<Partial<Pair>> {
        self.spec()?.assemble(&self.name, &self.family, context)
    }

    /// Builds the pair and drops its gaps, for commands that give no verdict.
    pub fn build(&self, context: &BuildContext) -> Result<Pair> {
        Ok(self.assemble(context)?.take(&mut Vec::new()))
    }

    /// The function's name, if it is one of a manifest's `functions`.
    pub fn function(&self) -> Option<&str> {
        self.name.strip_prefix(&self.family)?.strip_prefix('/')
    }

    /// Builds each side, without matching their signatures.
    pub fn build_sides(&self, context: &BuildContext) -> Result<()> {
        self.spec()?.build_sides(context)?;
        Ok(())
    }

    fn spec(&self) -> Result<&PairSpec> {
        self.spec.as_ref().map_err(Error::clone)
    }

    pub(super) fn is_broken(&self) -> bool {
        self.spec.is_err()
    }
}

/// The recipes for two targets on the command line.
pub(super) fn of_targets(words: [&str; 2], folder: &Path, context: &BuildContext) -> Selection {
    read_targets(words, folder, context).unwrap_or_else(|error| {
        let name = words[0]
            .split_once(':')
            .map_or(words[0], |(_, function)| function);
        let mut recipe = Recipe::new(name, words.map(str::to_owned).to_vec(), Err(error));
        recipe.targets = recipe.words.clone();
        recipe.alone()
    })
}

/// A side that names no function has the other's. If neither names one, all are compared.
fn read_targets(words: [&str; 2], folder: &Path, context: &BuildContext) -> Result<Selection> {
    let parse = |word| TargetSpec::parse(word, folder, context.languages).map_err(Error::Usage);
    let sides = [parse(words[0])?, parse(words[1])?];
    let pairing = match sides.iter().find_map(|side| side.function.as_ref()) {
        Some(named) => {
            let names = sides
                .iter()
                .map(|side| side.function.as_ref().unwrap_or(named).clone());
            FunctionPairing::of_one(names)
        }
        None => FunctionPairing::of_all(&sides, context)?,
    };
    Ok(recipes(pairing, &sides, |_| Section::default()))
}

/// The recipes of a manifest, of which there is at least one. `word` is what selects the manifest
/// on the command line.
pub(super) fn of_manifest(
    path: &Path,
    family: &str,
    word: &str,
    context: &BuildContext,
) -> Selection {
    let mut selection = read_manifest(path, family, word, context).unwrap_or_else(|error| {
        tracing::debug!(manifest = %path.display(), %error, "cannot use a manifest");
        Recipe::new(family, vec![word.to_owned()], Err(error)).alone()
    });
    for recipe in &mut selection.recipes {
        recipe.manifest = Some(path.to_owned());
    }
    selection
}

fn read_manifest(
    path: &Path,
    family: &str,
    word: &str,
    context: &BuildContext,
) -> Result<Selection> {
    let shown = path.strip_prefix(&context.root).unwrap_or(path);
    let manifest = Manifest::read(path, &shown.display().to_string(), context.languages)?;
    let mut selection = expand(&manifest, context)?;

    // So far all are named after their functions. They take the manifest's name in front.
    let family_size = selection.recipes.len();
    for recipe in &mut selection.recipes {
        let suffix = match manifest.functions {
            Some(_) => format!("/{}", recipe.name),
            None => String::new(),
        };
        recipe.name = format!("{family}{suffix}");
        recipe.words = vec![format!("{word}{suffix}")];
        recipe.family = family.to_owned();
        recipe.family_size = family_size;
    }
    for member in &mut selection.unpaired_members {
        member.name = format!("{family}/{}", member.name);
        member.words = vec![word.to_owned()];
        member.family = family.to_owned();
    }
    Ok(selection)
}

/// Makes a recipe for each function of the manifest, with its own `[function.NAME]` if it has one.
fn expand(manifest: &Manifest, context: &BuildContext) -> Result<Selection> {
    let mut sides = vec![manifest.upstream.clone()];
    sides.extend(manifest.port.clone());
    let pairing = match &manifest.functions {
        Some((listed, line)) => FunctionPairing::of_listed(&sides, listed, line, context)?,
        None => FunctionPairing::of_one(sides.iter().filter_map(|side| side.function.clone())),
    };
    let names = &pairing.names[0];
    let tables: Vec<_> = manifest
        .per_function
        .iter()
        .map(|table| table.function.clone())
        .collect();
    let mut sections = vec![&manifest.common; names.len()];
    for (table, owner) in manifest
        .per_function
        .iter()
        .zip(pair_fields(&tables, names))
    {
        let Some(function) = owner else {
            let name = &table.function;
            let hint = suggestion(name, names);
            return Err(table
                .line
                .error(format!("`{name}` is not among the `functions`{hint}")));
        };
        sections[function] = &table.section;
    }
    Ok(recipes(pairing, &sides, |function| {
        sections[function].clone()
    }))
}

/// Makes a recipe for each function, which is named after upstream's and selected by its two
/// targets. `section` gives the settings of the function of an index.
fn recipes(
    pairing: FunctionPairing,
    sides: &[TargetSpec],
    section: impl Fn(usize) -> Section,
) -> Selection {
    let mut builders = Vec::new();
    for (side, names) in sides.iter().zip(&pairing.names) {
        let types = names
            .iter()
            .enumerate()
            .map(|(function, name)| (name.clone(), types_of_parameters(&section(function))));
        builders.push(Arc::new(SideBuilder::new(
            side.clone(),
            names.clone(),
            types.collect(),
        )));
    }
    let mut selection = Selection {
        unpaired: pairing.unpaired,
        ..Selection::default()
    };
    for (function, name) in pairing.names[0].iter().enumerate() {
        let targets: Vec<_> = builders
            .iter()
            .map(|builder| builder.spec.naming(&builder.functions[function]))
            .collect();
        let spec = PairSpec {
            builders: builders.clone(),
            function,
            section: section(function),
        };
        let mut recipe = Recipe::new(name, targets.clone(), Ok(spec));
        recipe.targets = targets;
        selection.recipes.push(recipe);
    }
    for (name, gap) in pairing.left_out {
        selection.unpaired_members.push(UnpairedMember {
            family: name.clone(),
            upstream: sides[0].naming(&name),
            words: sides.iter().map(|side| side.file.clone()).collect(),
            name,
            gap,
        });
    }
    selection
}

/// The `type` of each rule that is about a whole parameter.
fn types_of_parameters(section: &Section) -> BTreeMap<String, String> {
    let rules = section.inputs.iter().filter(|rule| rule.path.len() == 1);
    rules
        .filter_map(|rule| Some((rule.name.clone(), rule.annotation.clone()?)))
        .collect()
}
