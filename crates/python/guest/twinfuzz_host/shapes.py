"""Reads a type into its shape, for the supervisor, and the steps that build its values, for `decode.rs`."""

from __future__ import annotations

import collections
import enum
import functools
import operator
import typing
from collections import abc
from collections.abc import Callable
from typing import Any, NamedTuple

from .annotations import Hint, NoneType, Unreadable, alternatives, resolve
from .arrays import numpy_array, numpy_scalar
from .constraints import Shape, constrained
from .errors import printable
from .formats import first_of, format_of, lineage, shared_format
from .interface import stands_for
from .records import children, is_foreign, recipe_for, subclasses

SCALARS: dict[Any, str] = {NoneType: "unit", bool: "bool", int: "int", float: "float", str: "text", bytes: "bytes"}
Convert = typing.Optional[Callable[[Any], object]]
LISTS: dict[Any, Convert] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection, abc.Reversible]),
    **{tuple: tuple, collections.deque: collections.deque, abc.Iterator: iter},
    abc.Generator: lambda items: (item for item in items),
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


class Type(NamedTuple):
    shape: Shape
    step: int
    mutable: bool = False


class Variant(NamedTuple):
    description: dict[str, Any]
    step: int
    mutable: bool = False


class Shapes:
    def __init__(self) -> None:
        # Each is a kind of `Step`, the indices of its parts, and an object.
        self.steps: list[tuple[str, list[int], object]] = [("plain", [], None)]
        self.named: dict[str, Shape] = {}
        self.known: list[tuple[Hint, Type]] = []
        self.depth = 0
        # The classes that the annotations lead to. Building an argument may run their code.
        self.classes: list[type] = []
        # Whether the constraints that are being read are ones that a validator checks.
        self.is_validated = False
        # Each with the name of its class: a field with the text of its default, and what no input gives the class.
        self.field_defaults: list[tuple[str, str, str]] = []
        self.untried: list[tuple[str, str]] = []

    def step(self, kind: str, parts: list[int], detail: object = None) -> int:
        self.steps.append((kind, parts, detail))
        return len(self.steps) - 1

    def converted(self, inner: Type, convert: Convert) -> Type:
        return inner._replace(step=self.step("convert", [inner.step], convert)) if convert else inner

    def validated(self, inner: Type, kind: Any) -> Type:
        """As `converted`, to a class that may be the user's, and may then refuse the value."""
        return inner._replace(step=self.step("convert" if is_foreign(kind) else "validate", [inner.step], kind))

    def read(self, hint: Hint) -> Type:
        self.depth += 1
        try:
            hint = resolve(hint)
            if self.depth > MAX_NESTING:
                raise Unreadable(f"{hint} (it grows without end)")
            if isinstance(hint.origin, type):
                self.classes.append(hint.origin)
            found = self.leaf(hint) or self.remembered(hint)
            shape = constrained(found.shape, hint.metadata)
            if self.is_validated and shape != found.shape:
                shape = {"kind": "validated", "item": shape, "unvalidated": found.shape}
            return found._replace(shape=shape)
        except Unreadable as error:
            return Type({"kind": "unsupported", "name": str(error)}, 0)
        except Exception as error:
            # Reading a class runs its library's code, and its own.
            return Type({"kind": "unsupported", "name": f"{hint} ({type(error).__name__}: {error})"}, 0)
        finally:
            self.depth -= 1

    def remembered(self, hint: Hint) -> Type:
        """Ties the knot of a recursive type."""
        meaning = hint.annotation, str(hint), hint.namespace.variables, hint.metadata
        for other, found in self.known:
            same_names = isinstance(hint.annotation, type) or other.namespace.names is hint.namespace.names
            if same_names and meaning == (other.annotation, str(other), other.namespace.variables, other.metadata):
                self.named.setdefault(found.shape["name"], {})
                return found
        name = f"{hint}#{len(self.steps)}"
        link = Type({"kind": "named", "name": name}, self.step("plain", []))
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
        # Kept, so that classes which all refer to each other are not read once for each way between them.
        self.known.append((hint, link := link._replace(mutable=found.mutable)))
        return link

    def leaf(self, hint: Hint) -> Type | None:
        kind = hint.origin
        if kind is Any or kind is object:
            return Type({"kind": "any"}, 0, True)
        if not isinstance(kind, type) or hint.is_union or issubclass(kind, enum.Enum):
            return None
        if "numpy.generic" in lineage(kind):
            return self.converted(Type(numpy_scalar(kind), 0), kind)
        if issubclass(kind, (bytearray, memoryview)):
            return self.converted(Type({"kind": "bytes"}, 0, kind is not memoryview), kind)
        for base in kind.__mro__:
            if base in SCALARS:
                scalar = Type({"kind": SCALARS[base]}, 0)
                return scalar if base is kind else self.validated(scalar, kind)
        if found := format_of(kind):
            return self.converted(Type({"kind": "text", "format": found.name}, 0), functools.partial(found.parse, kind))
        return Type({"kind": "text", "format": "path"}, 0) if lineage(kind)[0] == "os.PathLike" else None

    def compound(self, hint: Hint) -> Type:
        kind, arguments = hint.origin, hint.arguments
        anything = Hint(Any, hint.namespace)
        if hint.is_union or is_literal(hint) or is_enum(kind):
            return self.union(str(hint), alternatives(hint))
        if not isinstance(kind, type):
            raise Unreadable(str(hint))
        if kind is tuple and hint.annotation not in BARE_TUPLES and ... not in typing.get_args(hint.annotation):
            items = [self.read(argument) for argument in arguments if argument.annotation != ()]
            step = self.step("tuple", [item.step for item in items])
            return Type({"kind": "tuple", "items": [item.shape for item in items]}, step, any(i.mutable for i in items))
        if kind in LISTS or kind in SETS:
            word, item = "list" if kind in LISTS else "set", self.read([*arguments, anything][0])
            mutable = kind not in UNWATCHED or (kind is tuple and item.mutable)
            collection = Type({"kind": word, "item": item.shape}, self.step(word, [item.step]), mutable)
            return self.converted(collection, {**LISTS, **SETS}[kind])
        if kind in MAPS:
            return self.mapping(kind, [*arguments, anything, anything])
        if "numpy.ndarray" in lineage(kind):
            shape, make_array = numpy_array(*[*arguments, anything, anything][:2])
            return self.converted(Type(shape, 0, True), make_array)
        if issubclass(kind, enum.Flag):
            members = self.choice(kind.__name__, [self.unit(flag.name or "", flag) for flag in kind])
            flags = Type({"kind": "set", "item": members.shape}, self.step("list", [members.step]))
            return self.converted(flags, lambda chosen: functools.reduce(operator.or_, chosen, kind(0)))
        if kind is complex:
            fields = [(name, {"kind": "float"}) for name in ("re", "im")]
            return Type(
                {"kind": "record", "name": "complex", "fields": fields}, self.step("construct", [0, 0], (complex, None))
            )
        if leaves := subclasses(kind):
            return self.choice(kind.__name__, [self.variant(Hint(leaf, hint.namespace)) for leaf in leaves])
        return self.record(hint)

    def mapping(self, kind: Any, arguments: list[Hint]) -> Type:
        key_hint, value_hint = arguments[:2]
        key = self.read(key_hint)
        value = self.read(value_hint._replace(annotation=int) if kind is collections.Counter else value_hint)
        shape = {"kind": "map", "key": key.shape, "value": value.shape}
        convert = MAPS[kind]
        if kind is collections.defaultdict:
            factory = resolve(value_hint).origin
            convert = functools.partial(kind, factory if isinstance(factory, type) and factory is not Any else None)
        return self.converted(Type(shape, self.step("map", [key.step, value.step]), True), convert)

    def record(self, hint: Hint) -> Type:
        recipe = recipe_for(hint)
        name = hint.origin.__name__
        was_validated, self.is_validated = self.is_validated, "pydantic.BaseModel" in lineage(hint.origin)
        read = [(field, self.read(field.hint)) for field in recipe.fields]
        self.is_validated = was_validated
        kept: dict[str, Type] = {}
        for field, found in read:
            if field.default is not None and found.shape["kind"] == "unsupported":
                # A field that no value can be made for keeps its default.
                self.untried.append((name, field.name))
                continue
            kept[field.name] = found
            if field.default is not None:
                self.field_defaults.append((name, field.name, printable(field.default)))
        self.untried += [(name, variadic) for variadic in recipe.variadics]
        self.untried += [(name, child.__name__) for child in children(hint.origin) if overrides(child)]
        names = list(kept)
        build = recipe.builder(names)
        if "pydantic.RootModel" in lineage(hint.origin):
            return kept["root"]._replace(step=self.step("validate", [kept["root"].step], build))

        def build_with_some(given: dict[int, object]) -> object:
            return recipe.builder([names[position] for position in given])(*given.values())

        fields = [(field_name, found.shape) for field_name, found in kept.items()]
        step = self.step("construct", [found.step for found in kept.values()], (build, build_with_some))
        holds_mutable = issubclass(hint.origin, tuple) or hasattr(hint.origin, "__dataclass_fields__")
        mutable = recipe.mutable or (holds_mutable and any(found.mutable for found in kept.values()))
        return Type({"kind": "record", "name": name, "fields": fields}, step, mutable)

    def unit(self, name: str, value: object) -> Variant:
        return Variant({"name": name, **stands_for(value)}, self.step("constant", [], value))

    def variant(self, hint: Hint) -> Variant:
        found, name = self.read(hint), getattr(hint.origin, "__name__", None) or str(hint)
        if found.shape.get("fields") == []:
            build = typing.cast("Any", self.steps[found.step][2])[0]
            return Variant({"name": name}, self.step("convert", [self.step("constant", [])], lambda _: build()))
        return Variant({"name": name, "payload": found.shape}, found.step, found.mutable)

    def choice(self, name: str, variants: list[Variant]) -> Type:
        if not variants:
            raise Unreadable(f"{name} (it has no values)")
        taken: collections.Counter[str] = collections.Counter()
        for description, _, _ in variants:
            taken[description["name"]] += 1
            description["name"] += str(taken[description["name"]]) * (taken[description["name"]] > 1)
        shape = {"kind": "enum", "name": name, "variants": [variant.description for variant in variants]}
        return Type(
            shape, self.step("choice", [variant.step for variant in variants]), any(v.mutable for v in variants)
        )

    def union(self, name: str, members: list[Hint]) -> Type:
        literals = [value for member in members if is_literal(member) for value in typing.get_args(member.annotation)]
        others = [member for member in members if not is_literal(member) and member.annotation is not NoneType]
        is_optional = None in literals or any(member.annotation is NoneType for member in members)
        literals = [value for value in literals if value is not None]
        if any(member.annotation is Any for member in others):
            return self.read(others[0]._replace(annotation=Any))
        if len(others) == 1 and not literals and not is_enum(others[0].origin):
            content = self.read(others[0])
        elif not literals and (format_name := shared_format(kinds := [member.origin for member in others])):
            content = self.converted(
                Type({"kind": "text", "format": format_name}, 0), lambda text: first_of(kinds, text)
            )
        elif literals and not others and set(map(repr, literals)) == {"True", "False"}:
            content = Type({"kind": "bool"}, 0)
        else:
            variants = [self.unit(literal_name(value), value) for value in literals]
            for member in others:
                if is_enum(member.origin):
                    variants += [self.unit(value.name, value) for value in member.origin]
                else:
                    variants.append(self.variant(member))
            content = self.choice(str(others[0]) if len(others) == 1 and not literals else name, variants)
        if not is_optional:
            return content
        return Type({"kind": "option", "item": content.shape}, self.step("option", [content.step]), content.mutable)


def overrides(subclass: type) -> bool:
    """Whether an instance may behave otherwise than one of its base class, as it redefines a public member."""
    inherited = {name for base in subclass.__mro__[1:] if not is_foreign(base) for name in vars(base)}
    return any(name in inherited and not name.startswith("_") for name in vars(subclass))


def is_literal(hint: Hint) -> bool:
    return getattr(hint.origin, "_name", None) == "Literal"


def is_enum(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, enum.Enum) and not issubclass(kind, enum.Flag)


def literal_name(value: object) -> str:
    if isinstance(value, enum.Enum):
        return value.name
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
