"""Keeps a side that is taken from a past revision to the files of that revision.

`PYTHONPATH` and editable installs lead to the working tree. If the old code imported today's modules through them, a
change in those would be on both sides, and could never show.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import NamedTuple

from ..origins import ModuleOrigin, origin_of


class Snapshot(NamedTuple):
    """A `twinfuzz_side::Snapshot`."""

    working_tree: str
    copy: str

    def then(self, path: str) -> str:
        """Gives the copy's path for one of the user's paths in the working tree, and any other path as it is."""
        real = os.path.realpath(path)
        if origin_of(real) is not ModuleOrigin.USER or moved(real, self.copy, self.working_tree):
            return path
        return moved(real, self.working_tree, self.copy) or path

    def search_path(self, path: list[str]) -> list[str]:
        """Puts the copy's folders in place of the working tree's. Those stay at the end, for what git ignores."""
        copied = [self.then(folder) for folder in path]
        return [*copied, *(folder for folder in path if folder not in copied)]

    def find_spec(self, name: str, path: Sequence[str] | None, asking: object) -> ModuleSpec | None:
        """Asks the finders other than `asking`, and redirects what they find in the working tree."""
        finders = (finder for finder in sys.meta_path if finder is not asking and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if spec is None:
            # A package may have a generated module, which git does not keep.
            folders = [moved(folder, self.copy, self.working_tree) or folder for folder in path or ()]
            return PathFinder.find_spec(name, folders) if folders else None
        if spec.origin and spec.has_location:
            then = self.then(spec.origin)
            if then != spec.origin and os.path.isfile(then):
                return spec_from_file_location(name, then)
        return spec


def moved(path: str, source: str, destination: str) -> str | None:
    """Gives the place in `destination` of a path in `source`, or `None` if it is not in there."""
    if os.path.commonpath([os.path.abspath(path), source]) != source:
        return None
    return os.path.normpath(os.path.join(destination, os.path.relpath(path, source)))
