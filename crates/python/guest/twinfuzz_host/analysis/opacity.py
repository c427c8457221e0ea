"""Finds opaque code: code in scope that a function may run, and that takes neither probes nor mutants.

Nothing can show that the inputs exercised such code, so each find is a gap. It may be compiled, be another program, be
made by `exec`, or have been withdrawn from the rewriting.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import functools
import inspect
import os
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..importing.namespace import ImportNamespace
from ..introspection import GENERATED_CLASS_MARKS, HEAP_TYPE, IMMUTABLE_TYPE, codes_in, mro_names
from ..origins import COMPILED, ModuleOrigin, is_under, location_of, origin_of
from ..reachability import Reachability, has_imports
from ..syntax.nodes import dotted_name, last_name
from .interface import parse

# Classes whose instances run machine code that is in no module.
BRIDGES = {
    "ctypes.CDLL",
    "ctypes.LibraryLoader",
    "_ctypes.CFuncPtr",
    "cffi.FFI",
    "_cffi_backend.Lib",
    "numba.Dispatcher",
}
# What starts another program, by the module that defines it.
LAUNCHERS = {
    "subprocess": {"run", "call", "check_call", "check_output", "getoutput", "getstatusoutput", "Popen"},
    "asyncio.subprocess": {"create_subprocess_exec", "create_subprocess_shell"},
    "os": {"popen"},
    "posix": {"system", "posix_spawn", "posix_spawnp"},
}
# A function with only a docstring is made of these instructions.
IDLE_INSTRUCTIONS = {
    *("RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST", "POP_TOP"),
    *("GEN_START", "RETURN_GENERATOR", "CALL_INTRINSIC_1", "RERAISE"),
}
CRATE_ADVICE = "; for a pyo3 module, give the source with `crate`"


class Opaque(NamedTuple):
    # The source that holds the code, if there is one.
    file: str | None
    reason: str


def is_standard_module(module: str) -> bool:
    path = location_of(sys.modules.get(module))
    return origin_of(path) is ModuleOrigin.STANDARD if path else module in sys.builtin_module_names


def has_probes(code: CodeType) -> bool:
    return any(type(constant).__module__ == "twinfuzz_native" for constant in code.co_consts)


def is_idle(function: FunctionType) -> bool:
    """Whether a function does nothing, so that it needs no probes."""
    instructions = list(dis.get_instructions(function.__code__))
    gives_nothing = all(
        instruction.argval is None for instruction in instructions if instruction.opname.endswith("_CONST")
    )
    return gives_nothing and all(instruction.opname in IDLE_INSTRUCTIONS for instruction in instructions)


def evaluators_in(function: FunctionType) -> set[str]:
    """Tells which of the built-in `eval` and `exec` a function calls."""
    wanted = {"eval", "exec"}.difference(function.__globals__)
    codes = (code for code in codes_in(function.__code__) if wanted.intersection(code.co_names))
    instructions = (instruction for code in codes for instruction in dis.get_instructions(code))
    return {
        instruction.argval
        for instruction in instructions
        if instruction.opname == "LOAD_GLOBAL" and instruction.argval in wanted
    }


def getattr_uses(source: bytes) -> list[tuple[int, str | None]]:
    """Gives the line of each mention of `getattr`, with the attribute's name if it is a call that spells one out."""
    nodes = list(ast.walk(parse(source)))
    literals: dict[ast.AST, str] = {}
    for node in nodes:
        if isinstance(node, ast.Call) and len(node.args) > 1 and dotted_name(node.func) == "getattr":
            holder, name = node.args[:2]
            if isinstance(name, ast.Constant) and isinstance(name.value, str) and not isinstance(holder, ast.Starred):
                literals[node.func] = name.value
    mentions = (node for node in nodes if isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) == "getattr")
    return [(node.lineno, literals.get(node)) for node in mentions]


