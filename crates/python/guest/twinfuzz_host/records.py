"""The fields of a class, and how to build an instance from them."""

from __future__ import annotations

import builtins
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple, Optional

from .annotations import Hint, Unreadable, bound_variables, namespace_of, own_annotations, resolve, signature_of
from .formats import lineage
from .origins import INFRASTRUCTURE, Origin, is_under, origin_of

HEAP_TYPE = 1 << 9
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Field(NamedTuple):
    name: str
    hint: Hint
    # The text of its default, if it has one.
    default: str | None = None


class Recipe(NamedTuple):
    fields: list[Field]
    # Gives, for the fields that are kept, a function that takes their values in order.
    builder: Callable[[list[str]], Callable[..., object]]
    # Whether a call can change it where its result would show.
    mutable: bool
    # The constructor's `*args` and `**kwargs`.
    variadics: tuple[str, ...] = ()


def is_foreign(kind: type) -> bool:
    """Whether it is part of Python, or of a library that only helps to define classes."""
    module = str(kind.__module__)
    file = namespace_of(kind).names.get("__file__")
    if getattr(builtins, kind.__name__, None) is kind:
        return True
    if file is None:
        # A class that was made with no module, as pyo3 makes them, claims to be in `builtins`.
        return not kind.__flags__ & HEAP_TYPE if module == "builtins" else module in sys.builtin_module_names
    return origin_of(file) is Origin.STANDARD or is_under(module, INFRASTRUCTURE)


def declared(kind: type, variables: dict[Any, Hint]) -> dict[str, Hint]:
    """The annotated attributes of a class and its bases."""
    return {
        name: Hint(annotation, namespace_of(base, None, variables))
        for base in reversed(kind.__mro__)
        for name, annotation in own_annotations(base).items()
        if "ClassVar" not in str(annotation) and not name.startswith("__")
    }


def variadics_of(signature: inspect.Signature) -> tuple[str, ...]:
    """As `*args` and `**kwargs`."""
    stars = dict(zip(VARIADIC, ("*", "**")))
    return tuple(stars[it.kind] + it.name for it in signature.parameters.values() if it.kind in stars)


def by_keyword(build: Callable[..., object]) -> Callable[[list[str]], Callable[..., object]]:
    return lambda names: lambda *values: build(**dict(zip(names, values)))


def recipe_for(hint: Hint) -> Recipe:
    kind = hint.origin
    variables = bound_variables(getattr(kind, "__parameters__", ()), hint)
    if "pydantic.BaseModel" in lineage(kind):
        return pydantic_model(kind)
    if issubclass(kind, dict) and hasattr(kind, "__total__"):
        return typed_dict(kind, declared(kind, variables))
    if is_foreign(kind):
        raise Unreadable(str(hint))
    attributes = declared(kind, variables)
    constructor = next((found for found in (kind.__init__, kind.__new__) if isinstance(found, FunctionType)), None)
    if getattr(kind, "_is_protocol", False) or (not constructor and not getattr(kind, "__text_signature__", None)):
        return bare_class(hint, attributes)
    signature = signature_of(kind)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.kind not in VARIADIC]
    is_generated = any(hasattr(kind, mark) for mark in ("__dataclass_fields__", "__attrs_attrs__", "_fields"))

    def field(parameter: inspect.Parameter) -> Field:
        written = Hint(parameter.annotation, namespace_of(constructor or kind, kind, variables))
        if parameter.annotation is parameter.empty or is_generated:
            unknown = written._replace(annotation=Any) if parameter.annotation is parameter.empty else written
            written = attributes.get(parameter.name) or attributes.get(f"_{parameter.name}") or unknown
        return Field(parameter.name, written, None if parameter.default is parameter.empty else repr(parameter.default))

    def builder(names: list[str]) -> Callable[..., object]:
        positional = [parameter.name for parameter in parameters if parameter.kind is not parameter.KEYWORD_ONLY]
        return kind if names == positional[: len(names)] else by_keyword(kind)(names)

    frozen = issubclass(kind, tuple) or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    stored = constructor.__code__.co_names if constructor else ()
    has_face = is_generated or any(
        parameter.name in stored or hasattr(kind, parameter.name) for parameter in parameters
    )
    return Recipe(list(map(field, parameters)), builder, has_face and not frozen, variadics_of(signature))


def bare_class(hint: Hint, attributes: dict[str, Hint]) -> Recipe:
    """One with no constructor: its annotated attributes are set one by one."""
    kind = hint.origin
    is_protocol = getattr(kind, "_is_protocol", False)
    if kind.__new__ is not object.__new__ or (is_protocol and not attributes):
        raise Unreadable(str(hint))
    concrete = type(kind.__name__, (), {}) if is_protocol else kind

    def build(**values: object) -> object:
        instance = concrete()
        for name, value in values.items():
            setattr(instance, name, value)
        return instance

    fields = [
        Field(name, field, repr(getattr(kind, name)) if hasattr(kind, name) else None)
        for name, field in attributes.items()
    ]
    return Recipe(fields, by_keyword(build), any(not name.startswith("_") for name in attributes))


def typed_dict(kind: Any, attributes: dict[str, Hint]) -> Recipe:
    """A key that may be missing is an option."""

    def is_optional(name: str) -> bool:
        written = str(attributes[name].annotation)
        return "NotRequired[" in written or (name in kind.__optional_keys__ and "Required[" not in written)

    def field(name: str) -> Field:
        hint = resolve(attributes[name])
        return Field(name, hint._replace(annotation=Optional[hint.annotation]) if name in optional else hint)

    def build(**values: object) -> object:
        return {name: value for name, value in values.items() if value is not None or name not in optional}

    optional = set(filter(is_optional, attributes))
    return Recipe(list(map(field, attributes)), by_keyword(build), True)


def pydantic_model(kind: Any) -> Recipe:
    namespace = namespace_of(kind)
    if hasattr(kind, "model_fields"):
        kind.model_rebuild(raise_errors=False)
        described = kind.model_fields
        fields = [
            Field(
                name,
                Hint(info.annotation, namespace, tuple(info.metadata)),
                None if info.is_required() else repr(info.default),
            )
            for name, info in described.items()
        ]
    else:
        described = kind.__fields__
        fields = [
            Field(
                name,
                Hint(info.annotation, namespace, (info.field_info,)),
                None if info.required else repr(info.default),
            )
            for name, info in described.items()
        ]

    def alias(name: str) -> str:
        names = (getattr(described[name], "validation_alias", None), described[name].alias, name)
        return next(found for found in names if isinstance(found, str))

    return Recipe(fields, lambda names: by_keyword(kind)(list(map(alias, names))), True)


def subclasses(kind: type) -> list[type]:
    """The classes that an abstract or empty base class stands for; none if it stands for itself."""
    if is_foreign(kind) or issubclass(kind, tuple):
        return []
    has_constructor = isinstance(vars(kind).get("__init__"), FunctionType) and not hasattr(kind, "__dataclass_fields__")
    has_fields = any(own_annotations(base) for base in kind.__mro__ if not is_foreign(base))
    if not inspect.isabstract(kind) and (has_constructor or has_fields):
        return []
    return [leaf for child in children(kind) for leaf in subclasses(child) or [child]]


def children(kind: type) -> list[type]:
    """`dataclass(slots=True)` leaves a discarded class of the same name behind."""
    direct: list[type] = type.__subclasses__(kind)
    return list({child.__qualname__: child for child in direct}.values())
