"""Tables and defaults, which are computed on import, computed again in a call, where they can have mutants."""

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

from .origins import Origin, location_of, origin_of
from .snapshot import Snapshot

FLAT = (str, bytes, bytearray, int, float, set, frozenset, range, re.Pattern)
TABLES = (str, bytes, bytearray, list, tuple, set, frozenset, range, deque, Mapping, array.array, re.Pattern)
# Making a longer one for each mutant could take more time than a call is given.
MOST_ENTRIES = 16384
# What the code of `rewrite_data` calls to list a table.
LIST_TABLE = "__twinfuzz_table"


def is_table(value: Any) -> bool:
    """An empty one is a cache or a registry."""
    if issubclass(type(value), (type, Enum)):
        return False
    if issubclass(type(value), TABLES):
        return bool(value)
    kind = type(value)
    if kind in (functools.partial, FunctionType):
        return kind is not FunctionType or bool(value.__closure__) and is_users(value.__module__)
    return dataclasses.is_dataclass(kind) or kind.__name__ == "ndarray" or is_users(kind.__module__)


def is_users(module: str) -> bool:
    path = location_of(sys.modules.get(module))
    return path is not None and origin_of(path) is Origin.USER


def parts_of(value: Any) -> list[Any]:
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
    """By content, even where `==` goes by identity."""
    waiting, seen = [(first, second)], {}
    while waiting:
        a, b = pair = waiting.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen[id(a), id(b)] = pair
        if type(a) is not type(b) or isinstance(a, (type, Enum)):
            return False
        if isinstance(a, FLAT):
            if a != b and (a == a or b == b):
                return False
            continue
        left, right = parts_of(a), parts_of(b)
        if len(left) != len(right):
            return False
        waiting += zip(left, right)
    return True


def own_decimal_context() -> Any:
    """Code that fills a table may set the precision as it was on import."""
    decimal = sys.modules.get("_decimal")
    return decimal.localcontext() if decimal else contextlib.nullcontext()


class Rehearsal(Enum):
    """What came of making a table again."""

    SAME = "same"
    DIFFERENT = "different"
    # It changes, or may change, more than the table.
    UNSAFE = "unsafe"


class Table:
    """`enter` and `give_up` each hit a probe. Without `make`, the first already stands for a gap."""

    def __init__(
        self, real: Any, make: Callable[[], Any] | None, enter: Callable[[], None], give_up: Callable[[], None]
    ):
        self.real = self.value = real
        self.make, self.enter, self.give_up = make, enter, give_up

    def read(self) -> Any:
        """Each mutant has a process of its own, so it is made once. The real value stays if that is the same."""
        self.enter()
        make, self.make = self.make, None
        if make is None:
            return self.value
        rehearsal = twinfuzz_native.unobserved(self.rehearse, (make,))
        if rehearsal is Rehearsal.SAME:
            with own_decimal_context():
                made = make()
            if not twinfuzz_native.unobserved(is_same, (made, self.real)):
                self.value = made
        elif rehearsal is Rehearsal.UNSAFE or self.is_data():
            self.give_up()
        return self.value

    def rehearse(self, make: Callable[[], Any]) -> Rehearsal:
        """Makes it without mutants, and undoes whatever else that does."""
        snapshot = Snapshot([make])
        if not snapshot.is_complete:
            return Rehearsal.UNSAFE
        try:
            with own_decimal_context():
                is_short = not isinstance(self.real, Sized) or len(self.real) <= MOST_ENTRIES
                is_alike = is_short and is_same(make(), self.real)
        except Exception:
            is_alike = False
        if snapshot.restore():
            return Rehearsal.UNSAFE
        return Rehearsal.SAME if is_alike else Rehearsal.DIFFERENT

    def is_data(self) -> bool:
        """An object may have state, and the functions and classes in a registry have mutants of their own."""
        is_registry = isinstance(self.real, (Mapping, list)) and any(map(callable, parts_of(self.real)))
        return (isinstance(self.real, TABLES) or type(self.real).__name__ == "ndarray") and not is_registry


class Default:
    """Stands for a parameter's default, since a function cannot tell that from an equal argument."""

    def __init__(self, real: Any, make: Callable[[], Any]) -> None:
        self.real, self.make = real, make

    def __repr__(self) -> str:
        return repr(self.real)

    def value(self) -> Any:
        """The real one, unless a mutant changes it. What it was computed from may have changed since."""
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
        return value.real if type(value) is Default else value

    inspect.Parameter.default = property(default)  # type: ignore[method-assign, assignment]


class Remaker:
    """Rewritten code holds it as a constant."""

    default = Default

    def __init__(self) -> None:
        # By the identity of the real value, so that no import, alias or instance hides it.
        self.tables: dict[int, Table] = {}
        # Upstream may share a library with the port.
        self.is_for_port = False

    def list_tables(self, code: CodeType, module: ModuleType) -> None:
        def list_table(find: Callable[[], Any], *functions: Any) -> None:
            try:
                real = find()
            except (NameError, AttributeError):
                return
            if is_table(real):
                self.tables.setdefault(id(real), Table(real, *functions))

        exec(code, vars(module), {LIST_TABLE: list_table})

    def read(self, value: Any) -> Any:
        table = self.tables.get(id(value))
        return table.read() if table and self.is_for_port else value

    def given(self, argument: Any) -> Any:
        if type(argument) is not Default:
            return argument
        return argument.value() if self.is_for_port else argument.real


REMAKER = Remaker()
