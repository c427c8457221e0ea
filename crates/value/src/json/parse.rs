//! Parses text to [`Json`], by recursive descent.
//!
//! serde_json would not do. It refuses the bare `NaN` that Python writes, and it reads big integers
//! only with a feature that would change it for every other crate in the build.

use super::Json;
use twinfuzz_wire::{MAX_BYTES, MAX_DEPTH};

/// The most digits in one number: reading them takes quadratic time.
const MAX_DIGITS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem}")]
pub struct JsonError {
    pub problem: String,
    /// In bytes from the start of the text.
    pub offset: usize,
    /// Whether the text was refused for its size, and may well be valid JSON.
    pub is_limit: bool,
}

impl Json {
    pub fn parse(text: &str) -> Result<Json, JsonError> {
        let (json, length) = Json::parse_prefix(text)?;
        let mut parser = Parser { text, at: length };
        if parser.peek().is_some() {
            return Err(parser.expected("the end"));
        }
        Ok(json)
    }

    /// The first value in `text`, and the number of bytes up to its end.
    pub fn parse_prefix(text: &str) -> Result<(Json, usize), JsonError> {
        let mut parser = Parser { text, at: 0 };
        // The object around an input's arguments, or around an outcome, is no level of theirs.
        let json = parser.value(MAX_DEPTH + 1)?;
        parser.within_size()?;
        Ok((json, parser.at))
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl Parser<'_> {
    fn error(&self, problem: String) -> JsonError {
        JsonError {
            problem,
            offset: self.at,
            is_limit: false,
        }
    }

    fn limit(&self, problem: String) -> JsonError {
        JsonError {
            is_limit: true,
            ..self.error(problem)
        }
    }

    fn expected(&self, what: &str) -> JsonError {
        self.error(match self.text[self.at..].chars().next() {
            Some(found) => format!("expected {what}, found {found:?}"),
            None => format!("expected {what}, but the text ends"),
        })
    }

    fn within_size(&self) -> Result<(), JsonError> {
        if self.at > MAX_BYTES {
            return Err(self.limit(format!(
                "it is larger than the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let count = self.text.as_bytes()[self.at..]
            .iter()
            .take_while(|&&byte| wanted(byte))
            .count();
        self.at += count;
        count
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    /// Parses a value that may nest `levels` deep.
    fn value(&mut self, levels: usize) -> Result<Json, JsonError> {
        self.within_size()?;
        match self.peek() {
            Some(b'[' | b'{') if levels == 0 => Err(self.limit(format!(
                "it is nested deeper than the limit of {MAX_DEPTH} levels"
            ))),
            Some(b'[') => self
                .items(b']', |parser| parser.value(levels - 1))
                .map(Json::List),
            Some(b'{') => self
                .items(b'}', |parser| parser.entry(levels - 1))
                .map(Json::Object),
            Some(b'"') => self.string().map(Json::Text),
            _ if self.eat("null") => Ok(Json::Null),
            _ if self.eat("true") => Ok(Json::Bool(true)),
            _ if self.eat("false") => Ok(Json::Bool(false)),
            _ => self.number(),
        }
    }

    fn items<T>(
        &mut self,
        close: u8,
        item: impl Fn(&mut Self) -> Result<T, JsonError>,
    ) -> Result<Vec<T>, JsonError> {
        self.at += 1;
        let mut items = Vec::new();
        while self.peek() != Some(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("',' or '{}'", char::from(close))));
            }
            items.push(item(self)?);
        }
        self.at += 1;
        Ok(items)
    }

    fn entry(&mut self, levels: usize) -> Result<(String, Json), JsonError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        if self.peek() != Some(b':') {
            return Err(self.expected("':'"));
        }
        self.at += 1;
        Ok((key, self.value(levels)?))
    }

    /// Finds the end of a string, and leaves its escapes to serde_json.
    fn string(&mut self) -> Result<String, JsonError> {
        let start = self.at;
        self.at += 1;
        let mut escaped = false;
        loop {
            self.skip(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
            if self.eat("\"") {
                break;
            }
            if !self.eat("\\") {
                return Err(self.expected("the closing '\"'"));
            }
            escaped = true;
            let _ = self.eat("\"") || self.eat("\\");
        }
        let quoted = &self.text[start..self.at];
        if !escaped {
            return Ok(quoted[1..quoted.len() - 1].to_owned());
        }
        serde_json::from_str(quoted).map_err(|_| JsonError {
            problem: "this text has an unknown escape or half of a surrogate pair".into(),
            offset: start,
            is_limit: false,
        })
    }

    fn digits(&mut self) -> Result<(), JsonError> {
        match self.skip(|byte| byte.is_ascii_digit()) {
            0 => Err(self.expected("a digit")),
            1..=MAX_DIGITS => Ok(()),
            _ => Err(self.limit(format!(
                "a number is longer than the limit of {MAX_DIGITS} digits"
            ))),
        }
    }

    fn number(&mut self) -> Result<Json, JsonError> {
        let start = self.at;
        if !(self.eat("NaN") || self.eat("Infinity") || self.eat("-Infinity")) {
            if !self.eat("-") && !self.text[start..].starts_with(|c: char| c.is_ascii_digit()) {
                return Err(self.expected("a JSON value"));
            }
            if !self.eat("0") {
                self.digits()?;
            }
            if self.eat(".") {
                self.digits()?;
            }
            if self.eat("e") || self.eat("E") {
                let _ = self.eat("+") || self.eat("-");
                self.digits()?;
            }
        }
        Ok(Json::Number(self.text[start..self.at].to_owned()))
    }
}
