//! Parses the replies of z3 and cvc5 to `get-model` and `get-value`:
//!
//! ```text
//! ((define-fun x () Int (- 7)) (define-fun f ((i Int)) Int (ite (= i 1) 5 0)))
//! ((x (- 7)) ((select xs 0) 3))
//! ```

use super::cursor::Cursor;
use super::literals::{Escapes, bits, number, unescape};
use super::python;
use super::sexp::Sexp::{self, Algebraic, Atom, List, Quoted, Text};
use crate::answer::Variable;
use crate::limits::{Refusable, refuse};
use crate::term::{Node, Term};
use std::rc::Rc;

/// How many selections deep a term of `get-value` may be, and still name a part of a variable.
const MAX_PATH_DEPTH: usize = 16;

pub enum Reply {
    Model(Vec<Variable>),
    /// z3py's `sexpr()` prints a model's definitions with nothing around them.
    Definition(Variable),
    /// The reply to `get-value`.
    Values(Vec<Variable>),
    /// Statistics, a proof or the like.
    Other,
}

/// Whether `text` starts as a reply does. Anything else may be `echo`, which need not be balanced.
pub fn starts_reply(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('(').map(str::trim_start) else {
        return false;
    };
    let word = inside
        .split(|c: char| c.is_whitespace() || c == '(' || c == ')')
        .next()
        .unwrap_or_default();
    let is_cut = word.len() == inside.trim_end().len() && "define-fun".starts_with(word);
    inside.starts_with(['(', ')', ';'])
        || matches!(word, "model" | "define-fun" | "objectives")
        || is_cut
}

pub fn reply(cursor: &mut Cursor<'_>) -> Refusable<Reply> {
    let sexp = Sexp::parse(cursor)?;

    let declares = |item: &Sexp| {
        matches!(
            item.items(),
            [Atom("define-fun" | "declare-fun" | "declare-sort"), ..]
        )
    };
    match sexp.items() {
        // An old z3 wrote this. The word `model` and the C escapes went in the same release.
        [Atom("model"), items @ ..] => model(items, Escapes::C),
        [Atom("define-fun"), ..] => {
            Ok(definition(&sexp, Escapes::Unicode)?.map_or(Reply::Other, Reply::Definition))
        }
        items if items.is_empty() || items.iter().any(declares) => model(items, Escapes::Unicode),
        items if items.iter().all(|item| item.items().len() == 2) => Ok(values(items)),
        _ => Ok(Reply::Other),
    }
}

fn model(items: &[Sexp], escapes: Escapes) -> Refusable<Reply> {
    let mut variables = Vec::new();
    for item in items {
        variables.extend(definition(item, escapes)?);
    }
    Ok(Reply::Model(variables))
}

fn values(pairs: &[Sexp]) -> Reply {
    let mut variables = Vec::new();
    for pair in pairs {
        // A variable that is its own value is free.
        if let [asked, value] = pair.items()
            && let Some(name) = path_of(asked, MAX_PATH_DEPTH)
            && value.name() != Some(&name)
        {
            let value = term_or_reason(value, Escapes::Unicode);
            variables.push(Variable { name, value });
        }
    }
    Reply::Values(variables)
}

/// The variable that a `define-fun` defines. `None` for any other command.
fn definition(sexp: &Sexp, escapes: Escapes) -> Refusable<Option<Variable>> {
    match sexp.items() {
        [
            Atom("define-fun"),
            Atom(name) | Quoted(name),
            List(parameters),
            _sort,
            body,
        ] => {
            let body = term_or_reason(body, escapes);
            let value = if parameters.is_empty() {
                body
            } else {
                lambda(parameters, body)?
            };
            Ok(Some(Variable {
                name: (*name).to_owned(),
                value,
            }))
        }
        [Atom("define-fun"), ..] => {
            refuse("a `define-fun` lacks its name, parameters, sort or body")
        }
        _ => Ok(None),
    }
}

/// Names the part of a variable that a term of `get-value` selects: `(qty (select orders 1))` is
/// `orders[1].qty`. `None` for any other term, such as `(+ x 1)`.
fn path_of(sexp: &Sexp, levels: usize) -> Option<String> {
    let inner = |sexp| path_of(sexp, levels.checked_sub(1)?);
    match sexp.items() {
        [Atom("select" | "seq.nth"), list, Atom(index)] | [list, Atom(index)]
            if index.parse::<usize>().is_ok() =>
        {
            Some(format!("{}[{index}]", inner(list)?))
        }
        [Atom("seq.len" | "str.len"), list] => Some(format!("len[{}]", inner(list)?)),
        [Atom(field), record] if field.starts_with(char::is_alphabetic) => {
            Some(format!("{}.{field}", inner(record)?))
        }
        _ => sexp.name().map(str::to_owned),
    }
}

