"""Collects the functions of one program, and finds the source of what it calls."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from ..importing.target import Target
from ..origins import ModuleOrigin, origin_of
from . import ir, models
from .ir import Expr, Local, Location
from .sources import SourceFile
from .stability import Stability
from .state import NO_TOKENS, Definition, Summary, Unmodelled, Unsupported
from .tidy import tidy
from .types import NEVER, Static, Type

MOST_FUNCTIONS = 400
MOST_STEPS = 40_000
# A recursive function is lowered again until its summary settles.
MOST_ROUNDS = 12
# A function that calls itself with so many other types is taken to do so without end.
MOST_NESTED_VARIANTS = 4
DEEPEST_CALLS = 40


class Function(NamedTuple):
    name: str
    file: SourceFile | None
    at: Location | None
    # Each with whether it is in-out.
    parameters: list[tuple[Local, bool]]
    result: Type
    body: Expr

    def ir(self) -> Any:
        locals_ = [local for local, _ in self.parameters]
        writer = ir.Writer(locals_)
        body = writer.expr(tidy(self.body, locals_))
        return {
            "name": self.name,
            "file": (self.file and self.file.shown) or None,
            "at": self.at and self.at._asdict(),
            "parameters": [{"local": at, "is_in_out": is_in_out} for at, (_, is_in_out) in enumerate(self.parameters)],
            "locals": [{"name": local.name, "ty": local.type.ir()} for local in writer.locals],
            "result": self.result.ir(),
            "body": body,
        }


class Modules:
    """The loaded modules whose code can be lowered. All programs of one process share this."""

    def __init__(self, users: list[tuple[ModuleType, SourceFile]]) -> None:
        self.users, self.stability = users, Stability(users)
        # By the id of a module's globals.
        self.files = {id(vars(module)): file for module, file in users}
        for module in models.MODULES:
            with open(str(module.__file__), "rb") as file:
                self.files[id(vars(module))] = SourceFile(None, file.read(), [])


def modules_of(target: Target) -> Modules:
    """Gives the modules that the side has rewritten, apart from the standard ones."""
    users = []
    for unit in target.namespace.all_units():
        module = sys.modules.get(unit.module)
        if type(module) is ModuleType and origin_of(unit.path) is not ModuleOrigin.STANDARD:
            codes = [code for variant in unit.variants.values() for code in (variant.code, variant.original)]
            users.append((module, SourceFile(shown_path(unit.module, unit.path, target.root), unit.source, codes)))
    return Modules(users)


def shown_path(module: str, path: str, root: str) -> str:
    """Names a file as `display_path` in `src/inventory.rs` does."""
    if origin_of(path) is ModuleOrigin.USER and path.startswith(os.path.join(root, "")):
        return os.path.relpath(path, root)
    parts = path.split(os.sep)
    return os.sep.join(parts[-(module.count(".") + 1 + (parts[-1] == "__init__.py")) :])


class Program:
    def __init__(
        self, modules: Modules, lower: Callable[..., tuple[Function, Summary]], mutated: dict[Any, Any]
    ) -> None:
        """`mutated` has the nodes that stand in for some definitions."""
        self.modules, self.stability = modules, modules.stability
        self.lower, self.mutated = lower, mutated
        self.functions: dict[str, Function] = {}
        # By a function's code, its closure and its types. It is `None` for one that cannot be lowered.
        self.summaries: dict[object, Summary | None] = {}
        # The functions that are being lowered, and those of them that have been called meanwhile.
        self.open: list[Any] = []
        self.recursive: set[object] = set()
        self.names: dict[object, str] = {}
        self.steps = 0
        self.errors: dict[str, type] = {}

    def spend(self) -> None:
        """Counts one step. Lowering repeats itself, and some code would take too long."""
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Unsupported("code that takes too long to translate")

    def name_for(self, key: object, wanted: str) -> str:
        if key not in self.names:
            taken = set(self.names.values())
            self.names[key] = next(
                it for n in range(1, len(taken) + 2) if (it := f"{wanted}_{n}" if n > 1 else wanted) not in taken
            )
        return self.names[key]

    def constant(self, label: str, name: str, body: Expr, file: SourceFile) -> str:
        unique = self.name_for(("constant", label, body.type), name)
        self.functions.setdefault(unique, Function(unique, file, None, [], body.type, body))
        return unique

    def keeps_global(self, module: ModuleType, name: str) -> bool:
        """Whether a module's attribute keeps its object. In code that is not read, only constants and code do."""
        file, value = self.modules.files.get(id(vars(module))), vars(module).get(name)
        is_fixed = name.isupper() or callable(value) or isinstance(value, ModuleType)
        is_known = file or is_fixed or module.__name__ in ("math", "string") or (module, name) == (sys, "maxsize")
        return bool(is_known) and self.stability.keeps_global(file, name)

    def is_only_error_named(self, cls: type) -> bool:
        """Whether the program can tell the class by its name, as a handler must."""
        return self.errors.setdefault(cls.__name__, getattr(builtins, cls.__name__, cls)) is cls

    def definition_of(self, named: Static) -> Definition:
        function = named.value
        file = self.modules.files.get(id(function.__globals__)) if type(function) is FunctionType else None
        node = file and file.node_of(function)
        if not file or not node:
            raise Unmodelled
        return Definition(self.mutated.get(node, node), file, function, named.label)

    def summary(self, definition: Definition, types: Sequence[Type], constructs: type | None = None) -> Summary:
        """Lowers a function for these types of arguments, unless that is done already."""
        key = id(definition.node), id(definition.function), tuple(types), constructs
        if key in self.open:
            self.recursive.add(key)
        if key not in self.summaries:
            variants = sum(other[0] == key[0] for other in self.open)
            if (
                len(self.functions) > MOST_FUNCTIONS
                or len(self.open) > DEEPEST_CALLS
                or variants >= MOST_NESTED_VARIANTS
            ):
                raise Unmodelled
            self.open.append(key)
            try:
                self.settle(key, definition, types, constructs)
            finally:
                self.open.pop()
        summary = self.summaries[key]
        if summary is None:
            raise Unmodelled
        return summary

    def settle(self, key: object, definition: Definition, types: Sequence[Type], constructs: type | None) -> None:
        written = definition.function.__qualname__.rpartition("<locals>.")[2].replace("<lambda>", "lambda")
        name = self.name_for(key, constructs.__name__ + ".__init__" if constructs else written)
        assumed = Summary(name, tuple(types), NEVER, NO_TOKENS, NO_TOKENS, NO_TOKENS, (NO_TOKENS,) * len(types), (), {})
        known = set(self.summaries)
        for _ in range(MOST_ROUNDS):
            self.summaries[key] = assumed
            try:
                function, summary = self.lower(self, name, definition, types, constructs)
            except Unmodelled:
                break
            if (
                key not in self.recursive
                or summary._replace(failures=()) == assumed._replace(failures=())
                and set(summary.failures) <= set(assumed.failures)
            ):
                self.summaries[key], self.functions[name] = summary, function
                return
            assumed = summary._replace(failures=tuple(dict.fromkeys(assumed.failures + summary.failures)))
            self.summaries = {other: it for other, it in self.summaries.items() if other in known}
        self.summaries = {**{other: it for other, it in self.summaries.items() if other in known}, key: None}

    def ir(self, entry: str, defaults: list[dict[str, Any]]) -> Any:
        """Gives the `twinfuzz_ir::Program` of the functions that are needed."""
        needed = list(dict.fromkeys([entry, *(default["function"] for default in defaults)]))
        for name in needed:
            calls = [it.detail for it in self.functions[name].body.walk() if it.kind in ("Call", "Constant")]
            needed += [callee for callee in dict.fromkeys(calls[::-1]) if callee not in needed]
        return {"entry": entry, "functions": [self.functions[name].ir() for name in needed], "defaults": defaults}
