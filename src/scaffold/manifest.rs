//! Drafts the manifest of a new pair: chooses its name, and checks that its targets build.

use super::{PlannedFile, template};
use crate::languages::LANGUAGES;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::pair::{self, Recipe, TargetSpec};
use twinfuzz_side::{BuildContext, Location};
use twinfuzz_value::Shape;

pub struct Draft {
    pub name: String,
    /// `name`, or `name/function` for each function of two files.
    pub pairs: Vec<String>,
    pub file: PlannedFile,
    pub warnings: Vec<String>,
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

impl Draft {
    pub fn new(
        words: &[String],
        name: Option<&str>,
        recipes: &[Recipe],
        context: &BuildContext,
    ) -> Result<Self> {
        let here = twinfuzz_base::files::current_folder()?;
        let sides = words
            .iter()
            .map(|word| TargetSpec::parse(word, &here, &LANGUAGES).map_err(Error::Usage));
        let sides = sides.collect::<Result<Vec<_>>>()?;
        let function = sides.iter().find_map(|side| side.function.as_deref());
        let name = chosen_name(name, function, &sides[0])?;
        let folder = Path::new("harnesses").join(&name);
        let real_folder = resolved(&context.root, &folder);
        let targets: Vec<_> = sides
            .iter()
            .map(|side| target_from(&real_folder, side, function))
            .collect();
        let path = folder.join("pair.toml");
        if context.root.join(&path).exists() {
            let pairs = same_pairs(&name, &targets, context)?;
            return Ok(Self {
                name,
                pairs,
                file: PlannedFile::new(path, ""),
                warnings: Vec::new(),
            });
        }

        let (domain, warnings) = try_building(recipes, function.is_some(), context)?;
        let keys = ["upstream", "port"].iter().zip(&targets);
        let mut lines: String = keys
            .map(|(key, target)| format!("{key} = {}\n", toml::Value::from(&**target)))
            .collect();
        let mut pairs = vec![name.clone()];
        if function.is_none() {
            lines += "# Or a list of names. A table such as [function.NAME.inputs] applies to one of \
                 them.\nfunctions = [\"*\"]\n";
            pairs = recipes
                .iter()
                .map(|recipe| format!("{name}/{}", recipe.name))
                .collect();
        }
        Ok(Self {
            name,
            pairs,
            file: PlannedFile::new(path, template::manifest(&lines, domain.as_ref())),
            warnings,
        })
    }
}

/// A side as a manifest in `folder` names it. `function` is for a side that names none itself.
fn target_from(folder: &Path, side: &TargetSpec, function: Option<&str>) -> String {
    let mut target = side.file.clone();
    if let Location::File(path) = &side.target.location
        && let Some(relative) = pathdiff::diff_paths(path, folder)
    {
        target = relative.display().to_string();
    }
    match side.function.as_deref().or(function) {
        Some(function) => format!("{target}:{function}"),
        None => target,
    }
}

/// Returns the domain of the first pair that can run, and a warning for each that cannot.
///
/// A function that the user named and that is missing or does not compile is an error. Signatures
/// that do not match are only a warning, as the manifest may be where that is put right.
fn try_building(
    recipes: &[Recipe],
    names_function: bool,
    context: &BuildContext,
) -> Result<(Option<Shape>, Vec<String>)> {
    let mut domain = None;
    let mut warnings = Vec::new();
    for recipe in recipes {
        if names_function {
            recipe.build_sides(context)?;
        }
        match recipe.build(context) {
            Ok(pair) => domain = domain.or(Some(pair.domain)),
            Err(problem) if problem.is_users() => {
                warnings.push(format!("{} cannot run yet: {problem}", recipe.name));
            }
            Err(error) => return Err(error),
        }
    }
    Ok((domain, warnings))
}

fn chosen_name(
    given: Option<&str>,
    function: Option<&str>,
    upstream: &TargetSpec,
) -> Result<String> {
    let module = upstream.module_name();
    let name = match given {
        Some(name) => name.to_owned(),
        None => function
            .unwrap_or(&module)
            .replace("::", "_")
            .replace(['.', ' '], "_"),
    };
    if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) {
        return Err(Error::Usage(format!(
            "{name:?} cannot name a cargo-fuzz target: choose a name of ASCII letters, digits, \
             `_` and `-` with --name"
        )));
    }
    Ok(name)
}

/// `folder`, which need not exist yet, with the links on the way to it followed.
fn resolved(root: &Path, folder: &Path) -> PathBuf {
    let whole = root.join(folder);
    for ancestor in whole.ancestors() {
        if let (Ok(real), Ok(rest)) = (ancestor.canonicalize(), whole.strip_prefix(ancestor)) {
            return real.join(rest);
        }
    }
    whole
}

/// The pairs of a manifest that is there already, if it has the same targets.
fn same_pairs(name: &str, targets: &[String], context: &BuildContext) -> Result<Vec<String>> {
    let recipes = pair::select(&[name.to_owned()], context)?.recipes;
    let is_same =
        |(had, wanted): (&String, &String)| had == wanted || had.starts_with(&format!("{wanted}:"));
    if recipes
        .iter()
        .all(|recipe| recipe.targets.len() == 2 && recipe.targets.iter().zip(targets).all(is_same))
    {
        return Ok(recipes.into_iter().map(|recipe| recipe.name).collect());
    }
    Err(Error::Usage(format!(
        "harnesses/{name}/pair.toml exists, and is not of these targets. Choose another name with \
         --name, or run `twinfuzz init {name}` to write only its cargo-fuzz target"
    )))
}
