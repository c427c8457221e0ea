"""Reads a function's signature into a description for twinfuzz, and into what the native module needs to call it."""

from __future__ import annotations

import collections
import inspect
import json
import typing
import unicodedata
from typing import Any, NamedTuple

from ..errors import SetupError
from ..importing.target import TargetFunction, wrapped_in_closure
from .annotations import Hint, TypeEnvironment, environment_of, signature_of
from .forms import ArgumentForm, forms_of
from .records import VARIADIC, is_platform_class, variadics_of
from .shapes import ShapeReader, underlying_value

JSON_SCALARS = (type(None), bool, int, float, str)


class CallParameter(NamedTuple):
    """How to build and pass one argument. It is `Parameter` in `native/src/callee/`."""

    name: str
    step: int
    keyword_only: bool
    # The default of a positional-only parameter, which must be passed if a later argument is. The tuple tells a
    # default of `None` from no default.
    filler: tuple[object] | None


class Verbatim(str):
    """An annotation that `inspect` prints without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def innermost(function: Any, name: str) -> Any:
    """Finds the function as the user wrote it, under its decorators."""
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None)
    takes_anything = code is not None and code.co_flags & inspect.CO_VARARGS and code.co_name != name
    return (takes_anything and wrapped_in_closure(function, name)) or function


def why_no_signature(function: Any, qualified: str) -> str:
    if isinstance(function, type) and not is_platform_class(function):
        base = next(base for base in function.__mro__ if {"__init__", "__new__"} & vars(base).keys())
        if base is not object and is_platform_class(base):
            return (
                f"`{qualified}` inherits its constructor from `{base.__name__}`, which does not tell its parameters. "
                f"Name a subclass that does as the target instead:\n\n    class Tested({qualified}):\n"
                "        def __init__(self) -> None:\n            super().__init__()"
            )
    return (
        f"`{qualified}` is compiled and does not tell its parameters. Name glue as the target instead:\n\n"
        f"    def run(x: int) -> int:\n        return {qualified}(x)"
    )


def with_containers(manifest_type: str) -> Hint | None:
    """Reads the manifest's type of a parameter without an annotation, if it names a container such as `frozenset`.

    Such a parameter otherwise gets plain values, in which every sequence of any length is a list.
    """
    hint = Hint(manifest_type, TypeEnvironment({**vars(collections), **vars(typing)}, {}, {}))
    shapes = ShapeReader()
    shape = shapes.read(hint).shape
    is_readable = '"unsupported"' not in json.dumps(shape)
    return hint if is_readable and any(step[0] == "convert" for step in shapes.steps) else None


class Signature:
    def __init__(self, found: TargetFunction, qualified: str, manifest_types: dict[str, str] | None = None) -> None:
        name = qualified.replace("::", ".").rpartition(".")[2]
        self.written = innermost(found.function, name)
        hidden = self.written is not inspect.unwrap(found.function)
        try:
            signature = signature_of(self.written if hidden else found.function)
        except (TypeError, ValueError):
            raise SetupError(why_no_signature(found.function, qualified)) from None
        is_class = isinstance(self.written, type)
        # The function whose code gets the arguments.
        self.defining = self.written.__init__ if is_class else getattr(self.written, "func", self.written)
        environment = environment_of(self.defining, found.owner)
        given = list(signature.parameters.values())
        if hidden and inspect.ismethod(found.function):
            # The function under the decorators still has the parameter that the method has bound.
            given = given[1:]
        self.given = [parameter for parameter in given if parameter.kind not in VARIADIC]
        self.shapes = ShapeReader()
        # pydantic's `validate_call` keeps the function that it guards under this name.
        self.shapes.is_validated = hasattr(found.function, "raw_function")
        self.parameters: list[CallParameter] = []
        # For each parameter, the other forms that its annotation lets callers give it in.
        self.forms: list[list[ArgumentForm]] = []
        described = []
        for parameter in self.given:
            is_receiver = found.receiver is not None and parameter is given[0]
            annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
            hint = Hint(found.receiver if is_receiver else annotation, environment)
            if annotation is Any and not is_receiver and manifest_types and parameter.name in manifest_types:
                hint = with_containers(manifest_types[parameter.name]) or hint
            described.append(self.add_parameter(parameter, hint, is_receiver))
        self.returned = Hint(signature.return_annotation, environment)
        self.description: dict[str, Any] = {
            "text": text_of(name, signature).replace(f"{environment.names.get('__name__')}.", ""),
            "parameters": described,
            "variadics": variadics_of(signature),
            "types": self.shapes.named,
            "field_defaults": self.shapes.field_defaults,
            "untried": self.shapes.untried,
            "unicode_version": [int(number) for number in unicodedata.unidata_version.split(".")[:2]],
        }

    def add_parameter(self, parameter: inspect.Parameter, hint: Hint, is_receiver: bool) -> dict[str, Any]:
        """Plans how to pass a parameter, and gives its description."""
        shape, step, mutable = self.shapes.read(hint)
        self.forms.append(forms_of(hint))
        has_default = parameter.default is not parameter.empty
        only_by_position = parameter.kind is parameter.POSITIONAL_ONLY
        only_by_name = parameter.kind is parameter.KEYWORD_ONLY
        filler = (parameter.default,) if has_default and only_by_position else None
        self.parameters.append(CallParameter(parameter.name, step, only_by_name, filler))
        return {
            "name": "self" if is_receiver else parameter.name,
            "shape": shape,
            "mutable": mutable,
            "has_default": has_default,
            "defaults_to_none": parameter.default is None,
            "default": {"name": parameter.name, **underlying_value(parameter.default)},
            "default_json": json.dumps(parameter.default) if type(parameter.default) in JSON_SCALARS else None,
            "by_name": not is_receiver and not only_by_position,
            "only_by_name": only_by_name,
        }


def text_of(name: str, signature: inspect.Signature) -> str:
    """Formats a signature for reports."""

    def verbatim(annotation: Any) -> Any:
        if annotation is signature.empty:
            return annotation
        return Verbatim(annotation if isinstance(annotation, str) else Hint(annotation, environment_of(None)))

    parameters = [p.replace(annotation=verbatim(p.annotation)) for p in signature.parameters.values()]
    return (
        f"def {name}{signature.replace(parameters=parameters, return_annotation=verbatim(signature.return_annotation))}"
    )
