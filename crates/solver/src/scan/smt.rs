//! The answers of z3, z3py and cvc5: a verdict, and the replies that follow it.

use super::Found;
use crate::answer::{Answer, Content, Variable};
use crate::syntax::smt::Reply;
use crate::syntax::{Cursor, python, smt};
use rustc_hash::FxHashSet;
use twinfuzz_value::excerpt;

#[derive(Default)]
pub struct State {
    open: Option<Open>,
    /// The first command that the solver refused.
    error: Option<String>,
}

struct Open {
    line: usize,
    verdict: Verdict,
    variables: Vec<Variable>,
    names: FxHashSet<String>,
    has_model: bool,
    broken: Option<String>,
    /// The first line after the verdict that is no reply.
    unread: Option<String>,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Sat,
    Unsat,
    Unknown,
    /// A model with no verdict before it.
    Unsaid,
}

fn verdict(line: &str) -> Option<(Verdict, usize)> {
    if matches!(
        line,
        "failed to solve" | "failed to prove" | "timeout" | "cvc5 interrupted by timeout."
    ) {
        return Some((Verdict::Unknown, line.len()));
    }
    let (word, after) = line.split_once(' ').unwrap_or((line, ""));
    let verdict = match word {
        "sat" => Verdict::Sat,
        "unsat" => Verdict::Unsat,
        "unknown" => Verdict::Unknown,
        _ => return None,
    };
    (after.is_empty() || after.starts_with(['[', '('])).then_some((verdict, word.len()))
}

/// A line without the words that a script printed before its value, as in `Result: sat`.
fn unlabelled(line: &str) -> &str {
    let end = line
        .find(|c: char| !c.is_ascii_alphanumeric() && c != ' ')
        .unwrap_or(0);
    line[end..]
        .strip_prefix(": ")
        .filter(|_| !line[..end].ends_with(' '))
        .map_or(line, str::trim_start)
}

impl Found {
    /// Reads a verdict or a reply, if one is next.
    pub(super) fn smt(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let text = unlabelled(cursor.rest);
        let label = cursor.rest.len() - text.len();
        if smt::starts_reply(text) && (self.smt.open.is_some() || !text.starts_with("()")) {
            cursor.take(label);
            return self.reply(cursor);
        }
        if python::starts_model(text) || (text.starts_with("[]") && self.smt.open.is_some()) {
            cursor.take(label);
            self.python_model(cursor);
            return true;
        }
        let line = text.split('\n').next().unwrap_or_default().trim_end();
        if let Some((verdict, length)) = verdict(line) {
            self.open_smt(verdict);
            cursor.take(label + length);
            return true;
        }
        if matches!(line, "proved" | "no solution") {
            self.weak.push(Answer {
                line: self.line,
                content: Content::Unsat,
                notes: Vec::new(),
            });
        } else if line.starts_with("(error") && !line.contains("model is not available") {
            self.smt.error.get_or_insert_with(|| line.to_owned());
        }
        if let Some(open) = &mut self.smt.open {
            open.unread.get_or_insert_with(|| excerpt(line));
        }
        false
    }

    fn reply(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let after_unsat = self
            .smt
            .open
            .as_ref()
            .is_some_and(|open| open.verdict == Verdict::Unsat);
        let defines = cursor
            .rest
            .trim_start_matches(['(', ' ', '\r', '\n'])
            .starts_with("define-fun");
        match smt::reply(cursor) {
            // A proof or an empty core.
            _ if after_unsat && !defines => {}
            Ok(Reply::Model(variables)) => self
                .answer_unless(|open| open.has_model)
                .add_model(variables),
            Ok(Reply::Definition(variable)) => {
                let repeats =
                    |open: &Open| open.broken.is_none() && open.names.contains(&variable.name);
                self.answer_unless(repeats).add_model(vec![variable]);
            }
            Ok(Reply::Values(variables)) => {
                let repeats = |open: &Open| {
                    variables
                        .iter()
                        .any(|variable| open.names.contains(&variable.name))
                };
                self.answer_unless(|open| open.verdict == Verdict::Unsaid && repeats(open))
                    .add(variables);
            }
            Ok(Reply::Other) => {}
            Err(misfit) => self.break_off(cursor, misfit.reason),
        }
        true
    }

