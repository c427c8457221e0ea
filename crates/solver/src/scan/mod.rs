//! Finds the answers in a solver's output, among whatever else it printed.
//!
//! The file does not say which solver wrote it. So at the start of each line the [`Scanner`] tries
//! every dialect in turn, and skips the line if none knows it. `smt` knows z3, z3py and cvc5, and
//! `lean` knows Lean.

mod decoration;
mod lean;
mod smt;

use crate::answer::{Answer, Content};
use crate::limits::{MAX_ANSWERS, Refusable};
use crate::syntax::Cursor;
use twinfuzz_value::excerpt;

/// The answers in `text`. There is at least one, if only to say that there is none.
pub fn answers(text: &str) -> Vec<Answer> {
    let plain = decoration::strip(text);
    let mut scanner = Scanner {
        had_other_line_ends: plain.had_other_line_ends,
        ..Scanner::default()
    };
    scanner.scan(&plain.text, None);
    scanner.close_smt();
    let answers = if scanner.answers.is_empty() {
        scanner.fallbacks
    } else {
        scanner.answers
    };
    let reason = match answers.len() {
        0 => why_no_answer(&plain.text),
        1..=MAX_ANSWERS => return answers,
        _ => format!("it holds more than the limit of {MAX_ANSWERS} answers"),
    };
    vec![Answer::unusable_file(reason)]
}

fn why_no_answer(text: &str) -> String {
    match text.lines().map(str::trim).find(|line| !line.is_empty()) {
        Some(first) => format!(
            "it holds neither JSON inputs nor a model from z3, cvc5 or Lean; it starts with {:?}",
            excerpt(first)
        ),
        None => "it is empty; the solver may have failed, or printed to stderr".into(),
    }
}

#[derive(Default)]
struct Scanner {
    answers: Vec<Answer>,
    /// What counts as an answer only if there is no other: a bare value, or a word that may be an
    /// `echo`.
    fallbacks: Vec<Answer>,
    /// The line of the file that is being read, from 1.
    line: usize,
    had_other_line_ends: bool,
    smt: smt::State,
}

impl Scanner {
    /// `fixed_line` is given for the text of a JSON message, which is all on one line of the file.
    fn scan(&mut self, text: &str, fixed_line: Option<usize>) {
        let mut cursor = Cursor::new(text);
        let mut line = 1;
        let mut counted_up_to = 0;
        // Whether what `#eval` printed may start here: at the top, after `info:`, or after another
        // such value.
        let mut expects_value = true;
        while self.answers.len().max(self.fallbacks.len()) <= MAX_ANSWERS {
            let is_indented = cursor.skip_space().ends_with([' ', '\t']);
            if cursor.rest.is_empty() {
                return;
            }
            let start = text.len() - cursor.rest.len();
            line += text[counted_up_to..start].matches('\n').count();
            counted_up_to = start;
            self.line = fixed_line.unwrap_or(line);

            expects_value |= lean::skip_info_prefix(&mut cursor);
            let read_answer = self.smt(&mut cursor)
                || ((expects_value || !is_indented) && self.structure_or_json(&mut cursor))
                || self.tactic(&mut cursor);
            let read_bare_value = !read_answer && expects_value && self.bare_value(&mut cursor);
            expects_value = read_bare_value;

            let is_stuck = text.len() - cursor.rest.len() == start;
            if is_stuck || !(read_answer || read_bare_value) {
                cursor.take_line();
            }
        }
    }

    fn push_fallback(&mut self, content: Content, notes: Vec<String>) {
        self.fallbacks.push(Answer {
            line: self.line,
            content,
            notes,
        });
    }

    /// Adds a complete answer, after the SMT answer that was still being read.
    fn push(&mut self, content: Refusable<Content>, notes: Vec<String>) {
        self.close_smt();
        let content = content.unwrap_or_else(|misfit| Content::Unusable(misfit.reason));
        self.answers.push(Answer {
            line: self.line,
            content,
            notes,
        });
    }
}
