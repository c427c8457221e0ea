//! Walks a TOML file so that every error shows its line.

use num_bigint::BigInt;
use std::fmt::Display;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use twinfuzz_base::error::{Error, Result, suggestion};

/// The keys of the top of the file. TOML puts one inside a table if it is written after it, which
/// is a common mistake.
pub const TOP_KEYS: [&str; 6] = [
    "format",
    "upstream",
    "port",
    "functions",
    "assume",
    "ensure",
];
/// How many chars of its line an error shows.
const SHOWN_CHARS: usize = 200;

/// A line of a manifest, kept for errors that only show once the sides are built.
#[derive(Clone, Debug)]
pub struct ManifestLine {
    file: String,
    number: usize,
    text: String,
}

impl ManifestLine {
    pub fn error(&self, problem: impl Display) -> Error {
        let problem = format!("{problem}\n  {} | {}", self.number, self.text);
        Error::Malformed {
            file: self.file.clone(),
            line: self.number,
            problem,
        }
    }
}

pub struct Document<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

/// A value with its key.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    offset: usize,
    pub value: &'a DeValue<'a>,
}

impl<'a> Document<'a> {
    pub fn parse(&self) -> Result<DeValue<'a>> {
        let table = DeTable::parse(self.text).map_err(|error| {
            self.line(error.span().map_or(0, |span| span.start))
                .error(format!("not valid TOML: {}", error.message()))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub fn top(&'a self, value: &'a DeValue<'a>) -> Node<'a> {
        Node {
            document: self,
            key: "the manifest",
            offset: 0,
            value,
        }
    }

    /// The line that has the byte at `offset`.
    fn line(&self, offset: usize) -> ManifestLine {
        let before = self.text.bytes().take(offset);
        let index = before.filter(|&byte| byte == b'\n').count();
        let text = self.text.lines().nth(index).unwrap_or_default().trim();
        ManifestLine {
            file: self.file.to_owned(),
            number: index + 1,
            text: text.chars().take(SHOWN_CHARS).collect(),
        }
    }
}

impl<'a> Node<'a> {
    pub fn line(self) -> ManifestLine {
        self.document.line(self.offset)
    }

    pub fn error(self, problem: impl Display) -> Error {
        self.line().error(problem)
    }

    pub fn expected(self, wanted: &str) -> Error {
        self.error(format!("`{}` must be {wanted}", self.key))
    }

    /// The entries of a table, in the order written.
    pub fn entries(self) -> Result<Vec<Self>> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        let mut entries = Vec::new();
        for (key, value) in table.iter() {
            entries.push(Self {
                key: key.get_ref(),
                offset: key.span().start,
                value: value.get_ref(),
                ..self
            });
        }
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// The values of a table that may have only these keys.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut fields = [None; N];
        for entry in self.entries()? {
            let at = keys
                .iter()
                .position(|key| *key == entry.key)
                .ok_or_else(|| entry.unknown(self.key, &keys))?;
            fields[at] = Some(entry);
        }
        Ok(fields)
    }

    /// The error for this key, which `table` does not have among its `keys`.
    pub fn unknown(self, table: &str, keys: &[&str]) -> Error {
        let hint = if TOP_KEYS.contains(&self.key) {
            format!(
                "; `{}` belongs at the top of the file, before the first [table]",
                self.key
            )
        } else {
            suggestion(self.key, keys)
        };
        // Only "the manifest" has a space, and it is no key.
        let table = if table.contains(' ') {
            table.to_owned()
        } else {
            format!("`{table}`")
        };
        self.error(format!("unknown key `{}` in {table}{hint}", self.key))
    }

    /// The elements of an array; any other value stands for an array of itself.
    pub fn items(self) -> Vec<Self> {
        let item = |item: &'a Spanned<DeValue<'a>>| Self {
            offset: item.span().start,
            value: item.get_ref(),
            ..self
        };
        self.value
            .as_array()
            .map_or_else(|| vec![self], |items| items.iter().map(item).collect())
    }

    pub fn text(self) -> Result<String> {
        let text = self
            .value
            .as_str()
            .ok_or_else(|| self.expected("text in quotes"))?;
        Ok(text.replace("\r\n", "\n"))
    }

    /// Text that is not blank.
    pub fn words(self) -> Result<String> {
        let text = self.text()?.trim().to_owned();
        if text.is_empty() {
            return Err(self.expected("filled in"));
        }
        Ok(text)
    }

    pub fn list_of_words(self) -> Result<Vec<String>> {
        self.items().into_iter().map(Self::words).collect()
    }

    /// An integer of any size. It may be in quotes, as other TOML readers stop at 64 bits.
    pub fn as_integer(self) -> Option<BigInt> {
        match self.value {
            DeValue::Integer(integer) => {
                BigInt::parse_bytes(integer.as_str().as_bytes(), integer.radix())
            }
            DeValue::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn number(self) -> Result<f64> {
        let number = match self.value {
            DeValue::Float(float) => float.as_str().parse().ok(),
            _ => self
                .as_integer()
                .and_then(|integer| num_traits::ToPrimitive::to_f64(&integer)),
        };
        number
            .filter(|number| !number.is_nan())
            .ok_or_else(|| self.expected("a number"))
    }

    pub fn count(self) -> Result<usize> {
        let count = self
            .as_integer()
            .and_then(|integer| integer.try_into().ok());
        count.ok_or_else(|| self.expected("a whole number, 0 or more"))
    }
}
