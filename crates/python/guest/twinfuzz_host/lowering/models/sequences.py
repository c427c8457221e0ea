"""Models of lists, tuples, ranges and deques, and of the built-ins that iterate."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from .numbers import machine_sized
from .primitives import (
    MISSING,
    at,
    backwards,
    cut,
    each,
    holds_nan,
    integers,
    is_ordered,
    is_users,
    joined,
    length,
    make,
    may_hold_float,
    method,
    model,
    op,
    put,
    repeated,
    require,
    same,
    special,
    splice,
    unknown,
)

SLICEABLE = (list, tuple, str, bytes, bytearray)
SEQUENCES = (*SLICEABLE, deque, range)
SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


@model(len)
def length_of(value: Any, /) -> Any:
    if is_users(value, "__len__"):
        count = special("__len__", value)
        if machine_sized(count) < 0:
            raise ValueError
        return count + 0
    if value is None or isinstance(value, (int, float)):
        raise TypeError
    return machine_sized(length(value)) if isinstance(value, range) else length(value)


def same_items(left: object, right: object) -> Any:
    """Compares what may hold NaN, which in a container equals itself only if it is the very same object."""
    if op("Equal", left, right):
        return True
    return holds_nan(left) and holds_nan(right) and unknown(True, "whether two NaNs are one object", left, right)


def compare_items(test: object, left: Any, right: Any) -> Any:
    check: Any = test
    for index in integers(0, op("Min", length(left), length(right))):
        if not same(at(left, index), at(right, index)):
            return check(at(left, index), at(right, index))
    return check(length(left), length(right))


def position(sequence: Any, index: int) -> Any:
    if index < 0:
        if index + length(sequence) < 0:
            raise IndexError
        return index + length(sequence)
    if index >= length(sequence):
        raise IndexError
    return index


def clamped(index: int, size: int) -> Any:
    return op("Max", index + size, 0) if index < 0 else op("Min", index, size)


@method("__getitem__", *SEQUENCES)
def get_item(sequence: Any, index: int) -> Any:
    return at(sequence, position(sequence, index))


@method("__setitem__", list, deque)
def set_item(sequence: Any, index: int, item: object) -> None:
    put(sequence, position(sequence, index), item)


@method("__delitem__", list, deque, bytearray)
def delete_item(sequence: Any, index: int) -> None:
    found = position(sequence, index)
    splice(sequence, found, found + 1, ())


def get_slice(sequence: Any, start: int | None, stop: int | None, step: int | None) -> Any:
    require(isinstance(sequence, SLICEABLE))
    size = length(sequence)
    if step is None or step > 0:
        first = 0 if start is None else clamped(start, size)
        end = size if stop is None else clamped(stop, size) if start is None else op("Max", clamped(stop, size), first)
        part = cut(sequence, first, end)
        return part if step is None or step == 1 else every(part, step)
    if step == 0:
        raise ValueError
    end = size if start is None else op("Max", start + size + 1, 0) if start < 0 else op("Min", start + 1, size)
    first = 0 if stop is None else op("Min", op("Max", stop + size + 1, 0) if stop < 0 else stop + 1, end)
    part = backwards(cut(sequence, first, end))
    return part if step == -1 else every(part, -step)


def every(sequence: Any, step: int) -> Any:
    return make(sequence, [at(sequence, index) for index in integers(0, length(sequence)) if index % step == 0])


def set_slice(sequence: list[Any], start: int | None, stop: int | None, items: Any) -> None:
    new = listed(items)
    first = 0 if start is None else clamped(start, length(sequence))
    splice(sequence, first, None if stop is None else op("Max", clamped(stop, length(sequence)), first), new)


@method("__contains__", list, tuple, deque)
def contains(items: Any, wanted: object) -> Any:
    for item in items:
        if same(item, wanted):
            return True
    return False


@method("__contains__", range)
def range_contains(numbers: Any, wanted: Any) -> Any:
    require(wanted is None or isinstance(wanted, int))
    return wanted is not None and length(numbers) > 0 and at(numbers, 0) <= wanted < at(numbers, 0) + length(numbers)


@method("__add__", *SLICEABLE)
def concatenate(first: Any, second: Any) -> Any:
    require(
        type(first) is type(second)
        or (isinstance(first, (bytes, bytearray)) and isinstance(second, (bytes, bytearray)))
    )
    return joined(first, second)


@method("__mul__", *SLICEABLE)
def repeat(sequence: Any, count: int) -> Any:
    times = op("Max", machine_sized(count), 0)
    return repeated(sequence, times) if length(sequence) == 1 else repeat_whole(sequence, times)


def repeat_whole(sequence: Any, count: int) -> Any:
    whole = cut(sequence, 0, 0)
    for _ in integers(0, count if length(sequence) > 0 else 0):
        whole = joined(whole, sequence)
    return whole


@method("append", list, deque)
def append(sequence: Any, item: object, /) -> None:
    splice(sequence, None, None, (item,))


@method("appendleft", deque)
def append_left(sequence: Any, item: object, /) -> None:
    splice(sequence, 0, 0, (item,))


@method("extend", list, deque)
def extend(sequence: Any, items: Any, /) -> None:
    if isinstance(items, SEQUENCES):
        splice(sequence, None, None, listed(items))
    else:
        append_each(sequence, items)


def append_each(sequence: Any, items: Any) -> None:
    for item in items:
        append(sequence, item)


@method("__iadd__", list, deque)
def extended(sequence: Any, items: Any) -> Any:
    extend(sequence, items)
    return sequence


@method("insert", list)
def insert(sequence: Any, index: int, item: object, /) -> None:
    place = clamped(machine_sized(index), length(sequence))
    splice(sequence, place, place, (item,))


@method("pop", list, bytearray)
def pop(sequence: Any, index: int = -1, /) -> Any:
    found = position(sequence, machine_sized(index))
    taken = cut(sequence, found, found + 1)
    splice(sequence, found, None if index == -1 else found + 1, ())
    return at(taken, 0)


@method("pop", deque)
def pop_right(sequence: Any, /) -> Any:
    return pop(sequence)


@method("popleft", deque)
def pop_left(sequence: Any, /) -> Any:
    return pop(sequence, 0)


@method("index", list, tuple, deque)
def index_of(sequence: Any, wanted: object, /) -> Any:
    for index in integers(0, length(sequence)):
        if same(at(sequence, index), wanted):
            return index
    raise ValueError


@method("remove", list, deque)
def remove(sequence: Any, wanted: object, /) -> None:
    found = index_of(sequence, wanted)
    splice(sequence, found, found + 1, ())


@method("count", list, tuple, deque)
def count_of(sequence: Any, wanted: object, /) -> Any:
    count = 0
    for item in sequence:
        if same(item, wanted):
            count += 1
    return count


@method("clear", list, deque, bytearray, set, dict)
def clear(collection: Any, /) -> None:
    splice(collection, 0, None, ())


@method("copy", list, deque, bytearray, set)
def copy(collection: Any, /) -> Any:
    return make(collection, collection)


@method("reverse", list, deque, bytearray)
def reverse(sequence: Any, /) -> None:
    splice(sequence, 0, None, backwards(sequence))


@model(list)
def listed(items: Any = (), /) -> Any:
    return make(list, items) if isinstance(items, SEQUENCES) and not is_users(items, "__iter__") else collected(items)


def collected(items: Any) -> Any:
    return [item for item in items]


def in_any_order(items: Any) -> Any:
    """Lists the items for a use that does not depend on their order, provided that equal items are alike."""
    if isinstance(items, (set, frozenset)):
        require(not may_hold_float(items))
        return make(list, items)
    return listed(items)


@model(tuple)
def tuple_of(items: Any = (), /) -> Any:
    return items if type(items) is tuple else make(tuple, listed(items))


@model(deque)
def deque_of(iterable: Any = ()) -> Any:
    return make(deque, listed(iterable))


def exactly(items: Any, count: int) -> Any:
    """Takes the items to unpack. An iterator is not asked for more than one too many."""
    taken = listed(items) if isinstance(items, SEQUENCES) else first_items(items, count + 1)
    if length(taken) != count:
        raise ValueError
    return taken


def first_items(items: Any, count: int) -> Any:
    taken = []
    for item in items:
        taken.append(item)
        if length(taken) == count:
            break
    return taken


def at_least(items: Any, count: int) -> Any:
    taken = listed(items)
    if length(taken) < count:
        raise ValueError
    return taken


@model(range)
def range_of(first: int, second: int | None = None, step: int | None = None, /) -> Any:
    if second is None:
        return integers(0, first)
    if step is None:
        return integers(first, second)
    if step == 0:
        raise ValueError
    return stepped(first, step, -((first - second) // step))


def stepped(start: int, step: int, count: int) -> Iterable[Any]:
    for index in integers(0, count):
        yield start + index * step


@model(iter)
def iterator_of(items: Any, /) -> Iterator[Any]:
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
def enumerated(iterable: Any, start: int = 0) -> Iterator[Any]:
    index = start
    for item in iterable:
        yield index, item
        index += 1


@model(zip)
def zipped(first: Any, second: Any, third: Any = MISSING, /, *, strict: bool = False) -> Any:
    require(isinstance(second, SEQUENCES) and (third is MISSING or isinstance(third, SEQUENCES)))
    return rows(first, second, third, strict)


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
    require(isinstance(sequence, SEQUENCES) and not isinstance(sequence, deque))
    if isinstance(sequence, range):
        return iter(stepped(at(sequence, 0) + length(sequence) - 1 if length(sequence) else 0, -1, length(sequence)))
    return from_the_end(sequence, length(sequence))


def from_the_end(sequence: Any, size: int) -> Iterator[Any]:
    for count in integers(1, size + 1):
        if size - count >= length(sequence):
            return
        yield at(sequence, size - count)


@model(map)
def mapped(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


@model(filter)
def filtered(function: Any, items: Any, /) -> Iterator[Any]:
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
    require(isinstance(start, (int, float)))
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
    splice(items, 0, None, sorted_of(items, key=key, reverse=reverse))
