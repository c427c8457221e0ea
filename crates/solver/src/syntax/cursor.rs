//! A position in a solver's output, which enforces the limits on what is parsed from it.

use crate::limits::{MAX_TERMS, Refusable, refuse, within_nesting};
use twinfuzz_value::excerpt;

/// The cursor only moves forward, even after a refusal, so that reading a file takes linear time.
pub struct Cursor<'a> {
    pub rest: &'a str,
    /// How many terms are open.
    pub depth: usize,
    /// Whether a term was refused for its size, and not because it is malformed.
    pub met_limit: bool,
    terms: usize,
}

/// Refuses a model in which the printer put `...` or `⋯` for a part.
pub fn elided<T>() -> Refusable<T> {
    refuse(
        "the printer left part of the model out; print it in full, with `print(model.sexpr())` in \
         z3py or `set_option pp.maxSteps 1000000` and `pp.deepTerms true` in Lean",
    )
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            rest: text,
            depth: 0,
            met_limit: false,
            terms: 0,
        }
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// The rest of the line, without its end.
    pub fn line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
    }

    pub fn take_line(&mut self) -> &'a str {
        let line = self.take(self.line().len());
        self.eat_here("\n");
        line
    }

    pub fn skip_space(&mut self) -> &'a str {
        self.take_while(char::is_whitespace)
    }

    /// What has been taken since `rest` was `start`.
    pub fn taken_since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// Takes `token` if it is next, with no space before it.
    pub fn eat_here(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Skips space, and takes `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        self.eat_here(token)
    }

    pub fn expect(&mut self, token: &str) -> Refusable<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.unexpected(&format!("`{token}`"))
        }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Refusable<T> {
        match self.line() {
            _ if self.rest.is_empty() => {
                refuse("the output is cut off in the middle of a model; save all of it")
            }
            line if ["...", "⋯", "…"].iter().any(|mark| line.starts_with(mark)) => elided(),
            line => refuse(format!(
                "expected {wanted}, found {:?}; the output may be cut off",
                excerpt(line)
            )),
        }
    }

    /// Parses one term, which may hold others.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Refusable<T>) -> Refusable<T> {
        self.terms += 1;
        self.check_limits().inspect_err(|_| self.met_limit = true)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn check_limits(&self) -> Refusable<()> {
        if self.terms > MAX_TERMS {
            return refuse(format!(
                "the output has more than the limit of {MAX_TERMS} terms"
            ));
        }
        within_nesting(self.depth + 1)
    }

    /// Parses items with commas between them, and then `close`.
    pub fn separated<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Refusable<T>,
    ) -> Refusable<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.unexpected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
