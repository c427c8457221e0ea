//! Finds Lean's answers: what `#eval` prints, and the failures of the tactics `bv_decide`, `grind`,
//! `plausible` and `omega`.
//!
//! `Scanner::scan` tries each method here at the start of a line. One that returns true has taken
//! its text, even if the answer is only a refusal.

use super::Scanner;
use crate::answer::{Content, Variable};
use crate::limits::{Refusable, refuse};
use crate::syntax::{Cursor, elided, lean, pattern};
use crate::term::{LIST, Node, TUPLE, Term};
use regex::Regex;
use std::sync::LazyLock;
use twinfuzz_value::Json;

/// The start of a message: `error: A.lean:1:2: ` from `lake`, or `A.lean:1:2: ` from `lean`. The
/// severity is captured.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let from_lake = r"(error|warning|info|trace): (?:[^\n:]*:\d+:\d+: ?)?";
    let from_lean = r"[^\n:]*\.lean:\d+:\d+(?:-\d+:\d+)?: (?:(info): )?";
    pattern(&format!("^(?:{from_lake}|{from_lean})"))
});

/// The failures that come with no values: words of each one's message, and our advice.
const WITHOUT_VALUES: [(&str, &str); 4] = [
    (
        "omega could not prove",
        "`omega` prints ranges, never values; try `grind` or `bv_decide` on the same goal",
    ),
    (
        "The SAT solver timed out",
        "`bv_decide` timed out; raise its `timeout`",
    ),
    (
        "Gave up after failing to generate",
        "`plausible` found no values that meet the hypotheses",
    ),
    (
        "Unable to find a counter-example",
        "`plausible` found no counterexample, which proves nothing",
    ),
];

/// Takes the header of an `info` message, if one is next. `#eval` prints such messages.
pub fn skip_info_prefix(cursor: &mut Cursor<'_>) -> bool {
    if cursor.rest.starts_with(['(', '[', '{']) {
        return false;
    }
    let Some(header) = HEADER.captures(cursor.line()) else {
        return false;
    };
    let severity = header.get(1).or(header.get(2));
    let is_info = severity.is_some_and(|severity| severity.as_str() == "info");
    if is_info {
        cursor.take(header[0].len());
    }
    is_info
}

/// The text of `json`, if it is a message of `lean --json`.
fn message_text(json: &Json) -> Option<&str> {
    json.get("severity")?;
    json.get("pos")?;
    json.get("data")?.as_text()
}

/// The first line of `text`, and the lines after it that are indented by more than `indent`.
fn block_deeper_than(indent: usize, text: &str) -> &str {
    let mut line_ends = text.match_indices('\n').map(|(end, _)| end);
    let end = line_ends.find(|end| indent_of(&text[end + 1..]) <= indent);
    &text[..end.unwrap_or(text.len())]
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Whether a value is only a line of words, which parses as a constructor and its arguments.
fn is_prose(value: &Term) -> bool {
    value.as_apply().is_some_and(|(name, _)| {
        name.starts_with(char::is_alphabetic) && !name.contains('.') && name != "some"
    })
}

fn notes_on_floats(printed: &str) -> Vec<String> {
    static SIX_DECIMALS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]\.[0-9]{6}(?-u:\b)"));
    if !SIX_DECIMALS.is_match(printed) {
        return Vec::new();
    }
    vec!["Lean prints a Float with six decimals, so its value may have had more.".into()]
}

impl Scanner {
    /// Reads a structure that `#eval` printed, or a JSON object, if one is next.
    pub(super) fn structure_or_json(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let start = cursor.rest;
        let starts_json = |inside: &str| inside.trim_start().starts_with('"');
        if lean::starts_structure(start) {
            let content = lean::value(cursor).map(Content::Value);
            self.push(content, notes_on_floats(cursor.taken_since(start)));
        } else if start.strip_prefix('{').is_some_and(starts_json) {
            self.json(cursor);
        } else {
            return false;
        }
        cursor.take_line();
        true
    }

