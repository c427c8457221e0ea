//! Removes what a terminal or a platform added to a solver's output: colour codes and line ends.
//!
//! z3py prints the control characters of a string as they are. So a mark counts as added only if it
//! also stands outside quotes, where no value can have put it.

use crate::syntax::pattern;
use regex::Regex;
use std::sync::LazyLock;

pub struct Plain {
    pub text: String,
    /// Whether line ends were translated, those inside strings too.
    pub had_other_line_ends: bool,
}

pub fn strip(text: &str) -> Plain {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-?]*[ -/]*[@-~]"));
    let is_coloured = unquoted(text).any(|part| COLOUR.is_match(part));
    let text = if is_coloured {
        COLOUR.replace_all(text, "")
    } else {
        text.into()
    };
    let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
    // A platform that translates line ends leaves no bare line feed.
    let is_uniform = text.matches('\n').count() == text.matches("\r\n").count();
    let had_other_line_ends = is_uniform && unquoted(&text).any(|part| part.contains(line_end));
    let text = if had_other_line_ends {
        text.replace(line_end, "\n")
    } else {
        text.into_owned()
    };
    Plain {
        text,
        had_other_line_ends,
    }
}

/// The stretches of `text` that are outside double quotes.
fn unquoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('"').step_by(2)
}
