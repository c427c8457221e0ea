"""Imports a target's module in a namespace of its own, and finds its functions.

Most of this file words the ways that can fail.
"""

from __future__ import annotations

import contextlib
import filecmp
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ..errors import SetupError, display_path, suggestion, users_traceback
from ..introspection import HEAP_TYPE, UNSET
from ..isolation.sharing import AT_START
from ..origins import ModuleOrigin, location_of, origin_of, package_of
from ..timings import timed
from .namespace import ImportNamespace

IMPORTS = re.compile(rb"^\s*(?:from\s+(\.*)(\w*)|import\s+(\w+)\.)", re.MULTILINE)
# How many decorators without `functools.wraps` are looked through.
MAX_DECORATORS = 8


class TargetFunction(NamedTuple):
    function: Any
    # The class of `self`, for a method that takes one.
    receiver: type | None
    # The class that it is defined in.
    owner: type | None
    # The attributes of the side's extension module that can be set, as `Class.name`. Python cannot tell.
    setters: Sequence[str] = ()


def package_root(path: str) -> str:
    """Finds the folder from which a file is imported.

    That is the first folder up without an `__init__.py`, unless the file's imports show a package that has none. For
    `src/shop/price.py`, either `from . import tax` or `import shop.tax` makes it `src`.
    """
    with open(path, "rb") as file:
        imports = IMPORTS.findall(file.read())
    folder = root = os.path.dirname(path)
    deepest_relative_import = max((len(dots) for dots, _, _ in imports), default=0)
    for _ in range(deepest_relative_import):
        root = os.path.dirname(root)
    named = {(source or package).decode() for dots, source, package in imports if not dots}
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
    """A side's imported module. Constructing one imports it, from the spec that `src/frontend.rs` writes."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.root: str = spec["root"]
        self.path: str | None = spec["file"]
        # What `imported_files` gave in the side's own interpreter.
        self.own_files: dict[str, str] = spec.get("files", {})
        # The `type`s that the manifest gives to parameters: by function, then by parameter.
        self.manifest_types: dict[str, dict[str, str]] = spec["manifest_types"]
        self.setters: list[str] = spec["extension"]["setters"] if spec["extension"] else []
        fallbacks = [spec["folder"], self.root, os.path.join(self.root, "src")]
        if self.path:
            self.label = display_path(self.path, self.root)
            top = package_root(self.path)
            self.name = (
                os.path.splitext(os.path.relpath(self.path, top))[0].replace(os.sep, ".").removesuffix(".__init__")
            )
            self.stands_alone = os.path.dirname(self.path) == top and origin_of(self.path) is ModuleOrigin.USER
            roots = [top] if origin_of(self.path) is ModuleOrigin.USER else []
            fallbacks += [top, os.path.dirname(self.path)]
        else:
            self.label = self.name = spec["module"]
            self.stands_alone, roots = False, [spec["folder"]]
        roots += spec["extension"]["packages"] if spec["extension"] else []
        self.namespace = ImportNamespace(spec, roots, fallbacks)
        self.namespace.scope.add_holder(self.name)
        self.namespace.activate()
        try:
            with timed("import", self.label):
                self.module = self.namespace.settings.run_import(self.load)
        except BaseException as error:
            ImportNamespace.leave()
            lines = users_traceback(error, self.root) + self.advice(error)
            raise SetupError(f"cannot import {self.label}:\n{lines}") from None
        if not getattr(self.module, "__file__", None):
            self.refuse_folder()
        if self.path and os.path.realpath(location_of(self.module) or self.path) != os.path.realpath(self.path):
            raise SetupError(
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
        """Python imports any folder as an empty package. This explains the mistake if the folder is a crate."""
        folder = location_of(self.module)
        if folder and os.path.isfile(os.path.join(folder, "Cargo.toml")):
            source = display_path(os.path.join(folder, "src", "lib.rs"), self.root)
            raise SetupError(
                f"`{self.label}` is a Rust crate, not a Python module: name its file, as in {source}:FUNCTION, "
                "or for a pyo3 module give `crate` in a manifest"
            )

    def load_in_package(self) -> ModuleType:
        """Imports the module by name.

        If its package fails for want of an unbuilt extension, it skips the `__init__.py`.
        """
        try:
            return importlib.import_module(self.name)
        except ImportError as error:
            if not self.lacks_own_module(error) or self.namespace.extension or "." not in self.name:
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
        # A file such as `os.py` or `a.b.py` cannot have its own name as a module.
        if self.name in AT_START or self.name in sys.builtin_module_names or "." in self.name:
            self.name = self.name.replace(".", "_") + "_"
        spec = importlib.util.spec_from_file_location(self.name, self.path)
        assert spec
        assert spec.loader
        module = sys.modules[self.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def complete(self, functions: list[Any]) -> None:
        """Settles the scope, and loads and rewrites the rest of what the functions may run."""
        scope = self.namespace.scope
        for name in scope.given or ():
            try:
                scope.named.append(importlib.import_module(name).__name__)
            except Exception as error:
                raise SetupError(f"cannot import `{name}`, which `scope` names: {error}") from None
        # A library often defines a function in another module than the one that it is known by.
        for function in functions:
            written = inspect.unwrap(getattr(function, "__func__", function))
            # A class of pyo3's claims to be in `builtins`.
            is_homeless = (
                isinstance(written, type) and written.__flags__ & HEAP_TYPE and written.__module__ == "builtins"
            )
            if isinstance(written, (FunctionType, type)) and written.__module__ and not is_homeless:
                scope.add_holder(written.__module__)
        is_installed = origin_of(location_of(self.module) or os.sep) is ModuleOrigin.LIBRARY
        scope.add_holder(package_of(self.module.__name__) if is_installed else self.module.__name__)
        with timed("load libraries", self.label):
            for unit in list(self.namespace.units.values()):
                for name in self.namespace.rewritten(unit).late_imports:
                    self.preload(name)
            self.namespace.rewrite_loaded_libraries()
        self.refuse_other_copies()

    def imported_files(self) -> dict[str, str]:
        """Gives the file of each loaded module that is not standard."""
        files = {name: location_of(module) for name, module in list(sys.modules.items()) if name not in AT_START}
        return {name: path for name, path in files.items() if path and origin_of(path) is not ModuleOrigin.STANDARD}

    def refuse_other_copies(self) -> None:
        """Fails if upstream's interpreter, which runs the port too, has another version of a library of the port."""
        for name, path in self.imported_files().items():
            own = self.own_files.get(name, path)
            if own != path and os.path.isfile(own) and not filecmp.cmp(own, path, shallow=False):
                raise SetupError(
                    f"{self.label} imports {own}, but two Python sides run in one interpreter, and upstream's has "
                    f"another version: {path}. Choose one interpreter with --python, or run a side as a command"
                )

    def preload(self, name: str) -> None:
        """Imports a library now, since that may take longer than a call is given.

        The user's own modules load when they are asked for.
        """
        with contextlib.suppress(Exception):
            spec = importlib.util.find_spec(name.partition(".")[0])
            if spec and spec.has_location and spec.origin and origin_of(spec.origin) is not ModuleOrigin.USER:
                importlib.import_module(name)

    def find(self, qualified: str) -> TargetFunction:
        """Finds a function, method, property or constructor by a name such as `Plan.allows`."""
        *outer, last = qualified.replace("::", ".").split(".")
        holder: Any = self.module
        for name in outer:
            holder = self.member(holder, name)
        # Python mangles a private name in a class.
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
            raise SetupError(
                f"`{qualified}` in {self.label} is not a function but a value of type {type(function).__name__}"
            )
        return TargetFunction(function, receiver, owner, self.setters)

    def member(self, holder: Any, name: str) -> Any:
        found = member_or_submodule(holder, name)
        if found is not UNSET:
            return found
        names = [key for key, value in vars(holder).items() if callable(value) and not key.startswith("__")]
        if holder is not self.module:
            raise SetupError(
                f"`{getattr(holder, '__name__', holder)}` in {self.label} has no `{name}`. {suggestion(name, names)}"
            )
        classes = [(key, value) for key, value in vars(holder).items() if isinstance(value, type)]
        methods = [f"{key}.{name}" for key, value in classes if name in vars(value)]
        # `suggestion` imports `difflib`, which must not be the user's module of that name.
        ImportNamespace.leave()
        advice = f"Did you mean `{methods[0]}`?" if methods else suggestion(name, names)
        self.namespace.activate()
        raise SetupError(f"{self.label} has no function `{name}`. {advice}")


def member_or_submodule(holder: Any, name: str) -> Any:
    """Gives an attribute, or `UNSET`. As with `import *`, a submodule that `__all__` lists is imported first."""
    found = getattr(holder, name, UNSET)
    if found is not UNSET or not hasattr(holder, "__path__") or name not in getattr(holder, "__all__", ()):
        return found
    submodule = f"{holder.__name__}.{name}"
    try:
        return importlib.import_module(submodule) if importlib.util.find_spec(submodule) else UNSET
    except Exception as error:
        raise SetupError(f"cannot import {submodule}, which `__all__` lists: {error}") from None


def wrapped_in_closure(function: Any, name: str, depth: int = MAX_DECORATORS) -> Any:
    """Finds the function called `name` that a decorator wraps without `functools.wraps`."""
    if depth == 0:
        return None
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):
            inner = cell.cell_contents
            if isinstance(inner, FunctionType) and inner is not function:
                found = inner if inner.__name__ == name else wrapped_in_closure(inner, name, depth - 1)
                if found:
                    return found
    return None
