//! The replies to `get-model` and `get-value`.

use super::literals::{Escapes, bits, unescape};
use super::sexp::Sexp;
use super::sexp::Sexp::{Algebraic, Atom, List, Quoted, Text};
use super::{Cursor, number, python};
use crate::answer::Variable;
use crate::limits::{Refusable, refuse};
use crate::term::{Node, Term};

pub enum Reply {
    Model(Vec<Variable>),
    /// z3py's `sexpr()` prints a model's definitions with nothing around them.
    Definition(Variable),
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
    let model = |items: &[Sexp], escapes| {
        items
            .iter()
            .filter_map(|item| definition(item, escapes).transpose())
            .collect::<Refusable<_>>()
            .map(Reply::Model)
    };
    let declares = |item: &Sexp| {
        matches!(
            item.items(),
            [Atom("define-fun" | "declare-fun" | "declare-sort"), ..]
        )
    };
    match sexp.items() {
        // z3 dropped this word and its C escapes in the same release.
        [Atom("model"), items @ ..] => model(items, Escapes::C),
        [Atom("define-fun"), ..] => {
            Ok(definition(&sexp, Escapes::Unicode)?.map_or(Reply::Other, Reply::Definition))
        }
        items if items.is_empty() || items.iter().any(declares) => model(items, Escapes::Unicode),
        items if items.iter().all(|item| item.items().len() == 2) => {
            let pairs = items
                .iter()
                .filter_map(|item| Some((asked_for(&item.items()[0])?, &item.items()[1])));
            // A variable that is its own value is free.
            let bound = pairs.filter(|(name, value)| value.name() != Some(name));
            let variables = bound.map(|(name, value)| Variable {
                name,
                value: term_or_reason(value, Escapes::Unicode),
            });
            Ok(Reply::Values(variables.collect()))
        }
        _ => Ok(Reply::Other),
    }
}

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

/// A term of `get-value` as a variable's name, if it is a part of a variable.
fn asked_for(sexp: &Sexp) -> Option<String> {
    fn part(sexp: &Sexp, levels: usize) -> Option<String> {
        let inner = |sexp| part(sexp, levels.checked_sub(1)?);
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
    part(sexp, 16)
}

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
    match (word, word.strip_prefix("#x"), word.strip_prefix("#b")) {
        ("true" | "false", ..) => Ok(Node::Bool(word == "true").into()),
        (_, Some(digits), _) => bits(digits, 16, 4 * digits.len() as u64),
        (_, _, Some(digits)) => bits(digits, 2, digits.len() as u64),
        _ => Ok(number(word).unwrap_or_else(|| Term::symbol(word))),
    }
}

/// `(_ name indices…)`. The indices of a function become its first arguments.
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

fn bindings(pairs: &[Sexp], escapes: Escapes) -> Refusable<Vec<(std::rc::Rc<str>, Term)>> {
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
