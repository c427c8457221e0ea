"""Models of dicts and sets. Each is a list of its entries or items, in the order in which they came."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

from .primitives import (
    MISSING,
    at,
    cut,
    each,
    factory_of,
    has_keys,
    integers,
    is_key,
    is_users,
    joined,
    length,
    make,
    may_hold_float,
    method,
    model,
    put_value,
    require,
    same,
    splice,
)

DICTS = (dict, OrderedDict)
SETS = (set, frozenset)


def entry_of(mapping: Any, key: object) -> Any:
    """Gives the index of the key's entry, or -1."""
    require(is_key(key) and has_keys(mapping))
    for index in integers(0, length(mapping)):
        if same(at(mapping, index)[0], key):
            return index
    return -1


def existing_entry(mapping: Any, key: object) -> Any:
    index = entry_of(mapping, key)
    if index < 0:
        raise KeyError
    return index


@method("__contains__", *DICTS)
def has_key(mapping: Any, key: object) -> Any:
    return entry_of(mapping, key) >= 0


@method("__getitem__", *DICTS)
def get_value(mapping: Any, key: object) -> Any:
    if isinstance(mapping, Counter):
        return get(mapping, key, 0)
    if factory_of(mapping) is None:
        return at(mapping, existing_entry(mapping, key))[1]
    index = entry_of(mapping, key)
    if index < 0:
        index = length(mapping)
        splice(mapping, None, None, ((key, factory_of(mapping)()),))
    return at(mapping, index)[1]


@method("get", *DICTS)
def get(mapping: Any, key: object, default: object = None, /) -> Any:
    index = entry_of(mapping, key)
    return default if index < 0 else at(mapping, index)[1]


@method("__setitem__", *DICTS)
def set_value(mapping: Any, key: object, value: object) -> None:
    index = entry_of(mapping, key)
    if index < 0:
        splice(mapping, None, None, ((key, value),))
    else:
        put_value(mapping, index, value)


@method("setdefault", *DICTS)
def set_default(mapping: Any, key: object, default: object = None, /) -> Any:
    index = entry_of(mapping, key)
    if index < 0:
        index = length(mapping)
        splice(mapping, None, None, ((key, default),))
    return at(mapping, index)[1]


def take_entry(mapping: Any, index: int) -> Any:
    taken = cut(mapping, index, index + 1)
    splice(mapping, index, index + 1, ())
    return at(taken, 0)


@method("__delitem__", *DICTS)
def delete_key(mapping: Any, key: object) -> None:
    take_entry(mapping, existing_entry(mapping, key))


@method("pop", *DICTS)
def pop_key(mapping: Any, key: object, default: object = MISSING, /) -> Any:
    if default is MISSING:
        return take_entry(mapping, existing_entry(mapping, key))[1]
    index = entry_of(mapping, key)
    return default if index < 0 else take_entry(mapping, index)[1]


@method("popitem", dict)
def pop_last(mapping: Any, /) -> Any:
    return pop_end(mapping)


@method("popitem", OrderedDict)
def pop_end(mapping: Any, /, last: bool = True) -> Any:
    if length(mapping) == 0:
        raise KeyError
    return take_entry(mapping, length(mapping) - 1 if last else 0)


@method("move_to_end", OrderedDict)
def move_to_end(mapping: Any, /, key: object, last: bool = True) -> None:
    entry = take_entry(mapping, existing_entry(mapping, key))
    if last:
        splice(mapping, None, None, (entry,))
    else:
        splice(mapping, 0, 0, (entry,))


@method("keys", *DICTS)
def keys(mapping: Any, /) -> Iterable[Any]:
    for entry in each(mapping):
        yield entry[0]


@method("values", *DICTS)
def values(mapping: Any, /) -> Iterable[Any]:
    for entry in each(mapping):
        yield entry[1]


@method("items", *DICTS)
def items(mapping: Any, /) -> Iterable[Any]:
    yield from each(mapping)


@method("update", *DICTS)
def update(mapping: Any, other: Any, /) -> None:
    require(not is_users(other, "keys"))
    for key, value in each(other) if isinstance(other, dict) else other:
        set_value(mapping, key, value)


@model(dict)
@method("copy", dict)
def dict_of(entries: Any = (), /) -> Any:
    return make(dict, entries) if isinstance(entries, dict) else updated(make(dict, ()), entries)


