//! Lists the files in a pair's folder of `corpora/`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::has_json_extension;

/// `corpora/<pair>`, which need not exist.
#[derive(Clone, Debug)]
pub struct Corpus {
    root: PathBuf,
    pub(super) folder: PathBuf,
}

impl Corpus {
    pub fn of(root: &Path, pair: &str) -> Self {
        Self {
            root: root.to_owned(),
            folder: root.join("corpora").join(pair),
        }
    }

    /// The files in `counterexamples/`, in order, each with its name from the root.
    pub fn counterexamples(&self) -> Result<Vec<(String, PathBuf)>> {
        let files = files(&self.folder.join("counterexamples"), usize::MAX)?;
        Ok(files
            .into_iter()
            .map(|path| (self.name_of(&path), path))
            .collect())
    }

    /// The names of the files beside the stored inputs that are not read as such.
    pub fn strays(&self) -> Result<Vec<String>> {
        let strays = files(&self.folder, 1)?
            .into_iter()
            .filter(|path| !has_json_extension(path));
        Ok(strays.map(|path| self.name_of(&path)).collect())
    }

    /// The files of stored inputs, in order.
    pub(super) fn input_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = files(&self.folder, 1)?;
        files.retain(|path| has_json_extension(path));
        Ok(files)
    }

    /// The path from the project's root, which is what messages show.
    pub(super) fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }
}

/// The files down to `depth` by name, but for hidden ones and READMEs.
fn files(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    if folder
        .symlink_metadata()
        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        return Ok(Vec::new());
    }
    let walk = walkdir::WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .follow_links(true)
        .sort_by_file_name();
    let visible = walk
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let entries = visible
        .collect::<Result<Vec<_>, _>>()
        .context(|| format!("cannot list {}", folder.display()))?;
    let files = entries
        .into_iter()
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path());
    Ok(files
        .filter(|path| has_json_extension(path) || path.file_stem() != Some("README".as_ref()))
        .collect())
}
