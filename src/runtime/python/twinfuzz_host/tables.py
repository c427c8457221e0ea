"""Constant tables and patterns, whose mutants are changed copies of the whole."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from . import survey
from .mutants import Change, Operators, is_negative_literal
from .sites import changed
from .survey import dotted

# Each mutant is a copy, so the code grows with the square of this.
MOST_COPIES = 128
CONTAINERS = (ast.Tuple, ast.List, ast.Set, ast.Dict)
MAKERS = {"frozenset", "set", "tuple", "re.compile", "MappingProxyType", "types.MappingProxyType"}
CHANGING_METHODS = {"append", "extend", "insert", "add", "update", "setdefault", "pop", "remove", "clear", "sort"}


def is_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) or is_negative_literal(node)


def is_constant(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return dotted(node.func) in MAKERS and not node.keywords and all(map(is_constant, node.args))
    if isinstance(node, (*CONTAINERS, ast.BinOp)):
        return all(is_constant(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
    return is_constant(node.value) if isinstance(node, ast.Attribute) else is_literal(node) or survey.is_load(node)


def changed_in_place(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        is_stored_in = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
        if is_stored_in or (isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS):
            yield from (inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))


def tables_of(tree: ast.Module) -> dict[str, ast.expr]:
    """The names that a module binds once, to a collection of constants or a regular expression, and leaves so."""
    stores, variables = survey.stores_in(tree), set(changed_in_place(tree))
    found: dict[str, ast.expr] = {}
    for statement in tree.body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and isinstance(statement.value, (*CONTAINERS, ast.Call)):
            name = dotted(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
            if stores[name] == 1 and name not in variables and is_constant(statement.value):
                found[name] = statement.value
    return found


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
    if len(changes) > MOST_COPIES:
        return []
    return [(node, change._replace(node=replaced(whole, node, change.node))) for node, change in changes]
