//! JSON inputs as people save them, given with `--input` or stored in `corpora/`.

use crate::support::{Project, Run};
use serde_json::json;

const SOURCE: &str = "def f(name: str, rate: float) -> str: return name\n";
const REPLAY: &str = "replay f.py:f f.py:f";

#[test]
fn every_way_of_saving_the_same_inputs_reads_the_same() {
    let lines = "{\"name\": \"é\", \"rate\": NaN}\n{\"Name\": \"\\ud83d\\ude00\", \"rate\": 2}\n";
    let pretty = lines
        .replace('{', "{\n  ")
        .replace(", ", ",\n  ")
        .replace('}', "\n}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{lines}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let files: [Vec<u8>; 7] = [
        lines.trim_end().into(),
        format!("\u{feff}\r\n{}", lines.replace('\n', "\r\n\r\n")).into(),
        format!("[{}]", pretty.replacen("}\n", "},\n", 1)).into(),
        pretty.into(),
        // The second input straddles the end of the first block that is read.
        lines.replacen('\n', &" ".repeat(65_480), 1).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let project = Project::new(&[("f.py", SOURCE)]);
    let mut given = REPLAY.to_owned();
    for (index, file) in files.iter().enumerate() {
        project.write(format!("corpora/f/mes entrées {index}.jsonl"), file);
        project.write(format!("crash-{index}"), file);
        given += &format!(" --input crash-{index}");
    }
    let both = [
        json!({"name": "é", "rate": "NaN"}),
        json!({"name": "😀", "rate": 2.0}),
    ];
    let expected: Vec<_> = both.iter().cycle().take(14).collect();
    assert_eq!(
        project.report(&given).exits(0).column("replayed", "input"),
        json!(expected)
    );
    assert_eq!(
        project.report(REPLAY).exits(0).pair()["stored"]["replayed"],
        14
    );
}

#[test]
fn a_malformed_line_is_named_by_file_and_line() {
    let project = Project::new(&[("f.py", SOURCE)]);
    let deep = format!("{{\"name\": {}", "[".repeat(200));
    let huge = format!("{{\"name\": \"{}\"}}", "a".repeat(17 << 20));
    let malformed: [(&[u8], &str); 6] = [
        (b"{\"name\": \"a\", \"rate\": 1", "expected ',' or '}'"),
        (b"{'name': 1}", "expected a key in double quotes"),
        (b"<<<<<<< HEAD", "expected an input"),
        (b"{\"name\": \"\xe9\"}", "this line is not UTF-8"),
        (deep.as_bytes(), "it is nested deeper than the limit of 128"),
        (huge.as_bytes(), "it is larger than the limit of 16 MiB"),
    ];
    for (line, problem) in malformed {
        let good = b"{\"name\": \"\", \"rate\": 0}\n\n";
        project.write("corpora/f/a.jsonl", [good, line, b"\n", good].concat());
        project
            .run(REPLAY)
            .exits(2)
            .says(&format!("corpora/f/a.jsonl:3: {problem}"));
    }
}

#[test]
fn a_given_input_that_does_not_fit_says_where() {
    let inputs = r#"{"xs": [1, 256]} {"xs": [1, "a"]} {"ys": []} {}"#;
    let project = Project::new(&[
        (
            "f.rs",
            "pub fn f(xs: Vec<Option<u8>>) -> usize { xs.len() }",
        ),
        ("a.json", inputs),
    ]);
    let report = project
        .report("replay f.rs:f f.rs:f --input a.json")
        .exits(3);
    assert_eq!(
        report.column("replayed", "status"),
        json!(["out-of-domain", "unusable", "unusable", "unusable"])
    );
    report
        .run
        .says("xs[1]: 256 is not an integer from 0 to 255")
        .says("is not one of: xs")
        .says("is missing");
}

#[test]
fn runs_that_save_at_once_store_each_input_once() {
    let project = Project::new(&[("f.py", "def f(x: bool, y: bool) -> bool: return x and y\n")]);
    let save = || Run::of(&mut project.command("fuzz f.py:f f.py:f --save --jobs 1")).exits(0);
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(save))));
    let files = std::fs::read_dir(project.path("corpora/f")).unwrap();
    let stored: String = files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert_eq!(stored.lines().count(), 4, "{stored}");
}

#[test]
fn what_is_not_read_is_named() {
    let project = Project::new(&[
        (
            "f.py",
            "import datetime\ndef f(day: datetime.date) -> int: return day.month\n",
        ),
        (
            "corpora/f/a.jsonl",
            r#"{"day": "2024-01-31"} {"day": "31.01.2024"}"#,
        ),
        ("corpora/f/README.md", "Dates that mattered."),
        ("corpora/f/model.txt", "sat\n{day: 3}\n"),
    ]);
    let stored = project.run(REPLAY).exits(0);
    let words = stored
        .text()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert!(words.contains("corpora/f/model.txt is not read"), "{words}");
    assert!(
        words.contains(r#"is not text in the date format, such as "2024-01-31""#),
        "{words}"
    );
    project
        .report(&format!("{REPLAY} --input corpora/f/model.txt"))
        .exits(3)
        .run
        .says(r#"{day: 3}\" is no model"#);
}
