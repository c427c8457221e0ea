//! Reads the JSON objects in a stream, one at a time. They may stand on lines of their own, be
//! pretty-printed, or be in arrays.
//!
//! The stream is read into a window. If parsing fails near the window's end, the window grows and
//! the object is parsed again.

use crate::Json;
use std::io::Read;
use std::path::Path;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_wire::MAX_BYTES;

/// The least that is read at a time.
const BLOCK: usize = 64 << 10;
/// An error this near the end of what was read may be a word such as `-Infinity`, cut in two.
const LONGEST_WORD: usize = 16;

pub fn has_json_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        ["jsonl", "json"]
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    })
}

/// Gives UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 with such a mark.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// Holds one object in memory at a time, however long the stream.
pub struct Documents<'a> {
    name: String,
    utf8: Box<dyn Read + 'a>,
    window: String,
    /// Bytes after the window that are not, or not yet, a whole char.
    pending: Vec<u8>,
    /// How much of the window has been parsed.
    at: usize,
    line: usize,
    in_array: bool,
}

impl<'a> Documents<'a> {
    /// `name` is what messages call the stream, and `utf8` comes from [`decoded`].
    pub fn new(name: &str, utf8: impl Read + 'a) -> Self {
        Self {
            name: name.to_owned(),
            utf8: Box::new(utf8),
            window: String::new(),
            pending: Vec::new(),
            at: 0,
            line: 1,
            in_array: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The next object, and the line on which it starts.
    pub fn read(&mut self) -> Result<Option<(usize, Json)>> {
        loop {
            let Some(next) = self.rest().chars().next() else {
                if self.read_more()? {
                    continue;
                }
                if self.in_array {
                    return Err(self.malformed("the array of inputs is not closed"));
                }
                return Ok(None);
            };
            match next {
                '{' => return self.object().map(Some),
                '[' if !self.in_array => self.in_array = true,
                ']' if self.in_array => self.in_array = false,
                ',' if self.in_array => {}
                // Files that were concatenated keep their byte-order marks.
                '\u{feff}' => {}
                _ if next.is_whitespace() => {}
                _ => {
                    let problem = format!(
                        "expected an input, an object with a key for each parameter, \
                         found {next:?}"
                    );
                    return Err(self.malformed(&problem));
                }
            }
            self.advance(next.len_utf8());
        }
    }

    fn object(&mut self) -> Result<(usize, Json)> {
        loop {
            let error = match Json::parse_prefix(self.rest()) {
                Ok((json, length)) => {
                    let line = self.line;
                    self.advance(length);
                    return Ok((line, json));
                }
                Err(error) => error,
            };
            let may_be_cut =
                error.offset + LONGEST_WORD >= self.rest().len() && error.offset <= MAX_BYTES;
            if may_be_cut && self.read_more()? {
                continue;
            }
            let before = self.rest()[..error.offset].trim_end();
            return Err(self.malformed(&match lines_in(before) {
                0 => error.problem,
                lines => format!(
                    "in the input that starts here, at or after line {}: {error}",
                    self.line + lines
                ),
            }));
        }
    }

    fn rest(&self) -> &str {
        &self.window[self.at..]
    }

    fn advance(&mut self, length: usize) {
        self.line += lines_in(&self.rest()[..length]);
        self.at += length;
    }

    /// Extends the window, and gives false at the end of the stream. What is left of the window is
    /// doubled at least, so that parsing it again and again takes linear time in all.
    fn read_more(&mut self) -> Result<bool> {
        self.window.drain(..self.at);
        self.at = 0;
        let mut block = self.utf8.by_ref().take(self.window.len().max(BLOCK) as u64);
        block
            .read_to_end(&mut self.pending)
            .context(|| format!("cannot read {}", self.name))?;
        let Some(chunk) = self.pending.utf8_chunks().next() else {
            return Ok(false);
        };
        let valid = chunk.valid();
        if valid.is_empty() {
            self.line += lines_in(&self.window);
            return Err(self.malformed("this line is not UTF-8; save the file as UTF-8"));
        }
        self.window.push_str(valid);
        self.pending.drain(..valid.len());
        Ok(true)
    }

    fn malformed(&self, problem: &str) -> Error {
        Error::Malformed {
            file: self.name.clone(),
            line: self.line,
            problem: problem.to_owned(),
        }
    }
}

fn lines_in(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}
