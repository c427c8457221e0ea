//! `str` and `String`. Text is a list of characters, and offsets in bytes are computed from it.

use crate::consumer::listed;
use crate::intrinsics::*;
use crate::range::{ends, require_that};
use crate::vector::allocate;
use std::num::ParseIntError;
use std::ops::{Add, AddAssign, Index};
use std::slice::SliceIndex;
use std::str::{self, FromStr};

impl Represented for str {
    type State = Text;
}

impl Represented for String {
    type State = Text;
}

represent!(iterator ['a] str::Chars<'a> = Text);
represent!(iterator ['a] str::Bytes<'a> = List<u8>);
represent!(iterator ['a] str::CharIndices<'a> = List<(usize, char)>);
// The number of its kind: empty, a bad digit, too large or too small.
represent!([] ParseIntError = (u8,));

fn new() -> String {
    real!(String::new());
    make(empty())
}

fn with_capacity(count: usize) -> String {
    real!(String::with_capacity(count));
    allocate(int(count));
    String::new()
}

fn len(text: &str) -> usize {
    real!(text.len());
    let mut length = 0;
    for c in state(text) {
        length += int(c.len_utf8());
    }
    narrow(length)
}

fn string_len(text: &String) -> usize {
    real!(text.len());
    str::len(text)
}

fn is_empty(text: &str) -> bool {
    real!(text.is_empty());
    state(text).len() == 0
}

fn string_is_empty(text: &String) -> bool {
    real!(text.is_empty());
    str::is_empty(text)
}

fn as_str(text: &String) -> &str {
    real!(text.as_str());
    text
}

fn chars(text: &str) -> str::Chars<'_> {
    real!(text.chars());
    cast(text)
}

fn chars_as_str<'a>(it: &str::Chars<'a>) -> &'a str {
    real!(it.as_str());
    cast(it)
}

fn char_indices(text: &str) -> str::CharIndices<'_> {
    real!(text.char_indices());
    let (mut all, mut offset) = (empty(), 0);
    for c in state(text) {
        all = all.join(one((narrow(offset), c)));
        offset += int(c.len_utf8());
    }
    make(all)
}

fn as_bytes(text: &str) -> &[u8] {
    real!(text.as_bytes());
    let mut bytes = empty();
    for c in state(text) {
        bytes = bytes.join(encoded(int(c)));
    }
    cast(bytes)
}

fn encoded(c: Int) -> List<u8> {
    let lead = |mark: Int, unit: Int| narrow::<u8>(mark + floor_divide(c, unit));
    let more = |unit: Int| narrow::<u8>(0x80 + floor_remainder(floor_divide(c, unit), 64));
    match c {
        ..0x80 => one(narrow(c)),
        ..0x800 => cast([lead(0xC0, 64), more(1)]),
        ..0x10000 => cast([lead(0xE0, 4096), more(64), more(1)]),
        _ => cast([lead(0xF0, 262144), more(4096), more(64), more(1)]),
    }
}

fn string_as_bytes(text: &String) -> &[u8] {
    real!(text.as_bytes());
    str::as_bytes(text)
}

fn into_bytes(text: String) -> Vec<u8> {
    real!(text.into_bytes());
    cast(text.as_bytes())
}

fn bytes(text: &str) -> str::Bytes<'_> {
    real!(text.bytes());
    cast(text.as_bytes())
}

/// How many characters come before an offset in bytes, if that is between two.
fn position(text: Text, offset: Int) -> Option<Int> {
    let (mut count, mut passed) = (0, 0);
    for c in text {
        if passed >= offset {
            break;
        }
        count += 1;
        passed += int(c.len_utf8());
    }
    if passed == offset { Some(count) } else { None }
}

fn is_char_boundary(text: &str, offset: usize) -> bool {
    real!(text.is_char_boundary(offset));
    position(state(text), int(offset)).is_some()
}

