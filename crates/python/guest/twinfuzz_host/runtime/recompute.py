"""Computes tables and defaults again inside a call, where their mutants can be on.

`rewriting/data.py` makes a function for each. Running it must change nothing else, or the port would no longer be the
port. So a table is first made in a dry run, without mutants and under a `Snapshot`. If that has a side effect, or gives
another value than the import did, the table is left alone and may become a gap.
"""

from __future__ import annotations

import array
import contextlib
import dataclasses
import functools
import inspect
import re
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sized
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import twinfuzz_native

from ..isolation.snapshot import Snapshot
from ..origins import ModuleOrigin, location_of, origin_of

# Values of these types hold no objects that go by identity, so `==` compares their content.
FLAT = (str, bytes, bytearray, int, float, set, frozenset, range, re.Pattern)
TABLES = (str, bytes, bytearray, list, tuple, set, frozenset, range, deque, Mapping, array.array, re.Pattern)
# Making a longer table for each mutant could take more time than a call is given.
MAX_ENTRIES = 16384
# The code from `rewriting/data.py` registers a table by calling this name.
LIST_TABLE = "__twinfuzz_table"


def is_table(value: Any) -> bool:
    """Whether a value is data that is worth mutating. An empty collection is a cache or a registry instead."""
    if issubclass(type(value), (type, Enum)):
        return False
    if issubclass(type(value), TABLES):
        return bool(value)
    cls = type(value)
    if cls is functools.partial:
        return True
    if cls is FunctionType:
        return bool(value.__closure__) and is_users_module_name(value.__module__)
    return dataclasses.is_dataclass(cls) or cls.__name__ == "ndarray" or is_users_module_name(cls.__module__)


def is_users_module_name(module: str) -> bool:
    path = location_of(sys.modules.get(module))
    return path is not None and origin_of(path) is ModuleOrigin.USER


def comparable_parts(value: Any) -> list[Any]:
    """Gives the objects that make up a value. For an instance, those are what pickling would save."""
    if isinstance(value, (list, tuple, deque)):
        return list(value)
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__.co_firstlineno, value.__defaults__, *cells]
    try:
        return list(value.__reduce_ex__(2)[1:3])
    except TypeError:
        return []


def is_same(first: Any, second: Any) -> bool:
    """Compares two values by content, even where `==` goes by identity. NaN is the same as NaN."""
    worklist, seen = [(first, second)], {}
    while worklist:
        a, b = pair = worklist.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen[id(a), id(b)] = pair
        if type(a) is not type(b) or isinstance(a, (type, Enum)):
            return False
        if isinstance(a, FLAT):
            if a != b and (a == a or b == b):
                return False
            continue
        left, right = comparable_parts(a), comparable_parts(b)
        if len(left) != len(right):
            return False
        worklist += zip(left, right)
    return True


def own_decimal_context() -> Any:
    """Shields the call's decimal context from a table's code, which may set the precision as it did on import."""
    decimal = sys.modules.get("_decimal")
    return decimal.localcontext() if decimal else contextlib.nullcontext()


class DryRun(Enum):
    """What came of making a table again without mutants."""

    SAME = "same"
    DIFFERENT = "different"
    # It changes, or may change, more than the table.
    UNSAFE = "unsafe"


