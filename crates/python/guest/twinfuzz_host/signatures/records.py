"""Finds the fields of a class, and how to build an instance from them.

It knows pydantic models, `TypedDict`, classes with a constructor (dataclasses, attrs and named tuples among them) and
classes that only have annotations.
"""

from __future__ import annotations

import builtins
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple, Optional

from ..introspection import GENERATED_CLASS_MARKS, HEAP_TYPE, mro_names
from ..origins import INFRASTRUCTURE, ModuleOrigin, is_under, origin_of
from .annotations import (
    Hint,
    NoneType,
    UnreadableType,
    alternatives,
    bound_variables,
    environment_of,
    own_annotations,
    resolve,
    signature_of,
)

VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
PRESENT_NONE = object()


class Field(NamedTuple):
    name: str
    hint: Hint
    # The text of its default, if it has one.
    default: str | None = None
    # Whether it can be missing, and can also be there and hold `None`. `None` then stands for missing, and the builder
    # gets `PRESENT_NONE` for the other.
    tells_none_from_missing: bool = False


class Constructor(NamedTuple):
    """How to make the instances of one class."""

    fields: list[Field]
    # Gives, for the fields that are kept, a function that takes their values in order.
    builder: Callable[[list[str]], Callable[..., object]]
    # Whether a call can change it where its result would show.
    mutable: bool
    # The constructor's `*args` and `**kwargs`.
    variadics: tuple[str, ...] = ()


def is_platform_class(cls: type) -> bool:
    """Whether a class is part of Python, or of an infrastructure library such as numpy or pydantic."""
    module = str(cls.__module__)
    file = environment_of(cls).names.get("__file__")
    if getattr(builtins, cls.__name__, None) is cls:
        return True
    if file is None:
        # A class that was made with no module, as pyo3 makes them, claims to be in `builtins`.
        return not cls.__flags__ & HEAP_TYPE if module == "builtins" else module in sys.builtin_module_names
    return origin_of(file) is ModuleOrigin.STANDARD or is_under(module, INFRASTRUCTURE)


def declared(cls: type, variables: dict[Any, Hint]) -> dict[str, Hint]:
    """Gives the annotated attributes of a class and its bases."""
    return {
        name: Hint(annotation, environment_of(base, None, variables))
        for base in reversed(cls.__mro__)
        for name, annotation in own_annotations(base).items()
        if "ClassVar" not in str(annotation) and not name.startswith("__")
    }


def variadics_of(signature: inspect.Signature) -> tuple[str, ...]:
    """Names a signature's variadic parameters, as `*args` and `**kwargs`."""
    stars = dict(zip(VARIADIC, ("*", "**")))
    return tuple(stars[it.kind] + it.name for it in signature.parameters.values() if it.kind in stars)


def by_keyword(build: Callable[..., object]) -> Callable[[list[str]], Callable[..., object]]:
    """Makes a `Constructor.builder` that passes every field to `build` by name."""
    return lambda names: lambda *values: build(**dict(zip(names, values)))


def constructor_of(hint: Hint) -> Constructor:
    cls = hint.origin
    variables = bound_variables(getattr(cls, "__parameters__", ()), hint)
    if "pydantic.BaseModel" in mro_names(cls):
        return pydantic_model(cls)
    if issubclass(cls, dict) and hasattr(cls, "__total__"):
        return typed_dict(cls, declared(cls, variables))
    if is_platform_class(cls):
        raise UnreadableType(str(hint))
    attributes = declared(cls, variables)
    init = next((found for found in (cls.__init__, cls.__new__) if isinstance(found, FunctionType)), None)
    if getattr(cls, "_is_protocol", False) or (not init and not getattr(cls, "__text_signature__", None)):
        return bare_class(hint, attributes)
    return callable_class(cls, init, attributes, variables)


