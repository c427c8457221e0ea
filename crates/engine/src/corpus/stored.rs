//! Reads a pair's stored inputs in constant memory.
//!
//! An input that no longer fits the domain is passed over. That is a gap, unless the manifest's own
//! bounds rule it out.

use super::folder::Corpus;
use crate::gap::{Gap, GapKind, Partial};
use std::fs::File;
use std::path::{Path, PathBuf};
use twinfuzz_base::error::{Context, Result};
use twinfuzz_value::{Documents, Json, Misfit, MisfitKind, Shape, Value, decoded};

/// A chunk ends at this many inputs, or at this many elements in them.
const CHUNK_INPUTS: usize = 4096;
const CHUNK_ELEMENTS: usize = 1 << 18;

pub struct StoredInputs<'a> {
    corpus: &'a Corpus,
    domain: &'a Shape,
    /// What upstream accepts, and what of that the manifest wants tried.
    wider: Option<[&'a Shape; 2]>,
    files: std::vec::IntoIter<PathBuf>,
    open: Option<Documents<'static>>,
    misfits: Misfits,
    unusable: Vec<Unusable>,
}

/// The inputs that no longer fit the domain. They stay in their files.
#[derive(Clone, Debug, Default)]
pub struct Misfits {
    pub count: u64,
    /// The first that the manifest's bounds rule out, as "file:line: why".
    pub first_ruled_out: Option<String>,
}

/// The first input of a file that no longer fits the signatures, and how many of them do not.
struct Unusable {
    file: String,
    line: usize,
    misfit: Misfit,
    count: u64,
}

impl Corpus {
    /// The first `most` stored inputs as they are written, for when there is no domain yet.
    pub fn documents(&self, most: usize) -> Result<Vec<Json>> {
        let mut all = Vec::new();
        for path in self.input_files()? {
            let mut documents = self.open(&path)?;
            while all.len() < most
                && let Some((_, json)) = documents.read()?
            {
                all.push(json);
            }
        }
        Ok(all)
    }

    fn open(&self, path: &Path) -> Result<Documents<'static>> {
        let name = self.name_of(path);
        let file = File::open(path).context(|| format!("cannot read {name}"))?;
        Ok(Documents::new(&name, decoded(file)))
    }

    pub fn inputs<'a>(&'a self, domain: &'a Shape) -> Result<StoredInputs<'a>> {
        let files = self.input_files()?;
        let folder = self.folder.display();
        tracing::debug!(%folder, files = files.len(), "reading stored inputs");
        Ok(StoredInputs {
            corpus: self,
            domain,
            wider: None,
            files: files.into_iter(),
            open: None,
            misfits: Misfits::default(),
            unusable: Vec::new(),
        })
    }
}

impl<'a> StoredInputs<'a> {
    /// Lets it tell an input that the manifest rules out from one that no longer fits the
    /// signatures.
    pub fn within(self, upstream_accepts: &'a Shape, wanted: &'a Shape) -> Self {
        Self {
            wider: Some([upstream_accepts, wanted]),
            ..self
        }
    }

    /// A few thousand inputs, fewer if they are large; `None` after the last.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<Value>>> {
        let mut chunk = Vec::new();
        let mut elements = 0;
        while chunk.len() < CHUNK_INPUTS && elements < CHUNK_ELEMENTS {
            let Some(input) = self.next_input()? else {
                break;
            };
            elements += input.size();
            chunk.push(input);
        }
        if chunk.is_empty() {
            return Ok(None);
        }
        Ok(Some(chunk))
    }

    /// What was passed over so far, with a gap for each file that has inputs which nobody ruled
    /// out.
    pub fn misfits(self) -> Partial<Misfits> {
        Partial::new(
            self.misfits,
            self.unusable.iter().map(Unusable::gap).collect(),
        )
    }

    pub(super) fn next_input(&mut self) -> Result<Option<Value>> {
        loop {
            if let Some(documents) = &mut self.open
                && let Some((line, json)) = documents.read()?
            {
                match self.domain.read_json(&json) {
                    Ok(input) => return Ok(Some(input)),
                    Err(misfit) => {
                        let file = documents.name().to_owned();
                        self.pass_over(
                            &json,
                            Unusable {
                                file,
                                line,
                                misfit,
                                count: 1,
                            },
                        );
                    }
                }
            } else {
                let Some(path) = self.files.next() else {
                    return Ok(None);
                };
                self.open = Some(self.corpus.open(&path)?);
            }
        }
    }

    fn pass_over(&mut self, json: &Json, input: Unusable) {
        self.misfits.count += 1;
        tracing::trace!(input.file, input.line, %input.misfit, "passed over a stored input");
        let is_ruled_out = self.wider.is_some_and(|[upstream_accepts, wanted]| {
            let wanted = wanted.read_json(json);
            let is_out_of_bounds =
                wanted.is_err_and(|misfit| misfit.kind == MisfitKind::OutOfDomain);
            is_out_of_bounds && upstream_accepts.read_json(json).is_ok()
        });
        if is_ruled_out {
            let Unusable {
                file, line, misfit, ..
            } = input;
            self.misfits
                .first_ruled_out
                .get_or_insert_with(|| format!("{file}:{line}: {misfit}"));
            return;
        }
        match self.unusable.last_mut() {
            Some(earlier) if earlier.file == input.file => earlier.count += 1,
            _ => self.unusable.push(input),
        }
    }
}

impl Unusable {
    fn gap(&self) -> Gap {
        let Self {
            file,
            line,
            misfit,
            count,
        } = self;
        let others = if *count > 1 {
            format!(" So it is with {} more in that file.", count - 1)
        } else {
            String::new()
        };
        let message = format!(
            "The stored input at {file}:{line} no longer fits the signatures, so it was not run: \
             {misfit}.{others} Correct it or remove it. If it is out of bounds on purpose, say so \
             in the manifest's [inputs]."
        );
        let name = file.rsplit('/').next().unwrap_or(file);
        Gap::omission(GapKind::Unusable, name, message).at(file, *line)
    }
}
