//! What Lean's `toJson` wrote, as a term, so that it is bound like any other printed value.

use super::literals::number;
use crate::term::{LIST, Node, Term};
use twinfuzz_value::Json;

pub fn term(json: &Json) -> Term {
    match json {
        Json::Null => Term::symbol("none"),
        Json::Bool(flag) => Node::Bool(*flag).into(),
        Json::Number(digits) => number(digits).unwrap_or_else(|| Term::text(digits)),
        Json::Text(text) => Term::text(text),
        Json::List(items) => Term::apply(LIST, items.iter().map(term).collect::<Vec<_>>()),
        Json::Object(entries) => {
            let fields = entries.iter().map(|(key, json)| (key.clone(), term(json)));
            Node::Fields(fields.collect()).into()
        }
    }
}
