"""Says how code makes an argument, as `twinfuzz_value::Maker` has it, so that a report's script can be pasted.

A shape says only "set" of a `frozenset` or a `Flag`. The steps that build the argument know more.
"""

from __future__ import annotations

import collections
import enum
import functools
import operator
from collections import abc
from typing import Any

BuildStep = tuple[str, list[int], object]


def as_generator(items: list[object]) -> abc.Iterator[object]:
    return (item for item in items)


def as_flags(cls: Any, chosen: list[Any]) -> object:
    return functools.reduce(operator.or_, chosen, cls(0))


def name_of(cls: Any) -> str:
    """Gives the name by which the code of a class's module calls it."""
    return str(cls.__qualname__).rpartition("<locals>.")[2]


def kind_and_code(opcode: str, detail: Any) -> tuple[str, str]:
    if opcode == "constant":
        is_named = isinstance(detail, enum.Enum) and str(detail.name).isidentifier()
        return "constant", f"{name_of(type(detail))}.{detail.name}" if is_named else ""
    if opcode not in ("convert", "validate"):
        return "literal", ""
    if detail is as_generator:
        return "conversion", "(item for item in $)"
    if isinstance(detail, functools.partial) and detail.func is collections.defaultdict:
        return "conversion", f"defaultdict({detail.args[0] and name_of(detail.args[0])}, $)"
    return "conversion", f"{name_of(detail)}($)" if isinstance(detail, type) or detail is iter else ""


def makers_of(steps: list[BuildStep], classes: dict[int, type], root: int) -> list[dict[str, Any]]:
    """Describes the steps that `root` leads to. `classes` has that of each step which constructs a record."""
    order = [root]
    makers = []
    for step in order:
        opcode, parts, detail = steps[step]
        kind, code = kind_and_code(opcode, detail)
        if step in classes:
            code = name_of(classes[step])
        if isinstance(detail, functools.partial) and detail.func is as_flags:
            kind, code, parts = "flags", name_of(detail.args[0]), steps[parts[0]][1]
        order += [part for part in dict.fromkeys(parts) if part not in order]
        makers.append({"kind": kind, "code": code, "parts": [order.index(part) for part in parts]})
    return makers
