//! [`Recipe`]: a pair that is found but not yet built.
//!
//! Two files, or one manifest, give a recipe for each function. A target or manifest that cannot be
//! read gives a recipe too, which holds the error, so that it stops no other pair.

use super::assembly::PairSpec;
use super::builder::{self, SideBuilder};
use super::built::Pair;
use super::correspondence::pair_fields;
use super::functions::{FunctionPairing, Unpaired};
use super::manifest::{Manifest, Section};
use super::target::TargetSpec;
use super::untyped::Untyped;
use crate::corpus::Corpus;
use crate::gap::{Gap, Partial};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Error, Result, suggestion};
use twinfuzz_side::BuildContext;

pub struct Recipe {
    pub name: String,
    /// The name without `/function`.
    pub family: String,
    /// The folder in `mutants/` that it shares with the other members of its module. For a manifest
    /// that is the family.
    pub module: String,
    /// How many pairs the module has, selected or not.
    pub module_size: usize,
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
    pub module: String,
    pub upstream: String,
    /// The words that select it, with the pairs of its file.
    pub words: Vec<String>,
    pub gap: Gap,
}

impl UnpairedMember {
    pub fn function(&self) -> Option<&str> {
        member_name(&self.name, &self.family, &self.module).or(Some(&self.name))
    }
}

/// A manifest's members have its name in front. Those of two files are families of their own.
fn member_name<'a>(name: &'a str, family: &str, module: &str) -> Option<&'a str> {
    match name.strip_prefix(family)?.strip_prefix('/') {
        None if module != family => Some(name),
        function => function,
    }
}

impl Selection {
    pub(super) fn append(&mut self, mut other: Self) {
        self.recipes.append(&mut other.recipes);
        self.unpaired.append(&mut other.unpaired);
        self.unpaired_members.append(&mut other.unpaired_members);
    }

    /// Makes all that it has the members of one module.
    pub(super) fn into_module(mut self, module: &str) -> Self {
        let size = self.recipes.len();
        for recipe in &mut self.recipes {
            recipe.module = module.to_owned();
            recipe.module_size = size;
        }
        for member in &mut self.unpaired_members {
            member.module = module.to_owned();
        }
        self
    }
}

impl Recipe {
    pub(super) fn new(name: &str, words: Vec<String>, spec: Result<PairSpec>) -> Self {
        Self {
            name: name.into(),
            family: name.into(),
            module: name.into(),
            module_size: 1,
            targets: Vec::new(),
            words,
            manifest: None,
            spec,
        }
    }

    pub(super) fn alone(self) -> Selection {
        Selection {
            recipes: vec![self],
            ..Selection::default()
        }
    }

    /// Builds the pair, and gives it with the gaps for what its signatures leave uncompared.
    pub fn assemble(&self, context: &BuildContext) -> Result<Partial<Pair>> {
        let corpus = Corpus::of(&context.root, &self.name);
        self.assemble_with(Untyped::AsStored(corpus), context)
    }

    /// Builds the pair for `record`, which takes any value for a parameter that has no type.
    pub fn build_for_recording(&self, context: &BuildContext) -> Result<Pair> {
        Ok(self
            .assemble_with(Untyped::Anything, context)?
            .take(&mut Vec::new()))
    }

    fn assemble_with(&self, untyped: Untyped, context: &BuildContext) -> Result<Partial<Pair>> {
        let spec = PairSpec {
            untyped,
            ..self.spec()?.clone()
        };
        spec.assemble(&self.name, &self.family, context)
    }

    /// Builds the pair and drops its gaps, for commands that give no verdict.
    pub fn build(&self, context: &BuildContext) -> Result<Pair> {
        Ok(self.assemble(context)?.take(&mut Vec::new()))
    }

    /// The function's name, if it is a member of a module.
    pub fn function(&self) -> Option<&str> {
        member_name(&self.name, &self.family, &self.module)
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
    of_sides(&sides, context)
}

pub(super) fn of_sides(sides: &[TargetSpec; 2], context: &BuildContext) -> Result<Selection> {
    let Some(named) = sides.iter().find_map(|side| side.function.as_ref()) else {
        let pairing = FunctionPairing::of_all(sides, context)?;
        return Ok(
            recipes(pairing, sides, |_| Section::default()).into_module(&sides[0].module_name())
        );
    };
    let names = sides
        .iter()
        .map(|side| side.function.as_ref().unwrap_or(named).clone());
    Ok(recipes(FunctionPairing::of_one(names), sides, |_| {
        Section::default()
    }))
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
    let manifest = Manifest::read(path, &shown.display().to_string(), context)?;
    let mut selection = expand(&manifest, context)?;

    // So far all are named after their functions. They take the manifest's name in front.
    for recipe in &mut selection.recipes {
        let suffix = match manifest.functions {
            Some(_) => format!("/{}", recipe.name),
            None => String::new(),
        };
        recipe.name = format!("{family}{suffix}");
        recipe.words = vec![format!("{word}{suffix}")];
        recipe.family = family.to_owned();
    }
    for member in &mut selection.unpaired_members {
        member.name = format!("{family}/{}", member.name);
        member.words = vec![word.to_owned()];
        member.family = family.to_owned();
    }
    Ok(selection.into_module(family))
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
pub(super) fn recipes(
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
        let mut builder = SideBuilder::new(side.clone(), names.clone(), types.collect());
        for (function, name) in names.iter().enumerate() {
            let success = section(function).success.map(|(success, _)| success);
            let success = success.unwrap_or_else(|| side.success.clone());
            builder.conventions.success.insert(name.clone(), success);
        }
        builders.push(builder);
    }
    let builders = builder::link(builders);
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
            untyped: Untyped::Anything,
        };
        let shown = sides
            .iter()
            .zip(&targets)
            .map(|(side, target)| side.shown(target));
        let shown = shown.collect();
        let mut recipe = Recipe::new(name, targets, Ok(spec));
        recipe.targets = shown;
        selection.recipes.push(recipe);
    }
    for (name, gap) in pairing.left_out {
        selection.unpaired_members.push(UnpairedMember {
            family: name.clone(),
            module: name.clone(),
            upstream: sides[0].shown(&sides[0].naming(&name)),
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
