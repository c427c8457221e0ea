"""Decides whose code a module is (the user's, a library's or Python's), and from that whether it is rewritten.

A rewritten module guides the search. One that is also in scope gets mutants, and its unreached code is a gap.
"""

from __future__ import annotations

import functools
import os
import sys
from enum import Enum
from importlib.machinery import EXTENSION_SUFFIXES

STANDARD_FOLDER = os.path.join(os.path.realpath(os.path.dirname(os.__file__)), "")
LIBRARY_FOLDERS = ("/site-packages/", "/dist-packages/")
COMPILED = tuple(EXTENSION_SUFFIXES)

# The standard modules whose branches depend on their input, and so guide the search.
STANDARD_ALGORITHMS = (
    "_markupbase _pydatetime _strptime base64 calendar colorsys configparser csv difflib email encodings.idna "
    "encodings.punycode fnmatch fractions genericpath getopt graphlib heapq html http.cookies ipaddress mimetypes "
    "netrc ntpath pathlib plistlib posixpath pprint quopri shlex statistics string stringprep textwrap tomllib "
    "urllib.parse uuid"
).split()
# A port relies on these libraries as it does on the language, so they are rewritten only if `scope` names them.
INFRASTRUCTURE = (
    "_distutils_hack _pytest _virtualenv annotated_types attr attrs beartype cffi cython hypothesis jax llvmlite "
    "matplotlib msgspec mypy_extensions numba numpy pandas pip pkg_resources pluggy polars pyarrow pydantic "
    "pydantic_core pytest scipy setuptools six sklearn tensorflow torch typeguard typing_extensions typing_inspection"
).split()


class ModuleOrigin(Enum):
    USER = "user"
    LIBRARY = "library"
    STANDARD = "standard"


@functools.cache
def origin_of(path: str) -> ModuleOrigin:
    real = os.path.join(os.path.realpath(path), "")
    if any(folder in real for folder in LIBRARY_FOLDERS):
        return ModuleOrigin.LIBRARY
    return ModuleOrigin.STANDARD if real.startswith(STANDARD_FOLDER) else ModuleOrigin.USER


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_under(module: str, packages: list[str]) -> bool:
    return any(module == package or module.startswith(package + ".") for package in packages)


def location_of(module: object) -> str | None:
    """Gives a module's file, or the folder of a namespace package. It does not trigger the loading of a lazy module."""
    try:
        attributes = object.__getattribute__(module, "__dict__")
        location = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)
    except (AttributeError, KeyError, TypeError):
        return None
    return location if isinstance(location, str) else None


class Scope:
    """Tells which modules one side rewrites, and which of those are in scope."""

    def __init__(self, given: list[str] | None, direct: list[str]) -> None:
        # The manifest's `scope`. If it has none, the libraries in `direct` are in scope.
        self.given = given
        # The modules in `given`, and those that hold the target.
        self.named = list(given or ())
        # The packages that hold the target.
        self.holders: set[str] = set()
        # The packages that the user's own code uses.
        self.direct = set(direct)

    def add_holder(self, module: str) -> None:
        """Puts a module that defines or exports the target in scope."""
        self.named.append(module)
        self.holders.add(package_of(module))
        self.direct.add(package_of(module))

    def named_standard(self) -> list[str]:
        """Gives the modules of `named` that are standard, or that have no file."""
        places = ((name, location_of(sys.modules.get(name))) for name in self.named)
        return [name for name, path in places if path is None or origin_of(path) is ModuleOrigin.STANDARD]

    def includes(self, module: str, path: str) -> bool:
        """Whether the module is in scope."""
        origin = origin_of(path)
        if origin is ModuleOrigin.USER or is_under(module, self.named):
            return True
        if origin is ModuleOrigin.STANDARD or self.given is not None or is_under(module, INFRASTRUCTURE):
            return False
        # A library may keep a part of itself beside it, as `yaml` does `_yaml`.
        return bool({package_of(module), package_of(module).lstrip("_")} & self.direct)

    def rewrites(self, module: str, path: str) -> bool:
        """Whether the module is instrumented, be it only to guide the search."""
        if self.includes(module, path):
            return True
        if origin_of(path) is ModuleOrigin.STANDARD:
            return is_under(module, STANDARD_ALGORITHMS)
        return not is_under(module, INFRASTRUCTURE)

    def library_of(self, module: str, path: str) -> str | None:
        """Names a module's library as `scope` would. The user's code and the target's own library give `None`."""
        if origin_of(path) is ModuleOrigin.USER or package_of(module) in self.holders:
            return None
        return next((name for name in self.given or () if is_under(module, [name])), package_of(module))
