"""Reads a type into two things: its shape, from which twinfuzz generates values, and the steps that build those values.

The steps are a table that `native/src/decode.rs` interprets. For `frozenset[int]`, the shape is a set of integers, and
the steps are:

    0  ("plain", [], None)             Reads a value that the wire describes by itself.
    1  ("plain", [], None)             Is reserved in case the type holds itself, and goes unused.
    2  ("set", [0], None)              Reads a count, and that many items by step 0.
    3  ("convert", [2], frozenset)     Calls `frozenset` with what step 2 gives.
"""

from __future__ import annotations

import collections
import enum
import functools
import typing
from collections import abc
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import printable
from ..introspection import mro_names
from .annotations import Hint, NoneType, UnreadableType, alternatives, resolve
from .arrays import numpy_array, numpy_scalar
from .constraints import Shape, constrained
from .formats import first_of, format_of, shared_format
from .makers import BuildStep, as_flags, as_generator
from .records import PRESENT_NONE, Field, constructor_of, direct_subclasses, is_platform_class, variant_classes

SCALARS: dict[Any, str] = {NoneType: "unit", bool: "bool", int: "int", float: "float", str: "text", bytes: "bytes"}
Convert = typing.Optional[Callable[[Any], object]]
# For each collection type, what converts the list, set or dict that is decoded first. `None` leaves that as it is.
LISTS: dict[Any, Convert] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection, abc.Reversible]),
    **{tuple: tuple, collections.deque: collections.deque, abc.Iterator: iter},
    abc.Generator: as_generator,
}
SETS: dict[Any, Convert] = {set: None, abc.Set: None, abc.MutableSet: None, frozenset: frozenset}
MAPS: dict[Any, Convert] = {
    **dict.fromkeys([dict, abc.Mapping, abc.MutableMapping]),
    **{collections.OrderedDict: collections.OrderedDict, collections.Counter: collections.Counter},
    collections.defaultdict: None,
}
# The values of these cannot be changed, or are used up by the call.
UNWATCHED = (tuple, frozenset, abc.Iterator, abc.Generator)
BARE_TUPLES = (tuple, typing.Tuple)  # noqa: UP006
MAX_NESTING = 64
# The index of the step that reads a value which the wire describes by itself.
PLAIN = 0


class ShapedType(NamedTuple):
    shape: Shape
    # The index of the step that builds a value.
    step: int
    # Whether a call can change such an argument.
    mutable: bool = False


class Variant(NamedTuple):
    description: dict[str, Any]
    step: int
    mutable: bool = False


