//! Turns each `example` into a definition, because Lean keeps no example in a compiled module.

use crate::words::words;
use twinfuzz_side::driven::Source;

/// A copy of `source` in which an `example` on line 3 is `def «example at line 3»`. Every line
/// keeps its number. `isExample` in `Audit.lean` knows these names.
pub fn named(source: &Source) -> Source {
    const KEYWORD: &str = "example";
    let code = source.code();
    let mut text = String::new();
    let mut copied = 0;
    for (at, word) in words(code) {
        if word != KEYWORD {
            continue;
        }
        let before = &code[..at];
        let mut name = format!("example at line {}", before.matches('\n').count() + 1);
        let shares_its_line = copied > 0 && !before[copied..].contains('\n');
        if shares_its_line {
            let column = before.chars().rev().take_while(|&c| c != '\n').count();
            name += &format!(", column {column}");
        }
        text += &format!("{}def «{name}»", &before[copied..]);
        copied = at + KEYWORD.len();
    }
    Source {
        path: source.path.clone(),
        text: text + &code[copied..],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_gets_a_name_of_its_own_and_keeps_its_line() {
        let source = Source {
            path: "A.lean".into(),
            text: "-- example\nexample := α example := b\ndef my.example := \"example\"".into(),
        };
        assert_eq!(
            named(&source).text,
            "-- example\n\
             def «example at line 2» := α def «example at line 2, column 13» := b\n\
             def my.example := \"example\""
        );
    }
}
