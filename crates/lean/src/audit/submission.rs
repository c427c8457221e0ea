//! Finds the sources of a proof that lies outside the statement's project.
//!
//! Its lakefile is code like the proof, so lake reads it in the sandbox, in a mirror of the project
//! where it may write its own files. The answer only says where to look for sources: each is then
//! compiled and replayed like the proof.

use super::temporary_folder;
use super::trust::TrustBase;
use crate::lake::Lake;
use crate::runner::Runner;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_side::driven::Source;

/// What comes with a proof. It is empty for the statement, and for a proof in the statement's own
/// project.
#[derive(Default)]
pub struct Submission {
    pub source_folders: Vec<PathBuf>,
    /// The flags that set the options of the proof's lakefile. `None` if those of the statement's
    /// lakefile apply.
    pub option_flags: Option<Vec<OsString>>,
}

impl Submission {
    pub fn of(proof: &Source, base: &TrustBase, runner: &Runner) -> Result<Self> {
        let in_folders = |source_folders| {
            Ok(Self {
                source_folders,
                option_flags: None,
            })
        };
        if base.own_folders() == [proof.folder()] && base.lake.is_none() {
            return Ok(Self::default());
        }
        match Lake::root_of(&proof.path) {
            None => in_folders(vec![proof.folder().to_owned()]),
            Some(root) if base.lake.as_ref().is_some_and(|lake| lake.root == root) => {
                Ok(Self::default())
            }
            Some(root) => match Self::ask_lake(root, proof, base, runner) {
                // Lake cannot fetch packages in the sandbox, and the statement's project may well
                // have them.
                Err(error) if error.is_users() => {
                    tracing::debug!(%error, "lake cannot read the proof's project");
                    in_folders(vec![root.to_owned(), proof.folder().to_owned()])
                }
                answer => answer,
            },
        }
    }

    fn ask_lake(root: &Path, proof: &Source, base: &TrustBase, runner: &Runner) -> Result<Self> {
        let folder = temporary_folder()?;
        let top = folder
            .path()
            .canonicalize()
            .context(|| folder.path().display())?;
        let mirrored = mirror(root, &top).context(|| root.display())?;
        let lake = Lake {
            root: mirrored,
            toolchain: base.toolchain.clone(),
        };
        let runner = runner.confined_to(&top);
        let original = |path: PathBuf| {
            path.strip_prefix(&top)
                .map_or(path.clone(), |rest| Path::new("/").join(rest))
        };
        Ok(Self {
            source_folders: lake
                .workspace(&[], &runner)?
                .source_folders
                .into_iter()
                .map(original)
                .collect(),
            option_flags: Some(lake.setup_with(&proof.path, &[], &runner)?.option_flags()),
        })
    }
}

/// Repeats the path of `root` below `top`, with links to all that lies beside it, so that relative
/// paths hold.
fn mirror(root: &Path, top: &Path) -> io::Result<PathBuf> {
    let below_top = |path: &Path| top.join(path.strip_prefix("/").unwrap_or(path));
    let mirrored = below_top(root);
    fs::create_dir_all(mirrored.join(".lake"))?;
    symlink(root.join(".lake/packages"), mirrored.join(".lake/packages"))?;
    for entry in root.ancestors().flat_map(fs::read_dir).flatten().flatten() {
        let link = below_top(&entry.path());
        if !link.exists() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(mirrored)
}
