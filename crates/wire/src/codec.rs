//! The binary form of inputs and outcomes. [`Put`] writes it, and [`Reader`] reads it.
//!
//! A value is a [`Tag`] and its content; numbers are little-endian, counts and lengths `u32`. An
//! input is the side's arguments, one after another, laid out by that side's own shape: a record is
//! a [`Tag::Tuple`] of its fields in the side's order, and an enum is a [`Tag::Choice`].
//!
//! An outcome is an [`Ending`] and then values. A call that returned `[true, "a"]` gives:
//!
//! ```text
//! 00        08 02 00 00 00   02     06 01 00 00 00 61
//! Returned  List of 2        True   Text of 1 byte
//! ```

/// The most bytes that one input or one outcome may take.
pub const MAX_BYTES: usize = 16 << 20;
/// The deepest nesting of one input or outcome.
pub const MAX_DEPTH: usize = 128;

/// The first byte of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    /// `None` and `()`.
    Null,
    False,
    True,
    /// An `i64`.
    Int,
    /// An integer outside `i64`: a sign byte (1 is negative), then its magnitude as a blob without
    /// high zeros.
    BigInt,
    /// The bits of an `f64`.
    Float,
    /// A blob of UTF-8.
    Text,
    Bytes,
    /// A count, then the elements. Outcomes use it for every sequence, tuples too.
    List,
    Set,
    /// A count, then keys and values in turn.
    Map,
    /// The type's name, a count, then names and values in turn.
    Record,
    /// A name.
    UnitVariant,
    /// A name, then the payload: one value, a list of several, or a record.
    Variant,
    /// Wraps the content of an option only where that content is itself an option or `Null`.
    Some,
    /// Outcomes only: a decimal or a fraction as text (`1.50`, `-1/3`), which also compares as a
    /// number.
    Decimal,
    /// Inputs only: an argument that is left out, so that its default applies.
    Absent,
    /// Inputs only: a count, then the elements.
    Tuple,
    /// Inputs only: the index of a variant, then its payload if it has one.
    Choice,
    /// Inputs only: it starts a [`sequence`](crate::sequence), and within one it stands for an
    /// argument that earlier steps have built.
    Object,
}

/// Every tag, at the index of its byte.
const TAGS: [Tag; 20] = {
    use Tag::*;
    [
        Null,
        False,
        True,
        Int,
        BigInt,
        Float,
        Text,
        Bytes,
        List,
        Set,
        Map,
        Record,
        UnitVariant,
        Variant,
        Some,
        Decimal,
        Absent,
        Tuple,
        Choice,
        Object,
    ]
};

/// The first byte of an outcome. A failure's message is no part of the outcome, so that two
/// outcomes that agree can have equal bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Ending {
    /// The value, then each watched argument as the call left it, then a list of facets if the call
    /// asked for them.
    Returned,
    /// An exception or `Err`: the name of its class or variant (empty if it is opaque), its fields
    /// (`Null` if it has none), then each watched argument.
    Error,
    /// As `Error`, for one that agrees with nothing, such as `NameError`.
    Defect,
    /// As `Error`, for a `TypeError` or `AttributeError` that no `raise` statement made.
    Accident,
    /// As `Error`, without arguments: a constructor or validator raised it before the call. If
    /// upstream's did, the input is outside the domain.
    Refused,
    Panic,
    /// A panic that a build without overflow checks would not have.
    OverflowPanic,
    /// A name follows: that of the exception which stands for the crash (`SystemExit`,
    /// `RecursionError`), or an empty one.
    Crash,
    /// The call ran out of time, or a mutant ran out of fuel.
    Timeout,
    Memory,
    /// An outcome past [`MAX_BYTES`] or [`MAX_DEPTH`], such as a cycle or an endless generator.
    TooLarge,
    /// No outcome: an argument's type cannot hold the input, so that is outside the domain.
    Unbuildable,
    /// No outcome: the result is of a type that cannot be compared.
    Unsupported,
    /// The outcomes of the steps of a [`sequence`](crate::sequence) follow.
    Sequence,
    /// As `Crash`, for a call that a sanitizer stopped because its behaviour is undefined.
    Undefined,
}

