"""Remembers the state that a function can reach, to tell whether a call changed it and to undo that."""

from __future__ import annotations

import contextlib
import functools
import io
import operator
from collections import deque
from collections.abc import Callable, Iterator
from types import CellType
from typing import Any, NamedTuple

from .formats import lineage
from .origins import INFRASTRUCTURE, Origin, is_under, origin_of
from .reach import Reach, slots_of

GENERATORS = {"random.Random", "numpy.Generator", "numpy.RandomState"}
CACHE_TYPE = type(functools.cache(len))
UNSET = object()


class Part(NamedTuple):
    """One changeable object, as a flat list of what it holds."""

    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], None]
    # Whether keys and values take turns in the list.
    is_keyed: bool = True


def flat(items: Any) -> list[Any]:
    return [half for item in items for half in item]


def of_mapping(mapping: dict[Any, Any]) -> Part:
    def write(held: list[Any]) -> None:
        mapping.clear()
        for key, value in zip(held[::2], held[1::2]):
            mapping[key] = value

    return Part(lambda: flat(dict.items(mapping)), write)


def of_collection(collection: Any) -> Part:
    def write(held: list[Any]) -> None:
        collection.clear()
        (collection.update if isinstance(collection, set) else collection.extend)(held)

    return Part(lambda: list(collection), write, is_keyed=False)


def of_attributes(holder: object, names: Callable[[], list[str]], get: Callable[[str], object]) -> Part:
    def read() -> list[Any]:
        return flat((name, value) for name in names() if (value := get(name)) is not UNSET)

    def write(held: list[Any]) -> None:
        before = dict(zip(held[::2], held[1::2]))
        for name in {*names(), *before}:
            if name not in before and get(name) is not UNSET:
                delattr(holder, name)
            elif name in before and get(name) is not before[name]:
                setattr(holder, name, before[name])

    return Part(read, write)


def of_class(kind: type) -> Part:
    # Python keeps caches of its own under special names.
    def names() -> list[str]:
        return [name for name in vars(kind) if not name.endswith("__")]

    return of_attributes(kind, names, lambda name: vars(kind).get(name, UNSET))


def of_fields(holder: object, names: list[str]) -> Part:
    def get(name: str) -> object:
        with contextlib.suppress(AttributeError, ValueError):
            return object.__getattribute__(holder, name)
        return UNSET

    return of_attributes(holder, lambda: names, get)


def parts_of(reach: Reach) -> Iterator[Part]:
    modules = (value for value in reach.objects.values() if "builtins.module" in lineage(type(value)))
    scopes: list[Any] = [*(function.__globals__ for function in reach.functions), *map(vars, modules)]
    yield from map(of_mapping, {id(scope): scope for scope in scopes}.values())
    yield from map(of_class, reach.classes)
    yield from (of_fields(value, [slot.__name__ for slot in slots_of(value)]) for value in reach.instances)
    for value in reach.objects.values():
        kind = type(value)
        if issubclass(kind, dict):
            yield of_mapping(value)
        elif issubclass(kind, (list, set, deque, bytearray)):
            yield of_collection(value)
        elif kind is CellType:
            yield of_fields(value, ["cell_contents"])


def is_used_up(kind: type) -> bool:
    """Whether using an instance changes it in a way that cannot be undone. What is printed is no part of an outcome."""
    is_iterator = hasattr(kind, "__next__") and not issubclass(kind, io.IOBase)
    return is_iterator or bool(GENERATORS.intersection(lineage(kind)))


def keeps_state(module: str, path: str) -> bool:
    """What the standard library and its like keep between calls is caches."""
    return origin_of(path) is not Origin.STANDARD and not is_under(module, INFRASTRUCTURE)


class Snapshot:
    def __init__(self, starts: list[object], follows: Callable[[str, str], bool] = keeps_state) -> None:
        reach = Reach(starts, follows)
        self.is_complete = not any(map(is_used_up, set(map(type, reach.objects.values()))))
        self.saved = [(part, part.read()) for part in parts_of(reach)]
        self.caches = [value for value in reach.objects.values() if type(value) is CACHE_TYPE]

    def changes(self) -> list[tuple[Part, list[Any]]]:
        """Each part that has changed, with what it held."""

        def differs(now: list[Any], before: list[Any]) -> bool:
            return len(now) != len(before) or not all(map(operator.is_, now, before))

        return [(part, before) for part, before in self.saved if differs(part.read(), before)]

    def restore(self) -> bool:
        """Tells whether anything but a cache had changed."""
        # A remembered result would keep the next call from running the code, and its mutants.
        for cache in self.caches:
            cache.cache_clear()
        changes = self.changes()
        for part, before in changes:
            part.write(before)
        return bool(changes)
