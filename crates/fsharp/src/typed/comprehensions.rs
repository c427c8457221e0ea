//! Finds list and array comprehensions, which the compiler writes as lazy sequences.
//!
//! A lazy sequence that may raise an exception has no model. But a comprehension is read to its end
//! at once, so its parts run in the order in which eager ones would. Their calls get keys of their
//! own, which have models.

use super::{Kind, Term};

/// Gives those keys to the parts of `term`, if it is a comprehension.
pub fn mark(term: &mut Term) {
    if matches!(term.callee(), Some("Seq.toList" | "Seq.toArray")) {
        mark_generator(&mut term.parts[0]);
    }
}

/// `term` is a sequence whose items all go to the result.
fn mark_generator(term: &mut Term) {
    let count = term.parts.len();
    let generators = match &mut term.kind {
        Kind::Coerce | Kind::Lambda(_) | Kind::Let(_) | Kind::LetRec(_) | Kind::Sequence => {
            count - 1..count
        }
        Kind::If | Kind::Decide(_) => 1..count,
        Kind::Call { key, .. } => {
            let generators = match key.as_str() {
                "Operators.seq" | "Seq.delay" | "Seq.collect" => 0..1,
                "Seq.append" => 0..2,
                "Seq.map" => 0..0,
                _ => return,
            };
            let name = key.rsplit('.').next().unwrap_or_default();
            *key = format!("Comprehension.{name}");
            generators
        }
        _ => return,
    };
    term.parts[generators].iter_mut().for_each(mark_generator);
}
