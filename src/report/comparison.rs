//! An input and its outcomes in words, with the differing part marked.

use super::excerpt::{Excerpt, json, unshared};
use super::sheet::{PLAIN, Sheet, YELLOW};
use super::text::{cut, grouped, visible};
use serde::Serialize;
use std::ops::Range;
use twinfuzz_engine::gate::{DiffPath, Difference, Ending, Shown};
use twinfuzz_value::{FailureKind, Value};

const SIDES: [&str; 2] = ["upstream", "the port"];

#[derive(Serialize)]
pub struct Comparison {
    input: String,
    /// What upstream did, then the port.
    sides: Vec<Vec<Statement>>,
    /// The first difference, where it is hard to see in the whole values.
    place: Option<Zoom>,
    falsifies: bool,
}

#[derive(Serialize)]
struct Statement {
    /// Such as "the port returns".
    label: String,
    excerpt: Excerpt,
}

#[derive(Serialize)]
struct Zoom {
    path: String,
    parts: [Excerpt; 2],
}

impl Comparison {
    /// Each value is cut to about `most` characters.
    pub fn of(
        Difference {
            input,
            upstream,
            port,
            ensure,
            first_difference,
        }: &Difference,
        most: usize,
    ) -> Self {
        let outcomes: Vec<_> = [upstream].into_iter().chain(port).collect();
        let mut comparison = Self::unmarked(input, &outcomes, most);
        comparison.falsifies = *ensure == Some(false);
        if !comparison.falsifies {
            comparison.mark(&outcomes, first_difference.as_ref(), most);
        }
        comparison
    }

    pub fn unmarked(input: &Value, outcomes: &[&Shown], most: usize) -> Self {
        let statement = |(label, text): (String, String)| Statement {
            label,
            excerpt: Excerpt::unmarked(&text, most),
        };
        let side = |(name, shown): (&&str, &&Shown)| {
            statements(name, shown).into_iter().map(statement).collect()
        };
        let sides = SIDES.iter().zip(outcomes).map(side).collect();
        Self {
            input: cut(&json(input), 4 * most),
            sides,
            place: None,
            falsifies: false,
        }
    }

    /// Without a `place`, the returned values differ as wholes.
    pub fn mark(&mut self, outcomes: &[&Shown], place: Option<&DiffPath>, most: usize) {
        let Ok(outcomes) = <[&Shown; 2]>::try_from(outcomes) else {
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
        let [whole_texts, part_texts] =
            [wholes, parts].map(|pair| pair.map(|value| value.map_or(String::new(), json)));
        let marks = match parts {
            [Some(Value::Text(_)), Some(Value::Text(_))] => {
                unshared([&part_texts[0], &part_texts[1]])
            }
            _ => part_texts.each_ref().map(|text| 0..text.len()),
        };
        let alike = unshared([&whole_texts[0], &whole_texts[1]])[0].start;
        for side in 0..2 {
            if let Some(at) = locate(&part_texts[side], &whole_texts[side], alike) {
                let mark = Range {
                    start: at + marks[side].start,
                    end: at + marks[side].end,
                };
                self.sides[side][usize::from(in_arguments)].excerpt =
                    Excerpt::around(&whole_texts[side], mark, most);
            }
        }
        // A difference in a type or in an enum's value cannot be seen in the values, however short they are.
        let is_visible = (0..2).all(|side| whole_texts[side].contains(&part_texts[side]));
        if is_visible && whole_texts.iter().all(|text| text.len() <= 24) {
            return;
        }
        let mut path = place.map_or("returned".into(), |place| cut(&visible(&place.path), most));
        if let [Some(Value::Text(a)), Some(Value::Text(b))] = parts
            && let equal @ 10.. = common_start(a, b)
        {
            path += &format!(", after {} equal characters", grouped(equal));
        } else if parts == wholes {
            return;
        }
        let zoom = |side: usize| match parts[side] {
            Some(_) => Excerpt::around(&part_texts[side], marks[side].clone(), most.min(80)),
            None => Excerpt::unmarked("nothing", most),
        };
        self.place = Some(Zoom {
            path,
            parts: [zoom(0), zoom(1)],
        });
    }

    pub fn write(&self, sheet: &mut Sheet) {
        let width = self
            .sides
            .iter()
            .flatten()
            .map(|statement| statement.label.len())
            .fold(16, usize::max);
        let row = |sheet: &mut Sheet,
                   label: &str,
                   Excerpt {
                       before,
                       marked,
                       after,
                   }: &Excerpt| {
            let before = before.replace('\n', &format!("\n{:1$}", "", width + 4));
            sheet
                .label(width, label)
                .put(PLAIN, before)
                .put(YELLOW.bold().underline(), marked)
                .line(PLAIN, after);
        };
        sheet.rows(width, "given this input", [&self.input]);
        for statement in self.sides.iter().flatten() {
            row(sheet, &statement.label, &statement.excerpt);
        }
        if let Some(Zoom { path, parts }) = &self.place {
            sheet.rows(width, "first difference", [format!("at {path}")]);
            for (side, part) in SIDES.iter().zip(parts) {
                row(sheet, &format!("  {side} has"), part);
            }
        }
        if self.falsifies {
            sheet.paragraph("So `ensure` is false.");
        }
    }
}

fn common_start(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count()
}

/// Where `part` stands in `whole`, whose first `alike` bytes are the same on the other side.
fn locate(part: &str, whole: &str, alike: usize) -> Option<usize> {
    let from =
        (alike.saturating_sub(part.len())..=whole.len()).find(|&at| whole.is_char_boundary(at))?;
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
        .filter(|_| !part.is_empty())
}

/// How the call ended, then what it changed.
fn statements(side: &str, shown: &Shown) -> Vec<(String, String)> {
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
            let message = Some(message.trim_end().to_owned())
                .filter(|message| Some(message) != name.as_ref());
            let parts = [name.clone(), message, value.as_ref().map(json)]
                .into_iter()
                .flatten();
            (
                verb,
                visible(
                    &parts
                        .filter(|part| !part.is_empty())
                        .collect::<Vec<_>>()
                        .join(": "),
                ),
            )
        }
    };
    let changed = shown
        .changed
        .as_ref()
        .map(|arguments| ("  and leaves".to_owned(), json(arguments)));
    [(format!("{side} {verb}"), text)]
        .into_iter()
        .chain(changed)
        .collect()
}
