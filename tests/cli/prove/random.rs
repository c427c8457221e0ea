//! A seeded property of the whole chain, from two languages' source to the solver: of random
//! programs, a faithful twin is never refuted, and one with a planted difference is never proved.

use super::{FLAGS, module};
use fastrand::Rng;

const PROGRAMS: u64 = 8;
/// It names other programs, for a longer trial by hand.
const SEED_VARIABLE: &str = "TWINFUZZ_TEST_SEED";

/// Python's spelling of what Rust's integers do.
const PRELUDE: &str = r#"
def wrap(n: int, low: int, size: int) -> int:
    return (n - low) % size + low

def fit(n: int, low: int, size: int) -> int:
    if not low <= n < low + size:
        raise ValueError("it does not fit")
    return n

def divide(a: int, b: int) -> int:
    if b == 0:
        raise ValueError("it divides by zero")
    return a // b if (a < 0) == (b < 0) else -(-a // b)

def at(items: list[int], index: int) -> int:
    if index >= len(items):
        raise ValueError("there is no such item")
    return items[index]
"#;

#[derive(Clone, Copy, PartialEq)]
struct Integer {
    name: &'static str,
    low: i64,
    bits: u32,
}

const U8: Integer = Integer::new("u8", 0, 8);
const INTEGERS: [Integer; 5] = [
    U8,
    Integer::new("i8", -128, 8),
    Integer::new("u16", 0, 16),
    Integer::new("i16", -32768, 16),
    Integer::new("i32", i32::MIN as i64, 32),
];

impl Integer {
    const fn new(name: &'static str, low: i64, bits: u32) -> Self {
        Self { name, low, bits }
    }

    /// A call of `wrap` or `fit`.
    fn call(self, function: &str, number: &str) -> String {
        format!("{function}({number}, {}, {})", self.low, 1_i64 << self.bits)
    }
}

/// One piece of code in both languages.
struct Twin {
    python: String,
    rust: String,
}

fn twin(python: String, rust: String) -> Twin {
    Twin { python, rust }
}

struct Writer {
    random: Rng,
    /// The variables in scope. A loop's own is called `item`, and is never assigned.
    variables: Vec<(String, Integer)>,
}

impl Writer {
    fn integer(&mut self) -> Integer {
        self.random.choice(INTEGERS).unwrap()
    }

    fn number(&mut self, ty: Integer) -> i64 {
        let high = ty.low + (1 << ty.bits) - 1;
        let any = self.random.i64(ty.low..=high);
        self.random.choice([1, 2, 3, 7, ty.low, high, any]).unwrap()
    }

    fn leaf(&mut self, ty: Integer) -> Twin {
        if self.random.u8(..4) == 0 {
            let number = self.number(ty);
            return twin(format!("({number})"), format!("({number}{})", ty.name));
        }
        let (name, own) = self.random.choice(&self.variables).unwrap().clone();
        cast(twin(name.clone(), name), own, ty)
    }

    fn expression(&mut self, ty: Integer, depth: u32) -> Twin {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let (a, b) = (self.expression(ty, depth), self.expression(ty, depth / 2));
        let (left, right, small) = (&a.python, &b.python, self.random.u32(1..8));
        let method = |name: &str| format!("{}.{name}({})", a.rust, b.rust);
        let checked = |name: &str| format!("{}.ok_or(())?", method(name));
        let (sign, verb) = self.random.choice([("+", "add"), ("-", "sub")]).unwrap();
        let sum = format!("{left} {sign} {right}");
        match self.random.u8(..12) {
            0 => twin(ty.call("wrap", &sum), method(&format!("wrapping_{verb}"))),
            1 => twin(ty.call("fit", &sum), checked(&format!("checked_{verb}"))),
            2 => twin(
                ty.call("wrap", &format!("{left} * {small}")),
                format!("{}.wrapping_mul({small})", a.rust),
            ),
            3 if ty.bits == 8 => twin(
                ty.call("fit", &format!("divide({left}, {right})")),
                checked("checked_div"),
            ),
            3 | 4 => twin(
                format!("({left} % {small})"),
                format!("{}.rem_euclid({small})", a.rust),
            ),
            5 => {
                let name = self.random.choice(["min", "max"]).unwrap();
                twin(format!("{name}({left}, {right})"), method(name))
            }
            6 => {
                let sign = self.random.choice(["&", "|", "^"]).unwrap();
                let rust = format!("({} {sign} {})", a.rust, b.rust);
                twin(format!("({left} {sign} {right})"), rust)
            }
            7 => twin(
                format!("({left} >> {small})"),
                format!("({} >> {small})", a.rust),
            ),
            8 => twin(
                ty.call("wrap", &format!("{left} << {small}")),
                format!("({} << {small})", a.rust),
            ),
            9 => {
                let test = self.condition();
                twin(
                    format!("({left} if {} else {right})", test.python),
                    format!("(if {} {{ {} }} else {{ {} }})", test.rust, a.rust, b.rust),
                )
            }
            10 => {
                let index = self.leaf(U8);
                let item = twin(
                    format!("at(items, {} % 3)", index.python),
                    format!("(*items.get(({} % 3) as usize).ok_or(())?)", index.rust),
                );
                cast(item, U8, ty)
            }
            _ => {
                let other = self.integer();
                cast(self.expression(other, depth), other, ty)
            }
        }
    }

