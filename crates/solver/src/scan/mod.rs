//! Finds the answers in a prover's output, among whatever else it printed.

mod decoration;
mod lean;
mod smt;

use crate::answer::{Answer, Content};
use crate::limits::{MAX_ANSWERS, Refusable};
use crate::syntax;
use crate::syntax::Cursor;
use crate::term::{Node, Term};
use decoration::Plain;
use twinfuzz_value::Json;

/// At least one, if only to say that there is none.
pub fn answers(text: &str) -> Vec<Answer> {
    let Plain {
        text: plain,
        had_other_line_ends,
    } = decoration::removed(text);
    let mut found = Found {
        had_other_line_ends,
        ..Found::default()
    };
    found.scan(&plain, None);
    found.close_smt();
    let Found {
        mut answers, weak, ..
    } = found;
    if answers.is_empty() {
        answers = weak;
    }
    if answers.is_empty() || answers.len() > MAX_ANSWERS {
        let reason = match plain.lines().map(str::trim).find(|line| !line.is_empty()) {
            _ if !answers.is_empty() => {
                format!("it holds more than the limit of {MAX_ANSWERS} answers")
            }
            Some(first) => format!(
                "it holds neither JSON inputs nor a model from z3, cvc5 or Lean; it starts with {:?}",
                twinfuzz_value::excerpt(first)
            ),
            None => "it is empty; the solver may have failed, or printed to stderr".into(),
        };
        return vec![Answer {
            line: 1,
            content: Content::Unusable(reason),
            notes: Vec::new(),
        }];
    }
    answers
}

#[derive(Default)]
struct Found {
    answers: Vec<Answer>,
    /// What is an answer only where there is no other: a bare value, or a word that may be an `echo`.
    weak: Vec<Answer>,
    line: usize,
    had_other_line_ends: bool,
    smt: smt::State,
}

impl Found {
    /// `line` is given for the text of a message, which has no lines of its own in the file.
    fn scan(&mut self, text: &str, line: Option<usize>) {
        let (mut cursor, mut counted, mut lines) = (Cursor::new(text), 0, 1);
        let mut starts_message = true;
        while self.answers.len().max(self.weak.len()) <= MAX_ANSWERS {
            let indented = cursor.skip_space().ends_with([' ', '\t']);
            if cursor.rest.is_empty() {
                return;
            }
            let at = text.len() - cursor.rest.len();
            lines += text[counted..at].matches('\n').count();
            (counted, self.line) = (at, line.unwrap_or(lines));
            starts_message |= lean::skip_info_prefix(&mut cursor);
            let known = self.smt(&mut cursor)
                || ((starts_message || !indented) && self.printed_value(&mut cursor))
                || self.tactic(&mut cursor);
            starts_message = !known && starts_message && self.bare_value(&mut cursor);
            if !known && !starts_message || text.len() - cursor.rest.len() == at {
                cursor.take_line();
            }
        }
    }

    fn push(&mut self, content: Refusable<Content>, notes: Vec<String>) {
        self.close_smt();
        let content = content.unwrap_or_else(|misfit| Content::Unusable(misfit.reason));
        self.answers.push(Answer {
            line: self.line,
            content,
            notes,
        });
    }

    /// What `#eval` prints of a structure, and the messages of `lean --json`.
    fn printed_value(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let start = cursor.rest;
        if syntax::lean::starts_structure(start) {
            let content = syntax::lean::value(cursor).map(Content::Value);
            self.push(
                content,
                lean::notes_on_floats(&start[..start.len() - cursor.rest.len()]),
            );
        } else if start
            .strip_prefix('{')
            .is_some_and(|inside| inside.trim_start().starts_with('"'))
        {
            let parsed = Json::parse_prefix(start);
            cursor.take(
                parsed
                    .as_ref()
                    .map_or_else(|error| error.offset, |(_, length)| *length),
            );
            match parsed {
                Ok((json, _)) => match lean::message(&json) {
                    Some(message) => self.scan(message, Some(self.line)),
                    None => self.push(Ok(Content::Json(json)), Vec::new()),
                },
                Err(error) => self.push(
                    Ok(Content::Unusable(format!("the JSON is malformed: {error}"))),
                    Vec::new(),
                ),
            }
        } else {
            return false;
        }
        cursor.take_line();
        true
    }

    /// A tuple or a lone argument from `#eval`, which stands on lines of its own.
    fn bare_value(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let start = cursor.rest;
        let block = lean::indented_block(start);
        let value: Option<Term> = match syntax::lean::whole_value(block) {
            Ok(value) => Some(value),
            Err(misfit) if misfit.reason.contains("limit") => {
                Some(Node::Unreadable(misfit.reason).into())
            }
            Err(_) => None,
        };
        // Any line of words reads as a constructor and its arguments.
        let is_prose = |name: &str| {
            name.starts_with(char::is_alphabetic) && !name.contains('.') && name != "some"
        };
        let value = value.filter(|value| {
            value
                .as_apply()
                .is_none_or(|(name, _)| !is_prose(name) || block == "none")
        });
        let Some(value) = value.filter(|_| !block.starts_with("(error")) else {
            return false;
        };
        cursor.take(block.len());
        self.weak.push(Answer {
            line: self.line,
            content: Content::Value(value),
            notes: lean::notes_on_floats(block),
        });
        true
    }
}
