//! Users' text and numbers, made fit to show.

use std::fmt::{Display, Write};

/// Saying what was left out takes about this many characters, so fewer are not worth cutting.
const CUT_NOTICE: usize = 30;

/// `text` with each character that could steer a terminal or hide itself written as JSON would
/// escape it, so that JSON stays equal JSON. Line feeds and tabs stay.
pub fn visible(text: &str) -> String {
    // `escape_debug` escapes unprintable characters anywhere, but a combining mark only at the
    // start. The space in front keeps such marks as they are.
    escape(text, |c| format!(" {c}").escape_debug().count() > 2)
}

/// As `visible`, and with combining marks and look-alikes of ASCII escaped too: two values that
/// differ must look different.
pub fn distinct(text: &str) -> String {
    escape(text, |c| c.escape_debug().len() > 1 || looks_like_ascii(c))
}

/// Whether Unicode lists it as confusable with ASCII, as it does the Cyrillic `а` and the Kelvin sign.
fn looks_like_ascii(c: char) -> bool {
    unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).all(|c| c.is_ascii())
}

fn escape(text: &str, is_hidden: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, ' '..='~' | '\n' | '\t') || !is_hidden(c) {
            shown.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(shown, "\\u{unit:04x}");
            }
        }
    }
    shown
}

/// `text` with its middle left out if it has more than `most` characters.
pub fn cut(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most + CUT_NOTICE {
        return text.to_owned();
    }
    let from_end = most / 4;
    format!(
        "{} …{} more characters… {}",
        head(text, most - from_end),
        grouped(length - most),
        tail(text, from_end)
    )
}

/// The first so many characters.
pub fn head(text: &str, characters: usize) -> &str {
    match text.char_indices().nth(characters) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}

/// The last so many characters.
pub fn tail(text: &str, characters: usize) -> &str {
    match text.char_indices().rev().take(characters).last() {
        Some((start, _)) => &text[start..],
        None => "",
    }
}

/// As `81,234`.
pub fn grouped(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}

/// As `1 gap` or `2 gaps`.
pub fn count(number: impl TryInto<u64>, noun: impl Display) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn controls_and_bidi_marks_are_escaped_and_letters_are_not() {
        assert_eq!(
            visible("é\x1b\r\x7f\u{9b}\u{202e}\u{2066}日\n"),
            "é\\u001b\\u000d\\u007f\\u009b\\u202e\\u2066日\n"
        );
        assert_eq!(distinct("\u{430}\u{212a}éж"), "\\u0430\\u212aéж");
        assert_eq!(visible("e\u{301}"), "e\u{301}");
        assert_eq!(
            distinct("e\u{301}\u{a0}\u{e0001}"),
            "e\\u0301\\u00a0\\udb40\\udc01"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_json_reads_back_the_same(characters in vec(any::<char>(), 0..20)) {
            let text = String::from_iter(characters);
            let shown = distinct(&serde_json::to_string(&text).unwrap());
            prop_assert!(!shown.chars().any(char::is_control));
            prop_assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), text);
        }
    }
}