class OpaqueCodeFinder:
    def __init__(self, namespace: ImportNamespace, target: Any, classes: list[object]) -> None:
        """`classes` are those of the target's arguments, whose methods it may call."""
        self.namespace, self.target = namespace, target
        self.sources = {unit.path: unit.source for unit in namespace.all_units()}
        self.getattr_uses = functools.cache(getattr_uses)
        self.reach = Reachability([target, *classes], namespace.scope.includes, getattr_names=self.getattr_names)
        self.has_generated_classes = any(hasattr(c, mark) for c in self.reach.classes for mark in GENERATED_CLASS_MARKS)

    def getattr_names(self, code: CodeType) -> list[str] | None:
        """Gives the names that the code passes to `getattr`, or `None` unless its source shows them all as literals.

        Otherwise one `getattr(stream, "name")` would lead to every member of every module in use, and so to compiled
        parts that nothing calls.
        """
        lines = [line for inner in codes_in(code) for _, line in dis.findlinestarts(inner) if line]
        if code.co_filename not in self.sources or not lines:
            return None
        first, last = min(lines), max(lines)
        names = [name for line, name in self.getattr_uses(self.sources[code.co_filename]) if first <= line <= last]
        literals = [name for name in names if name is not None]
        return literals if names and literals == names else None

    def find(self) -> list[Opaque]:
        found = list(self.compiled_target()) or [*self.machine_code(), *self.python_code()]
        return list(dict.fromkeys(found))

    def compiled_target(self) -> Iterator[Opaque]:
        """Yields the target itself if it is compiled, and was not built from the side's crate."""
        target = inspect.unwrap(self.target)
        while isinstance(target, functools.partial) or inspect.ismethod(target):
            target = inspect.unwrap(target.func if isinstance(target, functools.partial) else target.__func__)
        cls = target if isinstance(target, type) else type(target)
        is_written_in_python = cls.__flags__ & HEAP_TYPE and not cls.__flags__ & IMMUTABLE_TYPE
        if isinstance(target, FunctionType) or is_written_in_python:
            return
        home = getattr(getattr(target, "__objclass__", target), "__module__", None) or ""
        is_standard = is_standard_module(home)
        # The classes of an extension module often claim to be in `builtins`.
        if not self.namespace.extension or (is_standard and home != "builtins"):
            advice = "" if is_standard else CRATE_ADVICE
            yield Opaque(None, f"`{getattr(target, '__qualname__', cls.__name__)}` is compiled code{advice}")

    def machine_code(self) -> Iterator[Opaque]:
        """Yields the compiled code and the other programs that the target may run."""
        modules: set[str] = set()
        for value in self.reach.objects.values():
            # A proxy may raise on any access.
            with contextlib.suppress(Exception):
                cls = value if isinstance(value, type) else type(value)
                modules.update(name.partition(".")[0].strip("_") for name in BRIDGES.intersection(mro_names(cls)))
                home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
                home = home if isinstance(home, str) else cls.__module__
                if self.is_compiled(home):
                    modules.add(home)
                elif home == "builtins" and self.is_extension_class(cls):
                    modules.add(cls.__name__)
                elif getattr(value, "__name__", None) in LAUNCHERS.get(home, ()) and not self.is_namesake(value):
                    yield Opaque(None, f"it runs another program through `{value.__name__}`")
        if modules:
            names = ", ".join(f"`{module}`" for module in sorted(modules))
            advice = "" if all(map(is_standard_module, modules)) else CRATE_ADVICE
            yield Opaque(None, f"it runs compiled code through {names}{advice}")

    def is_namesake(self, launcher: Any) -> bool:
        """Whether it was reached only because a function has both `os` and, say, `platform.system`."""
        name, is_mentioned = launcher.__name__, False
        for function in self.reach.functions:
            scope = function.__globals__
            for code in (code for code in codes_in(function.__code__) if name in code.co_names):
                is_mentioned = True
                words = [
                    instruction.argval
                    for instruction in dis.get_instructions(code)
                    if instruction.opname != "EXTENDED_ARG"
                ]
                owners = [str(owner) for owner, word in zip(words, words[1:]) if word == name]
                holders = [scope, *(getattr(scope.get(it, sys.modules.get(it)), "__dict__", {}) for it in owners)]
                if has_imports(code) or any(holder.get(name) is launcher for holder in holders):
                    return False
        return is_mentioned

    def is_compiled(self, module: str) -> bool:
        """Whether it is machine code in scope that was not built with probes."""
        path, scope = location_of(sys.modules.get(module)), self.namespace.scope
        if not (path.endswith(COMPILED) if path else module in sys.builtin_module_names):
            return False
        if path and origin_of(path) is not ModuleOrigin.STANDARD:
            is_built = self.namespace.extension and path == self.namespace.extension["library"]
            return not is_built and scope.includes(module, path)
        # `_json` holds the logic of `json`.
        return is_under(module.lstrip("_"), scope.named_standard())

    def is_extension_class(self, cls: type) -> bool:
        """Whether a class that claims to be in `builtins` is compiled.

        pyo3 gives a class no module unless it is told to.
        """
        has_python = any(isinstance(member, FunctionType) for member in vars(cls).values())
        is_made_at_run_time = cls.__flags__ & HEAP_TYPE and not hasattr(builtins, cls.__name__)
        return bool(is_made_at_run_time and "__new__" in vars(cls) and not has_python and not self.namespace.extension)

    def python_code(self) -> Iterator[Opaque]:
        """Yields the Python functions that have no probes, or that run code from text."""
        for function in self.reach.functions:
            code, name = function.__code__, function.__qualname__
            home = function.__globals__.get("__file__")
            file = os.path.realpath(home) if isinstance(home, str) and home.endswith(".py") else None
            if has_probes(code):
                for evaluator in sorted(evaluators_in(function)):
                    yield Opaque(file, f"`{name}` runs code through `{evaluator}`")
            elif is_idle(function) or self.is_boilerplate(function):
                continue
            elif file == os.path.realpath(code.co_filename):
                yield Opaque(file, f"`{name}` could not be rewritten")
            elif isinstance(home, str) and home.endswith(".pyc"):
                yield Opaque(None, f"`{name}` is in {os.path.basename(home)}, which has no source")
            else:
                yield Opaque(file, f"`{name}` is made at run time, as by `exec`")
        for alias in (eval, exec):
            if id(alias) in self.reach.objects:
                yield Opaque(None, f"it runs code through `{alias.__name__}`")

    def is_boilerplate(self, function: FunctionType) -> bool:
        """Whether a library wrote it: as a dataclass's `__init__`, or as a decorator's wrapper."""
        is_special = function.__name__.endswith("__") and self.has_generated_classes
        return function.__code__.co_filename.startswith("<") and (is_special or hasattr(function, "__wrapped__"))
