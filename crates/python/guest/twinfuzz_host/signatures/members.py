"""Tells what an object stores, and which of its class's methods and properties read that."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any, cast

from .records import is_platform_class

PROPERTIES = (property, functools.cached_property)


def own_members(cls: type) -> dict[str, Any]:
    """Gives what a class defines, with what it inherits from bases that are not platform classes."""
    return remembered_members(cast("Hashable", cls))


@functools.lru_cache(maxsize=1024)
def remembered_members(cls: Any) -> dict[str, Any]:
    bases = [base for base in reversed(cls.__mro__) if not is_platform_class(base)]
    return {name: member for base in bases for name, member in vars(base).items()}


@functools.lru_cache(maxsize=1024)
def slots_of(cls: Any) -> list[str]:
    return [name for name, member in own_members(cls).items() if isinstance(member, MemberDescriptorType)]


def attributes_of(value: object) -> dict[str, Any]:
    """Gives the attributes in an object's `__dict__` and in its slots."""
    slots = slots_of(cast("Hashable", type(value)))
    return {**getattr(value, "__dict__", {}), **{name: getattr(value, name) for name in slots if hasattr(value, name)}}


def function_of(member: object) -> FunctionType | None:
    """Finds the function behind a method or a property."""
    for holder in ("fget", "func", "__func__", "__wrapped__"):
        member = getattr(member, holder, member)
    return member if isinstance(member, FunctionType) else None


def names_in(code: CodeType) -> set[str]:
    """Gives the globals and attributes that the code names, in its inner functions too."""
    inner = [names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def names_read_by(cls: type, members: list[str]) -> set[str]:
    """Gives the names that these members use, directly or through other members of the class."""
    names: set[str] = set()
    worklist = list(members)
    while worklist:
        if function := function_of(own_members(cls).get(worklist.pop())):
            new = names_in(function.__code__) - names
            names |= new
            worklist += new
    return names


def public_properties(cls: type) -> list[str]:
    return [name for name, member in own_members(cls).items() if isinstance(member, PROPERTIES) and name[0] != "_"]


def public_methods(cls: type) -> list[str]:
    members = own_members(cls).items()
    return [name for name, it in members if name[0] != "_" and function_of(it) and not isinstance(it, PROPERTIES)]
