"""The types that lowering infers. Each tells a value's exact class, and how the intermediate language holds it."""

from __future__ import annotations

import collections
import enum
import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

NoneType = type(None)
BYTE_IR = {"Fixed": {"signed": False, "bits": 8}}
MAPS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
SETS = (set, frozenset)
BINARY = (bytes, bytearray)
MUTABLE_CLASSES = (list, set, bytearray, collections.deque, *MAPS)


class Type:
    # The class of its values, or `None` if that is not known or not one.
    cls: Any = None

    def ir(self) -> Any:
        """Gives the `twinfuzz_ir::Type`, as serde reads it. A type that says all about its one value is `()`."""
        return {"Tuple": []}

    def inner(self) -> tuple[Type, ...]:
        """Gives the types of the values directly inside one of this type."""
        return ()

    def with_inner(self, inner: Iterable[Type]) -> Type:
        return self

    @property
    def is_mutable(self) -> bool:
        """Whether the object itself can be changed."""
        return False

    @functools.cached_property
    def holds_mutable(self) -> bool:
        return any(part.reaches_mutable for part in self.inner())

    @property
    def reaches_mutable(self) -> bool:
        return self.is_mutable or self.holds_mutable

    @property
    def is_static(self) -> bool:
        """Whether it has one value only, so that nothing needs to be stored."""
        return False

    @functools.cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.inner()), default=0)

    def walk(self) -> Iterator[Type]:
        yield self
        for part in self.inner():
            yield from part.walk()


@dataclass(frozen=True)
class Scalar(Type):
    name: str
    cls: Any = field()
    # Its type in the intermediate language, as JSON.
    text: str

    def ir(self) -> Any:
        return json.loads(self.text)

    @property
    def is_static(self) -> bool:
        return self.cls is NoneType or self.name == "unbound"

    def __str__(self) -> str:
        return self.name


def scalar(name: str, cls: Any, ir: Any) -> Scalar:
    return Scalar(name, cls, json.dumps(ir))


BOOL = scalar("bool", bool, "Bool")
INT = scalar("int", int, "Int")
FLOAT = scalar("float", float, {"Float": "Double"})
NONE = scalar("None", NoneType, {"Tuple": []})
NEVER = scalar("never", None, "Never")
OPAQUE = scalar("object", None, {"Opaque": "object"})
# What a variable holds before its first assignment.
UNBOUND = scalar("unbound", None, {"Tuple": []})
# A text of one character, held as its code point.
LETTER = scalar("letter", str, "Char")
BYTE = scalar("byte", int, BYTE_IR)


@dataclass(frozen=True)
class Tuple(Type):
    parts: tuple[Type, ...]
    # It is `list` where a manifest's expression reads a side's result.
    cls: Any = tuple

    def ir(self) -> Any:
        return {"Tuple": [part.ir() for part in self.parts]}

    def inner(self) -> tuple[Type, ...]:
        return self.parts

    def with_inner(self, inner: Iterable[Type]) -> Type:
        return replace(self, parts=tuple(inner))

    def __str__(self) -> str:
        return f"{self.cls.__name__}[{', '.join(map(str, self.parts))}]"


@dataclass(frozen=True)
class Collection(Type):
    """Any number of items in order. The items of a mapping are tuples of a key and a value."""

    cls: Any = field()
    item: Type
    # What a `defaultdict` calls for a missing value.
    factory: Type = NONE

    def ir(self) -> Any:
        kinds = {str: "Text", **dict.fromkeys(BINARY, "Bytes"), **dict.fromkeys(SETS, "Set")}
        return {"List": ["Map" if self.cls in MAPS else kinds.get(self.cls, "List"), self.item.ir()]}

    def inner(self) -> tuple[Type, ...]:
        return (self.item,)

    def with_inner(self, inner: Iterable[Type]) -> Type:
        return replace(self, item=next(iter(inner)))

    @property
    def is_mutable(self) -> bool:
        return self.cls in MUTABLE_CLASSES

    def __str__(self) -> str:
        if self.cls in (str, *BINARY):
            return str(self.cls.__name__)
        ending = ", ..." if self.cls is tuple else "" if self.factory == NONE else f", {self.factory}"
        return f"{self.cls.__name__}[{self.item}{ending}]"


STR = Collection(str, LETTER)
BYTES = Collection(bytes, BYTE)
RANGE = Collection(range, INT)


@dataclass(frozen=True)
class Instance(Type):
    """An object with these attributes and no others."""

    cls: Any = field()
    name: str
    names: tuple[str, ...]
    parts: tuple[Type, ...]
    is_frozen: bool

    def ir(self) -> Any:
        return {"Record": {"name": self.name, "fields": fields_ir(self.names, self.parts)}}

    def inner(self) -> tuple[Type, ...]:
        return self.parts

    def with_inner(self, inner: Iterable[Type]) -> Type:
        return replace(self, parts=tuple(inner))

    @property
    def is_mutable(self) -> bool:
        return not self.is_frozen

    def __str__(self) -> str:
        fields = ", ".join(f"{name}: {part}" for name, part in zip(self.names, self.parts))
        return f"{self.cls.__module__}.{self.name}({fields})"


@dataclass(frozen=True)
class Members(Type):
    """Any member of an enum."""

    cls: Any = field()

    def ir(self) -> Any:
        return enum_ir(self.cls.__name__, [(member._name_, []) for member in self.cls])

    def __str__(self) -> str:
        return f"{self.cls.__module__}.{self.cls.__qualname__}"


