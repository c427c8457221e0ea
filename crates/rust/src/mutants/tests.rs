//! What the rewriter makes of a text, as far as that shows without a compiler.

use super::{FileInScope, Mark, Rewriter, Rewritten, Surroundings};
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
    let paired = "macro_rules! pair { ($a:expr => $b:expr) => { ($a, $b) }; } fn f() { g(pair!(a => b + c)); }";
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
    let text = "fn f() { used() } fn used() {} fn unused() {} fn listed() {} const ALL: [fn(); 1] = [listed];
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
