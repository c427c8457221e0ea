//! Parses SMT-LIB's S-expressions, and gives them no meaning: that is done in `smt`.

use super::cursor::{Cursor, elided};
use crate::limits::{Refusable, refuse};

pub enum Sexp<'a> {
    Atom(&'a str),
    /// A symbol between bars.
    Quoted(&'a str),
    /// The content of a string, in which each quote is still doubled.
    Text(&'a str),
    /// cvc5's algebraic number, between `<` and `>`.
    Algebraic(&'a str),
    List(Vec<Sexp<'a>>),
}

impl<'a> Sexp<'a> {
    pub fn name(&self) -> Option<&'a str> {
        if let Sexp::Atom(name) | Sexp::Quoted(name) = self {
            Some(name)
        } else {
            None
        }
    }

    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Sexp<'a>] {
        if let Sexp::List(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn parse(cursor: &mut Cursor<'a>) -> Refusable<Self> {
        cursor.nested(|cursor| match cursor.rest.chars().next() {
            Some('(') => list(cursor),
            Some('|') => delimited(cursor, "|").map(Sexp::Quoted),
            Some('"') => text(cursor),
            Some(')') | None => cursor.unexpected("a term"),
            _ => match cursor.take_while(|c| !c.is_whitespace() && !"()\";|".contains(c)) {
                "..." => elided(),
                atom => Ok(Sexp::Atom(atom)),
            },
        })
    }
}

fn list<'a>(cursor: &mut Cursor<'a>) -> Refusable<Sexp<'a>> {
    cursor.take(1);
    let mut items = Vec::new();
    loop {
        let starts_line = cursor.skip_space().ends_with('\n');
        if starts_line
            && ["sat\n", "unsat\n"]
                .iter()
                .any(|answer| cursor.rest.starts_with(answer))
        {
            return refuse("the model is cut off by the next answer; save all of the output");
        } else if cursor.eat_here(";") {
            cursor.take_while(|c| c != '\n');
        } else if cursor.eat_here(")") {
            return Ok(Sexp::List(items));
        } else if cursor.rest.starts_with('<')
            && matches!(items[..], [_, Sexp::Atom("real_algebraic_number")])
        {
            items.push(Sexp::Algebraic(delimited(cursor, ">")?));
        } else {
            items.push(Sexp::parse(cursor)?);
        }
    }
}

/// What stands between the next char and `close`.
fn delimited<'a>(cursor: &mut Cursor<'a>, close: &str) -> Refusable<&'a str> {
    cursor.take(1);
    let content = cursor.take_while(|c| !close.contains(c));
    cursor.expect(close).map(|()| content)
}

/// Parses a string. A doubled quote reads as the end of one string and the start of the next.
fn text<'a>(cursor: &mut Cursor<'a>) -> Refusable<Sexp<'a>> {
    let start = cursor.rest;
    while cursor.rest.starts_with('"') {
        delimited(cursor, "\"")?;
    }
    Ok(Sexp::Text(&start[1..start.len() - cursor.rest.len() - 1]))
}
