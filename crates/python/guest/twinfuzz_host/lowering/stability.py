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
from .sources import FUNCTIONS, SourceFile, body_of, bound_names, names_bound_by, own_nodes, scope_of
from .types import MUTABLE_CLASSES

# These give a table's items at most, never the table. The number is how many more levels than in the table lie above
# an item in the result, and `None` if there is no item in it.
READING_METHODS = {"get": -1, "index": None, "count": None, "keys": None, "values": 0, "items": 1, "copy": 0}
REARRANGING = {"sorted": 0, "list": 0, "tuple": 0, "reversed": 0, "enumerate": 1, "zip": 1}
READING_FUNCTIONS = {"sorted", "sum", "min", "max", "any", "all", "list", "tuple", "set", "frozenset", "dict"}
READING_FUNCTIONS |= {"enumerate", "zip", "reversed", "bytes", "bisect", "bisect_left", "bisect_right"}
# With these, code can rebind a name that it does not spell out.
REFLECTION = {"globals", "f_globals", "__globals__", "reload"}
FRAME_READERS = {"locals", "vars", "_getframe", "currentframe"}
FUNCTION_PARTS = {"__code__", "__defaults__", "__kwdefaults__", "__class__", "__bases__"}
# These reach an attribute by its name as a value, and those a module.
ACCESSORS = {"vars": "vars", "getattr": "getattr", **dict.fromkeys(["setattr", "delattr", "__setattr__"], "setattr")}
MODULE_FINDERS = {"modules", "import_module", "__import__", "getmodule"}
CONTAINERS = (list, tuple, set, frozenset, collections.deque)


def parts_of(value: Any) -> list[Any]:
    """Gives the objects that an object refers to, without running its code."""
    if isinstance(value, (dict, MappingProxyType)):
        return [*value.keys(), *value.values()]
    if type(value) in CONTAINERS or isinstance(value, tuple):
        return list(tuple.__iter__(value) if isinstance(value, tuple) else value)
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


def is_table(value: object) -> bool:
    return isinstance(value, (dict, MappingProxyType, bytearray, *CONTAINERS)) and not isinstance(value, enum.Enum)


def tables_in(value: object) -> Iterator[object]:
    """Gives a table and its rows. It stops at an object, whose attributes are checked where they are read."""
    if is_table(value):
        yield value
        for part in parts_of(value):
            yield from tables_in(part)


def mutable_levels(value: object) -> int:
    """Counts how many times a table must be indexed to get only what cannot be changed."""
    if not is_table(value):
        return 0
    inner = max(map(mutable_levels, parts_of(value)), default=0)
    return inner + 1 if inner or isinstance(value, MUTABLE_CLASSES) else 0


