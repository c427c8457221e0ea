//! Restores the constructs that the compiler has taken apart: `for`, `?`, `vec!` and
//! `format_args!`. Code that is not as expected stays as it is.

use super::syntax::{Code, Count, Kind, Literal, Options, Piece};
use std::rc::Rc;

type Restored = Option<(Kind, Vec<Rc<Code>>)>;

/// `origin` is what the compiler says that a `match` comes from.
pub fn restore(code: Code, origin: &str) -> Code {
    let restored = match (&code.kind, origin) {
        (Kind::Match, "ForLoopDesugar") => for_loop(&code),
        (Kind::Match, "TryDesugar") => question_mark(&code),
        (Kind::Call, _) => vector(&code).or_else(|| plain_format(&code)),
        (Kind::Block(_), _) => format(&code),
        _ => None,
    };
    match restored {
        Some((kind, operands)) => Code {
            kind,
            operands,
            ..code
        },
        None => code,
    }
}

/// The last word of the function that `code` calls, if that is in the module.
fn called_in<'a>(code: &'a Code, module: &str) -> Option<&'a str> {
    code.callee()?
        .name
        .strip_prefix(module)?
        .rsplit("::")
        .next()
}

/// The code behind borrows, dereferences, coercions and blocks without statements.
fn bare(code: &Rc<Code>) -> &Rc<Code> {
    match (&code.kind, &code.operands[..]) {
        (Kind::Borrow { .. } | Kind::Deref | Kind::Coerce | Kind::Block(None), [only]) => {
            bare(only)
        }
        _ => code,
    }
}

/// It is `match into_iter(…) { mut iter => loop { match next(&mut iter) { None => …, Some… } } }`.
fn for_loop(code: &Code) -> Restored {
    let [iterator, arm] = &code.operands[..] else {
        return None;
    };
    let repeat = arm.operands.first()?;
    let some = repeat.operands.first()?.operands.first()?.operands.get(2)?;
    let (Kind::Loop(id), Kind::Arm(pattern)) = (&repeat.kind, &some.kind) else {
        return None;
    };
    let kind = Kind::For(*id, pattern.parts.first()?.clone());
    Some((kind, vec![iterator.clone(), some.operands[0].clone()]))
}

fn question_mark(code: &Code) -> Restored {
    let operand = code.operands.first()?.operands.get(1)?;
    Some((Kind::Try, vec![operand.clone()]))
}

/// `vec![a, b]` boxes an array, in a way that depends on the compiler's version.
fn vector(code: &Code) -> Restored {
    let is_boxing = called_in(code, "alloc::boxed") == Some("box_assume_init_into_vec_unsafe")
        || called_in(code, "alloc::slice") == Some("into_vec");
    let boxed = bare(code.operands.get(1).filter(|_| is_boxing)?);
    let name = called_in(boxed, "alloc::")?;
    let array = boxed.operands.last()?;
    let is_listed = matches!(name, "write_box_via_move" | "box_new");
    (is_listed && matches!(array.kind, Kind::Sequence))
        .then(|| (Kind::Sequence, array.operands.clone()))
}

fn text(code: &Rc<Code>) -> Option<Piece> {
    match &bare(code).kind {
        Kind::Literal(Literal::Text(text), _) => Some(Piece::Text(text.clone())),
        _ => None,
    }
}

/// A format string without placeholders.
fn plain_format(code: &Code) -> Restored {
    let argument = code.operands.get(1)?;
    let pieces = match called_in(code, "core::fmt::{impl")? {
        "from_str" | "from_str_nonconst" => vec![text(argument)?],
        "new_const" => bare(argument)
            .operands
            .iter()
            .map(text)
            .collect::<Option<_>>()?,
        _ => return None,
    };
    Some((Kind::Format(pieces), Vec::new()))
}

/// It is `{ let args = (&a, &b); let args = [new_display(args.0), …]; new(template, &args) }`.
fn format(code: &Code) -> Restored {
    let [values, arguments, call] = &code.operands[..] else {
        return None;
    };
    let call = bare(call);
    if called_in(call, "core::fmt::{impl")? != "new" {
        return None;
    }
    let Kind::Literal(Literal::Bytes(template), _) = &bare(call.operands.get(1)?).kind else {
        return None;
    };
    let mut styled = Vec::new();
    for argument in &arguments.operands.first()?.operands {
        let style = called_in(argument, "core::fmt::rt")?.trim_start_matches("new_");
        let Kind::Field(_, operand) = bare(argument.operands.get(1)?).kind else {
            return None;
        };
        styled.push((operand, style));
    }
    let pieces = decode(template, &styled)?;
    Some((
        Kind::Format(pieces),
        values.operands.first()?.operands.clone(),
    ))
}

/// Takes a number of `length` bytes from the front, least byte first.
fn take(bytes: &mut &[u8], length: usize) -> Option<usize> {
    let taken = bytes.split_off(..length)?.iter().rev();
    Some(taken.fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Reads the bytes that `core::fmt::Arguments` keeps a format string in. `styled` has the operand
/// and the style of each argument.
fn decode(mut bytes: &[u8], styled: &[(usize, &str)]) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut next = 0;
    loop {
        let length = match take(&mut bytes, 1)? {
            0 => return bytes.is_empty().then_some(pieces),
            short @ ..0x80 => short,
            0x80 => take(&mut bytes, 2)?,
            tag @ 0xC0.. => {
                let mut field = |bit: usize, length| match tag & bit {
                    0 => Some(None),
                    _ => take(&mut bytes, length).map(Some),
                };
                let fields = [field(1, 4)?, field(2, 2)?, field(4, 2)?, field(8, 2)?];
                let [flags, width, precision, index] = fields;
                let count = |number: Option<usize>, indirect: usize| match number {
                    Some(at) if tag & indirect != 0 => {
                        Some(Some(Count::Operand(styled.get(at)?.0)))
                    }
                    number => Some(number.map(Count::Literal)),
                };
                let options = Options {
                    flags: flags.map(|it| it as u32),
                    width: count(width, 0x10)?,
                    precision: count(precision, 0x20)?,
                };
                let index = index.unwrap_or(next);
                let (operand, style) = *styled.get(index)?;
                let style = style.to_owned();
                pieces.push(Piece::Value {
                    operand,
                    style,
                    options,
                });
                next = index + 1;
                continue;
            }
            _ => return None,
        };
        let text = str::from_utf8(bytes.split_off(..length)?).ok()?;
        pieces.push(Piece::Text(text.to_owned()));
    }
}
