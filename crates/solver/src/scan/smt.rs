//! Finds the answers of z3, z3py and cvc5.
//!
//! An answer is a status (`sat`, `unsat` or `unknown`) and the replies that follow it. It stays
//! pending until the next one begins, because several replies to `get-value` may add to it.

use super::Scanner;
use crate::answer::{Answer, Content, Variable};
use crate::syntax::smt::Reply;
use crate::syntax::{Cursor, python, smt};
use rustc_hash::FxHashSet;
use twinfuzz_value::excerpt;

const INNER_QUOTE_NOTE: &str = "A string holds a quote, which z3py does not escape, so its end is \
                                a guess: print `model.sexpr()`.";
const LINE_END_NOTE: &str = "A string holds a line end, which z3py does not escape and the file \
                             spells in its own way. It was read as a line feed: print \
                             `model.sexpr()`.";
const UNKNOWN_REASON: &str = "the solver answered `unknown` or gave up, and a model after that \
                              need not satisfy the query; give it more time, or bound the \
                              quantifiers";

#[derive(Default)]
pub struct State {
    pending: Option<Pending>,
    /// The first command that the solver refused.
    error: Option<String>,
}

/// The answer that is being read.
struct Pending {
    line: usize,
    status: Status,
    variables: Vec<Variable>,
    /// The names in `variables`. The first value for a name is the one that is kept.
    names: FxHashSet<String>,
    /// Whether a whole model was read, which may be empty, and not only replies to `get-value`.
    has_model: bool,
    /// Why one of its replies could not be parsed.
    broken: Option<String>,
    /// The first line after the status that is no reply.
    unread: Option<String>,
    notes: Vec<String>,
}

/// What the solver answered to `check-sat`.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Sat,
    Unsat,
    Unknown,
    /// A model came with no status before it.
    NotPrinted,
}

/// The status that starts `line`, and its length in bytes. A model may follow it on that line.
fn parse_status(line: &str) -> Option<(Status, usize)> {
    if matches!(
        line,
        "failed to solve" | "failed to prove" | "timeout" | "cvc5 interrupted by timeout."
    ) {
        return Some((Status::Unknown, line.len()));
    }
    let (word, after) = line.split_once(' ').unwrap_or((line, ""));
    let status = match word {
        "sat" => Status::Sat,
        "unsat" => Status::Unsat,
        "unknown" => Status::Unknown,
        _ => return None,
    };
    if !after.is_empty() && !after.starts_with(['[', '(']) {
        return None;
    }
    Some((status, word.len()))
}

/// A line without the words that a script printed before its value, as in `Result: sat`.
fn unlabelled(line: &str) -> &str {
    let end = line
        .find(|c: char| !c.is_ascii_alphanumeric() && c != ' ')
        .unwrap_or(0);
    match line[end..].strip_prefix(": ") {
        // With a space before the colon, it is one of Lean's hypotheses.
        Some(value) if !line[..end].ends_with(' ') => value.trim_start(),
        _ => line,
    }
}

impl Scanner {
    /// Reads a status or a reply, if one is next.
    pub(super) fn smt(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let text = unlabelled(cursor.rest);
        let label = cursor.rest.len() - text.len();
        if smt::starts_reply(text) && (self.smt.pending.is_some() || !text.starts_with("()")) {
            cursor.take(label);
            return self.reply(cursor);
        }
        if python::starts_model(text) || (text.starts_with("[]") && self.smt.pending.is_some()) {
            cursor.take(label);
            self.python_model(cursor);
            return true;
        }
        let line = text.split('\n').next().unwrap_or_default().trim_end();
        if let Some((status, length)) = parse_status(line) {
            self.open_smt(status);
            cursor.take(label + length);
            return true;
        }
        if matches!(line, "proved" | "no solution") {
            // z3py's `prove` and `solve` print these, but so may anything else.
            self.push_fallback(Content::Unsat, Vec::new());
        } else if line.starts_with("(error") && !line.contains("model is not available") {
            self.smt.error.get_or_insert_with(|| line.to_owned());
        }
        if let Some(pending) = &mut self.smt.pending {
            pending.unread.get_or_insert_with(|| excerpt(line));
        }
        false
    }

