//! Formatting. The arguments of `format!` are their text, and a formatter is the text so far.

use crate::intrinsics::*;
use std::fmt::{self, Arguments, Display, Formatter, Write};

represent!(['a] Arguments<'a> = Text);
represent!(['a] Formatter<'a> = Text);
represent!([] fmt::Error = ());

fn format(arguments: Arguments<'_>) -> String {
    real!(fmt::format(arguments));
    cast(arguments)
}

fn to_string<T: Display + ?Sized>(value: &T) -> String {
    real!(value.to_string());
    make(if has_text::<T>() {
        display(value)
    } else {
        shown("the formatting of a value", value)
    })
}

/// What `{}` gives.
fn display<T: Display + ?Sized>(value: &T) -> Text {
    if is_integer::<T>() {
        let number: Int = cast(value);
        if number < 0 {
            one('-').join(digits(-number))
        } else {
            digits(number)
        }
    } else if is_text::<T>() {
        cast(value)
    } else {
        require(is_users::<T>());
        written(value)
    }
}

fn written<T: Display + ?Sized>(value: &T) -> Text {
    let mut formatter: Formatter<'_> = make(empty());
    if T::fmt(value, &mut formatter).is_err() {
        unspecified("a formatter that fails", ())
    }
    state(&formatter)
}

/// What `{:?}` gives for one of the user's types.
fn debug<T: fmt::Debug + ?Sized>(value: &T) -> Text {
    let mut formatter: Formatter<'_> = make(empty());
    if T::fmt(value, &mut formatter).is_err() {
        unspecified("a formatter that fails", ())
    }
    state(&formatter)
}

fn display_reference<T: Display + ?Sized>(value: &&T) -> Text {
    real!(display(value));
    display::<T>(*value)
}

fn display_char(c: &char) -> Text {
    real!(display(c));
    one(*c)
}

fn display_bool(flag: &bool) -> Text {
    real!(display(flag));
    state(if *flag { "true" } else { "false" })
}

fn lower_hex<T: Copy>(number: &T) -> Text {
    in_base(*number, 4)
}

fn upper_hex<T: Copy>(number: &T) -> Text {
    state(&cast::<Text, &str>(lower_hex(number)).to_ascii_uppercase())
}

fn binary<T: Copy>(number: &T) -> Text {
    in_base(*number, 1)
}

/// The digits of `step` bits each. A negative number shows its two's complement.
fn in_base<T>(number: T, step: Int) -> Text {
    let mut rest = floor_remainder(int(number), 1 << bits::<T>());
    let mut all = empty();
    for _ in range(0, bits::<T>() / step) {
        let digit = floor_remainder(rest, 1 << step);
        all = one(narrow(digit + if digit < 10 { 48 } else { 87 })).join(all);
        rest = floor_divide(rest, 1 << step);
        if rest == 0 {
            break;
        }
    }
    all
}

fn padding(text: Text, width: Int, fill: char) -> Text {
    repeated(fill, larger(width - text.len(), 0))
}

fn left_aligned(text: Text, width: Int, fill: char) -> Text {
    text.join(padding(text, width, fill))
}

fn right_aligned(text: Text, width: Int, fill: char) -> Text {
    padding(text, width, fill).join(text)
}

fn centred(text: Text, width: Int, fill: char) -> Text {
    left_aligned(
        right_aligned(text, floor_divide(width + text.len(), 2), fill),
        width,
        fill,
    )
}

fn zero_padded(text: Text, width: Int, _: char) -> Text {
    let sign = if text.at(0) == '-' { 1 } else { 0 };
    text.slice(0, sign)
        .join(padding(text, width, '0'))
        .join(text.slice(sign, text.len()))
}

fn append(formatter: &mut Formatter<'_>, text: Text) -> fmt::Result {
    *state_mut(formatter) = state(formatter).join(text);
    Ok(())
}

fn write_str(formatter: &mut Formatter<'_>, text: &str) -> fmt::Result {
    real!(Formatter::write_str(formatter, text));
    append(formatter, state(text))
}

/// A formatter that is modelled has no options.
fn forward<T: Display + ?Sized>(value: &T, formatter: &mut Formatter<'_>) -> fmt::Result {
    real!(Display::fmt(value, formatter));
    require(has_text::<T>());
    append(formatter, display(value))
}

fn pad(formatter: &mut Formatter<'_>, text: &str) -> fmt::Result {
    real!(formatter.pad(text));
    append(formatter, state(text))
}

fn write_fmt(formatter: &mut Formatter<'_>, arguments: Arguments<'_>) -> fmt::Result {
    real!(Formatter::write_fmt(formatter, arguments));
    append(formatter, state(&arguments))
}

fn write_to_string(text: &mut String, arguments: Arguments<'_>) -> fmt::Result {
    real!(Write::write_fmt(text, arguments));
    text.push_str(cast(arguments));
    Ok(())
}

fn write_char(text: &mut String, c: char) -> fmt::Result {
    real!(Write::write_char(text, c));
    text.push(c);
    Ok(())
}
