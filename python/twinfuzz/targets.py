"""Names a function or class as a target, by which another process can import the very same thing."""

from __future__ import annotations

import functools
import inspect
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Union

from . import identity
from .process import import_path
from .report import Error

Target = Union[str, "os.PathLike[str]", Callable[..., Any], property, ModuleType]
# A module's variables.
Namespace = dict[str, Any]

ADVICE = 'Give one that a module defines, or write its target as "FILE:FUNCTION"'


def word_for(target: Target) -> str:
    __tracebackhide__ = True
    if isinstance(target, (str, os.PathLike)):
        return os.fspath(target)
    if isinstance(target, ModuleType):
        return place_of(vars(target))
    for namespace, name in names_of(target):
        first, *rest = name.split(".")
        found = namespace.get(first)
        for part in rest:
            found = getattr(found, part, None)
        # A wrapper has the name of what it wraps, and that must not be compared in its place.
        if found is target or (inspect.ismethod(target) and found == target):
            word = f"{place_of(namespace)}:{name}"
            if identity.describe(target) != imported_anew(namespace["__name__"], root_of(namespace), name):
                raise Error(f"{word} is another function in a new process, where each side runs. {ADVICE}")
            return word
    raise Error(f"{target!r} cannot be imported by name, and each side runs in another process. {ADVICE}")


def names_of(target: Any) -> Iterator[tuple[Namespace, str]]:
    """Yields the names that a function may have: its own, and those that a module has assigned it to."""
    function: Any = target.fget if isinstance(target, property) else target
    name = getattr(function, "__qualname__", "")
    home = function
    if inspect.ismethod(function) and isinstance(function.__self__, type):
        home, name = function.__self__, f"{function.__self__.__qualname__}.{function.__name__}"
    modules = [sys.modules.get(getattr(home, "__module__", None) or ""), *sys.modules.values()]
    namespaces = [vars(module) for module in modules if isinstance(module, ModuleType)]
    # pytest gives each conftest.py the same name, so only the function knows its module.
    namespaces.insert(1, getattr(inspect.unwrap(function), "__globals__", {}))
    yield from ((namespace, name) for namespace in namespaces[:2])
    for namespace in namespaces:
        yield from ((namespace, name) for name, value in list(namespace.items()) if value is target)


def place_of(namespace: Namespace) -> str:
    """Gives the user's modules by their files, since pytest may have imported them under names of its own."""
    __tracebackhide__ = True
    if namespace["__name__"] == "__main__":
        raise Error("each side is imported in another process, which would run this script again: move it to a module")
    path = Path(namespace.get("__file__") or "").absolute()
    is_installed = "site-packages" in path.parts or path.is_relative_to(Path(sys.base_prefix, sys.platlibdir))
    if path.suffix != ".py" or is_installed:
        return str(namespace["__name__"])
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def root_of(namespace: Namespace) -> Path:
    """Gives the folder from which a module can be imported by its name."""
    path = Path(namespace.get("__file__") or "builtin").absolute()
    depth: int = namespace["__name__"].count(".") + (path.stem == "__init__")
    return path.parents[min(depth, len(path.parents) - 1)]


@functools.cache
def imported_anew(module: str, root: Path, name: str) -> str:
    """Describes what a new process finds under a name. A fixture may have bound it to something else in this one."""
    __tracebackhide__ = True
    command = [sys.executable, "-B", identity.__file__, str(root), module, name]
    environment = {**os.environ, "PYTHONPATH": import_path()}
    ended = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if identity.MARK not in ended.stdout:
        reason = ended.stderr.strip().rpartition("\n")[2]
        raise Error(f"`{module}` cannot be imported in a new process, where each side runs: {reason}")
    return ended.stdout.rpartition(identity.MARK)[2].strip()
