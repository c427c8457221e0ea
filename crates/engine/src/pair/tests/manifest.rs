//! What a manifest's mistakes are called, and how its settings combine.

use crate::gap::Gap;
use crate::pair::Pair;
use crate::pair::fixture::{DYNAMIC, assemble_manifest, function};
use std::time::Duration;
use twinfuzz_base::error::{Error, Result};

const SIDES: &str = "format = 1\nupstream = 'a.dynamic:f'\nport = 'a.typed:f'\n";
const FILES: &str = "format = 1\nupstream = 'a.dynamic'\nport = 'a.typed'\n";

fn read(manifest: &str) -> Result<(Pair, Vec<Gap>)> {
    let parameters = "width: int, order: record[price: int, tags: list[text]], rate: float";
    let (_, description) = function(&DYNAMIC, parameters);
    let files = ["a.dynamic", "a.typed"].map(|name| (name.to_owned(), description.clone()));
    assemble_manifest(manifest, &files)
}

/// The error of each manifest that is `start` and one of `endings`.
fn errors(start: &str, endings: &[&str]) -> String {
    let error = |ending: &&str| match read(&format!("{start}{ending}\n")) {
        Err(error @ Error::Malformed { .. }) => error.to_string(),
        Err(other) => panic!("{ending} gave an error without a line: {other}"),
        Ok(_) => panic!("{ending} was accepted"),
    };
    Vec::from_iter(endings.iter().map(error)).join("\n\n")
}

#[test]
fn mistakes_at_the_top() {
    let messages = errors(
        "",
        &[
            "upstream = 'a.typed:f'",
            "format = 0",
            "format = 2\nnovelty = true",
            "format = 1",
            "format = 1\nupstream = 'a.typed:f'",
            "format = 1\nasume = 'True'",
            "format = 1\nassume = ",
        ],
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn mistakes_in_a_side() {
    let messages = errors(
        "format = 1\nupstream = 'a.typed:f'\n",
        &[
            "port = 'a.typed'",
            "port = 'a.typed:'",
            "port = 'my port.c:f'",
            "port = ['node', 'driver.js']",
            "port = { command = 'node driver.js' }",
            "port = { command = ['node'], scope = [] }",
            "port = { target = 'a.typed:f', inside = 'a.typed' }",
            "port = { target = 'a.typed:f', crate = '.' }",
            "port = 'a.typed'\nfunctions = ['f']",
            "port = 'a.typed:f'\ncompare.floats.over = 'reals'",
        ],
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn mistakes_in_settings() {
    let messages = errors(
        SIDES,
        &[
            "assume = ' '",
            "[compare]\nflaots = { relative = 1e-9 }",
            "[compare]\nfloats = { relative = -1 }",
            "[compare]\nfloats = { over = 'floats' }",
            "[compare]\nunordered = ['tags']",
            "[compare]\nunordered = ['changed']",
            "[compare]\nunordered = ['changed.width']",
            "[limits]\nseconds = 1\nassume = 'True'",
            "[limits]\nseconds = -1",
            "[limits]\nmemory_mb = 0",
            "[solver]\nscale = 1.5",
            "[[deviation]]\nwhen = 'True'",
            "[function.f]\nassume = 'True'",
        ],
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn mistakes_in_inputs() {
    let messages = errors(
        &format!("{SIDES}[inputs]\n"),
        &[
            "width = 3",
            "assume = 'True'",
            "width = { maximum = 3 }",
            "widht = { max = 3 }",
            "'order.prise' = { max = 3 }",
            "'order..price' = { max = 3 }",
            "'width[]' = { max = 3 }",
            "width = { min = 4, max = 3 }",
            "width = { max_len = 3 }",
            "rate = { min = 1.5, max = 1 }",
            "'order.tags' = { min_len = 2000000 }",
            "'order.tags' = { pattern = 'a' }",
            "'order.tags[]' = { pattern = '[a-z]{5}', max_len = 3 }",
            "'order.tags[]' = { pattern = '(' }",
            "width = { type = 'text' }",
            "width = { type = 'File' }",
        ],
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn mistakes_with_several_functions() {
    let messages = errors(
        FILES,
        &[
            "functions = []",
            "functions = ['f', 'f']",
            "functions = ['*']\n[function.g.limits]\nseconds = 2",
            "functions = ['*']\n[inputs]\nheight = { min = 0 }",
        ],
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn a_functions_own_settings_add_to_the_common_ones_or_replace_them() {
    let settings = "
        functions = ['f']
        assume = 'a'
        limits.seconds = 1
        inputs.width = { min = 1 }
        compare.errors = { 'json.Bad' = 'Error::Common' }
        [function.f]
        assume = 'b'
        limits.seconds = 2
        inputs.width = { max = 9 }
        compare.errors = { Bad = 'Own' }";
    let (pair, _) = read(&format!("{FILES}{settings}")).unwrap();
    assert_eq!(pair.name, "p/f");
    assert_eq!(pair.assume.as_deref(), Some("(a\n) and (b\n)"));
    assert_eq!(pair.limits.time, Duration::from_secs(2));
    assert_eq!(pair.domain_in_words()[0], "width: int <= 9");
    let listed = |partner: &str| ("Bad".to_owned(), vec![partner.to_owned()]);
    assert_eq!(pair.compare.errors, [listed("Own"), listed("Common")]);
}
