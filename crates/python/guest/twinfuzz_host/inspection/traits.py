"""Finds the promises that come from how a result's objects are set up, rather than from what they hold.

A `deque` has a `maxlen`, a `defaultdict` a factory, and a class its constants. `promises.py` says what a promise is.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterator
from typing import Any

from ..signatures.members import own_members
from ..signatures.records import is_platform_class
from .objects import content, objects_in


def traits_of(result: object) -> dict[str, list[str]]:
    traits: dict[str, set[str]] = {}
    for value in objects_in(result):
        for topic, clauses in traits_of_object(value):
            traits.setdefault(topic, set()).update(clauses)
    return {topic: sorted(clauses) for topic, clauses in traits.items()}


def traits_of_error(error: Exception) -> dict[str, list[str]]:
    """Text is left out, since a port may word its errors as it likes."""
    return dict(class_constants(error, (bool, int, float)))


def traits_of_object(value: Any) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, collections.deque):
        yield "maxlen", [f"returns a deque whose `maxlen` is {value.maxlen}"]
    if isinstance(value, collections.defaultdict):
        yield "default-factory", [f"returns a defaultdict that {on_missing_key(value)}"]
    yield from class_constants(value, (bool, int, float, str))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        name = type(value).__name__
        is_frozen = type(value).__setattr__ is not object.__setattr__
        yield f"{name}:assignable", [] if is_frozen else [f"returns a `{name}` whose fields can be assigned"]
        hidden = [field.name for field in dataclasses.fields(value) if not field.repr]
        yield f"{name}:repr", [f"leaves `{field}` out when a `{name}` is printed" for field in hidden]


def on_missing_key(mapping: collections.defaultdict[Any, Any]) -> str:
    try:
        default = mapping.default_factory()  # type: ignore[misc]
    except Exception:
        return "fails on a missing key"
    return f"gives one `{type(default).__name__}` for a missing key#{content(default)!a}"


def class_constants(value: object, kinds: tuple[type, ...]) -> Iterator[tuple[str, list[str]]]:
    """Yields a topic for each public attribute of the class that the instance does not hide with one of its own."""
    cls = type(value)
    if is_platform_class(cls):
        return
    for name, constant in own_members(cls).items():
        if type(constant) in kinds and not name.startswith("_") and name not in getattr(value, "__dict__", {}):
            # A `#` would end the part of the clause that is shown.
            shown = ascii(constant).replace("#", "\\x23")
            yield f"{cls.__name__}.{name}", [f"gives a `{cls.__name__}` whose `{name}` is {shown}"]
