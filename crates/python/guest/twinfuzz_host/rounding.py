"""Finds comparisons that rounding may have decided, for `over = "reals"`.

The call is repeated with arithmetic that checks each result against the exact one. A result that differs, and
all that is computed from it, is a `Rounded`, whose comparisons look for near ties.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

# In the order of `ARITHMETIC` in sites.py.
OPERATIONS = ("add", "sub", "mul", "truediv", "pow")
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(5)
MAX_CHECKED_EXPONENT = 2048
NEVER_ROUND = {"fabs", "copysign", "fmod", "remainder", "nextafter", "ulp", "ldexp"}
ORDERINGS = {"min", "max", "sorted", "sort"}
TRACKED_NAMES = {*ORDERINGS, "float", "sum", "round", *(name for name in dir(math) if callable(getattr(math, name)))}


class Ties:
    relative = absolute = 0.0
    found = False


def watch_ties(relative: float, absolute: float) -> type[Ties]:
    Ties.relative, Ties.absolute, Ties.found = relative, absolute, False
    return Ties


class Rounded(float):
    __slots__ = ()

    def __bool__(self) -> bool:
        return self != 0.0


def plain(value: Any) -> Any:
    return float(value) if type(value) is Rounded else value


def is_number(value: object) -> bool:
    return type(value) in (int, bool, float, Rounded)


def is_exact(how: int, left: float, right: float, result: float) -> bool:
    if not (math.isfinite(left) and math.isfinite(right)):
        return True
    if not math.isfinite(result):
        return False
    (a, b), (c, d), (p, q) = left.as_integer_ratio(), right.as_integer_ratio(), result.as_integer_ratio()
    if how != POWER:
        top, bottom = ((a * d + c * b, b * d), (a * d - c * b, b * d), (a * c, b * d), (a * d, b * c))[how]
        return top * q == p * bottom
    if max(abs(c), d) > MAX_CHECKED_EXPONENT:
        return abs(left) in (0, 1)
    a, b = (a, b) if c >= 0 else (b, a)
    return bool(a ** abs(c) * q**d == p**d * b ** abs(c))


def judged(how: int, left: Any, right: Any, result: Any) -> Any:
    if type(result) is not float or not (is_number(left) and is_number(right)):
        return result
    exact_operands = [operand for operand in (left, right) if type(operand) is not Rounded]
    if len(exact_operands) == 2:
        return result if is_exact(how, left, right, result) else Rounded(result)
    # Zero times anything is zero, and anything to the power of zero is one, however it was rounded.
    return result if how >= MULTIPLY and 0 in exact_operands else Rounded(result)


def track_operation(left: Any, right: Any, how: int, prefix: str = "") -> Any:
    operation = getattr(operator, prefix + OPERATIONS[how])
    if is_number(left) and is_number(right):
        return judged(how, left, right, operation(plain(left), plain(right)))
    return operation(left, right)


class Operand:
    """The right side of an augmented assignment. The left side declines it, so it gets to do the operation."""

    __slots__ = ("value",)
    __array_ufunc__ = None

    def __init__(self, value: float) -> None:
        self.value = value


def track_operand(value: Any) -> Any:
    return Operand(value) if is_number(value) else value


def track_callee(function: Any) -> Any:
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
    """Whichever way a near tie between bare numbers goes, the result is nearly the same. So it explains nothing."""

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
                # The exact one may have won.
                numbers[:] = [Rounded(number) if type(number) is float else number for number in numbers]
                return result if numbers is ordered else numbers[0]
            return result
        finally:
            Ties.found |= before

    return ordering


def gave_exact(name: str, numbers: list[float], result: float) -> bool:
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
        if is_number(other) and abs(plain(other)) < 2**1023:
            Ties.found |= math.isclose(self, other, rel_tol=Ties.relative, abs_tol=Ties.absolute)
        return getattr(float, name)(self, other)

    return compare


def still_rounded(name: str) -> Callable[..., Any]:
    def compute(*operands: Any) -> Any:
        result = getattr(float, name)(*operands)
        return Rounded(result) if type(result) is float else result

    return compute


def define_operation(how: int, name: str) -> None:
    def forward(self: Rounded, other: Any) -> Any:
        return track_operation(self, other, how) if is_number(other) else NotImplemented

    def reflected(self: Rounded, other: Any) -> Any:
        return track_operation(other, self, how) if is_number(other) else NotImplemented

    def assign(self: Operand, target: Any) -> Any:
        return track_operation(target, self.value, how, "i")

    setattr(Rounded, f"__{name}__", forward)
    setattr(Rounded, f"__r{name}__", reflected)
    setattr(Operand, f"__r{name}__", assign)


for _how, _name in enumerate(OPERATIONS):
    define_operation(_how, _name)
for _name in ("lt", "le", "eq", "ne", "gt", "ge"):
    setattr(Rounded, f"__{_name}__", comparison(f"__{_name}__"))
for _name in ("neg", "pos", "abs", "mod", "rmod"):
    setattr(Rounded, f"__{_name}__", still_rounded(f"__{_name}__"))
