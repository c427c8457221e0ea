"""Decides which modules each side loads for itself, and which the sides must share.

A side that configures a library must not do so for the other, so a pure-Python library is loaded once for each. One
with compiled parts cannot be loaded twice. It is shared, with the libraries whose objects it holds.
"""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from types import FunctionType, ModuleType

from ..errors import GUEST_FOLDER
from ..origins import COMPILED, INFRASTRUCTURE, ModuleOrigin, location_of, origin_of, package_of

# Modules that Python loads before any of the user's code, which therefore cannot shadow them.
AT_START: set[str] = set()


@functools.cache
def is_pure(location: str) -> bool:
    """Whether the module or package there has no compiled part."""
    folder = os.path.dirname(location) if os.path.basename(location).startswith("__init__.") else location
    files = [location, *(name for _, _, names in os.walk(folder) for name in names)]
    return not any(name.endswith(COMPILED) for name in files)


def is_users_module(name: str, module: object) -> bool:
    """Whether a loaded module is the user's own code, and so belongs to one side."""
    location = location_of(module)
    if location is None or name in AT_START or name == "twinfuzz_native":
        return False
    return origin_of(location) is ModuleOrigin.USER and not location.startswith(GUEST_FOLDER)


def locate(package: str) -> str | None:
    """Finds a package's file or folder without importing it."""
    if package in sys.modules:
        return location_of(sys.modules[package])
    spec = importlib.util.find_spec(package)
    if spec is None:
        return None
    return spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)


def is_pure_library(package: str) -> bool:
    location = None if package in AT_START or package in INFRASTRUCTURE else locate(package)
    return location is not None and origin_of(location) is ModuleOrigin.LIBRARY and is_pure(location)


def is_always_shared(package: str) -> bool:
    """Whether a package is standard, infrastructure or partly compiled."""
    location = locate(package)
    return not (location and origin_of(location) is ModuleOrigin.USER) and not is_pure_library(package)


def packages_held_by(module: object) -> set[str]:
    """Names the packages whose modules, classes or functions are among a module's globals."""
    found = set()
    for value in list(object.__getattribute__(module, "__dict__").values()):
        if issubclass(type(value), ModuleType):
            found.add(object.__getattribute__(value, "__dict__").get("__name__"))
        elif issubclass(type(value), (type, FunctionType)):
            found.add(getattr(value, "__module__", None))
    return {package_of(name) for name in found if isinstance(name, str)}


def private_libraries() -> set[str]:
    """Finds the loaded libraries that need not be shared: the pure ones that no shared library holds, however
    indirectly.
    """
    libraries: dict[str, list[object]] = {}
    for name, module in list(sys.modules.items()):
        location = location_of(module)
        if location and origin_of(location) is ModuleOrigin.LIBRARY:
            libraries.setdefault(package_of(name), []).append(module)
    private = {package for package in libraries if package in sys.modules and is_pure_library(package)}
    if not private:
        return private
    shared = [package for package in libraries if package not in private]
    for package in shared:
        held = private & {name for module in libraries[package] for name in packages_held_by(module)}
        private -= held
        shared += held
    return private