impl Ending {
    /// How an encoded outcome ended. It is `None` for the empty outcome of a side that did not run.
    #[inline]
    pub fn of(outcome: &[u8]) -> Option<Self> {
        use Ending::*;
        const ALL: [Ending; 15] = [
            Returned,
            Error,
            Defect,
            Accident,
            Refused,
            Panic,
            OverflowPanic,
            Crash,
            Timeout,
            Memory,
            TooLarge,
            Unbuildable,
            Unsupported,
            Sequence,
            Undefined,
        ];
        ALL.get(usize::from(*outcome.first()?)).copied()
    }

    /// Tells the panic of an overflow check from any other. Rust gives the cause only in the
    /// message. Division is not listed, because every build checks it for overflow.
    pub fn of_panic(message: &str) -> Self {
        const CHECKED: [&str; 6] = [
            "add",
            "subtract",
            "multiply",
            "negate",
            "shift left",
            "shift right",
        ];
        let operation = message
            .strip_prefix("attempt to ")
            .and_then(|rest| rest.split_once(" with overflow"));
        match operation {
            Some((operation, _)) if CHECKED.contains(&operation) => Self::OverflowPanic,
            _ => Self::Panic,
        }
    }

    /// Whether an error's name and fields follow it.
    #[inline]
    pub fn is_error(self) -> bool {
        matches!(
            self,
            Self::Error | Self::Defect | Self::Accident | Self::Refused
        )
    }

    /// Whether the call came to a value, an error or a panic.
    #[inline]
    pub fn is_answer(self) -> bool {
        (self as u8) < Self::Crash as u8
    }
}

/// Appends values to a buffer.
pub trait Put {
    fn put_raw(&mut self, bytes: &[u8]);

    #[inline]
    fn put_tag(&mut self, tag: Tag) {
        self.put_raw(&[tag as u8]);
    }

    #[inline]
    fn put_ending(&mut self, ending: Ending) {
        self.put_raw(&[ending as u8]);
    }

    #[inline]
    fn put_u32(&mut self, number: u32) {
        self.put_raw(&number.to_le_bytes());
    }

    /// A length and the bytes, with no tag: the form of names.
    #[inline]
    fn put_blob(&mut self, bytes: &[u8]) {
        self.put_u32(bytes.len() as u32);
        self.put_raw(bytes);
    }

    /// Opens a list, set, map, tuple or choice.
    #[inline]
    fn put_counted(&mut self, tag: Tag, count: usize) {
        let [a, b, c, d] = (count as u32).to_le_bytes();
        self.put_raw(&[tag as u8, a, b, c, d]);
    }

    /// Text, bytes, a decimal or the name of a variant.
    #[inline]
    fn put_tagged(&mut self, tag: Tag, bytes: &[u8]) {
        self.put_counted(tag, bytes.len());
        self.put_raw(bytes);
    }

    #[inline]
    fn put_bool(&mut self, value: bool) {
        self.put_tag(if value { Tag::True } else { Tag::False });
    }

    /// A tag and eight bytes, in one write.
    #[inline]
    fn put_word(&mut self, tag: Tag, word: [u8; 8]) {
        let mut token = [tag as u8; 9];
        token[1..].copy_from_slice(&word);
        self.put_raw(&token);
    }

    #[inline]
    fn put_i64(&mut self, value: i64) {
        self.put_word(Tag::Int, value.to_le_bytes());
    }

    #[inline]
    fn put_i128(&mut self, value: i128) {
        match i64::try_from(value) {
            Ok(small) => self.put_i64(small),
            Err(_) => self.put_magnitude(value < 0, &value.unsigned_abs().to_le_bytes()),
        }
    }

    /// An integer outside `i64`.
    fn put_magnitude(&mut self, negative: bool, magnitude: &[u8]) {
        let used = magnitude
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        self.put_raw(&[Tag::BigInt as u8, u8::from(negative)]);
        self.put_blob(&magnitude[..used]);
    }

