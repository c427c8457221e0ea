//! Text to insert into a file. Nothing is ever taken out and no line is added, so the compiler's
//! lines stay the user's.

use std::ops::Range;

#[derive(Default)]
pub struct Edits {
    /// Each has its offset, and its rank among those at that offset.
    insertions: Vec<(usize, isize, String)>,
}

impl Edits {
    /// Puts text around `span`. What is wrapped later goes inside.
    pub fn wrap(&mut self, span: &Range<usize>, before: String, after: &str) {
        let rank = self.insertions.len() as isize + 1;
        self.insertions.push((span.start, rank, before));
        self.insertions.push((span.end, -rank, after.to_owned()));
    }

    pub fn insert(&mut self, offset: usize, text: String) {
        self.wrap(&(offset..offset), text, "");
    }

    pub fn is_empty(&self) -> bool {
        self.insertions.is_empty()
    }

    pub fn applied(mut self, source: &[u8]) -> Vec<u8> {
        self.insertions.sort();
        let mut result = Vec::new();
        let mut copied = 0;
        for (offset, _, text) in self.insertions {
            result.extend_from_slice(&source[copied..offset]);
            // The space keeps it apart from a keyword, as in `return-x`.
            result.extend(text.starts_with(char::is_alphabetic).then_some(b' '));
            result.extend_from_slice(text.as_bytes());
            copied = offset;
        }
        result.extend_from_slice(&source[copied..]);
        result
    }
}
