"""Walks the graph of objects in an argument or a result, and takes fingerprints that show whether it changes."""

from __future__ import annotations

import collections
import enum
import functools
from collections import abc
from typing import Any, NamedTuple

from ..introspection import mro_names
from ..signatures.formats import format_of
from ..signatures.members import attributes_of, public_properties
from ..signatures.records import is_platform_class

MAX_DEPTH = 32
CONTAINERS = (list, dict, set, bytearray, collections.deque)
SEQUENCES = (list, tuple, collections.deque)
SCALARS = (int, float, complex, str, bytes, bytearray, enum.Enum, type(None))


class ClassFacts(NamedTuple):
    is_platform: bool
    is_array: bool
    has_format: bool
    properties: list[str]


@functools.lru_cache(maxsize=1024)
def facts_of(cls: Any) -> ClassFacts:
    """A long list has many objects of one class, and these facts take longer to find than an object's parts."""
    is_platform = is_platform_class(cls)
    properties = [] if is_platform else public_properties(cls)
    return ClassFacts(is_platform, "numpy.ndarray" in mro_names(cls), format_of(cls) is not None, properties)


def is_mutable(value: object) -> bool:
    cls = type(value)
    if issubclass(cls, CONTAINERS):
        return True
    is_frozen = issubclass(cls, (tuple, frozenset)) or cls.__setattr__ is not object.__setattr__
    return not (is_frozen or is_platform_class(cls) or issubclass(cls, type))


def parts_of(value: Any, only_public: bool = False) -> list[Any]:
    """Gives the objects directly inside a value, in an order that is the same as long as it does not change."""
    if isinstance(value, SCALARS) or isinstance(value, (type, abc.Iterator)):
        return []
    if isinstance(value, dict):
        return [part for entry in value.items() for part in entry]
    if isinstance(value, (*SEQUENCES, set, frozenset)):
        return list(value)
    cls: Any = type(value)
    facts = facts_of(cls)
    if facts.is_array:
        return [value.tobytes()]
    if facts.is_platform:
        return []
    # A cached property stores its value under its own name when it is first read.
    attributes = [(name, part) for name, part in attributes_of(value).items() if name not in facts.properties]
    return [part for name, part in attributes if not (only_public and name.startswith("_"))]


def fingerprint(value: Any, depth: int = MAX_DEPTH) -> object:
    """Copies a value's content.

    The copies from before and after a call are equal exactly if the call left it as it was.
    """
    if isinstance(value, int):
        return value
    cls: Any = type(value)
    if isinstance(value, SCALARS) or facts_of(cls).has_format:
        return repr(value)
    return [fingerprint(part, depth - 1) for part in parts_of(value)] if depth else None


def content(value: Any, holders: tuple[int, ...] = ()) -> object:
    """Copies a value's content as `fingerprint` does, but as `==` would: `3.0` is `3`, and a set has no order."""
    if isinstance(value, SCALARS):
        return int(value) if isinstance(value, float) and value.is_integer() else fingerprint(value)
    is_plain = type(value) in SEQUENCES
    if len(holders) >= MAX_DEPTH or id(value) in holders or (not is_plain and format_of(type(value))):
        return fingerprint(value, 0)
    holders += (id(value),)
    parts = [part if type(part) is int else content(part, holders) for part in (value if is_plain else parts_of(value))]
    return sorted(parts, key=spelling) if isinstance(value, (set, frozenset)) else parts


def spelling(copied: object) -> str:
    """Spells what `content` gave. Python refuses to write a long integer in decimal."""
    if isinstance(copied, (list, tuple)):
        return f"[{','.join(map(spelling, copied))}]"
    return hex(copied) if type(copied) is int else ascii(copied)


def objects_in(root: object, with_repeats: bool = False, only_public: bool = False) -> abc.Iterator[Any]:
    """Yields the value and all that is inside it: each once, or `with_repeats`, once for each holder."""
    seen: dict[int, object] = {}
    worklist = [root]
    while worklist:
        value = worklist.pop()
        if isinstance(value, SCALARS):
            continue
        if id(value) not in seen:
            seen[id(value)] = value
            worklist += parts_of(value, only_public)
            yield value
        elif with_repeats:
            yield value
