"""Reads what the definitions of a function's classes tell their users, as `twinfuzz_value::TypeDeclaration` has it."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import inspect
import math
from typing import Any

from ..signatures.annotations import signature_of
from ..signatures.records import is_platform_class
from ..signatures.shapes import ShapeReader
from ..signatures.signature import Signature

# JSON readers hold no larger integer exactly.
LARGEST_DEFAULT = 1 << 53


def declarations(signature: Signature) -> list[dict[str, Any]]:
    """Describes the user's classes that the annotations of the parameters and of the result lead to."""
    result = ShapeReader()
    result.read(signature.returned)
    found = []
    for cls in dict.fromkeys([*signature.shapes.classes, *result.classes]):
        if is_platform_class(cls):
            continue
        if issubclass(cls, enum.Enum):
            found.append(declaration_of_enum(cls))
        else:
            # A compiled class, or a `TypedDict`, has no signature.
            with contextlib.suppress(TypeError, ValueError):
                found.append(declaration_of(cls))
    return found


def declaration_of_enum(cls: type[enum.Enum]) -> dict[str, Any]:
    in_order = sorted(cls, key=lambda member: member.value) if issubclass(cls, int) else []
    return {
        "name": cls.__name__,
        "sorted_by": [member.name for member in in_order],
        "member_names": [(name, member.name != name) for name, member in cls.__members__.items()],
    }


def declaration_of(cls: type) -> dict[str, Any]:
    parameters = signature_of(cls).parameters.values()
    by_position = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    sorted_by: list[str] = []
    ignored = None
    if dataclasses.is_dataclass(cls):
        options, fields = getattr(cls, "__dataclass_params__"), dataclasses.fields(cls)  # noqa: B009
        if options.order:
            sorted_by = [field.name for field in fields if field.compare]
        # The `__eq__` that a dataclass is given comes from no file.
        code = getattr(cls.__eq__, "__code__", None)
        if options.eq and code and code.co_filename.startswith("<"):
            ignored = [field.name for field in fields if not field.compare]
    return {
        "name": cls.__name__,
        "sorted_by": sorted_by,
        "ignored_by_equality": ignored,
        "positional": [parameter.name for parameter in parameters if parameter.kind in by_position],
        "defaults": [(parameter.name, parameter.default) for parameter in parameters if is_plain(parameter.default)],
        "has_constructor": True,
    }


def is_plain(value: Any) -> bool:
    if type(value) in (int, float):
        return bool(abs(value) <= LARGEST_DEFAULT) and math.isfinite(value)
    return type(value) is bool or (type(value) is str and value.isprintable())
