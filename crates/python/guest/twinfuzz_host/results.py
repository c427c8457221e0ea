"""How results of each class are written, for `encode.rs`."""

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

from .annotations import Hint, Unreadable, alternatives, namespace_of, own_annotations
from .errors import Unsupported
from .facets import Facet, Observer, observer, type_facets
from .formats import NUMBERS, format_of, lineage
from .records import children, is_foreign

# The content of a subclass, without any method that it overrides.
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
    """The forms are those of `Form` in encode.rs."""

    form: str
    detail: object = None
    name: str = ""
    is_variant: bool = False
    type_facets: abc.Sequence[Facet] = ()
    observe: Observer = None


def declared_fields(kind: Any) -> list[str] | None:
    if issubclass(kind, tuple):
        return list(kind._fields) if hasattr(kind, "_fields") else None
    if hasattr(kind, "__dataclass_fields__"):
        return [name for name, field in kind.__dataclass_fields__.items() if field._field_type.name == "_FIELD"]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__]
    if "pydantic.BaseModel" in lineage(kind):
        return list(kind.model_fields if hasattr(kind, "model_fields") else kind.__fields__)
    return None


def accessors(kind: type) -> list[str]:
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    return [name for name, member in members.items() if isinstance(member, ACCESSORS) and not name.startswith("_")]


def valued_members(function: Any) -> list[tuple[str, object]]:
    """The enum members that are also an integer or a text, by each name that can mean only one such value."""
    named = [value for value in namespace_of(function).names.values() if isinstance(value, enum.EnumMeta)]
    meanings: dict[str, set[object]] = {}
    waiting: list[Any] = [enum.Enum]
    while waiting:
        kind = waiting.pop()
        waiting += type.__subclasses__(kind)
        if (kind in named or not is_foreign(kind)) and not issubclass(kind, enum.Flag):
            content: Any = int.__int__ if issubclass(kind, int) else str.__str__ if issubclass(kind, str) else None
            for member in kind.__members__.values():
                meanings.setdefault(member._name_, set()).add(content and content(member))
    only = [(name, values.pop()) for name, values in meanings.items() if len(values) == 1]
    return [(name, value) for name, value in only if value is not None]


def refuse(value: object) -> typing.NoReturn:
    name = type(value).__qualname__
    raise Unsupported(
        f"the function returned a `{name}`, which has no public attribute or property to compare. "
        "Name glue as the target, which returns what matters about it:\n\n"
        "    def run(...):\n        result = original(...)\n        return result.first_part(), result.second_part()"
    )


def public_face(names: list[str], may_be_empty: bool, value: object, has_facets: bool) -> dict[str, object]:
    stored = getattr(value, "__dict__", {})
    face = {name: field for name, field in stored.items() if not name.startswith("_") and not inspect.isroutine(field)}
    for name in names:
        try:
            face[name] = getattr(value, name)
        except Exception as error:
            # The call itself did return, so this must not look like its failure.
            face[name] = {"raised": type(error).__name__}
    is_observed = has_facets and observer(type(value)) is not None
    if not face and not is_observed and (stored or not may_be_empty):
        refuse(value)
    return face


@functools.cache
def event_loop(process: int) -> Any:
    """One for each process, since a forked child must not share its parent's."""
    import asyncio

    return asyncio.new_event_loop()


def awaited(awaitable: Any) -> object:
    return event_loop(os.getpid()).run_until_complete(awaitable)


def drained(generator: Any) -> abc.Iterator[object]:
    async def advance() -> list[object]:
        async for item in generator:
            return [item]
        return []

    while items := typing.cast("list[object]", awaited(advance())):
        yield items[0]


