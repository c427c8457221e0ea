"""What an object stores, and which of its class's methods and properties read that."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any, cast

from .records import is_foreign

PROPERTIES = (property, functools.cached_property)


def own_members(kind: type) -> dict[str, Any]:
    """What the class and those of its bases that are not part of Python define."""
    return remembered_members(cast("Hashable", kind))


@functools.lru_cache(maxsize=1024)
def remembered_members(kind: Any) -> dict[str, Any]:
    bases = [base for base in reversed(kind.__mro__) if not is_foreign(base)]
    return {name: member for base in bases for name, member in vars(base).items()}


def attributes_of(value: object) -> dict[str, Any]:
    """Those in its `__dict__` and in its slots."""
    slots = [name for name, member in own_members(type(value)).items() if isinstance(member, MemberDescriptorType)]
    return {**getattr(value, "__dict__", {}), **{name: getattr(value, name) for name in slots if hasattr(value, name)}}


def function_of(member: object) -> FunctionType | None:
    """The function behind a method or a property."""
    for holder in ("fget", "func", "__func__", "__wrapped__"):
        member = getattr(member, holder, member)
    return member if isinstance(member, FunctionType) else None


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def names_read_by(kind: type, members: list[str]) -> set[str]:
    """The names that these members use, directly or through other members of the class."""
    names: set[str] = set()
    waiting = list(members)
    while waiting:
        if function := function_of(own_members(kind).get(waiting.pop())):
            new = names_in(function.__code__) - names
            names |= new
            waiting += new
    return names


def public_properties(kind: type) -> list[str]:
    return [name for name, member in own_members(kind).items() if isinstance(member, PROPERTIES) and name[0] != "_"]


def public_methods(kind: type) -> list[str]:
    members = own_members(kind).items()
    return [name for name, it in members if name[0] != "_" and function_of(it) and not isinstance(it, PROPERTIES)]