/// Puts off a refusal until the value is needed, as a model also defines much that no parameter
/// takes.
fn term_or_reason(sexp: &Sexp, escapes: Escapes) -> Term {
    term(sexp, escapes).unwrap_or_else(|misfit| Node::Unreadable(misfit.reason).into())
}

fn term(sexp: &Sexp, escapes: Escapes) -> Refusable<Term> {
    let items = match sexp {
        Atom(word) => return atom(word),
        Quoted(name) => return Ok(Term::symbol(name)),
        Text(text) => return Ok(unescape(&text.replace("\"\"", "\""), escapes)),
        Algebraic(text) => return python::algebraic(text),
        List(items) => items,
    };
    match &items[..] {
        [Atom("as" | "!"), inner, ..] => term(inner, escapes),
        [Atom("_"), Atom(name), indices @ ..] => indexed(name, indices, escapes),
        [Atom("let"), List(pairs), body] => {
            Ok(Node::Let(bindings(pairs, escapes)?, term(body, escapes)?).into())
        }
        [Atom("lambda"), List(parameters), body] => lambda(parameters, term(body, escapes)?),
        [function, arguments @ ..] => {
            let function = term(function, escapes)?;
            let Some((name, indices)) = function.as_apply() else {
                return refuse(format!("{function} is applied"));
            };
            let mut all = indices.to_vec();
            for argument in arguments {
                all.push(term(argument, escapes)?);
            }
            Ok(Term::apply(name, all))
        }
        [] => refuse("`()` is not a term"),
    }
}

fn atom(word: &str) -> Refusable<Term> {
    if let Some(digits) = word.strip_prefix("#x") {
        bits(digits, 16, 4 * digits.len() as u64)
    } else if let Some(digits) = word.strip_prefix("#b") {
        bits(digits, 2, digits.len() as u64)
    } else if matches!(word, "true" | "false") {
        Ok(Node::Bool(word == "true").into())
    } else {
        Ok(number(word).unwrap_or_else(|| Term::symbol(word)))
    }
}

/// Reads `(_ name indices…)`. The indices of a function become its first arguments, so `((_ extract
/// 3 1) v)` is `extract(3, 1, v)`.
fn indexed(name: &str, indices: &[Sexp], escapes: Escapes) -> Refusable<Term> {
    let indices = indices
        .iter()
        .map(|index| term(index, escapes))
        .collect::<Refusable<Vec<_>>>()?;
    let first = indices
        .first()
        .and_then(Term::as_integer)
        .and_then(|first| u32::try_from(first).ok());
    Ok(match (name, first) {
        ("as-array" | "real_algebraic_number", _) if indices.len() == 1 => indices[0].clone(),
        ("NaN", _) => Node::Float(f64::NAN).into(),
        ("+oo", _) => Node::Float(f64::INFINITY).into(),
        ("-oo", _) => Node::Float(f64::NEG_INFINITY).into(),
        ("-zero", _) => Node::Float(-0.0).into(),
        ("+zero", _) => Term::integer(0),
        ("Char" | "char", Some(code)) => Node::Text(vec![code]).into(),
        (_, Some(width))
            if name.starts_with("bv") && name[2..].starts_with(|c: char| c.is_ascii_digit()) =>
        {
            bits(&name[2..], 10, width.into())?
        }
        _ => Term::apply(name, indices),
    })
}

fn bindings(pairs: &[Sexp], escapes: Escapes) -> Refusable<Vec<(Rc<str>, Term)>> {
    let binding = |pair: &Sexp| match pair.items() {
        [Atom(name) | Quoted(name), value] => Ok(((*name).into(), term(value, escapes)?)),
        _ => refuse("a `let` is malformed"),
    };
    pairs.iter().map(binding).collect()
}

fn lambda(parameters: &[Sexp], body: Term) -> Refusable<Term> {
    let width = |sort: &Sexp| match sort.items() {
        [Atom("_"), Atom("BitVec"), Atom(width)] => width
            .parse::<u16>()
            .ok()
            .filter(|&width| width > 0)
            .map(u64::from),
        _ => None,
    };
    let parameter = |parameter: &Sexp| match parameter.items() {
        [Atom(name) | Quoted(name), sort] => Ok(((*name).into(), width(sort))),
        _ => refuse("a function's parameter is malformed"),
    };
    Ok(Term::lambda(
        parameters.iter().map(parameter).collect::<Refusable<_>>()?,
        body,
    ))
}
