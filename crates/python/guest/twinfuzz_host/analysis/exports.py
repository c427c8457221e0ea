"""Lists what a module offers to code outside it, under the names by which that code knows it."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import inspect
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from ..importing.target import member_or_submodule, wrapped_in_closure
from ..origins import location_of


def exports(root: ModuleType) -> dict[str, Any]:
    """Gives the public functions and classes of a module, and those of the submodules that it offers.

    One that has several paths is listed under the shortest ones.
    """
    found: dict[str, Any] = {}
    modules = [("", root)]
    for prefix, module in modules:
        nearer = [value for name, value in found.items() if name.count(".") < prefix.count(".")]
        for name, value in public_names(module):
            if not isinstance(value, ModuleType):
                if (isinstance(value, type) or is_function(value)) and not any(value is it for it in nearer):
                    found[prefix + name] = value
            elif is_inside(value.__name__, root) and all(value is not known for _, known in modules):
                modules.append((f"{prefix}{name}.", value))
    return found


def public_names(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """Yields what `__all__` lists. Without that, it yields the module's own names that have no underscore in front."""
    listed = getattr(module, "__all__", None)
    if listed is not None:
        order = {name: index for index, name in enumerate(vars(module))}
        for name in sorted(listed, key=lambda name: order.get(name, len(order))):
            yield name, member_or_submodule(module, name)
        return
    submodules = imported_submodules(module)
    for name, value in list(vars(module).items()):
        if not name.startswith("_") and (name in submodules or is_own(module, name, value)):
            yield name, value


def imported_submodules(package: ModuleType) -> set[str]:
    """Names what a package imports as `from . import name`. Other imports leave submodules in it only by the way."""
    names: set[str] = set()
    with contextlib.suppress(OSError, TypeError, SyntaxError, RecursionError):
        for node in ast.walk(ast.parse(inspect.getsource(package))) if hasattr(package, "__path__") else ():
            if isinstance(node, ast.ImportFrom) and (node.level, node.module) in ((1, None), (0, package.__name__)):
                names.update(alias.asname or alias.name for alias in node.names)
    return names


def is_function(value: Any) -> bool:
    if isinstance(value, functools.partial):
        return True
    return callable(value) and not isinstance(value, type) and inspect.isroutine(inspect.unwrap(value))


def is_inside(name: str, module: ModuleType) -> bool:
    return name == module.__name__ or name.startswith(f"{module.__name__}.")


def is_own(module: ModuleType, name: str, value: Any) -> bool:
    """Whether a function or class is defined in the module or below it, and not merely imported."""
    if not isinstance(value, type) and not is_function(value):
        return False
    # Nothing tells where a partial function was made.
    if isinstance(value, functools.partial):
        return True
    is_compiled = not (location_of(module) or "").endswith(".py")
    home = getattr(value, "__module__", None) or module.__name__
    # pyo3 says that its classes are built in, unless it is told their module.
    is_of_pyo3 = isinstance(value, type) and home == "builtins" and value.__name__ not in vars(builtins)
    return is_compiled or is_of_pyo3 or is_inside(home, module) or wrapped_in_closure(value, name) is not None
