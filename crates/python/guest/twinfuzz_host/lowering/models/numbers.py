"""Models of arithmetic, of the built-ins for numbers, and of `math`."""

from __future__ import annotations

import math
import operator
from typing import Any

from .primitives import MISSING, code_of, integers, is_users, length, make, method, model, op, require, special, unknown

# Every integer up to this is a float.
EXACT = 2**53
# No setting lets Python refuse to convert a number of this many digits.
SAFE_DIGITS = 640


def machine_sized(number: int) -> int:
    """Fails as a built-in does that takes a size."""
    if not -(2**63) <= number < 2**63:
        raise OverflowError
    return number


def to_float(number: int) -> Any:
    converted = op("ToFloat", number)
    if op("IsInfinite", converted):
        raise OverflowError
    return converted


def to_integer(number: float) -> Any:
    if op("IsNan", number):
        raise ValueError
    if op("IsInfinite", number):
        raise OverflowError
    return op("ToInteger", number)


def compare_exactly(test: object, whole: int, number: float) -> Any:
    """Compares an integer with a float. Rounding keeps their order, unless it makes them equal."""
    check: Any = test
    rounded = op("ToFloat", whole)
    if rounded != number:
        return check(rounded, number)
    if op("IsInfinite", number):
        return check(0.0, number)
    return check(whole, op("ToInteger", number))


@model(operator.floordiv)
def floor_divide(dividend: int | float, divisor: int | float) -> Any:
    if divisor == 0:
        raise ZeroDivisionError
    if isinstance(dividend, float):
        return unknown(dividend, "`//` on floats", dividend, divisor)
    return op("FloorDivide", dividend, divisor)


@model(operator.mod)
def remainder(dividend: int | float, divisor: int | float) -> Any:
    if divisor == 0:
        raise ZeroDivisionError
    if isinstance(dividend, float):
        return unknown(dividend, "`%` on floats", dividend, divisor)
    return op("FloorRemainder", dividend, divisor)


@model(operator.truediv)
def divide(dividend: int | float, divisor: int | float) -> Any:
    if divisor == 0:
        raise ZeroDivisionError
    if isinstance(dividend, float):
        return op("Divide", dividend, divisor)
    if op("Abs", dividend) <= EXACT and op("Abs", divisor) <= EXACT:
        return op("Divide", op("ToFloat", dividend), op("ToFloat", divisor))
    if unknown(True, "`/` on integers beyond 2**53", dividend, divisor):
        raise OverflowError
    return unknown(0.0, "`/` on integers beyond 2**53", dividend, divisor)


@model(operator.pow)
def power(base: int | float, exponent: int) -> Any:
    if exponent < 0:
        if base == 0:
            raise ZeroDivisionError
        return negative_power(base, exponent)
    if isinstance(base, int):
        return op("Power", base, exponent)
    to_float(exponent)
    result = op("Power", base, exponent)
    if op("IsInfinite", result) and not op("IsInfinite", base):
        raise OverflowError
    return result


def negative_power(base: int | float, exponent: int) -> Any:
    if unknown(True, "a power with a negative exponent", base, exponent):
        raise OverflowError
    return unknown(0.0, "a power with a negative exponent", base, exponent)