class ShapeReader:
    """Reads the types of one signature, which share a table of steps and the names of recursive shapes."""

    def __init__(self) -> None:
        # Each is the name of a `Step` in `decode.rs`, the indices of its parts, and an object.
        self.steps: list[BuildStep] = [("plain", [], None)]
        # By the index of each step that constructs a record, its class.
        self.records: dict[int, type] = {}
        self.named: dict[str, Shape] = {}
        # The types that are being read, and the recursive ones that have been.
        self.known: list[tuple[Hint, ShapedType]] = []
        self.depth = 0
        # The classes that the annotations lead to. Building an argument may run their code.
        self.classes: list[type] = []
        # Whether the constraints that are being read are ones that a validator checks.
        self.is_validated = False
        # The class, name and default of each field that has a default.
        self.field_defaults: list[tuple[str, str, str]] = []
        # The fields, variadics and subclasses that no input exercises, each after its class's name.
        self.untried: list[tuple[str, str]] = []

    def step(self, opcode: str, parts: list[int], detail: object = None) -> int:
        """Adds a step, and gives its index."""
        self.steps.append((opcode, parts, detail))
        return len(self.steps) - 1

    def converted(self, inner: ShapedType, convert: Convert) -> ShapedType:
        return inner._replace(step=self.step("convert", [inner.step], convert)) if convert else inner

    def validated(self, inner: ShapedType, cls: Any) -> ShapedType:
        """Is like `converted`, for a class that may be the user's and may then refuse the value."""
        return inner._replace(step=self.step("convert" if is_platform_class(cls) else "validate", [inner.step], cls))

    def read(self, hint: Hint) -> ShapedType:
        """Reads any type. One that cannot be read gets the shape `unsupported`, with the reason as its name."""
        self.depth += 1
        try:
            hint = resolve(hint)
            if self.depth > MAX_NESTING:
                raise UnreadableType(f"{hint} (it grows without end)")
            if isinstance(hint.origin, type):
                self.classes.append(hint.origin)
            found = self.leaf(hint) or self.recursive_type(hint)
            shape = constrained(found.shape, hint.metadata)
            if self.is_validated and shape != found.shape:
                shape = {"kind": "validated", "item": shape, "unvalidated": found.shape}
            return found._replace(shape=shape)
        except UnreadableType as error:
            return ShapedType({"kind": "unsupported", "name": str(error)}, PLAIN)
        except Exception as error:
            # Reading a class runs its library's code, and its own.
            return ShapedType({"kind": "unsupported", "name": f"{hint} ({type(error).__name__}: {error})"}, PLAIN)
        finally:
            self.depth -= 1

    def recursive_type(self, hint: Hint) -> ShapedType:
        """Reads a compound type, which may hold itself.

        It first reserves a name and a step. A use of the type inside itself refers to those, and they are filled in
        afterwards. If there was no such use, the name is dropped.
        """
        meaning = hint.annotation, str(hint), hint.environment.variables, hint.metadata
        for other, found in self.known:
            same_names = isinstance(hint.annotation, type) or other.environment.names is hint.environment.names
            if same_names and meaning == (other.annotation, str(other), other.environment.variables, other.metadata):
                self.named.setdefault(found.shape["name"], {})
                return found
        name = f"{hint}#{len(self.steps)}"
        link = ShapedType({"kind": "named", "name": name}, self.step("plain", []))
        at = len(self.known)
        self.known.append((hint, link))
        try:
            found = self.compound(hint)
        except Exception as error:
            if name in self.named:
                self.named[name] = {"kind": "unsupported", "name": f"{hint} ({error})"}
            raise
        finally:
            del self.known[at]
        if name not in self.named:
            return found
        self.named[name], self.steps[link.step] = found.shape, self.steps[found.step]
        if found.step in self.records:
            self.records[link.step] = self.records[found.step]
        # Kept, so that classes which all refer to each other are not read once for each way between them.
        link = link._replace(mutable=found.mutable)
        self.known.append((hint, link))
        return link

    def leaf(self, hint: Hint) -> ShapedType | None:
        """Reads a type that holds no other, and gives `None` for the rest."""
        cls = hint.origin
        if cls is Any or cls is object:
            return ShapedType({"kind": "any"}, PLAIN, True)
        if not isinstance(cls, type) or hint.is_union or issubclass(cls, enum.Enum):
            return None
        if "numpy.generic" in mro_names(cls):
            return self.converted(ShapedType(numpy_scalar(cls), PLAIN), cls)
        if issubclass(cls, (bytearray, memoryview)):
            return self.converted(ShapedType({"kind": "bytes"}, PLAIN, cls is not memoryview), cls)
        for base in cls.__mro__:
            if base in SCALARS:
                scalar = ShapedType({"kind": SCALARS[base]}, PLAIN)
                return scalar if base is cls else self.validated(scalar, cls)
        if found := format_of(cls):
            return self.converted(
                ShapedType({"kind": "text", "format": found.name}, PLAIN), functools.partial(found.parse, cls)
            )
        return ShapedType({"kind": "text", "format": "path"}, PLAIN) if mro_names(cls)[0] == "os.PathLike" else None

    def compound(self, hint: Hint) -> ShapedType:
        cls, arguments = hint.origin, hint.arguments
        anything = Hint(Any, hint.environment)
        if hint.is_union or is_literal_type(hint) or is_enum(cls):
            return self.union(str(hint), alternatives(hint))
        if not isinstance(cls, type):
            raise UnreadableType(str(hint))
        if cls is tuple and hint.annotation not in BARE_TUPLES and ... not in typing.get_args(hint.annotation):
            items = [self.read(argument) for argument in arguments if argument.annotation != ()]
            step = self.step("tuple", [item.step for item in items])
            return ShapedType(
                {"kind": "tuple", "items": [item.shape for item in items]}, step, any(i.mutable for i in items)
            )
        if cls in LISTS or cls in SETS:
            word, item = "list" if cls in LISTS else "set", self.read([*arguments, anything][0])
            mutable = cls not in UNWATCHED or (cls is tuple and item.mutable)
            collection = ShapedType({"kind": word, "item": item.shape}, self.step(word, [item.step]), mutable)
            return self.converted(collection, {**LISTS, **SETS}[cls])
        if cls in MAPS:
            return self.mapping(cls, [*arguments, anything, anything])
        if "numpy.ndarray" in mro_names(cls):
            shape, make_array = numpy_array(*[*arguments, anything, anything][:2])
            return self.converted(ShapedType(shape, PLAIN, True), make_array)
        if issubclass(cls, enum.Flag):
            members = self.choice(cls.__name__, [self.unit(flag.name or "", flag) for flag in cls])
            flags = ShapedType({"kind": "set", "item": members.shape}, self.step("list", [members.step]))
            return self.converted(flags, functools.partial(as_flags, cls))
        if cls is complex:
            fields = [(name, {"kind": "float"}) for name in ("re", "im")]
            return ShapedType(
                {"kind": "record", "name": "complex", "fields": fields},
                self.step("construct", [PLAIN, PLAIN], (complex, None)),
            )
        if leaves := variant_classes(cls):
            return self.choice(cls.__name__, [self.variant(Hint(leaf, hint.environment)) for leaf in leaves])
        return self.record(hint)

    def mapping(self, cls: Any, arguments: list[Hint]) -> ShapedType:
        key_hint, value_hint = arguments[:2]
        key = self.read(key_hint)
        value = self.read(value_hint._replace(annotation=int) if cls is collections.Counter else value_hint)
        shape = {"kind": "map", "key": key.shape, "value": value.shape}
        convert = MAPS[cls]
        if cls is collections.defaultdict:
            factory = resolve(value_hint).origin
            convert = functools.partial(cls, factory if isinstance(factory, type) and factory is not Any else None)
        return self.converted(ShapedType(shape, self.step("map", [key.step, value.step]), True), convert)

    def field(self, field: Field) -> ShapedType:
        found = self.read(field.hint)
        if not field.tells_none_from_missing:
            return found
        present = self.converted(found, lambda value: PRESENT_NONE if value is None else value)
        return ShapedType({"kind": "option", "item": found.shape}, self.step("option", [present.step]), found.mutable)

    def record(self, hint: Hint) -> ShapedType:
        constructor = constructor_of(hint)
        name = hint.origin.__name__
        was_validated, self.is_validated = self.is_validated, "pydantic.BaseModel" in mro_names(hint.origin)
        read = [(field, self.field(field)) for field in constructor.fields]
        self.is_validated = was_validated
        kept: dict[str, ShapedType] = {}
        for field, found in read:
            if field.default is not None and found.shape["kind"] == "unsupported":
                # A field that no value can be made for keeps its default.
                self.untried.append((name, field.name))
                continue
            kept[field.name] = found
            if field.default is not None:
                self.field_defaults.append((name, field.name, printable(field.default)))
        self.untried += [(name, variadic) for variadic in constructor.variadics]
        self.untried += [(name, child.__name__) for child in direct_subclasses(hint.origin) if overrides(child)]
        names = list(kept)
        build = constructor.builder(names)
        if "pydantic.RootModel" in mro_names(hint.origin):
            return kept["root"]._replace(step=self.step("validate", [kept["root"].step], build))

        def build_with_some(given: dict[int, object]) -> object:
            return constructor.builder([names[position] for position in given])(*given.values())

        fields = [(field_name, found.shape) for field_name, found in kept.items()]
        step = self.step("construct", [found.step for found in kept.values()], (build, build_with_some))
        self.records[step] = hint.origin
        holds_mutable = issubclass(hint.origin, tuple) or hasattr(hint.origin, "__dataclass_fields__")
        mutable = constructor.mutable or (holds_mutable and any(found.mutable for found in kept.values()))
        return ShapedType({"kind": "record", "name": name, "fields": fields}, step, mutable)

    def unit(self, name: str, value: object) -> Variant:
        """Makes a variant without a payload, which always builds `value`."""
        return Variant({"name": name, **underlying_value(value)}, self.step("constant", [], value))

    def variant(self, hint: Hint) -> Variant:
        """Makes a variant for one class of a union."""
        found, name = self.read(hint), getattr(hint.origin, "__name__", None) or str(hint)
        if found.shape.get("fields") == []:
            build = typing.cast("Any", self.steps[found.step][2])[0]
            return Variant({"name": name}, self.step("convert", [self.step("constant", [])], lambda _: build()))
        return Variant({"name": name, "payload": found.shape}, found.step, found.mutable)

    def choice(self, name: str, variants: list[Variant]) -> ShapedType:
        """Makes an enum of variants. Those with the same name are numbered from the second on."""
        if not variants:
            raise UnreadableType(f"{name} (it has no values)")
        taken: collections.Counter[str] = collections.Counter()
        for description, _, _ in variants:
            taken[description["name"]] += 1
            if taken[description["name"]] > 1:
                description["name"] += str(taken[description["name"]])
        shape = {"kind": "enum", "name": name, "variants": [variant.description for variant in variants]}
        return ShapedType(
            shape, self.step("choice", [variant.step for variant in variants]), any(v.mutable for v in variants)
        )

    def union(self, name: str, members: list[Hint]) -> ShapedType:
        """Reads a union, a `Literal` or an enum. `None` among the members makes it an option."""
        literals = [
            value for member in members if is_literal_type(member) for value in typing.get_args(member.annotation)
        ]
        others = [member for member in members if not is_literal_type(member) and member.annotation is not NoneType]
        is_optional = None in literals or any(member.annotation is NoneType for member in members)
        literals = [value for value in literals if value is not None]
        if any(member.annotation is Any for member in others):
            return self.read(others[0]._replace(annotation=Any))
        if len(others) == 1 and not literals and not is_enum(others[0].origin):
            content = self.read(others[0])
        elif not literals and (format_name := shared_format(classes := [member.origin for member in others])):
            content = self.converted(
                ShapedType({"kind": "text", "format": format_name}, PLAIN), lambda text: first_of(classes, text)
            )
        elif literals and not others and set(map(repr, literals)) == {"True", "False"}:
            content = ShapedType({"kind": "bool"}, PLAIN)
        else:
            variants = [self.unit(literal_name(value), value) for value in literals]
            for member in others:
                if is_enum(member.origin):
                    self.classes.append(member.origin)
                    variants += [self.unit(value.name, value) for value in member.origin]
                else:
                    variants.append(self.variant(member))
            content = self.choice(str(others[0]) if len(others) == 1 and not literals else name, variants)
        if not is_optional:
            return content
        return ShapedType(
            {"kind": "option", "item": content.shape}, self.step("option", [content.step]), content.mutable
        )


def overrides(subclass: type) -> bool:
    """Whether an instance may behave otherwise than one of its base class, as it redefines a public member."""
    inherited = {name for base in subclass.__mro__[1:] if not is_platform_class(base) for name in vars(base)}
    return any(name in inherited and not name.startswith("_") for name in vars(subclass))


def is_literal_type(hint: Hint) -> bool:
    return getattr(hint.origin, "_name", None) == "Literal"


def is_enum(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, enum.Enum) and not issubclass(cls, enum.Flag)


def literal_name(value: object) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def underlying_value(value: object) -> dict[str, str]:
    """Gives the text or integer that a value is, as the description of a variant has it. Any other value has none."""
    if isinstance(value, str):
        return {"text": printable(str.__str__(value))}
    return {"int": str(int(value))} if isinstance(value, int) and not isinstance(value, bool) else {}