class RecomputedTable:
    """A table, with the function that makes it again.

    `enter` and `give_up` each hit a probe, and the second marks a gap. If there is no `make`, the first already does.
    """

    def __init__(
        self,
        real: Any,
        make: Callable[[], Any] | None,
        enter: Callable[[], None],
        give_up: Callable[[], None],
        is_inert: bool,
    ):
        # Whether `make` only collects literals and names, as in a registry of functions.
        self.is_inert = is_inert
        self.real = self.value = real
        self.make, self.enter, self.give_up = make, enter, give_up

    def read(self) -> Any:
        """Gives the table as the active mutant makes it, or the real object if that is the same.

        Each mutant has a process of its own, so the table is made at most once.
        """
        self.enter()
        make, self.make = self.make, None
        if make is None:
            return self.value
        result = twinfuzz_native.unobserved(self.dry_run, (make,))
        if result is DryRun.SAME:
            with own_decimal_context():
                made = make()
            if not twinfuzz_native.unobserved(is_same, (made, self.real)):
                self.value = made
        elif result is DryRun.UNSAFE or self.is_data():
            self.give_up()
        return self.value

    def dry_run(self, make: Callable[[], Any]) -> DryRun:
        """Makes the table without mutants, and undoes whatever else that does."""
        # What an inert table holds is never run, so it does not matter what that could change or use up.
        snapshot = Snapshot([] if self.is_inert else [make])
        if not snapshot.is_complete:
            return DryRun.UNSAFE
        try:
            with own_decimal_context():
                is_short = not isinstance(self.real, Sized) or len(self.real) <= MAX_ENTRIES
                is_alike = is_short and is_same(make(), self.real)
        except Exception:
            is_alike = False
        if snapshot.restore():
            return DryRun.UNSAFE
        return DryRun.SAME if is_alike else DryRun.DIFFERENT

    def is_data(self) -> bool:
        """Whether failing to recompute it is a gap.

        It is not for an object, which may have state, nor for a registry, whose functions and classes have mutants of
        their own.
        """
        is_registry = isinstance(self.real, (Mapping, list)) and any(map(callable, comparable_parts(self.real)))
        return (isinstance(self.real, TABLES) or type(self.real).__name__ == "ndarray") and not is_registry


class RecomputedDefault:
    """Stands in for a parameter's default, since a function cannot otherwise tell that from an equal argument."""

    def __init__(self, real: Any, make: Callable[[], Any]) -> None:
        self.real, self.make = real, make

    def __repr__(self) -> str:
        return repr(self.real)

    def value(self) -> Any:
        """Gives the real default, unless a mutant changes it.

        What it is computed from may have changed since the import. A new value counts only if, without the mutant, the
        old one comes out.
        """
        try:
            made = self.make()
        except Exception:
            if twinfuzz_native.unobserved(self.is_unchanged, ()):
                raise
            return self.real
        if made is self.real or is_same(made, self.real) or not twinfuzz_native.unobserved(self.is_unchanged, ()):
            return self.real
        return made

    def is_unchanged(self) -> bool:
        with contextlib.suppress(Exception):
            return is_same(self.make(), self.real)
        return False


def hide_defaults() -> None:
    """Makes `inspect` show the real defaults, since a decorator may compute with them."""
    shown: Any = inspect.Parameter.default

    def default(parameter: inspect.Parameter) -> Any:
        value = shown.fget(parameter)
        return value.real if type(value) is RecomputedDefault else value

    inspect.Parameter.default = property(default)  # type: ignore[method-assign, assignment]


class Recomputer:
    """Rewritten code holds the one instance as a constant."""

    default = RecomputedDefault

    def __init__(self) -> None:
        # Tables go by the id of their real value, so that no import, alias or instance hides one.
        self.tables: dict[int, RecomputedTable] = {}
        # Upstream may share a mutated library with the port, and must then get the real values.
        self.is_for_port = False

    def list_tables(self, code: CodeType, module: ModuleType) -> None:
        """Runs the code that registers a loaded module's tables."""

        def list_table(find: Callable[[], Any], make: Any, enter: Any, give_up: Any, is_inert: bool) -> None:
            try:
                real = find()
            except (NameError, AttributeError):
                return
            if is_table(real):
                self.tables.setdefault(id(real), RecomputedTable(real, make, enter, give_up, is_inert))

        exec(code, vars(module), {LIST_TABLE: list_table})

    def read(self, value: Any) -> Any:
        """Gives the recomputed table for a value that is one, and any other value as it is."""
        table = self.tables.get(id(value))
        return table.read() if table and self.is_for_port else value

    def given(self, argument: Any) -> Any:
        """Unwraps an argument that was left to its default."""
        if type(argument) is not RecomputedDefault:
            return argument
        return argument.value() if self.is_for_port else argument.real


RECOMPUTER = Recomputer()