    /// Reads what `#eval toJson` printed, or scans the text inside a message of `lean --json`.
    fn json(&mut self, cursor: &mut Cursor<'_>) {
        match Json::parse_prefix(cursor.rest) {
            Ok((json, length)) => {
                cursor.take(length);
                match message_text(&json) {
                    Some(text) => self.scan(text, Some(self.line)),
                    None => self.push(Ok(Content::Json(json)), Vec::new()),
                }
            }
            Err(error) => {
                cursor.take(error.offset);
                self.push(
                    refuse(format!("the JSON is malformed: {error}")),
                    Vec::new(),
                );
            }
        }
    }

    /// Reads a tuple or a lone argument from `#eval`, if one stands on the next lines by itself.
    /// Much other output parses as one, so it counts only if the file has no other answer.
    pub(super) fn bare_value(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let block = block_deeper_than(0, cursor.rest).trim_end();
        let mut inside = Cursor::new(block);
        let value = match lean::whole_value(&mut inside) {
            Ok(value) => value,
            // The user should hear of the limit, and not that the file holds no answer.
            Err(misfit) if inside.met_limit => Node::Unreadable(misfit.reason).into(),
            Err(_) => return false,
        };
        let is_smt_error = block.starts_with("(error");
        if is_smt_error || (is_prose(&value) && block != "none") {
            return false;
        }
        cursor.take(block.len());
        self.push_fallback(Content::Value(value), notes_on_floats(block));
        true
    }
    /// Reads a tactic's failure, if the next line starts one.
    pub(super) fn tactic(&mut self, cursor: &mut Cursor<'_>) -> bool {
        let line = cursor.line();
        let doubt = |note: &str| vec![note.to_owned()];
        if line.contains("found a potentially spurious counterexample") {
            let notes =
                doubt("`bv_decide` did not look inside some terms, so the model may be spurious.");
            self.push(bv_decide(cursor).map(Content::Model), notes);
        } else if line
            .trim_end()
            .to_lowercase()
            .ends_with("consider the following assignment:")
        {
            self.push(bv_decide(cursor).map(Content::Model), Vec::new());
        } else if line.contains("`grind` failed") || line.starts_with("[grind] Goal diagnostics") {
            let notes =
                doubt("`grind` gives values that satisfy only the arithmetic that it understood.");
            self.push(grind(cursor).map(Content::Model), notes);
        } else if line.contains("Found a counter-example!") || line.contains("Found problems!") {
            let start = cursor.rest;
            let content = plausible(cursor).map(Content::Model);
            self.push(content, notes_on_floats(cursor.taken_since(start)));
        } else if let Some((_, reason)) = WITHOUT_VALUES
            .iter()
            .find(|(words, _)| line.contains(words))
        {
            cursor.take_line();
            self.push(refuse(*reason), Vec::new());
        } else {
            return false;
        }
        true
    }
}

/// The next line, unless the message has ended.
fn message_line<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    if cursor.rest.is_empty() || HEADER.is_match(cursor.line()) {
        return None;
    }
    Some(cursor.take_line().trim())
}

/// Reads the lines such as `x = 0xff#8` that follow "consider the following assignment:".
fn bv_decide(cursor: &mut Cursor<'_>) -> Refusable<Vec<Variable>> {
    let mut line = cursor.take_line().trim_end();
    while !line.ends_with("the following assignment:") {
        let Some(next) = message_line(cursor) else {
            return refuse("the message is cut off before its assignment");
        };
        line = next;
    }
    let mut variables = Vec::new();
    while !HEADER.is_match(cursor.line()) && !cursor.rest.starts_with('{') {
        // A long term that was abstracted goes on over indented lines.
        let Some((name, value)) = assignment_block(cursor.rest).rsplit_once(" =") else {
            break;
        };
        cursor.take(name.len() + " =".len() + value.len());
        cursor.take_line();
        variables.extend(variable(name, value)?);
    }
    Ok(variables)
}

/// One assignment: a line, with those that are indented further.
fn assignment_block(text: &str) -> &str {
    block_deeper_than(indent_of(text), text)
}