    fn python_model(&mut self, cursor: &mut Cursor<'_>) {
        let (start, had_other_line_ends) = (cursor.rest, self.had_other_line_ends);
        let open = self.answer_unless(|open| open.has_model);
        open.has_model = true;
        match python::model(cursor) {
            Ok((variables, saw_inner_quote)) => {
                open.add(variables);
                open.notes.extend(saw_inner_quote.then(|| {
                    "A string holds a quote, which z3py does not escape, so its end is a guess: print `model.sexpr()`."
                        .to_owned()
                }));
                let mut strings = start[..start.len() - cursor.rest.len()]
                    .split('"')
                    .skip(1)
                    .step_by(2);
                if had_other_line_ends && strings.any(|string| string.contains('\n')) {
                    let note = "A string holds a line end, which z3py does not escape and the file spells in its own \
                                way. It was read as a line feed: print `model.sexpr()`.";
                    open.notes.push(note.to_owned());
                }
            }
            Err(misfit) => self.break_off(cursor, misfit.reason),
        }
    }

    /// What is left of a model that cannot be parsed is no answer of its own.
    fn break_off(&mut self, cursor: &mut Cursor<'_>, reason: String) {
        self.answer_unless(|_| false).broken.get_or_insert(reason);
        while !cursor.rest.is_empty()
            && verdict(cursor.line().trim()).is_none()
            && !python::starts_model(cursor.rest)
        {
            cursor.take_line();
        }
    }

    /// The answer that is being read, or a new one if that `is_complete`.
    fn answer_unless(&mut self, is_complete: impl FnOnce(&Open) -> bool) -> &mut Open {
        match &self.smt.open {
            Some(open) if open.verdict != Verdict::Unsat && !is_complete(open) => {}
            // Another model after `unknown` is no better than the first.
            Some(open) if open.verdict == Verdict::Unknown => self.open_smt(Verdict::Unknown),
            _ => self.open_smt(Verdict::Unsaid),
        }
        self.smt.open.as_mut().expect("it was just opened")
    }

    fn open_smt(&mut self, verdict: Verdict) {
        self.close_smt();
        let dropped = self.smt.error.as_deref().map(|error| {
            format!(
                "The solver left out a command that it refused, so the model may be spurious: {}",
                excerpt(error)
            )
        });
        self.smt.open = Some(Open {
            line: self.line,
            verdict,
            variables: Vec::new(),
            names: FxHashSet::default(),
            has_model: false,
            broken: None,
            unread: None,
            notes: dropped.into_iter().collect(),
        });
    }

    pub(super) fn close_smt(&mut self) {
        let Some(open) = self.smt.open.take() else {
            return;
        };
        let content = match (open.verdict, open.broken) {
            (Verdict::Unsat, _) => Content::Unsat,
            (Verdict::Unknown, _) => Content::Unusable(
                "the solver answered `unknown` or gave up, and a model after that need not satisfy the query; give \
                 it more time, or bound the quantifiers"
                    .into(),
            ),
            (_, Some(reason)) => Content::Unusable(reason),
            _ if !open.has_model && open.variables.is_empty() => {
                let instead = open.unread.map(|line| format!(", and {line:?} is no model as solvers write one"));
                let instead = instead.unwrap_or_default();
                Content::Unusable(format!(
                    "the solver printed no values{instead}; add `(get-model)` after `(check-sat)`"
                ))
            }
            _ => Content::Model(open.variables),
        };
        self.answers.push(Answer {
            line: open.line,
            content,
            notes: open.notes,
        });
    }
}

impl Open {
    fn add(&mut self, variables: Vec<Variable>) {
        self.variables.extend(
            variables
                .into_iter()
                .filter(|variable| self.names.insert(variable.name.clone())),
        );
    }

    fn add_model(&mut self, variables: Vec<Variable>) {
        self.has_model = true;
        self.add(variables);
    }
}
