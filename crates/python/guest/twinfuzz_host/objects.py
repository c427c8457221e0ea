"""Walks the graph of objects in an argument or a result, and takes snapshots of it."""

from __future__ import annotations

import collections
import enum
from collections import abc
from typing import Any

from .formats import format_of, lineage
from .records import is_foreign
from .state import attributes_of, public_properties

MAX_DEPTH = 32
SEQUENCES = (list, tuple, collections.deque)
SCALARS = (int, float, complex, str, bytes, bytearray, enum.Enum, type(None))


def parts_of(value: Any) -> list[Any]:
    """The objects directly inside a value, in an order that is the same as long as it does not change."""
    if isinstance(value, SCALARS) or isinstance(value, (type, abc.Iterator)):
        return []
    if isinstance(value, dict):
        return [part for entry in value.items() for part in entry]
    if isinstance(value, (*SEQUENCES, set, frozenset)):
        return list(value)
    if "numpy.ndarray" in lineage(type(value)):
        return [value.tobytes()]
    if is_foreign(type(value)):
        return []
    # A cached property stores its value under its own name when it is first read.
    cached = public_properties(type(value))
    return [part for name, part in attributes_of(value).items() if name not in cached]


def snapshot(value: Any, depth: int = MAX_DEPTH) -> object:
    """Equal before and after a call exactly if the call left the value as it was."""
    if isinstance(value, int):
        return value
    if isinstance(value, SCALARS) or format_of(type(value)):
        return repr(value)
    return [snapshot(part, depth - 1) for part in parts_of(value)] if depth else None


def objects_in(root: object, with_repeats: bool = False) -> abc.Iterator[Any]:
    """The value and all that is inside it: each once, or `with_repeats`, once for each place that holds it."""
    seen: dict[int, object] = {}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, SCALARS):
            continue
        if id(value) not in seen:
            seen[id(value)] = value
            waiting += parts_of(value)
            yield value
        elif with_repeats:
            yield value
