//! Parses values as Lean's `Repr` and its pretty-printer write them, such as `{ qty := 2, tier :=
//! Tier.gold, xs := #[1, -2], coupon := some (1 : Rat)/3 }`.

use super::cursor::Cursor;
use super::literals::{Escapes, bits, is_too_wide, number, unescape};
use crate::limits::{Refusable, refuse};
use crate::term::{LIST, Node, TUPLE, Term};

/// Whether `text` starts with a structure, as `{ name := …`.
pub fn starts_structure(text: &str) -> bool {
    text.strip_prefix('{').is_some_and(|inside| {
        let mut cursor = Cursor::new(inside.trim_start());
        !name(&mut cursor).is_empty() && cursor.eat(":=")
    })
}

/// Parses all that is left as one value.
pub fn whole_value(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    let term = value(cursor)?;
    cursor.skip_space();
    if !cursor.rest.is_empty() {
        return cursor.unexpected("the end of the value");
    }
    Ok(term)
}

/// Parses an atom, a constructor with its arguments, or `head :: tail`. It may go on over indented
/// lines.
pub fn value(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    cursor.nested(|cursor| {
        cursor.skip_space();
        let is_named = cursor.rest.starts_with(starts_name);
        let mut term = atom(cursor)?;
        if is_named && let Some(name) = term.as_symbol() {
            let mut arguments = Vec::new();
            while continues_with(cursor, |next| next.starts_with(starts_atom)) {
                arguments.push(cursor.nested(|cursor| {
                    cursor.skip_space();
                    atom(cursor)
                })?);
            }
            term = Term::apply(name, arguments);
        }
        if continues_with(cursor, |next| next.starts_with("::")) && cursor.eat("::") {
            term = Term::apply("cons", [term, value(cursor)?]);
        }
        Ok(term)
    })
}

/// Whether the next token is `wanted`. One that starts a line belongs to the next message.
fn continues_with(cursor: &Cursor<'_>, wanted: impl Fn(&str) -> bool) -> bool {
    let next = cursor.rest.trim_start();
    wanted(next) && !cursor.rest[..cursor.rest.len() - next.len()].ends_with('\n')
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || "_.«".contains(c)
}

fn starts_atom(c: char) -> bool {
    starts_name(c) || c.is_ascii_digit() || "-([{#⟨\"'⋯".contains(c)
}

/// Takes a name, without the `«` and `»` around its quoted parts.
fn name(cursor: &mut Cursor<'_>) -> String {
    let mut name = String::new();
    loop {
        name += cursor.take_while(|c| c.is_alphanumeric() || "_.'!?✝".contains(c));
        if !cursor.eat_here("«") {
            return name;
        }
        name += cursor.take_while(|c| c != '»' && c != '\n');
        cursor.eat_here("»");
    }
}

/// Parses what can be a constructor's argument: a literal, a name, or anything in brackets.
fn atom(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    let items = |cursor: &mut Cursor<'_>, name, close| {
        Ok(Term::apply(name, cursor.separated(close, value)?))
    };
    if starts_structure(cursor.rest) {
        structure(cursor)
    } else if ["[", "#[", "#v[", "!["]
        .iter()
        .any(|open| cursor.eat_here(open))
    {
        items(cursor, LIST, "]")
    } else if cursor.eat_here("{") {
        items(cursor, LIST, "}")
    } else if cursor.eat_here("⟨") {
        items(cursor, TUPLE, "⟩")
    } else if cursor.eat_here("(") {
        parenthesised(cursor)
    } else if cursor.rest.starts_with(['"', '\'']) {
        quoted(cursor)
    } else if cursor.eat_here("-inf") {
        Ok(Node::Float(f64::NEG_INFINITY).into())
    } else if cursor
        .rest
        .starts_with(|c: char| c == '-' || c.is_ascii_digit())
    {
        numeral(cursor)
    } else if cursor.rest.starts_with(starts_name) && !cursor.rest.starts_with("...") {
        let name = name(cursor);
        Ok(if matches!(&*name, "true" | "false") {
            Node::Bool(name == "true").into()
        } else {
            Term::symbol(&name)
        })
    } else {
        cursor.unexpected("a value")
    }
}

fn structure(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    cursor.expect("{")?;
    let mut fields = cursor.separated("}", |cursor| {
        cursor.skip_space();
        let name = name(cursor);
        cursor.expect(":=")?;
        Ok((name, value(cursor)?))
    })?;
    // Lean prints `_` for a field that is a proof or a type.
    fields.retain(|(_, value)| value.as_symbol() != Some("_"));
    Ok(Node::Fields(fields).into())
}

/// Parses what follows `(`: a tuple, or one value. A type ascription is dropped.
fn parenthesised(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    let mut items = cursor.separated(")", |cursor| {
        let item = value(cursor)?;
        if cursor.eat(":") {
            value(cursor)?;
        }
        Ok(item)
    })?;
    let term = if items.len() == 1 {
        items.remove(0)
    } else {
        Term::apply(TUPLE, items)
    };
    // `Repr` puts no parentheses around a fraction: `some (1 : Rat)/3`.
    if cursor.eat_here("/") {
        Ok(Term::apply("/", [term, numeral(cursor)?]))
    } else {
        Ok(term)
    }
}

fn quoted(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    let quote = cursor.take(1);
    let start = cursor.rest;
    loop {
        cursor.take_while(|c| c != '\\' && !quote.contains(c));
        if !cursor.eat_here("\\") {
            let content = cursor.taken_since(start);
            return cursor.expect(quote).map(|()| unescape(content, Escapes::C));
        }
        let _ = cursor.eat_here("\\") || cursor.eat_here(quote);
    }
}

/// Parses a number, or a bit-vector such as `255#8` or `0xff#8`.
fn numeral(cursor: &mut Cursor<'_>) -> Refusable<Term> {
    let sign = if cursor.eat_here("-") { "-" } else { "" };
    let word = format!(
        "{sign}{}",
        cursor.take_while(|c| c.is_ascii_alphanumeric() || "./#".contains(c))
    );
    if let Some((digits, width)) = word.split_once('#')
        && let Ok(width) = width.parse()
    {
        let (digits, radix) = match digits.strip_prefix("0x") {
            Some(hex) => (hex, 16),
            None => (digits, 10),
        };
        cursor.met_limit |= is_too_wide(digits, width);
        return bits(digits, radix, width);
    }
    let Some(term) = number(&word) else {
        return refuse("a number is malformed; the output may be cut off");
    };
    // The pretty-printer writes a fraction with spaces.
    if cursor.eat_here(" / ") {
        Ok(Term::apply("/", [term, cursor.nested(numeral)?]))
    } else {
        Ok(term)
    }
}
