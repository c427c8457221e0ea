//! Writes an input with each long run of one element by its count, as `"x" + "a" * 5000`.
//!
//! A reader cannot count such a run, and its length is often the whole point of the input.

use twinfuzz_value::{Json, Value};

const LEAST_CHARACTERS: usize = 20;
const LEAST_ELEMENTS: usize = 10;

/// The input's JSON with its runs counted, or `None` if it has no long run.
pub fn with_runs_counted(input: &Value) -> Option<String> {
    let mut writer = Writer { has_runs: false };
    let text = writer.write(&Json::parse(&input.to_json()).ok()?);
    writer.has_runs.then_some(text)
}

struct Writer {
    has_runs: bool,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Writer {
    fn write(&mut self, json: &Json) -> String {
        match json {
            Json::Null => "null".into(),
            Json::Bool(flag) => flag.to_string(),
            Json::Number(digits) => digits.clone(),
            Json::Text(text) => {
                let characters: Vec<_> = text.chars().collect();
                self.sequence(&characters, LEAST_CHARACTERS, |_, part| {
                    quoted(&String::from_iter(part))
                })
            }
            Json::List(items) => self.sequence(items, LEAST_ELEMENTS, |writer, part| {
                let items: Vec<_> = part.iter().map(|item| writer.write(item)).collect();
                format!("[{}]", items.join(", "))
            }),
            Json::Object(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| format!("{}: {}", quoted(key), self.write(value)));
                format!("{{{}}}", Vec::from_iter(entries).join(", "))
            }
        }
    }

    /// Joins the runs of at least `least` equal items, and the parts between them.
    fn sequence<T: PartialEq>(
        &mut self,
        items: &[T],
        least: usize,
        write: fn(&mut Self, &[T]) -> String,
    ) -> String {
        let mut terms = Vec::new();
        let mut written = 0;
        let mut start = 0;
        for run in items.chunk_by(T::eq) {
            if run.len() >= least {
                self.has_runs = true;
                if written < start {
                    terms.push(write(self, &items[written..start]));
                }
                terms.push(format!("{} * {}", write(self, &run[..1]), run.len()));
                written = start + run.len();
            }
            start += run.len();
        }
        if written < items.len() || terms.is_empty() {
            terms.push(write(self, &items[written..]));
        }
        terms.join(" + ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_runs_are_counted() {
        let text = Value::Text(format!("a={}{}\n", "[".repeat(90), "]".repeat(90)));
        let zeros = Value::List([vec![Value::Int(1)], vec![Value::Int(0); 300]].concat());
        let input = Value::List(vec![text, zeros, Value::List(Vec::new())]);
        let expected = r#"["a=" + "[" * 90 + "]" * 90 + "\n", [1] + [0] * 300, []]"#;
        assert_eq!(with_runs_counted(&input).unwrap(), expected);
        assert_eq!(with_runs_counted(&Value::Text("aaaa".into())), None);
    }
}
