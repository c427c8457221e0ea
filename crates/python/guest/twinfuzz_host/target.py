"""Imports a target's module and finds its function."""

from __future__ import annotations

import contextlib
import filecmp
import importlib
import importlib.util
import inspect
import os
import re
import sys
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from .errors import Refusal, shown, suggestion, users_traceback
from .origins import Origin, location_of, origin_of, package_of
from .sharing import AT_START
from .world import World

IMPORTS = re.compile(rb"^\s*(?:from\s+(\.*)(\w*)|import\s+(\w+)\.)", re.MULTILINE)
MISSING = object()


class Found(NamedTuple):
    function: Any
    # The class of `self`, for a method that takes one.
    receiver: type | None
    # The class that it is defined in.
    owner: type | None


def package_root(path: str) -> str:
    """The folder from which the file is imported. Its imports tell of packages that have no `__init__.py`."""
    with open(path, "rb") as file:
        imports = IMPORTS.findall(file.read())
    folder = root = os.path.dirname(path)
    for _ in range(max((len(dots) for dots, _, _ in imports), default=0)):
        root = os.path.dirname(root)
    named = {(package or dotted).decode() for dots, package, dotted in imports if not dots}
    while folder != os.path.dirname(folder):
        parent, name = os.path.split(folder)
        is_package = folder == root and os.path.isfile(os.path.join(folder, "__init__.py")) and "." not in name
        is_namespace = name in named and len(folder) >= len(root) and imports_through(path, name, folder)
        if is_package or is_namespace:
            root = parent
        folder = parent
    return root


def imports_through(path: str, name: str, folder: str) -> bool:
    """Whether the file imports a module in `folder` as `name.module`, and nothing else answers to `name`."""
    with open(path, "rb") as file:
        inner = re.findall(rb"\b%s(?:\.|\s+import\s+)(\w+)" % re.escape(name.encode()), file.read())
    here = [os.path.join(folder, part.decode() + suffix) for part in inner for suffix in ("", ".py")]
    return any(map(os.path.exists, here)) and not os.path.exists(os.path.join(os.path.dirname(path), f"{name}.py"))


