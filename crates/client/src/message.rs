//! What the twinfuzz binary and its clients say to each other.
//!
//! A message is a line with a word and the length of each part, and then the parts. So `compare 7`,
//! a line feed and `{"x":1}` asks about one input.
//!
//! The binary first says `ready`, and then replies to each request. Any reply may be `error`.
//!
//! | request | its parts | reply |
//! |---|---|---|
//! | `compare` | an input | a verdict |
//! | `start` | a seed, a number of runs, seconds | `differ` for a stored input, or `nothing` |
//! | `next` | | a verdict on a new input, `nothing`, `spent` or `exhaustive` |
//! | `shrink` | an input | a verdict on a simpler one, or `nothing` |
//! | `generate` | a seed | `inputs`, with one part |
//! | `simpler` | an input | `inputs`, with a part for each |
//!
//! A verdict is a word such as `agreed` or `differ`. Its parts are the input, a description, and
//! two bytes for each feature of its coverage.

use std::io::{self, BufRead, Read, Write};

/// The hidden command that serves one pair on its standard input and output.
pub const COMMAND: &str = "__serve";
/// The version of the protocol. Copies of this file live on in users' projects, so any change in
/// the messages needs a new number.
pub const PROTOCOL: &str = "1";

pub struct Message {
    pub word: String,
    pub parts: Vec<Vec<u8>>,
}

impl Message {
    pub fn new(word: &str, parts: &[&[u8]]) -> Self {
        Self {
            word: word.to_owned(),
            parts: parts.iter().map(|part| part.to_vec()).collect(),
        }
    }

    /// The part at `index`, which is empty if there is none.
    pub fn part(&self, index: usize) -> &[u8] {
        self.parts.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, index: usize) -> String {
        String::from_utf8_lossy(self.part(index)).into_owned()
    }

    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let mut bytes = self.word.clone().into_bytes();
        for part in &self.parts {
            write!(bytes, " {}", part.len())?;
        }
        bytes.push(b'\n');
        for part in &self.parts {
            bytes.extend_from_slice(part);
        }
        to.write_all(&bytes)?;
        to.flush()
    }

    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut line = String::new();
        from.read_line(&mut line)?;
        let mut words = line.split_whitespace();
        let word = words.next().ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
        let mut parts = Vec::new();
        for length in words {
            let length = length.parse().map_err(io::Error::other)?;
            let mut part = Vec::new();
            if from.by_ref().take(length).read_to_end(&mut part)? as u64 != length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            parts.push(part);
        }
        Ok(Self { word, parts })
    }
}
