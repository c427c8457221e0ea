//! What `init` writes: a pair's manifest and its cargo-fuzz targets. It never changes what a user
//! wrote.

mod fuzz_crate;
mod manifest;
mod template;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_engine::pair::{self, Recipe};
use twinfuzz_side::BuildContext;

/// The usual mode, before the umask. A temporary file would otherwise be private to its owner.
const NEW_FILE_MODE: u32 = 0o666;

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

/// A file as it is to be. Nothing is written until all are known, so an error leaves the project as
/// it was.
struct PlannedFile {
    path: PathBuf,
    text: String,
    /// It holds all that the old file did, so it may replace that. Any other old file is kept.
    extends: bool,
}

impl PlannedFile {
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
    let mut scaffold = Scaffold::default();
    let mut plan = Vec::new();
    let pairs = if recipes.iter().all(|recipe| recipe.manifest.is_none()) {
        let draft = manifest::Draft::new(words, name, &recipes, context)?;
        scaffold.name = draft.name;
        scaffold.warnings = draft.warnings;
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
    let mut names = Vec::new();
    for recipe in recipes {
        if recipe.targets.is_empty() {
            // Its manifest could not be read, and building gives the reason.
            recipe.build(context)?;
        } else if recipe.words != [recipe.name.clone()] {
            return Err(Error::Usage(format!(
                "the pair {} is not under this project's harnesses/",
                recipe.name
            )));
        }
        names.push(recipe.name.clone());
    }
    Ok(names)
}

/// Writes a file whole or not at all, and returns the word for what was done.
fn write(path: &Path, file: &PlannedFile) -> std::io::Result<&'static str> {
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
    let ordinary = std::os::unix::fs::PermissionsExt::from_mode(NEW_FILE_MODE);
    let permissions = path.metadata().map_or(ordinary, |old| old.permissions());
    let mut partial = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)?;
    partial.write_all(file.text.as_bytes())?;
    partial.persist(&path)?;
    Ok(if file.extends { "extended" } else { "wrote" })
}
