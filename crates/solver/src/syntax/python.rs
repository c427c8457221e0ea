//! Parses a model as z3py prints it: `[x = 1, xs = Store(K(Int, 0), 1, -2), f = [1 -> 5, else ->
//! 0]]`.
//!
//! This notation is meant for people and is ambiguous: names may hold spaces, and quotes in strings
//! are not escaped. Expressions are parsed by precedence climbing.

use super::cursor::Cursor;
use super::literals::{Escapes, number, unescape};
use super::pattern;
use crate::answer::Variable;
use crate::limits::{Refusable, refuse, within_nesting};
use crate::term::{LIST, Node, TUPLE, Term};
use regex::Regex;
use std::sync::LazyLock;

/// The first argument of a function, which z3py prints as `Var(0)`.
const ARGUMENT: &str = "Var(0)";

/// The binary operators by precedence, from the loosest to the tightest, each with its name in
/// SMT-LIB.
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

/// z3py's functions, each with its name in SMT-LIB.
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

/// Words that the evaluator computes with. z3py writes no operator so, so in its models they are
/// the user's constructors.
const SMT_WORDS: [&str; 19] = [
    "abs",
    "and",
    "concat",
    "const",
    "distinct",
    "div",
    "extract",
    "fp",
    "ite",
    "mod",
    "not",
    "or",
    "rem",
    "select",
    "sign_extend",
    "store",
    "to_int",
    "to_real",
    "xor",
];

/// How many chars are searched for the ` = ` after a name, which keeps parsing linear.
const NAME_LOOKAHEAD: usize = 300;

pub struct Model {
    pub variables: Vec<Variable>,
    /// Whether a string held a quote, which leaves its end in doubt.
    pub has_inner_quote: bool,
}

/// The name at the start of `text`, if ` = ` follows it.
fn assigned_name(text: &str) -> Option<&str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?:[^\[\]=,"\n]|\[[^\]\n]*\])+? =\s"#));
    let head = match text.char_indices().nth(NAME_LOOKAHEAD) {
        Some((end, _)) => &text[..end],
        None => text,
    };
    NAME.find(head)?.as_str().trim_end().strip_suffix(" =")
}

pub fn starts_model(text: &str) -> bool {
    text.strip_prefix('[').and_then(assigned_name).is_some()
}

pub fn model(cursor: &mut Cursor<'_>) -> Refusable<Model> {
    let mut parser = Parser::default();
    cursor.expect("[")?;
    let variables = cursor.separated("]", |cursor| {
        cursor.skip_space();
        let Some(name) = assigned_name(cursor.rest) else {
            return cursor.unexpected("a name and `=`");
        };
        cursor.take(name.len());
        cursor.expect("=")?;
        Ok(Variable {
            name: name.to_owned(),
            value: parser.expression(cursor, 0)?,
        })
    })?;
    Ok(Model {
        variables,
        has_inner_quote: parser.saw_inner_quote,
    })
}

/// Parses cvc5's algebraic number, `polynomial, (lower, upper)`, which is in the same notation.
pub fn algebraic(text: &str) -> Refusable<Term> {
    let mut cursor = Cursor::new(text);
    let mut parser = Parser::default();
    let polynomial = parser.expression(&mut cursor, 0)?;
    cursor.expect(",")?;
    match parser.expression(&mut cursor, 0)?.as_apply() {
        Some((TUPLE, [lower, _])) => Ok(Term::apply("root-above", [polynomial, lower.clone()])),
        _ => refuse("an algebraic number lacks its interval"),
    }
}

#[derive(Default)]
struct Parser {
    /// Whether this is the body of a function. Only there is a name such as `And` z3py's own;
    /// elsewhere it is a constructor of the user's.
    in_function: bool,
    saw_inner_quote: bool,
}

impl Parser {
    /// Parses an expression whose operators have at least the precedence `loosest`.
    fn expression(&mut self, cursor: &mut Cursor<'_>, loosest: usize) -> Refusable<Term> {
        cursor.nested(|cursor| {
            let mut left = self.operand(cursor)?;
            while let Some((level, token, name)) = next_operator(cursor)
                && level >= loosest
            {
                cursor.take(token.len());
                // `/` prints both divisions. The index of an array is an integer until `ToReal`
                // makes it a real.
                let is_real = name == "div" && matches!(left.as_apply(), Some(("to_real", _)));
                let right = self.expression(cursor, level + 1)?;
                left = Term::apply(if is_real { "/" } else { name }, [left, right]);
                within_nesting(left.depth)?;
            }
            Ok(left)
        })
    }

