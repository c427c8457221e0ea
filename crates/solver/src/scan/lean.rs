//! The messages of Lean's tactics: `bv_decide`, `grind`, `plausible` and `omega`.

use super::Found;
use crate::answer::{Content, Variable};
use crate::limits::{Refusable, refuse};
use crate::syntax::{Cursor, elided, lean, pattern};
use crate::term::{LIST, Node, TUPLE, Term};
use regex::Regex;
use std::sync::LazyLock;
use twinfuzz_value::Json;

/// The start of a message from `lean` or from `lake`, which puts the severity first.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(error|warning|info|trace): (?:[^\n:]*:\d+:\d+: ?)?|[^\n:]*\.lean:\d+:\d+(?:-\d+:\d+)?: (?:(info): )?)",
    )
});

/// Failures that come with no values, each by words that its message holds.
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

pub fn skip_info_prefix(cursor: &mut Cursor<'_>) -> bool {
    let header = cursor
        .rest
        .starts_with(|c: char| !"([{".contains(c))
        .then(|| HEADER.captures(cursor.line()))
        .flatten();
    let info = header.filter(|header| {
        header
            .iter()
            .skip(1)
            .flatten()
            .any(|severity| severity.as_str() == "info")
    });
    info.map(|header| cursor.take(header[0].len())).is_some()
}

/// The text of a message of `lean --json`.
pub fn message(json: &Json) -> Option<&str> {
    json.get("severity")
        .and(json.get("pos"))
        .and(json.get("data"))?
        .as_text()
}

/// The first line of `text`, and those after it that are indented.
pub fn indented_block(text: &str) -> &str {
    let mut ends = text.match_indices('\n').map(|(end, _)| end);
    text[..ends
        .find(|end| !text[end + 1..].starts_with(' '))
        .unwrap_or(text.len())]
        .trim_end()
}

pub fn notes_on_floats(printed: &str) -> Vec<String> {
    static SIX_DECIMALS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]\.[0-9]{6}(?-u:\b)"));
    let note = "Lean prints a Float with six decimals, so its value may have had more.";
    SIX_DECIMALS
        .is_match(printed)
        .then(|| note.to_owned())
        .into_iter()
        .collect()
}

impl Found {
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
            self.push(
                content,
                notes_on_floats(&start[..start.len() - cursor.rest.len()]),
            );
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
    (!cursor.rest.is_empty() && !HEADER.is_match(cursor.line())).then(|| cursor.take_line().trim())
}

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
        cursor.take(name.len() + 2 + value.len());
        cursor.take_line();
        variables.extend(variable(name, value)?);
    }
    Ok(variables)
}

/// One assignment: a line, with those that are indented further.
fn assignment_block(text: &str) -> &str {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let mut ends = text.match_indices('\n').map(|(end, _)| end);
    &text[..ends
        .find(|end| indent(&text[end + 1..]) <= indent(text))
        .unwrap_or(text.len())]
}

fn grind(cursor: &mut Cursor<'_>) -> Refusable<Vec<Variable>> {
    cursor.take_line();
    let (mut variables, mut hypotheses) = (Vec::new(), Vec::new());
    while !cursor.line().contains("`grind` failed")
        && (variables.is_empty() || cursor.rest.starts_with(' '))
        && let Some(line) = message_line(cursor)
    {
        if let Some(assignment) = line.strip_prefix("[assign] ") {
            let (name, value) = assignment.rsplit_once(" :=").unwrap_or((assignment, ""));
            variables.extend(variable(name, value)?);
        } else if let Some((name, value)) = line
            .split_once(" : ")
            .and_then(|(_, claim)| claim.split_once(" = "))
        {
            hypotheses.extend(
                variable(name, value)
                    .ok()
                    .flatten()
                    .filter(|variable| is_literal(&variable.value)),
            );
        }
    }
    if variables.is_empty() {
        return refuse("`grind` failed without assigning values; try `plausible` on the same goal");
    }
    // grind assigns only numbers. A hypothesis such as `flag = true` fixes others.
    hypotheses.extend(variables);
    Ok(hypotheses)
}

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
        if let Some((name, value)) = line
            .split_once(" :=")
            .filter(|_| !line.starts_with("guard:"))
        {
            variables.extend(variable(name, value)?);
        }
        cursor.take(block.len());
        cursor.take_line();
    }
}

/// `None` for a compound term such as `f x`, to which the tactic gave a value of its own.
fn variable(name: &str, value: &str) -> Refusable<Option<Variable>> {
    static WRAPPERS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^↑|^BitVec\.ofBool |✝[⁰¹²³⁴-⁹]*|(?:\.to(?:BitVec|U?Int[0-9]*|Nat))+$")
    });
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[\w.'!?\[\]₀-₉]|«[^»]*»)+$"));
    static PROJECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.[12]\b"));
    let name = name.trim();
    let value = match lean::whole_value(value) {
        Ok(value) => value,
        Err(_) if value.contains('⋯') || value.contains("...") => return elided(),
        Err(misfit) => Node::Unreadable(misfit.reason).into(),
    };
    // A dagger marks a name that is shadowed or was made up by `intros`: it yields to the same without one.
    let dagger = name
        .find('✝')
        .map(|at| name[at..].split('.').next().unwrap_or_default())
        .unwrap_or_default();
    let path = WRAPPERS.replace_all(name, "");
    let word = |found: &regex::Captures| if &found[0] == ".1" { ".fst" } else { ".snd" };
    let indexed = PROJECTION.replace_all(&path, word).replace("]!", "]");
    Ok(PATH.is_match(&path).then(|| Variable {
        name: format!("{indexed}{dagger}"),
        value,
    }))
}