@model(OrderedDict)
def ordered_dict_of(entries: Any = (), /) -> Any:
    return make(OrderedDict, dict_of(entries))


@model(defaultdict)
def default_dict_of(factory: Any, /) -> Any:
    require(
        factory is int or factory is list or factory is set or factory is float or factory is str or factory is dict
    )
    return make(defaultdict, (), factory)


@model(Counter)
def counter_of(iterable: Any = (), /) -> Any:
    require(not isinstance(iterable, dict) and iterable is not None and not is_users(iterable, "__iter__"))
    counts = make(Counter, ())
    for item in iterable:
        set_value(counts, item, get(counts, item, 0) + 1)
    return counts


def updated(mapping: Any, other: Any) -> Any:
    update(mapping, other)
    return mapping


@method("__or__", dict)
def merged(first: dict[Any, Any], second: dict[Any, Any]) -> Any:
    return updated(make(dict, first), second)


@method("__eq__", dict)
def equal_dicts(first: dict[Any, Any], second: dict[Any, Any]) -> Any:
    if length(first) != length(second):
        return False
    for key, value in each(first):
        index = entry_of(second, key)
        if index < 0 or not same(value, at(second, index)[1]):
            return False
    return True


def member_of(members: Any, item: object) -> Any:
    """Gives the index of the item in a set, or -1."""
    require(is_key(item) and has_keys(members))
    for index in integers(0, length(members)):
        if same(at(members, index), item):
            return index
    return -1


@method("__contains__", *SETS)
def has_member(members: Any, item: object) -> Any:
    return member_of(members, item) >= 0


@method("add", set)
def add(members: Any, item: object, /) -> None:
    if member_of(members, item) < 0:
        splice(members, None, None, (item,))


@method("discard", set)
def discard(members: Any, item: object, /) -> None:
    index = member_of(members, item)
    if index >= 0:
        splice(members, index, index + 1, ())


@method("remove", set)
def remove_member(members: Any, item: object, /) -> None:
    if member_of(members, item) < 0:
        raise KeyError
    discard(members, item)


@method("update", set)
def add_all(members: Any, others: Any, /) -> None:
    for item in each(others) if isinstance(others, SETS) else others:
        add(members, item)


@model(set)
def set_of(iterable: Any = (), /) -> Any:
    members = make(set, ())
    if not (type(iterable) is tuple and length(iterable) == 0):
        add_all(members, iterable)
    return members


@model(frozenset)
def frozenset_of(iterable: Any = (), /) -> Any:
    return make(frozenset, set_of(iterable))


@method("union", *SETS)
def union(first: Any, second: Any, /) -> Any:
    members = make(set, first)
    add_all(members, second)
    return make(first, members)


@method("intersection", *SETS)
def intersection(first: Any, second: Any, /) -> Any:
    # Of two equal items, Python may keep either.
    others = set_of(second)
    require(not may_hold_float(first) and not may_hold_float(others) and has_keys(joined(first, others)))
    return selected(first, others, True)


@method("difference", *SETS)
def difference(first: Any, second: Any, /) -> Any:
    return selected(first, set_of(second), False)


def selected(members: Any, others: Any, are_in: bool) -> Any:
    return make(members, [item for item in each(members) if has_member(others, item) == are_in])


@method("issubset", *SETS)
def is_subset(first: Any, second: Any, /) -> Any:
    return length(difference(first, second)) == 0


@method("isdisjoint", *SETS)
def is_disjoint(first: Any, second: set[Any] | frozenset[Any] | list[Any] | str, /) -> Any:
    return length(difference(first, second)) == length(first)


@method("__or__", *SETS)
def set_or(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return union(first, second)


@method("__ior__", set)
def set_or_in_place(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    add_all(first, second)
    return first


@method("__and__", *SETS)
def set_and(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return intersection(first, second)


@method("__sub__", *SETS)
def set_minus(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return difference(first, second)


@method("__le__", *SETS)
def set_at_most(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return is_subset(first, second)


@method("__ge__", *SETS)
def set_at_least(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return is_subset(second, first)


@method("__eq__", *SETS)
def equal_sets(first: Any, second: set[Any] | frozenset[Any]) -> Any:
    return length(first) == length(second) and is_subset(first, second)
