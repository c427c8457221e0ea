"""The other forms in which callers may give an argument, such as a tuple for a `Sequence`.

The search gives each parameter one form. `inspection/trials.py` tries the others on a sample of inputs.
"""

from __future__ import annotations

from collections import abc
from types import MappingProxyType
from typing import Any, NamedTuple

from .annotations import Hint, UnreadableType, alternatives

# Arithmetic on larger numbers soon rounds as a float, and stays exact as an integer.
LARGEST_WHOLE_FLOAT = 1000


class ArgumentForm(NamedTuple):
    # As in "takes a tuple for `items`".
    name: str
    # Whether a value that the search made can be given in this form.
    fits: abc.Callable[[Any], bool]
    convert: abc.Callable[[Any], object]


def is_list(value: object) -> bool:
    return type(value) is list


def is_whole_float(value: Any) -> bool:
    return type(value) is float and value.is_integer() and abs(value) <= LARGEST_WHOLE_FLOAT


TUPLE = ArgumentForm("a tuple", is_list, tuple)
FORMS: dict[Any, list[ArgumentForm]] = {
    abc.Iterable: [TUPLE, ArgumentForm("an iterator", is_list, iter)],
    abc.Collection: [TUPLE],
    abc.Sequence: [TUPLE],
    abc.Set: [ArgumentForm("a frozenset", lambda value: type(value) is set, frozenset)],
    abc.Mapping: [ArgumentForm("a read-only mapping", lambda value: type(value) is dict, MappingProxyType)],
    # Type checkers let an `int` stand for a `float`.
    float: [ArgumentForm("an int", is_whole_float, int)],
}


def forms_of(hint: Hint) -> list[ArgumentForm]:
    try:
        origins = [member.origin for member in alternatives(hint)]
    except UnreadableType:
        return []
    return [form for kind, forms in FORMS.items() if any(origin is kind for origin in origins) for form in forms]
