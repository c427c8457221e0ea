//! The tests that the claim writes must answer as the oracle does, for every two of many types.

use super::errors::{self, Sampler};
use super::runs::bare_members;
use super::values::Comparer;
use super::writer::Writer;
use crate::oracle::{Agreement, Oracle, Unordered};
use crate::pair::fixture::{DYNAMIC, TYPED, assemble, function, with};
use crate::pair::{Pair, Tolerance};
use serde_json::json;
use std::cell::Cell;
use std::sync::Arc;
use twinfuzz_ir::{
    Datum, Ending, EnumType, Field, Interpreter, ListKind, Local, Precision, Program, RecordType,
    Stuck, Type, Variant, Width,
};
use twinfuzz_side::Language;
use twinfuzz_value::{Outcome, Value};

/// An empty name stands for none.
fn fields(typed: &[(&str, Type)]) -> Vec<Field> {
    Vec::from_iter(typed.iter().map(|(name, ty)| Field {
        name: (!name.is_empty()).then(|| (*name).to_owned()),
        ty: ty.clone(),
    }))
}

fn record(name: &str, typed: &[(&str, Type)]) -> Type {
    let (name, fields) = (name.into(), fields(typed));
    Type::Record(Arc::new(RecordType { name, fields }))
}

fn choice(variants: &[(&str, &[(&str, Type)])]) -> Type {
    let variant = |(name, typed): &(&str, &[(&str, Type)])| Variant {
        name: (*name).into(),
        fields: fields(typed),
    };
    let (name, variants) = ("Choice".into(), variants.iter().map(variant).collect());
    Type::Enum(Arc::new(EnumType { name, variants }))
}

fn types() -> Vec<Type> {
    use Type::{Bool, Char, Int};
    let float = || Type::Float(Precision::Double);
    let map = |key, value| Type::List(ListKind::Map, Arc::new(Type::Tuple(vec![key, value])));
    let units = || choice(&[("a", &[]), ("B", &[]), ("1", &[])]);
    vec![
        Type::UNIT,
        Bool,
        Int,
        Char,
        float(),
        Type::Float(Precision::Single),
        Type::text(),
        Type::bytes(),
        Type::option(Int),
        Type::option(Type::UNIT),
        Type::option(Type::option(Int)),
        Type::option(Type::text()),
        Type::list(Int),
        Type::list(float()),
        Type::list(Type::text()),
        Type::List(ListKind::Set, Arc::new(Int)),
        map(Type::text(), Int),
        map(Int, float()),
        Type::Tuple(vec![Int, Int]),
        Type::Tuple(vec![Int, Type::text()]),
        record("A", &[]),
        record("A", &[("a", Int)]),
        record("A", &[("", Int)]),
        record("A", &[("a", Int), ("b", Int)]),
        record("Other", &[("B", Int), ("a", float())]),
        record("A", &[("kind", units()), ("a", Type::option(Int))]),
        record("A", &[("a", Type::list(Int)), ("b", Type::text())]),
        units(),
        choice(&[("b", &[]), ("A", &[("", Int)])]),
        choice(&[("A", &[("a", Int)]), ("B", &[("", Type::text())])]),
        choice(&[("A", &[("", Int), ("", Int)]), ("Other", &[("", units())])]),
        choice(&[("A", &[("", record("A", &[("b", Int), ("a", Int)]))])]),
        choice(&[("int", &[("", Int)]), ("str", &[("", Type::text())])]),
    ]
}

/// A few values of the type. Those of different types often have the same content.
fn samples(ty: &Type) -> Vec<Datum> {
    let numbers = |all: &[i32]| all.iter().map(|&it| Datum::Int(it.into())).collect();
    let products = |types: Vec<&Type>| {
        types.into_iter().fold(vec![Vec::new()], |earlier, ty| {
            let longer = |parts: Vec<Datum>| {
                let each = samples(ty).into_iter().take(3);
                each.map(move |last| [parts.clone(), vec![last]].concat())
            };
            earlier.into_iter().flat_map(longer).collect()
        })
    };
    match ty {
        Type::Bool => vec![Datum::Bool(false), Datum::Bool(true)],
        Type::Int => numbers(&[0, 1]),
        Type::Fixed(Width::U8) => numbers(&[97, 0, 1]),
        Type::Char => numbers(&[97, 233]),
        Type::Float(_) => [0.0, 1.0, 1.25, -0.0, f64::NAN, f64::INFINITY]
            .map(Datum::Float)
            .into(),
        Type::List(ListKind::Text, _) => ["a", "b", "", "é"].map(Datum::text).into(),
        Type::List(kind, item) => {
            let key = |it: &Datum| it.children().first().unwrap_or(it).clone();
            let may_repeat = matches!(kind, ListKind::List | ListKind::Bytes);
            let mut all = [vec![], vec![&**item], vec![item, item]]
                .map(products)
                .concat();
            all.retain(|it| may_repeat || it.len() < 2 || key(&it[0]) != key(&it[1]));
            all.into_iter().map(Datum::list).collect()
        }
        _ => match ty.parts() {
            Some(parts) => products(parts).into_iter().map(Datum::Parts).collect(),
            None => {
                let variants = ty.variants().unwrap().into_iter().map(products).enumerate();
                let each = variants.flat_map(|(index, all)| {
                    all.into_iter().map(move |it| Datum::Variant(index, it))
                });
                each.collect()
            }
        },
    }
}

