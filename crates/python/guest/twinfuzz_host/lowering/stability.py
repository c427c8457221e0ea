"""Tells which names and objects keep, in every call, the value that they have after the import.

It reads every function of the loaded modules, called or not, and goes by names. So it errs toward "may change".
"""

from __future__ import annotations

import ast
import collections
import enum
import functools
import gc
from collections.abc import Iterator
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

from ..syntax.nodes import last_name
from .sources import FUNCTIONS, SourceFile, body_of, bound_names, names_bound_by, scope_of
from .types import MUTABLE_CLASSES

# These give a table's items at most, never the table.
READING_METHODS = {"get", "index", "count", "keys", "values", "items", "copy"}
READING_FUNCTIONS = {"sorted", "sum", "min", "max", "any", "all", "list", "tuple", "set", "frozenset", "dict"}
READING_FUNCTIONS |= {"enumerate", "zip", "reversed", "bytes", "bisect", "bisect_left", "bisect_right"}
# With these, code can rebind a name that it does not spell out.
REFLECTION = {"globals", "exec", "eval", "f_globals", "__globals__", "reload"}
SETTERS = {"setattr", "delattr", "__setattr__", "__delattr__"}
CONTAINERS = (list, tuple, set, frozenset, collections.deque)


def parts_of(value: object) -> list[Any]:
    """Gives the objects that an object refers to, without running its code."""
    if isinstance(value, (dict, MappingProxyType)):
        return [*value.keys(), *value.values()]
    if type(value) in CONTAINERS or isinstance(value, tuple):
        return list(tuple.__iter__(value) if isinstance(value, tuple) else value)  # type: ignore[call-overload]
    if isinstance(value, (type, ModuleType, str, int, float, bytes)) and not isinstance(value, enum.Enum):
        return []
    if isinstance(value, FunctionType):
        return [value.__closure__, value.__defaults__, value.__kwdefaults__, value.__dict__]
    return gc.get_referents(value)


def reachable(value: object) -> Iterator[Any]:
    seen, worklist = {id(value)}, [value]
    for found in worklist:
        yield found
        for part in parts_of(found):
            if id(part) not in seen:
                seen.add(id(part))
                worklist.append(part)


def mutable_levels(value: object) -> int:
    """Counts how many times a table must be indexed to get only what cannot be changed."""
    if isinstance(value, enum.Enum) or not isinstance(value, (dict, MappingProxyType, bytearray, *CONTAINERS)):
        return 0
    inner = max(map(mutable_levels, parts_of(value)), default=0)
    return inner + 1 if inner or isinstance(value, MUTABLE_CLASSES) else 0


