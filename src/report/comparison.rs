//! An input and its outcomes in words, with the differing part marked.

use super::excerpt::{Excerpt, json, unshared};
use super::styled::{PLAIN, StyledText, YELLOW};
use super::text::{cut, distinct, grouped, visible};
use serde::Serialize;
use twinfuzz_engine::gate::{
    DiffPath, Difference, Ending, ShownOutcome, describe_failure, with_runs_counted,
};
use twinfuzz_value::{FailureKind, Value};

const SIDES: [&str; 2] = ["upstream", "the port"];
/// The reader needs the whole input to repeat a call, so it gets this many times an outcome's room.
const INPUT_ROOM_FACTOR: usize = 4;
/// A sequence is shown with one line for this many characters of an outcome's room.
const CHARACTERS_PER_LINE_OF_CODE: usize = 4;
/// In values of up to this many bytes, a difference can be seen without a zoom.
const SHORT_VALUE: usize = 24;
/// From this length on, the zoom says how long the equal start of two texts is.
const LONG_EQUAL_START: usize = 10;
const ZOOM_CHARACTERS: usize = 80;
const LEAST_LABEL_WIDTH: usize = 16;
/// `StyledText::label` puts two spaces on either side of a label.
const LABEL_MARGINS: usize = 4;

#[derive(Serialize)]
pub struct Comparison {
    input: String,
    /// The input as lines of code, if it is a sequence of calls.
    code: Vec<String>,
    /// What upstream did, then the port.
    sides: Vec<Vec<Statement>>,
    /// The first difference, where it is hard to see in the whole values.
    place: Option<Zoom>,
    falsifies: bool,
    /// Why two values that are printed alike differ.
    explanation: Option<String>,
}

#[derive(Serialize)]
struct Statement {
    /// Such as "the port returns".
    label: String,
    excerpt: Excerpt,
}

/// The parts of the two values in which they first differ, and the path to those.
#[derive(Serialize)]
struct Zoom {
    path: String,
    parts: [Excerpt; 2],
}

impl Comparison {
    /// Each value is cut to about `most` characters.
    pub fn of(difference: &Difference, most: usize) -> Self {
        let outcomes: Vec<_> = [&difference.upstream]
            .into_iter()
            .chain(&difference.port)
            .collect();
        let mut comparison = Self::unmarked(&difference.input, &outcomes, most);
        comparison.falsifies = difference.ensure == Some(false);
        if !comparison.falsifies {
            comparison.mark(&outcomes, difference.first_difference.as_ref(), most);
        }
        comparison
    }

    pub fn unmarked(input: &Value, outcomes: &[&ShownOutcome], most: usize) -> Self {
        let statement = |(label, text): (String, String)| Statement {
            label,
            excerpt: Excerpt::unmarked(&text, most),
        };
        let side = |(name, shown): (&&str, &&ShownOutcome)| {
            statements(name, shown).into_iter().map(statement).collect()
        };
        let sides = SIDES.iter().zip(outcomes).map(side).collect();
        Self {
            input: cut(
                &with_runs_counted(input).map_or_else(|| json(input), |it| distinct(&it)),
                INPUT_ROOM_FACTOR * most,
            ),
            code: outcomes
                .first()
                .map_or(Vec::new(), |it| abridged(&it.code, most)),
            sides,
            place: None,
            falsifies: false,
            explanation: None,
        }
    }

    /// Highlights the first difference in each outcome, and zooms in on it if it is hard to see.
    /// Without a `place`, the returned values differ as wholes.
    pub fn mark(&mut self, outcomes: &[&ShownOutcome], place: Option<&DiffPath>, most: usize) {
        let Ok(outcomes) = <[&ShownOutcome; 2]>::try_from(outcomes) else {
            return;
        };
        let in_arguments = place.is_some_and(|place| place.path.starts_with("changed"));
        let wholes = outcomes.map(|shown| match &shown.ending {
            _ if in_arguments => shown.changed.as_ref(),
            Ending::Returned(value) => Some(value),
            Ending::Failed { .. } => None,
        });
        let parts = match place {
            Some(DiffPath { upstream, port, .. }) => [upstream.as_ref(), port.as_ref()],
            None if wholes.contains(&None) || wholes[0] == wholes[1] => return,
            None => wholes,
        };
        self.explanation =
            list_against_set(parts, place).or_else(|| only_reordered(wholes, in_arguments));
        let [whole_texts, part_texts] =
            [wholes, parts].map(|pair| pair.map(|value| value.map_or(String::new(), json)));
        let marks = match parts {
            [Some(Value::Text(_)), Some(Value::Text(_))] => {
                unshared([&part_texts[0], &part_texts[1]])
            }
            _ => part_texts.each_ref().map(|text| 0..text.len()),
        };
        let equal_bytes = unshared([&whole_texts[0], &whole_texts[1]])[0].start;
        for side in 0..2 {
            if let Some(at) = locate(&part_texts[side], &whole_texts[side], equal_bytes) {
                let mark = at + marks[side].start..at + marks[side].end;
                // A side's first statement is how it ended, and its second is what it changed.
                self.sides[side][usize::from(in_arguments)].excerpt =
                    Excerpt::around(&whole_texts[side], mark, most);
            }
        }
        // A difference in a type or in an enum's value cannot be seen in the values, however short
        // they are.
        let is_visible = (0..2).all(|side| whole_texts[side].contains(&part_texts[side]));
        if is_visible && whole_texts.iter().all(|text| text.len() <= SHORT_VALUE) {
            return;
        }
        let mut path = place.map_or("returned".into(), |place| cut(&visible(&place.path), most));
        if let [Some(Value::Text(a)), Some(Value::Text(b))] = parts
            && let equal @ LONG_EQUAL_START.. = common_start(a, b)
        {
            path += &format!(", after {} equal characters", grouped(equal));
        } else if parts == wholes {
            return;
        }
        let zoom = |side: usize| match parts[side] {
            Some(_) => Excerpt::around(
                &part_texts[side],
                marks[side].clone(),
                most.min(ZOOM_CHARACTERS),
            ),
            None => Excerpt::unmarked("nothing", most),
        };
        self.place = Some(Zoom {
            path,
            parts: [zoom(0), zoom(1)],
        });
    }

