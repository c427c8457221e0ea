"""Names a function or class as a target, by which another process can import the very same thing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Union

from .report import Error

Target = Union[str, "os.PathLike[str]", Callable[..., Any], ModuleType]


def word_for(target: Target) -> str:
    __tracebackhide__ = True
    if isinstance(target, (str, os.PathLike)):
        return os.fspath(target)
    if isinstance(target, ModuleType):
        return place_of(target)
    for module, name in names_of(target):
        found: object = module
        for part in name.split("."):
            found = getattr(found, part, None)
        # A wrapper has the name of what it wraps, and that must not be compared in its place.
        if found == target:
            return f"{place_of(module)}:{name}"
    raise Error(
        f"{target!r} cannot be imported by name, and each side runs in another process. "
        'Define it at the top level of a module, or write its target as "FILE:FUNCTION"'
    )


def names_of(function: Callable[..., Any]) -> Iterator[tuple[ModuleType, str]]:
    """Yields the names that a function may have: its own, and those that a module has assigned it to."""
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    if home is not None:
        yield home, getattr(function, "__qualname__", "")
    for module in [home, *sys.modules.values()]:
        if isinstance(module, ModuleType):
            yield from ((module, name) for name, value in list(vars(module).items()) if value is function)


def place_of(module: ModuleType) -> str:
    """Gives the user's modules by their files, since pytest may have imported them under names of its own."""
    __tracebackhide__ = True
    if module.__name__ == "__main__":
        raise Error("each side is imported in another process, which would run this script again: move it to a module")
    path = Path(getattr(module, "__file__", None) or "").absolute()
    is_installed = "site-packages" in path.parts or path.is_relative_to(Path(sys.base_prefix, sys.platlibdir))
    if path.suffix != ".py" or is_installed:
        return module.__name__
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
