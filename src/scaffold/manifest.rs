//! The manifest of a new pair.

use super::{Planned, template};
use crate::languages::LANGUAGES;
use std::path::Path;
use twinfuzz_base::error::{Error, Result};
use twinfuzz_engine::pair;
use twinfuzz_engine::pair::{Recipe, TargetSpec};
use twinfuzz_side::{BuildContext, Location};

pub struct Draft {
    pub name: String,
    /// `name`, or `name/function` for each function of two files.
    pub pairs: Vec<String>,
    pub file: Planned,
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
        let from_manifest = |side: &TargetSpec| {
            let file = match &side.target.location {
                Location::File(path) => {
                    pathdiff::diff_paths(path, resolved(&context.root, &folder))
                }
                _ => None,
            };
            let file = file.map_or(side.file.clone(), |file| file.display().to_string());
            side.function
                .as_deref()
                .or(function)
                .map_or(file.clone(), |function| format!("{file}:{function}"))
        };
        let targets: Vec<_> = sides.iter().map(from_manifest).collect();
        let path = folder.join("pair.toml");
        if context.root.join(&path).exists() {
            let pairs = same_pairs(&name, &targets, context)?;
            return Ok(Self {
                name,
                pairs,
                file: Planned::new(path, ""),
                warnings: Vec::new(),
            });
        }

        // A function that is missing or does not compile is an error. Signatures that do not match are not, as
        // the manifest may be where that is put right.
        let (mut domain, mut warnings) = (None, Vec::new());
        for recipe in recipes {
            if function.is_some() {
                recipe.build_sides(context)?;
            }
            match recipe.build(context) {
                Ok(pair) => domain = domain.or(Some(pair.domain)),
                Err(problem) if problem.is_users() => {
                    warnings.push(format!("{} cannot run yet: {problem}", recipe.name))
                }
                Err(error) => return Err(error),
            }
        }
        let keys = ["upstream", "port"].iter().zip(&targets);
        let mut lines: String = keys
            .map(|(key, target)| format!("{key} = {}\n", toml::Value::from(&**target)))
            .collect();
        let mut pairs = vec![name.clone()];
        if function.is_none() {
            lines += "# Or a list of names. A table such as [function.NAME.inputs] applies to one of them.\nfunctions = [\"*\"]\n";
            pairs = recipes
                .iter()
                .map(|recipe| format!("{name}/{}", recipe.name))
                .collect();
        }
        Ok(Self {
            name,
            pairs,
            file: Planned::new(path, template::manifest(&lines, domain.as_ref())),
            warnings,
        })
    }
}

fn chosen_name(
    given: Option<&str>,
    function: Option<&str>,
    upstream: &TargetSpec,
) -> Result<String> {
    let stem = || {
        Path::new(&upstream.file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
    };
    let derived = || {
        function
            .map_or_else(stem, Into::into)
            .replace("::", "_")
            .replace(['.', ' '], "_")
    };
    let name = given.map_or_else(derived, str::to_owned);
    if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) {
        return Err(Error::Usage(format!(
            "{name:?} cannot name a cargo-fuzz target: choose a name of ASCII letters, digits, `_` and `-` with --name"
        )));
    }
    Ok(name)
}

/// `folder`, which need not exist yet, with the links on the way to it followed.
fn resolved(root: &Path, folder: &Path) -> std::path::PathBuf {
    let whole = root.join(folder);
    let found = whole.ancestors().find_map(|known| {
        Some(
            known
                .canonicalize()
                .ok()?
                .join(whole.strip_prefix(known).ok()?),
        )
    });
    found.unwrap_or(whole)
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
        "harnesses/{name}/pair.toml exists, and is not of these targets. Choose another name with --name, or run \
         `twinfuzz init {name}` to write only its cargo-fuzz target"
    )))
}
