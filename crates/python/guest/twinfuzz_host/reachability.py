"""Finds the objects that a call of some functions may use, by following the names in their bytecode.

It runs none of them. A method counts once any code that is reached uses its name, as in rapid type analysis. For
example, from `def run(x): return Box(x).get()` it reaches `Box`, `Box.__init__` and `Box.get`, but not `Box.put`.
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

from .errors import GUEST_FOLDER
from .introspection import HEAP_TYPE, codes_in
from .origins import location_of

ATOMS = {type(None), bool, int, float, complex, str, bytes}
# The classes of these modules only wrap a function or a default of the user's, so their instances are looked into.
WRAPPING_MODULES = ("functools", "twinfuzz_host.runtime.recompute")
# No outcome depends on these members of a class.
IDLE_MEMBERS = {"__annotations__", "__annotations_cache__", "__repr__", "__del__"}


def has_imports(code: CodeType) -> bool:
    """Whether the code has an import statement. Every other byte of bytecode is an opcode."""
    return dis.opmap["IMPORT_NAME"] in code.co_code[::2]


def imports_in(code: CodeType) -> Iterator[tuple[str, int, tuple[str, ...]]]:
    """Yields the name, level and `from` list of each import statement."""
    if has_imports(code):
        instructions = [
            instruction for instruction in dis.get_instructions(code) if instruction.opname != "EXTENDED_ARG"
        ]
        for level, members, instruction in zip(instructions, instructions[1:], instructions[2:]):
            if instruction.opname == "IMPORT_NAME":
                yield instruction.argval, level.argval, members.argval or ()


def slots_of(value: object) -> list[Any]:
    """Gives the descriptors of an instance's `__slots__`."""
    bases = (base for base in type(value).__mro__ if "__slots__" in vars(base))
    return [member for base in bases for member in vars(base).values() if type(member) is MemberDescriptorType]


