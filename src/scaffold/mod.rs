//! What `init` writes: a pair's manifest and its cargo-fuzz targets. It never changes what a user wrote.

mod fuzz_crate;
mod manifest;
mod template;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_engine::pair;
use twinfuzz_engine::pair::Recipe;
use twinfuzz_side::BuildContext;

#[derive(Default)]
pub struct Scaffold {
    /// The name of the manifest's folder.
    pub name: String,
    /// One cargo-fuzz target for each function.
    pub targets: Vec<String>,
    /// Each file from the root, with what was done to it: `wrote`, `extended` or `kept`.
    pub files: Vec<(&'static str, PathBuf)>,
    /// What the user must do before the pair can run.
    pub warnings: Vec<String>,
}

/// A file as it is to be. Nothing is written until all are known, so an error leaves the project as it was.
struct Planned {
    path: PathBuf,
    text: String,
    /// It holds all that the old file did.
    extends: bool,
}

impl Planned {
    fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            extends: false,
        }
    }
}

/// `words` are two targets or two files, or the name of a pair that has its manifest already.
pub fn init(
    words: &[String],
    name: Option<&str>,
    with_fuzz_targets: bool,
    context: &BuildContext,
) -> Result<Scaffold> {
    let recipes = pair::select(words, context)?.recipes;
    let (mut scaffold, mut plan) = (Scaffold::default(), Vec::new());
    let pairs = if recipes.iter().all(|recipe| recipe.manifest.is_none()) {
        let draft = manifest::Draft::new(words, name, &recipes, context)?;
        (scaffold.name, scaffold.warnings) = (draft.name, draft.warnings);
        plan.push(draft.file);
        draft.pairs
    } else {
        scaffold.name = recipes[0].family.clone();
        existing_pairs(&recipes, name, context)?
    };
    if with_fuzz_targets {
        let fuzz_crate = fuzz_crate::plan(&context.root, &pairs)?;
        plan.extend(fuzz_crate.files);
        scaffold.targets = fuzz_crate.targets;
        scaffold.warnings.extend(fuzz_crate.warning);
    }
    for file in plan {
        let done = write(&context.root.join(&file.path), &file)
            .context(|| format!("cannot write {}", file.path.display()))?;
        scaffold.files.push((done, file.path));
    }
    Ok(scaffold)
}

fn existing_pairs(
    recipes: &[Recipe],
    name: Option<&str>,
    context: &BuildContext,
) -> Result<Vec<String>> {
    if name.is_some() {
        return Err(Error::Usage(
            "`--name` is for a new pair: give UPSTREAM and PORT with it".into(),
        ));
    }
    let pair = |recipe: &Recipe| match recipe {
        _ if recipe.targets.is_empty() => recipe.build(context).map(|pair| pair.name),
        _ if recipe.words != [recipe.name.clone()] => Err(Error::Usage(format!(
            "the pair {} is not under this project's harnesses/",
            recipe.name
        ))),
        _ => Ok(recipe.name.clone()),
    };
    recipes.iter().map(pair).collect()
}

fn write(path: &Path, file: &Planned) -> std::io::Result<&'static str> {
    if !file.extends && path.symlink_metadata().is_ok() {
        return Ok("kept");
    }
    let path = if file.extends {
        path.canonicalize()?
    } else {
        path.to_owned()
    };
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let ordinary = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let permissions = path.metadata().map_or(ordinary, |old| old.permissions());
    let mut partial = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)?;
    partial.write_all(file.text.as_bytes())?;
    partial.persist(&path)?;
    Ok(if file.extends { "extended" } else { "wrote" })
}
