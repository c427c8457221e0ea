"""Finds comparisons that rounding may have decided, for `over = "reals"`.

The call is repeated with arithmetic that checks each result against the exact one. A result that differs, and all that
is computed from it, is a `Rounded`, whose comparisons look for near ties. This is taint tracking: `0.7 * 3 / 3 <= 0.7`
is a rounded tie, but `0.5 * 3 / 3 <= 0.5` is exact.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

# These are in the order of `ARITHMETIC` in `rewriting/sites.py`.
OPERATIONS = ("add", "sub", "mul", "truediv", "pow")
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(5)
# A power with a larger numerator or denominator in its exponent is taken to be rounded, as checking it is too slow.
MAX_CHECKED_EXPONENT = 2048
# An integer from here on may not convert to a float.
FLOAT_LIMIT = 2**1023
NEVER_ROUND = {"fabs", "copysign", "fmod", "remainder", "nextafter", "ulp", "ldexp"}
ORDERINGS = {"min", "max", "sorted", "sort"}
TRACKED_NAMES = {*ORDERINGS, "float", "sum", "round", *(name for name in dir(math) if callable(getattr(math, name)))}


class Ties:
    """The tolerances of the running call, and whether a comparison has been within them."""

    relative = absolute = 0.0
    found = False


def watch_ties(relative: float, absolute: float) -> type[Ties]:
    Ties.relative, Ties.absolute, Ties.found = relative, absolute, False
    return Ties


class Rounded(float):
    """A float that is not the exact result. The end of this file gives it its operators."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self != 0.0


def plain(value: Any) -> Any:
    return float(value) if type(value) is Rounded else value


def is_number(value: object) -> bool:
    return type(value) in (int, bool, float, Rounded)


def is_exact(operation_code: int, left: float, right: float, result: float) -> bool:
    """Whether `result` is exact. It cross-multiplies the fractions a/b, c/d and p/q, in integers."""
    if not (math.isfinite(left) and math.isfinite(right)):
        return True
    if not math.isfinite(result):
        return False
    (a, b), (c, d), (p, q) = left.as_integer_ratio(), right.as_integer_ratio(), result.as_integer_ratio()
    if operation_code != POWER:
        top, bottom = {
            ADD: (a * d + c * b, b * d),
            SUBTRACT: (a * d - c * b, b * d),
            MULTIPLY: (a * c, b * d),
            DIVIDE: (a * d, b * c),
        }[operation_code]
        return top * q == p * bottom
    if max(abs(c), d) > MAX_CHECKED_EXPONENT:
        return abs(left) in (0, 1)
    a, b = (a, b) if c >= 0 else (b, a)
    return bool(a ** abs(c) * q**d == p**d * b ** abs(c))


def mark_if_rounded(operation_code: int, left: Any, right: Any, result: Any) -> Any:
    if type(result) is not float or not (is_number(left) and is_number(right)):
        return result
    exact_operands = [operand for operand in (left, right) if type(operand) is not Rounded]
    if len(exact_operands) == 2:
        return result if is_exact(operation_code, left, right, result) else Rounded(result)
    # Zero times anything is zero, and anything to the power of zero is one, however it was rounded.
    return result if operation_code >= MULTIPLY and 0 in exact_operands else Rounded(result)


def track_operation(left: Any, right: Any, operation_code: int, prefix: str = "") -> Any:
    """Does one arithmetic operation, and marks a rounded result. With the prefix `i` it works in place."""
    operation = getattr(operator, prefix + OPERATIONS[operation_code])
    if is_number(left) and is_number(right):
        return mark_if_rounded(operation_code, left, right, operation(plain(left), plain(right)))
    return operation(left, right)


class Operand:
    """Wraps the right side of an augmented assignment. The left side declines it, so it gets to do the operation."""

    __slots__ = ("value",)
    __array_ufunc__ = None

    def __init__(self, value: float) -> None:
        self.value = value


def track_operand(value: Any) -> Any:
    return Operand(value) if is_number(value) else value


