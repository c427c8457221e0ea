//! A model as z3py prints it: `[x = 1, xs = Store(K(Int, 0), 1, -2), f = [1 -> 5, else -> 0]]`.

use super::literals::{Escapes, unescape};
use super::{Cursor, number, pattern};
use crate::answer::Variable;
use crate::limits::{Refusable, refuse, within_nesting};
use crate::term::{LIST, Node, TUPLE, Term};
use regex::Regex;
use std::sync::LazyLock;

/// The first argument of a function, which z3py prints as `Var(0)`.
const ARGUMENT: &str = "Var(0)";

/// From the loosest to the tightest, each with its name in SMT-LIB.
const OPERATORS: [&[(&str, &str)]; 4] = [
    &[
        ("==", "="),
        ("!=", "distinct"),
        ("<=", "<="),
        (">=", ">="),
        ("<", "<"),
        (">", ">"),
    ],
    &[("+", "+"), ("-", "-")],
    &[("*", "*"), ("/", "div"), ("%", "mod")],
    &[("**", "^"), ("^", "^")],
];

const FUNCTIONS: [(&str, &str); 10] = [
    ("If", "ite"),
    ("And", "and"),
    ("Or", "or"),
    ("Not", "not"),
    ("Implies", "=>"),
    ("Xor", "xor"),
    ("Distinct", "distinct"),
    ("Select", "select"),
    ("ToReal", "to_real"),
    ("ToInt", "to_int"),
];

/// The name at the start of `text`, if ` = ` follows it.
fn assigned(text: &str) -> Option<&str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?:[^\[\]=,"\n]|\[[^\]\n]*\])+? =\s"#));
    let head = &text[..text
        .char_indices()
        .nth(300)
        .map_or(text.len(), |(end, _)| end)];
    NAME.find(head)
        .and_then(|found| found.as_str().trim_end().strip_suffix(" ="))
}

pub fn starts_model(text: &str) -> bool {
    text.strip_prefix('[').and_then(assigned).is_some()
}

/// The variables, and whether a string held a quote, which leaves its end in doubt.
pub fn model(cursor: &mut Cursor<'_>) -> Refusable<(Vec<Variable>, bool)> {
    let mut parser = Parser::default();
    cursor.expect("[")?;
    let variables = cursor.separated("]", |cursor| {
        cursor.skip_space();
        let Some(name) = assigned(cursor.rest) else {
            return cursor.unexpected("a name and `=`");
        };
        cursor.take(name.len());
        cursor.expect("=")?;
        Ok(Variable {
            name: name.to_owned(),
            value: parser.expression(cursor, 0)?,
        })
    })?;
    Ok((variables, parser.saw_inner_quote))
}

/// cvc5's `polynomial, (lower, upper)`, which is in the same notation.
pub fn algebraic(text: &str) -> Refusable<Term> {
    let (mut cursor, mut parser) = (Cursor::new(text), Parser::default());
    let polynomial = parser.expression(&mut cursor, 0)?;
    cursor.expect(",")?;
    match parser.expression(&mut cursor, 0)?.as_apply() {
        Some((TUPLE, [lower, _])) => Ok(Term::apply("root-above", [polynomial, lower.clone()])),
        _ => refuse("an algebraic number lacks its interval"),
    }
}

#[derive(Default)]
struct Parser {
    /// Elsewhere a name such as `And` is a constructor of the user's.
    in_function: bool,
    saw_inner_quote: bool,
}

impl Parser {
    fn expression(&mut self, cursor: &mut Cursor<'_>, loosest: usize) -> Refusable<Term> {
        cursor.nested(|cursor| {
            let mut left = self.operand(cursor)?;
            while let Some((level, token, name)) =
                operator(cursor).filter(|(level, ..)| *level >= loosest)
            {
                cursor.take(token.len());
                // `/` prints both divisions. The index of an array is an integer until `ToReal` makes it a real.
                let is_real = name == "div" && matches!(left.as_apply(), Some(("to_real", _)));
                left = Term::apply(
                    if is_real { "/" } else { name },
                    [left, self.expression(cursor, level + 1)?],
                );
                within_nesting(left.depth)?;
            }
            Ok(left)
        })
    }

    fn operand(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        cursor.eat("+");
        if cursor
            .rest
            .strip_prefix('-')
            .unwrap_or(cursor.rest)
            .starts_with(|c: char| c.is_ascii_digit())
        {
            return numeral(cursor);
        }
        if cursor.eat_here("-") {
            return Ok(match self.expression(cursor, OPERATORS.len() - 1)? {
                term if term.as_symbol() == Some("oo") => Node::Float(f64::NEG_INFINITY).into(),
                term => Term::apply("-", [term]),
            });
        }
        if cursor.eat_here("\"") {
            return self.text(cursor);
        }
        if cursor.eat_here("[") {
            return self.table(cursor);
        }
        if cursor.eat_here("(") {
            let mut items = cursor.separated(")", |cursor| self.expression(cursor, 0))?;
            return Ok(if items.len() == 1 {
                items.remove(0)
            } else {
                Term::apply(TUPLE, items)
            });
        }
        let mut term = self.call(cursor)?;
        while cursor.eat_here("[") {
            term = Term::apply("select", [term, self.expression(cursor, 0)?]);
            within_nesting(term.depth).and_then(|()| cursor.expect("]"))?;
        }
        Ok(term)
    }

