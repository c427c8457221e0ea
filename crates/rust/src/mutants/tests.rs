//! Tests of the rewriter that need no compiler. After a deliberate change, `INSTA_UPDATE=always
//! cargo test -p twinfuzz-rust` rewrites the files in `snapshots/`.

use super::site::RUNTIME;
use super::{FileInScope, Mark, Rewriter, Rewritten, Surroundings};
use cargo_metadata::diagnostic::Diagnostic;
use serde_json::json;
use twinfuzz_side::{Instrumentation, SourceFile};

fn rewriter(text: &str, instrumentation: Instrumentation) -> Rewriter {
    let file = SourceFile {
        path: "lib.rs".into(),
        text: text.into(),
        library: None,
    };
    let surroundings = Surroundings {
        procedural: vec!["generate".into()],
        callers: Some(vec!["f".into()]),
    };
    Rewriter::new(
        vec![FileInScope {
            file,
            module: String::new(),
        }],
        surroundings,
        instrumentation,
    )
}

fn probed(text: &str) -> Rewritten {
    rewriter(text, Instrumentation::Probes).rewrite(&[])
}

/// The names of the blind spots of the function `f`.
fn blind_spots(text: &str, instrumentation: Instrumentation) -> Vec<String> {
    let inventory = rewriter(text, instrumentation).rewrite(&[]).inventory;
    let spots = inventory
        .blind_spots
        .iter()
        .filter(|spot| inventory.functions[spot.function].name == "f");
    spots.map(|spot| spot.name.clone()).collect()
}

#[test]
fn an_expression_that_begins_with_a_block_stays_whole_wherever_it_is_moved() {
    let places = [
        "fn f() { g(|n| $); }",
        "fn f() { match n { (0, a) | (a, 0) => match a { _ => 2 }.g($), _ => 1 }; }",
        "fn f() { let b = n > 1 && $ > 2 || $ == 3; }",
        "fn f() { let m = n < $ + n.next(); }",
        "fn f() { let m = g(match n { _ => 2 }.min($)); }",
        "fn f() { let Some((1, a)) = S { n }.g($) else { return }; }",
        "enum E { A = 1 } fn f() { g(S { n }.e as u8, $); }",
        "static T: Table = $; static L: Lazy<u8> = Lazy::new(|| $);",
    ];
    for place in places {
        for code in [
            "match n { _ => 2 }[0]",
            "unsafe { g() }.h()",
            "if n > 4 { 1 } else { n } as u32",
        ] {
            let text = place.replace('$', code);
            for instrumentation in [Instrumentation::Probes, Instrumentation::Mutants] {
                let rewritten = rewriter(&text, instrumentation).rewrite(&[]);
                assert!(rewritten.inventory.opaque.is_empty(), "{text}");
                assert!(
                    syn::parse_file(&rewritten.texts[0]).is_ok(),
                    "{text} became {}",
                    rewritten.texts[0]
                );
            }
        }
    }
}

#[test]
fn what_may_be_skipped_within_a_line_has_a_block_of_its_own() {
    let text = "fn f() {
        let a = one() && two() || three();
        if let Some(b) = a && four(b) && let Ok(c) = b {}
        let d = matches!(a, Some(e) if five(e));
        match a { 1 => {}, 2 => unreachable!(), 3 => { unreachable!() } _ => {} }
        let g = a || unreachable!();
        let h = cfg!(windows) && six();
    }";
    let operands = probed(text)
        .inventory
        .blocks
        .into_iter()
        .filter_map(|block| block.operand);
    let operands: Vec<_> = operands.map(|operand| &text[operand]).collect();
    assert_eq!(
        operands,
        [
            "two()",
            "three()",
            "four(b)",
            "let Ok(c) = b",
            "five(e)",
            "{}"
        ]
    );
}

