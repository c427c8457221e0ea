"""Worlds: each side's own view of `sys.modules` and `sys.path`.

The user's modules are loaded once for each side. `sharing.py` tells which libraries are too.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, FunctionType, ModuleType
from typing import Any

import twinfuzz_native

from .configuring import CONFIGURING
from .origins import COMPILED, Origin, Scope, is_under, location_of, origin_of, package_of
from .remade import REMAKER, hide_defaults
from .settings import Setting, Settings
from .sharing import AT_START, is_always_shared, is_pure_library, is_users, private_libraries
from .snapshot import CACHE_TYPE
from .units import Rewritten, Unit, unit_of

WORLDS: list[World] = []
# The shared libraries that have been rewritten, and whether with mutants.
SHARED: dict[str, tuple[Unit, bool]] = {}


class World:
    active: World | None = None

    def __init__(self, spec: dict[str, Any], roots: list[str], fallbacks: list[str]) -> None:
        self.scope = Scope(spec["scope"], spec.get("direct", []))
        self.wants_mutants = spec["instrumentation"] == "mutants"
        self.overlay: dict[str, str] = spec["overlay"]
        self.extension: dict[str, Any] | None = spec["extension"]
        World.leave()
        self.path = [*roots, *sys.path, *fallbacks]
        self.provided = {name for root in roots for name in names_in(root)} - AT_START - set(sys.builtin_module_names)
        if self.extension:
            self.provided.add(self.extension["module"])
        self.modules: dict[str, Any] = {}
        self.units: dict[str, Unit] = {}
        # The libraries that it has rewritten, and whether with mutants. Leaving moves the shared ones to `SHARED`.
        self.libraries: dict[str, tuple[Unit, bool]] = {}
        self.private_libraries: set[str] = set()
        self.settings = Settings()
        # For each world that it has followed: the modules to drop and to add. Any import makes them stale.
        self.switches: dict[World, tuple[list[str], dict[str, Any]]] = {}
        self.outer: tuple[list[str], dict[str, Any]] = ([], {})
        # The length of `sys.modules` without it and with it, when it was last entered.
        self.sizes = (0, 0)
        WORLDS.append(self)

    def activate(self) -> None:
        """It runs before every call of a pair with two Python sides, so it scans only after an import."""
        previous, modules = World.active, sys.modules
        if previous is self:
            return
        if previous and previous in self.switches and len(modules) == previous.sizes[1]:
            dropped, added = self.switches[previous]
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
        sys.path, World.active, REMAKER.is_for_port = self.path, self, self.wants_mutants

    def enter(self) -> None:
        """Puts its modules in place of the active world's, and notes what that took."""
        previous, modules, before = World.active, sys.modules, dict(sys.modules)
        World.leave()
        shared = len(modules)
        if shared != self.sizes[0]:
            forget_switches()
        provided = self.provided | self.extension_packages() | self.private_libraries
        shadowed = [name for name in modules if package_of(name) in provided]
        self.outer = sys.path, {name: modules.pop(name) for name in shadowed}
        modules.update(self.modules)
        self.sizes = shared, len(modules)
        if previous:
            added = {name: module for name, module in modules.items() if before.get(name) is not module}
            self.switches[previous] = [name for name in before if name not in modules], added

    @staticmethod
    def leave() -> None:
        self, modules = World.active, sys.modules
        if self is None:
            return
        if len(modules) != self.sizes[1]:
            self.modules = self.own_modules()
            forget_switches()
        for name in list(self.libraries):
            if package_of(name) not in self.private_libraries:
                SHARED[name] = self.libraries.pop(name)
        self.settings.swap()
        for name in self.modules:
            modules.pop(name, None)
        self.path = sys.path
        sys.path, hidden = self.outer
        modules.update(hidden)
        World.active = None

    def extension_packages(self) -> set[str]:
        """The loaded packages with a copy of the side's extension. Shared, they would give both sides the same one."""
        last = self.extension and self.extension["module"]
        named = [name for name in sys.modules if name.rpartition(".")[2] == last] if last else []
        compiled = (name for name in named if (location_of(sys.modules[name]) or "").endswith(COMPILED))
        return {name.partition(".")[0] for name in compiled}

    def own_modules(self) -> dict[str, Any]:
        self.private_libraries |= private_libraries()
        own = {name for name, module in list(sys.modules.items()) if is_users(name, module)}
        # A module may have put an object in its own place.
        own |= self.units.keys() - AT_START
        own |= self.extension_packages() | self.private_libraries
        return {name: module for name, module in sys.modules.items() if {name, package_of(name)} & own}

    def mutates(self, module: str, path: str) -> bool:
        return self.wants_mutants and self.scope.includes(module, path)

    def form(self, unit: Unit) -> Rewritten:
        return unit.form(self.mutates(unit.module, unit.path))

    def read(self, module: str, path: str) -> Unit:
        path = os.path.realpath(path)
        if path in self.overlay:
            return unit_of(module, path, self.overlay[path].encode())
        with open(path, "rb") as file:
            return unit_of(module, path, file.read())

    def code_for(self, module: str, path: str) -> CodeType:
        unit = self.read(module, path)
        if origin_of(path) is Origin.USER:
            form = self.form(unit)
            self.units[module] = unit
            self.scope.direct.update(map(package_of, form.imports))
            self.settings.guard(form.settings, is_always_shared)
            return unit.code(self.mutates(module, path))
        with_mutants = any(world.mutates(module, path) for world in WORLDS)
        code = unit.code(with_mutants)
        self.libraries[module] = unit, with_mutants
        if is_pure_library(package_of(module)):
            self.settings.guard(unit.form(with_mutants).settings, is_always_shared)
        return code

    def library(self, name: str) -> tuple[Unit, bool] | None:
        return self.libraries.get(name) or SHARED.get(name)

    def list_tables(self, name: str, module: ModuleType) -> None:
        """Comes once a rewritten module is loaded."""
        own = self.units.get(name)
        unit, with_mutants = (own, self.mutates(name, own.path)) if own else self.library(name) or (None, False)
        if unit and with_mutants:
            unit.list_tables(module)

    def adopt_libraries(self) -> None:
        """Rewrites, in place, the libraries that this side imports but that were loaded before it."""
        codes: dict[int, dict[tuple[str, int], list[CodeType]]] = {}
        wanted = [name for name in sys.modules if is_under(name, self.scope.named)]
        wanted += (name for unit in self.units.values() for name in self.form(unit).imports)
        # What an earlier side loaded is all in use.
        wanted += [*SHARED, *self.libraries]
        seen = set()
        for name in wanted:
            module = sys.modules.get(name)
            path = location_of(module)
            if name in seen or not path or not path.endswith(".py") or origin_of(path) is Origin.USER:
                continue
            seen.add(name)
            if self.scope.rewrites(name, path) and vars(module)["__name__"] == name and os.path.isfile(path):
                known = self.library(name)
                if not known or known[1] < self.mutates(name, path):
                    codes[id(vars(module))] = codes_by_place(self.code_for(name, path))
                    self.list_tables(name, sys.modules[name])
                unit, with_mutants = self.libraries.get(name) or SHARED[name]
                wanted += unit.form(with_mutants).imports
        for function in gc.get_objects() if codes else ():
            if type(function) is FunctionType and id(function.__globals__) in codes:
                old = function.__code__
                found = codes[id(function.__globals__)].get(place_of(old), [])
                if found and all(code == found[0] for code in found) and found[0].co_freevars == old.co_freevars:
                    function.__code__ = found[0].replace(co_flags=old.co_flags)

    def all_units(self) -> list[Unit]:
        return [*self.units.values(), *(unit for unit, _ in {**SHARED, **self.libraries}.values())]

    def caches(self) -> list[Any]:
        """The memoised functions of the modules in scope."""
        names = {unit.module for unit in self.all_units() if self.scope.includes(unit.module, unit.path)}
        return [found for found in gc.get_objects() if type(found) is CACHE_TYPE and found.__module__ in names]


