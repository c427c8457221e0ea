"""Reads a function's signature."""

from __future__ import annotations

import inspect
from typing import Any

from .annotations import Hint, namespace_of, signature_of
from .errors import Refusal
from .forms import Form, forms_of
from .interface import stands_for
from .records import VARIADIC, variadics_of
from .shapes import Shapes
from .target import Found, closed_over


class Verbatim(str):
    """An annotation that `inspect` prints without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def innermost(function: Any, name: str) -> Any:
    """The function as the user wrote it, under its decorators."""
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None)
    takes_anything = code is not None and code.co_flags & inspect.CO_VARARGS and code.co_name != name
    return (takes_anything and closed_over(function, name)) or function


class Signature:
    def __init__(self, found: Found, qualified: str) -> None:
        name = qualified.replace("::", ".").rpartition(".")[2]
        self.written = innermost(found.function, name)
        hidden = self.written is not inspect.unwrap(found.function)
        try:
            signature = signature_of(self.written if hidden else found.function)
        except (TypeError, ValueError):
            raise Refusal(
                f"`{qualified}` is compiled and does not tell its parameters. Name glue as the target instead:\n\n"
                f"    def run(x: int) -> int:\n        return {qualified}(x)"
            ) from None
        is_class = isinstance(self.written, type)
        # The function whose code gets the arguments.
        self.defining = self.written.__init__ if is_class else getattr(self.written, "func", self.written)
        namespace = namespace_of(self.defining, found.owner)
        given = list(signature.parameters.values())[hidden and inspect.ismethod(found.function) :]
        self.given = [parameter for parameter in given if parameter.kind not in VARIADIC]
        self.shapes = Shapes()
        # pydantic's `validate_call` keeps the function that it guards under this name.
        self.shapes.is_validated = hasattr(found.function, "raw_function")
        self.parameters: list[tuple[str, int, bool, tuple[object] | None]] = []
        # For each parameter, the other forms that its annotation lets callers give it in.
        self.forms: list[list[Form]] = []
        described = []
        for parameter in self.given:
            is_receiver = found.receiver is not None and parameter is given[0]
            annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
            hint = Hint(found.receiver if is_receiver else annotation, namespace)
            shape, step, mutable = self.shapes.read(hint)
            self.forms.append(forms_of(hint))
            has_default = parameter.default is not parameter.empty
            filler = (parameter.default,) if has_default and parameter.kind is parameter.POSITIONAL_ONLY else None
            self.parameters.append((parameter.name, step, parameter.kind is parameter.KEYWORD_ONLY, filler))
            described.append(
                {
                    "name": "self" if is_receiver else parameter.name,
                    "shape": shape,
                    "mutable": mutable,
                    "has_default": has_default,
                    "defaults_to_none": parameter.default is None,
                    "default": {"name": parameter.name, **stands_for(parameter.default)},
                    "by_name": not is_receiver and parameter.kind is not parameter.POSITIONAL_ONLY,
                    "only_by_name": parameter.kind is parameter.KEYWORD_ONLY,
                }
            )
        self.description: dict[str, Any] = {
            "text": text_of(name, signature).replace(f"{namespace.names.get('__name__')}.", ""),
            "parameters": described,
            "variadics": variadics_of(signature),
            "types": self.shapes.named,
            "field_defaults": self.shapes.field_defaults,
            "untried": self.shapes.untried,
        }


def text_of(name: str, signature: inspect.Signature) -> str:
    def verbatim(annotation: Any) -> Any:
        if annotation is signature.empty:
            return annotation
        return Verbatim(annotation if isinstance(annotation, str) else Hint(annotation, namespace_of(None)))

    parameters = [p.replace(annotation=verbatim(p.annotation)) for p in signature.parameters.values()]
    return (
        f"def {name}{signature.replace(parameters=parameters, return_annotation=verbatim(signature.return_annotation))}"
    )
