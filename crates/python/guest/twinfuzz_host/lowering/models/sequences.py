"""Models of lists, tuples and deques, and of what all sequences share."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from ..types import Deferred
from .numbers import machine_sized
from .primitives import (
    at,
    backwards,
    cut,
    holds_nan,
    integers,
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


@model(len)
def length_of(value: Any, /) -> Any:
    if is_users(value, "__len__"):
        count = special("__len__", value)
        if machine_sized(count) < 0:
            raise ValueError
        return count + 0
    if value is None or isinstance(value, (int, float)):
        raise TypeError
    if isinstance(value, Iterable) and not isinstance(value, (Iterator, Sized)):
        return size_of_view(value)
    return machine_sized(length(value)) if isinstance(value, range) else length(value)


def size_of_view(view: Any) -> Any:
    require(type(view) is Deferred)
    size = 0
    for _ in view:
        size += 1
    return size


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