    fn condition(&mut self) -> Twin {
        let ty = self.integer();
        let (a, b) = (self.expression(ty, 1), self.leaf(ty));
        let sign = self.random.choice(["<", "<=", ">", "==", "!="]).unwrap();
        twin(
            format!("{} {sign} {}", a.python, b.python),
            format!("{} {sign} {}", a.rust, b.rust),
        )
    }

    /// Python's lines are indented by `level`.
    fn statement(&mut self, level: usize) -> Twin {
        let indent = "    ".repeat(level);
        let is_in_loop = self.variables.iter().any(|it| it.0 == "item");
        let nested = |head: Twin, body: Twin| {
            twin(
                format!("{indent}{}:\n{}", head.python, body.python),
                format!("{} {{\n{}}}\n", head.rust, body.rust),
            )
        };
        let guarded = |test: Twin, python: &str, rust: &str| {
            nested(
                twin(format!("if {}", test.python), format!("if {}", test.rust)),
                twin(format!("{indent}    {python}\n"), format!("{rust};\n")),
            )
        };
        match self.random.u8(..7) {
            0 | 1 if !is_in_loop => {
                let head = match self.random.bool() {
                    true => ["for item in items", "for &item in items"],
                    false => ["for item in range(2)", "for item in 0..2u8"],
                };
                self.variables.push(("item".into(), U8));
                let (first, second) = (self.statement(level + 1), self.statement(level + 1));
                self.variables.pop();
                let body = twin(first.python + &second.python, first.rust + &second.rust);
                nested(twin(head[0].into(), head[1].into()), body)
            }
            0 => {
                let jump = self.random.choice(["break", "continue"]).unwrap();
                guarded(self.condition(), jump, jump)
            }
            2 => guarded(self.condition(), "raise ValueError('no')", "return Err(())"),
            3 if level < 3 => {
                let test = self.condition();
                let head = twin(format!("if {}", test.python), format!("if {}", test.rust));
                nested(head, self.statement(level + 1))
            }
            _ => {
                let (name, ty) = self.variables[self.random.usize(..2)].clone();
                let value = self.expression(ty, 2);
                twin(
                    format!("{indent}{name} = {}\n", value.python),
                    format!("{name} = {};\n", value.rust),
                )
            }
        }
    }
}

fn cast(value: Twin, from: Integer, to: Integer) -> Twin {
    if from == to {
        return value;
    }
    let rust = format!("({} as {})", value.rust, to.name);
    twin(to.call("wrap", &value.python), rust)
}

/// The functions `faithful_N` and `planted_N`. The port of the second differs on one input.
fn program(number: u64, seed: u64) -> Twin {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        variables: Vec::new(),
    };
    let (a, b) = (writer.integer(), writer.integer());
    writer.variables = vec![("a".into(), a), ("b".into(), b)];
    let statements = Vec::from_iter((0..3).map(|_| writer.statement(1)));
    let python = String::from_iter(statements.iter().map(|it| it.python.as_str()));
    let rust = String::from_iter(statements.iter().map(|it| it.rust.as_str()));
    let (at_a, at_b, at_item) = (writer.number(a), writer.number(b), writer.number(U8));
    let (a, b) = (a.name, b.name);
    let python = format!(
        "
def faithful_{number}(a: int, b: int, items: list[int]) -> tuple[int, int]:
{python}    return a, b

def planted_{number}(a: int, b: int, items: list[int]) -> tuple[int, int]:
    return faithful_{number}(a, b, items)
"
    );
    let rust = format!(
        "
pub fn faithful_{number}(mut a: {a}, mut b: {b}, items: &[u8]) -> Result<({a}, {b}), ()> {{
{rust}Ok((a, b))
}}

pub fn planted_{number}(a: {a}, b: {b}, items: &[u8]) -> Result<({a}, {b}), ()> {{
    let is_planted = a == {at_a} && b == {at_b} && items.len() == 2 && items[1] == {at_item};
    match faithful_{number}(a, b, items) {{
        Ok((a, b)) if is_planted && items[0] == 9 => Ok((a ^ 1, b)),
        Err(()) if is_planted && items[0] == 9 => Ok((a, b)),
        outcome => outcome,
    }}
}}
"
    );
    twin(python, rust)
}

#[test]
fn a_faithful_twin_is_never_refuted_and_a_planted_difference_is_never_proved() {
    let first = std::env::var(SEED_VARIABLE).map_or(0, |it| it.parse().unwrap()) * PROGRAMS;
    let (mut python, mut rust) = (PRELUDE.to_owned(), "#![allow(warnings)]\n".to_owned());
    for number in 0..PROGRAMS {
        let twin = program(number, first + number);
        python += &twin.python;
        rust += &twin.rust;
    }
    let Some(project) = module(&python, &rust, "inputs.items.max_len = 2") else {
        return;
    };
    // So few runs leave the planted differences to the solver.
    let report = project.report(&format!("prove p --runs 60 {FLAGS}"));
    let report = report.has_faithful_models(1);
    for pair in report.json["pairs"].as_array().unwrap() {
        let (name, proof) = (pair["name"].as_str().unwrap(), &pair["proof"]);
        let decided = if name.contains("faithful") {
            "proved"
        } else {
            "refuted"
        };
        assert_eq!(
            proof["status"], decided,
            "{name}: {proof}\n{python}\n{rust}"
        );
    }
}
