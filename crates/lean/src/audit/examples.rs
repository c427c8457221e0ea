//! Turns each `example` into a definition, because Lean keeps no example in a compiled module.

use crate::{Source, words};

/// `source` with the same lines. `isExample` in `Audit.lean` knows the names that it gives.
pub fn named(source: &Source) -> Source {
    const KEYWORD: &str = "example";
    let code = source.code();
    let (mut text, mut copied) = (String::new(), 0);
    for (at, word) in words(code) {
        if word != KEYWORD {
            continue;
        }
        let before = &code[..at];
        let mut name = format!("example at line {}", before.matches('\n').count() + 1);
        if copied > 0 && !before[copied..].contains('\n') {
            name += &format!(
                ", column {}",
                before
                    .rsplit('\n')
                    .next()
                    .unwrap_or_default()
                    .chars()
                    .count()
            );
        }
        text += &format!("{}def «{name}»", &before[copied..]);
        copied = at + KEYWORD.len();
    }
    Source {
        path: source.path.clone(),
        text: text + &code[copied..],
    }
}
