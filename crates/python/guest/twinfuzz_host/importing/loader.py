"""Hooks Python's import system, so that modules are rewritten for whichever side is active as they load."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

import twinfuzz_native

from ..isolation.import_calls import IMPORT_CALL_WATCHER
from ..isolation.settings import Setting
from ..isolation.sharing import AT_START
from ..origins import ModuleOrigin, origin_of
from ..runtime.recompute import hide_defaults
from .namespace import ImportNamespace


class BuiltExtension:
    """A finder for the module that was built from the side's crate, alone or in a package."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        extension = ImportNamespace.active and ImportNamespace.active.extension
        if not extension or name.rpartition(".")[2] != extension["module"]:
            return None
        # Another library may have a module of the same name, as `numpy._core` is to `mine._core`.
        origin = getattr(PathFinder.find_spec(name, path), "origin", None) if "." in name else None
        if origin and origin.endswith(".py") and origin_of(origin) is not ModuleOrigin.USER:
            return None
        # A package of the same name wraps the extension, and will import it as its own submodule.
        is_package = name == extension["module"] and any(
            os.path.isfile(os.path.join(folder, name, "__init__.py")) and origin_of(folder) is ModuleOrigin.USER
            for folder in sys.path
        )
        library = extension["library"]
        return None if is_package else spec_from_file_location(name, library, loader=ExtensionFileLoader(name, library))


class PastRevision:
    """A finder for the modules of a side that is taken from a past revision."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        snapshot = ImportNamespace.active and ImportNamespace.active.snapshot
        return snapshot.find_spec(name, path, PastRevision) if snapshot else None


def install(at_start: set[str]) -> None:
    """Hooks the loader rather than the finders, to catch modules that are loaded by their path as well.

    `at_start` names the modules that Python had loaded before twinfuzz's own.
    """
    AT_START.update(at_start)
    hide_defaults()
    original, execute = SourceFileLoader.get_code, SourceFileLoader.exec_module

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        namespace = ImportNamespace.active
        if namespace and type(loader) is SourceFileLoader and namespace.scope.rewrites(name, loader.path):
            return namespace.code_for(name, loader.path)
        return original(loader, name)

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        # An import inside a call is no part of it: a mutant must not spoil the module, nor pay for it with fuel.
        twinfuzz_native.unobserved(execute, (loader, module))
        if ImportNamespace.active:
            ImportNamespace.active.list_tables(loader.name, module)

    def keep(get: Any, put: Any, for_others: Any) -> None:
        if ImportNamespace.active:
            ImportNamespace.active.settings.keep(Setting(get, put), for_others)

    IMPORT_CALL_WATCHER.keep = keep
    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.meta_path[:0] = [BuiltExtension, PastRevision]