class Reachability:
    """Constructing one does the whole walk, and leaves what it found in the attributes."""

    def __init__(
        self,
        starts: Iterable[object],
        follows: Callable[[str, str], bool],
        imports: bool = False,
        getattr_names: Callable[[CodeType], list[str] | None] = lambda _: None,
    ) -> None:
        """`follows` tells, by a module's name and file, whether to look into its code.

        With `imports`, the modules that such code imports in its functions are loaded. `getattr_names` gives
        the names that some code passes to `getattr`, or `None` if they could be any.
        """
        self.getattr_names = getattr_names
        self.follows, self.imports = follows, imports
        # Every object that was reached, by its id.
        self.objects: dict[int, Any] = {}
        # Those of `objects` that were looked into.
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.instances: list[object] = []
        # The objects that those functions name directly.
        self.named: list[Any] = []
        # The names of all globals and attributes that those functions use.
        self.names: set[str] = set()
        # The members of classes whose names no code has used so far.
        self.unnamed: dict[str, list[object]] = {}
        self.worklist = deque(starts)
        while self.worklist:
            value = self.worklist.popleft()
            if type(value) not in ATOMS and id(value) not in self.objects and value is not sys.modules:
                self.objects[id(value)] = value
                # A proxy may raise on any access.
                with contextlib.suppress(Exception):
                    self.visit(value)

    def is_inside(self, module: str, path: str) -> bool:
        return not path.startswith(GUEST_FOLDER) and self.follows(module, path)

    def is_followed(self, cls: type) -> bool:
        """Whether to look into a class. One without a file was made at run time, or by an extension module."""
        if not cls.__flags__ & HEAP_TYPE:
            return False
        path = location_of(sys.modules.get(cls.__module__))
        if path:
            return self.is_inside(cls.__module__, path)
        return cls.__module__ == "builtins" or cls.__module__ not in sys.builtin_module_names

    def visit(self, value: Any) -> None:
        cls = type(value)
        if cls is FunctionType:
            self.visit_function(value)
        elif issubclass(cls, type):
            self.visit_class(value)
        elif issubclass(cls, ModuleType):
            path = location_of(value)
            if path and self.is_inside(value.__name__, path):
                self.offer(vars(value).items())
        elif cls is CellType:
            self.worklist.append(value.cell_contents)
        elif cls in (MethodType, BuiltinFunctionType, staticmethod, classmethod):
            owner = getattr(value, "__self__", None)
            self.worklist += (getattr(value, "__func__", None), None if isinstance(owner, ModuleType) else owner)
        elif issubclass(cls, property):
            self.worklist += (value.fget, value.fset)
        elif cls is functools.partial:
            self.worklist += (value.func, value.args, value.keywords)
        else:
            self.visit_instance(value)

    def visit_instance(self, value: Any) -> None:
        cls = type(value)
        if issubclass(cls, dict) or cls is MappingProxyType:
            items = dict(value) if cls is MappingProxyType else value
            self.worklist += (*dict.keys(items), *dict.values(items), getattr(value, "default_factory", None))
        for container in (tuple, list, set, frozenset, deque):
            if issubclass(cls, container):
                self.worklist += container.__iter__(value)
        if cls is SimpleNamespace or cls.__module__ in WRAPPING_MODULES or self.is_followed(cls):
            self.instances.append(value)
            self.worklist += (cls, getattr(value, "__dict__", None))
            for slot in slots_of(value):
                with contextlib.suppress(AttributeError):
                    self.worklist.append(slot.__get__(value))
        elif callable(value):
            self.worklist.append(getattr(value, "__wrapped__", None))

    def visit_class(self, cls: type) -> None:
        if not self.is_followed(cls):
            return
        self.classes.append(cls)
        self.worklist += (*cls.__bases__, type(cls))
        members = [(name, member) for name, member in vars(cls).items() if name not in IDLE_MEMBERS]
        # Operators call special methods, and a result is read through its properties.
        self.worklist += (member for name, member in members if name.endswith("__") or isinstance(member, property))
        self.offer(members)

    def offer(self, members: Iterable[tuple[str, object]]) -> None:
        """Reaches each member whose name is in use, and keeps the others in case their names turn up later."""
        for name, member in members:
            if name in self.names or ("getattr" in self.names and not name.endswith("__")):
                self.worklist.append(member)
            else:
                self.unnamed.setdefault(name, []).append(member)

    def visit_function(self, function: FunctionType) -> None:
        # Since Python 3.14, annotations are kept as such a function.
        if function.__name__ == "__annotate__":
            return
        self.worklist += (getattr(function, "__wrapped__", None), *(function.__closure__ or ()))
        scope = function.__globals__
        path = scope.get("__file__")
        if isinstance(path, str) and not self.is_inside(scope.get("__name__", ""), path):
            return
        self.functions.append(function)
        self.worklist += (function.__defaults__, function.__kwdefaults__)
        codes = codes_in(function.__code__)
        names = {name: None for code in codes for name in code.co_names}
        if "getattr" in names and (literals := self.getattr_names(function.__code__)) is not None:
            del names["getattr"]
            names.update(dict.fromkeys(literals))
        self.names.update(names)
        # `getattr` can pick any member, and `globals` any global.
        wanted = list(self.unnamed) if "getattr" in names else list(names)
        for name in wanted:
            if name in names or not name.endswith("__"):
                self.worklist += self.unnamed.pop(name, ())
        found = self.globals_used(scope, codes, list(names))
        self.named += found
        self.worklist += found

    def globals_used(self, scope: dict[str, Any], codes: list[CodeType], names: list[str]) -> list[Any]:
        """Looks `names` up in a function's globals, and in turn in each module that this or an import finds."""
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
        return found

    def imported(self, scope: dict[str, Any], name: str, level: int, members: tuple[str, ...]) -> object:
        """Gives the module that an import statement binds, or `None`."""
        # The statement may be one that no input reaches, so its failure means nothing.
        with contextlib.suppress(BaseException):
            if self.imports:
                return __import__(name, scope, None, members, level)
            full = resolve_name("." * level + name, scope.get("__package__"))
            return sys.modules.get(full if members else full.partition(".")[0])
        return None
