"""Models of the rest of the standard library, and what is known of some functions that have none."""

from __future__ import annotations

import bisect
import calendar
import functools
import itertools
import math
import operator
import sys
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from ..types import BOOL, INT, NONE, OPAQUE, Type
from .primitives import KEY_TYPES, at, attribute, integers, length, method, model, record, require, same

# These neither keep nor change an argument, and their results hold none.
READERS = {print, repr, str, format, len, isinstance, str.format, math.fsum}
# These are done with a generator or a closure that they get when they return.
CONSUMERS = {sum, min, max, any, all, sorted, list, tuple, set, frozenset, dict, str.join, bytes.join, list.sort}
CONSUMERS |= {list.extend, set.update, math.fsum, math.prod, functools.reduce}
# What these return, whatever they are given.
RESULTS: dict[object, Type] = {len: INT, print: NONE, **dict.fromkeys([isinstance, callable, hasattr, any, all], BOOL)}
DAYS_BEFORE_MONTH = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365)


def is_among(real: object, functions: set[Any]) -> bool:
    return type(real) in KEY_TYPES and real in functions


def result_of(real: object) -> Type:
    return RESULTS.get(real, OPAQUE) if type(real) in KEY_TYPES else OPAQUE


def member_with_value(members: Any, value: Any) -> Any:
    """Stands for the call of an enum."""
    for member in members:
        if type(value) is type(member):
            return value
        if same(member.value, value):
            return member
    raise ValueError


def leap_days(year: int, month: int) -> Any:
    """Gives 1 if the year has had a leap day by the end of the month."""
    return 1 if month >= 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) else 0


def days_after(year: int, month: int) -> Any:
    return at(DAYS_BEFORE_MONTH, month) + leap_days(year, month)


@model(date)
def date_of(year: int, month: int, day: int) -> Any:
    if not (-(2**31) <= year < 2**31 and -(2**31) <= month < 2**31 and -(2**31) <= day < 2**31):
        raise OverflowError
    if not (
        1 <= year <= 9999 and 1 <= month <= 12 and 1 <= day <= days_after(year, month) - days_after(year, month - 1)
    ):
        raise ValueError
    return record(date, year=year, month=month, day=day)


@method("toordinal", date)
def ordinal_of(day: Any, /) -> Any:
    years = day.year - 1
    return years * 365 + years // 4 - years // 100 + years // 400 + days_after(day.year, day.month - 1) + day.day


@method("weekday", date)
def weekday(day: Any, /) -> Any:
    return (ordinal_of(day) + 6) % 7


@method("isoweekday", date)
def iso_weekday(day: Any, /) -> Any:
    return weekday(day) + 1


@model(math.prod)
def product(items: Any, /, *, start: Any = 1) -> Any:
    result = start
    for item in items:
        result = result * item
    return result


@model(functools.reduce)
def reduce(function: Any, items: Any, initial: object, /) -> Any:
    result = initial
    for item in items:
        result = function(result, item)
    return result


@model(itertools.chain)
def chain(first: Any, second: Any, /) -> Iterator[Any]:
    yield from first
    yield from second


@model(itertools.cycle)
def cycle(items: Iterable[Any], /) -> Iterator[Any]:
    saved = []
    for item in items:
        saved.append(item)
        yield item
    while length(saved) > 0:
        yield from saved


@model(itertools.accumulate)
def running_totals(iterable: Iterable[Any], /) -> Iterator[Any]:
    total = None
    for item in iterable:
        require(isinstance(item, (int, float)))
        total = item if total is None else total + item
        yield total


@model(operator.itemgetter)
def item_getter(key: Any, /) -> Any:
    require(isinstance(key, (int, str)))
    return lambda container: container[key]


@model(operator.attrgetter)
def attribute_getter(name: str, /) -> Any:
    return lambda value: attribute(value, name)


@model(*[itertools.pairwise] if sys.version_info >= (3, 10) else [])
def neighbours(iterable: Iterable[Any], /) -> Iterator[Any]:
    last: list[Any] = []
    for item in iterable:
        if length(last) > 0:
            yield at(last, 0), item
        last = [item]


@model(calendar.isleap)
def is_leap(year: int) -> Any:
    return leap_days(year, 2) == 1


def bisection(items: list[Any] | tuple[Any], wanted: object, is_right: bool) -> Any:
    """Halves as the real functions do, so it also is exact for items that are not sorted."""
    low, high = 0, length(items)
    for _ in integers(0, length(items)):
        if low < high:
            middle = (low + high) // 2
            if not wanted < at(items, middle) if is_right else at(items, middle) < wanted:
                low = middle + 1
            else:
                high = middle
    return low


@model(bisect.bisect_left)
def bisect_left(items: Any, wanted: Any, /) -> Any:
    return bisection(items, wanted, False)


@model(bisect.bisect_right)
def bisect_right(items: Any, wanted: Any, /) -> Any:
    return bisection(items, wanted, True)