@model(pow)
def power_function(base: int | float, exp: int, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    require(isinstance(base, int))
    if mod == 0:
        raise ValueError
    if exp < 0:
        if unknown(True, "an inverse by `pow`", base, exp, mod):
            raise ValueError
        return unknown(0, "an inverse by `pow`", base, exp, mod)
    return op("FloorRemainder", op("Power", base, exp), mod)


@model(operator.lshift)
def shift_left(number: int, amount: int) -> Any:
    if amount < 0:
        raise ValueError
    return op("ShiftLeft", number, amount)


@model(operator.rshift)
def shift_right(number: int, amount: int) -> Any:
    if amount < 0:
        raise ValueError
    return op("ShiftRight", number, amount)


@model(divmod)
def quotient_and_remainder(dividend: int, divisor: int, /) -> Any:
    return dividend // divisor, dividend % divisor


@model(abs)
def absolute(number: Any, /) -> Any:
    if is_users(number, "__abs__"):
        return special("__abs__", number)
    return magnitude(number)


def magnitude(number: int | float) -> Any:
    return op("Abs", number)


@model(round)
def rounded(number: int | float, ndigits: int | None = None) -> Any:
    if isinstance(number, float):
        if ndigits is None:
            return to_integer(op("Round NearestEven", number))
        if unknown(True, "`round` to digits", number, ndigits):
            raise OverflowError
        return unknown(number, "`round` to digits", number, ndigits)
    if ndigits is None or ndigits >= 0:
        return number
    unit = op("Power", 10, -ndigits)
    units, rest = op("FloorDivide", number, unit), op("FloorRemainder", number, unit)
    return (units + 1 if 2 * rest + units % 2 > unit else units) * unit


@model(float)
def float_of(value: float | str = 0.0, /) -> Any:
    if isinstance(value, str):
        require(value in ("inf", "-inf", "nan"))
        return math.nan if value == "nan" else math.inf if value == "inf" else -math.inf
    return value


@model(int)
def integer_of(value: int | float | str = 0, /, base: Any = MISSING) -> Any:
    if isinstance(value, str):
        return parse_integer(value, 10 if base is MISSING else base)
    require(base is MISSING)
    return to_integer(value) if isinstance(value, float) else value


def parse_integer(text: str, base: int) -> Any:
    if base != 0 and not 2 <= base <= 36:
        raise ValueError
    may_have_prefix = base == 0 or (
        base in (2, 8, 16) and ("0x" in text.lower() or "0o" in text.lower() or "0b" in text.lower())
    )
    if not text.isascii() or length(text) > SAFE_DIGITS or may_have_prefix:
        if unknown(True, "`int` of a text that is long, not ASCII or has a prefix", text, base):
            raise ValueError
        return unknown(0, "`int` of a text that is long, not ASCII or has a prefix", text, base)
    number, sign = 0, 1
    has_started = has_ended = follows_digit = False
    for character in text:
        code = code_of(character)
        if code == 32 or 9 <= code <= 13:
            has_ended = has_started
        elif has_ended:
            raise ValueError
        elif character in ("+", "-") and not has_started:
            sign, has_started = (-1 if character == "-" else 1), True
        elif character == "_" and follows_digit:
            follows_digit = False
        elif digit_value(code) < base:
            number, has_started, follows_digit = number * base + digit_value(code), True, True
        else:
            raise ValueError
    if not follows_digit:
        raise ValueError
    return sign * number


def digit_value(code: int) -> Any:
    """Gives 36 for what is a digit in no base."""
    return code - 48 if 48 <= code <= 57 else code - 55 if 65 <= code <= 90 else code - 87 if 97 <= code <= 122 else 36


@method("bit_length", int)
def bit_length(number: int, /) -> Any:
    rest, bits = op("Abs", number), 0
    while rest > 0:
        rest, bits = rest // 2, bits + 1
    return bits


@model(int.from_bytes)
def from_bytes(data: bytes | bytearray, /, byteorder: str, *, signed: bool = False) -> Any:
    if byteorder not in ("big", "little"):
        raise ValueError
    number, unit = 0, 1
    for byte in data if byteorder == "big" else data[::-1]:
        number, unit = number * 256 + byte, unit * 256
    return number - unit if signed and 2 * number >= unit else number


@method("to_bytes", int)
def to_bytes(number: int, /, length: int, byteorder: str, *, signed: bool = False) -> Any:
    if machine_sized(length) < 0 or byteorder not in ("big", "little"):
        raise ValueError
    if length == 0 and number == -1 and signed:
        if unknown(True, "-1 in no bytes", number):
            raise OverflowError
        return b""
    limit = op("ShiftLeft", 1, 8 * length)
    if not (-limit <= 2 * number < limit if signed else 0 <= number < limit):
        raise OverflowError
    little = make(bytes, [(number >> 8 * place) & 255 for place in integers(0, length)])
    return little if byteorder == "little" else little[::-1]


@method("is_integer", float)
def is_integer(number: float, /) -> Any:
    return not op("IsInfinite", number) and op("Round Down", number) == number


@model(math.floor)
def floor(number: int | float, /) -> Any:
    return to_integer(op("Round Down", number)) if isinstance(number, float) else number


@model(math.ceil)
def ceil(number: int | float, /) -> Any:
    return to_integer(op("Round Up", number)) if isinstance(number, float) else number


@model(math.trunc)
def trunc(number: int | float, /) -> Any:
    return to_integer(number) if isinstance(number, float) else number


@model(math.isnan)
def isnan(number: float, /) -> Any:
    return op("IsNan", number)


@model(math.isinf)
def isinf(number: float, /) -> Any:
    return op("IsInfinite", number)


@model(math.isfinite)
def isfinite(number: float, /) -> Any:
    return not op("IsNan", number) and not op("IsInfinite", number)


@model(math.fabs)
def fabs(number: float, /) -> Any:
    return op("Abs", number)


@model(math.copysign)
def copysign(number: float, sign: float, /) -> Any:
    if op("IsNan", sign):
        return unknown(number, "the sign of a NaN", number)
    return -op("Abs", number) if op("IsSignNegative", sign) else op("Abs", number)


@model(math.sqrt)
def sqrt(number: float, /) -> Any:
    if number < 0.0:
        raise ValueError
    return op("SquareRoot", number)


@model(math.isclose)
def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> Any:
    if rel_tol < 0.0 or abs_tol < 0.0:
        raise ValueError
    if a == b or op("IsInfinite", a) or op("IsInfinite", b):
        return a == b
    distance = abs(b - a)
    return distance <= abs(rel_tol * b) or distance <= abs(rel_tol * a) or distance <= abs_tol


@model(math.gcd)
def gcd(a: int, b: int, /) -> Any:
    a, b = abs(a), abs(b)
    while b != 0:
        a, b = b, a % b
    return a