@dataclass(frozen=True)
class Union(Type):
    """One of several types, no two of which could be joined into one. With `None` it is an option."""

    members: tuple[Type, ...]

    @property
    def content(self) -> Type | None:
        """What an option holds. Any other union gives `None`."""
        return union_of(member for member in self.members if member != NONE) if NONE in self.members else None

    def ir(self) -> Any:
        if self.content:
            return {"Option": self.content.ir()}
        names = distinct_names(short_name(member) for member in self.members)
        fields = [[] if member.is_static else fields_ir([None], [member]) for member in self.members]
        return enum_ir(" | ".join(names), list(zip(names, fields)))

    def inner(self) -> tuple[Type, ...]:
        return self.members

    def with_inner(self, inner: Iterable[Type]) -> Type:
        return join_all(inner)

    @property
    def is_mutable(self) -> bool:
        return any(member.is_mutable for member in self.members)

    @functools.cached_property
    def holds_mutable(self) -> bool:
        return any(member.holds_mutable for member in self.members)

    def __str__(self) -> str:
        return " | ".join(map(str, self.members))


@dataclass(frozen=True)
class Encoded(Type):
    """A value that an input holds in another form than lowering does, such as a `Literal`. Reading it decodes it."""

    text: str
    decoded: Type
    # It is an enum or an option. This is what each variant stands for.
    cases: tuple[Case, ...]

    def ir(self) -> Any:
        return json.loads(self.text)

    def inner(self) -> tuple[Type, ...]:
        return (self.decoded,)

    @property
    def is_mutable(self) -> bool:
        return self.decoded.is_mutable

    @functools.cached_property
    def holds_mutable(self) -> bool:
        return self.decoded.holds_mutable

    def __str__(self) -> str:
        return f"encoded {self.decoded}"


@dataclass(frozen=True)
class Case:
    """A variant of an `Encoded` type: a constant, or the one payload, or an instance that is made of the fields."""

    type: Type
    fields: tuple[Type, ...] = ()
    constant: object = None
    is_payload: bool = False


@dataclass(frozen=True, eq=False)
class Static(Type):
    """One object that exists once the target is imported, such as a function, a class or a module."""

    value: Any
    # The names that lead to it. Two objects never have the same label.
    label: str
    # What messages call it.
    name: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self.value is other.value

    def __hash__(self) -> int:
        return id(self.value)

    @property
    def is_static(self) -> bool:
        return True

    def __str__(self) -> str:
        return self.label


class Deferred(Type):
    """Code that is lowered where it is called or iterated. It lives in variables and arguments only."""

    @property
    def is_static(self) -> bool:
        return True

    def __str__(self) -> str:
        return "code"


@dataclass(frozen=True)
class Written(Type):
    """A type that only the intermediate language has, as JSON."""

    text: str

    def ir(self) -> Any:
        return json.loads(self.text)


def fields_ir(names: Iterable[str | None], types: Iterable[Type]) -> list[Any]:
    return [{"name": name, "ty": ty.ir()} for name, ty in zip(names, types)]


def enum_ir(name: str, variants: list[tuple[str, list[Any]]]) -> Any:
    return {"Enum": {"name": name, "variants": [{"name": name, "fields": fields} for name, fields in variants]}}


def short_name(ty: Type) -> str:
    if isinstance(ty, (Instance, Static)):
        return ty.name
    return str(ty.cls.__name__) if ty.cls and ty != NONE else str(ty)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Numbers namesakes from the second on, as signatures do."""
    taken: collections.Counter[str] = collections.Counter()
    distinct = []
    for name in names:
        taken[name] += 1
        distinct.append(name if taken[name] == 1 else f"{name}{taken[name]}")
    return distinct


def members_of(ty: Type) -> tuple[Type, ...]:
    return ty.members if isinstance(ty, Union) else () if ty == NEVER else (ty,)


def union_of(members: Iterable[Type]) -> Type:
    ordered = sorted(members, key=str)
    return Union(tuple(ordered)) if len(ordered) > 1 else ordered[0] if ordered else NEVER


def decoded(ty: Type) -> Type:
    return ty.decoded if isinstance(ty, Encoded) else INT if ty == BYTE else ty


def merged(a: Type, b: Type) -> Type | None:
    """Gives the one type that holds the values of two that are no unions, if there is one."""
    if a == b:
        return a
    if a.cls is not b.cls or a.cls is None:
        return None
    if a.cls is str:
        return STR
    if isinstance(a, Tuple) and isinstance(b, Tuple) and len(a.parts) == len(b.parts):
        return a.with_inner(map(join, a.parts, b.parts))
    if isinstance(a, Instance) and isinstance(b, Instance):
        return a.with_inner(map(join, a.parts, b.parts)) if (a.name, a.names) == (b.name, b.names) else None
    if isinstance(a, Collection) and isinstance(b, Collection):
        return a.with_inner([join(a.item, b.item)]) if a.factory == b.factory else None
    if isinstance(a, (Tuple, Collection)) and isinstance(b, (Tuple, Collection)):
        return Collection(a.cls, join_all([*a.inner(), *b.inner()]))
    return None


def join(a: Type, b: Type) -> Type:
    """Gives the least type that holds the values of both."""
    if a == b or b == NEVER:
        return a
    if a == NEVER:
        return b
    members = list(members_of(decoded(a)))
    for member in members_of(decoded(b)):
        for position, other in enumerate(members):
            if both := merged(other, member):
                members[position] = both
                break
        else:
            members.append(member)
    return union_of(members)


def join_all(types: Iterable[Type]) -> Type:
    result: Type = NEVER
    for ty in types:
        result = join(result, ty)
    return result


def is_enum(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, enum.Enum) and not issubclass(cls, enum.Flag)


def is_named_tuple(ty: Type) -> bool:
    return isinstance(ty, Instance) and issubclass(ty.cls, tuple)