fn get<R: SliceIndex<str, Output = str>>(text: &str, part: R) -> Option<&str> {
    real!(text.get(part));
    let (start, end) = ends(part, int(text.len()));
    between(text, start, end)
}

fn between(text: &str, start: Int, end: Int) -> Option<&str> {
    let text = state(text);
    let (start, end) = (position(text, start)?, position(text, end)?);
    if start <= end {
        Some(cast(text.slice(start, end)))
    } else {
        None
    }
}

fn index<R: SliceIndex<str, Output = str>>(text: &str, part: R) -> &str {
    real!(Index::index(text, part));
    text.get(part).unwrap()
}

fn index_whole(text: &str, part: std::ops::RangeFull) -> &str {
    real!(Index::index(text, part));
    text
}

fn string_index<R: SliceIndex<str, Output = str>>(text: &String, part: R) -> &str {
    real!(Index::index(text, part));
    str::index(text, part)
}

fn split_at(text: &str, offset: usize) -> (&str, &str) {
    real!(text.split_at(offset));
    let text = state(text);
    let at = position(text, int(offset)).unwrap();
    cast((text.slice(0, at), text.slice(at, text.len())))
}

fn push(text: &mut String, c: char) {
    real!(text.push(c));
    *text = make(state(text).join(one(c)));
}

fn push_str(text: &mut String, more: &str) {
    real!(text.push_str(more));
    *text = make(state(text).join(state(more)));
}

fn add(text: String, more: &str) -> String {
    real!(Add::add(text, more));
    make(state(&text).join(state(more)))
}

fn add_assign(text: &mut String, more: &str) {
    real!(AddAssign::add_assign(text, more));
    text.push_str(more)
}

fn pop(text: &mut String) -> Option<char> {
    real!(text.pop());
    cast::<_, &mut Vec<char>>(text).pop()
}

fn clear(text: &mut String) {
    real!(text.clear());
    *text = String::new();
}

fn truncate(text: &mut String, offset: usize) {
    real!(text.truncate(offset));
    if offset <= text.len() {
        *text = text.split_at(offset).0.to_owned();
    }
}

fn insert(text: &mut String, offset: usize, c: char) {
    real!(text.insert(offset, c));
    text.insert_str(offset, cast(one(c)))
}

fn insert_str(text: &mut String, offset: usize, more: &str) {
    real!(text.insert_str(offset, more));
    let (front, back) = text.split_at(offset);
    *text = front.to_owned() + more + back;
}

fn remove(text: &mut String, offset: usize) -> char {
    real!(text.remove(offset));
    let (front, back) = text.split_at(offset);
    let (c, later) = state(back).uncons().unwrap();
    *text = make(state(front).join(later));
    c
}

fn retain<F: FnMut(char) -> bool>(text: &mut String, mut test: F) {
    real!(text.retain(test));
    *text = text.chars().filter(|c| test(*c)).collect();
}

fn extend<I: IntoIterator<Item = T>, T: ToString>(text: &mut String, more: I)
where
    String: Extend<T>,
{
    real!(text.extend(more));
    require(is_scalar::<T>() || is_list::<T>());
    if is_scalar::<T>() {
        let more = cast(listed(more));
        text.push_str(more);
    } else {
        for part in more {
            text.push_str(cast(part));
        }
    }
}

fn repeat(text: &str, count: usize) -> String {
    real!(text.repeat(count));
    let text = state(text);
    allocate(text.len() * int(count));
    match text.len() {
        0 => String::new(),
        1 => make(repeated(text.at(0), int(count))),
        _ => make(crate::slice::with_separator(
            repeated(text, int(count)),
            empty(),
        )),
    }
}

fn is_ascii(text: &str) -> bool {
    real!(text.is_ascii());
    for c in state(text) {
        if !c.is_ascii() {
            return false;
        }
    }
    true
}

fn to_ascii_lowercase(text: &str) -> String {
    real!(text.to_ascii_lowercase());
    let mut all = String::new();
    for c in state(text) {
        all.push(c.to_ascii_lowercase());
    }
    all
}

