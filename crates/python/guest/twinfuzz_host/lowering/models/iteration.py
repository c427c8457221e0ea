"""Models of the built-ins that iterate, and of sorting."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from .primitives import (
    MISSING,
    at,
    cut,
    each,
    holds_nan,
    integers,
    is_ordered,
    length,
    method,
    model,
    op,
    require,
    require_unchanged,
    splice,
    unknown,
    watch,
)
from .sequences import in_any_order, listed

# An iterator over one of these only keeps an index. That of a deque also notices a change.
INDEXED = (list, tuple, str, bytes, bytearray, range)
SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


@model(range)
def range_of(first: int, second: Any = MISSING, step: Any = MISSING, /) -> Any:
    if second is MISSING:
        return integers(0, first)
    return between(first, second) if step is MISSING else with_step(first, second, step)


def between(start: int, stop: int) -> Any:
    return integers(start, stop)


def with_step(start: int, stop: int, step: int) -> Any:
    if step == 0:
        raise ValueError
    return stepped(start, step, -((start - stop) // step))


def stepped(start: int, step: int, count: int) -> Iterable[Any]:
    for index in integers(0, count):
        yield start + index * step


@model(iter)
def iterator_of(items: Iterable[Any], /) -> Iterator[Any]:
    yield from items


@model(next)
def next_of(iterator: Any, default: object = MISSING, /) -> Any:
    require(isinstance(iterator, Iterator))
    for item in iterator:
        return item
    if default is MISSING:
        raise StopIteration
    return default


@model(enumerate)
def enumerated(iterable: Iterable[Any], start: int = 0) -> Iterator[Any]:
    index = start
    for item in iterable:
        yield index, item
        index += 1


@model(zip)
def zipped(first: Iterable[Any], second: Iterable[Any], third: Any = MISSING, /, *, strict: bool = False) -> Any:
    if isinstance(second, INDEXED):
        require(third is MISSING or isinstance(third, INDEXED))
        return rows(first, second, third, strict)
    require(isinstance(first, INDEXED) and third is MISSING and not strict)
    return rows_led_by_sequence(first, second)


def rows_led_by_sequence(first: Any, second: Any) -> Iterator[Any]:
    """It takes no item from `second` once `first` has ended."""
    if length(first) == 0:
        return
    index, head = 1, at(first, 0)
    for item in second:
        yield head, item
        if index >= length(first):
            return
        index, head = index + 1, at(first, index)


def rows(first: Any, second: Any, third: Any, strict: bool) -> Iterator[Any]:
    index = 0
    for item in first:
        if index >= length(second) or (third is not MISSING and index >= length(third)):
            if strict:
                raise ValueError
            return
        yield (item, at(second, index)) if third is MISSING else (item, at(second, index), at(third, index))
        index += 1
    if strict and (index < length(second) or (third is not MISSING and index < length(third))):
        raise ValueError


@model(reversed)
def reversed_of(sequence: Any, /) -> Any:
    require(isinstance(sequence, INDEXED))
    if isinstance(sequence, range):
        return iter(stepped(at(sequence, 0) + length(sequence) - 1 if length(sequence) else 0, -1, length(sequence)))
    return from_the_end(sequence, length(sequence))


def from_the_end(sequence: Any, size: int) -> Iterator[Any]:
    for count in integers(1, size + 1):
        if size - count >= length(sequence):
            return
        yield at(sequence, size - count)


@model(map)
def mapped(function: Any, items: Iterable[Any], /) -> Iterator[Any]:
    for item in items:
        yield function(item)


@model(filter)
def filtered(function: Any, items: Iterable[Any], /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@model(any)
def any_of(items: Any, /) -> Any:
    for item in items:
        if item:
            return True
    return False


@model(all)
def all_of(items: Any, /) -> Any:
    for item in items:
        if not item:
            return False
    return True


@model(sum)
def sum_of(items: Any, /, start: Any = 0) -> Any:
    require(isinstance(start, int) or (isinstance(start, float) and not isinstance(items, (set, frozenset))))
    total, error = start, 0.0
    for item in in_any_order(items) if isinstance(items, (set, frozenset)) else items:
        if SUM_IS_COMPENSATED and isinstance(total, float):
            require(isinstance(item, float))
            rounded = total + item
            error += (total - rounded) + item if abs(total) >= abs(item) else (item - rounded) + total
            total = rounded
        else:
            total = total + item
    if SUM_IS_COMPENSATED and isinstance(total, float) and error != 0.0 and error - error == 0.0:
        # From any other start, Python adds as it does for objects.
        if type(start) is float or (type(start) is int and -(2**63) <= start < 2**63):
            return total + error
    return total


@model(min)
def least(first: Any, second: Any = MISSING, /, *more: object, key: Any = None, default: object = MISSING) -> Any:
    if second is MISSING:
        return extreme(first, key, default, False)
    require(default is MISSING)
    if key is not None:
        return extreme((first, second, *more), key, default, False)
    lesser = (
        op("Min", first, second) if type(first) is int and type(second) is int else second if second < first else first
    )
    return least(lesser, *more) if more else lesser


@model(max)
def greatest(first: Any, second: Any = MISSING, /, *more: object, key: Any = None, default: object = MISSING) -> Any:
    if second is MISSING:
        return extreme(first, key, default, True)
    require(default is MISSING)
    if key is not None:
        return extreme((first, second, *more), key, default, True)
    greater = (
        op("Max", first, second) if type(first) is int and type(second) is int else second if second > first else first
    )
    return greatest(greater, *more) if more else greater


def extreme(iterable: Any, key: Any, default: object, is_greatest: bool) -> Any:
    if key is None:
        items = keys = in_any_order(iterable)
    else:
        pairs = keyed(iterable, key)
        items, keys = values_of(pairs), keys_of(pairs)
    require(is_ordered(keys))
    if length(items) == 0:
        if default is MISSING:
            raise ValueError
        return default
    if key is None:
        return greatest_item(items) if is_greatest else least_item(items)
    return at(items, best_index(keys, is_greatest))


def keyed(items: Any, key: Any) -> Any:
    return [(key(item), item) for item in items]


def keys_of(pairs: Any) -> Any:
    return [pair[0] for pair in each(pairs)]


def values_of(pairs: Any) -> Any:
    return [pair[1] for pair in each(pairs)]


def least_item(items: Any) -> Any:
    best = at(items, 0)
    for item in items:
        best = least(best, item)
    return best


def greatest_item(items: Any) -> Any:
    best = at(items, 0)
    for item in items:
        best = greatest(best, item)
    return best


def best_index(keys: Any, is_greatest: bool) -> Any:
    best = 0
    for index in integers(1, length(keys)):
        if at(keys, index) > at(keys, best) if is_greatest else at(keys, index) < at(keys, best):
            best = index
    return best


@model(sorted)
def sorted_of(iterable: Any, /, *, key: Any = None, reverse: bool = False) -> Any:
    items = in_any_order(iterable) if key is None else listed(iterable)
    keys = items if key is None else keys_of(keyed(items, key))
    require(is_ordered(keys))
    if holds_nan(keys):
        return unknown(items, "sorting with a NaN", items, keys, reverse)
    return sorted_by(items, keys, reverse)


def sorted_by(items: Any, keys: Any, is_reversed: bool) -> Any:
    """Inserts each item after the earlier ones that it does not go before."""
    result = cut(items, 0, 0)
    for index in integers(0, length(items)):
        place = 0
        for earlier in integers(0, index):
            if not (at(keys, earlier) < at(keys, index) if is_reversed else at(keys, index) < at(keys, earlier)):
                place += 1
        splice(result, place, place, cut(items, index, index + 1))
    return result


@method("sort", list)
def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    if key is None:
        splice(items, 0, None, sorted_of(items, reverse=reverse))
        return
    # While the keys are computed, Python shows the list as empty.
    taken = cut(items, 0, length(items))
    splice(items, 0, None, ())
    watching = watch(items)
    try:
        result = sorted_of(taken, key=key, reverse=reverse)
    except BaseException:
        splice(items, 0, None, taken)
        raise
    # Whether Python notices a change depends on how it manages the list's memory.
    require_unchanged(watching)
    splice(items, 0, None, result)
