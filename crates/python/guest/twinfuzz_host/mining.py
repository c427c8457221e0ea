"""Walks from a function to what it names, nearest first, for constants and patterns."""

from __future__ import annotations

import contextlib
import dis
import enum
import functools
import itertools
import math
import re
import sys
from collections import deque
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from .patterns import translate
from .remade import Default
from .world import World, codes_by_place, place_of

MAX_OBJECTS = 20_000
MAX_CONSTANTS = 2_000
MAX_TABLE = 512
MAX_LENGTH = 256
# A longer text of distinct characters is a set of them.
MIN_ALPHABET = 3


def literals_of(code: CodeType) -> list[Any]:
    """Since Python 3.14, small integers are in the instructions and not among the constants."""
    instructions = dis.get_instructions(code) if "LOAD_SMALL_INT" in dis.opmap else ()
    return [*code.co_consts, *(step.argval for step in instructions if step.opname == "LOAD_SMALL_INT")]


class Mine:
    def __init__(self, world: World, *starts: object) -> None:
        self.units = {unit.module: world.form(unit) for unit in world.all_units()}
        self.constants: dict[tuple[str, str], None] = {}
        self.patterns: dict[str, None] = {}
        self.originals = functools.cache(codes_by_place)
        self.seen: dict[int, object] = {}
        self.waiting = deque(starts)
        while self.waiting and len(self.seen) < MAX_OBJECTS:
            value = self.waiting.popleft()
            if id(value) not in self.seen:
                self.seen[id(value)] = value
                # A proxy may raise on any access.
                with contextlib.suppress(Exception):
                    self.visit(value)

    def keep(self, value: Any) -> None:
        kind = type(value)
        if kind is int and value.bit_length() <= MAX_LENGTH:
            entry = "int", str(value)
        elif kind is float and math.isfinite(value):
            entry = "float", repr(value)
        elif kind is bytes and 0 < len(value) <= MAX_LENGTH:
            entry = "bytes", value.decode("latin-1")
        elif kind is str and 0 < len(value) <= MAX_LENGTH and not re.search("[\ud800-\udfff]", value):
            entry = "text", value
        else:
            return
        if len(self.constants) < MAX_CONSTANTS:
            self.constants[entry] = None

    def keep_pattern(self, source: str | bytes, flags: int) -> None:
        if found := translate(source, flags):
            self.patterns[found.source] = None
            for piece in found.pieces:
                self.keep(piece)

    def visit(self, value: Any) -> None:
        kind = type(value)
        if kind in (int, float, str, bytes):
            self.keep(value)
            if kind is str and len(set(value)) == len(value) >= MIN_ALPHABET and not value.isalpha():
                self.waiting += (character for character in value if not character.isalnum())
        elif kind is re.Pattern:
            self.keep_pattern(value.pattern, value.flags)
        elif issubclass(kind, dict) or kind is MappingProxyType:
            self.waiting += itertools.chain.from_iterable(itertools.islice(value.items(), MAX_TABLE))
        elif issubclass(kind, (tuple, list, set, frozenset)):
            self.waiting += itertools.islice(value, MAX_TABLE)
        elif kind is Default:
            self.waiting.append(value.real)
        elif kind in (range, slice):
            self.waiting += (value.start, value.stop)
        elif kind is FunctionType:
            self.visit_function(value)
        elif issubclass(kind, enum.Enum):
            self.waiting += (value.name, value.value)
        elif kind in (MethodType, staticmethod, classmethod):
            self.waiting.append(value.__func__)
        elif kind in (property, functools.partial, functools.cached_property):
            self.waiting.append(value.fget if kind is property else value.func)
        elif kind.__module__ in ("decimal", "datetime", "fractions"):
            self.waiting.append(str(value))
        elif issubclass(kind, type):
            for base in value.__mro__:
                if base.__module__ in self.units:
                    self.waiting += (
                        member for name, member in vars(base).items() if callable(member) or name[:1] != "_"
                    )
        elif kind.__module__ in self.units:
            self.waiting += (kind, *getattr(value, "__dict__", {}).values())
        elif callable(value):
            self.waiting.append(getattr(value, "__wrapped__", None))

    def visit_function(self, function: FunctionType) -> None:
        self.waiting.append(getattr(function, "__wrapped__", None))
        self.waiting += (cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell))
        unit = self.units.get(function.__globals__.get("__name__", ""))
        if unit is None:
            return
        self.waiting += (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        # The rewritten code has constants of its own.
        codes = [*self.originals(unit.original).get(place_of(function.__code__), [])]
        names: dict[str, None] = {}
        literals: list[Any] = []
        for code in codes:
            names.update(dict.fromkeys(code.co_names))
            codes += (constant for constant in code.co_consts if type(constant) is CodeType)
            literals += literals_of(code)
        for literal in literals:
            if type(literal) in (str, bytes) and literal in unit.patterns:
                self.keep_pattern(literal, 0)
            elif type(literal) is not str or not (
                literal in unit.messages or literal == function.__doc__ or "<locals>" in literal
            ):
                self.waiting.append(literal)
        imported = [sys.modules[name] for name in names if name in sys.modules and name not in function.__globals__]
        holders = [function.__globals__, *({"": module} for module in imported)]
        for holder in holders:
            for value in (holder[name] for name in ("", *names) if name in holder):
                if isinstance(value, ModuleType):
                    holders += [vars(value)] * all(vars(value) is not other for other in holders)
                else:
                    self.waiting.append(value)
