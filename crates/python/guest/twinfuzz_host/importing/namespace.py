"""Gives each side an import namespace: its own view of `sys.modules` and `sys.path`.

Two Python sides share one interpreter, yet both may have a module named `util`. So one namespace is active at a time.
Activating it takes the other side's modules out of `sys.modules`, and puts its own back. The user's modules are loaded
once for each side, and `isolation/sharing.py` tells which libraries are too.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..introspection import CACHE_TYPE, code_key, codes_by_key
from ..isolation.settings import Settings
from ..isolation.sharing import AT_START, is_always_shared, is_pure_library, is_users_module, private_libraries
from ..origins import COMPILED, ModuleOrigin, Scope, is_under, location_of, origin_of, package_of
from ..rewriting.units import Rewritten, Unit, unit_of
from ..runtime.recompute import RECOMPUTER
from .snapshot import Snapshot

NAMESPACES: list[ImportNamespace] = []


class Library(NamedTuple):
    """A rewritten module that is not the user's."""

    unit: Unit
    with_mutants: bool


# The rewritten modules that all sides share, by name.
SHARED: dict[str, Library] = {}


class ImportNamespace:
    active: ImportNamespace | None = None

    def __init__(self, spec: dict[str, Any], roots: list[str], fallbacks: list[str]) -> None:
        """Modules in `roots` hide any others of the same name. `fallbacks` are searched after all else."""
        self.scope = Scope(spec["scope"], spec.get("direct", []))
        self.wants_mutants = spec["instrumentation"] == "mutants"
        self.overlay: dict[str, str] = spec["overlay"]
        self.extension: dict[str, Any] | None = spec["extension"]
        ImportNamespace.leave()
        self.path = [*roots, *sys.path, *fallbacks]
        self.snapshot = Snapshot(*spec["snapshot"]) if spec.get("snapshot") else None
        if self.snapshot:
            self.path = self.snapshot.search_path(self.path)
            roots = list(filter(os.path.isdir, map(self.snapshot.then, roots)))
        self.provided = {name for root in roots for name in names_in(root)} - AT_START - set(sys.builtin_module_names)
        if self.extension:
            self.provided.add(self.extension["module"])
        # Its entries of `sys.modules`, as of when it was last left.
        self.modules: dict[str, Any] = {}
        # The user's own modules, by name.
        self.units: dict[str, Unit] = {}
        # The libraries that it has rewritten. Leaving moves the shared ones to `SHARED`.
        self.libraries: dict[str, Library] = {}
        self.private_libraries: set[str] = set()
        self.settings = Settings()
        # For each namespace that was active just before this one, the modules to drop and to add. Any import makes them
        # stale.
        self.transitions: dict[ImportNamespace, tuple[list[str], dict[str, Any]]] = {}
        # The `sys.path` and the modules that it hides while it is active.
        self.outer: tuple[list[str], dict[str, Any]] = ([], {})
        # The length of `sys.modules` without it and with it, when it was last entered. A change betrays an import.
        self.size_without = 0
        self.size_with = 0
        NAMESPACES.append(self)

    def activate(self) -> None:
        """Makes this the active namespace.

        With two Python sides it runs before every call. So it replays the last transition, and scans `sys.modules` only
        if something has been imported since.
        """
        previous, modules = ImportNamespace.active, sys.modules
        if previous is self:
            return
        if previous and previous in self.transitions and len(modules) == previous.size_with:
            dropped, added = self.transitions[previous]
            for name in dropped:
                modules.pop(name, None)
            modules.update(added)
            previous.path = sys.path
            if previous.settings.guarded:
                previous.settings.swap()
        else:
            self.enter()
        if self.settings.guarded:
            self.settings.swap()
        sys.path = self.path
        ImportNamespace.active = self
        RECOMPUTER.is_for_port = self.wants_mutants

    def enter(self) -> None:
        """Puts its modules in place of the active namespace's, and remembers the transition."""
        previous, modules, before = ImportNamespace.active, sys.modules, dict(sys.modules)
        ImportNamespace.leave()
        shared = len(modules)
        if shared != self.size_without:
            forget_transitions()
        provided = self.provided | self.extension_packages() | self.private_libraries
        shadowed = [name for name in modules if package_of(name) in provided]
        self.outer = sys.path, {name: modules.pop(name) for name in shadowed}
        modules.update(self.modules)
        self.size_without = shared
        self.size_with = len(modules)
        if previous:
            added = {name: module for name, module in modules.items() if before.get(name) is not module}
            self.transitions[previous] = [name for name in before if name not in modules], added

    @staticmethod
    def leave() -> None:
        """Deactivates the active namespace, which leaves only the shared modules in `sys.modules`."""
        self, modules = ImportNamespace.active, sys.modules
        if self is None:
            return
        if len(modules) != self.size_with:
            self.modules = self.own_modules()
            forget_transitions()
        for name in list(self.libraries):
            if package_of(name) not in self.private_libraries:
                SHARED[name] = self.libraries.pop(name)
        self.settings.swap()
        for name in self.modules:
            modules.pop(name, None)
        self.path = sys.path
        sys.path, hidden = self.outer
        modules.update(hidden)
        ImportNamespace.active = None

    def extension_packages(self) -> set[str]:
        """Finds the loaded packages that hold the side's extension. If shared, both sides would get one build."""
        last = self.extension and self.extension["module"]
        named = [name for name in sys.modules if name.rpartition(".")[2] == last] if last else []
        compiled = (name for name in named if (location_of(sys.modules[name]) or "").endswith(COMPILED))
        return {name.partition(".")[0] for name in compiled}

    def own_modules(self) -> dict[str, Any]:
        """Picks out the entries of `sys.modules` that the other side must not see."""
        self.private_libraries |= private_libraries()
        own = {name for name, module in list(sys.modules.items()) if is_users_module(name, module)}
        # A module may have put an object in its own place.
        own |= self.units.keys() - AT_START
        own |= self.extension_packages() | self.private_libraries
        return {name: module for name, module in sys.modules.items() if {name, package_of(name)} & own}

    def mutates(self, module: str, path: str) -> bool:
        return self.wants_mutants and self.scope.includes(module, path)

    def rewritten(self, unit: Unit) -> Rewritten:
        return unit.rewritten(self.mutates(unit.module, unit.path))

    def read(self, module: str, path: str) -> Unit:
        """Reads a module's file, or the patched text that stands in for it."""
        path = os.path.realpath(path)
        if path in self.overlay:
            return unit_of(module, path, self.overlay[path].encode())
        with open(path, "rb") as file:
            return unit_of(module, path, file.read())

    def code_for(self, module: str, path: str) -> CodeType:
        """Gives the rewritten code of a module that is about to run, and guards the settings that it may change."""
        unit = self.read(module, path)
        if origin_of(path) is ModuleOrigin.USER:
            rewritten = self.rewritten(unit)
            self.units[module] = unit
            self.scope.direct.update(map(package_of, rewritten.imports))
            self.settings.guard(rewritten.settings, is_always_shared)
            return unit.code(self.mutates(module, path))
        # A library may turn out to be shared, so it gets mutants if any side wants them.
        with_mutants = any(namespace.mutates(module, path) for namespace in NAMESPACES)
        code = unit.code(with_mutants)
        self.libraries[module] = Library(unit, with_mutants)
        if is_pure_library(package_of(module)):
            self.settings.guard(unit.rewritten(with_mutants).settings, is_always_shared)
        return code

    def library(self, name: str) -> Library | None:
        return self.libraries.get(name) or SHARED.get(name)

    def list_tables(self, name: str, module: ModuleType) -> None:
        """Registers the tables of a module that has just been loaded, if it has mutants."""
        if unit := self.units.get(name):
            if self.mutates(name, unit.path):
                unit.list_tables(module)
        elif (library := self.library(name)) and library.with_mutants:
            library.unit.list_tables(module)

    def rewrite_loaded_libraries(self) -> None:
        """Rewrites, in place, the libraries that this side imports but that were loaded before it.

        Loading them again would make a second copy of their classes. So their functions get new code objects instead.
        """
        # The new code of each module, by the id of its globals.
        codes: dict[int, dict[tuple[str, int], list[CodeType]]] = {}
        wanted = [name for name in sys.modules if is_under(name, self.scope.named)]
        wanted += (name for unit in self.units.values() for name in self.rewritten(unit).imports)
        # What an earlier side loaded is all in use.
        wanted += [*SHARED, *self.libraries]
        seen = set()
        for name in wanted:
            module = sys.modules.get(name)
            path = location_of(module)
            if name in seen or not path or not path.endswith(".py") or origin_of(path) is ModuleOrigin.USER:
                continue
            seen.add(name)
            if self.scope.rewrites(name, path) and vars(module)["__name__"] == name and os.path.isfile(path):
                known = self.library(name)
                if not known or (self.mutates(name, path) and not known.with_mutants):
                    codes[id(vars(module))] = codes_by_key(self.code_for(name, path))
                    self.list_tables(name, sys.modules[name])
                unit, with_mutants = self.libraries.get(name) or SHARED[name]
                wanted += unit.rewritten(with_mutants).imports
        if codes:
            replace_codes(codes)

    def all_units(self) -> list[Unit]:
        return [*self.units.values(), *(unit for unit, _ in {**SHARED, **self.libraries}.values())]

    def caches(self) -> list[Any]:
        """Finds the memoised functions of the modules in scope."""
        names = {unit.module for unit in self.all_units() if self.scope.includes(unit.module, unit.path)}
        return [found for found in gc.get_objects() if type(found) is CACHE_TYPE and found.__module__ in names]


def replace_codes(codes: dict[int, dict[tuple[str, int], list[CodeType]]]) -> None:
    """Gives every live function of these modules its rewritten code, where only one code can be meant."""
    for function in gc.get_objects():
        if type(function) is FunctionType and id(function.__globals__) in codes:
            old = function.__code__
            found = codes[id(function.__globals__)].get(code_key(old), [])
            if found and all(code == found[0] for code in found) and found[0].co_freevars == old.co_freevars:
                function.__code__ = found[0].replace(co_flags=old.co_flags)


def forget_transitions() -> None:
    for namespace in NAMESPACES:
        namespace.transitions.clear()


def names_in(root: str) -> Iterator[str]:
    """Yields the names of the modules and packages in a folder."""
    for entry in os.scandir(root):
        if entry.name.endswith((".py", ".pyc", *COMPILED)) or os.path.isfile(os.path.join(entry.path, "__init__.py")):
            yield entry.name.partition(".")[0]
