//! The folder of a pair's models. Nothing that the user has written there is ever lost.

use crate::proof::{Proof, ProofStatus};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use twinfuzz_base::error::{Context, Result};
use twinfuzz_base::files::write;
use twinfuzz_side::assistant::Development;

pub struct Folder<'a> {
    path: &'a Path,
    root: &'a Path,
    development: &'a Development,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path, root: &'a Path, development: &'a Development) -> Self {
        Self {
            path,
            root,
            development,
        }
    }

    /// One of its files, as reports show it.
    pub fn shown(&self, name: &str) -> String {
        let folder = self.path.strip_prefix(self.root).unwrap_or(self.path);
        folder.join(name).display().to_string()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    fn read(&self, name: &str) -> Result<Option<String>> {
        match fs::read(self.path.join(name)) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).context(|| format!("cannot read {}", self.shown(name))),
        }
    }

    /// Writes a file that is not there.
    pub fn create(&self, name: &str, text: &str) -> Result<()> {
        let file = File::create_new(self.path.join(name));
        let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
        written.context(|| format!("cannot write {}", self.shown(name)))
    }

    /// The result of `--check`, if a file is not that of today's sources.
    pub fn staleness(&self) -> Result<Option<Proof>> {
        let Development {
            files, workbench, ..
        } = self.development;
        let (mut stale, mut missing) = (Vec::new(), Vec::new());
        for file in files {
            match self.read(&file.name)? {
                Some(text) if workbench.means_the_same(file, &text) => {}
                Some(_) => stale.push(self.shown(&file.name)),
                None => missing.push(self.shown(&file.name)),
            }
        }
        let kinds = [("Out of date", &stale), ("Missing", &missing)];
        let listed = kinds.iter().filter(|it| !it.1.is_empty());
        let listed = String::from_iter(
            listed.map(|(kind, files)| format!("{kind}: {}. ", files.join(", "))),
        );
        Ok(stale.iter().chain(&missing).next().map(|first| Proof {
            file: Some(first.clone()),
            ..Proof::new(
                ProofStatus::Open,
                listed + "Run `twinfuzz model` without --check, and commit what it writes.",
            )
        }))
    }

    /// Writes each file that has changed, and gives a note for each edited one that had to give way.
    pub fn write(&self) -> Result<Vec<String>> {
        let Development {
            files, workbench, ..
        } = self.development;
        let mut notes = Vec::new();
        for file in files {
            let path = self.path.join(&file.name);
            match self.read(&file.name)? {
                Some(text) if text == file.text => continue,
                Some(text) if workbench.is_unedited(&text) => {}
                // The user's comments stay for as long as the code is right.
                Some(text) if workbench.means_the_same(file, &text) => continue,
                Some(_) => {
                    let mut names = (1..).map(|number| format!("{}.edited{number}", file.name));
                    let kept = names
                        .find(|it| !self.has(it))
                        .expect("there is no end of numbers");
                    let shown = self.shown(&file.name);
                    fs::rename(&path, self.path.join(&kept))
                        .context(|| format!("cannot move {shown}"))?;
                    notes.push(format!(
                        "{shown} had been edited. Your version is now {}.",
                        self.shown(&kept)
                    ));
                }
                None => {}
            }
            write(&path, &file.text)?;
        }
        Ok(notes)
    }
}
