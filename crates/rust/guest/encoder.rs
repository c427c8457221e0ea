//! Writes outcomes to the wire, within its limits.

use crate::unwinding::abandon;
use crate::wire::{Ending, MAX_BYTES, MAX_DEPTH, Put, Reader, Tag, Token};
use crate::{Data, Layout};
use std::fmt::Display;

/// Its methods are never inlined into the side, where their branches would be counted.
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    depth: usize,
    /// Options add no level to a value, but a cycle may pass through nothing else.
    options: usize,
    /// The name of the outermost type, if it is a struct with unnamed fields, whose value does not
    /// show it.
    outermost: &'static str,
}

impl Encoder {
    pub(crate) const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            depth: 0,
            options: 0,
            outermost: "",
        }
    }

    #[inline(never)]
    pub(crate) fn restart(&mut self, ending: Ending) {
        self.bytes.clear();
        self.depth = 0;
        self.options = 0;
        self.outermost = "";
        self.bytes.put_ending(ending);
    }

    /// The buffer, if `more` bytes fit. The last tag may overrun, which the end of the call
    /// notices.
    #[inline(always)]
    fn room(&mut self, more: usize) -> &mut Vec<u8> {
        if self.bytes.len() + more > MAX_BYTES {
            abandon(Ending::TooLarge);
        }
        &mut self.bytes
    }

    #[inline(never)]
    pub fn null(&mut self) {
        self.room(1).put_tag(Tag::Null);
    }

    #[inline(never)]
    pub(crate) fn boolean(&mut self, flag: bool) {
        self.room(1).put_bool(flag);
    }

    #[inline(never)]
    pub(crate) fn signed(&mut self, number: i128) {
        self.room(1).put_i128(number);
    }

    #[inline(never)]
    pub(crate) fn unsigned(&mut self, number: u128) {
        match i64::try_from(number) {
            Ok(small) => self.room(1).put_i64(small),
            Err(_) => self.room(1).put_magnitude(false, &number.to_le_bytes()),
        }
    }

    /// An integer outside `i64`, by its little-endian magnitude.
    pub fn big(&mut self, negative: bool, magnitude: &[u8]) {
        self.room(magnitude.len())
            .put_magnitude(negative, magnitude);
    }

    #[inline(never)]
    pub(crate) fn float(&mut self, number: f64) {
        self.room(1).put_float(number);
    }

    #[inline(never)]
    pub fn blob(&mut self, tag: Tag, bytes: &[u8]) {
        self.room(bytes.len()).put_tagged(tag, bytes);
    }

    #[inline(never)]
    pub fn displayed(&mut self, tag: Tag, value: &dyn Display) {
        self.blob(tag, value.to_string().as_bytes());
    }

    /// Goes a level deeper, and gives the offset at which that level starts.
    #[inline(never)]
    fn descend(&mut self) -> usize {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            abandon(Ending::TooLarge);
        }
        self.bytes.len()
    }

    #[inline(never)]
    fn open_counted(&mut self, tag: Tag) -> usize {
        let start = self.descend();
        self.room(1).put_counted(tag, 0);
        start
    }

    #[inline(never)]
    fn close_counted(&mut self, start: usize, count: usize) {
        // The count follows the tag.
        let count = (count as u32).to_le_bytes();
        self.bytes[start + 1..][..count.len()].copy_from_slice(&count);
        self.depth -= 1;
    }

    pub(crate) fn each<T>(
        &mut self,
        tag: Tag,
        items: impl Iterator<Item = T>,
        encode: impl Fn(T, &mut Self),
    ) {
        let start = self.open_counted(tag);
        let mut count = 0usize;
        for item in items {
            encode(item, self);
            count = count.wrapping_add(1);
        }
        self.close_counted(start, count);
    }

    pub fn list<'a, T: Data + 'a>(&mut self, items: impl Iterator<Item = &'a T>) {
        self.each(Tag::List, items, T::encode);
    }

    pub fn set<'a, T: Data + 'a>(&mut self, items: impl Iterator<Item = &'a T>) {
        self.each(Tag::Set, items, T::encode);
    }

    pub fn map<'a, K: Data + 'a, V: Data + 'a>(
        &mut self,
        entries: impl Iterator<Item = (&'a K, &'a V)>,
    ) {
        self.each(Tag::Map, entries, |(key, value), output| {
            key.encode(output);
            value.encode(output);
        });
    }

    pub fn ordered(&mut self, encode: &dyn Fn(&mut Self)) {
        encode(self);
    }

    /// Runs `encode`, which writes a set or map, and sorts the entries: their order must not depend
    /// on a hash seed.
    #[inline(never)]
    pub fn sorted(&mut self, encode: &dyn Fn(&mut Self)) {
        let start = self.bytes.len();
        encode(self);
        let written = self.bytes.split_off(start);
        let mut reader = Reader::new(&written);
        let per_entry = if matches!(reader.token(), Some(Token::Map(_))) {
            2
        } else {
            1
        };
        self.bytes
            .put_raw(&written[..written.len() - reader.rest.len()]);
        let entry = || {
            let before = reader.rest;
            skip(&mut reader, per_entry)?;
            Some(&before[..before.len() - reader.rest.len()])
        };
        let mut entries: Vec<_> = std::iter::from_fn(entry).collect();
        entries.sort_unstable();
        for entry in entries {
            self.bytes.put_raw(entry);
        }
    }

    /// Gives the offset at which the content starts.
    #[inline(never)]
    pub(crate) fn open_some(&mut self) -> usize {
        self.options += 1;
        if self.options > MAX_DEPTH + 1 {
            abandon(Ending::TooLarge);
        }
        self.bytes.len()
    }

    #[inline(never)]
    pub(crate) fn close_some(&mut self, start: usize) {
        if matches!(
            Reader::new(&self.bytes[start..]).peek(),
            Some(Tag::Null | Tag::Some)
        ) {
            self.bytes.insert(start, Tag::Some as u8);
        }
        self.options -= 1;
    }

    /// Opens a struct, variant or tuple, which has `count` fields. [`Encoder::close`] follows them.
    #[inline(never)]
    pub fn open(&mut self, is_enum: bool, name: &'static str, layout: Layout, count: usize) {
        if self.bytes.len() == 1 && self.outermost.is_empty() {
            self.outermost = name;
        }
        if is_level(is_enum, layout) {
            self.descend();
        }
        let bytes = self.room(1);
        if is_enum {
            bytes.put_tagged(
                if layout == Layout::Unit {
                    Tag::UnitVariant
                } else {
                    Tag::Variant
                },
                name.as_bytes(),
            );
        }
        match layout {
            Layout::Unit | Layout::Single => {}
            Layout::Tuple => bytes.put_counted(Tag::List, count),
            Layout::Named => {
                bytes.put_tagged(Tag::Record, name.as_bytes());
                bytes.put_u32(count as u32);
            }
        }
    }

    #[inline(never)]
    pub fn label(&mut self, layout: Layout, name: &str) {
        if layout == Layout::Named {
            self.bytes.put_blob(name.as_bytes());
        }
    }

    #[inline(never)]
    pub fn close(&mut self, is_enum: bool, layout: Layout) {
        self.depth -= usize::from(is_level(is_enum, layout));
    }

    /// Turns the value that follows `Ending::Error` into a name and fields.
    #[inline(never)]
    pub(crate) fn name_error(&mut self) {
        let mut value = Reader::new(&self.bytes[1..]);
        let (name, fields) = match value.token() {
            Some(Token::Variant(name)) => (name, value.rest),
            Some(Token::UnitVariant(name) | Token::Record { name, fields: 0 }) => {
                (name, &[Tag::Null as u8][..])
            }
            Some(Token::Record { name, .. }) => (name, &self.bytes[1..]),
            Some(_) if !self.outermost.is_empty() => (self.outermost.as_bytes(), &self.bytes[1..]),
            Some(Token::Text(_) | Token::Null) | None => {
                self.bytes.truncate(1);
                self.bytes.put_blob(b"");
                return self.bytes.put_tag(Tag::Null);
            }
            // A code or a position tells errors apart as well as a variant does.
            Some(_) => (&b"Err"[..], &self.bytes[1..]),
        };
        let mut named = Vec::with_capacity(name.len() + fields.len() + 4);
        named.put_blob(name);
        named.put_raw(fields);
        self.bytes.truncate(1);
        self.bytes.put_raw(&named);
    }
}

/// Whether a struct or variant adds a level of nesting to the value.
fn is_level(is_enum: bool, layout: Layout) -> bool {
    if is_enum {
        layout != Layout::Unit
    } else {
        layout != Layout::Single
    }
}

fn skip(reader: &mut Reader<'_>, values: usize) -> Option<()> {
    (0..values).try_for_each(|_| match reader.token()? {
        Token::List(count) | Token::Set(count) => skip(reader, count),
        Token::Map(count) => skip(reader, 2 * count),
        Token::Record { fields, .. } => {
            (0..fields).try_for_each(|_| reader.blob().and_then(|_| skip(reader, 1)))
        }
        Token::Variant(_) | Token::Some => skip(reader, 1),
        _ => Some(()),
    })
}