fn to_ascii_uppercase(text: &str) -> String {
    real!(text.to_ascii_uppercase());
    let mut all = String::new();
    for c in state(text) {
        all.push(c.to_ascii_uppercase());
    }
    all
}

fn make_ascii_lowercase(text: &mut str) {
    real!(text.make_ascii_lowercase());
    *state_mut(text) = state(&text.to_ascii_lowercase());
}

fn make_ascii_uppercase(text: &mut str) {
    real!(text.make_ascii_uppercase());
    *state_mut(text) = state(&text.to_ascii_uppercase());
}

fn eq_ignore_ascii_case(a: &str, b: &str) -> bool {
    real!(a.eq_ignore_ascii_case(b));
    a.to_ascii_lowercase() == b.to_ascii_lowercase()
}

fn to_lowercase(text: &str) -> String {
    real!(text.to_lowercase());
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        unknown("`to_lowercase` beyond ASCII", text)
    }
}

fn to_uppercase(text: &str) -> String {
    real!(text.to_uppercase());
    if text.is_ascii() {
        text.to_ascii_uppercase()
    } else {
        unknown("`to_uppercase` beyond ASCII", text)
    }
}

fn parse<T: FromStr<Err = E>, E>(text: &str) -> Result<T, E> {
    real!(text.parse());
    T::from_str(text)
}

fn from_str<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, ParseIntError> {
    real!(T::from_str(text));
    require(is_integer::<T>());
    parse_integer(state(text), 10)
}

pub fn parse_integer<T>(text: Text, radix: u32) -> Result<T, ParseIntError> {
    let Some((first, later)) = text.uncons() else {
        return Err(make((0,)));
    };
    let is_negative = is_signed::<T>() && first == '-';
    let has_sign = (first == '+' || is_negative) && later.len() > 0;
    let mut number = 0;
    for c in if has_sign { later } else { text } {
        let Some(digit) = c.to_digit(radix) else {
            return Err(make((1,)));
        };
        number = number * int(radix) + int(digit);
        if number
            > if is_negative {
                -least::<T>()
            } else {
                most::<T>()
            }
        {
            return Err(make((if is_negative { 3 } else { 2 },)));
        }
    }
    Ok(narrow(if is_negative { -number } else { number }))
}
represent!([] str::Utf8Error = (List<u8>,));
represent!([] std::string::FromUtf8Error = (List<u8>,));

fn from_utf8(bytes: &[u8]) -> Result<&str, str::Utf8Error> {
    real!(str::from_utf8(bytes));
    decoded(state(bytes)).map(cast).ok_or(make((state(bytes),)))
}

fn string_from_utf8(bytes: Vec<u8>) -> Result<String, std::string::FromUtf8Error> {
    real!(String::from_utf8(bytes));
    decoded(state(&bytes))
        .map(make)
        .ok_or(make((state(&bytes),)))
}

fn decoded(bytes: List<u8>) -> Option<Text> {
    let (mut text, mut code, mut missing, mut least) = (empty(), 0, 0, 0);
    for byte in bytes {
        (code, missing, least) = match int(byte) {
            byte @ 0x80..0xC0 if missing > 0 => (code * 64 + byte - 0x80, missing - 1, least),
            _ if missing > 0 => return None,
            byte @ ..0x80 => (byte, 0, 0),
            byte @ 0xC0..0xE0 => (byte - 0xC0, 1, 0x80),
            byte @ 0xE0..0xF0 => (byte - 0xE0, 2, 0x800),
            byte @ 0xF0..0xF8 => (byte - 0xF0, 3, 0x10000),
            _ => return None,
        };
        if missing == 0 {
            text = text.join(one(char::from_u32(narrow(code)).filter(|_| code >= least)?));
        }
    }
    if missing == 0 { Some(text) } else { None }
}