    fn operand(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        cursor.eat("+");
        let unsigned = cursor.rest.strip_prefix('-').unwrap_or(cursor.rest);
        if unsigned.starts_with(|c: char| c.is_ascii_digit()) {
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
            within_nesting(term.depth)?;
            cursor.expect("]")?;
        }
        Ok(term)
    }

    /// Parses a name, and its arguments if it has any.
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
        if let ("Lambda", [parameter, body]) = (name, &arguments[..])
            && let Some(parameter) = parameter.as_symbol()
        {
            return Ok(Term::lambda(vec![(parameter.into(), None)], body.clone()));
        }
        if !in_function {
            // A leading dot keeps a constructor such as `mod` or `abs` from being evaluated.
            let dot = if SMT_WORDS.contains(&name) { "." } else { "" };
            return Ok(Term::apply(&format!("{dot}{name}"), arguments));
        }
        if let ("Var", [index]) = (name, &arguments[..]) {
            return Ok(Term::symbol(&format!("Var({index})")));
        }
        let builtin = FUNCTIONS.iter().find(|(python, _)| *python == name);
        Ok(Term::apply(builtin.map_or(name, |(_, smt)| smt), arguments))
    }

    /// Parses what follows `[`. A function by cases, `[1 -> 5, else -> 0]`, becomes an array.
    /// Brackets without arrows are a list.
    fn table(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        let in_function = self.in_function;
        let mut cases = cursor.separated("]", |cursor| {
            let key = self.expression(cursor, 0)?;
            self.in_function |= key.as_symbol() == Some("else");
            if !cursor.eat("->") {
                return Ok((key, None));
            }
            Ok((key, Some(self.expression(cursor, 0)?)))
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

    /// Parses what follows `"`. z3py escapes no quote, so a string ends at the first one that is
    /// followed by what may follow a value.
    fn text(&mut self, cursor: &mut Cursor<'_>) -> Refusable<Term> {
        let start = cursor.rest;
        loop {
            cursor.take_while(|c| c != '"');
            let content = cursor.taken_since(start);
            cursor.expect("\"")?;
            if may_follow_value(cursor) {
                return Ok(unescape(content, Escapes::Braced));
            }
            self.saw_inner_quote = true;
        }
    }
}

fn may_follow_value(cursor: &Cursor<'_>) -> bool {
    const AFTER_INNER_VALUE: [&str; 8] = [")", "]", ", ", ",\n", ",\r\n", " ->", " ==", " !="];
    let next = cursor.rest;
    if cursor.depth > 1 {
        return AFTER_INNER_VALUE
            .iter()
            .any(|token| next.starts_with(token));
    }
    // A variable's whole value is followed by the next variable, or by the end of the model.
    if let Some(after) = next.strip_prefix(',') {
        let after = after.trim_start();
        return assigned_name(after).is_some() || after.starts_with("...");
    }
    let Some(after) = next.strip_prefix(']') else {
        return false;
    };
    let after = after.trim_start_matches([' ', '\r']);
    after.is_empty() || after.starts_with('\n')
}

/// The precedence, the token and the SMT-LIB name of the operator that is next. It is not taken.
fn next_operator(cursor: &mut Cursor<'_>) -> Option<(usize, &'static str, &'static str)> {
    cursor.skip_space();
    if cursor.rest.starts_with("->") {
        return None;
    }
    // The tightest come first, so that `**` is not taken for `*`.
    for (level, row) in OPERATORS.iter().enumerate().rev() {
        if let Some((token, name)) = row.iter().find(|(token, _)| cursor.rest.starts_with(token)) {
            return Some((level, token, name));
        }
    }
    None
}

fn numeral(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    static NUMERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^-?[0-9]+(\.[0-9]+)?(/[0-9]+)?\??"));
    let digits = cursor.take(NUMERAL.find(cursor.rest).map_or(0, |found| found.end()));
    number(digits).map_or_else(|| cursor.unexpected("a number"), Ok)
}
