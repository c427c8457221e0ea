"""Reads what a side's modules declare beside a function's parameters: errors, enum values, properties and classes.

The engine uses these to match the two sides' values, and to report what a port leaves out.
"""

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

from ..importing.namespace import ImportNamespace
from ..introspection import is_private
from ..origins import package_of
from ..signatures.annotations import environment_of
from ..signatures.classes import is_written, members_of
from ..signatures.members import function_of, names_read_by, own_members, public_methods, public_properties
from ..signatures.records import direct_subclasses, is_platform_class
from ..signatures.shapes import underlying_value
from ..syntax.nodes import last_name

# The special methods that an operator calls, by the operator's node.
OPERATOR_METHODS: dict[type, str] = {
    ast.Add: "__add__",
    ast.Sub: "__sub__",
    ast.Mult: "__mul__",
    ast.Div: "__truediv__",
    ast.FloorDiv: "__floordiv__",
    ast.Mod: "__mod__",
    ast.BitAnd: "__and__",
    ast.BitOr: "__or__",
    ast.USub: "__neg__",
    ast.Lt: "__lt__",
    ast.Gt: "__lt__",
    ast.In: "__contains__",
    ast.NotIn: "__contains__",
    ast.Subscript: "__getitem__",
}
# The built-in functions that apply an operator.
OPERATORS_OF_BUILTINS = {"sum": "__add__", **dict.fromkeys(["sorted", "sort", "min", "max"], "__lt__")}


def parse(source: str | bytes) -> ast.Module:
    """Parses source. Code that Python has imported may still be too deep for a syntax tree.

    Such code then declares nothing.
    """
    with warnings.catch_warnings(), contextlib.suppress(RecursionError, SyntaxError, ValueError):
        warnings.simplefilter("ignore")
        return ast.parse(source)
    return ast.Module([], [])


class Interface:
    """The declarations of the user's modules, and of the module that defines the function."""

    def __init__(self, namespace: ImportNamespace, function: Any) -> None:
        home = environment_of(function).names
        names = {*namespace.units, home.get("__name__")}
        self.trees = [parse(unit.source) for unit in namespace.all_units() if unit.module in names]
        scopes = [home, *(vars(sys.modules[name]) for name in namespace.units if name in sys.modules)]
        classes = [value for scope in scopes for value in list(scope.values()) if isinstance(value, type)]
        self.classes = [cls for cls in dict.fromkeys(classes) if not is_platform_class(cls)]

    def errors(self) -> list[str]:
        """Names the classes that the side raises by name, and its own exceptions that have no subclass."""
        statements = (node for tree in self.trees for node in ast.walk(tree) if isinstance(node, ast.Raise))
        raised = {name for node in statements if (name := last_name(node.exc)) and name[0].isupper()}
        defined = {
            cls.__name__ for cls in self.classes if issubclass(cls, BaseException) and not direct_subclasses(cls)
        }
        return sorted(raised | defined)

    def enum_values(self) -> Iterator[dict[str, str]]:
        """Yields each member of an enum, with its value if the source gives it one."""
        for cls in self.classes:
            if issubclass(cls, enum.Enum):
                written = written_members(cls)
                for name, member in cls.__members__.items():
                    yield {"name": name, **(underlying_value(member.value) if name in written else {})}

    def counted_enum_values(self) -> Iterator[dict[str, str]]:
        """Yields each member of an enum to which `auto()` gave its value, with that value."""
        for cls in self.classes:
            if issubclass(cls, enum.Enum):
                written = written_members(cls)
                for name, member in cls.__members__.items():
                    if name not in written:
                        yield {"name": name, **underlying_value(member.value)}

    def derived_properties(self) -> Iterator[tuple[str, str]]:
        """Yields each class with each of its properties that is computed from what its other attributes show."""
        for cls in self.classes:
            properties = public_properties(cls)
            getters = {f"_{name}" for name in properties}
            for name in properties:
                read = {used for used in names_read_by(cls, [name]) if not function_of(own_members(cls).get(used))}
                private = {attribute for attribute in read if is_private(attribute)}
                if private <= getters - {f"_{name}"}:
                    yield cls.__name__, name


def written_members(cls: type) -> set[str]:
    """Names the members of an enum that are not numbered by `auto()`."""
    try:
        tree = parse(textwrap.dedent(inspect.getsource(cls)))
    except (OSError, TypeError):
        return set()
    assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign) and last_name(node.value) != "auto")
    return {target.id for node in assignments for target in node.targets if isinstance(target, ast.Name)}