    pub fn write(&self, out: &mut StyledText) {
        let width = self
            .sides
            .iter()
            .flatten()
            .map(|statement| statement.label.len())
            .fold(LEAST_LABEL_WIDTH, usize::max);
        let next_line = format!("\n{}", " ".repeat(width + LABEL_MARGINS));
        let row = |out: &mut StyledText, label: &str, excerpt: &Excerpt| {
            out.label(width, label)
                .put(PLAIN, excerpt.before.replace('\n', &next_line))
                .put(YELLOW.bold().underline(), &excerpt.marked)
                .line(PLAIN, &excerpt.after);
        };
        if self.code.is_empty() {
            out.rows(width, "given this input", [&self.input]);
        } else {
            out.rows(width, "at the end of", &self.code);
        }
        for statement in self.sides.iter().flatten() {
            row(out, &statement.label, &statement.excerpt);
        }
        if let Some(Zoom { path, parts }) = &self.place {
            out.rows(width, "first difference", [format!("at {path}")]);
            for (side, part) in SIDES.iter().zip(parts) {
                row(out, &format!("  {side} has"), part);
            }
        }
        if let Some(explanation) = &self.explanation {
            out.paragraph(explanation);
        }
        if self.falsifies {
            out.paragraph("So `ensure` is false.");
        }
    }
}

/// Cuts each line as an input is cut, and leaves out the middle of very many.
fn abridged(code: &[String], most: usize) -> Vec<String> {
    let line = |line: &String| cut(&visible(line), INPUT_ROOM_FACTOR * most);
    let mut lines: Vec<_> = code.iter().map(line).collect();
    let kept = most / CHARACTERS_PER_LINE_OF_CODE / 2;
    if lines.len() > 2 * kept + 1 {
        let note = format!("… {} more lines", grouped(lines.len() - 2 * kept));
        lines.splice(kept..lines.len() - kept, [note]);
    }
    lines
}

/// JSON has no sets, so a report would show a list and a set alike.
fn list_against_set(parts: [Option<&Value>; 2], place: Option<&DiffPath>) -> Option<String> {
    let [with_list, with_set] = match parts {
        [Some(Value::List(_)), Some(Value::Set(_))] => SIDES,
        [Some(Value::Set(_)), Some(Value::List(_))] => [SIDES[1], SIDES[0]],
        _ => return None,
    };
    let path = place.map_or("returned".into(), |place| visible(&place.path));
    Some(format!(
        "At {path}, {with_list} has a list and {with_set} a set, which has no order. If the order \
         does not matter, name that path in the manifest's `[compare] unordered`."
    ))
}

/// The advice for two returned lists with the same items, as when one side reads a hash table.
fn only_reordered(wholes: [Option<&Value>; 2], in_arguments: bool) -> Option<String> {
    let [Some(Value::List(ours)), Some(Value::List(theirs))] = wholes else {
        return None;
    };
    let sorted = |items: &[Value]| {
        let mut texts = Vec::from_iter(items.iter().map(json));
        texts.sort_unstable();
        texts
    };
    (!in_arguments && ours != theirs && sorted(ours) == sorted(theirs)).then(|| {
        "Only the order differs. If it does not matter, name the result in the manifest's \
         `[compare] unordered`."
            .into()
    })
}

fn common_start(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

/// Where the JSON `part` stands in `whole`. It may stand there several times, but the one that
/// differs cannot end within the first `equal_bytes`, which are the same on the other side.
fn locate(part: &str, whole: &str, equal_bytes: usize) -> Option<usize> {
    if part.is_empty() {
        return None;
    }
    let earliest = equal_bytes.saturating_sub(part.len());
    let from = (earliest..=whole.len()).find(|&at| whole.is_char_boundary(at))?;
    let stands_alone = |&at: &usize| {
        (at == 0 || whole[..at].ends_with([' ', '[']))
            && whole[at + part.len()..]
                .chars()
                .next()
                .is_none_or(|next| ",]}".contains(next))
    };
    whole[from..]
        .match_indices(part)
        .map(|(at, _)| from + at)
        .find(stands_alone)
}

/// How the call ended, then what it changed.
fn statements(side: &str, shown: &ShownOutcome) -> Vec<(String, String)> {
    let (verb, text) = match &shown.ending {
        Ending::Returned(value) => ("returns", json(value)),
        Ending::Failed {
            kind,
            name,
            value,
            message,
        } => {
            let verb = match kind {
                FailureKind::Error => "fails",
                FailureKind::Panic => "panics",
                FailureKind::Crash => "crashes",
                FailureKind::Timeout => "times out",
                FailureKind::Memory => "runs out of memory",
            };
            let text = describe_failure(name.as_deref(), message, value.as_ref(), json);
            (verb, visible(&text))
        }
    };
    let mut statements = vec![(format!("{side} {verb}"), text)];
    if let Some(arguments) = &shown.changed {
        statements.push(("  and leaves".to_owned(), json(arguments)));
    }
    statements
}