/// Reads the lines such as `[assign] x := -3` in the diagnostics of `grind`, and the hypotheses of
/// its goal that fix a value.
fn grind(cursor: &mut Cursor<'_>) -> Refusable<Vec<Variable>> {
    cursor.take_line();
    let mut variables = Vec::new();
    let mut hypotheses = Vec::new();
    while !cursor.line().contains("`grind` failed")
        && (variables.is_empty() || cursor.rest.starts_with(' '))
        && let Some(line) = message_line(cursor)
    {
        if let Some(assignment) = line.strip_prefix("[assign] ") {
            let (name, value) = assignment.rsplit_once(" :=").unwrap_or((assignment, ""));
            variables.extend(variable(name, value)?);
        } else if let Some((_, claim)) = line.split_once(" : ")
            && let Some((name, value)) = claim.split_once(" = ")
            && let Ok(Some(fixed)) = variable(name, value)
            && is_literal(&fixed.value)
        {
            hypotheses.push(fixed);
        }
    }
    if variables.is_empty() {
        return refuse("`grind` failed without assigning values; try `plausible` on the same goal");
    }
    // grind assigns only numbers. A hypothesis such as `flag = true` fixes others.
    hypotheses.extend(variables);
    Ok(hypotheses)
}

/// Whether a term is a value as it stands, and mentions no variable of the goal.
fn is_literal(term: &Term) -> bool {
    match &**term {
        Node::Apply(name, arguments) => {
            let is_constructor =
                name.starts_with(char::is_uppercase) && name.contains('.') && arguments.is_empty();
            is_constructor
                || (matches!(&**name, "none" | "some" | LIST | TUPLE)
                    && arguments.iter().all(is_literal))
        }
        Node::Fields(fields) => fields.iter().all(|(_, value)| is_literal(value)),
        node => !matches!(node, Node::Unreadable(_)),
    }
}

/// Reads the lines such as `xs := [1, -2]` that follow "Found a counter-example!".
fn plausible(cursor: &mut Cursor<'_>) -> Refusable<Vec<Variable>> {
    cursor.take_line();
    let mut variables = Vec::new();
    loop {
        let block = assignment_block(cursor.rest);
        let line = block.trim_start();
        if line.starts_with("issue:") || line.starts_with("---") || line.ends_with("shrinks)") {
            return Ok(variables);
        }
        if cursor.rest.is_empty() || HEADER.is_match(line) {
            return refuse("the message of `plausible` is cut off; save all of it");
        }
        if !line.starts_with("guard:")
            && let Some((name, value)) = line.split_once(" :=")
        {
            variables.extend(variable(name, value)?);
        }
        cursor.take(block.len());
        cursor.take_line();
    }
}

/// Reads one assignment, and names the variable by its path: `pair.1.toBitVec` is `pair.fst`, and
/// `xs[1]!` is `xs[1]`. Gives `None` for a compound term such as `f x`, to which the tactic gave a
/// value of its own.
fn variable(name: &str, value: &str) -> Refusable<Option<Variable>> {
    static WRAPPERS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^↑|^BitVec\.ofBool |✝[⁰¹²³⁴-⁹]*|(?:\.to(?:BitVec|U?Int[0-9]*|Nat))+$")
    });
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[\w.'!?\[\]₀-₉]|«[^»]*»)+$"));
    static PROJECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.[12]\b"));
    let name = name.trim();
    let value = match lean::whole_value(&mut Cursor::new(value)) {
        Ok(value) => value,
        Err(_) if value.contains('⋯') || value.contains("...") => return elided(),
        Err(misfit) => Node::Unreadable(misfit.reason).into(),
    };
    // A dagger marks a name that is shadowed or was made up by `intros`: it yields to the same
    // without one.
    let dagger = name
        .find('✝')
        .map(|at| name[at..].split('.').next().unwrap_or_default())
        .unwrap_or_default();
    let path = WRAPPERS.replace_all(name, "");
    if !PATH.is_match(&path) {
        return Ok(None);
    }
    let word = |found: &regex::Captures| if &found[0] == ".1" { ".fst" } else { ".snd" };
    let name = PROJECTION.replace_all(&path, word).replace("]!", "]") + dagger;
    Ok(Some(Variable { name, value }))
}