    /// Writes every NaN as the same one, so that two NaNs have equal bytes.
    #[inline]
    fn put_float(&mut self, value: f64) {
        let canonical = if value.is_nan() { f64::NAN } else { value };
        self.put_word(Tag::Float, canonical.to_le_bytes());
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_raw(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// One tag with its immediate content; the elements of a container follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Null,
    Bool(bool),
    Int(i64),
    BigInt { negative: bool, magnitude: &'a [u8] },
    Float(f64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    List(usize),
    Set(usize),
    Map(usize),
    Record { name: &'a [u8], fields: usize },
    UnitVariant(&'a [u8]),
    Variant(&'a [u8]),
    Some,
    Decimal(&'a [u8]),
    Absent,
    Tuple(usize),
    Choice(usize),
}

/// Reads from the front of a buffer. Every method gives `None` on malformed bytes.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*head)
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn blob(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()? as usize;
        let (head, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(head)
    }

    /// Reads a number of elements. Each element takes at least a byte, so a larger count than the
    /// bytes that remain is refused before a caller reserves memory for it.
    #[inline]
    fn count(&mut self) -> Option<usize> {
        let count = self.u32()? as usize;
        (count <= self.rest.len()).then_some(count)
    }

    #[inline]
    pub fn peek(&self) -> Option<Tag> {
        TAGS.get(usize::from(*self.rest.first()?)).copied()
    }

    #[inline]
    pub fn token(&mut self) -> Option<Token<'a>> {
        let tag = self.peek()?;
        self.rest = &self.rest[1..];
        Some(match tag {
            Tag::Null => Token::Null,
            Tag::False => Token::Bool(false),
            Tag::True => Token::Bool(true),
            Tag::Int => Token::Int(i64::from_le_bytes(self.array()?)),
            Tag::BigInt => Token::BigInt {
                negative: self.byte()? == 1,
                magnitude: self.blob()?,
            },
            Tag::Float => Token::Float(f64::from_le_bytes(self.array()?)),
            Tag::Text => Token::Text(self.blob()?),
            Tag::Bytes => Token::Bytes(self.blob()?),
            Tag::List => Token::List(self.count()?),
            Tag::Set => Token::Set(self.count()?),
            Tag::Map => Token::Map(self.count()?),
            Tag::Record => Token::Record {
                name: self.blob()?,
                fields: self.count()?,
            },
            Tag::UnitVariant => Token::UnitVariant(self.blob()?),
            Tag::Variant => Token::Variant(self.blob()?),
            Tag::Some => Token::Some,
            Tag::Decimal => Token::Decimal(self.blob()?),
            Tag::Absent => Token::Absent,
            Tag::Tuple => Token::Tuple(self.count()?),
            Tag::Choice => Token::Choice(self.u32()? as usize),
            Tag::Object => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tag_and_ending_is_read_as_it_was_written() {
        for (byte, tag) in TAGS.into_iter().enumerate() {
            assert_eq!(tag as usize, byte);
        }
        for byte in 0..=Ending::Undefined as u8 {
            assert_eq!(Ending::of(&[byte]).map(|ending| ending as u8), Some(byte));
        }
    }

    #[test]
    fn the_example_of_the_module_is_true() {
        let mut bytes = Vec::new();
        bytes.put_ending(Ending::Returned);
        bytes.put_counted(Tag::List, 2);
        bytes.put_bool(true);
        bytes.put_tagged(Tag::Text, b"a");
        assert_eq!(bytes, [0, 8, 2, 0, 0, 0, 2, 6, 1, 0, 0, 0, 0x61]);
    }

    #[test]
    fn only_an_integer_outside_i64_is_big() {
        let mut bytes = Vec::new();
        bytes.put_i128(i64::MIN.into());
        bytes.put_i128(-(1 << 64));
        let mut reader = Reader::new(&bytes);
        assert_eq!(reader.token(), Some(Token::Int(i64::MIN)));
        let magnitude = &[0, 0, 0, 0, 0, 0, 0, 0, 1];
        assert_eq!(
            reader.token(),
            Some(Token::BigInt {
                negative: true,
                magnitude
            })
        );
    }

    #[test]
    fn a_count_beyond_the_buffer_is_malformed() {
        let mut bytes = Vec::new();
        bytes.put_counted(Tag::List, 2);
        bytes.put_tag(Tag::Null);
        assert_eq!(Reader::new(&bytes).token(), None);
    }

    #[test]
    fn an_overflow_in_division_is_an_ordinary_panic() {
        assert_eq!(
            Ending::of_panic("attempt to add with overflow"),
            Ending::OverflowPanic
        );
        assert_eq!(
            Ending::of_panic("attempt to divide with overflow"),
            Ending::Panic
        );
    }
}
