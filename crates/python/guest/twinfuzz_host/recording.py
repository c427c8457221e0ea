"""Writes down the calls that a test suite makes, for `twinfuzz record`.

`recording/sitecustomize.py` starts it in every Python process of the command. A profile function watches for the
target's code object, so it does not matter how the tests imported the function.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import hashlib
import json
import math
import os
import sys
import threading
from collections import abc
from types import FrameType
from typing import Any

from .introspection import mro_names
from .signatures.constraints import Shape
from .signatures.formats import format_of

ANY: Shape = {"kind": "any"}
MAX_DEPTH = 128


class Unrecordable(Exception):
    """A value that has no JSON form, or that reading would use up."""


class Converter:
    """Converts values to the JSON of inputs.

    The shape supplies only what a value cannot tell: variants, and a class's fields.
    """

    def __init__(self, types: dict[str, Shape]) -> None:
        self.types = types

    def text(self, value: object, shape: Shape) -> str | None:
        """Gives the value as JSON text, or `None` if it cannot be recorded."""
        try:
            return json.dumps(self.convert(value, shape, 0))
        except Exception:
            return None

    def convert(self, value: Any, shape: Shape, depth: int) -> object:
        if depth > MAX_DEPTH or isinstance(value, abc.Iterator):
            raise Unrecordable
        while shape["kind"] in ("named", "option", "validated"):
            shape = shape.get("item") or self.types[shape["name"]]

        def inner(part: object, its: Shape | None) -> object:
            return self.convert(part, its or ANY, depth + 1)

        names = mro_names(type(value))
        if variant := variant_of(value, shape):
            return {variant["name"]: inner(value, variant["payload"])} if "payload" in variant else variant["name"]
        if isinstance(value, enum.Flag):
            return [flag.name for flag in type(value) if flag.value and flag in value]
        if isinstance(value, enum.Enum):
            return value.value if shape["kind"] in ("int", "text") else value.name
        if "numpy.ndarray" in names or "numpy.generic" in names:
            return inner(value.tolist(), shape)
        if isinstance(value, float) and not math.isfinite(value):
            return json.dumps(value)
        if isinstance(value, bool) and shape["kind"] == "enum":
            return str(value)
        if value is None or isinstance(value, (int, float, str)):
            return value
        if found := format_of(type(value)):
            return str(found.show(value))
        if shape["kind"] == "record":
            return {name: inner(field_of(value, name), its) for name, its in shape["fields"]}
        if isinstance(value, abc.Mapping):
            pairs = [(inner(key, shape.get("key")), inner(item, shape.get("value"))) for key, item in value.items()]
            return dict(pairs) if all(isinstance(key, str) for key, _ in pairs) else pairs
        if isinstance(value, abc.Collection):
            shapes = [*shape.get("items", ()), *[shape.get("item")] * len(value)]
            items = list(map(inner, value, shapes))
            return sorted(items, key=repr) if isinstance(value, abc.Set) else items
        public = (
            name for name in getattr(value, "__dict__", None) or getattr(value, "__slots__", ()) if name[0] != "_"
        )
        return {name: inner(getattr(value, name), None) for name in public}


def variant_of(value: object, shape: Shape) -> dict[str, Any] | None:
    """Finds the variant of a union that is named after the value's class, or after one of its bases."""
    if "variants" not in shape or isinstance(value, enum.Enum):
        return None
    # A `bool` must not pass for the variant `int`.
    names = ["bool"] if type(value) is bool else [base.__name__ for base in type(value).__mro__]
    return next((variant for variant in shape["variants"] if variant["name"] in names), None)


def field_of(value: Any, name: str) -> object:
    if isinstance(value, abc.Mapping):
        return value.get(name)
    if isinstance(value, complex):
        return value.real if name == "re" else value.imag
    return getattr(value, name if hasattr(value, name) else f"_{name}")


@functools.cache
def identity(path: str) -> str:
    """Identifies a file by its content, because tests often run an installed copy of it."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()
    return path


def line_for(function: dict[str, Any], values: abc.Mapping[str, object]) -> str:
    """Formats a call as two JSON objects: the arguments that differ from their defaults, and those that do not.

    A call with an argument that cannot be recorded is `null`, so that it is still counted.
    """
    converter = Converter(function["types"])
    given: list[str] = []
    defaulted: list[str] = []
    for parameter in function["parameters"]:
        local, name = parameter["local"], json.dumps(parameter["name"])
        text = converter.text(values[local], parameter["shape"]) if local in values else None
        if parameter["has_default"] and text == parameter["default"]:
            defaulted.append(f"{name}: {text or 'null'}")
        elif text:
            given.append(f"{name}: {text}")
        else:
            return "null\n"
    return "[{" + ", ".join(given) + "}, {" + ", ".join(defaulted) + "}]\n"


def write_down(function: dict[str, Any], frame: FrameType, seen: set[int]) -> None:
    """Appends a call to this process's file, unless it is there already."""
    line = line_for(function, frame.f_locals)
    if hash(line) not in seen:
        seen.add(hash(line))
        with open(os.path.join(function["folder"], f"{os.getpid()}.jsonl"), "a") as file:
            file.write(line)


def start() -> None:
    """Watches this thread and all later ones for calls of the functions that `src/recording.rs` has listed."""
    with open(os.environ["TWINFUZZ_RECORD"], "rb") as file:
        functions = [(function, set[int]()) for function in json.load(file)]
    names = {function["name"] for function, _ in functions}

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code.co_name in names:
            code = frame.f_code
            # A generator is also entered each time that it resumes, at a later line.
            place = code.co_name, code.co_firstlineno, frame.f_lineno, identity(code.co_filename)
            for function, seen in functions:
                if place == (function["name"], function["line"], function["line"], function["file"]):
                    write_down(function, frame, seen)

    threading.setprofile(watch)
    sys.setprofile(watch)
