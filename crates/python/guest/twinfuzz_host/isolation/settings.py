"""Keeps a side's changes to the interpreter, and to the modules that both sides share, from the other side.

Otherwise a port that forgot upstream's `getcontext().prec = 6` would get it for nothing, and agree. Only the settings
that a side's code names are swapped when the sides take turns, so most pairs pay nothing.
"""

from __future__ import annotations

import ast
import contextlib
import contextvars
import importlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ..introspection import UNSET
from ..syntax import survey
from ..syntax.nodes import dotted_name

Loaded = TypeVar("Loaded")


class Setting(NamedTuple):
    """One piece of shared state, as a way to read it and a way to write it."""

    get: Callable[[], Any]
    set: Callable[[Any], object]
    # Gives the value that the other side keeps, where `get` gives an object that is changed in place.
    copy: Callable[[], Any] | None = None


def decimal_context(decimal: Any) -> Setting:
    # The first `getcontext` fixes the context, which the side may yet want to change through `DefaultContext`.
    return Setting(
        decimal.getcontext, decimal.setcontext, lambda: contextvars.copy_context().run(decimal.getcontext).copy()
    )


def warning_filters(warnings: Any) -> Setting:
    def set_filters(filters: list[object]) -> None:
        warnings.resetwarnings()
        warnings.filters.extend(filters)

    return Setting(lambda: warnings.filters[:], set_filters)


def environment(_: object) -> Setting:
    # Reading it through `os.environ` would take longer than most calls.
    variables: dict[bytes, bytes] = vars(os.environ)["_data"]

    def set_variables(wanted: dict[bytes, bytes]) -> None:
        for name in {name for name, _ in variables.items() ^ wanted.items()}:
            if name in wanted:
                os.environb[name] = wanted[name]
            else:
                del os.environb[name]
            if name == b"TZ":
                time.tzset()

    return Setting(variables.copy, set_variables)


def locale_setting(locale: Any) -> Setting:
    return Setting(lambda: locale.setlocale(locale.LC_ALL), lambda name: locale.setlocale(locale.LC_ALL, name))


def through_functions(getter: str, setter: str) -> Callable[[Any], Setting]:
    return lambda module: Setting(getattr(module, getter), getattr(module, setter))


# The settings that are changed through functions. A key lists the names that betray a change, and its value is a module
# and what makes the setting from that module.
KNOWN: dict[str, tuple[str, Callable[[Any], Setting]]] = {
    "getcontext setcontext DefaultContext": ("decimal", decimal_context),
    "simplefilter filterwarnings resetwarnings": ("warnings", warning_filters),
    "os.environ os.environb": ("os", environment),
    "chdir": ("os", through_functions("getcwd", "chdir")),
    "setlocale": ("locale", locale_setting),
    "setrecursionlimit": ("sys", through_functions("getrecursionlimit", "setrecursionlimit")),
    "set_int_max_str_digits": ("sys", through_functions("get_int_max_str_digits", "set_int_max_str_digits")),
    "setfirstweekday": ("calendar", through_functions("firstweekday", "setfirstweekday")),
    "field_size_limit": ("csv", through_functions("field_size_limit", "field_size_limit")),
    "seterr": ("numpy", lambda numpy: Setting(numpy.geterr, lambda state: numpy.seterr(**state))),
}
KNOWN_BY_NAME = {name: names for names in KNOWN for name in names.split()}
# `importing/namespace.py` swaps these itself.
IMPORT_STATE = ("sys.path", "sys.modules", "sys.path_importer_cache")


def changed_paths(tree: ast.Module) -> Iterator[str]:
    """Yields the dotted names that the module assigns to, or whose contents it changes."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            yield dotted_name(node if isinstance(node, ast.Attribute) else node.value)
        elif isinstance(node, ast.Attribute) and node.attr in survey.CHANGING_METHODS:
            yield dotted_name(node.value)
        elif isinstance(node, ast.Call) and dotted_name(node.func) == "setattr" and len(node.args) > 1:
            yield f"{dotted_name(node.args[0])}.{getattr(node.args[1], 'value', '')}"


def settings_changed_by(tree: ast.Module) -> list[str]:
    """Lists the settings that a module may change.

    Each is a key of `KNOWN`, or the full name of something that it imports and changes.
    """
    imported: dict[str, str] = {}
    used: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.update((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)
            used += (alias.name for alias in node.names)
        elif isinstance(node, (ast.Attribute, ast.Name)):
            used.append(node.attr if isinstance(node, ast.Attribute) else node.id)
    found = {KNOWN_BY_NAME[name] for name in used if name in KNOWN_BY_NAME}
    for path in changed_paths(tree):
        first, dot, rest = path.partition(".")
        full = imported.get(first, "") + dot + rest
        if first in imported and "." in full and full not in IMPORT_STATE:
            found.add(KNOWN_BY_NAME.get(full, full))
    return sorted(found)


def attribute(path: str) -> Setting:
    """Makes a setting of an attribute of a module, or of an object in one. A collection's contents are part of it."""
    import pkgutil

    owner, _, name = path.rpartition(".")
    holder = pkgutil.resolve_name(owner)

    def find() -> Any:
        return vars(holder).get(name, UNSET) if isinstance(holder, type) else getattr(holder, name, UNSET)

    def get() -> tuple[Any, Any]:
        value = find()
        return value, value.copy() if isinstance(value, (dict, list, set)) else None

    def put(state: tuple[Any, Any]) -> None:
        value, contents = state
        if value is UNSET and find() is not UNSET:
            delattr(holder, name)
        elif find() is not value:
            setattr(holder, name, value)
        if contents is not None:
            value.clear()
            (value.extend if isinstance(value, list) else value.update)(contents)

    return Setting(get, put)


class Settings:
    """The settings that one side may change."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.guarded: list[Setting] = []
        # The value of each that is not in force: the other sides' while this one is active, else its own.
        self.aside: list[Any] = []

    def guard(self, names: Iterable[str], is_shared: Callable[[str], bool]) -> None:
        """Remembers the present values for the other side.

        Call it while this side is active, before the code that may change them runs.
        """
        for name in names:
            if name in self.names:
                continue
            self.names.add(name)
            # What does not exist here, such as a module for another platform, cannot be changed either.
            with contextlib.suppress(ImportError, AttributeError, ValueError):
                if name in KNOWN:
                    module, make = KNOWN[name]
                    self.add(make(importlib.import_module(module)))
                elif is_shared(name.partition(".")[0]):
                    self.add(attribute(name))

    def add(self, setting: Setting) -> None:
        self.keep(setting, (setting.copy or setting.get)())

    def keep(self, setting: Setting, for_others: Any) -> None:
        self.guarded.append(setting)
        self.aside.append(for_others)

    def run_import(self, load: Callable[[], Loaded]) -> Loaded:
        """Loads the side with no context variable set, as in a new interpreter, and then keeps those that it set."""
        context = contextvars.Context()
        loaded = context.run(load)
        # Reading a setting may be what creates it.
        for setting in self.guarded:
            context.run(setting.get)
        for variable, value in context.items():
            variable.set(value)
        return loaded

    def swap(self) -> None:
        """Exchanges the values in force with those set aside.

        Call it when the side becomes active, and when it ceases to be.
        """
        in_force = [setting.get() for setting in self.guarded]
        # Where two cover the same thing, the first has the value from before any change.
        for setting, value in zip(reversed(self.guarded), reversed(self.aside)):
            setting.set(value)
        self.aside = in_force
