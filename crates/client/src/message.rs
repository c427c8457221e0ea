//! What the twinfuzz binary and its clients say to each other.
//!
//! A message is a line with a word and the length of each part, and then the parts.

use std::io::{self, BufRead, Read, Write};

/// The hidden command that serves one pair on its standard input and output.
pub const COMMAND: &str = "__serve";
/// Copies of this folder live on in users' projects, so any change in the messages needs a new number.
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

    /// Empty if there is no such part.
    pub fn part(&self, index: usize) -> &[u8] {
        self.parts.get(index).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, index: usize) -> String {
        String::from_utf8_lossy(self.part(index)).into_owned()
    }

    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let lengths: String = self
            .parts
            .iter()
            .flat_map(|part| [" ".to_owned(), part.len().to_string()])
            .collect();
        to.write_all(
            &[
                format!("{}{lengths}\n", self.word).into_bytes(),
                self.parts.concat(),
            ]
            .concat(),
        )?;
        to.flush()
    }

    pub fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut line = String::new();
        from.read_line(&mut line)?;
        let mut words = line.split_whitespace();
        let word = words.next().ok_or(io::ErrorKind::UnexpectedEof)?.to_owned();
        let mut parts = Vec::new();
        for length in words {
            let (length, mut part) = (length.parse().map_err(io::Error::other)?, Vec::new());
            if from.by_ref().take(length).read_to_end(&mut part)? as u64 != length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            parts.push(part);
        }
        Ok(Self { word, parts })
    }
}