class Stability:
    def __init__(self, modules: list[tuple[ModuleType, SourceFile]]) -> None:
        self.modules = modules
        # What functions rebind: globals and cells by their file, and attributes of whatever object.
        self.globals: set[tuple[SourceFile, str]] = set()
        self.cells: set[tuple[SourceFile, str]] = set()
        self.attributes: set[str] = set()
        self.own_attributes: set[str] = set()
        self.is_reflective = False
        # Each use of a name or an attribute in a function, and the parent of each node there.
        self.uses: dict[str, list[ast.AST]] = collections.defaultdict(list)
        self.parents: dict[ast.AST, Any] = {}
        self.bound: set[str] = set()
        self.verdicts: dict[int, bool] = {}
        for _, file in modules:
            self.scan(file, file.tree, False)

    def scan(self, file: SourceFile, root: ast.AST, is_in_function: bool) -> None:
        body = body_of(root) if isinstance(root, FUNCTIONS) else []
        if body:
            declared = (inner for inner in ast.walk(root) if isinstance(inner, (ast.Global, ast.Nonlocal)))
            for declaration in declared:
                bound = set(declaration.names) & {name for it in ast.walk(root) for name in names_bound_by(it)}
                (self.globals if isinstance(declaration, ast.Global) else self.cells).update((file, it) for it in bound)
            self.cells.update((file, name) for name in bound_names(*body) if scope_of(root).is_generator)
        for node in ast.iter_child_nodes(root):
            self.parents[node] = root
            is_late = is_in_function or node in body or isinstance(root, ast.GeneratorExp)
            if not isinstance(node, ast.alias):
                self.bound.update(names_bound_by(node))
            if is_late:
                self.note(node)
            self.scan(file, node, is_late)

    def note(self, node: ast.AST) -> None:
        if isinstance(node, ast.alias):
            self.uses[node.name].append(node)
        elif isinstance(node, (ast.Name, ast.Attribute)):
            name = last_name(node) or ""
            self.uses[name].append(node)
            self.is_reflective |= name in REFLECTION and (isinstance(node, ast.Name) or name not in ("eval", "exec"))
            if isinstance(node, ast.Attribute):
                is_own = last_name(node.value) == "self"
                self.is_reflective |= name == "__dict__" and not is_own
                if not isinstance(node.ctx, ast.Load):
                    (self.own_attributes if is_own else self.attributes).add(name)
        elif isinstance(node, ast.Call) and node.args and last_name(node.args[0]) != "self":
            if last_name(node.func) in SETTERS and isinstance(node.args[1:2] and node.args[1], ast.Constant):
                self.attributes.add(str(ast.literal_eval(node.args[1])))
            elif last_name(node.func) in ("vars", *SETTERS):
                self.is_reflective = True

    def keeps_global(self, file: SourceFile | None, name: str) -> bool:
        return (file, name) not in self.globals and self.keeps_attribute(name)

    def keeps_attribute(self, name: str) -> bool:
        """Whether that attribute of a module or a class stays bound to its object."""
        return name not in self.attributes and not self.is_reflective

    def keeps_field(self, name: str) -> bool:
        return self.keeps_attribute(name) and name not in self.own_attributes

    def keeps_cell(self, file: SourceFile, name: str) -> bool:
        return (file, name) not in self.cells and "cell_contents" not in self.attributes

    @functools.cached_property
    def holders(self) -> list[tuple[str, object, set[int]]]:
        """Gives each global and each attribute of a class, with the ids of all that it leads to."""
        namespaces: list[Any] = [vars(module) for module, _ in self.modules]
        names, classes = {namespace["__name__"] for namespace in namespaces}, set()
        found = []
        for namespace in namespaces:
            for name, value in list(namespace.items()):
                if isinstance(value, type) and value.__module__ in names and value not in classes:
                    classes.add(value)
                    namespaces.append(vars(value))
                elif name not in ("__builtins__", "__loader__", "__spec__"):
                    found.append((name, value, set(map(id, reachable(value)))))
        return found

    def keeps_content(self, table: object) -> bool:
        """Whether no function can change a table, as each only reads it under every name that it has."""
        if not mutable_levels(table):
            return True
        if id(table) not in self.verdicts:
            mutable = {id(part) for part in reachable(table) if isinstance(part, MUTABLE_CLASSES)}
            holders = [(name, mutable_levels(value)) for name, value, held in self.holders if held & mutable]
            is_read = (
                levels and all(self.only_reads(it, levels) for it in self.uses[name]) for name, levels in holders
            )
            self.verdicts[id(table)] = bool(holders) and not self.is_reflective and all(is_read)
        return self.verdicts[id(table)]

    def only_reads(self, node: Any, levels: int) -> bool:
        """Whether the code around a node lets nothing get hold of the first `levels` levels of its value."""
        parent = self.parents[node]
        if levels <= 0 or isinstance(parent, (ast.Compare, ast.FormattedValue)):
            return True
        if isinstance(parent, ast.Subscript) and parent.value is node and isinstance(parent.ctx, ast.Load):
            is_copy = isinstance(parent.slice, ast.Slice) and levels > 1
            return self.only_reads(parent, levels if is_copy else levels - 1)
        if isinstance(parent, ast.Attribute) and parent.attr in READING_METHODS:
            call = self.parents[parent]
            is_call = isinstance(call, ast.Call) and call.func is parent
            return is_call and (levels == 1 or (parent.attr == "get" and self.only_reads(call, levels - 1)))
        if isinstance(parent, ast.Call) and node in parent.args and last_name(parent.func) not in self.bound:
            name = last_name(parent.func)
            is_lone = len(parent.args) == 1 or name not in ("min", "max", "sum")
            return name == "len" or (levels == 1 and is_lone and name in (*READING_FUNCTIONS, "join"))
        is_iterated = isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node
        return levels == 1 and (is_iterated or isinstance(parent, (ast.BinOp, ast.Starred)))