#[test]
fn arms_closures_and_the_else_of_a_let_are_blocks_but_unreachable_ones_are_not() {
    let count = |code: &str| {
        probed(&format!("fn f() {{ {code}; }}"))
            .inventory
            .blocks
            .len()
            - 1
    };
    assert_eq!(count("let a = if b { 1 } else { 2 }"), 2);
    assert_eq!(count("let a = if b { 1 } else { unreachable!() }"), 1);
    assert_eq!(
        count("let a = match b { 0 if c => 1, 1 => 2, _ => unreachable!() }"),
        2
    );
    assert_eq!(count("let a = b.unwrap_or_else(|| 1)"), 1);
    assert_eq!(count("let Some(a) = b else { return }"), 1);
    assert_eq!(
        probed("const RULES: [fn(u8) -> u8; 1] = [|n| if n > 1 { 1 } else { n }];")
            .inventory
            .blocks
            .len(),
        2
    );
}

#[test]
fn without_mutants_only_macros_that_hide_branches_are_blind_spots() {
    let text = "macro_rules! capped { ($n:expr) => { if $n > 9 { 9 } else { $n } }; }
        macro_rules! next { ($n:expr) => { $n + 1 }; }
        fn f() { g(capped!(a), next!(b), json!({ \"a\": a + 1 }), html!(if a { b })); }";
    assert_eq!(
        blind_spots(text, Instrumentation::Probes),
        ["capped!", "html!"]
    );
    assert_eq!(
        blind_spots(text, Instrumentation::Mutants),
        ["capped!", "next!", "json!", "html!"]
    );
}

#[test]
fn logic_behind_another_macro_or_from_a_procedural_one_is_a_blind_spot() {
    let wrapped = "macro_rules! capped { ($n:expr) => { if $n > 9 { 9 } else { $n } }; }
        macro_rules! outer { ($n:expr) => { capped!($n) }; }
        fn f() { g(outer!(a)); }";
    let paired = "macro_rules! pair { ($a:expr => $b:expr) => { ($a, $b) }; }
        fn f() { g(pair!(a => b + c)); }";
    let cases = [
        (wrapped, "capped!"),
        (paired, "pair!"),
        ("fn f() { json!([generate!(a)]) }", "generate!"),
        (
            "#[derive(Clone, generate)] struct S; fn f() {}",
            "generate!",
        ),
    ];
    for (text, name) in cases {
        assert_eq!(blind_spots(text, Instrumentation::Mutants), [name]);
    }
}

#[test]
fn withdrawing_anything_renumbers_nothing_and_a_file_that_goes_is_named() {
    let text = include_str!("../../tests/fixtures/awkward.rs");
    let rewriter = rewriter(text, Instrumentation::Mutants);
    let whole = rewriter.rewrite(&[]);
    let probes = |it: &Rewritten| {
        it.inventory
            .mutants
            .iter()
            .map(|mutant| mutant.probe)
            .collect::<Vec<_>>()
    };
    let planted = whole.planted_in(0);
    for withheld in [&planted[..planted.len() / 2], &planted, &[Mark::File(0)]] {
        let rewritten = rewriter.rewrite(withheld);
        assert_eq!(probes(&rewritten), probes(&whole));
        assert!(syn::parse_file(&rewritten.texts[0]).is_ok());
    }
    let without = rewriter.rewrite(&[Mark::File(0)]);
    assert_eq!(without.texts, [text]);
    assert_eq!(
        Vec::from_iter(without.inventory.opaque.iter().map(|it| it.file.as_deref())),
        [Some("lib.rs")]
    );
}

#[test]
fn a_function_without_probes_counts_only_where_it_may_run() {
    let text = "fn f() { used() } fn used() {} fn unused() {} fn listed() {}
        const ALL: [fn(); 1] = [listed];
        impl Drop for S { fn drop(&mut self) {} }";
    let rewriter = rewriter(text, Instrumentation::Probes);
    let functions = rewriter.rewrite(&[]).inventory.functions;
    let without = |name: &str| {
        let probe = functions
            .iter()
            .find(|function| function.name == name)
            .unwrap()
            .probe;
        let inventory = rewriter.rewrite(&[Mark::Function(probe)]).inventory;
        let users: Vec<_> = inventory
            .blind_spots
            .iter()
            .map(|spot| &*functions[spot.function].name)
            .collect();
        (users, inventory.opaque.len())
    };
    assert_eq!(without("used"), (vec!["f"], 0));
    assert_eq!(without("unused"), (vec![], 0));
    for name in ["f", "listed", "S::drop"] {
        assert_eq!(without(name), (vec![], 1), "{name}");
    }
}

/// Shows each source, what it is rewritten to, and what is listed. The marks and the path of the
/// runtime are left out.
fn show(instrumentation: Instrumentation, sources: &[&str]) -> String {
    let mut shown = String::new();
    for source in sources {
        let Rewritten { texts, inventory } = rewriter(source, instrumentation).rewrite(&[]);
        assert!(syn::parse_file(&texts[0]).is_ok(), "{}", texts[0]);
        let code = texts[0].replace(&format!("{RUNTIME}::"), "");
        let unmarked = code
            .split("/*twinfuzz")
            .map(|part| part.split_once("*/").map_or(part, |(_, rest)| rest));
        let words = Vec::from_iter(unmarked.flat_map(str::split_whitespace));
        shown += &format!("in:  {source}\nout: {}\n", words.join(" "));
        for function in &inventory.functions {
            shown += &format!("  {} function {}\n", function.probe, function.name);
        }
        for block in &inventory.blocks {
            let operand = block
                .operand
                .clone()
                .map(|it| format!(" `{}`", &source[it]));
            shown += &format!("  {} block{}\n", block.probe, operand.unwrap_or_default());
        }
        for mutant in &inventory.mutants {
            shown += &format!(
                "  {} {} `{}` to `{}`\n",
                mutant.switch.unwrap(),
                mutant.operator,
                &source[mutant.span.clone()],
                mutant.replacement
            );
        }
        for spot in &inventory.blind_spots {
            shown += &format!("  blind spot {} ({:?})\n", spot.name, spot.kind);
        }
        shown += "\n";
    }
    shown
}

fn mutants(sources: &[&str]) -> String {
    show(Instrumentation::Mutants, sources)
}

fn probes(sources: &[&str]) -> String {
    show(Instrumentation::Probes, sources)
}

#[test]
fn boundary_and_negate() {
    let sources = [
        "fn f() { let _ = a < b; }",
        "fn f() { let _ = a == b; }",
        "fn f() { let _ = s.at >= s.next(); }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn arithmetic() {
    let sources = [
        "fn f() { let _ = a + b; }",
        "fn f() { a <<= b; }",
        "fn f() { let _ = a.to_string() + b; }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn logic() {
    let sources = [
        "fn f() { let _ = a && b; }",
        "fn f() { let _ = a || b || c; }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn drop_negation() {
    let sources = ["fn f() { let _ = !a; }", "fn f() { let _ = -128i8; }"];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn force() {
    let sources = [
        "fn f() { while a {} }",
        "fn f() { if let Some(a) = b { a } else { c } }",
        "fn f() { if let 1 = a {} }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn minus_one_and_plus_one() {
    let sources = [
        "fn f() { let _ = (0, 0xffu8, 0.5); }",
        "const N: u8 = 9; fn f() { let _ = (N, u8::MAX); }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn flip_and_text() {
    let sources = [
        r#"fn f() { let _ = (true, 'a', "xy"); }"#,
        r#"fn f() { let _ = format!("{a}"); }"#,
        r#"fn f() { let _ = Err("no"); }"#,
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn letter() {
    let sources = [r#"fn f() { let _ = "0123456789"; }"#];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn disable() {
    let sources = [
        r#"fn f() { g(); a.reserve(1); println!("{}", 1); }"#,
        "fn f() { let a; a = b; return; }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn disable_arm() {
    let sources = ["fn f() { let _ = match a { A => b, B => c, _ => c }; }"];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn swap_method() {
    let sources = [
        "fn f() { let _ = a.min(b); }",
        "fn f() { let _ = max(a, b); }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn body() {
    let sources = [
        "fn f() -> bool { a }",
        "fn f() -> Result<(u8, String), E> { a }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn pattern_literals() {
    let sources = [
        "fn f() { match a { 0..=4 => b, 5..=9 => b } }",
        "fn f() { match a { (1, b) | (b, 1) => b } }",
        "fn f() { let Some((1, a)) = b else { c }; }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn tables() {
    let sources = [
        "const T: [u8; 1] = [7]; fn f() { let _ = T[a]; }",
        "static T: Row = Row { a: 7 }; fn f() { let _ = T.a; }",
        "enum E { A = 7 } fn f() { let _ = e as u8; }",
    ];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn unknown_macros() {
    let sources = ["fn f() { let _ = json!([7, a + b]); }"];
    insta::assert_snapshot!(mutants(&sources));
}

#[test]
fn function_probes() {
    let sources = [
        "fn f() {} impl S { fn g() {} } #[test] fn t() {}",
        "const N: u8 = f(); const fn f() -> u8 { a } fn g() { f(); }",
        "static L: Lazy<u8> = Lazy::new(|| g());",
        "macro_rules! m { () => { fn g() { if a {} } }; }",
    ];
    insta::assert_snapshot!(probes(&sources));
}

#[test]
fn block_probes() {
    let sources = [
        "fn f() { a(); b()?; c(); }",
        "fn f() { if a {} else { b() } }",
        "fn f() { match a { A => b, _ => g(|| c) } }",
    ];
    insta::assert_snapshot!(probes(&sources));
}

#[test]
fn operand_probes() {
    let sources = ["fn f() { a && b }", "fn f() { if let A(b) = a && c {} }"];
    insta::assert_snapshot!(probes(&sources));
}

#[test]
fn cfg_probes() {
    let sources = ["fn f() { #[cfg(unix)] a(); if cfg!(windows) { b() } }"];
    insta::assert_snapshot!(probes(&sources));
}

/// Has the rewriter blame an error at `code` in its output, and returns whether it made progress.
fn blame_at(rewriter: &mut Rewriter, code: &str) -> bool {
    let rewritten = rewriter.rewrite(&[]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lib.rs"), &rewritten.texts[0]).unwrap();
    let start = rewritten.texts[0].find(code).unwrap();
    let span = json!({
        "file_name": "lib.rs", "byte_start": start, "byte_end": start + code.len(),
        "line_start": 1, "line_end": 1, "column_start": 1, "column_end": 1,
        "is_primary": true, "text": [],
    });
    let error = json!({"message": "refused", "level": "error", "spans": [span], "children": []});
    let error: Diagnostic = serde_json::from_value(error).unwrap();
    rewriter.blame(&[error], folder.path(), &rewritten, false)
}

#[test]
fn blame_withdraws_the_mutant_under_an_error_and_restores_it_if_the_error_stays() {
    let mut rewriter = rewriter("fn f() -> T { g(a + b) }", Instrumentation::Mutants);
    let unviable = |rewriter: &Rewriter| {
        let rewritten = rewriter.rewrite(&[]);
        let mutants = rewritten.inventory.mutants.iter();
        Vec::from_iter(
            mutants
                .filter(|it| it.switch.is_none())
                .map(|it| rewritten.describe_mutant(it)),
        )
    };
    assert!(blame_at(&mut rewriter, "__left - __right"));
    assert_eq!(unviable(&rewriter), ["lib.rs:1 f:arithmetic `+` to `-`"]);
    assert!(blame_at(&mut rewriter, "a + b"));
    assert!(unviable(&rewriter).is_empty());
    // The guess is spent, so the error is left to bisection.
    assert!(!blame_at(&mut rewriter, "__left - __right"));
}