    fn call(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        if !cursor
            .rest
            .starts_with(|c: char| c.is_alphabetic() || "_@#".contains(c))
        {
            return cursor.unexpected("a value");
        }
        let name = cursor.take_while(|c| c.is_alphanumeric() || "_-.!@#$'".contains(c));
        if !cursor.eat_here("(") {
            return Ok(if matches!(name, "True" | "False") {
                Node::Bool(name == "True").into()
            } else {
                Term::symbol(name)
            });
        }
        let in_function = self.in_function;
        self.in_function |= name == "Lambda";
        let arguments = cursor.separated(")", |cursor| self.expression(cursor, 0))?;
        self.in_function = in_function;
        let builtin = FUNCTIONS
            .iter()
            .find(|(python, _)| in_function && *python == name);
        Ok(match (name, &arguments[..]) {
            ("Lambda", [parameter, body]) if parameter.as_symbol().is_some() => Term::lambda(
                parameter
                    .as_symbol()
                    .map(|name| (name.into(), None))
                    .into_iter()
                    .collect(),
                body.clone(),
            ),
            ("Var", [index]) if in_function => Term::symbol(&format!("Var({index})")),
            // z3py writes no operator so. The dot keeps a constructor such as `mod` or `abs` from being evaluated.
            _ if !in_function && crate::eval::is_operator(name) => {
                Term::apply(&format!(".{name}"), arguments)
            }
            _ => Term::apply(builtin.map_or(name, |(_, smt)| smt), arguments),
        })
    }

    /// A function by cases becomes an array; brackets without arrows are a list.
    fn table(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        let in_function = self.in_function;
        let mut cases = cursor.separated("]", |cursor| {
            let key = self.expression(cursor, 0)?;
            self.in_function |= key.as_symbol() == Some("else");
            Ok((
                key,
                if cursor.eat("->") {
                    Some(self.expression(cursor, 0)?)
                } else {
                    None
                },
            ))
        })?;
        self.in_function = in_function;
        let Some((_, Some(otherwise))) = cases.pop_if(|(key, _)| key.as_symbol() == Some("else"))
        else {
            if cases.iter().any(|(_, value)| value.is_some()) {
                return Ok(Node::Unreadable("a function has no `else`".into()).into());
            }
            return Ok(Term::apply(
                LIST,
                cases.into_iter().map(|(item, _)| item).collect::<Vec<_>>(),
            ));
        };
        let mut array = Term::lambda(vec![(ARGUMENT.into(), None)], otherwise);
        for (key, value) in cases {
            let Some(value) = value else {
                return refuse("a case of a function lacks its `->`");
            };
            array = Term::apply("store", [array, key, value]);
            within_nesting(array.depth)?;
        }
        Ok(array)
    }

    /// z3py escapes no quote, so a string ends at the first one that is followed by what may follow a value.
    fn text(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        let start = cursor.rest;
        loop {
            cursor.take_while(|c| c != '"');
            cursor.expect("\"")?;
            let next = cursor.rest;
            let ends = if cursor.depth > 1 {
                [")", "]", ", ", ",\n", ",\r\n", " ->", " ==", " !="]
                    .iter()
                    .any(|token| next.starts_with(token))
            } else if let Some(after) = next.strip_prefix(',') {
                assigned(after.trim_start()).is_some() || after.trim_start().starts_with("...")
            } else {
                next.strip_prefix(']').is_some_and(|after| {
                    after
                        .trim_start_matches([' ', '\r'])
                        .chars()
                        .next()
                        .is_none_or(|c| c == '\n')
                })
            };
            if ends {
                return Ok(unescape(
                    &start[..start.len() - next.len() - 1],
                    Escapes::Braced,
                ));
            }
            self.saw_inner_quote = true;
        }
    }
}

fn operator(cursor: &mut Cursor<'_>) -> Option<(usize, &'static str, &'static str)> {
    cursor.skip_space();
    let mut all = OPERATORS
        .iter()
        .enumerate()
        .rev()
        .flat_map(|(level, row)| row.iter().map(move |op| (level, op.0, op.1)));
    all.find(|(_, token, _)| cursor.rest.starts_with(token) && !cursor.rest.starts_with("->"))
}

fn numeral(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    static NUMERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^-?[0-9]+(\.[0-9]+)?(/[0-9]+)?\??"));
    let digits = cursor.take(NUMERAL.find(cursor.rest).map_or(0, |found| found.end()));
    number(digits).map_or_else(|| cursor.unexpected("a number"), Ok)
}