class Stability:
    def __init__(self, modules: list[tuple[ModuleType, SourceFile]]) -> None:
        self.modules = modules
        # What functions rebind: globals and cells by their file, attributes of `self`, and those of any other object.
        self.globals: set[tuple[SourceFile, str]] = set()
        self.cells: set[tuple[SourceFile, str]] = set()
        self.own_attributes: set[str] = set()
        self.attributes: set[str] = set()
        # Which of `ACCESSORS` functions use with a name that is computed.
        self.accessors: set[str] = set()
        # Each use of a name or an attribute in a function, and the parent of each node.
        self.uses: dict[str, list[ast.AST]] = collections.defaultdict(list)
        self.parents: dict[ast.AST, Any] = {}
        # The names that the code defines itself, and those that may mean a module.
        self.bound: set[str] = set()
        self.module_names = {name for it, _ in modules for name, value in vars(it).items() if type(value) is ModuleType}
        self.verdicts: dict[int, bool] = {}
        # The local variables whose uses are being looked at, with the levels that they hold.
        self.followed: dict[tuple[ast.AST, str], int] = {}
        for _, file in modules:
            self.scan(file, file.tree, False)
        uses = [it for it in self.parents if isinstance(it, (ast.Name, ast.Attribute))]
        bare = {last_name(it) for it in uses if not isinstance(self.parents[it], ast.Attribute)}
        self.passes_modules = bool(bare & self.module_names or MODULE_FINDERS & set(map(last_name, uses)))
        evaluates = any(isinstance(it, ast.Name) for name in ("exec", "eval") for it in self.uses[name])
        patches = FUNCTION_PARTS & self.attributes or any(self.uses[name] for name in REFLECTION)
        self.is_reflective = bool(evaluates or patches or (self.passes_modules and self.accessors - {"getattr"}))

    def scan(self, file: SourceFile, root: ast.AST, is_in_function: bool) -> None:
        body = body_of(root) if isinstance(root, FUNCTIONS) else []
        for declaration in own_nodes(*body):
            if isinstance(declaration, (ast.Global, ast.Nonlocal)):
                rebound = self.globals if isinstance(declaration, ast.Global) else self.cells
                rebound.update((file, name) for name in bound_names(*body) if name in declaration.names)
        if body and scope_of(root).is_generator:
            # A generator that was started on import can go on later.
            self.cells.update((file, name) for name in bound_names(*body))
        for node in ast.iter_child_nodes(root):
            self.parents[node] = root
            is_late = is_in_function or node in body or isinstance(root, ast.GeneratorExp)
            if not isinstance(node, ast.alias) or node.asname:
                self.bound.update(names_bound_by(node))
            if isinstance(node, ast.alias) and (is_late or isinstance(root, ast.Import)):
                self.module_names.update([node.asname] if node.asname else node.name.split("."))
            if is_late:
                self.note(node)
            self.scan(file, node, is_late)

    def note(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Name, ast.Attribute, ast.alias)):
            self.uses[last_name(node) or getattr(node, "name", "")].append(node)
        if isinstance(node, ast.Attribute):
            is_own = last_name(node.value) == "self"
            if node.attr == "__dict__" and not is_own:
                self.accessors.add("vars")
            if not isinstance(node.ctx, ast.Load):
                (self.own_attributes if is_own else self.attributes).add(node.attr)
        elif isinstance(node, ast.Call) and (accessor := ACCESSORS.get(last_name(node.func) or "")):
            owner, name, *_ = [*node.args, None, None]
            if isinstance(name, ast.Constant) and isinstance(name.value, str):
                self.uses[name.value].append(name)
                if accessor == "setattr":
                    (self.own_attributes if last_name(owner) == "self" else self.attributes).add(name.value)
            elif owner and last_name(owner) != "self":
                self.accessors.add(accessor)

    def keeps_global(self, file: SourceFile | None, name: str) -> bool:
        return (file, name) not in self.globals and name not in self.attributes and not self.is_reflective

    def keeps_attribute(self, name: str) -> bool:
        """Whether that attribute of a class stays bound to its object."""
        return name not in self.attributes and "setattr" not in self.accessors and not self.is_reflective

    def keeps_field(self, name: str) -> bool:
        return self.keeps_attribute(name) and name not in self.own_attributes

    def reads_attribute(self, name: str) -> bool:
        return any(not isinstance(it, ast.Name) for it in self.uses[name])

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
            mutable = {id(part) for part in tables_in(table) if isinstance(part, MUTABLE_CLASSES)}
            holders = [(name, mutable_levels(value)) for name, value, held in self.holders if held & mutable]
            is_exposed = self.is_reflective or (self.passes_modules and bool(self.accessors))
            is_read = (
                levels and all(self.only_reads(it, levels) for it in self.uses[name]) for name, levels in holders
            )
            self.verdicts[id(table)] = bool(holders) and not is_exposed and all(is_read)
        return self.verdicts[id(table)]

    def only_reads(self, node: Any, levels: int) -> bool:
        """Whether the code around a node lets nothing get hold of the first `levels` levels of its value."""
        parent = self.parents[node]
        is_tested = getattr(parent, "test", None) is node or isinstance(getattr(parent, "op", None), ast.Not)
        if levels <= 0 or is_tested or isinstance(parent, (ast.Compare, ast.FormattedValue)):
            return True
        if isinstance(parent, (ast.BoolOp, ast.IfExp)):
            return self.only_reads(parent, levels)
        if isinstance(parent, ast.Subscript) and parent.value is node and isinstance(parent.ctx, ast.Load):
            is_copy = isinstance(parent.slice, ast.Slice) and levels > 1
            return self.only_reads(parent, levels if is_copy else levels - 1)
        if isinstance(parent, ast.Attribute) and parent.attr in READING_METHODS:
            call = self.parents[parent]
            is_call = isinstance(call, ast.Call) and call.func is parent
            added = READING_METHODS[parent.attr]
            return is_call and (levels == 1 or added is None or self.only_reads(call, levels + added))
        if isinstance(parent, ast.Call) and node in parent.args and last_name(parent.func) not in self.bound:
            name = last_name(parent.func)
            is_lone = len(parent.args) == 1 or name not in ("min", "max", "sum")
            if levels > 1 and name in REARRANGING and not parent.keywords:
                return self.only_reads(parent, levels + REARRANGING[name])
            return name == "len" or (levels == 1 and is_lone and name in (*READING_FUNCTIONS, "join"))
        if isinstance(parent, (ast.For, ast.comprehension)) and parent.iter is node:
            target: Any = parent.target
            # A key or an index cannot be changed.
            is_keyed = isinstance(node, ast.Call) and last_name(node) in ("items", "enumerate")
            if is_keyed and isinstance(target, ast.Tuple) and len(target.elts) == 2:
                return self.target_only_reads(target.elts[1], levels - 2)
            return self.target_only_reads(target, levels - 1)
        if isinstance(parent, ast.Assign) and parent.value is node:
            return all(self.target_only_reads(target, levels) for target in parent.targets)
        return levels == 1 and isinstance(parent, (ast.BinOp, ast.Starred))

    def target_only_reads(self, target: ast.AST, levels: int) -> bool:
        """Whether it is a local variable, or several, for each use of which `only_reads` holds."""
        if levels <= 0:
            return True
        if isinstance(target, (ast.Tuple, ast.List)):
            return all(self.target_only_reads(part, levels - 1) for part in target.elts)
        if isinstance(target, ast.Starred):
            return self.target_only_reads(target.value, levels + 1)
        scope: Any = target
        while scope and not isinstance(scope, (*FUNCTIONS, ast.ClassDef)):
            scope = self.parents.get(scope)
        if not isinstance(target, ast.Name) or not isinstance(scope, FUNCTIONS):
            return False
        if (scope, target.id) in self.followed:
            return levels <= self.followed[scope, target.id]
        nodes = list(ast.walk(scope))
        shares = (ast.Global, ast.Nonlocal, ast.ClassDef)
        if any(isinstance(it, shares) or last_name(it) in FRAME_READERS for it in nodes):
            return False
        uses = [it for it in nodes if isinstance(it, ast.Name) and it.id == target.id]
        reads = [it for it in uses if isinstance(it.ctx, ast.Load) or isinstance(self.parents[it], ast.AugAssign)]
        self.followed[scope, target.id] = levels
        try:
            return all(self.only_reads(it, levels) for it in reads)
        finally:
            del self.followed[scope, target.id]