def forget_switches() -> None:
    for world in WORLDS:
        world.switches.clear()


def names_in(root: str) -> Iterator[str]:
    for entry in os.scandir(root):
        if entry.name.endswith((".py", ".pyc", *COMPILED)) or os.path.isfile(os.path.join(entry.path, "__init__.py")):
            yield entry.name.partition(".")[0]


def place_of(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def codes_by_place(module: CodeType) -> dict[tuple[str, int], list[CodeType]]:
    codes = [module]
    table: dict[tuple[str, int], list[CodeType]] = {}
    for code in codes:
        codes += (constant for constant in code.co_consts if type(constant) is CodeType)
        table.setdefault(place_of(code), []).append(code)
    return table


class BuiltExtension:
    """Finds the module that was built from the side's crate, alone or in a package."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        extension = World.active and World.active.extension
        if not extension or name.rpartition(".")[2] != extension["module"]:
            return None
        # A namesake in another library, as `numpy._core` is of `mine._core`.
        origin = getattr(PathFinder.find_spec(name, path), "origin", None) if "." in name else None
        if origin and origin.endswith(".py") and origin_of(origin) is not Origin.USER:
            return None
        package = name == extension["module"] and any(
            os.path.isfile(os.path.join(folder, name, "__init__.py")) and origin_of(folder) is Origin.USER
            for folder in sys.path
        )
        library = extension["library"]
        return None if package else spec_from_file_location(name, library, loader=ExtensionFileLoader(name, library))


def install(at_start: set[str]) -> None:
    """Hooks the loader rather than the finders, to catch modules that are loaded by their path as well."""
    AT_START.update(at_start)
    hide_defaults()
    original, execute = SourceFileLoader.get_code, SourceFileLoader.exec_module

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        world = World.active
        if world and type(loader) is SourceFileLoader and world.scope.rewrites(name, loader.path):
            return world.code_for(name, loader.path)
        return original(loader, name)

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        # An import inside a call is no part of it: a mutant must not spoil the module, nor pay for it with fuel.
        twinfuzz_native.unobserved(execute, (loader, module))
        if World.active:
            World.active.list_tables(loader.name, module)

    def keep(get: Any, put: Any, for_others: Any) -> None:
        if World.active:
            World.active.settings.keep(Setting(get, put), for_others)

    CONFIGURING.keep = keep
    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    sys.meta_path.insert(0, BuiltExtension)