fn pair(languages: [&'static Language; 2], compare: &str) -> Pair {
    let side = |language| with(function(language, "a: int"), json!({"errors": ["A", "B"]}));
    let settings = format!("[compare]\n{compare}");
    assemble(languages.map(side), &settings).unwrap().0
}

/// Gives the number of comparisons that both found to agree.
fn compare_with_oracle(pair: &Pair, types: [&Type; 2], are_errors: bool) -> usize {
    let sides = [&pair.upstream, pair.port.as_ref().unwrap()];
    let writer = Writer::new(&types.map(|ty| Local {
        name: "value".into(),
        ty: ty.clone(),
    }));
    let (oracle, is_stricter) = (Oracle::of(pair), Cell::new(false));
    let comparer = Comparer {
        writer: &writer,
        pair,
        oracle: &oracle,
        texts: &["b".into()],
        is_stricter: &is_stricter,
        tolerance: Some(pair.compare.floats).filter(|it| *it != Tolerance::default()),
        ignores_text: false,
        is_flipped: false,
    };
    let (a, b) = (writer.read(0), writer.read(1));
    let body = if are_errors {
        let samplers = [comparer, comparer.flipped()].map(|it| Sampler::new(it.viewer()));
        let failure = |side: usize, error| errors::returned(error, types[side], sides[side]);
        samplers[0].error(&a, &|a| {
            samplers[1].error(&b, &|b| {
                let (a, b) = (failure(0, a.clone()), failure(1, b));
                comparer.failures_agree([(&a, &samplers[0]), (&b, &samplers[1])])
            })
        })
    } else {
        comparer.agree(
            &a,
            &b,
            Unordered::of(&pair.compare.unordered).field("returned"),
        )
    };
    let program = Program {
        entry: "agree".into(),
        functions: vec![writer.finish("agree", body)],
        defaults: Vec::new(),
    };
    program
        .check()
        .unwrap_or_else(|it| panic!("{it}\n{program}"));

    let outcome = |side: usize, datum: &Datum| {
        let mut value = datum.to_value(types[side]).unwrap();
        if sides[side].language.quirks.is_dynamic {
            bare_members(&mut value);
        }
        Outcome::of(match are_errors {
            true => Err(errors::returned(value, types[side], sides[side])),
            false => Ok(value),
        })
    };
    let interpreter = Interpreter::new(&program, u64::MAX);
    let mut agreements = 0;
    for a in samples(types[0]) {
        for b in samples(types[1]) {
            let outcomes = [outcome(0, &a), outcome(1, &b)];
            let agrees =
                oracle.judge(&Value::Null, &outcomes[0], &outcomes[1]) != Agreement::Differ;
            let claims = match interpreter.run("agree", vec![a.clone(), b]) {
                Err(Stuck::Unknown(_)) => continue,
                run => run.unwrap().ending == Ending::Returned(Datum::Bool(true)),
            };
            let is_right = claims == agrees || (agrees && is_stricter.get());
            let [a, b] = outcomes.map(|it| it.result);
            assert!(is_right, "it says {claims} of\n{a:?}\n{b:?}\n{program}");
            agreements += usize::from(claims);
        }
    }
    agreements
}

fn compare_all(languages: [&'static Language; 2], compare: &str, are_errors: bool) {
    let (pair, types) = (pair(languages, compare), types());
    let mut agreements = 0;
    for a in &types {
        for b in &types {
            agreements += compare_with_oracle(&pair, [a, b], are_errors);
        }
    }
    assert!(agreements > 200, "{agreements}");
}

#[test]
fn two_values_agree_only_where_the_oracle_says_so() {
    for compare in ["", "floats.absolute = 0.5\nunordered = ['returned']"] {
        compare_all([&DYNAMIC, &TYPED], compare, false);
        compare_all([&TYPED, &TYPED], compare, false);
        compare_all([&DYNAMIC, &DYNAMIC], compare, false);
    }
    compare_all([&TYPED, &DYNAMIC], "floats.relative = 0.25", false);
}

#[test]
fn two_errors_agree_only_where_the_oracle_says_so() {
    compare_all([&DYNAMIC, &TYPED], "", true);
    compare_all([&DYNAMIC, &TYPED], "errors = { A = 'Other' }", true);
    compare_all([&TYPED, &TYPED], "", true);
    compare_all([&DYNAMIC, &DYNAMIC], "", true);
}