def track_callee(function: Any) -> Any:
    """Wraps a built-in function that may round or order floats."""
    name = function.__name__
    if name in ORDERINGS and (function.__module__ == "builtins" or type(getattr(function, "__self__", None)) is list):
        return track_ordering(function)
    if function.__module__ not in ("math", "builtins") or name not in TRACKED_NAMES:
        return function

    def tracking(*arguments: Any, **keywords: Any) -> Any:
        numbers = list(arguments)
        if name in ("sum", "fsum", "prod") and arguments:
            arguments = (list(arguments[0]), *arguments[1:])
            numbers = [*arguments[0], *arguments[1:]]
            arguments = (list(map(plain, arguments[0])), *arguments[1:])
        result = function(*map(plain, arguments), **keywords)
        if type(result) is not float or not all(map(is_number, numbers)):
            return result
        return result if Rounded not in map(type, numbers) and gave_exact(name, numbers, result) else Rounded(result)

    return tracking


def track_ordering(function: Any) -> Any:
    """Wraps `min`, `max` or a sort.

    Whichever way a near tie between bare numbers goes, the result is nearly the same, so such a tie excuses no
    difference.
    """

    def ordering(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) == 1:
            arguments = (list(arguments[0]),)
        before, Ties.found = Ties.found, False
        try:
            result = function(*arguments, **keywords)
            ordered = function.__self__ if function.__name__ == "sort" else result
            numbers = ordered if function.__name__.startswith("sort") else [ordered]
            if Ties.found and keywords.get("key") is None and all(map(is_number, numbers)):
                Ties.found = False
                # An exact number may have won the tie, yet the result still depends on rounding.
                numbers[:] = [Rounded(number) if type(number) is float else number for number in numbers]
                return result if numbers is ordered else numbers[0]
            return result
        finally:
            Ties.found |= before

    return ordering


def gave_exact(name: str, numbers: list[float], result: float) -> bool:
    """Whether a function of `math`, or a built-in, is known to have given the exact result."""
    if name in ("sum", "fsum", "prod"):
        total: float = int(name == "prod")
        for number in numbers:
            total = track_operation(total, number, MULTIPLY if name == "prod" else ADD)
        return type(total) is not Rounded
    if name in ("sqrt", "pow"):
        return is_exact(POWER, numbers[0], 0.5 if name == "sqrt" else numbers[1], result)
    if name in ("float", "round"):
        return not numbers or result == numbers[0]
    return name in NEVER_ROUND or {result, *numbers} <= {0, 1}


def comparison(name: str) -> Callable[[Rounded, Any], Any]:
    def compare(self: Rounded, other: Any) -> Any:
        if is_number(other) and abs(plain(other)) < FLOAT_LIMIT:
            Ties.found |= math.isclose(self, other, rel_tol=Ties.relative, abs_tol=Ties.absolute)
        return getattr(float, name)(self, other)

    return compare


def still_rounded(name: str) -> Callable[..., Any]:
    def compute(*operands: Any) -> Any:
        result = getattr(float, name)(*operands)
        return Rounded(result) if type(result) is float else result

    return compute


def define_operation(operation_code: int, name: str) -> None:
    def forward(self: Rounded, other: Any) -> Any:
        return track_operation(self, other, operation_code) if is_number(other) else NotImplemented

    def reflected(self: Rounded, other: Any) -> Any:
        return track_operation(other, self, operation_code) if is_number(other) else NotImplemented

    def assign(self: Operand, target: Any) -> Any:
        return track_operation(target, self.value, operation_code, "i")

    setattr(Rounded, f"__{name}__", forward)
    setattr(Rounded, f"__r{name}__", reflected)
    setattr(Operand, f"__r{name}__", assign)


for _how, _name in enumerate(OPERATIONS):
    define_operation(_how, _name)
for _name in ("lt", "le", "eq", "ne", "gt", "ge"):
    setattr(Rounded, f"__{_name}__", comparison(f"__{_name}__"))
for _name in ("neg", "pos", "abs", "mod", "rmod"):
    setattr(Rounded, f"__{_name}__", still_rounded(f"__{_name}__"))
