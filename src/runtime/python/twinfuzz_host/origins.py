"""Whose code a module is, and so what is done to it."""

from __future__ import annotations

import functools
import os
from enum import Enum

STANDARD_FOLDER = os.path.join(os.path.realpath(os.path.dirname(os.__file__)), "")
LIBRARY_FOLDERS = ("/site-packages/", "/dist-packages/")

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

    def __init__(self, named: list[str] | None) -> None:
        self.narrowed = named is not None
        self.named = list(named or ())

    def includes(self, module: str, path: str) -> bool:
        origin = origin_of(path)
        if origin is Origin.USER or is_under(module, self.named):
            return True
        return origin is Origin.LIBRARY and not self.narrowed and not is_under(module, INFRASTRUCTURE)

    def rewrites(self, module: str, path: str) -> bool:
        if self.includes(module, path):
            return True
        if origin_of(path) is Origin.STANDARD:
            return is_under(module, STANDARD_ALGORITHMS)
        return not is_under(module, INFRASTRUCTURE)