    fn reply(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let after_unsat = self
            .smt
            .pending
            .as_ref()
            .is_some_and(|pending| pending.status == Status::Unsat);
        let defines = cursor
            .rest
            .trim_start_matches(['(', ' ', '\r', '\n'])
            .starts_with("define-fun");
        match smt::reply(cursor) {
            // What follows `unsat` is a proof or an empty core.
            _ if after_unsat && !defines => {}
            Ok(Reply::Model(variables)) => self
                .answer_unless(|pending| pending.has_model)
                .add_model(variables),
            Ok(Reply::Definition(variable)) => {
                let repeats = |pending: &Pending| {
                    pending.broken.is_none() && pending.names.contains(&variable.name)
                };
                self.answer_unless(repeats).add_model(vec![variable]);
            }
            Ok(Reply::Values(variables)) => {
                let repeats = |pending: &Pending| {
                    variables
                        .iter()
                        .any(|variable| pending.names.contains(&variable.name))
                };
                self.answer_unless(|pending| {
                    pending.status == Status::NotPrinted && repeats(pending)
                })
                .add(variables);
            }
            Ok(Reply::Other) => {}
            Err(misfit) => self.break_off(cursor, misfit.reason),
        }
        true
    }

    fn python_model(&mut self, cursor: &mut Cursor<'_>) {
        let start = cursor.rest;
        let had_other_line_ends = self.had_other_line_ends;
        let pending = self.answer_unless(|pending| pending.has_model);
        pending.has_model = true;
        match python::model(cursor) {
            Ok(model) => {
                pending.add(model.variables);
                if model.has_inner_quote {
                    pending.notes.push(INNER_QUOTE_NOTE.into());
                }
                let mut strings = cursor.taken_since(start).split('"').skip(1).step_by(2);
                if had_other_line_ends && strings.any(|string| string.contains('\n')) {
                    pending.notes.push(LINE_END_NOTE.into());
                }
            }
            Err(misfit) => self.break_off(cursor, misfit.reason),
        }
    }

    /// Marks the pending answer as broken, and skips to the next one, so that what is left of its
    /// model is not taken for an answer.
    fn break_off(&mut self, cursor: &mut Cursor<'_>, reason: String) {
        self.answer_unless(|_| false).broken.get_or_insert(reason);
        while !cursor.rest.is_empty()
            && parse_status(cursor.line().trim()).is_none()
            && !python::starts_model(cursor.rest)
        {
            cursor.take_line();
        }
    }

    /// The pending answer; or a new one, if there is none that can take more or if it
    /// `is_complete`.
    fn answer_unless(&mut self, is_complete: impl FnOnce(&Pending) -> bool) -> &mut Pending {
        match &self.smt.pending {
            Some(pending) if pending.status != Status::Unsat && !is_complete(pending) => {}
            // Another model after `unknown` is no better than the first.
            Some(pending) if pending.status == Status::Unknown => self.open_smt(Status::Unknown),
            _ => self.open_smt(Status::NotPrinted),
        }
        self.smt.pending.as_mut().expect("it was just opened")
    }

    fn open_smt(&mut self, status: Status) {
        self.close_smt();
        let dropped = self.smt.error.as_deref().map(|error| {
            format!(
                "The solver left out a command that it refused, so the model may be spurious: {}",
                excerpt(error)
            )
        });
        self.smt.pending = Some(Pending {
            line: self.line,
            status,
            variables: Vec::new(),
            names: FxHashSet::default(),
            has_model: false,
            broken: None,
            unread: None,
            notes: dropped.into_iter().collect(),
        });
    }

    /// Ends the pending answer, if there is one.
    pub(super) fn close_smt(&mut self) {
        let Some(pending) = self.smt.pending.take() else {
            return;
        };
        let content = match (pending.status, pending.broken) {
            (Status::Unsat, _) => Content::Unsat,
            (Status::Unknown, _) => Content::Unusable(UNKNOWN_REASON.into()),
            (_, Some(reason)) => Content::Unusable(reason),
            _ if !pending.has_model && pending.variables.is_empty() => {
                let instead = match pending.unread {
                    Some(line) => format!(", and {line:?} is no model as solvers write one"),
                    None => String::new(),
                };
                Content::Unusable(format!(
                    "the solver printed no values{instead}; add `(get-model)` after `(check-sat)`"
                ))
            }
            _ => Content::Model(pending.variables),
        };
        self.answers.push(Answer {
            line: pending.line,
            content,
            notes: pending.notes,
        });
    }
}

impl Pending {
    fn add(&mut self, variables: Vec<Variable>) {
        for variable in variables {
            if self.names.insert(variable.name.clone()) {
                self.variables.push(variable);
            }
        }
    }

    fn add_model(&mut self, variables: Vec<Variable>) {
        self.has_model = true;
        self.add(variables);
    }
}
