//! Seeded property tests: the solver's view of a random program is the interpreter's.
//!
//! `TWINFUZZ_TEST_SEEDS=N` runs more of them.

mod programs;

use super::process::{Answer, Limit};
use super::smtlib::Query;
use super::symbolic::{Executor, Input, Loops, Unknowns, Values};
use super::witnesses::Witnesses;
use super::{Callers, Comparer, Effort, Equivalence, Solver, Work};
use programs::{Generator, LONGEST_LIST};
use std::sync::Arc;
use twinfuzz_base::control::Control;
use twinfuzz_ir::{
    Argument, Arm, Datum, Ending, EnumType, Expr, Interpreter, Literal, Local, Node, Op, Place,
    Program, Run, Type, Variant,
};
use twinfuzz_value::{IntRange, Length, Shape};

const FUEL: u64 = 100_000;
const UNITS: u64 = 20_000_000;

fn solver() -> Solver {
    let found = Solver::find(None, &[], &Control::default()).unwrap();
    found.expect("these tests need z3 or cvc5 on PATH: scripts/test installs z3")
}

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TWINFUZZ_TEST_SEEDS").map_or(usual, |it| it.parse().unwrap())
}

fn literal(datum: &Datum, ty: &Type) -> Expr {
    let node = match (datum, ty.item()) {
        (Datum::Int(number), _) => Node::Literal(Literal::Int(number.clone())),
        (_, Some(item)) => Node::Make(
            datum
                .children()
                .iter()
                .map(|it| literal(it, item))
                .collect(),
        ),
        _ => unreachable!(),
    };
    Expr::new(node, ty.clone())
}

/// Adds an entry that says: with these arguments, `main` does what the interpreter saw. For other
/// arguments it is true.
fn with_claim(mut program: Program, arguments: &[Datum], run: &Run) -> Program {
    let mut claim = program.entry_function().clone();
    let locals = &mut claim.locals;
    locals.push(Local {
        name: "result".into(),
        ty: Type::Int,
    });
    let result = locals.len() - 1;
    let is = |local, datum| {
        Expr::test(
            Op::Equal,
            [
                Expr::local(local, locals),
                literal(datum, &locals[local].ty),
            ],
        )
    };
    let value = |local| Argument::Value(Expr::local(local, locals));
    let items = Argument::InOut(Place {
        local: 2,
        steps: Vec::new(),
    });
    let call = Expr::new(
        Node::Call("main".into(), vec![value(0), value(1), items]),
        Type::Int,
    );
    let (failures, variant, binding, is_expected) = match &run.ending {
        Ending::Returned(value) => (Vec::new(), Type::OK, Some(result), is(result, value)),
        Ending::Raised(failure, _) => (vec![failure.clone()], Type::ERR, None, Expr::bool(true)),
    };
    let variants = Vec::from_iter(failures.iter().map(|_| Variant {
        name: "Caught".into(),
        fields: Vec::new(),
    }));
    let caught = Type::Enum(Arc::new(EnumType {
        name: "Caught".into(),
        variants,
    }));
    let attempt = Expr::new(
        Node::Attempt(Box::new(call), failures),
        Type::Result(Type::Int.into(), caught.into()),
    );
    let arm = Arm {
        variant,
        bindings: vec![binding],
        body: is_expected.and(is(2, &run.arguments[2])),
    };
    let agrees = Expr::new(
        Node::Match(
            Box::new(attempt),
            vec![arm],
            Some(Box::new(Expr::bool(false))),
        ),
        Type::Bool,
    );
    let is_given = is(0, &arguments[0])
        .and(is(1, &arguments[1]))
        .and(is(2, &arguments[2]));
    claim.body = Expr::branch(is_given, agrees, Expr::bool(true));
    (claim.name, claim.result, program.entry) = ("claim".into(), Type::Bool, "claim".into());
    program.functions.push(claim);
    program.check().unwrap();
    program
}

fn list_shape() -> Shape {
    let (min, max) = (Some((-128).into()), Some(127.into()));
    Shape::List(Box::new(Shape::Int(IntRange { min, max })), Length::ANY)
}

#[test]
fn each_encoding_computes_what_the_interpreter_does() {
    let (solver, shape, mut answered) = (solver(), list_shape(), 0);
    for seed in seeds(40) {
        let mut generator = Generator::new(seed);
        let (program, arguments) = (generator.program(), generator.arguments());
        program.check().unwrap();
        let run = Interpreter::new(&program, FUEL)
            .run("main", arguments.clone())
            .unwrap();
        let program = with_claim(program, &arguments, &run);
        let claim = program.entry_function();
        // Every other seed reads the list as one of any length.
        let longest = (seed % 2 == 0).then_some(LONGEST_LIST);
        let inputs = claim.parameter_locals().map(|it| Input {
            ty: &it.ty,
            shape: Some(&shape),
            longest,
        });
        let mut values = Values::new(false);
        values.terms.rounds_dividends = seed % 3 == 0;
        let mut executor = Executor::new(
            &mut values,
            &program,
            Loops::Unrolled(2 * LONGEST_LIST),
            Unknowns::Abandoned,
        );
        let called = executor.run(claim, &Vec::from_iter(inputs)).unwrap();
        let doubts = called.doubts.iter().map(|&(_, guard)| guard);
        let goal = values.terms.any(doubts.chain([called.is_not_true]));
        let (terms, mut witnesses) = (&values.terms, Witnesses::default());
        assert!(witnesses.satisfy(terms, called.is_true), "seed {seed}");
        assert!(!witnesses.satisfy(terms, goal), "seed {seed}:\n{program}");
        for query in Query::all(&values.terms, goal, &[]) {
            let (encoding, work) = (query.encoding, Work::new(UNITS));
            let limit = Limit::Work(&work, UNITS / 10);
            match solver
                .ask_queries(&[query], &values.terms, limit, &Control::default())
                .unwrap()
            {
                Answer::Satisfiable(_) => {
                    panic!("seed {seed}, {encoding:?}, {arguments:?}:\n{program}")
                }
                Answer::Unsatisfiable => answered += 1,
                Answer::Unknown(_) => {}
            }
        }
    }
    assert!(
        answered >= seeds(40).end,
        "only {answered} queries were answered"
    );
}

#[test]
fn no_mutant_that_an_input_catches_is_equivalent() {
    let (solver, mut caught, mut proved) = (solver(), 0, 0);
    for seed in seeds(30) {
        let mut generator = Generator::new(seed);
        let original = generator.program();
        let mut mutant = original.clone();
        generator.mutate(&mut mutant);
        mutant.check().unwrap();
        let is_caught = (0..300).any(|_| {
            let arguments = generator.arguments();
            let [a, b] = [&original, &mutant]
                .map(|it| Interpreter::new(it, FUEL).run("main", arguments.clone()));
            a.is_ok() && b.is_ok() && a != b
        });
        let work = Work::new(UNITS / 10);
        let found = Comparer::new(&solver).compare(
            [&original, &mutant],
            Callers::Any,
            Effort::Quick,
            &work,
            &Control::default(),
        );
        let is_proved = found.unwrap() == Equivalence::Proved;
        assert!(
            !(is_caught && is_proved),
            "seed {seed}:\n{original}\n{mutant}"
        );
        caught += usize::from(is_caught);
        proved += usize::from(is_proved);
    }
    assert!(
        caught >= 3 && proved >= 3,
        "{caught} were caught and {proved} proved"
    );
}
