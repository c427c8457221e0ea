//! Values that only look like something else. The outputs are model-written.

use super::{assert_read, replay};
use crate::support::Project;
use serde_json::json;

#[test]
fn control_characters_in_a_string_are_kept_unless_the_whole_file_has_them() {
    let report = assert_read(
        "",
        &[
            ("sat\r\n[label = \"a\r\nb\"]\r\n", r#"{"label":"a\nb"}"#),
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
    assert!(
        report.pair()["replayed"][0]["message"]
            .as_str()
            .unwrap()
            .contains("line end")
    );
}

#[test]
fn a_constructor_is_not_taken_for_what_its_name_resembles() {
    let source = "from enum import Enum\nfrom typing import Optional\n\
                  class Gap(Enum):\n    Missing = 0\n    Late = 1\n\
                  def run(p: tuple[int, int] = (0, 0), t: tuple[str, str] = ('', ''), q: tuple[int, list[int]] = (0, []),\n\
                  gap: Optional[Gap] = None, xs: list[int] = []) -> int:\n    return 0\n";
    let project = Project::new(&[("f.py", source)]);
    let cases = [
        ("((p (mk_constraint 7 2)))", json!({"p": [7, 2]})),
        ("((p (insert 7 2)))", json!({"p": [7, 2]})),
        ("((p (cons 7 (cons 2 nil))))", json!({"p": [7, 2]})),
        ("[p = mod(7, 2)]", json!({"p": [7, 2]})),
        (r#"((t (append "ab" "")))"#, json!({"t": ["ab", ""]})),
        ("((q (insert 7 (cons 2 nil))))", json!({"q": [7, [2]]})),
        ("[gap = Missing]", json!({"gap": "Missing"})),
        ("((xs (IntList_cons 7 inil)))", json!({"xs": [7]})),
    ];
    project.write(
        "models.txt",
        cases
            .iter()
            .map(|(model, _)| format!("sat\n{model}\n"))
            .collect::<String>(),
    );
    let report = project.report("replay f.py:run f.py:run --input models.txt");
    assert_eq!(
        report.column("replayed", "input"),
        json!(cases.map(|(_, input)| input))
    );

    let no_list = replay(&["sat\n((xs (constraint 7 vanilla)))"], "");
    assert_eq!(no_list.column("replayed", "status"), json!(["unusable"]));
}