class Results:
    def __init__(self, function: Any) -> None:
        self.function = function

    def layout_of(self, kind: type) -> Layout:
        try:
            return self.choose_layout(kind)._replace(type_facets=type_facets(kind), observe=observer(kind))
        except (AttributeError, TypeError, ValueError, LookupError) as error:
            # As an ordinary exception it would pass for the function's own, and agree with the other side's errors.
            raise Unsupported(
                f"cannot read a `{kind.__qualname__}` ({error}): name glue that returns plain values as the target"
            ) from None

    def choose_layout(self, kind: Any) -> Layout:
        names = lineage(kind)
        if issubclass(kind, enum.Flag):
            return Layout("convert", lambda value: {flag.name for flag in kind if flag.value and flag in value})
        if issubclass(kind, enum.Enum):
            return Layout("member")
        if "numpy.ndarray" in names or "numpy.generic" in names:
            return Layout("convert", lambda value: float(value) if "numpy.longdouble" in names else value.tolist())
        if "pydantic.RootModel" in names:
            return Layout("convert", lambda value: value.root)
        if found := format_of(kind):
            return Layout("number" if found.name in NUMBERS else "convert", found.show)
        fields = declared_fields(kind)
        if fields is not None:
            public = [name for name in fields if not name.startswith("_")]
            if public or not fields:
                return Layout("fields", public, kind.__name__, self.is_variant(kind))
        for base, content in CONTENTS:
            if issubclass(kind, base):
                return Layout("convert", content)
        if issubclass(kind, complex):
            return Layout("attributes", lambda value, _: {"re": value.real, "im": value.imag}, "complex")
        if issubclass(kind, abc.Awaitable):
            return Layout("convert", awaited)
        if issubclass(kind, abc.AsyncIterator):
            return Layout("convert", drained)
        is_collection = issubclass(kind, abc.Iterable) and is_foreign(kind)
        if issubclass(kind, (abc.Iterator, abc.Sequence)) or is_collection:
            return Layout("iterate")
        if issubclass(kind, (type, ModuleType)) or (issubclass(kind, abc.Callable) and is_foreign(kind)):  # type: ignore[arg-type]
            return Layout("convert", refuse)
        if issubclass(kind, BaseException):
            return Layout("attributes", functools.partial(public_face, [], True), kind.__name__, True)
        is_variant = self.is_variant(kind)
        may_be_empty = is_variant and not any(getattr(base, "__slots__", ()) for base in kind.__mro__)
        return Layout(
            "attributes", functools.partial(public_face, accessors(kind), may_be_empty), kind.__name__, is_variant
        )

    def is_variant(self, kind: type) -> bool:
        """Whether its name tells it from other classes that could stand in its place."""
        if is_foreign(kind):
            return False
        bases = [base for base in kind.__mro__[1:] if not is_foreign(base)]
        if any(len(children(base)) > 1 for base in bases):
            return True
        neighbours = [value for value in namespace_of(kind).names.values() if isinstance(value, type)]
        neighbours = [other for other in neighbours if other is not kind and other.__module__ == kind.__module__]
        fields = declared_fields(kind)
        if fields is not None and any(declared_fields(other) == fields for other in neighbours):
            return True
        return kind in self.union_members

    @functools.cached_property
    def union_members(self) -> set[type]:
        """The classes in unions that the function's annotations lead to."""
        members: set[type] = set()
        seen: list[Any] = []
        namespace = namespace_of(self.function)
        waiting = [Hint(hint, namespace) for hint in own_annotations(self.function).values()]
        while waiting:
            with contextlib.suppress(Unreadable):
                options = [option for option in alternatives(waiting.pop()) if option.annotation is not type(None)]
                classes = [option.origin for option in options if isinstance(option.origin, type)]
                members.update(classes if len(options) > 1 else ())
                for option in options:
                    if option.annotation not in seen and getattr(option.origin, "_name", None) != "Literal":
                        seen.append(option.annotation)
                        waiting += option.arguments + inner_hints(option.origin)
        return members


def inner_hints(kind: object) -> list[Hint]:
    if not isinstance(kind, type):
        return []
    bases = [base for base in kind.__mro__ if not is_foreign(base)]
    hints = [Hint(hint, namespace_of(base)) for base in bases for hint in own_annotations(base).values()]
    constructors = [vars(base)["__init__"] for base in bases if isinstance(vars(base).get("__init__"), FunctionType)]
    return hints + [Hint(hint, namespace_of(kind)) for init in constructors for hint in own_annotations(init).values()]
