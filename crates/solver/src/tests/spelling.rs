//! Values that only look like something else.

use super::{DOMAIN, assert_read, candidate, enumeration, int, list, omittable, reader, text};
use twinfuzz_value::Shape;

#[test]
fn control_characters_in_a_string_are_kept_unless_the_whole_file_has_them() {
    let translated = "sat\r\n[label = \"a\r\nb\"]\r\n";
    assert!(candidate(reader(&DOMAIN), translated).notes[0].contains("line end"));
    assert_read(
        &DOMAIN,
        &[
            (translated, r#"{"label":"a\nb"}"#),
            ("sat\n[label = \"a\r\nb\"]\n", r#"{"label":"a\r\nb"}"#),
            ("[label = \"a\r\nb\"]", r#"{"label":"a\r\nb"}"#),
            ("[label = \"a\rb\"]", r#"{"label":"a\rb"}"#),
            ("sat\n[label = \"\x1b[0m\"]\n", r#"{"label":"\u001b[0m"}"#),
            (
                "solving\nsat\r\n[x = 1,\r\n label = \"a\"]\r\n",
                r#"{"x":1,"label":"a"}"#,
            ),
        ],
    );
}

#[test]
fn utf_16_colours_and_crlf_read_the_same() {
    let text = "sat\n(\n  (define-fun label () String\n    \"é\")\n)\n";
    let utf16 = format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let coloured = text
        .replace("sat", "\x1b[1;32msat\x1b[0m")
        .replace("label", "\x1b[33mlabel\x1b[m");
    let marked = format!("\u{feff}\n{text}");
    for output in [utf16, coloured.into_bytes(), marked.into_bytes()] {
        assert_eq!(
            candidate(reader(&DOMAIN), output).input.to_json(),
            r#"{"label":"é"}"#
        );
    }
}

#[test]
fn a_constructor_is_not_taken_for_what_its_name_resembles() {
    let gap = enumeration("Gap", [("Missing", None), ("Late", None)]);
    let domain = omittable([
        ("p", Shape::Tuple(vec![int(), int()])),
        ("t", Shape::Tuple(vec![text(None), text(None)])),
        ("q", Shape::Tuple(vec![int(), list(int())])),
        ("gap", Shape::Option(Box::new(gap))),
        ("xs", list(int())),
    ]);
    assert_read(
        &domain,
        &[
            ("((p (mk_constraint 7 2)))", r#"{"p":[7,2]}"#),
            ("((p (insert 7 2)))", r#"{"p":[7,2]}"#),
            ("((p (cons 7 (cons 2 nil))))", r#"{"p":[7,2]}"#),
            ("[p = mod(7, 2)]", r#"{"p":[7,2]}"#),
            (r#"((t (append "ab" "")))"#, r#"{"t":["ab",""]}"#),
            ("((q (insert 7 (cons 2 nil))))", r#"{"q":[7,[2]]}"#),
            ("[gap = Missing]", r#"{"gap":"Missing"}"#),
            ("((xs (IntList_cons 7 inil)))", r#"{"xs":[7]}"#),
        ],
    );
}
