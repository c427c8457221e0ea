"""Models of `str`, `bytes` and `bytearray`. What needs Unicode's tables is exact for ASCII only."""

from __future__ import annotations

from typing import Any

from .binary import byte_of
from .numbers import machine_sized
from .primitives import (
    at,
    backwards,
    code_of,
    cut,
    integers,
    is_letter,
    joined,
    length,
    letter,
    make,
    method,
    model,
    op,
    repeated,
    require,
    shown,
    unknown,
)
from .sequences import clamped, listed

TEXTS = (str, bytes)
# Python refuses to write a number with more digits, unless this is 0. `jobs.py` sets it once the target is imported.
MOST_DIGITS = 4300


def alike(text: Any, other: Any) -> None:
    if other is None:
        raise TypeError
    require(type(text) is type(other))


def code_at(text: Any, index: int) -> Any:
    return code_of(at(text, index)) if isinstance(text, str) else at(text, index)


@model(str)
def text_of(value: Any = "", /) -> Any:
    return shown(value, "", "s")


@model(repr)
def representation(value: Any, /) -> Any:
    return shown(value, "", "r")


@model(format)
def formatted(value: Any, spec: str = "", /) -> Any:
    return shown(value, spec)


def padded(text: str, width: int, fill: str, align: str) -> Any:
    missing = op("Max", width - length(text), 0)
    if align == "<":
        return text + repeated(fill, missing)
    if align == ">":
        return repeated(fill, missing) + text
    return repeated(fill, missing // 2) + text + repeated(fill, missing - missing // 2)


def integer_text(number: int, digits: str, has_commas: bool, plus: str, width: int, fill: str, align: str) -> Any:
    body = op("Digits", op("Abs", number)) if length(digits) == 10 else digits_of(op("Abs", number), digits)
    if length(digits) == 10 and 0 < MOST_DIGITS < length(body):
        raise ValueError
    body = in_thousands(body) if has_commas else body
    sign = "-" if number < 0 else plus
    if width == 0:
        return sign + body
    return (
        sign + padded(body, width - length(sign), fill, ">")
        if align == "="
        else padded(sign + body, width, fill, align)
    )


def check_digits(number: int, longest: int) -> None:
    """Fails as writing the number would."""
    if op("Abs", number) > longest:
        raise ValueError


def in_thousands(digits: str) -> Any:
    text = cut(digits, 0, 1)
    for index in integers(1, length(digits)):
        text += ("," if (length(digits) - index) % 3 == 0 else "") + at(digits, index)
    return text


def digits_of(number: int, digits: str) -> Any:
    base = length(digits)
    text, rest = "" + at(digits, number % base), number // base
    while rest > 0:
        text, rest = at(digits, rest % base) + text, rest // base
    return text


@model(bin)
def binary_text(number: int, /) -> Any:
    return ("-0b" if number < 0 else "0b") + digits_of(op("Abs", number), "01")


@model(hex)
def hexadecimal_text(number: int, /) -> Any:
    return ("-0x" if number < 0 else "0x") + digits_of(op("Abs", number), "0123456789abcdef")


@model(ord)
def ordinal(text: str, /) -> Any:
    if length(text) != 1:
        raise TypeError
    return code_of(text)


@model(chr)
def character(code: int, /) -> Any:
    if not -(2**31) <= code < 2**31 and unknown(True, "`chr` of a huge number", code):
        raise OverflowError
    if not 0 <= code <= 0x10FFFF:
        raise ValueError
    return letter(code)


@method("startswith", *TEXTS)
def starts_with(text: Any, prefix: Any, /) -> Any:
    if isinstance(prefix, tuple):
        return any(starts_with(text, one) for one in prefix)
    alike(text, prefix)
    return length(text) >= length(prefix) and cut(text, 0, length(prefix)) == prefix


@method("endswith", *TEXTS)
def ends_with(text: Any, suffix: Any, /) -> Any:
    if isinstance(suffix, tuple):
        return any(ends_with(text, one) for one in suffix)
    alike(text, suffix)
    return length(text) >= length(suffix) and cut(text, length(text) - length(suffix), length(text)) == suffix


@method("removeprefix", *TEXTS)
def remove_prefix(text: Any, prefix: str | bytes, /) -> Any:
    return cut(text, length(prefix), length(text)) if starts_with(text, prefix) else text


@method("removesuffix", *TEXTS)
def remove_suffix(text: Any, suffix: str | bytes, /) -> Any:
    return cut(text, 0, length(text) - length(suffix)) if ends_with(text, suffix) else text


def first_match(text: Any, part: Any, start: int, end: int) -> Any:
    for index in integers(start, end - length(part) + 1):
        if cut(text, index, index + length(part)) == part:
            return index
    return -1


def last_match(text: Any, part: Any, start: int, end: int) -> Any:
    found = -1
    for index in integers(start, end - length(part) + 1):
        if cut(text, index, index + length(part)) == part:
            found = index
    return found


def search(text: Any, part: Any, start: int | None, end: int | None, is_last: bool) -> Any:
    alike(text, part)
    first = 0 if start is None else op("Max", start + length(text), 0) if start < 0 else start
    last = length(text) if end is None else clamped(end, length(text))
    return last_match(text, part, first, last) if is_last else first_match(text, part, first, last)


@method("find", *TEXTS)
def find(text: Any, part: Any, start: int | None = None, end: int | None = None, /) -> Any:
    return search(text, part, start, end, False)


@method("rfind", *TEXTS)
def find_last(text: Any, part: Any, start: int | None = None, end: int | None = None, /) -> Any:
    return search(text, part, start, end, True)


@method("index", *TEXTS)
def index_in_text(text: Any, part: Any, start: int | None = None, end: int | None = None, /) -> Any:
    index = find(text, part, start, end)
    if index < 0:
        raise ValueError
    return index


@method("__contains__", *TEXTS)
def has_part(text: Any, part: Any) -> Any:
    if isinstance(text, bytes) and isinstance(part, int):
        return find(text, make(bytes, (byte_of(part),))) >= 0
    return find(text, part) >= 0


@method("partition", *TEXTS)
def partition(text: Any, separator: Any, /) -> Any:
    index = find(text, separator)
    if length(separator) == 0:
        raise ValueError
    if index < 0:
        return text, cut(text, 0, 0), cut(text, 0, 0)
    return cut(text, 0, index), separator, cut(text, index + length(separator), length(text))


@method("rpartition", *TEXTS)
def partition_last(text: Any, separator: Any, /) -> Any:
    index = find_last(text, separator)
    if length(separator) == 0:
        raise ValueError
    if index < 0:
        return cut(text, 0, 0), cut(text, 0, 0), text
    return cut(text, 0, index), separator, cut(text, index + length(separator), length(text))


def is_space(text: Any, index: int) -> Any:
    code = code_at(text, index)
    if isinstance(text, bytes):
        return code == 32 or 9 <= code <= 13
    return (
        9 <= code <= 13
        or 28 <= code <= 32
        or 0x2000 <= code <= 0x200A
        or code in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
    )


@method("split", *TEXTS)
def split(text: Any, /, sep: Any = None, maxsplit: int = -1) -> Any:
    if sep is None:
        return words(text, machine_sized(maxsplit))
    alike(text, sep)
    limit = machine_sized(maxsplit)
    if length(sep) == 0:
        raise ValueError
    return pieces(text, sep, limit)


@method("rsplit", *TEXTS)
def split_from_the_end(text: Any, /, sep: Any = None, maxsplit: int = -1) -> Any:
    return [
        backwards(piece)
        for piece in backwards(split(backwards(text), None if sep is None else backwards(sep), maxsplit))
    ]


def pieces(text: Any, separator: Any, limit: int) -> Any:
    found: list[Any] = []
    start = 0
    for index in integers(0, length(text) - length(separator) + 1):
        if index >= start and length(found) != limit and cut(text, index, index + length(separator)) == separator:
            found.append(cut(text, start, index))
            start = index + length(separator)
    found.append(cut(text, start, length(text)))
    return found


def words(text: Any, limit: int) -> Any:
    found, start = [], 0
    for index in integers(0, length(text)):
        if is_space(text, index):
            if index > start:
                found.append(cut(text, start, index))
            start = index + 1
        elif length(found) == limit:
            break
    if start < length(text):
        found.append(cut(text, start, length(text)))
    return found


@method("join", *TEXTS)
def join(separator: Any, parts: Any, /) -> Any:
    return join_list(separator, listed(parts))


def join_list(separator: Any, parts: Any) -> Any:
    text = cut(separator, 0, 0)
    for index in integers(0, length(parts)):
        alike(separator, at(parts, index))
        text = joined(joined(text, separator) if index > 0 else text, at(parts, index))
    return text


@method("replace", *TEXTS)
def replace(text: Any, old: Any, new: Any, count: int = -1, /) -> Any:
    alike(text, old)
    alike(text, new)
    limit = machine_sized(count)
    if length(old) == 0:
        return unknown(text, "`replace` of the empty text", text, new, limit)
    return join_list(new, pieces(text, old, limit))


@method("count", *TEXTS)
def count_parts(text: Any, part: Any, /) -> Any:
    alike(text, part)
    return length(text) + 1 if length(part) == 0 else length(pieces(text, part, -1)) - 1


def is_stripped(text: Any, index: int, characters: Any) -> Any:
    return is_space(text, index) if characters is None else find(characters, cut(text, index, index + 1)) >= 0


@method("lstrip", *TEXTS)
def strip_left(text: Any, characters: Any = None, /) -> Any:
    require(characters is None or type(characters) is type(text))
    for index in integers(0, length(text)):
        if not is_stripped(text, index, characters):
            return cut(text, index, length(text))
    return cut(text, 0, 0)


@method("rstrip", *TEXTS)
def strip_right(text: Any, characters: Any = None, /) -> Any:
    require(characters is None or type(characters) is type(text))
    end = 0
    for index in integers(0, length(text)):
        if not is_stripped(text, index, characters):
            end = index + 1
    return cut(text, 0, end)


@method("strip", *TEXTS)
def strip(text: Any, characters: Any = None, /) -> Any:
    return strip_right(strip_left(text, characters), characters)


def justified(text: str, width: int, fill: str, align: str) -> Any:
    size = machine_sized(width)
    if length(fill) != 1:
        raise TypeError
    return padded(text, size, fill, align)


@method("ljust", str)
def justify_left(text: str, width: int, fill: str = " ", /) -> Any:
    return justified(text, width, fill, "<")


@method("rjust", str)
def justify_right(text: str, width: int, fill: str = " ", /) -> Any:
    return justified(text, width, fill, ">")


@method("zfill", str)
def zero_fill(text: str, width: int, /) -> Any:
    signs = 1 if starts_with(text, "+") or starts_with(text, "-") else 0
    return cut(text, 0, signs) + padded(cut(text, signs, length(text)), machine_sized(width) - signs, "0", ">")


def count_between(text: Any, low: int, high: int) -> Any:
    """Counts the characters whose codes are in a range."""
    return int(low <= code_of(text) <= high) if is_letter(text) else count_all_between(text, low, high)


def count_all_between(text: Any, low: int, high: int) -> Any:
    count = 0
    for index in integers(0, length(text)):
        if low <= code_at(text, index) <= high:
            count += 1
    return count


@method("isascii", *TEXTS)
def is_ascii(text: Any, /) -> Any:
    return count_between(text, 0, 127) == length(text)


def needs_tables(text: Any) -> Any:
    return isinstance(text, str) and not is_ascii(text)


def count_letters(text: Any) -> Any:
    return count_between(text, 65, 90) + count_between(text, 97, 122)


@method("isdigit", *TEXTS)
def is_digit(text: Any, /) -> Any:
    if needs_tables(text):
        return unknown(True, "`isdigit` beyond ASCII", text)
    return count_between(text, 48, 57) == length(text) > 0


@method("isdecimal", str)
def is_decimal(text: Any, /) -> Any:
    return unknown(True, "`isdecimal` beyond ASCII", text) if needs_tables(text) else is_digit(text)


@method("isalpha", *TEXTS)
def is_alpha(text: Any, /) -> Any:
    return (
        unknown(True, "`isalpha` beyond ASCII", text) if needs_tables(text) else count_letters(text) == length(text) > 0
    )


@method("isalnum", *TEXTS)
def is_alphanumeric(text: Any, /) -> Any:
    if needs_tables(text):
        return unknown(True, "`isalnum` beyond ASCII", text)
    return count_letters(text) + count_between(text, 48, 57) == length(text) > 0


@method("isupper", *TEXTS)
def is_upper(text: Any, /) -> Any:
    if needs_tables(text):
        return unknown(True, "`isupper` beyond ASCII", text)
    return count_between(text, 65, 90) > 0 and count_between(text, 97, 122) == 0


@method("islower", *TEXTS)
def is_lower(text: Any, /) -> Any:
    if needs_tables(text):
        return unknown(True, "`islower` beyond ASCII", text)
    return count_between(text, 97, 122) > 0 and count_between(text, 65, 90) == 0


@method("isspace", *TEXTS)
def is_all_space(text: Any, /) -> Any:
    return length(text) > 0 and length(strip_left(text)) == 0


def shifted(text: Any, low: int, high: int, shift: int) -> Any:
    """Adds to the code of each character in a range."""
    codes = [code_at(text, index) for index in integers(0, length(text))]
    return make(text, [code + shift if low <= code <= high else code for code in codes])


@method("lower", *TEXTS)
def lower(text: Any, /) -> Any:
    return unknown(text, "`lower` beyond ASCII", text) if needs_tables(text) else shifted(text, 65, 90, 32)


@method("casefold", str)
def fold_case(text: Any, /) -> Any:
    return unknown(text, "`casefold` beyond ASCII", text) if needs_tables(text) else lower(text)


@method("upper", *TEXTS)
def upper(text: Any, /) -> Any:
    return unknown(text, "`upper` beyond ASCII", text) if needs_tables(text) else shifted(text, 97, 122, -32)


@method("capitalize", *TEXTS)
def capitalize(text: Any, /) -> Any:
    if needs_tables(text):
        return unknown(text, "`capitalize` beyond ASCII", text)
    return upper(text[:1]) + lower(text[1:])
