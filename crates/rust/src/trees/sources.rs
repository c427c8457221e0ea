//! The text of a crate's files, by which the compiler's lines and columns become bytes.

use super::syntax::Span;
use super::term::Term;
use crate::paths::normalized;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Source {
    /// The path by which the compiler read it.
    path: PathBuf,
    /// Its path in reports.
    pub shown: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(path: &Path, shown: String, text: &str) -> Self {
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            path: normalized(path),
            shown,
            text: text.to_owned(),
            line_starts: [0].into_iter().chain(later).collect(),
        }
    }

    /// Lines and columns are counted from 1, and columns in characters.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let rest = &self.text[start..];
        let offsets = rest.char_indices().map(|(at, _)| at);
        Some(start + offsets.chain([rest.len()]).nth(column.checked_sub(1)?)?)
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }
}

/// Reads `lib.rs:3:5: 3:9 (#0)`. It is `None` outside the sources.
pub fn read_span(term: Term<'_>, sources: &[Source]) -> Option<Span> {
    let (text, _) = term.0.rsplit_once(" (#")?;
    let mut words = text.rsplitn(5, ':');
    let mut number = || words.next()?.trim().parse().ok();
    let [last_column, last_line, column, line] = [number()?, number()?, number()?, number()?];
    let path = words.next()?;
    let is_named = |source: &Source| match path.contains("/.") {
        true => source.path == normalized(path.as_ref()),
        false => source.path.as_os_str() == path,
    };
    let file = sources.iter().position(is_named)?;
    Some(Span {
        file,
        line,
        start: sources[file].offset(line, column)?,
        end: sources[file].offset(last_line, last_column)?,
    })
}
