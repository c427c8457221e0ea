//! Turns a file given for replay into inputs: JSON, or what z3, z3py, cvc5 and Lean print.

mod entry;

pub use entry::{Candidate, Entry, Reading};

use crate::corpus::{Documents, decoded};
use crate::error::{Context, Result};
use crate::value::Shape;
use num_bigint::BigInt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads files for one pair.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub domain: &'a Shape,
    /// `--scale`, else `[solver] scale`.
    pub scale: Option<&'a BigInt>,
    /// `[solver] variables`: a path in the input, and its name in models.
    pub variables: &'a [(String, String)],
}

impl Reader<'_> {
    /// `name` is what messages call the file.
    pub fn read_file(&self, name: &str, path: &Path) -> Result<Vec<Entry>> {
        self.read(name, File::open(path).context(|| format!("cannot read {name}"))?)
    }

    /// Malformed JSON inputs are an error that names the line; malformed solver output is an `Unusable` entry.
    pub fn read(&self, name: &str, bytes: impl Read) -> Result<Vec<Entry>> {
        let mut documents = Documents::new(name, decoded(bytes));
        let mut entries = Vec::new();
        while let Some((line, json)) = documents.read()? {
            let input = self.domain.read_json(&json).map(|input| Candidate { input, ..Candidate::default() });
            entries.push(Entry { line, from_solver: false, reading: input.map_or_else(Reading::from, Reading::Input) });
        }
        Ok(entries)
    }
}