def callable_class(
    cls: Any, init: FunctionType | None, attributes: dict[str, Hint], variables: dict[Any, Hint]
) -> Constructor:
    """Reads a class whose fields are the parameters of `init`, or of its compiled constructor."""
    signature = signature_of(cls)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.kind not in VARIADIC]
    is_generated = any(hasattr(cls, mark) for mark in GENERATED_CLASS_MARKS)

    def field(parameter: inspect.Parameter) -> Field:
        is_annotated = parameter.annotation is not parameter.empty
        hint = Hint(parameter.annotation if is_annotated else Any, environment_of(init or cls, cls, variables))
        if not is_annotated or is_generated:
            hint = attributes.get(parameter.name) or attributes.get(f"_{parameter.name}") or hint
        return Field(parameter.name, hint, None if parameter.default is parameter.empty else repr(parameter.default))

    def builder(names: list[str]) -> Callable[..., object]:
        positional = [parameter.name for parameter in parameters if parameter.kind is not parameter.KEYWORD_ONLY]
        build: Callable[..., object] = cls if names == positional[: len(names)] else by_keyword(cls)(names)
        return build

    frozen = issubclass(cls, tuple) or getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    stored = init.__code__.co_names if init else ()
    shows_fields = is_generated or any(
        parameter.name in stored or hasattr(cls, parameter.name) for parameter in parameters
    )
    return Constructor(list(map(field, parameters)), builder, shows_fields and not frozen, variadics_of(signature))


def bare_class(hint: Hint, attributes: dict[str, Hint]) -> Constructor:
    """Reads a class without a constructor, whose annotated attributes are set one by one."""
    cls = hint.origin
    is_protocol = getattr(cls, "_is_protocol", False)
    if cls.__new__ is not object.__new__ or (is_protocol and not attributes):
        raise UnreadableType(str(hint))
    concrete = type(cls.__name__, (), {}) if is_protocol else cls

    def build(**values: object) -> object:
        instance = concrete()
        for name, value in values.items():
            setattr(instance, name, value)
        return instance

    fields = [
        Field(name, field, repr(getattr(cls, name)) if hasattr(cls, name) else None)
        for name, field in attributes.items()
    ]
    return Constructor(fields, by_keyword(build), any(not name.startswith("_") for name in attributes))


def takes_none(hint: Hint) -> bool:
    return any(member.annotation is NoneType for member in alternatives(hint))


def typed_dict(cls: Any, attributes: dict[str, Hint]) -> Constructor:
    """Reads a `TypedDict`. A key that may be missing is an option, and `None` leaves it out."""

    def is_optional(name: str) -> bool:
        written = str(attributes[name].annotation)
        return "NotRequired[" in written or (name in cls.__optional_keys__ and "Required[" not in written)

    def field(name: str) -> Field:
        hint = resolve(attributes[name])
        if name not in optional:
            return Field(name, hint)
        if takes_none(hint):
            return Field(name, hint, tells_none_from_missing=True)
        return Field(name, hint._replace(annotation=Optional[hint.annotation]))

    def build(**values: object) -> object:
        present = {name: value for name, value in values.items() if value is not None or name not in optional}
        return {name: None if value is PRESENT_NONE else value for name, value in present.items()}

    optional = set(filter(is_optional, attributes))
    return Constructor(list(map(field, attributes)), by_keyword(build), True)


def pydantic_model(cls: Any) -> Constructor:
    """Reads a model of pydantic 2, which has `model_fields`, or of pydantic 1."""
    environment = environment_of(cls)
    if hasattr(cls, "model_fields"):
        cls.model_rebuild(raise_errors=False)
        described = cls.model_fields
        fields = [
            Field(
                name,
                Hint(info.annotation, environment, tuple(info.metadata)),
                None if info.is_required() else repr(info.default),
            )
            for name, info in described.items()
        ]
    else:
        described = cls.__fields__
        fields = [
            Field(
                name,
                Hint(info.annotation, environment, (info.field_info,)),
                None if info.required else repr(info.default),
            )
            for name, info in described.items()
        ]

    def alias(name: str) -> str:
        names = (getattr(described[name], "validation_alias", None), described[name].alias, name)
        return next(found for found in names if isinstance(found, str))

    return Constructor(fields, lambda names: by_keyword(cls)(list(map(alias, names))), True)


def variant_classes(cls: type) -> list[type]:
    """Gives the classes that an abstract or empty base class stands for. Any other class has none."""
    if is_platform_class(cls) or issubclass(cls, tuple):
        return []
    has_constructor = isinstance(vars(cls).get("__init__"), FunctionType) and not hasattr(cls, "__dataclass_fields__")
    has_fields = any(own_annotations(base) for base in cls.__mro__ if not is_platform_class(base))
    if not inspect.isabstract(cls) and (has_constructor or has_fields):
        return []
    return [leaf for child in direct_subclasses(cls) for leaf in variant_classes(child) or [child]]


def direct_subclasses(cls: type) -> list[type]:
    """Gives one subclass of each name, since `dataclass(slots=True)` leaves a discarded namesake behind."""
    direct: list[type] = type.__subclasses__(cls)
    return list({child.__qualname__: child for child in direct}.values())
