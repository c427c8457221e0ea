"""Finds what a module computes on import and its functions may read: tables, patterns and defaults."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import survey
from .mutants import Change, Operators, is_alphabet, is_negative_literal
from .sites import changed
from .survey import dotted

# Each mutant of a `case` is a copy, so the code grows with the square of this.
MOST_COPIES = 128
# Past this, the search for an input to each entry does not end in fair time.
MOST_LITERALS = 2048
READING_FILES = {"open", "read_text", "read_bytes", "load", "get_data"}
CHANGING_METHODS = {
    "append",
    "extend",
    "insert",
    "add",
    "update",
    "setdefault",
    "pop",
    "remove",
    "clear",
    "sort",
    "reverse",
    "discard",
}


def is_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) or is_negative_literal(node)


class Assignment(NamedTuple):
    value: ast.expr
    # Whether the name gets only a part of the value, as in `LOW, HIGH = build()`.
    is_unpacked: bool


class Table(NamedTuple):
    # The classes around it, and its name.
    path: list[str]
    value: ast.expr
    # All that make it, if there is more than its assignment.
    statements: list[ast.stmt]
    # The names of its class that it reads.
    class_names: list[str]
    # Why it can have no mutants, as an `Unmutated` of side/inventory.rs.
    obstacle: str | None


def reference_to(path: list[str]) -> str:
    """How code outside a class names what is in it. Python mangles a private name there."""
    names = path[:1]
    for owner, name in zip(path, path[1:]):
        names.append(f"_{owner.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name)
    return ".".join(names)


def is_remade_default(node: ast.expr) -> bool:
    """Whether it has something to mutate, and gives the same each time."""
    parts = [part for part in ast.walk(node) if isinstance(part, ast.expr)]
    kinds = (ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.BinOp, ast.UnaryOp)
    is_data = any(survey.literal_type(part, {}) or dotted(part).rpartition(".")[2].isupper() for part in parts)
    return is_data and all(isinstance(part, kinds) for part in parts)


def imported_names(tree: ast.Module) -> set[str]:
    imports = (node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    return {alias.asname or alias.name.partition(".")[0] for node in imports for alias in node.names}


def bound_in(statement: ast.AST) -> set[str]:
    return {node.id for node in survey.within(statement) if isinstance(node, ast.Name) and not survey.is_load(node)}


def changed_in_place(statement: ast.AST) -> set[str]:
    found = set()
    for node in survey.within(statement):
        is_stored_in = isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load)
        if is_stored_in or (isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS):
            root: Any = node
            while isinstance(root, (ast.Subscript, ast.Attribute, ast.Call)):
                root = root.func if isinstance(root, ast.Call) else root.value
            found.add(dotted(root))
    return found


def bindings(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, Assignment]]:
    parts, values = getattr(target, "elts", None), getattr(value, "elts", None)
    if isinstance(target, ast.Name):
        yield target.id, Assignment(value, is_unpacked=False)
    elif parts and values and len(parts) == len(values) and not any(isinstance(v, ast.Starred) for v in parts + values):
        for part, its_value in zip(parts, values):
            yield from bindings(part, its_value)
    elif parts:
        yield from ((name, Assignment(value, is_unpacked=True)) for name in sorted(bound_in(target)))


def assignments(body: list[ast.stmt]) -> Iterator[tuple[str, Assignment]]:
    for statement in body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            for name, assignment in bindings(target, statement.value):
                if not (name.startswith("__") and name.endswith("__")):
                    yield name, assignment
        elif isinstance(statement, (ast.If, ast.With, ast.Try)):
            # Of several assignments the last counts, and a handler's is the least likely to have run.
            for handler in getattr(statement, "handlers", []):
                yield from assignments(handler.body)
            yield from assignments([*statement.body, *getattr(statement, "orelse", [])])


def may_be_table(value: ast.expr) -> bool:
    if isinstance(value, ast.Constant):
        return is_alphabet(value.value)
    is_number = survey.literal_type(value, {}) in (int, float, bool)
    return not is_number and not isinstance(value, (ast.Name, ast.Attribute, ast.Lambda))


def is_repeatable(statements: list[ast.stmt], name: str) -> bool:
    """Whether running them in a function leaves the module as it is."""
    local = {bound for statement in statements for bound in bound_in(statement)}
    is_plain = not any(
        isinstance(node, (ast.Import, ast.ImportFrom, ast.Global, ast.ClassDef, *survey.DEFINITIONS))
        for statement in statements
        for node in ast.walk(statement)
    )
    return is_plain and name in local and all(changed_in_place(statement) <= local for statement in statements)


def tables_of(scope: ast.Module | ast.ClassDef, path: tuple[str, ...] = ()) -> Iterator[Table]:
    """The assignments that may make a table. Only the value, once the module is loaded, tells whether one does."""
    makers: dict[str, list[ast.stmt]] = {}
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef):
            yield from tables_of(statement, (*path, statement.name))
        elif not isinstance(statement, survey.DEFINITIONS):
            for name in bound_in(statement) | changed_in_place(statement):
                makers.setdefault(name, []).append(statement)
    values = dict(assignments(scope.body))
    defined = {getattr(statement, "name", "") for statement in scope.body}.union(values)
    for name, (value, is_unpacked) in values.items():
        is_assigned_once = len(makers[name]) == 1 and isinstance(makers[name][0], (ast.Assign, ast.AnnAssign))
        is_simple = is_assigned_once and not is_unpacked
        statements = makers[name] if not is_simple and is_repeatable(makers[name], name) else []
        parts: list[ast.AST] = [*statements] or [value]
        nodes = [node for part in parts for node in ast.walk(part)]
        if not may_be_table(value) and not (statements and len(makers[name]) > 1):
            continue
        obstacle = "LargeTable" if sum(isinstance(node, ast.Constant) for node in nodes) > MOST_LITERALS else None
        calls = (dotted(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call))
        obstacle = "File" if READING_FILES.intersection(calls) else obstacle
        read = {node.id for node in nodes if isinstance(node, ast.Name)} - {name}
        yield Table([*path, name], value, statements, sorted(read & defined) if path else [], obstacle)


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def literals_in(node: ast.AST) -> Iterator[Any]:
    if is_literal(node):
        yield node
        return
    # Two keys of a mapping pattern must not become equal.
    keys = getattr(node, "keys", []) if hasattr(node, "patterns") else []
    for part in ast.iter_child_nodes(node):
        if part not in keys:
            yield from literals_in(part)


def replaced(node: Any, old: ast.AST, new: ast.AST) -> Any:
    if isinstance(node, list):
        return [replaced(item, old, new) for item in node]
    if node is old or not isinstance(node, ast.AST) or is_literal(node):
        return new if node is old else node
    return changed(node, **{name: replaced(value, old, new) for name, value in ast.iter_fields(node)})


def copies(operators: Operators, whole: ast.AST) -> list[tuple[ast.AST, Change]]:
    """Each literal in `whole` with each of its changes, whose node is all of `whole`. None if there are too many."""
    changes = [(node, change) for node in literals_in(whole) for change in operators.of_expression(node, set())]
    changes = [(node, change) for node, change in changes if change.operator != "letter"]
    if len(changes) > MOST_COPIES:
        return []
    return [(node, change._replace(node=replaced(whole, node, change.node))) for node, change in changes]
