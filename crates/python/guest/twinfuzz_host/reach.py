"""Finds the objects that a call of some functions may use, by following the names in their bytecode.

It runs none of them. A method counts once any code that is reached uses its name, as in rapid type analysis.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib.util import resolve_name
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from .errors import OUR_FOLDER
from .origins import location_of

ATOMS = {type(None), bool, int, float, complex, str, bytes}
HEAP_TYPE = 1 << 9
WRAPPING_MODULES = ("functools", "twinfuzz_host.remade")
# Members of a class that run for no outcome.
IDLE_MEMBERS = {"__annotations__", "__annotations_cache__", "__repr__", "__del__"}


def codes_in(code: CodeType) -> list[CodeType]:
    codes = [code]
    for inner in codes:
        codes += (constant for constant in inner.co_consts if type(constant) is CodeType)
    return codes


def has_imports(code: CodeType) -> bool:
    return dis.opmap["IMPORT_NAME"] in code.co_code[::2]


def imports_in(code: CodeType) -> Iterator[tuple[str, int, tuple[str, ...]]]:
    """The name, level and `from` list of each import statement."""
    if has_imports(code):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:]):
            if step.opname == "IMPORT_NAME":
                yield step.argval, level.argval, members.argval or ()


def slots_of(value: object) -> list[Any]:
    """The descriptors of an instance's `__slots__`."""
    bases = (base for base in type(value).__mro__ if "__slots__" in vars(base))
    return [member for base in bases for member in vars(base).values() if type(member) is MemberDescriptorType]


class Reach:
    def __init__(self, starts: Iterable[object], follows: Callable[[str, str], bool], imports: bool = False) -> None:
        """`follows` tells, by a module's name and file, whether to look into its code.

        With `imports`, the modules that such code imports in its functions are loaded.
        """
        self.follows, self.imports = follows, imports
        # By their ids.
        self.objects: dict[int, Any] = {}
        # Those of `objects` that were looked into.
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.instances: list[object] = []
        # What those functions name themselves.
        self.named: list[Any] = []
        self.names: set[str] = set()
        # The members of classes whose names no code has used so far.
        self.unnamed: dict[str, list[object]] = {}
        self.waiting = deque(starts)
        while self.waiting:
            value = self.waiting.popleft()
            if type(value) not in ATOMS and id(value) not in self.objects and value is not sys.modules:
                self.objects[id(value)] = value
                # A proxy may raise on any access.
                with contextlib.suppress(Exception):
                    self.visit(value)

    def is_inside(self, module: str, path: str) -> bool:
        return not path.startswith(OUR_FOLDER) and self.follows(module, path)

    def is_followed(self, kind: type) -> bool:
        """A class from no file was made at run time, or by an extension module."""
        if not kind.__flags__ & HEAP_TYPE:
            return False
        path = location_of(sys.modules.get(kind.__module__))
        if path:
            return self.is_inside(kind.__module__, path)
        return kind.__module__ == "builtins" or kind.__module__ not in sys.builtin_module_names

    def visit(self, value: Any) -> None:
        kind = type(value)
        if kind is FunctionType:
            self.visit_function(value)
        elif issubclass(kind, type):
            self.visit_class(value)
        elif issubclass(kind, ModuleType):
            path = location_of(value)
            if path and self.is_inside(value.__name__, path):
                self.offer(vars(value).items())
        elif kind is CellType:
            self.waiting.append(value.cell_contents)
        elif kind in (MethodType, BuiltinFunctionType, staticmethod, classmethod):
            owner = getattr(value, "__self__", None)
            self.waiting += (getattr(value, "__func__", None), None if isinstance(owner, ModuleType) else owner)
        elif issubclass(kind, property):
            self.waiting += (value.fget, value.fset)
        elif kind is functools.partial:
            self.waiting += (value.func, value.args, value.keywords)
        else:
            self.visit_instance(value)

    def visit_instance(self, value: Any) -> None:
        kind = type(value)
        if issubclass(kind, dict) or kind is MappingProxyType:
            items = dict(value) if kind is MappingProxyType else value
            self.waiting += (*dict.keys(items), *dict.values(items), getattr(value, "default_factory", None))
        for container in (tuple, list, set, frozenset, deque):
            if issubclass(kind, container):
                self.waiting += container.__iter__(value)
        # The classes of `functools` only wrap functions, and twinfuzz's own a default.
        if kind is SimpleNamespace or kind.__module__ in WRAPPING_MODULES or self.is_followed(kind):
            self.instances.append(value)
            self.waiting += (kind, getattr(value, "__dict__", None))
            for slot in slots_of(value):
                with contextlib.suppress(AttributeError):
                    self.waiting.append(slot.__get__(value))
        elif callable(value):
            self.waiting.append(getattr(value, "__wrapped__", None))

    def visit_class(self, kind: type) -> None:
        if not self.is_followed(kind):
            return
        self.classes.append(kind)
        self.waiting += (*kind.__bases__, type(kind))
        members = [(name, member) for name, member in vars(kind).items() if name not in IDLE_MEMBERS]
        # Operators call special methods, and a result is read through its properties.
        self.waiting += (member for name, member in members if name.endswith("__") or isinstance(member, property))
        self.offer(members)

    def offer(self, members: Iterable[tuple[str, object]]) -> None:
        for name, member in members:
            if name in self.names or ("getattr" in self.names and not name.endswith("__")):
                self.waiting.append(member)
            else:
                self.unnamed.setdefault(name, []).append(member)

    def visit_function(self, function: FunctionType) -> None:
        # Since Python 3.14, annotations are kept as such a function.
        if function.__name__ == "__annotate__":
            return
        self.waiting += (getattr(function, "__wrapped__", None), *(function.__closure__ or ()))
        scope = function.__globals__
        path = scope.get("__file__")
        if isinstance(path, str) and not self.is_inside(scope.get("__name__", ""), path):
            return
        self.functions.append(function)
        self.waiting += (function.__defaults__, function.__kwdefaults__)
        codes = codes_in(function.__code__)
        names = {name: None for code in codes for name in code.co_names}
        self.names.update(names)
        # `getattr` can pick any member, and `globals` any global.
        for name in list(self.unnamed) if "getattr" in names else names:
            if name in names or not name.endswith("__"):
                self.waiting += self.unnamed.pop(name, ())
        found = [scope[name] for name in names if name in scope]
        if "globals" in names:
            found += (value for name, value in scope.items() if not name.endswith("__"))
        for code in codes:
            found += (self.imported(scope, *statement) for statement in imports_in(code))
        modules: list[ModuleType] = []
        for value in found:
            if issubclass(type(value), ModuleType) and value not in modules:
                modules.append(value)
                attributes = object.__getattribute__(value, "__dict__")
                found += (attributes[name] for name in names if name in attributes)
        self.named += found
        self.waiting += found

    def imported(self, scope: dict[str, Any], name: str, level: int, members: tuple[str, ...]) -> object:
        # The statement may be one that no input reaches, so its failure means nothing.
        with contextlib.suppress(BaseException):
            if self.imports:
                return __import__(name, scope, None, members, level)
            full = resolve_name("." * level + name, scope.get("__package__"))
            return sys.modules.get(full if members else full.partition(".")[0])
        return None
