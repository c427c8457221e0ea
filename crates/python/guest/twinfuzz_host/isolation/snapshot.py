"""Remembers the state that a function can reach, to tell whether a call changed it and to undo that.

A snapshot is shallow but wide. It lists the direct contents of every reachable object that can change, and compares
them by identity.
"""

from __future__ import annotations

import contextlib
import io
import operator
from collections import deque
from collections.abc import Callable, Iterator
from types import CellType
from typing import Any, NamedTuple

from ..introspection import CACHE_TYPE, UNSET, mro_names
from ..origins import INFRASTRUCTURE, ModuleOrigin, is_under, origin_of
from ..reachability import Reachability, slots_of

RANDOM_GENERATORS = {"random.Random", "numpy.Generator", "numpy.RandomState"}


class MutablePart(NamedTuple):
    """One object that can change, read and written as a flat list of what it holds."""

    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], None]
    # Whether keys and values take turns in the list.
    is_keyed: bool = True


def flatten_pairs(items: Any) -> list[Any]:
    return [half for item in items for half in item]


def of_mapping(mapping: dict[Any, Any]) -> MutablePart:
    def write(held: list[Any]) -> None:
        mapping.clear()
        for key, value in zip(held[::2], held[1::2]):
            mapping[key] = value

    return MutablePart(lambda: flatten_pairs(dict.items(mapping)), write)


def of_collection(collection: Any) -> MutablePart:
    def write(held: list[Any]) -> None:
        collection.clear()
        (collection.update if isinstance(collection, set) else collection.extend)(held)

    return MutablePart(lambda: list(collection), write, is_keyed=False)


def of_attributes(holder: object, names: Callable[[], list[str]], get: Callable[[str], object]) -> MutablePart:
    def read() -> list[Any]:
        return flatten_pairs((name, value) for name in names() if (value := get(name)) is not UNSET)

    def write(held: list[Any]) -> None:
        before = dict(zip(held[::2], held[1::2]))
        for name in {*names(), *before}:
            if name not in before and get(name) is not UNSET:
                delattr(holder, name)
            elif name in before and get(name) is not before[name]:
                setattr(holder, name, before[name])

    return MutablePart(read, write)


def of_class(cls: type) -> MutablePart:
    # Python keeps caches of its own under special names.
    def names() -> list[str]:
        return [name for name in vars(cls) if not name.endswith("__")]

    return of_attributes(cls, names, lambda name: vars(cls).get(name, UNSET))


def of_fields(holder: object, names: list[str]) -> MutablePart:
    def get(name: str) -> object:
        with contextlib.suppress(AttributeError, ValueError):
            return object.__getattribute__(holder, name)
        return UNSET

    return of_attributes(holder, lambda: names, get)


def mutable_parts(reach: Reachability) -> Iterator[MutablePart]:
    """Yields the globals, classes, instances, collections and closure cells that were reached."""
    modules = (value for value in reach.objects.values() if "builtins.module" in mro_names(type(value)))
    scopes: list[Any] = [*(function.__globals__ for function in reach.functions), *map(vars, modules)]
    yield from map(of_mapping, {id(scope): scope for scope in scopes}.values())
    yield from map(of_class, reach.classes)
    yield from (of_fields(value, [slot.__name__ for slot in slots_of(value)]) for value in reach.instances)
    for value in reach.objects.values():
        cls = type(value)
        if issubclass(cls, dict):
            yield of_mapping(value)
        elif issubclass(cls, (list, set, deque, bytearray)):
            yield of_collection(value)
        elif cls is CellType:
            yield of_fields(value, ["cell_contents"])


def is_used_up(cls: type) -> bool:
    """Whether using an instance changes it in a way that cannot be undone. What is printed is no part of an outcome."""
    is_iterator = hasattr(cls, "__next__") and not issubclass(cls, io.IOBase)
    return is_iterator or bool(RANDOM_GENERATORS.intersection(mro_names(cls)))


def keeps_state(module: str, path: str) -> bool:
    """Whether a module's state matters. The standard library and infrastructure keep only caches between calls."""
    return origin_of(path) is not ModuleOrigin.STANDARD and not is_under(module, INFRASTRUCTURE)


class Snapshot:
    def __init__(self, starts: list[object], follows: Callable[[str, str], bool] = keeps_state) -> None:
        reach = Reachability(starts, follows)
        # Whether `restore` can undo all that a call may do.
        self.is_complete = not any(map(is_used_up, set(map(type, reach.objects.values()))))
        self.saved = [(part, part.read()) for part in mutable_parts(reach)]
        self.caches = [value for value in reach.objects.values() if type(value) is CACHE_TYPE]

    def changes(self) -> list[tuple[MutablePart, list[Any]]]:
        """Gives each part that has changed, with what it held before."""

        def differs(now: list[Any], before: list[Any]) -> bool:
            return len(now) != len(before) or not all(map(operator.is_, now, before))

        return [(part, before) for part, before in self.saved if differs(part.read(), before)]

    def restore(self) -> bool:
        """Undoes all changes, and tells whether anything but a cache had changed."""
        # A remembered result would keep the next call from running the code, and its mutants.
        for cache in self.caches:
            cache.cache_clear()
        changes = self.changes()
        for part, before in changes:
            part.write(before)
        return bool(changes)