def public_classes(module: ModuleType, offered: dict[str, Any], namespace: ImportNamespace) -> list[dict[str, Any]]:
    """Describes the classes among what a module offers, as `twinfuzz_side::Class` reads them."""
    package = package_of(module.__name__)
    units = [
        unit for unit in namespace.all_units() if package_of(unit.module) == package or unit.module in namespace.units
    ]
    functions = {name: value for name, value in offered.items() if not isinstance(value, type)}
    starts = [name.rpartition(".")[2] for name in functions]
    starts += [getattr(function, "__name__", "") for function in functions.values()]
    used = names_used_by(starts, [parse(unit.source) for unit in units])
    return [
        {
            "name": name,
            "is_error": issubclass(cls, BaseException),
            "is_used": name in used or any(base.__name__ in used for base in cls.__mro__[:-1]),
            "can_construct": can_construct(cls),
            "behaviour": behaviour_of(cls),
            "methods": [
                {"name": method, "is_used": method in used}
                for method in public_methods(cls) + public_properties(cls) + written_operators(cls)
            ],
        }
        for name, cls in offered.items()
        if isinstance(cls, type)
    ]


def can_construct(cls: type) -> bool:
    """Whether calling the class is how callers make its objects."""
    is_interface = inspect.isabstract(cls) or getattr(cls, "_is_protocol", False)
    return not is_interface and not issubclass(cls, (enum.Enum, BaseException))


def behaviour_of(cls: type) -> str:
    """Gives a `twinfuzz_side::Behaviour`, as serde reads it."""
    written = [it for it in members_of(cls) if not it.is_implied and it.inherited_from is None]
    if any(member.kind not in ("constructor", "attribute") for member in written):
        return "methods"
    constructors = (own_members(cls).get(name) for name in ("__init__", "__new__", "__post_init__"))
    return "constructor" if any(map(is_written, constructors)) else "none"


def written_operators(cls: type) -> list[str]:
    """Names the operator methods that the class's source has. Those that a dataclass is given come from no file."""
    functions = {name: function_of(own_members(cls).get(name)) for name in OPERATOR_METHODS.values()}
    # The metaclass of `Flag` copies its operators into each subclass.
    standard = [member for base in cls.__mro__ if is_platform_class(base) for member in vars(base).values()]
    functions = {name: it for name, it in functions.items() if not any(it is member for member in standard)}
    return [name for name, function in functions.items() if function and function.__code__.co_filename[0] != "<"]


def names_used_by(functions: list[str], trees: list[ast.Module]) -> set[str]:
    """Gives the names that the functions mention, and in turn those that the definitions of these names mention."""
    mentions: dict[str, set[str]] = {}
    for name, nodes in (definition for tree in trees for definition in definitions_in(tree.body)):
        mentions.setdefault(name, set()).update(*map(names_mentioned, nodes))
    used: set[str] = set()
    worklist = list(functions)
    while worklist:
        new = mentions.get(worklist.pop(), set()) - used
        used |= new
        worklist += new
    return used


def definitions_in(body: list[ast.stmt]) -> Iterator[tuple[str, Iterable[ast.AST]]]:
    """Yields each name with the code that using it may run.

    A class's named methods count only where they are named too, and its operators where those are applied.
    """
    for node in body:
        if isinstance(node, ast.ClassDef):
            functions = [it for it in node.body if isinstance(it, (ast.FunctionDef, ast.AsyncFunctionDef))]
            named: list[ast.stmt] = [
                it for it in functions if not it.name.endswith("__") or it.name in OPERATOR_METHODS.values()
            ]
            yield node.name, [*node.bases, *(member for member in node.body if member not in named)]
            yield from definitions_in(named)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node.name, [node]
        else:
            stored = (it for it in ast.walk(node) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store))
            yield from ((name.id, [node]) for name in stored)


def names_mentioned(root: ast.AST) -> Iterator[str]:
    for node in ast.walk(root):
        if type(node) in OPERATOR_METHODS:
            yield OPERATOR_METHODS[type(node)]
        if isinstance(node, (ast.Name, ast.Attribute)):
            name = last_name(node) or ""
            yield name
            yield OPERATORS_OF_BUILTINS.get(name, name)
            continue
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        # A quoted annotation mentions names too.
        if isinstance(annotation, ast.Constant):
            yield from names_mentioned(parse(str(annotation.value)))
