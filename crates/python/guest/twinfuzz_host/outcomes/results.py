"""Chooses a layout for each class of result, by which `native/src/encode.rs` writes its instances.

The native module handles the exact built-in types itself, and asks here once for each other class.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import inspect
import os
import typing
from collections import abc
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from ..errors import Unsupported
from ..introspection import mro_names
from ..signatures.annotations import Hint, UnreadableType, alternatives, environment_of, own_annotations
from ..signatures.formats import NUMBERS, format_of
from ..signatures.records import direct_subclasses, is_platform_class
from .facets import Facet, FacetReader, facet_reader, type_facets

# For each base, what gives the content of a subclass's instance without running a method that it overrides.
CONTENTS: list[tuple[Any, abc.Callable[[Any], object]]] = [
    (int, int.__int__),
    (float, float.__float__),
    (str, str.__str__),
    ((bytes, bytearray), lambda value: bytes(memoryview(value))),
    (memoryview, bytes),
    (abc.Mapping, dict),
    (abc.Set, set),
]
ACCESSORS = (property, functools.cached_property, MemberDescriptorType, GetSetDescriptorType)


class Layout(NamedTuple):
    """How to write the instances of one class."""

    # The name of a `LayoutKind` in `encode.rs`, and the field names or the function that goes with it.
    kind: str
    detail: object = None
    name: str = ""
    # Whether the class's name is part of the value, so that `Add(1, 2)` differs from `Mul(1, 2)`.
    is_variant: bool = False
    type_facets: abc.Sequence[Facet] = ()
    observe: FacetReader = None


def declared_fields(cls: Any) -> list[str] | None:
    """Gives the fields of a named tuple, a dataclass, an attrs class or a pydantic model."""
    if issubclass(cls, tuple):
        return list(cls._fields) if hasattr(cls, "_fields") else None
    if hasattr(cls, "__dataclass_fields__"):
        return [name for name, field in cls.__dataclass_fields__.items() if field._field_type.name == "_FIELD"]
    if hasattr(cls, "__attrs_attrs__"):
        return [field.name for field in cls.__attrs_attrs__]
    if "pydantic.BaseModel" in mro_names(cls):
        return list(cls.model_fields if hasattr(cls, "model_fields") else cls.__fields__)
    return None


def accessors(cls: type) -> list[str]:
    """Names the public properties and slots of a class."""
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    return [name for name, member in members.items() if isinstance(member, ACCESSORS) and not name.startswith("_")]


def plain_content(member: object) -> object:
    """Gives the integer or text that an enum member also is, or `None`."""
    if isinstance(member, int):
        return int.__int__(member)
    return str.__str__(member) if isinstance(member, str) else None


def valued_members(function: Any) -> list[tuple[str, object]]:
    """Gives the enum members that are also an integer or a text, by each name that can mean only one such value."""
    named = [value for value in environment_of(function).names.values() if isinstance(value, enum.EnumMeta)]
    meanings: dict[str, set[object]] = {}
    worklist: list[Any] = [enum.Enum]
    while worklist:
        cls = worklist.pop()
        worklist += type.__subclasses__(cls)
        if (cls in named or not is_platform_class(cls)) and not issubclass(cls, enum.Flag):
            for member in cls.__members__.values():
                meanings.setdefault(member._name_, set()).add(plain_content(member))
    only = [(name, values.pop()) for name, values in meanings.items() if len(values) == 1]
    return [(name, value) for name, value in only if value is not None]


def refuse(value: object) -> typing.NoReturn:
    name = type(value).__qualname__
    raise Unsupported(
        f"the function returned a `{name}`, which has no public attribute or property to compare. "
        "Name glue as the target, which returns what matters about it:\n\n"
        "    def run(...):\n        result = original(...)\n        return result.first_part(), result.second_part()"
    )


def public_attributes(names: list[str], may_be_empty: bool, value: object, has_facets: bool) -> dict[str, object]:
    """Reads an object that declares no fields. One that shows nothing is refused, or all such results would agree."""
    stored = getattr(value, "__dict__", {})
    public = {
        name: field for name, field in stored.items() if not name.startswith("_") and not inspect.isroutine(field)
    }
    for name in names:
        try:
            public[name] = getattr(value, name)
        except Exception as error:
            # The call itself did return, so this must not look like its failure.
            public[name] = {"raised": type(error).__name__}
    is_observed = has_facets and facet_reader(type(value)) is not None
    if not public and not is_observed and (stored or not may_be_empty):
        refuse(value)
    return public


@functools.cache
def event_loop(process: int) -> Any:
    """Gives one loop for each process, since a forked child must not share its parent's."""
    import asyncio

    return asyncio.new_event_loop()


def awaited(awaitable: Any) -> object:
    return event_loop(os.getpid()).run_until_complete(awaitable)


