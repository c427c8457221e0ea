"""Finds the tables in a module's syntax: the collections, patterns and objects that it computes on import.

`data.py` gives them mutants. The end of this file copies a `case` pattern for each mutant of its literals.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..syntax import survey
from ..syntax.nodes import DEFINITIONS, copy_with, dotted_name, is_literal, is_load, last_name, walk_scope
from .operators import Mutation, MutationOperators, is_alphabet

# Each mutant of a `case` is a copy, so the code grows with the square of this.
MAX_COPIES = 128
# A table with more literals gets no mutants, since finding an input for each entry would take too long.
MAX_LITERALS = 2048
READING_FILES = {"open", "read_text", "read_bytes", "load", "get_data"}


class Assignment(NamedTuple):
    value: ast.expr
    # Whether the name gets only a part of the value, as in `LOW, HIGH = build()`.
    is_unpacked: bool


class TableSource(NamedTuple):
    # The classes around it, and its name.
    path: list[str]
    value: ast.expr
    # All the statements that make it, if its assignment alone does not.
    statements: list[ast.stmt]
    # The names of its class that it reads.
    class_names: list[str]
    # Why it can have no mutants, as `Unmutated` in `twinfuzz_side` spells it.
    obstacle: str | None


def reference_to(path: list[str]) -> str:
    """Spells how code outside a class names something in it. Python mangles a private name there."""
    names = path[:1]
    for owner, name in zip(path, path[1:]):
        names.append(f"_{owner.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name)
    return ".".join(names)


def is_recomputable_default(node: ast.expr) -> bool:
    """Whether a default has something to mutate, and gives the same value each time."""
    parts = [part for part in ast.walk(node) if isinstance(part, ast.expr)]
    kinds = (ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.BinOp, ast.UnaryOp)
    is_data = any(survey.literal_type(part, {}) or dotted_name(part).rpartition(".")[2].isupper() for part in parts)
    return is_data and all(isinstance(part, kinds) for part in parts)


def imported_names(tree: ast.Module) -> set[str]:
    imports = (node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    return {alias.asname or alias.name.partition(".")[0] for node in imports for alias in node.names}


def bound_in(statement: ast.AST) -> set[str]:
    return {node.id for node in walk_scope(statement) if isinstance(node, ast.Name) and not is_load(node)}


def changed_in_place(statement: ast.AST) -> set[str]:
    """Gives the names whose objects a statement changes, as `rows[0].append(x)` does `rows`."""
    found = set()
    for node in walk_scope(statement):
        is_stored_in = isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load)
        if is_stored_in or (isinstance(node, ast.Attribute) and node.attr in survey.CHANGING_METHODS):
            root: Any = node
            while isinstance(root, (ast.Subscript, ast.Attribute, ast.Call)):
                root = root.func if isinstance(root, ast.Call) else root.value
            found.add(dotted_name(root))
    return found


def bindings(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, Assignment]]:
    """Pairs each name in an assignment's target with its value."""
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
    """Whether the statements can run again in a function without changing the module."""
    local = {bound for statement in statements for bound in bound_in(statement)}
    is_plain = not any(
        isinstance(node, (ast.Import, ast.ImportFrom, ast.Global, ast.ClassDef, *DEFINITIONS))
        for statement in statements
        for node in ast.walk(statement)
    )
    return is_plain and name in local and all(changed_in_place(statement) <= local for statement in statements)


def tables_of(scope: ast.Module | ast.ClassDef, path: tuple[str, ...] = ()) -> Iterator[TableSource]:
    """Yields the assignments that may make a table. Only the value in the loaded module tells whether one does."""
    makers: dict[str, list[ast.stmt]] = {}
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef):
            yield from tables_of(statement, (*path, statement.name))
        elif not isinstance(statement, DEFINITIONS):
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
        read = {node.id for node in nodes if isinstance(node, ast.Name)} - {name}
        yield TableSource([*path, name], value, statements, sorted(read & defined) if path else [], obstacle_in(nodes))


def obstacle_in(nodes: list[ast.AST]) -> str | None:
    """Tells why a table that is made of these nodes can have no mutants, if there is a reason."""
    if any(isinstance(node, ast.Call) and last_name(node) in READING_FILES for node in nodes):
        return "File"
    if sum(isinstance(node, ast.Constant) for node in nodes) > MAX_LITERALS:
        return "LargeTable"
    return None


def is_inert(node: ast.expr) -> bool:
    """Whether evaluating it runs none of the user's code: it only collects literals and names, and hashes no name."""
    if isinstance(node, (ast.List, ast.Tuple)):
        return all(map(is_inert, node.elts))
    if isinstance(node, ast.Dict):
        return all(key is not None and is_literal(key) for key in node.keys) and all(map(is_inert, node.values))
    return is_literal(node) or isinstance(node, ast.Name)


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
    """Copies a tree with `new` in place of `old`."""
    if node is old:
        return new
    if isinstance(node, list):
        return [replaced(item, old, new) for item in node]
    if not isinstance(node, ast.AST) or is_literal(node):
        return node
    return copy_with(node, **{name: replaced(value, old, new) for name, value in ast.iter_fields(node)})


def mutated_copies(operators: MutationOperators, whole: ast.AST) -> list[tuple[ast.AST, Mutation]]:
    """Gives each literal in `whole` with each of its mutations, whose node is a copy of all of `whole`.

    It gives none if there are too many.
    """
    mutations = [(node, mutation) for node in literals_in(whole) for mutation in operators.of_expression(node, set())]
    mutations = [(node, mutation) for node, mutation in mutations if mutation.operator != "letter"]
    if len(mutations) > MAX_COPIES:
        return []
    return [(node, mutation._replace(node=replaced(whole, node, mutation.node))) for node, mutation in mutations]
