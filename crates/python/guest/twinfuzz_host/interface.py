"""What a side's modules declare beside a function's parameters: errors, enum values, properties and classes."""

from __future__ import annotations

import ast
import contextlib
import enum
import inspect
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from .annotations import namespace_of
from .errors import printable
from .records import children, is_foreign
from .state import function_of, names_read_by, own_members, public_methods, public_properties
from .world import World


def parse(source: str | bytes) -> ast.Module:
    """Code that Python has imported may still be too deep for a syntax tree. It then declares nothing."""
    with warnings.catch_warnings(), contextlib.suppress(RecursionError, SyntaxError, ValueError):
        warnings.simplefilter("ignore")
        return ast.parse(source)
    return ast.Module([], [])


def last_name(node: ast.AST | None) -> str | None:
    """`Refused` of `errors.Refused(reason)`."""
    if isinstance(node, ast.Call):
        node = node.func
    return getattr(node, "id", None) or getattr(node, "attr", None)


def stands_for(value: object) -> dict[str, str]:
    """The text or integer that a value is, as a variant's description has it."""
    if isinstance(value, str):
        return {"text": printable(str.__str__(value))}
    return {"int": str(int(value))} if isinstance(value, int) and not isinstance(value, bool) else {}


class Interface:
    """The declarations of the user's modules, and of the module that defines the function."""

    def __init__(self, world: World, function: Any) -> None:
        home = namespace_of(function).names
        names = {*world.units, home.get("__name__")}
        self.trees = [parse(unit.source) for unit in world.all_units() if unit.module in names]
        namespaces = [home, *(vars(sys.modules[name]) for name in world.units if name in sys.modules)]
        classes = [value for namespace in namespaces for value in list(namespace.values()) if isinstance(value, type)]
        self.classes = [kind for kind in dict.fromkeys(classes) if not is_foreign(kind)]

    def errors(self) -> list[str]:
        """The classes that it raises by name, and its own exceptions that have no subclass."""
        statements = (node for tree in self.trees for node in ast.walk(tree) if isinstance(node, ast.Raise))
        raised = {name for node in statements if (name := last_name(node.exc)) and name[0].isupper()}
        defined = {kind.__name__ for kind in self.classes if issubclass(kind, BaseException) and not children(kind)}
        return sorted(raised | defined)

    def enum_values(self) -> Iterator[dict[str, str]]:
        """Each member of an enum, with its value if the source gives it one."""
        for kind in self.classes:
            if issubclass(kind, enum.Enum):
                written = written_members(kind)
                for name, member in kind.__members__.items():
                    yield {"name": name, **(stands_for(member.value) if name in written else {})}

    def counted_enum_values(self) -> Iterator[dict[str, str]]:
        """Each member of an enum to which `auto()` gave its value, with that value."""
        for kind in self.classes:
            if issubclass(kind, enum.Enum):
                written = written_members(kind)
                for name, member in kind.__members__.items():
                    if name not in written:
                        yield {"name": name, **stands_for(member.value)}

    def derived_properties(self) -> Iterator[tuple[str, str]]:
        """Each class with each of its properties that is computed from what its other attributes show."""
        for kind in self.classes:
            properties = public_properties(kind)
            getters = {f"_{name}" for name in properties}
            for name in properties:
                read = {used for used in names_read_by(kind, [name]) if not function_of(own_members(kind).get(used))}
                private = {attribute for attribute in read if attribute[0] == "_" and not attribute.endswith("__")}
                if private <= getters - {f"_{name}"}:
                    yield kind.__name__, name


def written_members(kind: type) -> set[str]:
    """The members of an enum that are not numbered by `auto()`."""
    try:
        tree = parse(textwrap.dedent(inspect.getsource(kind)))
    except (OSError, TypeError):
        return set()
    assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign) and last_name(node.value) != "auto")
    return {target.id for node in assignments for target in node.targets if isinstance(target, ast.Name)}


def public_classes(module: ModuleType, functions: list[str], world: World) -> list[dict[str, Any]]:
    """The classes that a module offers, as `side::Class` reads them."""
    exported = getattr(module, "__all__", None)
    package = module.__name__.partition(".")[0]
    units = [
        unit for unit in world.all_units() if unit.module.partition(".")[0] == package or unit.module in world.units
    ]
    used = names_used_by(functions, [parse(unit.source) for unit in units])

    def is_offered(name: str, kind: type) -> bool:
        if exported is not None:
            return name in exported
        is_inside = kind.__module__ == module.__name__ or kind.__module__.startswith(f"{module.__name__}.")
        return is_inside and not name.startswith("_")

    return [
        {
            "name": name,
            "is_error": issubclass(kind, BaseException),
            "is_used": name in used or any(base.__name__ in used for base in kind.__mro__[1:-1]),
            "methods": [
                {"name": method, "is_used": method in used} for method in public_methods(kind) + public_properties(kind)
            ],
        }
        for name, kind in list(vars(module).items())
        if isinstance(kind, type) and is_offered(name, kind)
    ]


def names_used_by(functions: list[str], trees: list[ast.Module]) -> set[str]:
    """The names that the functions mention, and in turn those that the definitions of these names mention."""
    mentions: dict[str, set[str]] = {}
    for name, nodes in (definition for tree in trees for definition in definitions_in(tree.body)):
        mentions.setdefault(name, set()).update(*map(names_mentioned, nodes))
    used: set[str] = set()
    waiting = list(functions)
    while waiting:
        new = mentions.get(waiting.pop(), set()) - used
        used |= new
        waiting += new
    return used


def definitions_in(body: list[ast.stmt]) -> Iterator[tuple[str, Iterable[ast.AST]]]:
    """Each name with the code that using it may run. A class's named methods count only where they are named too."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            functions = [it for it in node.body if isinstance(it, (ast.FunctionDef, ast.AsyncFunctionDef))]
            named: list[ast.stmt] = [function for function in functions if not function.name.endswith("__")]
            yield node.name, [*node.bases, *(member for member in node.body if member not in named)]
            yield from definitions_in(named)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node.name, [node]
        else:
            stored = (it for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store))
            yield from ((name.id, [node]) for name in stored)


def names_mentioned(root: ast.AST) -> Iterator[str]:
    for node in ast.walk(root):
        if isinstance(node, (ast.Name, ast.Attribute)):
            yield last_name(node) or ""
        elif isinstance(
            annotation := getattr(node, "annotation", None) or getattr(node, "returns", None), ast.Constant
        ):
            yield from names_mentioned(parse(str(annotation.value)))