def drained(generator: Any) -> abc.Iterator[object]:
    """Turns an asynchronous iterator into a plain one."""

    async def advance() -> list[object]:
        async for item in generator:
            return [item]
        return []

    while items := typing.cast("list[object]", awaited(advance())):
        yield items[0]


class LayoutChooser:
    """Chooses the layouts of one function's results. Its annotations tell which classes are variants of a union."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def layout_of(self, cls: type) -> Layout:
        try:
            return self.choose_layout(cls)._replace(type_facets=type_facets(cls), observe=facet_reader(cls))
        except (AttributeError, TypeError, ValueError, LookupError) as error:
            # As an ordinary exception it would pass for the function's own, and agree with the other side's errors.
            raise Unsupported(
                f"cannot read a `{cls.__qualname__}` ({error}): name glue that returns plain values as the target"
            ) from None

    def choose_layout(self, cls: Any) -> Layout:
        names = mro_names(cls)
        if issubclass(cls, enum.Flag):
            return Layout("convert", lambda value: {flag.name for flag in cls if flag.value and flag in value})
        if issubclass(cls, enum.Enum):
            return Layout("member")
        if "numpy.ndarray" in names or "numpy.generic" in names:
            return Layout("convert", lambda value: float(value) if "numpy.longdouble" in names else value.tolist())
        if "pydantic.RootModel" in names:
            return Layout("convert", lambda value: value.root)
        if found := format_of(cls):
            return Layout("number" if found.name in NUMBERS else "convert", found.show)
        fields = declared_fields(cls)
        if fields is not None:
            public = [name for name in fields if not name.startswith("_")]
            if public or not fields:
                return Layout("fields", public, cls.__name__, self.is_variant(cls))
        for base, content in CONTENTS:
            if issubclass(cls, base):
                return Layout("convert", content)
        if issubclass(cls, complex):
            return Layout("attributes", lambda value, _: {"re": value.real, "im": value.imag}, "complex")
        if issubclass(cls, abc.Awaitable):
            return Layout("convert", awaited)
        if issubclass(cls, abc.AsyncIterator):
            return Layout("convert", drained)
        is_collection = issubclass(cls, abc.Iterable) and is_platform_class(cls)
        if issubclass(cls, (abc.Iterator, abc.Sequence)) or is_collection:
            return Layout("iterate")
        if issubclass(cls, (type, ModuleType)) or (issubclass(cls, abc.Callable) and is_platform_class(cls)):  # type: ignore[arg-type]
            return Layout("convert", refuse)
        if issubclass(cls, BaseException):
            return Layout("attributes", functools.partial(public_attributes, [], True), cls.__name__, True)
        is_variant = self.is_variant(cls)
        may_be_empty = is_variant and not any(getattr(base, "__slots__", ()) for base in cls.__mro__)
        return Layout(
            "attributes", functools.partial(public_attributes, accessors(cls), may_be_empty), cls.__name__, is_variant
        )

    def is_variant(self, cls: type) -> bool:
        """Whether its name tells it from other classes that could stand in its place."""
        if is_platform_class(cls):
            return False
        bases = [base for base in cls.__mro__[1:] if not is_platform_class(base)]
        if any(len(direct_subclasses(base)) > 1 for base in bases):
            return True
        neighbours = [value for value in environment_of(cls).names.values() if isinstance(value, type)]
        neighbours = [other for other in neighbours if other is not cls and other.__module__ == cls.__module__]
        fields = declared_fields(cls)
        if fields is not None and any(declared_fields(other) == fields for other in neighbours):
            return True
        return cls in self.union_members

    @functools.cached_property
    def union_members(self) -> set[type]:
        """Finds the classes in unions that the function's annotations lead to."""
        members: set[type] = set()
        seen: list[Any] = []
        environment = environment_of(self.function)
        worklist = [Hint(hint, environment) for hint in own_annotations(self.function).values()]
        while worklist:
            with contextlib.suppress(UnreadableType):
                options = [option for option in alternatives(worklist.pop()) if option.annotation is not type(None)]
                classes = [option.origin for option in options if isinstance(option.origin, type)]
                members.update(classes if len(options) > 1 else ())
                for option in options:
                    if option.annotation not in seen and getattr(option.origin, "_name", None) != "Literal":
                        seen.append(option.annotation)
                        worklist += option.arguments + inner_hints(option.origin)
        return members


def inner_hints(cls: object) -> list[Hint]:
    """Gives the annotations of a class's attributes and of its constructors."""
    if not isinstance(cls, type):
        return []
    bases = [base for base in cls.__mro__ if not is_platform_class(base)]
    hints = [Hint(hint, environment_of(base)) for base in bases for hint in own_annotations(base).values()]
    constructors = [vars(base)["__init__"] for base in bases if isinstance(vars(base).get("__init__"), FunctionType)]
    return hints + [Hint(hint, environment_of(cls)) for init in constructors for hint in own_annotations(init).values()]
