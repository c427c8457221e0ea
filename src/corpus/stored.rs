//! Reads a pair's stored inputs in constant memory.

use super::{Corpus, Documents, decoded, files, has_json_extension};
use crate::error::{Context, Result};
use crate::value::{Shape, Value};
use std::fs::File;
use std::path::PathBuf;

const CHUNK_INPUTS: usize = 4096;
const CHUNK_ELEMENTS: usize = 1 << 18;

pub struct StoredInputs<'a> {
    corpus: &'a Corpus,
    domain: &'a Shape,
    files: std::vec::IntoIter<PathBuf>,
    open: Option<Documents<'static>>,
    /// How many inputs so far no longer fit the domain. They stay in their files.
    pub misfits: u64,
    /// As "file:line: why".
    pub first_misfit: Option<String>,
}

impl Corpus {
    pub fn inputs<'a>(&'a self, domain: &'a Shape) -> Result<StoredInputs<'a>> {
        let mut files = files(&self.folder, 1)?;
        files.retain(|path| has_json_extension(path));
        Ok(StoredInputs { corpus: self, domain, files: files.into_iter(), open: None, misfits: 0, first_misfit: None })
    }
}

impl StoredInputs<'_> {
    /// A few thousand inputs, fewer if they are large; `None` after the last.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<Value>>> {
        let (mut chunk, mut elements) = (Vec::new(), 0);
        while chunk.len() < CHUNK_INPUTS && elements < CHUNK_ELEMENTS {
            let Some(input) = self.next_input()? else { break };
            elements += input.size();
            chunk.push(input);
        }
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }

    pub(super) fn next_input(&mut self) -> Result<Option<Value>> {
        loop {
            if let Some(documents) = &mut self.open
                && let Some((line, json)) = documents.read()?
            {
                match self.domain.read_json(&json) {
                    Ok(input) => return Ok(Some(input)),
                    Err(misfit) => {
                        self.misfits += 1;
                        self.first_misfit.get_or_insert_with(|| format!("{}:{line}: {misfit}", documents.name()));
                    }
                }
            } else {
                let Some(path) = self.files.next() else { return Ok(None) };
                let name = self.corpus.name_of(&path);
                let file = File::open(&path).context(|| format!("cannot read {name}"))?;
                self.open = Some(Documents::new(&name, decoded(file)));
            }
        }
    }
}
