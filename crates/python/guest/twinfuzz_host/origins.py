"""Whose code a module is, and so what is done to it."""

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
# Libraries that a port stands on as it stands on the language.
INFRASTRUCTURE = (
    "_distutils_hack _pytest _virtualenv annotated_types attr attrs beartype cffi cython hypothesis jax llvmlite "
    "matplotlib msgspec mypy_extensions numba numpy pandas pip pkg_resources pluggy polars pyarrow pydantic "
    "pydantic_core pytest scipy setuptools six sklearn tensorflow torch typeguard typing_extensions typing_inspection"
).split()


class Origin(Enum):
    USER = "user"
    LIBRARY = "library"
    STANDARD = "standard"


@functools.cache
def origin_of(path: str) -> Origin:
    real = os.path.join(os.path.realpath(path), "")
    if any(folder in real for folder in LIBRARY_FOLDERS):
        return Origin.LIBRARY
    return Origin.STANDARD if real.startswith(STANDARD_FOLDER) else Origin.USER


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_under(module: str, packages: list[str]) -> bool:
    return any(module == package or module.startswith(package + ".") for package in packages)


def location_of(module: object) -> str | None:
    """Its file, or the folder of a namespace package. A lazy module is not woken."""
    try:
        attributes = object.__getattribute__(module, "__dict__")
        location = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)
    except (AttributeError, KeyError, TypeError):
        return None
    return location if isinstance(location, str) else None


class Scope:
    """Which modules one side rewrites, and which of those it answers for."""

    def __init__(self, given: list[str] | None, direct: list[str]) -> None:
        # What the manifest names. With `None`, the libraries in `direct` are in scope.
        self.given = given
        # Those, and the modules that hold the target.
        self.named = list(given or ())
        # The packages that hold the target.
        self.holders: set[str] = set()
        # The packages that the user's own code uses.
        self.direct = set(direct)

    def add_holder(self, module: str) -> None:
        self.named.append(module)
        self.holders.add(package_of(module))
        self.direct.add(package_of(module))

    def named_standard(self) -> list[str]:
        """Those of `named` that the user's own modules do not account for."""
        places = ((name, location_of(sys.modules.get(name))) for name in self.named)
        return [name for name, path in places if path is None or origin_of(path) is Origin.STANDARD]

    def includes(self, module: str, path: str) -> bool:
        origin = origin_of(path)
        if origin is Origin.USER or is_under(module, self.named):
            return True
        if origin is Origin.STANDARD or self.given is not None or is_under(module, INFRASTRUCTURE):
            return False
        # A library may keep a part of itself beside it, as `yaml` does `_yaml`.
        return bool({package_of(module), package_of(module).lstrip("_")} & self.direct)

    def rewrites(self, module: str, path: str) -> bool:
        if self.includes(module, path):
            return True
        if origin_of(path) is Origin.STANDARD:
            return is_under(module, STANDARD_ALGORITHMS)
        return not is_under(module, INFRASTRUCTURE)

    def library_of(self, module: str, path: str) -> str | None:
        """As `scope` names it. `None` for the user's own code, and for the library that holds the target."""
        if origin_of(path) is Origin.USER or package_of(module) in self.holders:
            return None
        return next((name for name in self.given or () if is_under(module, [name])), package_of(module))
