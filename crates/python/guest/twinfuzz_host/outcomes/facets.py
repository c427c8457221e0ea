"""Finds the facets of a result: what a Python caller sees beyond its value, such as its type and its own `==` and
`str`.

`native/src/facets.rs` collects them. They are compared only between two Python sides.
"""

from __future__ import annotations

import enum
import functools
import itertools
from collections import abc
from typing import Any, Optional

from ..introspection import is_private, mro_names
from ..signatures.members import attributes_of, function_of, names_read_by, own_members
from ..signatures.records import is_platform_class

# The numbers of `twinfuzz_value::FacetRule`.
EQUAL, KEPT, SHARED = 0, 1, 2
MAX_ITEMS = 10_000
# An aspect, a rule, and what was seen.
Facet = tuple[str, int, Any]
FacetReader = Optional[abc.Callable[[Any], list[Facet]]]
# Callers use these only through their protocol, so the class behind it does not matter.
PROTOCOLS: list[tuple[Any, str]] = [
    (enum.Enum, "enum"),
    (abc.Awaitable, "awaitable"),
    (abc.AsyncIterator, "async iterator"),
    (abc.Iterator, "iterator"),
]
# For each special method, the aspect that it gives and how a caller sees it.
SPECIAL_METHODS: dict[str, tuple[str, abc.Callable[[Any], object]]] = {
    "__str__": ("str", str),
    "__iter__": ("list", lambda value: list(itertools.islice(value, MAX_ITEMS))),
    "__len__": ("len", len),
    "__bool__": ("bool", bool),
}


def type_facets(cls: type) -> list[Facet]:
    """Gives the facets that all instances of a class share.

    A port may rename the user's classes, so their names are left out.
    """
    if "numpy.generic" in mro_names(cls):
        return []
    protocol = next((name for base, name in PROTOCOLS if issubclass(cls, base)), None)
    if protocol == "enum":
        # The members of an `IntEnum` or a `StrEnum` also are numbers or texts.
        bases = [("base class", KEPT, base.__name__) for base in (int, str) if issubclass(cls, base)]
        return [("type", EQUAL, protocol), *bases]
    if protocol or is_platform_class(cls):
        return [("type", EQUAL, protocol or cls.__name__)]
    facets: list[Facet] = [("type", EQUAL, "named tuple" if issubclass(cls, tuple) else "object")]
    if cls.__eq__ is not object.__eq__:  # type: ignore[comparison-overlap]
        facets.append(("equality", KEPT, "by value"))
        if cls.__hash__ is not None:
            facets.append(("hash", KEPT, "by value"))
    if any(getattr(cls, name) is not getattr(object, name) for name in ("__lt__", "__gt__")):
        facets.append(("ordering", KEPT, "can be sorted"))
    return facets


def facet_reader(cls: type) -> FacetReader:
    """Gives the function that reads the facets of one instance, if the class defines any."""
    if issubclass(cls, abc.Iterator):
        return None
    methods = [name for name in SPECIAL_METHODS if function_of(own_members(cls).get(name))]
    compared = sorted(name for name in names_read_by(cls, ["__eq__"]) if is_private(name))
    return functools.partial(observe, methods, compared) if methods or compared else None


def observe(methods: list[str], compared: list[str], value: object) -> list[Facet]:
    facets: list[Facet] = []
    for aspect, see in map(SPECIAL_METHODS.__getitem__, methods):
        try:
            facets.append((aspect, KEPT, see(value)))
        except Exception as error:
            # The call itself did return, so this must not look like its failure.
            facets.append((aspect, KEPT, {"raised": type(error).__name__}))
    # Instances of two sides' classes are never equal, so the private attributes that `==` reads stand for it.
    attributes = attributes_of(value)
    private = {name: attributes[name] for name in compared if name in attributes}
    if private:
        facets.append((f"==[{', '.join(private)}]", SHARED, private))
    return facets
