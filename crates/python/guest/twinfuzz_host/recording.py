"""Writes down the calls that a test suite makes, for `twinfuzz record`.

`recording/sitecustomize.py` starts it in every Python process of the command. A profile function watches for the
target's code object, so it does not matter how the tests imported the function.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import hashlib
import inspect
import itertools
import json
import math
import os
import sys
import threading
from collections import abc
from types import FrameType
from typing import Any, NamedTuple

from .introspection import mro_names
from .signatures.constraints import Shape
from .signatures.formats import format_of

ANY: Shape = {"kind": "any"}
MAX_DEPTH = 128
# Of one object, only this many calls are written down.
MAX_STEPS = 1000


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


def append(folder: str, line: str) -> None:
    with open(os.path.join(folder, f"{os.getpid()}.jsonl"), "a") as file:
        file.write(line)


def is_start_of(function: dict[str, Any], frame: FrameType) -> bool:
    """Whether a frame has just entered the function. A generator is entered again when it resumes, at a later line."""
    code = frame.f_code
    place = code.co_name, code.co_firstlineno, frame.f_lineno, identity(code.co_filename)
    return place == (function["name"], function["line"], function["line"], function["file"])


class FunctionWatcher:
    """Writes down each distinct call of a function."""

    def __init__(self, function: dict[str, Any]) -> None:
        self.function = function
        self.names = {function["name"]}
        self.seen: set[int] = set()

    def enter(self, frame: FrameType) -> None:
        if is_start_of(self.function, frame):
            line = line_for(self.function, frame.f_locals)
            if hash(line) not in self.seen:
                self.seen.add(hash(line))
                append(self.function["folder"], line)


class History(NamedTuple):
    """The calls that made an object what it is."""

    name: str
    # Each is the inside of a JSON object, without the object's name and the step's number.
    calls: list[str]


class ClassWatcher:
    """Writes down each call on an object of a class, as `pair/object/recording.rs` in the engine reads it."""

    def __init__(self, described: dict[str, Any]) -> None:
        self.described = described
        self.names = {member["name"] for member in described["members"]}
        # They are kept by an object's `id`. A new object takes over a dead one's.
        self.objects: dict[int, History] = {}
        # By the `id` of its frame, each call that is under way: its receiver, the calls before it, and the call.
        self.under_way: dict[int, tuple[object, list[str] | None, str]] = {}
        self.last_construction: str | None = None
        self.numbers = itertools.count()

    def receiver_of(self, frame: FrameType) -> object:
        code = frame.f_code
        return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None

    def is_inner_call(self, frame: FrameType, receiver: object) -> bool:
        """Whether a member of the same object is under way. Calling that one again repeats this call too."""
        caller = frame.f_back
        while caller and not (caller.f_code.co_name in self.names and self.receiver_of(caller) is receiver):
            caller = caller.f_back
        return caller is not None

    def is_own(self, value: object) -> bool:
        return bool(type(value).__qualname__ == self.described["class"])

    def begin_history(self, value: object) -> History:
        history = self.objects[id(value)] = History(f"{os.getpid()}.{next(self.numbers)}", [])
        return history

    def write(self, history: History, call: str) -> None:
        head = f'"object": "{history.name}", "step": {len(history.calls)}'
        append(self.described["folder"], f"{{{head}, {call}}}\n")
        history.calls.append(call)

    def call_of(self, member: dict[str, Any], frame: FrameType) -> str:
        values = frame.f_locals
        operands = {}
        for parameter in member["parameters"]:
            if self.is_own(value := values.get(parameter["local"])):
                history = self.objects.get(id(value))
                operands[parameter["name"]] = history and (history.name, len(history.calls))
        plain = {**member, "parameters": [it for it in member["parameters"] if it["name"] not in operands]}
        head = json.dumps({"member": member["member"], "operands": operands})
        return f'{head[1:-1]}, "arguments": {line_for(plain, values).rstrip()}'

    def enter(self, frame: FrameType) -> None:
        member = next((it for it in self.described["members"] if is_start_of(it, frame)), None)
        if member is None:
            return
        if member["is_static"]:
            self.under_way[id(frame)] = None, [], self.call_of(member, frame)
            return
        receiver = self.receiver_of(frame)
        if not self.is_own(receiver) or self.is_inner_call(frame, receiver):
            return
        call = self.call_of(member, frame)
        if member["member"] == "__init__":
            self.begin_history(receiver)
            self.last_construction = call
        # An object that was copied or unpickled has no known construction.
        history = self.objects.get(id(receiver))
        if history is None or len(history.calls) >= MAX_STEPS:
            self.under_way[id(frame)] = receiver, None, call
            return
        self.under_way[id(frame)] = receiver, history.calls[:], call
        self.write(history, call)

    def leave(self, frame: FrameType, result: object) -> None:
        """An object that a member returns is made by that call, whatever the member did to it."""
        if id(frame) not in self.under_way:
            return
        receiver, earlier, call = self.under_way.pop(id(frame))
        if not self.is_own(result) or result is receiver:
            return
        made = self.objects.pop(id(result), None)
        if earlier == []:
            # A sequence starts with a construction, even if a static method then makes the object that it goes on with.
            construction = made.calls[0] if made else self.last_construction
            earlier = [construction] if construction else None
        if earlier is not None and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            history = self.begin_history(result)
            for step in [*earlier, f'"makes_object": true, {call}']:
                self.write(history, step)


def start() -> None:
    """Watches this thread and all later ones for calls of what `src/recording.rs` has listed."""
    with open(os.environ["TWINFUZZ_RECORD"], "rb") as file:
        watchers = [ClassWatcher(it) if "class" in it else FunctionWatcher(it) for it in json.load(file)]
    names = {name for watcher in watchers for name in watcher.names}

    def watch(frame: FrameType, event: str, result: object) -> None:
        if event == "call" and frame.f_code.co_name in names:
            for watcher in watchers:
                watcher.enter(frame)
        elif event == "return" and frame.f_code.co_name in names:
            for watcher in watchers:
                if isinstance(watcher, ClassWatcher):
                    watcher.leave(frame, result)

    threading.setprofile(watch)
    sys.setprofile(watch)
