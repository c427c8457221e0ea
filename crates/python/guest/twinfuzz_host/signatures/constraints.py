"""Narrows a shape by the constraints in `Annotated` and in pydantic's fields.

`Annotated[int, Field(gt=0)]` becomes an integer whose `min` is 1. A constraint that is missed here only wastes inputs,
since the class still refuses them.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from typing import Any

from ..patterns import translate

# A shape in the JSON form that `twinfuzz_value::Signature::from_description` reads.
Shape = dict[str, Any]
BOUND_NAMES = ("ge", "gt", "le", "lt")
CONSTRAINT_NAMES = (*BOUND_NAMES, "min_length", "max_length", "pattern", "allow_inf_nan")


def constraints(metadata: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    for item in metadata:
        yield from constraints(tuple(getattr(item, "metadata", None) or ()))
        yield from ((name, value) for name in CONSTRAINT_NAMES if (value := getattr(item, name, None)) is not None)


def tighten(shape: Shape, key: str, bound: float) -> None:
    """Sets a bound unless the shape has a tighter one. An integer's bounds are text, since they may be of any size."""
    convert = int if shape["kind"] == "int" or key.endswith("len") else float
    bounds = [bound, *([convert(shape[key])] if key in shape else [])]
    tightest = max(bounds) if key.startswith("min") else min(bounds)
    shape[key] = str(tightest) if shape["kind"] == "int" else tightest


def constrained(shape: Shape, metadata: tuple[Any, ...]) -> Shape:
    shape, kind = dict(shape), shape["kind"]
    for name, value in constraints(metadata):
        is_bound = name in BOUND_NAMES and isinstance(value, (int, float)) and abs(value) != math.inf
        key = "min" if name in ("ge", "gt", "min_length") else "max"
        if is_bound and kind == "int":
            bounds = {"ge": math.ceil(value), "gt": math.floor(value) + 1, "le": math.floor(value)}
            tighten(shape, key, bounds.get(name, math.ceil(value) - 1))
        elif is_bound and kind == "float":
            tighten(shape, key, math.nextafter(value, {"gt": math.inf, "lt": -math.inf}.get(name, value)))
        elif name == "allow_inf_nan" and kind == "float" and not value:
            tighten(shape, "min", -sys.float_info.max)
            tighten(shape, "max", sys.float_info.max)
        elif name.endswith("length") and kind in ("text", "bytes", "list"):
            tighten(shape, f"{key}_len", value)
        elif name == "pattern" and kind == "text" and (found := translate(getattr(value, "pattern", value))):
            # pydantic searches for the pattern, so text may surround it unless it is anchored.
            before = "" if found.source.startswith("^") else ".*"
            after = "" if found.source.endswith("$") else ".*"
            shape["pattern"] = before + found.source + after
    return shape