class Target:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.root: str = spec["root"]
        self.path: str | None = spec["file"]
        # What `imported_files` gave in the side's own interpreter.
        self.own_files: dict[str, str] = spec.get("files", {})
        fallbacks = [spec["folder"], self.root, os.path.join(self.root, "src")]
        if self.path:
            self.label = shown(self.path, self.root)
            top = package_root(self.path)
            self.name = (
                os.path.splitext(os.path.relpath(self.path, top))[0].replace(os.sep, ".").removesuffix(".__init__")
            )
            self.stands_alone = os.path.dirname(self.path) == top and origin_of(self.path) is Origin.USER
            roots = [top] if origin_of(self.path) is Origin.USER else []
            fallbacks += [top, os.path.dirname(self.path)]
        else:
            self.label = self.name = spec["module"]
            self.stands_alone, roots = False, [spec["folder"]]
        roots += spec["extension"]["packages"] if spec["extension"] else []
        self.world = World(spec, roots, fallbacks)
        self.world.scope.add_holder(self.name)
        self.world.activate()
        try:
            self.module = self.world.settings.run_import(self.load)
        except BaseException as error:
            World.leave()
            lines = users_traceback(error, self.root) + self.advice(error)
            raise Refusal(f"cannot import {self.label}:\n{lines}") from None
        if not getattr(self.module, "__file__", None):
            self.refuse_folder()
        if self.path and os.path.realpath(location_of(self.module) or self.path) != os.path.realpath(self.path):
            raise Refusal(
                f"{self.label} would be imported as `{self.name}`, which is another module: rename its package"
            )

    def lacks_own_module(self, error: BaseException) -> bool:
        """Whether the target's package imports a part of itself that is not there, as one that is yet to be built."""
        if not isinstance(error, ImportError) or not error.name:
            return False
        is_part = "." in error.name or not isinstance(error, ModuleNotFoundError)
        return is_part and error.name.partition(".")[0] == self.name.partition(".")[0]

    def advice(self, error: BaseException) -> str:
        if not isinstance(error, ModuleNotFoundError):
            return ""
        if self.lacks_own_module(error):
            return "\nIf that is a pyo3 module, give this side its source with `crate` in a manifest."
        return f"\nInstall it for {sys.executable}, or choose another interpreter with --python."

    def refuse_folder(self) -> None:
        folder = location_of(self.module)
        if folder and os.path.isfile(os.path.join(folder, "Cargo.toml")):
            source = shown(os.path.join(folder, "src", "lib.rs"), self.root)
            raise Refusal(
                f"`{self.label}` is a Rust crate, not a Python module: name its file, as in {source}:FUNCTION, "
                "or for a pyo3 module give `crate` in a manifest"
            )

    def load_in_package(self) -> ModuleType:
        """A package's pure Python runs without the extension that its `__init__.py` imports, if that is not built."""
        try:
            return importlib.import_module(self.name)
        except ImportError as error:
            if not self.lacks_own_module(error) or self.world.extension or "." not in self.name:
                raise
        parts = self.name.split(".")
        for package in (".".join(parts[:count]) for count in range(1, len(parts))):
            spec = None if package in sys.modules else importlib.util.find_spec(package)
            if spec:
                sys.modules[package] = importlib.util.module_from_spec(spec)
        return importlib.import_module(self.name)

    def load(self) -> ModuleType:
        if not self.stands_alone:
            return self.load_in_package()
        if self.name in AT_START or self.name in sys.builtin_module_names or "." in self.name:
            self.name = self.name.replace(".", "_") + "_"
        spec = importlib.util.spec_from_file_location(self.name, self.path)
        assert spec
        assert spec.loader
        module = sys.modules[self.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def complete(self, functions: list[Any]) -> None:
        """Rewrites the rest of what the functions may run."""
        scope = self.world.scope
        for name in scope.given or ():
            try:
                scope.named.append(importlib.import_module(name).__name__)
            except Exception as error:
                raise Refusal(f"cannot import `{name}`, which `scope` names: {error}") from None
        # A library often defines a function in another module than the one that it is known by.
        for function in functions:
            written = inspect.unwrap(getattr(function, "__func__", function))
            if isinstance(written, (FunctionType, type)) and written.__module__:
                scope.add_holder(written.__module__)
        is_installed = origin_of(location_of(self.module) or os.sep) is Origin.LIBRARY
        scope.add_holder(package_of(self.module.__name__) if is_installed else self.module.__name__)
        for unit in list(self.world.units.values()):
            for name in self.world.form(unit).late_imports:
                self.preload(name)
        self.world.adopt_libraries()
        self.refuse_other_copies()

    def imported_files(self) -> dict[str, str]:
        """The file of each loaded module that is not standard."""
        files = {name: location_of(module) for name, module in list(sys.modules.items()) if name not in AT_START}
        return {name: path for name, path in files.items() if path and origin_of(path) is not Origin.STANDARD}

    def refuse_other_copies(self) -> None:
        """A port runs in upstream's interpreter. With that one's version of a library, it would be another port."""
        for name, path in self.imported_files().items():
            own = self.own_files.get(name, path)
            if own != path and os.path.isfile(own) and not filecmp.cmp(own, path, shallow=False):
                raise Refusal(
                    f"{self.label} imports {own}, but two Python sides run in one interpreter, and upstream's has "
                    f"another version: {path}. Choose one interpreter with --python, or run a side as a command"
                )

    def preload(self, name: str) -> None:
        """Loading a library may take longer than a call is given. The user's own modules load when they ask."""
        with contextlib.suppress(Exception):
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and spec.has_location and spec.origin and origin_of(spec.origin) is not Origin.USER:
                importlib.import_module(name)

    def functions(self) -> list[str]:
        """The public ones that the module defines or exports."""
        exported = getattr(self.module, "__all__", ())
        is_package = hasattr(self.module, "__path__")

        def is_offered(name: str, value: Any) -> bool:
            if name.startswith("_") or not callable(value) or not inspect.isroutine(inspect.unwrap(value)):
                return False
            home = getattr(value, "__module__", None) or self.module.__name__
            is_compiled = not (location_of(self.module) or "").endswith(".py")
            inside = home == self.module.__name__ or (is_package and home.startswith(self.module.__name__ + "."))
            return name in exported or inside or is_compiled or isinstance(closed_over(value, name), FunctionType)

        return [name for name, value in list(vars(self.module).items()) if is_offered(name, value)]

    def find(self, qualified: str) -> Found:
        *outer, last = qualified.replace("::", ".").split(".")
        holder: Any = self.module
        for name in outer:
            holder = self.member(holder, name)
        if isinstance(holder, type) and last.startswith("__") and not last.endswith("__"):
            last = f"_{holder.__name__.lstrip('_')}{last}"
        function = self.member(holder, last)
        owner = receiver = None
        if isinstance(holder, type):
            owner, defined = holder, inspect.getattr_static(holder, last, function)
            if last in ("__init__", "__new__"):
                function = holder
            elif not isinstance(defined, (staticmethod, classmethod)) and hasattr(defined, "__get__"):
                is_bound = inspect.ismethod(function) or inspect.isbuiltin(function)
                receiver = None if is_bound else holder
                if not callable(function):
                    function = getattr(defined, "fget", None) or getattr(defined, "func", function)
        if not callable(function):
            raise Refusal(
                f"`{qualified}` in {self.label} is not a function but a value of type {type(function).__name__}"
            )
        return Found(function, receiver, owner)

    def member(self, holder: Any, name: str) -> Any:
        found = getattr(holder, name, MISSING)
        if found is not MISSING:
            return found
        names = [key for key, value in vars(holder).items() if callable(value) and not key.startswith("__")]
        if holder is not self.module:
            raise Refusal(
                f"`{getattr(holder, '__name__', holder)}` in {self.label} has no `{name}`. {suggestion(name, names)}"
            )
        classes = [(key, value) for key, value in vars(holder).items() if isinstance(value, type)]
        methods = [f"{key}.{name}" for key, value in classes if name in vars(value)]
        World.leave()
        advice = f"Did you mean `{methods[0]}`?" if methods else suggestion(name, names)
        self.world.activate()
        raise Refusal(f"{self.label} has no function `{name}`. {advice}")


def closed_over(function: Any, name: str, depth: int = 8) -> Any:
    """The function called `name` that a decorator wraps without `functools.wraps`."""
    for cell in (getattr(function, "__closure__", None) or ()) if depth else ():
        with contextlib.suppress(ValueError):
            inner = cell.cell_contents
            if isinstance(inner, FunctionType) and inner is not function:
                found = inner if inner.__name__ == name else closed_over(inner, name, depth - 1)
                if found:
                    return found
    return None
