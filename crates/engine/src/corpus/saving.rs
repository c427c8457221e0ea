//! Writes inputs so that a file is whole or absent, whenever the run is killed.

use super::folder::Corpus;
use rustix::fs::{FlockOperation, flock};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use twinfuzz_base::digest::sha256;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::{Json, Shape, Value};

/// How many hex digits of its content's hash name a file.
const NAME_DIGITS: usize = 12;

impl Corpus {
    /// Stores those of `inputs` that are not stored yet, and gives their number.
    ///
    /// They go to a new file that is named by its content: no stored file is ever rewritten, and
    /// two branches that both saved merge without a conflict.
    pub fn save(&self, domain: &Shape, inputs: &[Value]) -> Result<usize> {
        let mut lines: BTreeSet<String> = inputs.iter().map(Value::to_json).collect();
        // One input past the limits would make every later run stop at its line.
        lines.retain(|line| Json::parse(line).is_ok());
        if lines.is_empty() {
            return Ok(0);
        }
        let failed = || format!("cannot save inputs in {}", self.name_of(&self.folder));
        let folder = LockedFolder::create(&self.folder).context(failed)?;
        let mut stored = self.inputs(domain)?;
        while let Some(input) = stored.next_input()? {
            lines.remove(&input.to_json());
        }
        if !lines.is_empty() {
            let text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
            let digest = &sha256(text.as_bytes())[..NAME_DIGITS];
            folder
                .write(&self.folder.join(format!("{digest}.jsonl")), &text)
                .context(failed)?;
        }
        tracing::debug!(
            folder = %self.folder.display(),
            given = inputs.len(),
            new = lines.len(),
            "saved inputs"
        );
        Ok(lines.len())
    }
}

/// Replaces the file at `path` with `inputs`, one a line.
pub fn write_inputs<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    let text: String = inputs
        .into_iter()
        .map(|input| input.to_json() + "\n")
        .collect();
    write_whole(path, &text)
}

/// Replaces the file at `path` with `text`.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let written = LockedFolder::create(folder).and_then(|folder| folder.write(path, text));
    written.context(|| format!("cannot write {}", path.display()))
}

/// A folder with an exclusive lock. Other runs wait until it is dropped or its process ends.
struct LockedFolder(File);

impl LockedFolder {
    fn create(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let folder = File::open(path)?;
        flock(&folder, FlockOperation::LockExclusive)?;
        Ok(Self(folder))
    }

    fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        // The lock allows one fixed name, so the next write takes over what a killed run left.
        let partial = path.with_file_name(".partial");
        let mut file = File::create(&partial)?;
        let written = file
            .write_all(text.as_bytes())
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&partial, path));
        if let Err(error) = written {
            // The first error is the one to report.
            let _ = fs::remove_file(&partial);
            return Err(error);
        }
        // Syncing the folder makes the rename last.
        self.0.sync_all()
    }
}
