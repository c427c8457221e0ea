"""Mines a fuzzing dictionary from a function: the constants and regular expressions that it can lead to.

It walks breadth first from the function to what it names, so the nearest constants are kept if there are too many.
"""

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

from ..importing.namespace import ImportNamespace
from ..introspection import code_key, codes_by_key
from ..patterns import translate
from ..runtime.recompute import RecomputedDefault

MAX_OBJECTS = 20_000
MAX_CONSTANTS = 2_000
MAX_TABLE = 512
MAX_LENGTH = 256
# A text of at least this many distinct characters may be a set of them, so its punctuation is kept one by one too.
MIN_ALPHABET = 3


def literals_of(code: CodeType) -> list[Any]:
    """Gives the literals of some code.

    Since Python 3.14, small integers are in the instructions and not among the constants.
    """
    instructions = dis.get_instructions(code) if "LOAD_SMALL_INT" in dis.opmap else ()
    return [
        *code.co_consts,
        *(instruction.argval for instruction in instructions if instruction.opname == "LOAD_SMALL_INT"),
    ]


class DictionaryMiner:
    """Constructing one does the whole walk. `constants` and `patterns` are dicts only to keep their order."""

    def __init__(self, namespace: ImportNamespace, *starts: object) -> None:
        # These are the side's rewritten modules, by name. The walk reads the code and classes of no others.
        self.units = {unit.module: namespace.rewritten(unit) for unit in namespace.all_units()}
        self.constants: dict[tuple[str, str], None] = {}
        self.patterns: dict[str, None] = {}
        self.originals = functools.cache(codes_by_key)
        # Each object is held, so that its id cannot be given to another.
        self.seen: dict[int, object] = {}
        self.worklist = deque(starts)
        while self.worklist and len(self.seen) < MAX_OBJECTS:
            value = self.worklist.popleft()
            if id(value) not in self.seen:
                self.seen[id(value)] = value
                # A proxy may raise on any access.
                with contextlib.suppress(Exception):
                    self.visit(value)

    def keep(self, value: Any) -> None:
        """Adds a constant as a kind and a text, which `constant` in `crates/python/src/frontend.rs` reads back."""
        cls = type(value)
        if cls is int and value.bit_length() <= MAX_LENGTH:
            entry = "int", str(value)
        elif cls is float and math.isfinite(value):
            entry = "float", repr(value)
        elif cls is bytes and 0 < len(value) <= MAX_LENGTH:
            entry = "bytes", value.decode("latin-1")
        elif cls is str and 0 < len(value) <= MAX_LENGTH and not re.search("[\ud800-\udfff]", value):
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
        cls = type(value)
        if cls in (int, float, str, bytes):
            self.keep(value)
            if cls is str and len(set(value)) == len(value) >= MIN_ALPHABET and not value.isalpha():
                self.worklist += (character for character in value if not character.isalnum())
        elif cls is re.Pattern:
            self.keep_pattern(value.pattern, value.flags)
        elif issubclass(cls, dict) or cls is MappingProxyType:
            self.worklist += itertools.chain.from_iterable(itertools.islice(value.items(), MAX_TABLE))
        elif issubclass(cls, (tuple, list, set, frozenset)):
            self.worklist += itertools.islice(value, MAX_TABLE)
        elif cls is RecomputedDefault:
            self.worklist.append(value.real)
        elif cls in (range, slice):
            self.worklist += (value.start, value.stop)
        elif cls is FunctionType:
            self.visit_function(value)
        elif issubclass(cls, enum.Enum):
            self.worklist += (value.name, value.value)
        elif cls in (MethodType, staticmethod, classmethod):
            self.worklist.append(value.__func__)
        elif cls in (property, functools.partial, functools.cached_property):
            self.worklist.append(value.fget if cls is property else value.func)
        elif cls.__module__ in ("decimal", "datetime", "fractions"):
            self.worklist.append(str(value))
        elif issubclass(cls, type):
            for base in value.__mro__:
                if base.__module__ in self.units:
                    self.worklist += (
                        member for name, member in vars(base).items() if callable(member) or name[:1] != "_"
                    )
        elif cls.__module__ in self.units:
            self.worklist += (cls, *getattr(value, "__dict__", {}).values())
        elif callable(value):
            self.worklist.append(getattr(value, "__wrapped__", None))

    def visit_function(self, function: FunctionType) -> None:
        self.worklist.append(getattr(function, "__wrapped__", None))
        self.worklist += (cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell))
        unit = self.units.get(function.__globals__.get("__name__", ""))
        if unit is None:
            return
        self.worklist += (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        # The original code is read, since the rewritten code also has the mutants' constants.
        codes = [*self.originals(unit.original).get(code_key(function.__code__), [])]
        names: dict[str, None] = {}
        literals: list[Any] = []
        for code in codes:
            names.update(dict.fromkeys(code.co_names))
            codes += (constant for constant in code.co_consts if type(constant) is CodeType)
            literals += literals_of(code)
        for literal in literals:
            if type(literal) in (str, bytes) and literal in unit.patterns:
                self.keep_pattern(literal, 0)
                continue
            is_prose = type(literal) is str and (
                literal in unit.messages or literal == function.__doc__ or "<locals>" in literal
            )
            if not is_prose:
                self.worklist.append(literal)
        self.visit_globals(function, list(names))

    def visit_globals(self, function: FunctionType, names: list[str]) -> None:
        """Looks `names` up in the function's globals, and in each module that it names or imports."""
        imported = [sys.modules[name] for name in names if name in sys.modules and name not in function.__globals__]
        # A module that the function imports is in no globals, so it gets a holder in which its name is empty.
        holders = [function.__globals__, *({"": module} for module in imported)]
        for holder in holders:
            for value in (holder[name] for name in ("", *names) if name in holder):
                if not isinstance(value, ModuleType):
                    self.worklist.append(value)
                elif all(vars(value) is not other for other in holders):
                    holders.append(vars(value))
